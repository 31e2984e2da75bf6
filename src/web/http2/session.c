/* An HTTP/2 connection. nghttp2 does the framing, and this moves its bytes. The session has no
 * task: whatever happens schedules its pump(), which starts the tasks of new streams, sends what
 * there is, and waits for more input. So no user's code runs inside a call of nghttp2's.
 *
 *     OPEN --the server stops--> WARNED --a ping's answer, or 1 s--> DRAINING --no stream--> ENDED
 *
 * - WARNED: a first GOAWAY asks the client to open no more streams. Those on their way are still
 *   served, and the answer to a ping shows that they have all arrived.
 * - DRAINING: a second GOAWAY has named the last stream.
 * - ENDED: also after a failure, a time limit or the end of input, at any stage. All streams are
 *   closed. Once their tasks and the session's waits have ended, the connection is closed.
 *
 * What bounds a client: while a buffer of output is unsent, no input is read, so nothing piles up
 * in nghttp2. At most `max_streams` tasks run, those of streams that were reset included. And
 * resets have a rate, since each lets the client open another stream at once. */
#include "http2.h"

#include <eddy/lowlevel/memory.h>
#include <sys/param.h>

/* nghttp2 gives a frame at a time, and a write costs more than a small frame's copy. */
enum { BATCH_SIZE = 4096 };

void eddy__http2_pump_soon(http2_session *self) {
  if (eddy_list_empty(&self->pump.link))
    eddy_runnable_schedule(&self->pump, EDDY_PHASE_PENDING);
}

void eddy__http2_end_session(http2_session *self, int status) {
  if (self->stage == SESSION_ENDED)
    return;
  self->stage = SESSION_ENDED;
  if (status == -ENOMEM || status == -ENOBUFS)
    eddy_context_fail(self->pump.context, eddy_error_take(status), false);
  eddy__http2_pump_soon(self);
}

int eddy__http2_submitted(http2_session *self, int result) {
  eddy__http2_pump_soon(self);
  if (result >= 0)
    return 0;
  int status = result == NGHTTP2_ERR_NOMEM ? -ENOMEM : -EPROTO;
  if (nghttp2_is_fatal(result))
    eddy__http2_end_session(self, status);
  return eddy_fail(status, "HTTP/2: %s", nghttp2_strerror(result));
}

void eddy__http2_drain(http2_session *self) {
  self->stage = SESSION_DRAINING;
  self->warning_deadline = EDDY_FOREVER;
  int32_t last = nghttp2_session_get_last_proc_stream_id(self->nghttp2);
  eddy__http2_submitted(self, nghttp2_submit_goaway(self->nghttp2, NGHTTP2_FLAG_NONE, last,
                                                    NGHTTP2_NO_ERROR, NULL, 0));
}

void eddy__http2_stop(http2_session *self) {
  if (self->stage != SESSION_OPEN)
    return;
  self->stage = SESSION_WARNED;
  self->warning_deadline = eddy_deadline(LAST_REQUEST_GRACE);
  eddy__http2_submitted(self, nghttp2_submit_shutdown_notice(self->nghttp2));
}

static int take_input(int error, eddy_value count, void *data) {
  http2_session *self = data;
  self->reading = 0;
  eddy__http2_pump_soon(self);
  if (error < 0 || count.number == 0)
    eddy__http2_end_session(self, error);
  if (self->stage == SESSION_ENDED)
    return 0;
  eddy_bytes input = eddy_stream_unread(self->connection->stream);
  size_t size = MIN(input.size, EDDY_STREAM_BUFFER);
  ssize_t used = nghttp2_session_mem_recv(self->nghttp2, (const uint8_t *)input.data, size);
  if (used < 0)
    eddy__http2_end_session(self, used == NGHTTP2_ERR_NOMEM ? -ENOMEM : -EPROTO);
  eddy_stream_consume(self->connection->stream, size);
  return 0;
}

static int end_flush(int error, eddy_value unused, void *data) {
  http2_session *self = data;
  self->flushing = 0;
  self->flush_deadline = EDDY_FOREVER;
  eddy__http2_pump_soon(self);
  if (error < 0)
    eddy__http2_end_session(self, error);
  return 0;
}

static int await_input(http2_session *self) {
  if (self->reading || self->flushing)
    return 0;
  eddy_id id = eddy_peek_cb(self->connection->stream, 1, take_input, self);
  self->reading = MAX(id, 0);
  return (int)MIN(id, 0);
}

static int await_room(http2_session *self) {
  eddy_id id = eddy_flush_cb(self->connection->stream, end_flush, self);
  self->flushing = MAX(id, 0);
  self->flush_deadline = eddy_deadline(self->connection->server->options.transfer_timeout);
  return (int)MIN(id, 0);
}

static int send_frames(http2_session *self) {
  eddy_stream *stream = self->connection->stream;
  char batch[BATCH_SIZE];
  size_t batched = 0;
  bool full = eddy_stream_unsent(stream) >= EDDY_STREAM_BUFFER;
  while (!full) {
    const uint8_t *frame;
    ssize_t size = nghttp2_session_mem_send(self->nghttp2, &frame);
    if (size < 0)
      return size == NGHTTP2_ERR_NOMEM ? -ENOMEM : -EPROTO;
    if (size > 0 && batched + size <= sizeof batch) {
      memcpy(batch + batched, frame, size);
      batched += size;
      continue;
    }
    if (batched > 0)
      EDDY_TRY(eddy_write_now(stream, batch, batched));
    batched = 0;
    if (size == 0)
      return 0;
    EDDY_TRY(eddy_write_now(stream, frame, size));
    full = eddy_stream_unsent(stream) >= EDDY_STREAM_BUFFER;
  }
  return await_room(self);
}

