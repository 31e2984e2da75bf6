/* The epoll backend: waits for readiness, then makes the system call that a request stands for.
 *
 * A descriptor is armed only while it has requests, so closing one needs no notice. Those that
 * repeat arm it edge-triggered, once for their whole life. The others arm it for one event.
 * The io_uring backend has one of these too, so keys are looked up in the loop's own backend. */
#include "backend.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_EVENTS = 1024, RECEIVE_SIZE = 64 * 1024, ROUNDS_PER_EVENT = 32 };

/* After any of these, a short read does not show that the socket has nothing more to tell. */
#define UNUSUAL_INPUT (EPOLLRDHUP | EPOLLPRI | EPOLLERR | EPOLLHUP)

typedef struct {
  eddy_link requests;
  int fd;
  unsigned readers, writers, repeaters;
  uint32_t armed; /* what the kernel is waiting for */
  bool known;     /* the kernel may hold an entry, armed or spent */
} watch;

typedef struct {
  backend base;
  int fd;
  watch **watches; /* by descriptor */
  size_t watch_count;
  size_t request_count;
  uint64_t batch; /* counts the waits, so that no request takes an event older than itself */
  bool lacks_pwait2;
  struct epoll_event events[MOST_EVENTS];
  char received[RECEIVE_SIZE];
} poller;

static watch *watch_for(poller *self, int fd) {
  if ((size_t)fd >= self->watch_count) {
    size_t count = (size_t)fd * 2 + 64;
    watch **watches = reallocarray(self->watches, count, sizeof(watch *));
    if (!watches)
      return NULL;
    memset(watches + self->watch_count, 0, (count - self->watch_count) * sizeof(watch *));
    self->watches = watches;
    self->watch_count = count;
  }
  watch *found = self->watches[fd];
  if (!found && (found = self->watches[fd] = calloc(1, sizeof *found))) {
    eddy_list_init(&found->requests);
    found->fd = fd;
  }
  return found;
}

static uint32_t wanted_events(const watch *watch) {
  uint32_t events = (watch->readers ? EPOLLIN : 0) | (watch->writers ? EPOLLOUT : 0);
  if (!events)
    return 0;
  return events | (watch->repeaters ? EPOLLET | EPOLLRDHUP | EPOLLPRI : EPOLLONESHOT);
}

/* Arming also makes the kernel look at the descriptor anew, which yields a fresh edge. */
static int arm(poller *self, watch *watch) {
  struct epoll_event event = {.events = wanted_events(watch), .data.ptr = watch};
  if (!event.events) {
    epoll_ctl(self->fd, EPOLL_CTL_DEL, watch->fd, NULL);
  } else {
    /* `known` is only a guess. A spent entry belongs to a number and an open file together: it goes
     * when the file is closed, but is there again if a duplicate of it gets the same number. */
    int likely = watch->known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    int other = watch->known ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    int result = epoll_ctl(self->fd, likely, watch->fd, &event);
    if (result < 0 && (errno == ENOENT || errno == EEXIST))
      result = epoll_ctl(self->fd, other, watch->fd, &event);
    if (result < 0)
      return -errno;
  }
  watch->armed = event.events;
  watch->known = event.events != 0;
  return 0;
}

static void count_request(poller *self, watch *watch, const eddy_io *io, int change) {
  unsigned mask = eddy__io_poll_mask(io);
  watch->readers += mask & POLLIN ? change : 0;
  watch->writers += mask & POLLOUT ? change : 0;
  watch->repeaters += eddy__io_repeats(io) ? change : 0;
  self->request_count += change;
}

static void remove_request(poller *self, eddy_io *io) {
  watch *watch = self->watches[io->fd];
  eddy_list_remove(&io->link);
  count_request(self, watch, io, -1);
  if (wanted_events(watch) != watch->armed)
    arm(self, watch);
}

static void end_request(poller *self, eddy_io *io, int64_t result) {
  remove_request(self, io);
  eddy__io_end(eddy__backend(), io, result, NULL);
}

static int64_t or_errno(int64_t result) { return result < 0 ? -errno : result; }

static int64_t poller_start(backend *base, eddy_io *io) {
  poller *self = (poller *)base;
  if (io->kind == EDDY_IO_SEND)
    return eddy__io_send_now(io);

  watch *watch = watch_for(self, io->fd);
  if (!watch)
    return -ENOMEM;
  io->batch = self->batch;
  eddy_list_push(&watch->requests, &io->link);
  count_request(self, watch, io, 1);
  int64_t result = arm(self, watch);
  if (result == 0)
    return EDDY_PENDING;
  remove_request(self, io);
  /* epoll refuses regular files, which poll(2) calls ready. */
  return result == -EPERM && io->kind == EDDY_IO_POLL ? io->events : result;
}

static void poller_cancel(backend *base, eddy_io *io) {
  end_request((poller *)base, io, -ECANCELED);
}

/* An accept that finds nobody costs several times this, as it first makes the new socket. */
static bool may_have_client(int fd) {
  return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 0;
}

