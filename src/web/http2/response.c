/* Sending the response of an HTTP/2 stream. The body goes through the stream's `output`, from which
 * nghttp2 takes as much as the client's window allows. A writer waits while that holds a buffer. */
#include "http2.h"

#include <sys/param.h>

enum { OWN_FIELDS = 4 }; /* the status, date, type and length */

/* A field whose strings outlast the frame, so that nghttp2 need not copy them. */
#define CONSTANT (NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE)

static nghttp2_nv make_field(const char *name, const char *value, size_t size, uint8_t flags) {
  return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), size, flags};
}

static bool is_space(char byte) { return byte == ' ' || byte == '\t'; }

/* These are about one connection of HTTP/1.1, and would make the response malformed. */
static bool is_forbidden(const char *name, size_t size) {
  static const char *const forbidden[] = {"keep-alive", "proxy-connection", "te", "upgrade"};
  for (size_t i = 0; i < sizeof forbidden / sizeof *forbidden; i++)
    if (size == strlen(forbidden[i]) && strncasecmp(name, forbidden[i], size) == 0)
      return true;
  return false;
}

/* Returns room for the handler's fields and our own, or NULL. */
static nghttp2_nv *allocate_fields(http2_stream *self) {
  size_t count = OWN_FIELDS;
  for (size_t i = 0; i < self->fields.size; i++)
    count += self->fields.data[i] == '\n';
  return self->fields.failed
             ? NULL
             : eddy__http_exchange_allocate(&self->exchange, count * sizeof(nghttp2_nv));
}

/* Stores the handler's fields from `next` on, and returns the end. nghttp2 lowers their names. */
static nghttp2_nv *list_fields(const text *lines, nghttp2_nv *next) {
  for (size_t done = 0; done < lines->size;) {
    char *name = lines->data + done;
    char *end = memchr(name, '\r', lines->size - done);
    char *colon = memchr(name, ':', end - name), *value = colon + 1;
    done += end + 2 - name;
    while (value < end && is_space(*value))
      value++;
    while (end > value && is_space(end[-1]))
      end--;
    if (!is_forbidden(name, colon - name))
      *next++ = (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, colon - name, end - value, 0};
  }
  return next;
}

/* Returns 1 if there are trailers, which then end the stream. */
static int submit_trailers(http2_stream *self) {
  if (!self->has_trailers)
    return 0;
  nghttp2_nv *fields = allocate_fields(self);
  if (!fields)
    return -ENOMEM;
  size_t count = list_fields(&self->fields, fields) - fields;
  return nghttp2_submit_trailer(self->session->nghttp2, self->id, fields, count) < 0 ? -ENOMEM : 1;
}

static ssize_t give_output(nghttp2_session *nghttp2, int32_t id, uint8_t *buffer, size_t room,
                           uint32_t *flags, nghttp2_data_source *source, void *data) {
  http2_stream *self = source->ptr;
  eddy_bytes part = dequeue(&self->output, room);
  if (part.size == 0 && !self->output_ended) {
    self->output_deferred = true;
    if (!self->writer) /* an event stream may stay quiet for long */
      clear_queue(&self->output);
    return NGHTTP2_ERR_DEFERRED;
  }
  memcpy(buffer, part.data, part.size);
  self->session->progressed = true;
  if (queued(&self->output) <= EDDY_STREAM_BUFFER / 2)
    eddy__http2_wake(&self->writer);
  if (queued(&self->output) == 0 && self->output_ended) {
    int trailers = submit_trailers(self);
    if (trailers < 0)
      return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    *flags |= NGHTTP2_DATA_FLAG_EOF | (trailers ? NGHTTP2_DATA_FLAG_NO_END_STREAM : 0);
  }
  return (ssize_t)part.size;
}

static bool is_open(const http2_stream *self) {
  return !self->closed && self->session->stage != SESSION_ENDED;
}

static int check_open(http2_stream *self) {
  if (is_open(self))
    return 0;
  self->exchange.abandoned = true;
  return eddy_fail(-EPIPE, "the HTTP/2 stream is closed");
}

int eddy__http2_send_continue(exchange *exchange) {
  http2_stream *self = http2_of(exchange);
  EDDY_TRY(check_open(self));
  nghttp2_nv status = make_field(":status", "100", 3, CONSTANT);
  return eddy__http2_submitted(self->session,
                               nghttp2_submit_headers(self->session->nghttp2, NGHTTP2_FLAG_NONE,
                                                      self->id, NULL, &status, 1, NULL));
}

static nghttp2_nv number_field(const char *name, uint64_t number, char digits[TEXT_DIGITS]) {
  const char *first = format_number(number, 10, digits);
  return make_field(name, first, digits + TEXT_DIGITS - first, NGHTTP2_NV_FLAG_NO_COPY_NAME);
}

