/* The epoll backend: waits for readiness, then makes the system call that a request stands for.
 *
 * A descriptor is armed only while it has requests, so closing one needs no notice. Those that
 * repeat arm it edge-triggered, once for their whole life. The others arm it for one event.
 * The io_uring backend has one of these too. The keys of those requests are in the ring's table. */
#include "backend.h"
#include "timespec.h"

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
  sys_backend base;
  int fd;
  watch **watches; /* by descriptor */
  size_t watch_count;
  size_t request_count;
  uint64_t waits; /* counted so that no request takes an event older than itself */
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

static void count_request(poller *self, watch *watch, const sys_request *request, int change) {
  unsigned mask = eddy__linux_poll_mask(request);
  watch->readers += mask & POLLIN ? change : 0;
  watch->writers += mask & POLLOUT ? change : 0;
  watch->repeaters += request_repeats(request) ? change : 0;
  self->request_count += change;
  assert(eddy_list_empty(&watch->requests) == (watch->readers + watch->writers == 0));
}

static void remove_request(poller *self, sys_request *request) {
  watch *watch = self->watches[request->os.fd];
  eddy_list_remove(&request->os.link);
  count_request(self, watch, request, -1);
  if (wanted_events(watch) != watch->armed)
    arm(self, watch);
}

static void end_request(poller *self, sys_request *request, int64_t result) {
  remove_request(self, request);
  eddy__linux_finish(request, result, NULL);
}

static int64_t poller_start(sys_backend *base, sys_request *request) {
  poller *self = (poller *)base;
  if (request->os.kind == REQUEST_SEND)
    return eddy__linux_send_now(request);

  watch *watch = watch_for(self, request->os.fd);
  if (!watch)
    return -ENOMEM;
  request->os.last_wait = self->waits;
  eddy_list_push(&watch->requests, &request->os.link);
  count_request(self, watch, request, 1);
  int64_t result = arm(self, watch);
  if (result == 0)
    return SYS_PENDING;
  remove_request(self, request);
  /* epoll refuses regular files, which poll(2) calls ready. */
  return result == -EPERM && request->os.kind == REQUEST_POLL ? request->os.events : result;
}

static void poller_cancel(sys_backend *base, sys_request *request) {
  end_request((poller *)base, request, -ECANCELED);
}

/* An accept that finds nobody costs several times this, as it first makes the new socket. */
static bool may_have_client(int fd) {
  return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 0;
}

static void repeat(poller *self, sys_request *request, uint32_t events) {
  bool receiving = request->os.kind == REQUEST_RECEIVE;
  const sys_backend *owner = request->backend;
  uint64_t key = request->os.key;
  for (int round = 0; round < ROUNDS_PER_EVENT; round++) {
    int64_t result =
        or_errno(receiving ? recv(request->os.fd, self->received, RECEIVE_SIZE, MSG_DONTWAIT)
                           : accept4(request->os.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (result == -EAGAIN)
      return;
    if (result < 0 || (receiving && result == 0)) {
      end_request(self, request, result);
      return;
    }
    request->complete(request, result, self->received);
    if (!find_request(owner, key))
      return;
    if (receiving ? result < RECEIVE_SIZE && !(events & UNUSUAL_INPUT)
                  : !may_have_client(request->os.fd))
      return;
  }
  arm(self, self->watches[request->os.fd]);
}

static void serve_request(poller *self, sys_request *request, uint32_t events) {
  if (!(events & (eddy__linux_poll_mask(request) | EPOLLERR | EPOLLHUP)))
    return;
  if (request_repeats(request))
    repeat(self, request, events);
  else
    end_request(self, request, eddy__linux_ready_events(request, events));
}

/* A completion may start or cancel any request, so the list is rotated instead of walked. */
static void serve_watch(poller *self, watch *watch, uint32_t events) {
  while (!eddy_list_empty(&watch->requests)) {
    sys_request *request = EDDY_CONTAINER(watch->requests.next, sys_request, os.link);
    if (request->os.last_wait == self->waits)
      break;
    request->os.last_wait = self->waits;
    eddy_list_push(&watch->requests, eddy_list_pop(&watch->requests));
    serve_request(self, request, events);
  }
  if (wanted_events(watch) != watch->armed)
    arm(self, watch);
}

/* glibc has epoll_pwait2() only since 2.35, and musl lacks it. */
static int wait_exactly(poller *self, eddy_time timeout) {
  enum { EPOLL_PWAIT2 = 441 }; /* on every architecture that libeddy runs on */
  struct timespec limit = timespec_of(timeout);
  return (int)syscall(EPOLL_PWAIT2, self->fd, self->events, MOST_EVENTS, &limit, NULL, 0);
}

static int collect_events(poller *self, eddy_time timeout) {
  if (timeout == 0 || timeout == EDDY_FOREVER)
    return epoll_wait(self->fd, self->events, MOST_EVENTS, timeout == 0 ? 0 : -1);
  if (!self->lacks_pwait2) {
    int count = wait_exactly(self, timeout);
    if (count >= 0 || (errno != ENOSYS && errno != EPERM))
      return count;
    self->lacks_pwait2 = true;
  }
  /* Before Linux 5.11, and in some sandboxes, epoll itself counts only whole milliseconds. */
  int ready = eddy__linux_wait_readable(self->fd, timeout);
  return ready > 0 ? epoll_wait(self->fd, self->events, MOST_EVENTS, 0) : ready;
}

static int poller_wait(sys_backend *base, eddy_time timeout) {
  poller *self = (poller *)base;
  if (timeout == 0 && self->request_count == 0)
    return 0;
  int count = collect_events(self, timeout);
  if (count < 0)
    return errno == EINTR ? 0 : -errno;

  self->waits++;
  /* All before any completion, which may arm one of these again. */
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
static void poller_submit(sys_backend *base) {}

static int poller_descriptor(const sys_backend *base) { return ((const poller *)base)->fd; }

static void poller_close(sys_backend *base) {
  poller *self = (poller *)base;
  if (self->fd >= 0)
    close(self->fd);
  for (size_t fd = 0; fd < self->watch_count; fd++)
    free(self->watches[fd]);
  free(self->watches);
  free(self);
}

static int poller_open(int wake_fd, sys_backend **opened, sys_reason *reason) {
  poller *self = malloc(sizeof *self);
  if (!self)
    return eddy__linux_explain(reason, "cannot set up epoll", -ENOMEM);
  /* The buffers stay untouched, and so cost nothing, until they are needed. */
  memset(self, 0, offsetof(poller, events));
  self->base.type = &eddy__epoll_backend;
  self->base.wake_fd = wake_fd;
  self->fd = epoll_create1(EPOLL_CLOEXEC);
  struct epoll_event wake = {.events = EPOLLIN | EPOLLET};
  if (self->fd < 0 || (wake_fd >= 0 && epoll_ctl(self->fd, EPOLL_CTL_ADD, wake_fd, &wake) < 0)) {
    int result = eddy__linux_explain(reason, "cannot set up epoll", -errno);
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
    .submit = poller_submit,
    .descriptor = poller_descriptor,
    .start = poller_start,
    .cancel = poller_cancel,
};
