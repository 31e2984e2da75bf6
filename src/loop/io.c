/* Raw requests: their names, and the rules of cancellation that both backends share. */
#include "backend/backend.h"
#include "loop.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

enum { FIRST_SLOT_COUNT = 64, LAST_GENERATION = INT32_MAX };

static int add_slots(backend *backend) {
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

static void retire_key(backend *backend, eddy_io *io) {
  uint32_t index = (uint32_t)io->key;
  request_slot *slot = &backend->slots[index];
  slot->io = NULL;
  slot->generation = slot->generation == LAST_GENERATION ? 1 : slot->generation + 1;
  slot->next_free = backend->first_free;
  backend->first_free = index;
  io->key = 0;
  io->may_miss_hangup = false;
}

/* Between runs, no wait is coming that would take a queued request to the kernel. */
static void submit_for_host(void) {
  if (UNLIKELY(eddy__loop->host_waits))
    eddy_io_submit();
}

static bool is_for_files(const eddy_io *io) {
  return io->kind != EDDY_IO_POLL && io->kind != EDDY_IO_SEND && !eddy__io_repeats(io);
}

int64_t eddy_io_start(eddy_io *io) {
  backend *backend = eddy__backend();
  if (io->fd < 0)
    return -EBADF;
  if (is_for_files(io) && !backend->type->serves_files)
    return -ENOTSUP;
  if (backend->first_free == backend->slot_count && add_slots(backend) < 0)
    return -ENOMEM;
  request_slot *slot = &backend->slots[backend->first_free];
  io->key = (uint64_t)slot->generation << 32 | backend->first_free;
  io->cancelled = false;
  slot->io = io;
  backend->first_free = slot->next_free;

  int64_t result = backend->type->start(backend, io);
  if (result != EDDY_PENDING)
    retire_key(backend, io);
  submit_for_host();
  return result;
}

bool eddy_io_may_batch(void) {
  const eddy_loop *loop = eddy__loop;
  return loop->backend->type->serves_files && loop->runs_until_done && !loop->options.virtual_time;
}

void eddy_io_cancel(eddy_io *io) {
  if (!eddy_io_active(io) || io->cancelled)
    return;
  io->cancelled = true;
  backend *backend = eddy__backend();
  backend->type->cancel(backend, io);
  submit_for_host();
}

void eddy_io_submit(void) {
  backend *backend = eddy__backend();
  backend->type->flush(backend);
}

int eddy_io_collect(void) {
  backend *backend = eddy__backend();
  eddy_context *outer = eddy_context_enter(eddy_context_background());
  int result = backend->type->wait(backend, 0);
  eddy_context_enter(outer);
  return result;
}

int64_t eddy_io_reap(eddy_io *io) {
  backend *backend = eddy__backend();
  backend->type->flush(backend);
  int64_t result = backend->type->peek(backend, io);
  if (result != EDDY_PENDING)
    retire_key(backend, io);
  return result;
}

void eddy__io_end(backend *backend, eddy_io *io, int64_t result, const void *bytes) {
  retire_key(backend, io);
  /* A kernel thread that is interrupted by the cancellation has done nothing either. */
  if (io->cancelled && (result == -EINTR || result == -ENOBUFS))
    result = -ECANCELED;
  io->report(io, result, bytes);
}

int64_t eddy__io_send_now(const eddy_io *io) {
  ssize_t count = send(io->fd, io->buffer, io->size, MSG_NOSIGNAL | MSG_DONTWAIT);
  return count < 0 ? -errno : count;
}

int eddy__io_wait_readable(int fd, eddy_time timeout) {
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

unsigned eddy__io_poll_mask(const eddy_io *io) {
  if (io->kind != EDDY_IO_POLL)
    return POLLIN;
  return (io->events & EDDY_READABLE ? POLLIN : 0) | (io->events & EDDY_WRITABLE ? POLLOUT : 0);
}

unsigned eddy__io_ready_events(const eddy_io *io, unsigned mask) {
  unsigned ready = (mask & POLLIN ? EDDY_READABLE : 0) | (mask & POLLOUT ? EDDY_WRITABLE : 0);
  return mask & (POLLERR | POLLHUP) ? io->events : ready & io->events;
}

static void complete_op(eddy_io *io, int64_t result, const void *bytes) {
  eddy_op_complete(&EDDY_CONTAINER(io, eddy_io_op, io)->op, result);
}

int64_t eddy_io_op_start(eddy_op *op) {
  eddy_io *io = &((eddy_io_op *)op)->io;
  io->report = complete_op;
  return eddy_io_start(io);
}

void eddy_io_op_cancel(eddy_op *op) { eddy_io_cancel(&((eddy_io_op *)op)->io); }