static int submit_head(http2_stream *self, bool with_body) {
  const exchange *exchange = &self->exchange;
  EDDY_TRY(check_open(self));
  nghttp2_nv *fields = allocate_fields(self), *next = fields;
  if (!fields)
    return -ENOMEM;
  char status[TEXT_DIGITS], length[TEXT_DIGITS];
  *next++ = number_field(":status", exchange->status, status);
  if (!exchange->has_date)
    *next++ = make_field("date", eddy__http_date(exchange->connection->server), HTTP_DATE_SIZE - 1,
                         NGHTTP2_NV_FLAG_NO_COPY_NAME);
  next = list_fields(&self->fields, next);
  if (needs_default_type(exchange))
    *next++ =
        make_field("content-type", DEFAULT_CONTENT_TYPE, sizeof DEFAULT_CONTENT_TYPE - 1, CONSTANT);
  if (exchange->length >= 0 && status_has_body(exchange->status))
    *next++ = number_field("content-length", exchange->length, length);
  if (exchange->closes)
    eddy__http2_stop(self->session);
  nghttp2_data_provider provider = {.source.ptr = self, .read_callback = give_output};
  return eddy__http2_submitted(
      self->session, nghttp2_submit_response(self->session->nghttp2, self->id, fields,
                                             next - fields, with_body ? &provider : NULL));
}

static int announce_output(http2_stream *self) {
  if (!self->output_deferred)
    return 0;
  self->output_deferred = false;
  int result = nghttp2_session_resume_data(self->session->nghttp2, self->id);
  return eddy__http2_submitted(self->session, nghttp2_is_fatal(result) ? result : 0);
}

/* nghttp2 sends one response after another, so one that is large would hold up all later ones.
 * A client that states priorities gets what it asks for. */
static void take_turns(http2_stream *self) {
  static const nghttp2_extpri in_turns = {.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
  if (!self->takes_turns && !eddy_http_find(self->message.headers, "priority"))
    eddy__http2_submitted(self->session, nghttp2_session_change_extpri_stream_priority(
                                             self->session->nghttp2, self->id, &in_turns, 0));
  self->takes_turns = true;
}

static int await_room(http2_stream *self, size_t size) {
  exchange *exchange = &self->exchange;
  int status = 0;
  while (status == 0 && is_open(self) && queued(&self->output) + size > EDDY_STREAM_BUFFER) {
    if (exchange->write_deadline == EDDY_FOREVER)
      eddy__http_limit_wait(exchange, &exchange->write_deadline,
                            options_of(exchange)->transfer_timeout);
    take_turns(self);
    status = eddy__http2_wait(&self->writer);
  }
  eddy__http_set_deadline(exchange, &exchange->write_deadline, EDDY_FOREVER);
  return status;
}

/* If it waits, it adds the bytes in slices, each with a time limit of its own. */
static int add_output(http2_stream *self, eddy_bytes bytes, bool wait) {
  for (size_t done = 0, size; done < bytes.size; done += size) {
    size = wait ? MIN(bytes.size - done, EDDY_STREAM_BUFFER / 2) : bytes.size;
    int status = wait ? await_room(self, size) : 0;
    status = status ?: check_open(self) ?: enqueue(&self->output, bytes.data + done, size);
    status = status ?: announce_output(self);
    self->exchange.broken |= status < 0 && (done > 0 || self->output.bytes.failed);
    self->exchange.written += status < 0 ? done : 0;
    EDDY_TRY(status);
  }
  return 0;
}

static int end_output(http2_stream *self) {
  self->output_ended = true;
  return announce_output(self);
}

int eddy__http2_respond(exchange *exchange, eddy_bytes body, bool wait) {
  http2_stream *self = http2_of(exchange);
  if (wait && eddy_cancelled())
    return eddy_checkpoint();
  EDDY_TRY(submit_head(self, body.size > 0));
  int status = add_output(self, body, wait) ?: end_output(self);
  exchange->broken |= status < 0;
  return status;
}

int eddy__http2_begin(exchange *exchange) {
  http2_stream *self = http2_of(exchange);
  bool with_body = !exchange->bodiless && exchange->length != 0;
  EDDY_TRY(submit_head(self, with_body));
  self->output_ended = !with_body;
  return 0;
}

/* As over HTTP/1.1, a response of a stated length ends with its last byte, and has no trailers. */
int eddy__http2_write(exchange *exchange, eddy_bytes bytes, bool wait) {
  http2_stream *self = http2_of(exchange);
  if (wait)
    EDDY_TRY(eddy_checkpoint());
  EDDY_TRY(add_output(self, bytes, wait));
  return exchange->written + bytes.size == (uint64_t)exchange->length ? end_output(self) : 0;
}

int eddy__http2_end(exchange *exchange) {
  http2_stream *self = http2_of(exchange);
  if (self->output_ended)
    return 0;
  self->has_trailers = self->fields.size > 0;
  return check_open(self) ?: end_output(self);
}
