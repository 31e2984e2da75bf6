/* What a handler can do with its response, and the checks that each step is in order. */
#include "exchange.h"

#include <eddy/lowlevel/steps.h>

static int not_streaming(void) { return eddy_fail(-EINVAL, "no response is being streamed"); }

void eddy__http_print_field(text *lines, const char *name, const char *value) {
  text_print(lines, name);
  text_print(lines, ": ");
  text_print(lines, value);
  text_print(lines, "\r\n");
}

static int add_field(exchange *self, const char *name, const char *value) {
  EDDY_TRY(eddy_http_check_field(name, value));
  if (is_named(name, "content-length") || is_named(name, "transfer-encoding") ||
      is_named(name, "connection"))
    return eddy_fail(-EINVAL, "the server sets the header %s itself", name);
  eddy__http_print_field(self->fields, name, value);
  return self->fields->failed ? -ENOMEM : 0;
}

static int check_unsent(const eddy_http_request *request) {
  EDDY_TRY(check_handle(request));
  return request->exchange->stage == RESPONSE_UNSENT ? 0 : already_begun();
}

int eddy_http_add_header(eddy_http_request *request, const char *name, const char *value) {
  EDDY_TRY(check_unsent(request));
  exchange *self = request->exchange;
  if (is_named(name, "connection") && !strcasecmp(value, "close")) {
    self->last = self->closes = true;
    return 0;
  }
  EDDY_TRY(add_field(self, name, value));
  self->has_type |= is_named(name, "content-type");
  self->has_date |= is_named(name, "date");
  return 0;
}

int eddy__http_add_lines(eddy_http_request *request, eddy_bytes lines, bool typed) {
  EDDY_TRY(check_unsent(request));
  exchange *self = request->exchange;
  text_append(self->fields, lines.data, lines.size);
  self->has_type |= typed;
  return self->fields->failed ? -ENOMEM : 0;
}

bool eddy__http_has_type(const eddy_http_request *request) { return request->exchange->has_type; }

int eddy_http_add_trailer(eddy_http_request *request, const char *name, const char *value) {
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  return self->stage == RESPONSE_STREAMING ? add_field(self, name, value) : not_streaming();
}

static int describe_response(exchange *self, int status, int64_t length) {
  if (self->stage != RESPONSE_UNSENT)
    return already_begun();
  if (status < 200 || status > 999)
    return eddy_fail(-EINVAL, "%d is not the status of a final response", status);
  if (length < EDDY_HTTP_UNKNOWN_LENGTH)
    return eddy_fail(-EINVAL, "the length of a response is negative");
  self->status = status;
  self->length = length;
  self->bodiless = !status_has_body(status) || self->is_head;
  return 0;
}

static int respond(exchange *self, int status, eddy_bytes body, bool wait) {
  EDDY_TRY(describe_response(self, status, (int64_t)body.size));
  body.size = self->bodiless ? 0 : body.size;
  self->stage = RESPONSE_SENT;
  int result = self->protocol->respond(self, body, wait);
  if (result == 0)
    self->written = body.size;
  else if (!self->broken)
    self->stage = RESPONSE_UNSENT;
  return result;
}

int(eddy_http_respond)(eddy_http_request *request, int status, const void *body, size_t size) {
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  EDDY_TRY(eddy__http_skip_body(self));
  return respond(self, status, (eddy_bytes){body, size}, true);
}

int eddy__http_send_error(exchange *self, int status) {
  const char *reason = eddy_http_reason(status);
  text_clear(self->fields);
  self->has_date = self->has_type = false;
  return respond(self, status, (eddy_bytes){reason, strlen(reason)}, false);
}

int eddy_http_begin(eddy_http_request *request, int status, int64_t length) {
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  EDDY_TRY(describe_response(self, status, length));
  /* "100 Continue" cannot follow the head, and the handler may still want the body. */
  if (status < 300)
    EDDY_TRY(eddy__http_send_continue(self));
  self->last |= self->awaits_continue;
  EDDY_TRY(self->protocol->begin(self));
  text_clear(self->fields);
  self->stage = RESPONSE_STREAMING;
  return 0;
}

static int check_intact(const exchange *self) {
  return self->broken ? eddy_fail(-ECONNABORTED, "a part of the response was not sent") : 0;
}

