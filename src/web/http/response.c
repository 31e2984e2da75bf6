/* Writing a response. */
#include "server.h"

#include <eddy/lowlevel/steps.h>
#include <sys/param.h>

#define LITERAL(string) ((eddy_bytes){string, sizeof(string) - 1})

static int already_begun(void) { return eddy_fail(-EALREADY, "the response has already begun"); }

static int not_streaming(void) { return eddy_fail(-EINVAL, "no response is being streamed"); }

static void print_field(text *lines, const char *name, const char *value) {
  text_print(lines, name);
  text_print(lines, ": ");
  text_print(lines, value);
  text_print(lines, "\r\n");
}

static int add_field(connection *self, const char *name, const char *value) {
  EDDY_TRY(eddy_http_check_field(name, value));
  if (!strcasecmp(name, "Content-Length") || !strcasecmp(name, "Transfer-Encoding") ||
      !strcasecmp(name, "Connection"))
    return eddy_fail(-EINVAL, "the server sets the header %s itself", name);
  print_field(&self->fields, name, value);
  return self->fields.failed ? -ENOMEM : 0;
}

int eddy_http_add_header(eddy_http_request *handle, const char *name, const char *value) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  if (request->stage != RESPONSE_UNSENT)
    return already_begun();
  if (!strcasecmp(name, "Connection") && !strcasecmp(value, "close")) {
    request->last = true;
    return 0;
  }
  EDDY_TRY(add_field(self, name, value));
  request->has_type |= !strcasecmp(name, "Content-Type");
  request->has_date |= !strcasecmp(name, "Date");
  return 0;
}

int eddy_http_add_trailer(eddy_http_request *handle, const char *name, const char *value) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  if (request->stage != RESPONSE_STREAMING)
    return not_streaming();
  return add_field(self, name, value);
}

/* strftime() would use the locale's names. */
static const char *date_line(eddy_http_server *server) {
  time_t now = time(NULL);
  struct tm at;
  if (now != server->date_made && gmtime_r(&now, &at)) {
    server->date_made = now;
    snprintf(server->date_line, sizeof server->date_line,
             "Date: %.3s, %02d %.3s %d %02d:%02d:%02d GMT\r\n",
             &"SunMonTueWedThuFriSat"[3 * at.tm_wday], at.tm_mday,
             &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * at.tm_mon], at.tm_year + 1900, at.tm_hour,
             at.tm_min, at.tm_sec);
  }
  return server->date_line;
}

static text *start_head(connection *self, int status) {
  text *head = &self->framing;
  text_clear(head);
  text_print(head, "HTTP/1.1 ");
  text_print_number(head, status, 10);
  text_print(head, " ");
  text_print(head, eddy_http_reason(status));
  text_print(head, "\r\n");
  if (!self->request.has_date)
    text_print(head, date_line(self->server));
  if (self->fields.size > 0)
    text_append(head, self->fields.data, self->fields.size);
  return head;
}

static int end_head(connection *self) {
  text_print(&self->framing, "\r\n");
  return self->framing.failed || self->fields.failed ? -ENOMEM : 0;
}

static body_framing describe_body(const exchange *request, text *head, int64_t length) {
  /* A browser would otherwise guess, and might take a user's text for HTML. */
  if (!request->has_type && length != 0)
    text_print(head, "Content-Type: text/plain; charset=utf-8\r\n");
  if (length >= 0) {
    text_print(head, "Content-Length: ");
    text_print_number(head, length, 10);
    text_print(head, "\r\n");
    return BODY_COUNTED;
  }
  if (request->message->minor_version == 0)
    return BODY_UNTIL_CLOSE;
  text_print(head, "Transfer-Encoding: chunked\r\n");
  return BODY_CHUNKED;
}

/* Puts the head in `self->framing`, and settles how the body is framed. */
static int compose_head(connection *self, int status, int64_t length) {
  exchange *request = &self->request;
  const eddy_http_message *message = request->message;
  assert(request->stage == RESPONSE_UNSENT && (message || request->last));
  text *head = start_head(self, status);
  bool bodiless = status == 204 || status == 304;
  request->framing = bodiless ? BODY_NONE : describe_body(request, head, length);
  if (message && strcmp(message->method, "HEAD") == 0)
    request->framing = BODY_NONE;
  request->last |= request->framing == BODY_UNTIL_CLOSE || !self->server->listener;
  if (request->last)
    text_print(head, "Connection: close\r\n");
  else if (message->minor_version == 0)
    text_print(head, "Connection: keep-alive\r\n");
  return end_head(self);
}

