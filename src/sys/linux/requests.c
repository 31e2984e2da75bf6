/* The life of a request, and the rules of cancellation that both backends share. */
#include "backend.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { FIRST_SLOT_COUNT = 64, LAST_GENERATION = INT32_MAX };

static int add_slots(sys_backend *backend) {
  uint32_t count = backend->slot_count ? backend->slot_count * 2 : FIRST_SLOT_COUNT;
  request_slot *slots = reallocarray(backend->slots, count, sizeof *slots);
  if (!slots)
    return -ENOMEM;
  for (uint32_t i = backend->slot_count; i < count; i++)
    slots[i] = (request_slot){.generation = 1, .next_free = i + 1};
  backend->slots = slots;
  backend->slot_count = count;
  return 0;
}

static int make_active(sys_backend *backend, sys_request *request) {
  assert(!sys_request_active(request) && request->complete);
  if (backend->first_free == backend->slot_count && add_slots(backend) < 0)
    return -ENOMEM;
  request_slot *slot = &backend->slots[backend->first_free];
  request->backend = backend;
  request->os.key = (uint64_t)slot->generation << 32 | backend->first_free;
  request->os.cancelled = false;
  slot->request = request;
  backend->first_free = slot->next_free;
  return 0;
}

/* From here on, whatever the kernel still says under the request's key is ignored. */
static void make_idle(sys_request *request) {
  sys_backend *backend = request->backend;
  assert(backend && find_request(backend, request->os.key) == request);
  uint32_t index = (uint32_t)request->os.key;
  request_slot *slot = &backend->slots[index];
  slot->request = NULL;
  slot->generation = slot->generation == LAST_GENERATION ? 1 : slot->generation + 1;
  slot->next_free = backend->first_free;
  backend->first_free = index;
  request->backend = NULL;
  request->os.may_miss_hangup = false;
}

static void submit_if_wanted(sys_backend *backend) {
  if (UNLIKELY(backend->submits_at_once))
    backend->type->submit(backend);
}

bool eddy__linux_serves_files(const sys_backend *backend) { return backend->type->serves_files; }

int64_t eddy__linux_start(sys_backend *backend, sys_request *request) {
  if (request->os.fd < 0)
    return -EBADF;
  if (request->os.kind >= REQUEST_READ && !backend->type->serves_files)
    return -ENOTSUP;
  if (make_active(backend, request) < 0)
    return -ENOMEM;
  int64_t result = backend->type->start(backend, request);
  if (result != SYS_PENDING)
    make_idle(request);
  submit_if_wanted(backend);
  return result;
}

int64_t eddy__sys_wait_ready(sys_backend *backend, sys_request *request, sys_handle handle,
                             unsigned events) {
  request->os = (sys_request_state){.kind = REQUEST_POLL, .fd = handle.os, .events = events};
  return eddy__linux_start(backend, request);
}

int64_t eddy__linux_attempt_when_ready(sys_backend *backend, sys_request *request) {
  request->os.kind = REQUEST_POLL;
  int64_t result = eddy__linux_start(backend, request);
  if (result < 0)
    return result; /* SYS_PENDING too */
  /* epoll cannot watch some devices and no regular file, and calls them ready. */
  result = request->os.attempt(request);
  return result == -EAGAIN ? -ENOTSUP : result;
}

int64_t eddy__linux_attempt(sys_backend *backend, sys_request *request) {
  int64_t result = request->os.attempt(request);
  return result == -EAGAIN ? eddy__linux_attempt_when_ready(backend, request) : result;
}

void eddy__sys_cancel(sys_request *request) {
  sys_backend *backend = request->backend;
  if (!backend || request->os.cancelled)
    return;
  request->os.cancelled = true;
  /* The kernel has no buffer of an attempt's, so there is no need to wait until it has stopped
   * polling. Its owner then sees the same as on epoll, which ends every request at once. */
  bool ends_now = request->os.kind == REQUEST_POLL && request->os.attempt;
  uint64_t key = request->os.key;
  backend->type->cancel(backend, request);
  if (ends_now && find_request(backend, key))
    eddy__linux_finish(request, -ECANCELED, NULL);
  submit_if_wanted(backend);
}

static void ignore_completion(sys_request *request, int64_t result, const void *bytes) {}

int64_t eddy__sys_take_result(sys_request *request) {
  sys_backend *backend = request->backend;
  if (request->os.kind == REQUEST_POLL) {
    sys_completion *complete = request->complete;
    request->complete = ignore_completion;
    eddy__sys_cancel(request);
    request->complete = complete;
    assert(!sys_request_active(request));
    return -ECANCELED;
  }
  assert(request->os.kind == REQUEST_SEND);
  backend->type->submit(backend);
  int64_t result = backend->type->peek(backend, request);
  if (result != SYS_PENDING)
    make_idle(request);
  return result == -EAGAIN ? -ECANCELED : result;
}

void eddy__linux_finish(sys_request *request, int64_t result, const void *bytes) {
  sys_backend *backend = request->backend;
  bool cancelled = request->os.cancelled;
  make_idle(request);
  if (cancelled && request->os.attempts_when_cancelled)
    result = request->os.attempt(request);
  else if (request->os.kind == REQUEST_POLL && request->os.attempt && result >= 0)
    result = eddy__linux_attempt(backend, request); /* a cancelled one has ended already */
  else if (request->os.kind == REQUEST_SEND && result == -EAGAIN)
    result = cancelled ? -ECANCELED : eddy__linux_attempt_when_ready(backend, request);
  /* A kernel thread that is interrupted by the cancellation has done nothing either. */
  else if (cancelled && (result == -EINTR || result == -ENOBUFS))
    result = -ECANCELED;
  if (result != SYS_PENDING)
    request->complete(request, result, bytes);
}

int64_t eddy__linux_send_now(const sys_request *request) {
  return or_errno(
      send(request->os.fd, request->os.buffer, request->os.size, MSG_NOSIGNAL | MSG_DONTWAIT));
}

int eddy__linux_wait_readable(int fd, eddy_time timeout) {
  struct pollfd watch = {.fd = fd, .events = POLLIN};
  if (timeout == EDDY_FOREVER)
    return poll(&watch, 1, -1);
  /* ppoll() is exact, but does not count the time for which the process is stopped. */
  int ready = 0;
  if (timeout > EDDY_MS(100)) {
    ready = poll(&watch, 1, (int)MIN(timeout / EDDY_MS(1), INT32_MAX));
    timeout %= EDDY_MS(1);
  }
  return ready ?: ppoll(&watch, 1, &(struct timespec){.tv_nsec = timeout}, NULL);
}

unsigned eddy__linux_poll_mask(const sys_request *request) {
  if (request->os.kind != REQUEST_POLL)
    return POLLIN;
  return (request->os.events & EDDY_READABLE ? POLLIN : 0) |
         (request->os.events & EDDY_WRITABLE ? POLLOUT : 0);
}

unsigned eddy__linux_ready_events(const sys_request *request, unsigned mask) {
  unsigned ready = (mask & POLLIN ? EDDY_READABLE : 0) | (mask & POLLOUT ? EDDY_WRITABLE : 0);
  return mask & (POLLERR | POLLHUP) ? request->os.events : ready & request->os.events;
}
