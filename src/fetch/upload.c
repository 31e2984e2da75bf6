/* A request's body, from memory or from a stream, handed to the connection a piece at a time. */
#include "connection.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

int eddy__upload_keep(upload *self, bool needed) {
  if (!needed) {
    free(self->copy);
    self->copy = NULL;
    self->bytes = (eddy_bytes){0};
  } else if (!self->copy && self->bytes.size > 0) {
    self->copy = malloc(self->bytes.size);
    if (!self->copy)
      return -ENOMEM;
    self->bytes.data = memcpy(self->copy, self->bytes.data, self->bytes.size);
  }
  return 0;
}

static int blame_stream(int code) {
  return eddy_wrap(code, "fetch: cannot read the request's body");
}

static int on_input(int error, eddy_value unread, void *data) {
  transfer *self = data;
  self->upload.wait = 0;
  if (!self->upload.stream) {
    if (self->closed)
      eddy__transfer_retire(self);
    return 0;
  }
  if (error) {
    eddy__transfer_end(self, blame_stream(error));
    return 0;
  }
  self->upload.stream_ended = (size_t)unread.number < self->upload.wanted;
  eddy__transfer_progress(self);
  if (self->connection)
    self->connection->type->send(self->connection, self);
  return 0;
}

static int wait_for_input(transfer *self, size_t wanted) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  eddy_id wait = eddy_peek_cb(self->upload.stream, wanted, on_input, self);
  eddy_context_enter(caller);
  if (wait < 0)
    return blame_stream((int)wait);
  eddy_unref(wait);
  self->upload.wait = wait;
  self->upload.wanted = wanted;
  return -EAGAIN;
}

static int take_from_stream(transfer *self, size_t most, eddy_bytes *piece) {
  upload *body = &self->upload;
  if (body->wait)
    return -EAGAIN;
  eddy_bytes unread = eddy_stream_unread(body->stream);
  size_t ready = unread.size;
  if (self->request.length != EDDY_HTTP_UNKNOWN_LENGTH) {
    uint64_t left = self->request.length - body->taken;
    if (unread.size > left || (body->stream_ended && unread.size < left))
      return eddy_fail(-EMSGSIZE, "fetch: the request's body is not of its stated size");
    /* The last byte waits for the stream's end, or the server could take a part for the whole. */
    if (unread.size == left && !body->stream_ended)
      ready--;
  }
  if (ready == 0 && !body->stream_ended)
    return wait_for_input(self, unread.size + 1);
  *piece = (eddy_bytes){unread.data, MIN(ready, most)};
  eddy_stream_consume(body->stream, piece->size);
  body->done = body->stream_ended && piece->size == unread.size;
  return 0;
}

int eddy__upload_take(transfer *self, size_t most, eddy_bytes *piece) {
  upload *body = &self->upload;
  assert(!body->done && most > 0);
  if (body->held)
    return -EAGAIN;
  if (body->stream) {
    EDDY_TRY(take_from_stream(self, most, piece));
  } else {
    size_t left = body->bytes.size - body->taken;
    *piece = (eddy_bytes){body->bytes.data + body->taken, MIN(left, most)};
    body->done = piece->size == left;
  }
  body->taken += (int64_t)piece->size;
  eddy__transfer_progress(self);
  return 0;
}

void eddy__upload_free(upload *self) {
  if (self->wait)
    eddy_cancel(self->wait);
  eddy_stream_release(self->stream);
  self->stream = NULL;
  eddy__upload_keep(self, false);
}
