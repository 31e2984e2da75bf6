/* A stream of an HTTP/2 session, which is one exchange.
 *
 *     in its head --> ready --> has a task --> its output drains --> closed --> finished
 *
 * nghttp2 may close it at any point, as after a reset. It is finished once it is closed and has no
 * task, and only then is its outcome known. A task that loses its stream before the response is out
 * is cancelled. The task does not wait for the last of its output to be sent: the session's
 * deadline covers that. */
#include "http2.h"

#include <eddy/lowlevel/memory.h>
#include <sys/param.h>

typedef struct {
  eddy_op op;
  eddy_op **waiter;
} wait_op;

static int64_t start_wait(eddy_op *op) {
  assert(!*((wait_op *)op)->waiter);
  *((wait_op *)op)->waiter = op;
  return EDDY_PENDING;
}

static void cancel_wait(eddy_op *op) {
  *((wait_op *)op)->waiter = NULL;
  eddy_op_complete(op, -ECANCELED);
}

int eddy__http2_wait(eddy_op **waiter) {
  static const eddy_op_type type = {"HTTP/2 stream", sizeof(wait_op), start_wait, cancel_wait,
                                    .passive = true};
  return (int)eddy_op_await(&type, &(wait_op){.waiter = waiter}.op);
}

void eddy__http2_wake(eddy_op **waiter) {
  if (*waiter)
    eddy_op_complete(*waiter, 0);
  *waiter = NULL;
}

static int await_input(exchange *exchange) { return eddy__http2_wait(&http2_of(exchange)->reader); }

static bool has_input(const exchange *exchange) { return queued(&http2_of(exchange)->input) > 0; }

static size_t unsent(const exchange *exchange) { return queued(&http2_of(exchange)->output); }

static const http_protocol protocol = {
    .take_input = eddy__http2_take_input,
    .await_input = await_input,
    .has_input = has_input,
    .send_continue = eddy__http2_send_continue,
    .respond = eddy__http2_respond,
    .begin = eddy__http2_begin,
    .write = eddy__http2_write,
    .end = eddy__http2_end,
    .unsent = unsent,
};

http2_stream *eddy__http2_stream_new(http2_session *session, int32_t id) {
  http2_stream *self = eddy_alloc(sizeof *self);
  if (!self)
    return NULL;
  *self = (http2_stream){.session = session, .id = id};
  exchange_init(&self->exchange, &protocol, session->connection, &self->fields);
  eddy_list_init(&self->ready_link);
  eddy_list_push(&session->streams, &self->link);
  return self;
}

void eddy__http2_stream_free(http2_stream *self) {
  assert(self->closed && !self->has_task && !self->reader && !self->writer);
  self->exchange.written -= MIN(self->exchange.written, queued(&self->output));
  eddy__http_tell_observer(&self->exchange, self->response_sent && !self->failed);
  eddy__http_clear(&self->exchange);
  text_free(&self->headers.strings);
  text_free(&self->trailers.strings);
  clear_queue(&self->input);
  clear_queue(&self->output);
  text_free(&self->fields);
  eddy_dealloc(self, sizeof *self);
}

void eddy__http2_stream_close(http2_stream *self) {
  assert(!self->closed);
  self->closed = true;
  eddy_list_remove(&self->link);
  eddy_list_remove(&self->ready_link);
  self->session->progressed = true;
  if (!self->has_task) {
    eddy_list_push(&self->session->finished, &self->link);
    return;
  }
  /* A handler may go on after its whole response, as it can over HTTP/1.1. */
  if (!self->response_sent)
    eddy__http_abandon_exchange(&self->exchange);
  eddy__http2_wake(&self->reader);
  eddy__http2_wake(&self->writer);
}

void eddy__http2_stream_reset(http2_stream *self, uint32_t code) {
  if (self->closed || self->reset_by_us || self->session->stage == SESSION_ENDED)
    return;
  self->reset_by_us = true;
  eddy__http2_submitted(
      self->session,
      nghttp2_submit_rst_stream(self->session->nghttp2, NGHTTP2_FLAG_NONE, self->id, code));
}

static int handle(exchange *exchange) {
  http2_stream *self = http2_of(exchange);
  EDDY_TRY(eddy__http2_make_message(self));
  if (strcmp(self->message.method, "CONNECT") != 0)
    return eddy__http_handle(exchange, &self->message);
  /* A handler could not lend out the connection for a tunnel. */
  eddy__http2_stream_reset(self, NGHTTP2_HTTP_1_1_REQUIRED);
  return 0;
}

static void end_task(http2_stream *self) {
  http2_session *session = self->session;
  self->has_task = false;
  session->running--;
  session->progressed = true;
  eddy__http2_pump_soon(session);
  if (!self->closed && !self->input_ended)
    eddy__http2_discard_input(self);
  if (self->closed)
    eddy_list_push(&session->finished, &self->link);
  else if (self->response_sent) /* and the client is still sending */
    eddy__http2_linger(self);
}

static int serve(void *data) {
  http2_stream *self = data;
  self->exchange.begun = true;
  int status = eddy__http_within_limits(&self->exchange, handle);
  self->failed = status < 0 && !eddy__http_fail(&self->exchange, status);
  if (self->failed)
    eddy__http2_stream_reset(self, NGHTTP2_INTERNAL_ERROR);
  end_task(self);
  return 0;
}

void eddy__http2_stream_start(http2_stream *self) {
  http2_session *session = self->session;
  self->has_task = true;
  session->running++;
  int status = eddy__http_start_task(session->connection, "HTTP/2 stream", serve, self);
  if (status == 0)
    return;
  if (status != -ECANCELED)
    eddy_raise(eddy_error_take(status));
  eddy__http2_stream_reset(self, NGHTTP2_REFUSED_STREAM);
  end_task(self);
}