static bool is_counted(const exchange *self) { return self->length >= 0 && !self->bodiless; }

int eddy__http_check_write(const exchange *self, uint64_t size) {
  if (self->stage != RESPONSE_STREAMING)
    return not_streaming();
  if (self->writing)
    return eddy_fail(-EBUSY, "another write of the response is waiting");
  EDDY_TRY(check_intact(self));
  if (is_counted(self) && size > self->length - self->written)
    return eddy_fail(-EMSGSIZE, "the response is longer than its stated length");
  return 0;
}

static int write_part(eddy_http_request *request, eddy_bytes bytes, bool wait) {
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  EDDY_TRY(eddy__http_check_write(self, bytes.size));
  if (bytes.size == 0 || self->bodiless)
    return wait ? eddy_checkpoint() : 0;
  self->writing = true;
  int status = self->protocol->write(self, bytes, wait);
  self->writing = false;
  if (status == 0)
    self->written += bytes.size;
  return status;
}

int(eddy_http_write)(eddy_http_request *request, const void *bytes, size_t size) {
  return write_part(request, (eddy_bytes){bytes, size}, true);
}

int eddy__http_write_now(eddy_http_request *request, const void *bytes, size_t size) {
  return write_part(request, (eddy_bytes){bytes, size}, false);
}

size_t eddy__http_unsent(const eddy_http_request *request) {
  return request->exchange->protocol->unsent(request->exchange);
}

int(eddy_http_respond_stream)(eddy_http_request *request, int status, eddy_stream *body) {
  EDDY_TRY(eddy_http_begin(request, status, EDDY_HTTP_UNKNOWN_LENGTH));
  exchange *self = request->exchange;
  const char *bytes;
  ssize_t size = 0;
  int result = 0;
  while (result == 0 && !self->bodiless && (size = eddy_peek(body, 1, &bytes)) > 0) {
    result = eddy_http_write(request, bytes, size);
    eddy_stream_consume(body, size);
  }
  result = size < 0 ? (int)size : result;
  self->broken |= result < 0;
  return result;
}

int eddy__http_end_response(exchange *self) {
  if (self->stage == RESPONSE_UNSENT)
    return eddy_fail(-ENODATA, "the handler of %s %s gave no response", self->message->method,
                     self->path);
  EDDY_TRY(check_intact(self));
  if (self->stage == RESPONSE_STREAMING) {
    if (is_counted(self) && self->written < (uint64_t)self->length)
      return eddy_fail(-ENODATA, "the response is shorter than its stated length");
    EDDY_TRY(self->fields->failed ? -ENOMEM : self->protocol->end(self));
  }
  self->stage = RESPONSE_SENT;
  return 0;
}

typedef struct {
  eddy_http_request *request;
  eddy_bytes bytes;
  int status;
  eddy_stream *stream;
} write_call;

static int64_t respond_steps(void *arguments, eddy_value *unused) {
  const write_call *call = arguments;
  return eddy_http_respond(call->request, call->status, call->bytes.data, call->bytes.size);
}

eddy_id(eddy_http_respond_cb)(eddy_http_request *request, int status, const void *body, size_t size,
                              eddy_callback *callback, void *data) {
  write_call call = {request, {body, size}, status, NULL};
  return eddy_task_submit("HTTP response", respond_steps, &call, sizeof call, callback, data);
}

static int64_t write_steps(void *arguments, eddy_value *unused) {
  const write_call *call = arguments;
  return eddy_http_write(call->request, call->bytes.data, call->bytes.size);
}

eddy_id(eddy_http_write_cb)(eddy_http_request *request, const void *bytes, size_t size,
                            eddy_callback *callback, void *data) {
  write_call call = {.request = request, .bytes = {bytes, size}};
  return eddy_task_submit("HTTP write", write_steps, &call, sizeof call, callback, data);
}

static int64_t respond_stream_steps(void *arguments, eddy_value *unused) {
  const write_call *call = arguments;
  return eddy_http_respond_stream(call->request, call->status, call->stream);
}

eddy_id(eddy_http_respond_stream_cb)(eddy_http_request *request, int status, eddy_stream *body,
                                     eddy_callback *callback, void *data) {
  write_call call = {.request = request, .status = status, .stream = body};
  return eddy_task_submit("HTTP response", respond_stream_steps, &call, sizeof call, callback,
                          data);
}
