/* The io_uring backend.
 *
 * A request keeps its socket open, and the kernel ends a dead process's requests only some
 * milliseconds later. A restarted server would find its port in use. So sockets that hold an
 * address are watched by an epoll backend, which keeps nothing open, and the ring watches that.
 *
 * A multishot receive takes all that its socket has and gets, megabytes if the sender is fast,
 * before its owner can cancel it. So each is given a limit, and is started anew when it reaches
 * that. Before Linux 6.17 there is no such limit, and the epoll backend does the receiving too. */
#include "backend.h"
#include "uring_buffers.h"
#include "uring_hangups.h"

#include <liburing.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

/* TSan does not see liburing unmap a ring, and would take the next ring there for the same one. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define RING_UNMAPPING() __tsan_release((void *)&eddy__uring_backend)
#define RING_MAPPED() __tsan_acquire((void *)&eddy__uring_backend)
#else
#define RING_UNMAPPING() (void)0
#define RING_MAPPED() (void)0
#endif

enum {
  SUBMISSION_ENTRIES = 256,
  /* A receive that finds no buffer, or no room for its completion, must be started anew. */
  COMPLETION_ENTRIES = 8192,
  /* A little more than a stream buffers, so that one run shows it that its sender is fast. */
  RECEIVE_LIMIT = 17 * BUFFER_SIZE,
};

/* From Linux 6.15, and so newer than the headers that we build with. */
enum { FEATURE_NO_IOWAIT = 1 << 17, ENTER_NO_IOWAIT = 1 << 7 };

#define WAKE_KEY UINT64_C(0)
#define POLLER_KEY UINT64_C(1) /* no request has generation 0 */
#define HANGUP_CHECK_KEY UINT64_C(2)
#define CANCEL_BIT (UINT64_C(1) << 63)

typedef struct {
  sys_backend base;
  struct io_uring ring;
  receive_buffers buffers;
  bool wants_trim;
  sys_backend *poller;
  bool poller_has_events;
  bool lacks_receive_limit;
  bool will_check_hangups;
  size_t sends_since_wait;
  int failure;                    /* of a submission; the next wait returns it */
  struct io_uring_sqe lost_entry; /* filled in instead of a real one after such a failure */
  struct open_how open_settings[SUBMISSION_ENTRIES]; /* which an entry has no room for */
} uring;

static bool is_transient(int result) {
  return result == -EINTR || result == -EAGAIN || result == -EBUSY || result == -ETIME;
}

static struct io_uring_sqe *next_entry(uring *self) {
  struct io_uring_sqe *entry;
  while (!(entry = io_uring_get_sqe(&self->ring))) {
    int result = io_uring_submit(&self->ring);
    if (result < 0 && !is_transient(result)) {
      self->failure = result;
      return &self->lost_entry;
    }
  }
  return entry;
}

static void queue_edge_poll(uring *self, int fd, unsigned mask, uint64_t key) {
  struct io_uring_sqe *entry = next_entry(self);
  io_uring_prep_poll_multishot(entry, fd, mask);
  io_uring_sqe_set_data64(entry, key);
}

static void watch_poller(uring *self) {
  struct io_uring_sqe *entry = next_entry(self);
  io_uring_prep_poll_add(entry, eddy__epoll_backend.descriptor(self->poller), POLLIN);
  io_uring_sqe_set_data64(entry, POLLER_KEY);
  self->poller_has_events = false;
}

static bool is_for_poller(const uring *self, const sys_request *request) {
  return request->os.kind == REQUEST_ACCEPT || request->os.holds_address ||
         (request->os.kind == REQUEST_RECEIVE && self->lacks_receive_limit);
}

static void prepare_open(uring *self, struct io_uring_sqe *entry, const sys_request *request) {
  /* RESOLVE_CACHED. Its header clashes with a liburing that defines struct open_how itself. */
  enum { ONLY_IF_CACHED = 0x20 };
  struct open_how *how = &self->open_settings[self->ring.sq.sqe_tail % SUBMISSION_ENTRIES];
  *how =
      (struct open_how){(unsigned)(request->os.open_flags | O_CLOEXEC), .resolve = ONLY_IF_CACHED};
  io_uring_prep_openat2(entry, AT_FDCWD, request->os.buffer, how);
}