static eddy_bytes framing_of(const connection *self) {
  return (eddy_bytes){self->framing.data, self->framing.size};
}

static int write_in_time(connection *self, const eddy_bytes pieces[3]) {
  size_t size = pieces[0].size + pieces[1].size + pieces[2].size;
  bool may_wait = eddy_stream_unsent(self->stream) + size > EDDY_STREAM_BUFFER;
  if (may_wait)
    eddy__http_limit_wait(self, &self->write_deadline, self->server->options.transfer_timeout);
  self->request.writing = true;
  int status = eddy_writev(self->stream, pieces, 3);
  self->request.writing = false;
  if (may_wait)
    eddy__http_limit_wait(self, &self->write_deadline, EDDY_FOREVER);
  self->request.broken |= status < 0 && may_wait && size > EDDY_STREAM_BUFFER;
  return eddy__http_note_client_error(self, status);
}

/* Sends the body in slices, each with a time limit of its own. */
static int send_framed(connection *self, eddy_bytes before, eddy_bytes body, eddy_bytes after) {
  for (bool first = true;; first = false) {
    bool final = body.size <= EDDY_STREAM_BUFFER;
    eddy_bytes pieces[] = {{before.data, first ? before.size : 0},
                           {body.data, MIN(body.size, EDDY_STREAM_BUFFER)},
                           {after.data, final ? after.size : 0}};
    int status = write_in_time(self, pieces);
    self->request.broken |= status < 0 && !first;
    if (status < 0 || final)
      return status;
    body.data += EDDY_STREAM_BUFFER;
    body.size -= EDDY_STREAM_BUFFER;
  }
}

static int send_now(connection *self, eddy_bytes bytes) {
  return eddy__http_note_client_error(self, eddy_write_now(self->stream, bytes.data, bytes.size));
}

static int check_unsent(const exchange *request, int status) {
  if (request->stage != RESPONSE_UNSENT)
    return already_begun();
  if (status < 200 || status > 999)
    return eddy_fail(-EINVAL, "%d is not the status of a final response", status);
  return 0;
}

int(eddy_http_respond)(eddy_http_request *handle, int status, const void *body, size_t size) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  EDDY_TRY(eddy__http_skip_body(self));
  EDDY_TRY(check_unsent(request, status));
  EDDY_TRY(compose_head(self, status, (int64_t)size));
  request->stage = RESPONSE_SENT;
  eddy_bytes content = {body, request->framing == BODY_NONE ? 0 : size};
  int result = send_framed(self, framing_of(self), content, LITERAL(""));
  if (result < 0 && !request->broken)
    request->stage = RESPONSE_UNSENT;
  return result;
}

int eddy_http_begin(eddy_http_request *handle, int status, int64_t length) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  EDDY_TRY(check_unsent(request, status));
  if (length < EDDY_HTTP_UNKNOWN_LENGTH)
    return eddy_fail(-EINVAL, "the length of a response is negative");
  /* "100 Continue" cannot follow the head, and the handler may still want the body. */
  if (status < 300)
    EDDY_TRY(eddy__http_send_continue(self));
  request->last |= request->awaits_continue;
  EDDY_TRY(compose_head(self, status, length));
  EDDY_TRY(send_now(self, framing_of(self)));
  text_clear(&self->fields);
  request->stage = RESPONSE_STREAMING;
  request->unwritten = length;
  return 0;
}

static int check_intact(const exchange *request) {
  return request->broken ? eddy_fail(-ECONNABORTED, "a part of the response was not sent") : 0;
}

static int send_chunk(connection *self, eddy_bytes bytes) {
  assert(bytes.size > 0); /* an empty chunk would end the body */
  text_clear(&self->framing);
  text_print_number(&self->framing, bytes.size, 16);
  text_print(&self->framing, "\r\n");
  return send_framed(self, framing_of(self), bytes, LITERAL("\r\n"));
}

