/* An HTTP/2 connection. nghttp2 does the framing, and this moves its bytes. The session has no
 * task: whatever happens schedules its pump(), which starts the tasks of new streams, sends what
 * there is, and waits for more input. So no handler ever runs inside a call of nghttp2's.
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

enum { RESET_BURST = 500, RESETS_A_SECOND = 30 };

/* The streams' own windows bound the memory, so this one need only never be the narrower. */
enum { CONNECTION_WINDOW = 16 * 1024 * 1024 };

/* nghttp2 gives a frame at a time, and a write costs more than a small frame's copy. */
enum { BATCH_SIZE = 4096 };

static const uint8_t STOP_PING[8] = {'s', 't', 'o', 'p'};

void eddy__http2_pump_soon(http2_session *self) {
  if (eddy_list_empty(&self->pump.link))
    eddy_runnable_schedule(&self->pump, EDDY_PHASE_PENDING);
}

/* `status` is 0 or the failure that ends the session. */
static void end_session(http2_session *self, int status) {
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
    end_session(self, status);
  return eddy_fail(status, "HTTP/2: %s", nghttp2_strerror(result));
}

/* Each reset is a debt of some time, which is paid off as time passes. */
static void note_reset(http2_session *self) {
  const eddy_time cost = EDDY_SECONDS(1) / RESETS_A_SECOND;
  eddy_time now = eddy_now();
  self->resets_paid_off = MAX(self->resets_paid_off, now) + cost;
  if (self->resets_paid_off - now > RESET_BURST * cost)
    eddy__http2_submitted(
        self, nghttp2_session_terminate_session(self->nghttp2, NGHTTP2_ENHANCE_YOUR_CALM));
}

