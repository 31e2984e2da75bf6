/* HTTP/2 on a connection, by nghttp2: each transfer is a stream.
 *
 * nghttp2 calls back while it parses input or makes output, and must not be re-entered for either.
 * So everything else only submits frames, and schedules `sender` to write them. That also puts the
 * requests of one turn into one write.
 *
 * The connection is never paused. Its window is given back as soon as data comes, but a stream's
 * only as its body is read. So a body that nobody reads holds back only itself, and takes at most
 * STREAM_WINDOW of memory.
 *
 * After a GOAWAY the capacity is 0, and the connection closes with its last transfer. nghttp2
 * reports the streams that the server will not serve as refused, and those are sent again.
 *
 * Invariants:
 * - A transfer is in `transfers` exactly while it is its stream's user data. `load` counts them.
 * - The connection is not closed from inside nghttp2, which is reading the stream's memory. */
#include "connection.h"
#include "http2_head.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { STREAM_WINDOW = 1 << 20, CONNECTION_WINDOW = 1 << 30, MAX_CAPACITY = 1000 };
enum { FIELD_OVERHEAD = sizeof ": \r\n" - 1 }; /* so that heads count as in HTTP/1.1 */

typedef struct {
  connection base;
  nghttp2_session *session;
  eddy_link transfers;
  eddy_runnable sender; /* open while it is scheduled */
  /* The head that is coming in. Names and values take turns, each with a NUL. */
  byte_buffer head;
  size_t field_count;
  int status;
  int32_t last_served; /* as a GOAWAY says */
  int failure;         /* for `sender` to report */
  bool reused;         /* it has answered a request */
} http2;

static int run_sender(eddy_runnable *sender);

static void send_soon(http2 *self) {
  static const eddy_runnable_type type = {.name = "HTTP/2 output", .run = run_sender};
  if (self->sender.context || !self->base.stream)
    return;
  eddy__connection_hold(&self->base);
  eddy_runnable_open(&self->sender, &type, eddy_context_background());
  self->sender.internal = true;
  eddy_runnable_schedule(&self->sender, EDDY_PHASE_PENDING);
}

/* Takes the result of queueing a frame. A frame that is lost would leave the server waiting. */
static void submitted(http2 *self, int result) {
  if (result == NGHTTP2_ERR_NOMEM)
    self->failure = -ENOMEM;
  send_soon(self);
}

static int fail_for(ssize_t result) {
  int code = result == NGHTTP2_ERR_NOMEM ? -ENOMEM : -EPROTO;
  return eddy_fail(code, "fetch: HTTP/2 failed: %s", nghttp2_strerror((int)result));
}

static void update_pool(http2 *self) {
  connection *base = &self->base;
  if (!base->stream)
    return;
  uint32_t allowed =
      nghttp2_session_get_remote_settings(self->session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
  bool usable = !base->stalled && nghttp2_session_check_request_allowed(self->session);
  base->capacity = usable ? MIN(allowed, MAX_CAPACITY) : 0;
  eddy__pool_update(base);
}

static transfer *transfer_of(const http2 *self, int32_t stream_id) {
  return nghttp2_session_get_stream_user_data(self->session, stream_id);
}

static void let_go(http2 *self, transfer *request) {
  nghttp2_session_set_stream_user_data(self->session, request->stream_id, NULL);
  eddy_list_remove(&request->link);
  request->connection = NULL;
  self->base.load--;
  update_pool(self);
}

static void abandon(connection *base, transfer *request) {
  http2 *self = (http2 *)base;
  let_go(self, request);
  submitted(self, nghttp2_submit_rst_stream(self->session, 0, request->stream_id, NGHTTP2_CANCEL));
  eddy__connection_set_draining(base, base->load == 0);
}

/* Ends just this transfer if `status` is a failure. */
static void check(http2 *self, transfer *request, int status) {
  if (status < 0) {
    abandon(&self->base, request);
    eddy__transfer_end(request, status);
  }
}

static int begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
  http2 *self = data;
  self->head.end = self->field_count = 0;
  self->status = 0;
  return 0;
}

