/* A connection's life, and its waits. It has no task, so one that waits costs no stack.
 *
 *     open --closed, lost or handed over--> closed --no holds--> freed
 *
 * While it is open and not paused, a peek waits on its stream, even if it is idle: that is how it
 * notices that the server has closed it. A flush waits only while output is backed up. These waits
 * belong to no caller, and do not keep the loop alive: whoever waits for a response does that.
 *
 * Invariants:
 * - `reading` stays set while the protocol takes the input, so that no new peek moves those bytes.
 * - An open connection holds itself, and so does each wait until its callback has run. */
#include "connection.h"

#include <string.h>

#define DRAIN_TIME EDDY_SECONDS(2)

void eddy__connection_release(connection *self) {
  assert(self->holds > 0);
  if (--self->holds > 0)
    return;
  assert(!self->stream);
  self->type->free(self);
  eddy_dealloc(self, self->type->size);
}

/* Notes a wait that was started in the background, and goes back to the caller's context. */
static int note_wait(connection *self, eddy_context *caller, eddy_id wait, eddy_id *place) {
  eddy_context_enter(caller);
  if (wait < 0)
    return (int)wait;
  eddy_unref(wait);
  *place = wait;
  eddy__connection_hold(self);
  return 0;
}

static int on_input(int error, eddy_value unread, void *data) {
  connection *self = data;
  if (self->stream && !error && unread.number > 0)
    self->type->receive(self, eddy_stream_unread(self->stream));
  else if (self->stream)
    self->type->lose(self, error);
  self->reading = 0;
  eddy__connection_listen(self);
  eddy__connection_release(self);
  return 0;
}

static int wait_for_input(connection *self) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  return note_wait(self, caller, eddy_peek_cb(self->stream, 1, on_input, self), &self->reading);
}

void eddy__connection_listen(connection *self) {
  if (!self->stream || self->reading || self->paused)
    return;
  int status = wait_for_input(self);
  if (status < 0)
    self->type->lose(self, status);
}

/* A server may answer and close before it has the whole request. */
static int excuse_hang_up(connection *self, int status) {
  if (status != -EPIPE && status != -ECONNRESET)
    return status;
  eddy_error_release(eddy_error_take(status));
  self->output_ended = true;
  return 0;
}

int eddy__connection_write(connection *self, const void *bytes, size_t size) {
  return self->output_ended ? 0 : excuse_hang_up(self, eddy_write_now(self->stream, bytes, size));
}

static int on_flushed(int error, eddy_value unused, void *data) {
  connection *self = data;
  self->flushing = 0;
  if (self->stream && excuse_hang_up(self, error) < 0)
    self->type->lose(self, error);
  else if (self->stream)
    self->type->flushed(self);
  eddy__connection_release(self);
  return 0;
}

int eddy__connection_flush(connection *self) {
  if (self->flushing)
    return 0;
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  return note_wait(self, caller, eddy_flush_cb(self->stream, on_flushed, self), &self->flushing);
}

int eddy__connection_has_room(connection *self) {
  if (self->flushing || self->output_ended)
    return 0;
  return eddy_stream_unsent(self->stream) < EDDY_STREAM_BUFFER ? 1 : eddy__connection_flush(self);
}

static int end_drain(eddy_runnable *timer) {
  connection *self = EDDY_CONTAINER(timer, connection, drain_timer);
  eddy_runnable_close(timer);
  if (eddy_stream_unsent(self->stream) > 0)
    eddy__connection_close(self, true);
  return 0;
}

void eddy__connection_set_draining(connection *self, bool draining) {
  static const eddy_runnable_type type = {.name = "abandoned output", .run = end_drain};
  if (draining)
    eddy_runnable_schedule_background(&self->drain_timer, &type, DRAIN_TIME);
  else if (self->drain_timer.context)
    eddy_runnable_close(&self->drain_timer);
}

eddy_stream *eddy__connection_take_stream(connection *self) {
  eddy_stream *stream = self->stream;
  assert(stream);
  self->stream = NULL;
  eddy_resource_forget(&self->resource);
  if (self->reading)
    eddy_cancel(self->reading);
  if (self->flushing)
    eddy_cancel(self->flushing);
  if (self->drain_timer.context)
    eddy_stream_set_close_timeout(stream, DRAIN_TIME);
  eddy__connection_set_draining(self, false);
  if (self->origin)
    eddy__pool_remove(self);
  eddy__connection_release(self);
  return stream;
}

void eddy__connection_close(connection *self, bool reset) {
  eddy_stream *stream = eddy__connection_take_stream(self);
  if (reset)
    eddy_stream_reset(stream);
  else
    eddy_stream_release(stream);
}

static void close_resource(eddy_resource *resource) {
  connection *self = EDDY_CONTAINER(resource, connection, resource);
  eddy__connection_hold(self);
  if (self->load == 0)
    eddy__connection_close(self, false);
  else
    self->type->lose(self, -ECANCELED);
  eddy__connection_release(self);
}

int eddy__connection_new(const connection_type *type, eddy_stream *stream, uint32_t capacity,
                         connection **made) {
  assert(eddy_context_current() == eddy_context_background());
  connection *self = eddy_alloc(type->size);
  if (!self) {
    eddy_stream_reset(stream);
    return -ENOMEM;
  }
  memset(self, 0, type->size);
  self->type = type;
  self->stream = stream;
  self->capacity = capacity;
  self->holds = 1;
  eddy_list_init(&self->available_link);
  eddy_list_init(&self->idle_link);
  /* It is newer than its stream, so a loop that ends closes it first. */
  eddy_resource_open(&self->resource, "HTTP connection", close_resource);
  int status = type->open(self) ?: wait_for_input(self);
  if (status < 0)
    eddy__connection_close(self, true);
  else
    *made = self;
  return status;
}