static void queue_request(uring *self, const sys_request *request) {
  struct io_uring_sqe *entry = next_entry(self);
  unsigned size = request->os.size < INT32_MAX ? (unsigned)request->os.size : INT32_MAX;
  switch (request->os.kind) {
  case REQUEST_POLL:
    io_uring_prep_poll_add(entry, request->os.fd, eddy__linux_poll_mask(request));
    break;
  case REQUEST_SEND:
    io_uring_prep_send(entry, request->os.fd, request->os.buffer, size,
                       MSG_NOSIGNAL | MSG_DONTWAIT);
    break;
  case REQUEST_ACCEPT: /* the poller has these */
    break;
  case REQUEST_RECEIVE:
    io_uring_prep_recv_multishot(entry, request->os.fd, NULL, 0, 0);
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->buf_group = self->buffers.group;
    entry->file_index = RECEIVE_LIMIT; /* `optlen` in newer headers */
    break;
  case REQUEST_READ:
  case REQUEST_READ_CACHED:
    io_uring_prep_read(entry, request->os.fd, request->os.buffer, size, request->os.offset);
    entry->rw_flags = request->os.kind == REQUEST_READ_CACHED ? RWF_NOWAIT : 0;
    break;
  case REQUEST_OPEN_CACHED:
    prepare_open(self, entry, request);
    break;
  case REQUEST_REFUSE_PIPE:
    /* The kernel would hand a stat to one of its threads. */
    io_uring_prep_fadvise(entry, request->os.fd, 0, 0, POSIX_FADV_NORMAL);
    break;
  case REQUEST_CLOSE:
    io_uring_prep_close(entry, request->os.fd);
    break;
  }
  io_uring_sqe_set_data64(entry, request->os.key);
}

static int64_t uring_start(sys_backend *base, sys_request *request) {
  uring *self = (uring *)base;
  request->os.in_epoll = is_for_poller(self, request);
  if (request->os.in_epoll)
    return eddy__epoll_backend.start(self->poller, request);
  /* The ring pays off for many sends. A lone one would cost a further turn for its completion. */
  if (request->os.kind == REQUEST_SEND && self->sends_since_wait++ == 0)
    return eddy__linux_send_now(request);
  queue_request(self, request);
  return SYS_PENDING;
}

static void uring_cancel(sys_backend *base, sys_request *request) {
  uring *self = (uring *)base;
  if (request->os.in_epoll) {
    eddy__epoll_backend.cancel(self->poller, request);
    return;
  }
  struct io_uring_sqe *entry = next_entry(self);
  io_uring_prep_cancel64(entry, request->os.key, 0);
  io_uring_sqe_set_data64(entry, request->os.key | CANCEL_BIT);
  entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
}

/* The kernel cannot find a multishot request between two of its rounds, so ask again. */
static void retry_cancel(uring *self, uint64_t key) {
  sys_request *request = find_request(&self->base, key);
  if (request && request_repeats(request))
    uring_cancel(&self->base, request);
}

/* True if the kernel ended a request for reasons of its own: it ran out of buffers or of room for
 * completions, or the thread that submitted the request has exited. */
static bool was_dropped(const sys_request *request, int result) {
  if (request->os.cancelled)
    return false;
  return result == -ECANCELED || (request->os.kind == REQUEST_RECEIVE && result == -ENOBUFS);
}

static void restart_receive(uring *self, sys_request *request) {
  int64_t started = request->os.cancelled ? -ECANCELED : uring_start(&self->base, request);
  if (started != SYS_PENDING)
    eddy__linux_finish(request, started, NULL);
}

/* The kernel adds POLLRDHUP to every poll, so a wait for room on a socket that the peer has
 * half-closed would end at once, again and again. Such a wait goes on as a poll for edges. */
static void report_poll(uring *self, sys_request *request, unsigned mask, bool more) {
  unsigned ready = eddy__linux_ready_events(request, mask);
  if (ready && more)
    uring_cancel(&self->base, request);
  if (ready || (request->os.cancelled && !more))
    eddy__linux_finish(request, ready ? (int64_t)ready : -ECANCELED, NULL);
  else if (!more)
    queue_edge_poll(self, request->os.fd, eddy__linux_poll_mask(request), request->os.key);
}

static void check_for_hangup_later(uring *self, sys_request *request) {
  static struct __kernel_timespec delay = {.tv_sec = 1};
  request->os.may_miss_hangup = true;
  if (self->will_check_hangups)
    return;
  self->will_check_hangups = true;
  struct io_uring_sqe *entry = next_entry(self);
  io_uring_prep_timeout(entry, &delay, 0, 0);
  io_uring_sqe_set_data64(entry, HANGUP_CHECK_KEY);
}