int(eddy_http_write)(eddy_http_request *handle, const void *bytes, size_t size) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  if (request->stage != RESPONSE_STREAMING)
    return not_streaming();
  if (request->writing)
    return eddy_fail(-EBUSY, "another write of the response is waiting");
  EDDY_TRY(check_intact(request));
  if (size == 0 || request->framing == BODY_NONE)
    return eddy_checkpoint();
  if (request->framing == BODY_CHUNKED)
    return send_chunk(self, (eddy_bytes){bytes, size});
  if (size > request->unwritten)
    return eddy_fail(-EMSGSIZE, "the response is longer than its stated length");
  EDDY_TRY(send_framed(self, LITERAL(""), (eddy_bytes){bytes, size}, LITERAL("")));
  request->unwritten -= size;
  return 0;
}

static int end_stream(connection *self) {
  const exchange *request = &self->request;
  assert(request->stage == RESPONSE_STREAMING && !request->broken);
  if (request->framing == BODY_COUNTED && request->unwritten > 0)
    return eddy_fail(-ENODATA, "the response is shorter than its stated length");
  if (request->framing == BODY_CHUNKED) {
    eddy_bytes trailers = {self->fields.data, self->fields.size};
    return self->fields.failed ? -ENOMEM
                               : send_framed(self, LITERAL("0\r\n"), trailers, LITERAL("\r\n"));
  }
  /* Heads are sent without waiting, and must not pile up for a client that reads none. */
  if (eddy_stream_unsent(self->stream) <= EDDY_STREAM_BUFFER)
    return 0;
  eddy__http_limit_wait(self, &self->write_deadline, self->server->options.transfer_timeout);
  int status = eddy_flush(self->stream);
  eddy__http_limit_wait(self, &self->write_deadline, EDDY_FOREVER);
  return eddy__http_note_client_error(self, status);
}

int eddy__http_end_response(connection *self) {
  exchange *request = &self->request;
  if (request->stage == RESPONSE_UNSENT)
    return eddy_fail(-ENODATA, "the handler of %s %s gave no response", request->message->method,
                     request->path);
  EDDY_TRY(check_intact(request));
  if (request->stage == RESPONSE_STREAMING)
    EDDY_TRY(end_stream(self));
  request->stage = RESPONSE_SENT;
  return 0;
}

void eddy__http_send_error(connection *self, int status) {
  exchange *request = &self->request;
  const char *reason = eddy_http_reason(status);
  text_clear(&self->fields);
  request->has_date = request->has_type = false;
  request->last = true;
  if (compose_head(self, status, (int64_t)strlen(reason)) == 0 &&
      send_now(self, framing_of(self)) == 0 && request->framing != BODY_NONE)
    send_now(self, (eddy_bytes){reason, strlen(reason)});
}

int eddy_http_upgrade(eddy_http_request *handle, const char *protocol, eddy_stream **stream) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  bool tunnel = strcmp(request->message->method, "CONNECT") == 0;
  if (request->stage != RESPONSE_UNSENT)
    return already_begun();
  if (!request->message->upgrade || !request->received)
    return eddy_fail(-EINVAL, "the request asks for no upgrade, or its body is unread");
  if (!tunnel)
    EDDY_TRY(eddy_http_check_field("Upgrade", protocol));
  text *head = start_head(self, tunnel ? 200 : 101);
  if (!tunnel) {
    print_field(head, "Connection", "Upgrade");
    print_field(head, "Upgrade", protocol);
  }
  EDDY_TRY(end_head(self));
  EDDY_TRY(send_now(self, framing_of(self)));
  request->stage = RESPONSE_UPGRADED;
  request->last = true;
  eddy_stream_lend(self->stream, "eddy_http_upgrade()");
  *stream = self->stream;
  return 0;
}

typedef struct {
  eddy_http_request *request;
  eddy_bytes bytes;
  int status;
} write_call;

static int64_t respond_steps(void *arguments, eddy_value *unused) {
  const write_call *call = arguments;
  return eddy_http_respond(call->request, call->status, call->bytes.data, call->bytes.size);
}

eddy_id(eddy_http_respond_cb)(eddy_http_request *request, int status, const void *body, size_t size,
                              eddy_callback *callback, void *data) {
  write_call call = {request, {body, size}, status};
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