/* nghttp2 has checked the field, and ends both parts with a NUL. */
static int add_field(http2 *self, transfer *request, eddy_bytes name, eddy_bytes value) {
  EDDY_TRY(eddy__transfer_count_headers(request, name.size + value.size + FIELD_OVERHEAD));
  if (request->head)
    return 0; /* a trailer */
  if (*name.data == ':') {
    self->status = (int)strtol(value.data, NULL, 10);
    return 0;
  }
  if (self->head.end + name.size + value.size > MAX_HEAD_SIZE)
    return eddy_fail(-EMSGSIZE, "fetch: the response's headers are too large");
  self->field_count++;
  return eddy__buffer_append(&self->head, name.data, name.size + 1)
             ?: eddy__buffer_append(&self->head, value.data, value.size + 1);
}

static int take_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                      size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                      void *data) {
  transfer *request = transfer_of(data, frame->hd.stream_id);
  if (request)
    check(data, request,
          add_field(data, request, (eddy_bytes){(const char *)name, name_size},
                    (eddy_bytes){(const char *)value, value_size}));
  return 0;
}

static int give_head(http2 *self, transfer *request) {
  eddy_http_field *fields = malloc((self->field_count + 1) * sizeof *fields);
  if (!fields)
    return -ENOMEM;
  const char *text = self->head.memory;
  for (size_t i = 0; i < self->field_count; i++) {
    fields[i] = (eddy_http_field){text, strchr(text, '\0') + 1};
    text = strchr(fields[i].value, '\0') + 1;
  }
  self->reused = true;
  int status = eddy__transfer_take_head(request, self->status, eddy_http_reason(self->status),
                                        (eddy_http_fields){fields, self->field_count});
  free(fields);
  return status;
}

static void end_answer(http2 *self, transfer *request) {
  request->answered = true;
  if (!request->upload.done && eddy__transfer_was_accepted(request))
    return;
  if (request->upload.done)
    let_go(self, request);
  else
    abandon(&self->base, request);
  eddy__transfer_end(request, 0);
}

static int take_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
  http2 *self = data;
  uint8_t type = frame->hd.type;
  if (type == NGHTTP2_GOAWAY)
    self->last_served = frame->goaway.last_stream_id;
  if (type == NGHTTP2_GOAWAY || type == NGHTTP2_SETTINGS)
    update_pool(self);
  transfer *request = transfer_of(self, frame->hd.stream_id);
  if (!request || (type != NGHTTP2_HEADERS && type != NGHTTP2_DATA))
    return 0;
  eddy__transfer_progress(request);
  int status = 0;
  if (!request->head)
    status = self->status < 200 ? eddy__transfer_take_interim(request, self->status)
                                : give_head(self, request);
  check(self, request, status);
  if (status == 0 && request->head && frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
    end_answer(self, request);
  return 0;
}

static int take_data(nghttp2_session *session, uint8_t flags, int32_t stream_id,
                     const uint8_t *bytes, size_t size, void *data) {
  http2 *self = data;
  transfer *request = transfer_of(self, stream_id);
  if (nghttp2_session_consume_connection(session, size) < 0)
    self->failure = -ENOMEM;
  if (request) {
    eddy__transfer_progress(request);
    check(self, request,
          eddy__transfer_take_body(request, (eddy_bytes){(const char *)bytes, size}));
  }
  return 0;
}