static void drain(http2_session *self) {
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

/* --- What nghttp2 calls --- */

static http2_stream *find_stream(const http2_session *self, int32_t id) {
  return nghttp2_session_get_stream_user_data(self->nghttp2, id);
}

static int callback_result(http2_session *self, int status) {
  if (status == 0)
    return 0;
  end_session(self, status);
  return NGHTTP2_ERR_CALLBACK_FAILURE;
}

static bool opens_request(const nghttp2_frame *frame) {
  return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static bool ends_stream(const nghttp2_frame *frame) {
  return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
         frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
}

static int begin_headers(nghttp2_session *nghttp2, const nghttp2_frame *frame, void *data) {
  http2_session *self = data;
  if (!opens_request(frame))
    return 0;
  self->in_head = frame->hd.stream_id;
  http2_stream *stream = eddy__http2_stream_new(self, frame->hd.stream_id);
  if (!stream)
    return callback_result(self, -ENOMEM);
  return nghttp2_session_set_stream_user_data(nghttp2, stream->id, stream);
}

static int take_header(nghttp2_session *nghttp2, const nghttp2_frame *frame, const uint8_t *name,
                       size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                       void *data) {
  http2_stream *stream = find_stream(data, frame->hd.stream_id);
  if (!stream)
    return 0;
  return callback_result(data,
                         eddy__http2_add_field(stream, !opens_request(frame),
                                               (eddy_bytes){(const char *)name, name_size},
                                               (eddy_bytes){(const char *)value, value_size}));
}

/* nghttp2 would leave such a header out in silence. HTTP/1.1 refuses it. */
static int refuse_header(nghttp2_session *nghttp2, const nghttp2_frame *frame, const uint8_t *name,
                         size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                         void *data) {
  return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int take_data(nghttp2_session *nghttp2, uint8_t flags, int32_t id, const uint8_t *bytes,
                     size_t size, void *data) {
  http2_stream *stream = find_stream(data, id);
  /* At once, so that a body which nobody reads holds up no other. */
  if (nghttp2_session_consume_connection(nghttp2, size) < 0)
    return callback_result(data, -ENOMEM);
  eddy_bytes part = {(const char *)bytes, size};
  return callback_result(data, stream ? eddy__http2_add_input(stream, part) : 0);
}

static void end_head(http2_session *self) {
  self->in_head = 0;
  self->head_deadline = EDDY_FOREVER;
}

static int take_frame(nghttp2_session *nghttp2, const nghttp2_frame *frame, void *data) {
  http2_session *self = data;
  if (frame->hd.type == NGHTTP2_PING && frame->hd.flags & NGHTTP2_FLAG_ACK &&
      self->stage == SESSION_WARNED)
    drain(self);
  http2_stream *stream = frame->hd.stream_id ? find_stream(self, frame->hd.stream_id) : NULL;
  if (stream && opens_request(frame)) {
    end_head(self);
    eddy_list_push(&self->ready, &stream->ready_link);
  }
  if (stream && ends_stream(frame))
    eddy__http2_end_input(stream);
  return 0;
}

static int note_sent(nghttp2_session *nghttp2, const nghttp2_frame *frame, void *data) {
  http2_session *self = data;
  /* Only now, as nghttp2 would send a ping ahead of the GOAWAY. */
  if (frame->hd.type == NGHTTP2_GOAWAY && self->stage == SESSION_WARNED)
    eddy__http2_submitted(self, nghttp2_submit_ping(nghttp2, NGHTTP2_FLAG_NONE, STOP_PING));
  http2_stream *stream = ends_stream(frame) ? find_stream(self, frame->hd.stream_id) : NULL;
  if (!stream)
    return 0;
  stream->response_sent = true;
  if (!stream->input_ended && !stream->has_task)
    eddy__http2_stream_reset(stream, NGHTTP2_NO_ERROR);
  return 0;
}

/* As for headers that are too large for a frame. The client would otherwise wait for ever. */
static int note_not_sent(nghttp2_session *nghttp2, const nghttp2_frame *frame, int error,
                         void *data) {
  http2_stream *stream =
      frame->hd.type == NGHTTP2_HEADERS ? find_stream(data, frame->hd.stream_id) : NULL;
  if (stream)
    eddy__http2_stream_reset(stream, NGHTTP2_INTERNAL_ERROR);
  return 0;
}

static int close_stream(nghttp2_session *nghttp2, int32_t id, uint32_t code, void *data) {
  http2_session *self = data;
  http2_stream *stream = find_stream(self, id);
  if (id == self->in_head)
    end_head(self);
  if (!stream)
    return 0;
  if (!stream->response_sent && !stream->reset_by_us)
    note_reset(self);
  eddy__http2_stream_close(stream);
  return 0;
}

/* --- Moving bytes --- */

static int take_input(int error, eddy_value count, void *data) {
  http2_session *self = data;
  self->reading = 0;
  eddy__http2_pump_soon(self);
  if (error < 0 || count.number == 0)
    end_session(self, error);
  if (self->stage == SESSION_ENDED)
    return 0;
  eddy_bytes input = eddy_stream_unread(self->connection->stream);
  size_t size = MIN(input.size, EDDY_STREAM_BUFFER);
  ssize_t used = nghttp2_session_mem_recv(self->nghttp2, (const uint8_t *)input.data, size);
  if (used < 0)
    end_session(self, used == NGHTTP2_ERR_NOMEM ? -ENOMEM : -EPROTO);
  eddy_stream_consume(self->connection->stream, size);
  return 0;
}

static int end_flush(int error, eddy_value unused, void *data) {
  http2_session *self = data;
  self->flushing = 0;
  self->flush_deadline = EDDY_FOREVER;
  eddy__http2_pump_soon(self);
  if (error < 0)
    end_session(self, error);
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
  eddy__http_connection_set_deadline(self->connection,
                                     MIN(MIN(self->head_deadline, self->idle_deadline),
                                         MIN(self->flush_deadline, self->warning_deadline)));
}

void eddy__http2_time_out(http2_session *self) {
  if (self->stage == SESSION_WARNED && self->connection->deadline == self->warning_deadline) {
    drain(self);
  } else if (self->flushing) {
    self->reset = true;
    end_session(self, 0);
  } else if (self->stage != SESSION_ENDED) {
    eddy__http2_submitted(self, nghttp2_session_terminate_session(self->nghttp2, NGHTTP2_NO_ERROR));
  }
}

static void finish(http2_session *self) {
  connection *connection = self->connection;
  eddy__http_connection_set_deadline(connection, EDDY_FOREVER);
  for (eddy_link *link = self->streams.next, *next; link != &self->streams; link = next) {
    next = link->next;
    eddy__http2_stream_close(EDDY_CONTAINER(link, http2_stream, link));
  }
  if (self->reading)
    eddy_cancel(self->reading);
  if (self->flushing)
    eddy_cancel(self->flushing);
  if (self->running > 0 || self->reading || self->flushing)
    return;
  bool reset = self->reset;
  nghttp2_session_del(self->nghttp2);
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
        !(nghttp2_session_want_read(self->nghttp2) || nghttp2_session_want_write(self->nghttp2) ||
          (self->running > 0 && eddy_list_empty(&self->streams))))
      end_session(self, status);
  }
  if (self->stage == SESSION_ENDED) {
    eddy_runnable_unschedule(runnable);
    finish(self);
  } else {
    update_deadline(self);
  }
  return 0;
}

/* Returns a result of nghttp2's. */
static int start_nghttp2(http2_session *self) {
  nghttp2_session_callbacks *callbacks = NULL;
  nghttp2_option *option = NULL;
  int result = nghttp2_session_callbacks_new(&callbacks) ?: nghttp2_option_new(&option);
  if (result == 0) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, take_header);
    nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks, refuse_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, take_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, take_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, note_sent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, note_not_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, close_stream);
    nghttp2_option_set_no_auto_window_update(option, 1);
    nghttp2_option_set_no_closed_streams(option, 1);
    result = nghttp2_session_server_new2(&self->nghttp2, callbacks, self, option);
  }
  nghttp2_option_del(option);
  nghttp2_session_callbacks_del(callbacks);
  if (result < 0) {
    self->nghttp2 = NULL;
    return result;
  }
  const eddy_http_options *options = &self->connection->server->options;
  nghttp2_settings_entry settings[] = {
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, options->max_streams},
      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, MIN(options->max_head_size, UINT32_MAX)},
      {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1},
  };
  return nghttp2_submit_settings(self->nghttp2, NGHTTP2_FLAG_NONE, settings,
                                 sizeof settings / sizeof *settings)
             ?: nghttp2_session_set_local_window_size(self->nghttp2, NGHTTP2_FLAG_NONE, 0,
                                                      CONNECTION_WINDOW);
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
  if (start_nghttp2(self) < 0) {
    nghttp2_session_del(self->nghttp2);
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
