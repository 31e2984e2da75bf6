/* Starts the OS's requests for a socket, pipe or terminal, and gives their results to its stream.
 *
 * A cancelled request may complete inside eddy__sys_cancel(), and so in the middle of any function
 * of the stream. Its completion therefore leaves the waking for later. */
#include "descriptor.h"

static int64_t explain_failure(int64_t result) {
  return result == -ENOTSUP
             ? eddy_fail(-ENOTSUP, "the device does not support this, or cannot be waited for")
             : result;
}

void eddy__descriptor_read_done(sys_request *request, int64_t result, const void *bytes) {
  descriptor *self = EDDY_CONTAINER(request, descriptor, io.read_request);
  assert(self->stream->receiving == RECEIVING_ON_DEMAND);
  self->stream->receiving = NOT_RECEIVING;
  if (result == -ECANCELED)
    eddy__stream_wake_soon(self->stream);
  else
    eddy__stream_input_stored(self->stream, result ?: self->connection_error);
}

ssize_t eddy__descriptor_read(descriptor *self, void *buffer, size_t size,
                              sys_completion *complete) {
  assert(self->stream->receiving == NOT_RECEIVING);
  self->io.read_request.complete = complete;
  int64_t result = eddy__sys_stream_read(eddy__backend(), &self->io, buffer, size);
  if (result != SYS_PENDING)
    return explain_failure(result ?: self->connection_error);
  self->stream->receiving = RECEIVING_ON_DEMAND;
  return -EAGAIN;
}

int64_t eddy__descriptor_note_write(descriptor *self, int64_t result) {
  /* The kernel tells only one call of a reset. If that was a send, reads would see a clean end. */
  if (result == -ECONNRESET || result == -ETIMEDOUT)
    self->connection_error = (int)result;
  self->has_sent = true;
  return result;
}

ssize_t eddy__descriptor_write(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
  return eddy__descriptor_note_write(self, eddy__sys_stream_write_now(&self->io, bytes, size));
}

void eddy__descriptor_send_done(sys_request *request, int64_t result, const void *bytes) {
  descriptor *self = EDDY_CONTAINER(request, descriptor, io.write_request);
  eddy__stream_sent(self->stream, eddy__descriptor_note_write(self, result));
  if (result == -ECANCELED)
    eddy__stream_wake_soon(self->stream);
  else
    eddy_stream_wake(self->stream);
}

int64_t eddy__descriptor_send(void *state, const void *bytes, size_t size, bool batch) {
  descriptor *self = state;
  if (self->exiting)
    return eddy__descriptor_write(self, bytes, size);
  self->io.write_request.complete = eddy__descriptor_send_done;
  int64_t result = eddy__sys_stream_write(eddy__backend(), &self->io, bytes, size, batch);
  return eddy__descriptor_note_write(self, explain_failure(result));
}

int eddy__descriptor_stop(void *state, bool reset) {
  descriptor *self = state;
  eddy__sys_cancel(&self->io.read_request);
  eddy__sys_cancel(&self->io.write_request);
  return self->stream->receiving || self->stream->sending ? -EAGAIN : 0;
}
