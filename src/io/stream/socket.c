/* The transport for TCP and unix sockets.
 *
 * A socket that eddy made receives ahead (see read.c), which suits small messages. Once its reader
 * falls a whole buffer behind, it is read on demand instead. That leaves the backlog in the kernel,
 * where it slows the sender, and spares large reads a copy. It goes back after two small reads. */
#include "descriptor.h"
#include "sys/sockets.h"

enum { SMALL_MESSAGE = 2048 };
#define LINGER_TIME EDDY_SECONDS(2)
#define DELIVERY_TIME EDDY_SECONDS(30)
#define FIRST_DELIVERY_CHECK EDDY_MS(5)

static bool is_ours(const descriptor *self) { return self->origin >= ORIGIN_CONNECTED; }

static void received_ahead(sys_request *request, int64_t result, const void *bytes) {
  descriptor *self = EDDY_CONTAINER(request, descriptor, io.read_request);
  eddy_stream *stream = self->stream;
  assert(stream->receiving == RECEIVING_AHEAD);
  if (!sys_request_active(request))
    stream->receiving = NOT_RECEIVING;
  if (result == -ECANCELED) {
    eddy__stream_wake_soon(stream);
    return;
  }
  eddy__stream_receive(stream, result ?: self->connection_error, bytes);
  if (stream->stage == STREAM_OPEN && queue_size(&stream->input) >= EDDY_STREAM_BUFFER) {
    self->bulk = true;
    if (stream->receiving == RECEIVING_AHEAD)
      eddy__sys_cancel(request);
  }
}

static int start_receiving_ahead(descriptor *self) {
  assert(self->stream->receiving == NOT_RECEIVING);
  self->io.read_request.complete = received_ahead;
  int64_t result = eddy__sys_stream_receive(eddy__backend(), &self->io);
  if (result != SYS_PENDING)
    return (int)result;
  self->stream->receiving = RECEIVING_AHEAD;
  return -EAGAIN;
}

static int64_t note_read(descriptor *self, int64_t result) {
  if (result < 0)
    return result;
  /* One small read may be just the tail of a large message. */
  bool small = result < SMALL_MESSAGE;
  self->bulk = !(small && self->last_was_small);
  self->last_was_small = small;
  return result;
}

static void read_done(sys_request *request, int64_t result, const void *bytes) {
  note_read(EDDY_CONTAINER(request, descriptor, io.read_request), result);
  eddy__descriptor_read_done(request, result, bytes);
}

static ssize_t socket_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  if (is_ours(self) && !self->bulk)
    return start_receiving_ahead(self);
  return note_read(self, eddy__descriptor_read(self, buffer, size, read_done));
}

static int socket_shutdown(void *state) {
  const descriptor *self = state;
  int result = eddy__sys_shutdown(self->io.handle);
  /* A peer that has already gone needs no telling. */
  return result == -ENOTCONN ? 0 : result;
}

/* If input arrives at a closed socket, the kernel sends a reset, which drops output that is still
 * on its way. So the socket stays open, and discards input, until its output has arrived. A server
 * stays even then, so that a client that is still sending gets as far as reading the answer. */
static eddy_time socket_linger(void *state, bool *keeps_loop_alive) {
  descriptor *self = state;
  if (!self->has_sent || !is_ours(self))
    return 0;
  bool delivered = eddy__sys_output_is_delivered(self->io.handle);
  if (delivered && self->origin != ORIGIN_ACCEPTED)
    return 0;
  eddy_time now = eddy_now();
  if (!self->lingering) {
    if (eddy__sys_shutdown(self->io.handle) < 0)
      return 0;
    self->lingering = true;
    self->linger_start = now;
  }
  eddy_time elapsed = now - self->linger_start;
  eddy_time left = (elapsed < LINGER_TIME || delivered ? LINGER_TIME : DELIVERY_TIME) - elapsed;
  if (left <= 0 || (!self->stream->receiving && start_receiving_ahead(self) != -EAGAIN))
    return 0;
  *keeps_loop_alive = !delivered && elapsed < LINGER_TIME;
  /* No event tells of an acknowledgement, so we look again, less and less often. */
  return now + (delivered ? left : MIN(left, MAX(elapsed / 2, FIRST_DELIVERY_CHECK)));
}

static int socket_stop(void *state, bool reset) {
  const descriptor *self = state;
  if (reset && self->origin != ORIGIN_SHARED)
    eddy__sys_reset_on_close(self->io.handle);
  return eddy__descriptor_stop(state, reset);
}

static const eddy_transport transport = {
    .name = "socket",
    .read = socket_read,
    .write = eddy__descriptor_write,
    .shutdown = socket_shutdown,
    .close = eddy__descriptor_close,
};

static const stream_driver driver = {
    .send = eddy__descriptor_send, .linger = socket_linger, .stop = socket_stop};

int eddy__socket_stream(sys_handle handle, descriptor_origin origin, eddy_stream **stream) {
  return eddy__descriptor_open(handle, SYS_HANDLE_STREAM_SOCKET, origin, &transport, &driver,
                               stream);
}