static void repeat(poller *self, eddy_io *io, uint32_t events) {
  bool receiving = io->kind == EDDY_IO_RECEIVE;
  uint64_t key = io->key;
  for (int round = 0; round < ROUNDS_PER_EVENT; round++) {
    int64_t result =
        or_errno(receiving ? recv(io->fd, self->received, RECEIVE_SIZE, MSG_DONTWAIT)
                           : accept4(io->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (result == -EAGAIN)
      return;
    if (result < 0 || (receiving && result == 0)) {
      end_request(self, io, result);
      return;
    }
    io->report(io, result, self->received);
    if (!eddy__io_find(eddy__backend(), key))
      return;
    if (receiving ? result < RECEIVE_SIZE && !(events & UNUSUAL_INPUT) : !may_have_client(io->fd))
      return;
  }
  arm(self, self->watches[io->fd]);
}

static void serve_request(poller *self, eddy_io *io, uint32_t events) {
  if (!(events & (eddy__io_poll_mask(io) | EPOLLERR | EPOLLHUP)))
    return;
  if (eddy__io_repeats(io))
    repeat(self, io, events);
  else
    end_request(self, io, eddy__io_ready_events(io, events));
}

/* A report may start or cancel any request, so the list is rotated instead of walked. */
static void serve_watch(poller *self, watch *watch, uint32_t events) {
  while (!eddy_list_empty(&watch->requests)) {
    eddy_io *io = EDDY_CONTAINER(watch->requests.next, eddy_io, link);
    if (io->batch == self->batch)
      break;
    io->batch = self->batch;
    eddy_list_push(&watch->requests, eddy_list_pop(&watch->requests));
    serve_request(self, io, events);
  }
  if (wanted_events(watch) != watch->armed)
    arm(self, watch);
}

static int collect_events(poller *self, eddy_time timeout) {
  if (timeout == 0 || timeout == EDDY_FOREVER)
    return epoll_wait(self->fd, self->events, MOST_EVENTS, timeout == 0 ? 0 : -1);
  struct timespec limit = {timeout / EDDY_SECONDS(1), timeout % EDDY_SECONDS(1)};
  if (!self->lacks_pwait2) {
    int count = epoll_pwait2(self->fd, self->events, MOST_EVENTS, &limit, NULL);
    if (count >= 0 || (errno != ENOSYS && errno != EPERM))
      return count;
    self->lacks_pwait2 = true;
  }
  /* Before Linux 5.11, and in some sandboxes, epoll itself counts only whole milliseconds. */
  int ready = eddy__io_wait_readable(self->fd, timeout);
  return ready > 0 ? epoll_wait(self->fd, self->events, MOST_EVENTS, 0) : ready;
}

static int poller_wait(backend *base, eddy_time timeout) {
  poller *self = (poller *)base;
  if (timeout == 0 && self->request_count == 0)
    return 0;
  int count = collect_events(self, timeout);
  if (count < 0)
    return errno == EINTR ? 0 : eddy_fail(-errno, "epoll_wait: %s", strerror(errno));

  self->batch++;
  /* All before any report, which may arm one of these again. */
  for (int i = 0; i < count; i++) {
    watch *watch = self->events[i].data.ptr;
    if (watch && watch->armed & EPOLLONESHOT)
      watch->armed = 0;
  }
  for (int i = 0; i < count; i++)
    if (self->events[i].data.ptr)
      serve_watch(self, self->events[i].data.ptr, self->events[i].events);
  return 0;
}

/* Nothing is ever queued. */
static void poller_flush(backend *base) {}

static int poller_descriptor(const backend *base) { return ((const poller *)base)->fd; }

static void poller_close(backend *base) {
  poller *self = (poller *)base;
  if (self->fd >= 0)
    close(self->fd);
  for (size_t fd = 0; fd < self->watch_count; fd++)
    free(self->watches[fd]);
  free(self->watches);
  free(base->slots);
  free(self);
}

static int poller_open(int wake_fd, backend **opened) {
  poller *self = malloc(sizeof *self);
  if (!self)
    return eddy_fail(-ENOMEM, "no memory for epoll");
  /* The buffers stay untouched, and so cost nothing, until they are needed. */
  memset(self, 0, offsetof(poller, events));
  self->base.type = &eddy__epoll_backend;
  self->fd = epoll_create1(EPOLL_CLOEXEC);
  struct epoll_event wake = {.events = EPOLLIN | EPOLLET};
  if (self->fd < 0 || (wake_fd >= 0 && epoll_ctl(self->fd, EPOLL_CTL_ADD, wake_fd, &wake) < 0)) {
    int result = eddy_fail(-errno, "cannot set up epoll: %s", strerror(errno));
    poller_close(&self->base);
    return result;
  }
  *opened = &self->base;
  return 0;
}

const backend_type eddy__epoll_backend = {
    .name = "epoll",
    .open = poller_open,
    .close = poller_close,
    .wait = poller_wait,
    .flush = poller_flush,
    .descriptor = poller_descriptor,
    .start = poller_start,
    .cancel = poller_cancel,
};