static void report(uring *self, uint64_t key, int result, bool more, const void *bytes) {
  sys_request *request = find_request(&self->base, key);
  if (!request)
    return; /* a poll for edges that has served its purpose, or a send whose result was taken */
  bool receive_ended = !more && request->os.kind == REQUEST_RECEIVE;
  if (receive_ended && result > 0) {
    /* It has reached its limit. The owner hears first: if it has enough, it cancels the next run.
     */
    request->complete(request, result, bytes);
    restart_receive(self, request);
  } else if (receive_ended && result == -EINVAL) {
    /* This kernel does not know the limit, so all receives go to epoll from now on. */
    self->lacks_receive_limit = true;
    restart_receive(self, request);
  } else if (!more && was_dropped(request, result)) {
    if (result == -ENOBUFS)
      eddy__buffers_grow(&self->buffers, &self->ring);
    queue_request(self, request);
  } else if (request->os.kind == REQUEST_POLL && result >= 0) {
    report_poll(self, request, result, more);
  } else if (more) {
    if (request->os.kind == REQUEST_RECEIVE)
      check_for_hangup_later(self, request);
    request->complete(request, result, bytes);
  } else {
    eddy__linux_finish(request, result, bytes);
  }
}

static void handle_completion(uring *self, uint64_t key, int result, unsigned flags) {
  bool more = flags & IORING_CQE_F_MORE;
  if (key == WAKE_KEY) {
    if (!more)
      queue_edge_poll(self, self->base.wake_fd, POLLIN, WAKE_KEY);
  } else if (key == POLLER_KEY) {
    self->poller_has_events = true;
  } else if (key == HANGUP_CHECK_KEY) {
    self->will_check_hangups = false;
    /* As its owner did not cancel it, the receive counts as dropped, and is started anew. */
    eddy__find_hangups(&self->base, uring_cancel);
  } else if (key & CANCEL_BIT) {
    retry_cancel(self, key & ~CANCEL_BIT);
  } else if (flags & IORING_CQE_F_BUFFER) {
    unsigned index = flags >> IORING_CQE_BUFFER_SHIFT;
    report(self, key, result, more, buffer_at(&self->buffers, index));
    lend_buffer(&self->buffers, index);
  } else {
    report(self, key, result, more, NULL);
  }
}

/* Takes only what is there now, since completions can cause further ones without end. */
static void reap(uring *self) {
  struct io_uring_cq *queue = &self->ring.cq;
  for (unsigned left = io_uring_cq_ready(&self->ring); left > 0; left--) {
    struct io_uring_cqe done = queue->cqes[*queue->khead & queue->ring_mask];
    io_uring_cq_advance(&self->ring, 1);
    handle_completion(self, done.user_data, done.res, done.flags);
  }
}

static int enter_if_needed(uring *self) {
  unsigned held_back = IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW;
  if (!io_uring_sq_ready(&self->ring) && !(IO_URING_READ_ONCE(*self->ring.sq.kflags) & held_back))
    return 0;
  return io_uring_submit_and_get_events(&self->ring);
}

/* The kernel takes a plain wait in the ring for a wait for the disk, so an idle server would show
 * as a whole core in iowait. Where it cannot be told otherwise, the wait is on the ring's
 * descriptor. */
static int sleep_until_completion(uring *self, eddy_time timeout) {
  int fd = self->ring.ring_fd;
  if (!(self->ring.features & FEATURE_NO_IOWAIT))
    return eddy__linux_wait_readable(fd, timeout) < 0 ? -errno : 0;
  struct __kernel_timespec limit = {timeout / EDDY_SECONDS(1), timeout % EDDY_SECONDS(1)};
  struct io_uring_getevents_arg wait = {.ts = timeout == EDDY_FOREVER ? 0 : (uintptr_t)&limit};
  unsigned flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | ENTER_NO_IOWAIT;
  return io_uring_enter2(fd, 0, 1, flags, (void *)&wait, sizeof wait);
}

static void uring_trim(sys_backend *base) { ((uring *)base)->wants_trim = true; }

/* The kernel may fill a buffer whenever this thread leaves it, even after an interrupt. So pages
 * cannot be dropped from under a group that it still has. */
static void trim_buffers(uring *self) {
  self->wants_trim = false;
  if (!eddy__buffers_withdraw(&self->buffers, &self->ring))
    return;
  reap(self);
  while (io_uring_cq_has_overflow(&self->ring)) {
    io_uring_get_events(&self->ring);
    reap(self);
  }
  eddy__buffers_discard(&self->buffers);
}

static int uring_wait(sys_backend *base, eddy_time timeout) {
  uring *self = (uring *)base;
  if (__builtin_expect(self->wants_trim, false)) {
    trim_buffers(self);
    timeout = 0; /* that may have completed something */
  }
  int result = self->failure ?: enter_if_needed(self);
  bool all_submitted = result >= 0 && !io_uring_sq_ready(&self->ring);
  if (all_submitted && timeout > 0 && !io_uring_cq_ready(&self->ring))
    result = sleep_until_completion(self, timeout);
  if (result < 0 && !is_transient(result))
    return result;
  self->sends_since_wait = 0;
  reap(self);
  if (!self->poller_has_events)
    return 0;
  watch_poller(self);
  return eddy__epoll_backend.wait(self->poller, 0);
}