static int end_stream(nghttp2_session *session, int32_t stream_id, uint32_t code, void *data) {
  http2 *self = data;
  transfer *request = transfer_of(self, stream_id);
  if (!request)
    return 0;
  let_go(self, request);
  bool served_others = self->last_served > 0 && self->last_served < stream_id;
  if (request->answered)
    eddy__transfer_end(request, 0);
  else if (code == NGHTTP2_REFUSED_STREAM && !request->head)
    eddy__transfer_retry(request, served_others ? REFUSED_AFTER_OTHERS : REFUSED);
  else
    eddy__transfer_end(request,
                       eddy_fail(code == NGHTTP2_PROTOCOL_ERROR ? -EPROTO : -ECONNRESET,
                                 "fetch: the stream was reset: %s", nghttp2_http2_strerror(code)));
  return 0;
}

static ssize_t give_data(nghttp2_session *session, int32_t stream_id, uint8_t *buffer, size_t size,
                         uint32_t *flags, nghttp2_data_source *source, void *data) {
  transfer *request = transfer_of(data, stream_id);
  eddy_bytes piece;
  int status = request ? eddy__upload_take(request, size, &piece) : -EAGAIN;
  if (status < 0 && status != -EAGAIN)
    check(data, request, status);
  if (status < 0)
    return NGHTTP2_ERR_DEFERRED;
  memcpy(buffer, piece.data, piece.size);
  if (request->upload.done)
    *flags |= NGHTTP2_DATA_FLAG_EOF;
  return (ssize_t)piece.size;
}

static void lose(connection *base, int status) {
  http2 *self = (http2 *)base;
  bool hung_up = status == 0 || status == -ECONNRESET || status == -EPIPE;
  eddy_error *error = eddy_error_take(eddy_wrap(status, "fetch: the connection failed")
                                          ?: eddy_fail(-ECONNRESET, "fetch: the server hung up"));
  eddy__connection_close(base, true);
  while (!eddy_list_empty(&self->transfers)) {
    transfer *request = EDDY_CONTAINER(self->transfers.next, transfer, link);
    let_go(self, request);
    if (hung_up && request->answered)
      eddy__transfer_end(request, 0);
    else if (hung_up && self->reused && request->header_bytes == 0)
      eddy__transfer_retry(request, LOST_WITH_OLD_CONNECTION);
    else
      eddy__transfer_end(request, eddy_rethrow(eddy_error_retain(error)));
  }
  eddy_error_release(error);
}

static int write_frames(http2 *self) {
  int room;
  while (!self->failure && (room = eddy__connection_has_room(&self->base)) > 0) {
    const uint8_t *bytes;
    ssize_t size = nghttp2_session_mem_send(self->session, &bytes);
    if (size <= 0)
      return size < 0 ? fail_for(size) : self->failure;
    EDDY_TRY(eddy__connection_write(&self->base, bytes, size));
  }
  return self->failure ?: room;
}

/* Requests may have been submitted before the server named its limit. nghttp2 would keep those
 * back until others end, however long that takes. */
static void return_surplus(http2 *self) {
  while (self->base.load > self->base.capacity) {
    transfer *last = EDDY_CONTAINER(self->transfers.previous, transfer, link);
    bool sent = nghttp2_session_find_stream(self->session, last->stream_id);
    if (sent)
      return;
    abandon(&self->base, last);
    eddy__transfer_retry(last, self->base.capacity > 0 ? REFUSED_AFTER_OTHERS : REFUSED);
  }
}

static int run_sender(eddy_runnable *sender) {
  http2 *self = EDDY_CONTAINER(sender, http2, sender);
  connection *base = &self->base;
  eddy_runnable_close(sender);
  if (base->stream) {
    int status = write_frames(self);
    update_pool(self);
    if (status == 0)
      return_surplus(self);
    if (status < 0)
      lose(base, status);
    else if (base->load == 0 && base->capacity == 0)
      eddy__connection_close(base, base->stalled);
    else if (!nghttp2_session_want_read(self->session))
      lose(base, eddy_fail(-EPROTO, "the server does not follow HTTP/2"));
  }
  eddy__connection_release(base);
  return 0;
}

static void flushed(connection *base) { send_soon((http2 *)base); }

