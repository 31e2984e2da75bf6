/* What nghttp2 calls, as it parses and sends a session's frames. These only take note and submit
 * more frames. The session's pump does the rest. */
#include "http2.h"

#include <sys/param.h>

enum { RESET_BURST = 500, RESETS_A_SECOND = 30 };

/* Each reset is a debt of some time, which is paid off as time passes. */
static void note_reset(http2_session *self) {
  const eddy_time cost = EDDY_SECONDS(1) / RESETS_A_SECOND;
  eddy_time now = eddy_now();
  self->resets_paid_off = MAX(self->resets_paid_off, now) + cost;
  if (self->resets_paid_off - now > RESET_BURST * cost)
    eddy__http2_submitted(
        self, nghttp2_session_terminate_session(self->nghttp2, NGHTTP2_ENHANCE_YOUR_CALM));
}

static http2_stream *find_stream(const http2_session *self, int32_t id) {
  return nghttp2_session_get_stream_user_data(self->nghttp2, id);
}

static int callback_result(http2_session *self, int status) {
  if (status == 0)
    return 0;
  eddy__http2_end_session(self, status);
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
  bool wanted = stream && !stream->discards_input;
  return callback_result(data, wanted ? eddy__http2_add_input(stream, part) : 0);
}

static void end_head(http2_session *self) {
  self->in_head = 0;
  self->head_deadline = EDDY_FOREVER;
}

static int take_frame(nghttp2_session *nghttp2, const nghttp2_frame *frame, void *data) {
  http2_session *self = data;
  if (frame->hd.type == NGHTTP2_PING && frame->hd.flags & NGHTTP2_FLAG_ACK &&
      self->stage == SESSION_WARNED)
    eddy__http2_drain(self);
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
    eddy__http2_submitted(self, nghttp2_submit_ping(nghttp2, NGHTTP2_FLAG_NONE, NULL));
  http2_stream *stream = ends_stream(frame) ? find_stream(self, frame->hd.stream_id) : NULL;
  if (!stream)
    return 0;
  stream->response_sent = true;
  if (!stream->input_ended && !stream->has_task)
    eddy__http2_linger(stream);
  return 0;
}

/* The client would otherwise wait for ever. */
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
    /* HTTP/1.1 sends a head of any size too. The memory is taken only as it is needed. */
    nghttp2_option_set_max_send_header_block_length(option, INT32_MAX);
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

int eddy__http2_start_framing(http2_session *self) {
  if (start_nghttp2(self) == 0)
    return 0;
  nghttp2_session_del(self->nghttp2);
  return -ENOMEM;
}
