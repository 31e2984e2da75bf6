/* Reading a request. */
#include "server.h"

#include <eddy/lowlevel/steps.h>
#include <sys/param.h>

/* The body's time limit starts anew after each so many bytes. If any byte did that, a client could
 * hold a connection for ever by sending one now and then. */
enum { PROGRESS_SIZE = 4096 };

/* Parses what has arrived. A part of the body is at most `limit` bytes, and stays in place until
 * the next call. Returns 1 at an event, or 0 if more must arrive first. */
static int parse_unread(connection *self, size_t limit, eddy_http_event *event) {
  for (;;) {
    eddy_bytes unread = eddy_stream_unread(self->stream);
    ssize_t used = eddy_http_parse(self->parser, unread.data, MIN(unread.size, limit), event);
    if (used < 0)
      return eddy__http_note_client_error(self, (int)used);
    eddy_stream_consume(self->stream, used);
    if (event->kind != EDDY_HTTP_MORE || (size_t)used == unread.size)
      return event->kind != EDDY_HTTP_MORE;
  }
}

/* Returns 1, or 0 if the input has ended between requests. */
static int await_input(connection *self) {
  ssize_t result = eddy_peek(self->stream, 1, NULL);
  if (result == 0)
    result = eddy_http_parse_end(self->parser, &(eddy_http_event){0});
  return result > 0 ? 1 : eddy__http_note_client_error(self, (int)result);
}

static int split_target(connection *self) {
  exchange *request = &self->request;
  const char *path = request->message->target;
  const char *authority = path[0] == '/' ? NULL : strstr(path, "://");
  if (authority)
    path = authority + 3 + strcspn(authority + 3, "/?");
  const char *end = strchrnul(path, '?');
  request->query = *end ? end + 1 : end;
  request->path = end == path ? "/" : path;
  if (!*end || end == path)
    return 0;
  text_clear(&self->path);
  text_append(&self->path, path, end - path);
  text_append(&self->path, "", 1);
  request->path = self->path.data;
  return self->path.failed ? -ENOMEM : 0;
}

static int open_request(connection *self) {
  exchange *request = &self->request;
  const eddy_http_message *message = request->message = eddy_http_parser_message(self->parser);
  /* What follows a declined CONNECT was meant for the tunnel. */
  request->last = !message->keep_alive || (message->upgrade && !strcmp(message->method, "CONNECT"));
  request->body_time_left = self->server->options.transfer_timeout;
  request->received = message->length == 0;
  request->awaits_continue = message->expects_continue && !request->received;
  if (request->received)
    EDDY_TRY(eddy_http_parse(self->parser, NULL, 0, &(eddy_http_event){0}));
  return split_target(self);
}

int eddy__http_read_head(connection *self) {
  const eddy_http_options *options = &self->server->options;
  int status = 1;
  if (eddy_stream_unread(self->stream).size == 0) {
    if (self->used)
      eddy__http_limit_wait(self, &self->read_deadline, options->idle_timeout);
    self->idle = true;
    status = await_input(self);
    self->idle = false;
  }
  self->request.begun = status > 0;
  /* The first head's time has been running since the client connected. */
  bool timed = !self->used;
  while (status > 0 && (status = parse_unread(self, SIZE_MAX, &(eddy_http_event){0})) == 0) {
    if (!timed)
      eddy__http_limit_wait(self, &self->read_deadline, options->head_timeout);
    timed = true;
    status = await_input(self);
  }
  if (status <= 0)
    return status;
  eddy__http_limit_wait(self, &self->read_deadline, EDDY_FOREVER);
  return open_request(self) ?: 1;
}

int eddy__http_send_continue(connection *self) {
  static const char response[] = "HTTP/1.1 100 Continue\r\n\r\n";
  if (!self->request.awaits_continue || self->request.stage != RESPONSE_UNSENT)
    return 0;
  self->request.awaits_continue = false;
  return eddy__http_note_client_error(self,
                                      eddy_write_now(self->stream, response, sizeof response - 1));
}

/* Only time spent waiting counts against the client, not time that the handler takes. */
static int await_body(connection *self) {
  exchange *request = &self->request;
  if (request->progress >= PROGRESS_SIZE) {
    request->progress = 0;
    request->body_time_left = self->server->options.transfer_timeout;
  }
  eddy__http_limit_wait(self, &self->read_deadline, request->body_time_left);
  request->reading = true;
  int status = await_input(self);
  request->reading = false;
  if (request->body_time_left != EDDY_FOREVER)
    request->body_time_left = self->read_deadline - eddy_now();
  eddy__http_limit_wait(self, &self->read_deadline, EDDY_FOREVER);
  return status;
}

