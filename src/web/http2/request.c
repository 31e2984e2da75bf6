/* Taking in the request of an HTTP/2 stream, so that a handler sees it as one of HTTP/1.1: with a
 * Host header, one Cookie header, and no pseudo-headers. nghttp2 has already refused fields that
 * are malformed or out of place, and a body that differs from its stated length. */
#include "http2.h"

/* A stream starts with HTTP/2's own window of 64 KiB, which would make an upload from afar slow. It
 * gets this one once its handler has read some of the body. */
enum { READING_WINDOW = 1024 * 1024 };

enum { FIELD_OVERHEAD = sizeof ": \r\n" - 1 };

static bool is_too_large(const http2_stream *self, const field_list *list) {
  return list->size > options_of(&self->exchange)->max_head_size;
}

int eddy__http2_add_field(http2_stream *self, bool trailer, eddy_bytes name, eddy_bytes value) {
  field_list *list = trailer ? &self->trailers : &self->headers;
  /* Even the refusal of a HEAD must have no body. */
  if (name.data[0] == ':' && strcmp(name.data, ":method") == 0)
    self->exchange.is_head = strcmp(value.data, "HEAD") == 0;
  if (is_too_large(self, list))
    return 0;
  list->size += name.size + value.size + FIELD_OVERHEAD;
  if (is_too_large(self, list))
    return 0;
  /* nghttp2 ends both with a NUL. */
  text_append(&list->strings, name.data, name.size + 1);
  text_append(&list->strings, value.data, value.size + 1);
  list->count++;
  return list->strings.failed ? -ENOMEM : 0;
}

int eddy__http2_add_input(http2_stream *self, eddy_bytes bytes) {
  eddy__http2_wake(&self->reader);
  return enqueue(&self->input, bytes.data, bytes.size);
}

void eddy__http2_end_input(http2_stream *self) {
  self->input_ended = true;
  eddy__http2_wake(&self->reader);
}

static int refuse(http2_stream *self, int status, const char *explanation) {
  self->exchange.error_status = status;
  return eddy_fail(status == 431 ? -EMSGSIZE : -EPROTO, "bad HTTP message: %s", explanation);
}

/* Makes an array of the list's fields, in the exchange's memory. */
static int index_fields(http2_stream *self, const field_list *list, eddy_http_field **fields) {
  if (is_too_large(self, list))
    return refuse(self, 431, "the headers are too large");
  *fields = eddy__http_exchange_allocate(&self->exchange, list->count * sizeof **fields);
  if (!*fields)
    return -ENOMEM;
  const char *name = list->strings.data;
  for (size_t i = 0; i < list->count; i++) {
    const char *value = name + strlen(name) + 1;
    (*fields)[i] = (eddy_http_field){name, value};
    name = value + strlen(value) + 1;
  }
  return 0;
}

/* Joins the values of the cookie fields from `first` on, which HTTP/2 sends one by one. */
static const char *join_cookies(http2_stream *self, const eddy_http_field *first,
                                const eddy_http_field *end) {
  char *joined = eddy__http_exchange_allocate(&self->exchange, self->headers.size);
  char *next = joined;
  for (const eddy_http_field *field = first; joined && field < end; field++)
    if (is_named(field->name, "cookie"))
      next = stpcpy(field == first ? next : stpcpy(next, "; "), field->value);
  return joined;
}

/* Moves what the pseudo-headers say into the message, and closes the gaps that this leaves. */
static int take_headers(http2_stream *self, eddy_http_field *fields, size_t count) {
  eddy_http_message *message = &self->message;
  const char *host = NULL;
  bool has_cookie = false;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    eddy_http_field field = fields[i];
    if (field.name[0] == ':') {
      if (strcmp(field.name, ":method") == 0)
        message->method = field.value;
      else if (strcmp(field.name, ":path") == 0)
        message->target = field.value;
      else if (strcmp(field.name, ":authority") == 0)
        fields[kept++] = (eddy_http_field){"host", host = field.value};
      continue;
    }
    if (is_named(field.name, "host")) {
      if (host && strcasecmp(host, field.value) != 0)
        return refuse(self, 400, "a request names two hosts");
      if (host)
        continue;
      host = field.value;
    } else if (is_named(field.name, "cookie")) {
      if (has_cookie)
        continue;
      has_cookie = true;
      if (!(field.value = join_cookies(self, &fields[i], fields + count)))
        return -ENOMEM;
    } else if (is_named(field.name, "content-length")) {
      message->length = strtoll(field.value, NULL, 10);
    } else if (is_named(field.name, "expect")) {
      message->expects_continue |= strcasecmp(field.value, "100-continue") == 0;
    }
    fields[kept++] = field;
  }
  message->headers = (eddy_http_fields){fields, kept};
  return host && is_host(host) ? 0 : refuse(self, 400, "the Host header is not a host");
}

int eddy__http2_make_message(http2_stream *self) {
  eddy_http_message *message = &self->message;
  bool bodiless = self->input_ended && queued(&self->input) == 0 && self->trailers.size == 0;
  *message = (eddy_http_message){.target = "/",
                                 .minor_version = 1,
                                 .length = bodiless ? 0 : EDDY_HTTP_UNKNOWN_LENGTH,
                                 .keep_alive = true,
                                 .http2 = true};
  self->exchange.received = bodiless;
  eddy_http_field *fields = NULL;
  EDDY_TRY(index_fields(self, &self->headers, &fields));
  EDDY_TRY(take_headers(self, fields, self->headers.count));
  if (message->target[0] != '/' && strcmp(message->target, "*") != 0)
    return refuse(self, 400, "the target is not a path");
  return 0;
}

static int take_end(http2_stream *self) {
  eddy_http_field *trailers = NULL;
  EDDY_TRY(index_fields(self, &self->trailers, &trailers));
  self->message.trailers = (eddy_http_fields){trailers, self->trailers.count};
  self->exchange.received = true;
  return 1;
}

/* Lets the client send `size` bytes more. */
static int reopen_window(http2_stream *self, size_t size) {
  nghttp2_session *nghttp2 = self->session->nghttp2;
  if (self->input_ended || self->closed || self->session->stage == SESSION_ENDED)
    return 0;
  int result = nghttp2_session_consume_stream(nghttp2, self->id, size);
  if (result == 0 && !self->window_widened)
    result =
        nghttp2_session_set_local_window_size(nghttp2, NGHTTP2_FLAG_NONE, self->id, READING_WINDOW);
  self->window_widened = true;
  return eddy__http2_submitted(self->session, result);
}

int eddy__http2_take_input(exchange *exchange, size_t limit, eddy_bytes *part) {
  http2_stream *self = http2_of(exchange);
  *part = dequeue(&self->input, limit);
  if (part->size > 0)
    return reopen_window(self, part->size) ?: 1;
  if (self->input_ended)
    return take_end(self);
  if (!self->closed)
    return 0;
  return eddy__http_note_client_error(exchange, eddy_fail(-ECONNRESET, "the stream was reset"));
}