/* Entries that a failure leaves in the queue go with the next wait, which reports the failure. */
static void uring_submit(sys_backend *base) { enter_if_needed((uring *)base); }

static int64_t uring_peek(sys_backend *base, const sys_request *request) {
  struct io_uring *ring = &((uring *)base)->ring;
  for (unsigned i = 0, count = io_uring_cq_ready(ring); i < count; i++) {
    const struct io_uring_cqe *done = &ring->cq.cqes[(*ring->cq.khead + i) & ring->cq.ring_mask];
    if (done->user_data == request->os.key)
      return done->res;
  }
  return SYS_PENDING;
}

static int uring_descriptor(const sys_backend *base) { return ((const uring *)base)->ring.ring_fd; }

static int lacks_operation(const char *name, sys_reason *reason) {
  (void)snprintf(reason->text, sizeof reason->text, "io_uring lacks the %s operation", name);
  return -ENOSYS;
}

static int check_operations(struct io_uring *ring, sys_reason *reason) {
  static const struct {
    int code;
    const char *name;
  } needed[] = {
      {IORING_OP_POLL_ADD, "poll"},
      {IORING_OP_ASYNC_CANCEL, "cancel"},
      {IORING_OP_TIMEOUT, "timeout"},
      {IORING_OP_SEND, "send"},
      {IORING_OP_RECV, "receive"},
      {IORING_OP_READ, "read"},
      {IORING_OP_OPENAT2, "open"},
      {IORING_OP_FADVISE, "advise"},
      {IORING_OP_CLOSE, "close"},
      /* Flags cannot be probed. This operation came with the same release, Linux 6.0. */
      {IORING_OP_SEND_ZC, "multishot receive"},
  };
  struct io_uring_probe *probe = io_uring_get_probe_ring(ring);
  if (!probe)
    return eddy__linux_explain(reason, "io_uring does not list its operations", -ENOSYS);
  int result = 0;
  for (size_t i = 0; i < sizeof needed / sizeof *needed && result == 0; i++)
    if (!io_uring_opcode_supported(probe, needed[i].code))
      result = lacks_operation(needed[i].name, reason);
  io_uring_free_probe(probe);
  return result;
}

static void uring_close(sys_backend *base) {
  uring *self = (uring *)base;
  RING_UNMAPPING();
  io_uring_queue_exit(&self->ring);
  eddy__buffers_close(&self->buffers);
  if (self->poller)
    eddy__epoll_backend.close(self->poller);
  free(self);
}

static int uring_open(int wake_fd, sys_backend **opened, sys_reason *reason) {
  uring *self = calloc(1, sizeof *self);
  if (!self)
    return eddy__linux_explain(reason, "io_uring_setup", -ENOMEM);
  self->base.type = &eddy__uring_backend;
  self->base.wake_fd = wake_fd;

  /* DEFER_TASKRUN would wake a host that polls the ring late, and SINGLE_ISSUER would tie the loop
   * to one thread. */
  struct io_uring_params parameters = {
      .flags = IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL |
               IORING_SETUP_CQSIZE,
      .cq_entries = COMPLETION_ENTRIES,
  };
  int result = io_uring_queue_init_params(SUBMISSION_ENTRIES, &self->ring, &parameters);
  if (result < 0) {
    free(self);
    return eddy__linux_explain(reason, "io_uring_setup", result);
  }
  RING_MAPPED();
  result = check_operations(&self->ring, reason);
  if (result == 0 && (result = eddy__buffers_open(&self->buffers, &self->ring)) < 0)
    eddy__linux_explain(reason, "io_uring refuses a buffer ring", result);
  if (result == 0)
    result = eddy__epoll_backend.open(-1, &self->poller, reason);
  if (result < 0) {
    uring_close(&self->base);
    return result;
  }
  queue_edge_poll(self, self->base.wake_fd, POLLIN, WAKE_KEY);
  watch_poller(self);
  *opened = &self->base;
  return 0;
}

const backend_type eddy__uring_backend = {
    .name = "uring",
    .serves_files = true,
    .open = uring_open,
    .close = uring_close,
    .wait = uring_wait,
    .submit = uring_submit,
    .descriptor = uring_descriptor,
    .start = uring_start,
    .cancel = uring_cancel,
    .peek = uring_peek,
    .trim = uring_trim,
};