/* Gives up to `limit` bytes of the body, in place, or none at its end. */
static int next_part(connection *self, size_t limit, eddy_bytes *part) {
  exchange *request = &self->request;
  eddy_http_event event = {0};
  if (request->reading)
    return eddy_fail(-EBUSY, "another read of the request is waiting");
  if (eddy_cancelled())
    return eddy_checkpoint();
  if (!request->received) {
    EDDY_TRY(eddy__http_send_continue(self));
    int status;
    while ((status = parse_unread(self, limit, &event)) == 0)
      EDDY_TRY(await_body(self));
    EDDY_TRY(status);
    request->received = event.kind == EDDY_HTTP_END;
    request->progress += event.body.size;
  }
  *part = event.body;
  return 0;
}

ssize_t(eddy_http_read)(eddy_http_request *request, void *buffer, size_t size) {
  eddy_bytes part;
  if (size == 0)
    return eddy_fail(-EINVAL, "the buffer for a read is empty");
  EDDY_TRY(check_handle(request) ?: next_part(request->connection, size, &part));
  if (part.size > 0)
    memcpy(buffer, part.data, part.size);
  return (ssize_t)part.size;
}

static bool announces_too_much(const connection *self) {
  int64_t length = self->request.message->length;
  return length > 0 && (uint64_t)length > self->server->options.max_body_size;
}

int(eddy_http_read_body)(eddy_http_request *handle, eddy_bytes *body) {
  EDDY_TRY(check_handle(handle));
  connection *self = handle->connection;
  exchange *request = &self->request;
  size_t limit = self->server->options.max_body_size;
  bool too_large = announces_too_much(self) || request->error_status == 413;
  while (!too_large && !request->received) {
    eddy_bytes part;
    EDDY_TRY(next_part(self, SIZE_MAX, &part));
    too_large = part.size > limit - self->body.size;
    if (!too_large && part.size > 0)
      text_append(&self->body, part.data, part.size);
  }
  if (too_large) {
    request->error_status = 413;
    request->last = true;
    return eddy_fail(-EMSGSIZE, "the request's body is larger than %zu bytes", limit);
  }
  text_append(&self->body, "", 1);
  if (self->body.failed)
    return -ENOMEM;
  *body = (eddy_bytes){self->body.data, --self->body.size};
  return 0;
}

int eddy__http_skip_body(connection *self) {
  exchange *request = &self->request;
  if (request->received || request->reading || (request->last && request->stage != RESPONSE_UNSENT))
    return 0;
  /* A client that has had no "100 Continue" may never send its body. */
  bool withheld = request->awaits_continue && eddy_stream_unread(self->stream).size == 0;
  if (!withheld && !announces_too_much(self) && request->error_status != 413) {
    request->awaits_continue = false;
    eddy_bytes part;
    for (size_t skipped = 0; !request->received && skipped <= self->server->options.max_body_size;
         skipped += part.size)
      EDDY_TRY(next_part(self, SIZE_MAX, &part));
  }
  request->last |= !request->received;
  return 0;
}

typedef struct {
  eddy_http_request *request;
  void *buffer;
  size_t size;
} read_call;

static int64_t read_steps(void *arguments, eddy_value *unused) {
  const read_call *call = arguments;
  return eddy_http_read(call->request, call->buffer, call->size);
}

eddy_id(eddy_http_read_cb)(eddy_http_request *request, void *buffer, size_t size,
                           eddy_callback *callback, void *data) {
  read_call call = {request, buffer, size};
  return eddy_task_submit("HTTP read", read_steps, &call, sizeof call, callback, data);
}

static int64_t read_body_steps(void *arguments, eddy_value *unused) {
  const read_call *call = arguments;
  return eddy_http_read_body(call->request, call->buffer);
}

eddy_id(eddy_http_read_body_cb)(eddy_http_request *request, eddy_bytes *body,
                                eddy_callback *callback, void *data) {
  read_call call = {.request = request, .buffer = body};
  return eddy_task_submit("HTTP read", read_body_steps, &call, sizeof call, callback, data);
}

/* For the calls that cannot return a failure. */
static const connection *connection_of(const eddy_http_request *handle) {
  static const eddy_http_message blank = {.method = "", .target = ""};
  static const connection none = {.request = {.message = &blank, .path = "", .query = ""}};
  if (check_handle(handle) == 0)
    return handle->connection;
  eddy_print_mistake(-EBADF);
  return &none;
}

const eddy_http_message *eddy_http_request_message(const eddy_http_request *request) {
  return connection_of(request)->request.message;
}

const char *eddy_http_method(const eddy_http_request *request) {
  return eddy_http_request_message(request)->method;
}

const char *eddy_http_path(const eddy_http_request *request) {
  return connection_of(request)->request.path;
}

const char *eddy_http_query(const eddy_http_request *request) {
  return connection_of(request)->request.query;
}

const char *eddy_http_header(const eddy_http_request *request, const char *name) {
  return eddy_http_find(eddy_http_request_message(request)->headers, name);
}

const eddy_stream *eddy_http_connection(const eddy_http_request *request) {
  return connection_of(request)->stream;
}