static void start_tasks(http2_session *self) {
  size_t limit = self->connection->server->options.max_streams;
  while (self->running < limit && !eddy_list_empty(&self->ready) && self->stage != SESSION_ENDED)
    eddy__http2_stream_start(EDDY_CONTAINER(eddy_list_pop(&self->ready), http2_stream, ready_link));
}

/* Pings and settings do not count as use, or they could keep a connection for ever. */
static void update_deadline(http2_session *self) {
  const eddy_http_options *options = &self->connection->server->options;
  if (self->running > 0)
    self->idle_deadline = EDDY_FOREVER;
  else if (self->progressed)
    self->idle_deadline = eddy_deadline(
        eddy_list_empty(&self->streams) ? options->idle_timeout : options->transfer_timeout);
  self->progressed = false;
  if (self->in_head && self->head_deadline == EDDY_FOREVER)
    self->head_deadline = eddy_deadline(options->head_timeout);
  eddy_time limit = MIN(MIN(self->head_deadline, self->idle_deadline), self->flush_deadline);
  eddy_time next_step = MIN(self->warning_deadline, eddy__http2_linger_deadline(self));
  eddy__http_connection_set_deadline(self->connection, MIN(limit, next_step));
}

/* Timers run ahead of the pump, so what has just arrived may have lifted the deadline. */
void eddy__http2_time_out(http2_session *self) {
  if (self->stage == SESSION_ENDED)
    return;
  eddy_time due = self->connection->deadline;
  bool in_use = self->progressed || !eddy_list_empty(&self->ready);
  if (due == self->warning_deadline) {
    eddy__http2_drain(self);
  } else if (due == eddy__http2_linger_deadline(self)) {
    eddy__http2_end_lingering(self);
  } else if (due == self->flush_deadline) {
    self->reset = true;
    eddy__http2_end_session(self, 0);
  } else if (due == self->head_deadline || (due == self->idle_deadline && !in_use)) {
    /* Responses that are whole, but not yet sent, still go out ahead of the GOAWAY. */
    self->head_deadline = self->idle_deadline = EDDY_FOREVER;
    eddy__http2_submitted(self, nghttp2_session_terminate_session(self->nghttp2, NGHTTP2_NO_ERROR));
  }
  eddy__http2_pump_soon(self);
}

static void free_finished_streams(http2_session *self) {
  for (eddy_link *link; (link = eddy_list_pop(&self->finished));)
    eddy__http2_stream_free(EDDY_CONTAINER(link, http2_stream, link));
}

static void finish(http2_session *self) {
  connection *connection = self->connection;
  eddy__http_connection_set_deadline(connection, EDDY_FOREVER);
  while (!eddy_list_empty(&self->streams))
    eddy__http2_stream_close(EDDY_CONTAINER(self->streams.next, http2_stream, link));
  free_finished_streams(self);
  if (self->reading)
    eddy_cancel(self->reading);
  if (self->flushing)
    eddy_cancel(self->flushing);
  if (self->running > 0 || self->reading || self->flushing)
    return;
  bool reset = self->reset;
  nghttp2_session_del(self->nghttp2);
  clear_queue(&self->lingering);
  eddy_runnable_close(&self->pump);
  eddy_dealloc(self, sizeof *self);
  connection->http2 = NULL;
  eddy__http_connection_close(connection, reset);
}

static int pump(eddy_runnable *runnable) {
  http2_session *self = EDDY_CONTAINER(runnable, http2_session, pump);
  start_tasks(self);
  eddy_runnable_unschedule(runnable);
  if (self->stage != SESSION_ENDED) {
    /* Input first, so that a download which always fills the buffer does not shut it out. */
    int status = await_input(self) ?: self->flushing ? 0 : send_frames(self);
    if (status < 0 ||
        !(nghttp2_session_want_read(self->nghttp2) || nghttp2_session_want_write(self->nghttp2)))
      eddy__http2_end_session(self, status);
    free_finished_streams(self);
  }
  if (self->stage == SESSION_ENDED) {
    eddy_runnable_unschedule(runnable);
    finish(self);
  } else {
    update_deadline(self);
  }
  return 0;
}

int eddy__http2_open(connection *connection) {
  static const eddy_runnable_type type = {"HTTP/2 session", pump, .passive = true};
  http2_session *self = eddy_alloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (http2_session){.connection = connection,
                          .head_deadline = connection->deadline,
                          .idle_deadline = connection->deadline,
                          .flush_deadline = EDDY_FOREVER,
                          .warning_deadline = EDDY_FOREVER};
  eddy_list_init(&self->streams);
  eddy_list_init(&self->ready);
  eddy_list_init(&self->finished);
  if (eddy__http2_start_framing(self) < 0) {
    eddy_dealloc(self, sizeof *self);
    return -ENOMEM;
  }
  connection->http2 = self;
  eddy_runnable_open(&self->pump, &type, connection->waker.context);
  eddy__http2_pump_soon(self);
  if (connection->server->stopping)
    eddy__http2_stop(self);
  return 0;
}