static void receive(connection *base, eddy_bytes input) {
  http2 *self = (http2 *)base;
  eddy_stream_consume(base->stream, input.size);
  ssize_t used = nghttp2_session_mem_recv(self->session, (const uint8_t *)input.data, input.size);
  if (used < 0)
    lose(base, fail_for(used));
  else
    send_soon(self);
}

static int submit(http2 *self, transfer *request, const added_headers *added) {
  size_t count;
  nghttp2_nv *pairs = eddy__http2_head(&request->request, added, &count);
  if (!pairs)
    return -ENOMEM;
  nghttp2_data_provider body = {.read_callback = give_data};
  request->stream_id = nghttp2_submit_request(self->session, NULL, pairs, count,
                                              request->upload.done ? NULL : &body, request);
  free(pairs);
  return request->stream_id < 0 ? fail_for(request->stream_id) : 0;
}

static void start(connection *base, transfer *request) {
  http2 *self = (http2 *)base;
  added_headers added;
  int status = eddy__added_headers_init(&added, &request->request, NULL);
  if (status == 0) {
    status = submit(self, request, &added);
    eddy__added_headers_free(&added);
  }
  if (status == 0) {
    eddy_list_push(&self->transfers, &request->link);
    base->load++;
    eddy__connection_set_draining(base, false);
  } else {
    request->connection = NULL;
    eddy__transfer_end(request, status);
  }
  update_pool(self);
  send_soon(self);
}

static void send_more(connection *base, transfer *request) {
  http2 *self = (http2 *)base;
  submitted(self, nghttp2_session_resume_data(self->session, request->stream_id));
}

static void resume(connection *base, transfer *request, size_t size) {
  http2 *self = (http2 *)base;
  submitted(self, nghttp2_session_consume_stream(self->session, request->stream_id, size));
}

static int new_session(http2 *self, nghttp2_session_callbacks *callbacks, nghttp2_option *options) {
  nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, begin_headers);
  nghttp2_session_callbacks_set_on_header_callback(callbacks, take_field);
  nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, take_frame);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, take_data);
  nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, end_stream);
  nghttp2_option_set_no_auto_window_update(options, true);
  nghttp2_option_set_peer_max_concurrent_streams(options, self->base.capacity);
  /* As in HTTP/1.1, the size of a request's head is for the server to judge. */
  nghttp2_option_set_max_send_header_block_length(options, INT32_MAX);
  nghttp2_session *session;
  if (nghttp2_session_client_new2(&session, callbacks, self, options) < 0)
    return -ENOMEM;
  self->session = session;
  return 0;
}

static int open_http2(connection *base) {
  static const nghttp2_settings_entry settings[] = {
      {NGHTTP2_SETTINGS_ENABLE_PUSH, false},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW},
  };
  http2 *self = (http2 *)base;
  eddy_list_init(&self->transfers);
  nghttp2_session_callbacks *callbacks = NULL;
  nghttp2_option *options = NULL;
  bool failed =
      nghttp2_session_callbacks_new(&callbacks) || nghttp2_option_new(&options) ||
      new_session(self, callbacks, options) ||
      nghttp2_submit_settings(self->session, 0, settings, sizeof settings / sizeof *settings) ||
      nghttp2_session_set_local_window_size(self->session, 0, 0, CONNECTION_WINDOW);
  nghttp2_session_callbacks_del(callbacks);
  nghttp2_option_del(options);
  if (failed)
    return -ENOMEM;
  send_soon(self);
  return 0;
}

static void free_http2(connection *base) {
  http2 *self = (http2 *)base;
  nghttp2_session_del(self->session);
  eddy__buffer_free(&self->head);
}

const connection_type eddy__http2 = {
    .size = sizeof(http2),
    .open = open_http2,
    .start = start,
    .send = send_more,
    .resume = resume,
    .abandon = abandon,
    .receive = receive,
    .flushed = flushed,
    .lose = lose,
    .free = free_http2,
};
