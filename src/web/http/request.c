/* What a handler can ask of its request: the parts of its head, and its body. */
#include "exchange.h"

#include <eddy/lowlevel/steps.h>

/* The body's time limit starts anew after each so many bytes. If any byte did that, a client could
 * hold a connection for ever by sending one now and then. */
enum { PROGRESS_SIZE = 4096 };

static int split_target(exchange *self) {
  const char *path = self->message->target;
  const char *authority = path[0] == '/' ? NULL : strstr(path, "://");
  if (authority)
    path = authority + 3 + strcspn(authority + 3, "/?");
  const char *end = strchrnul(path, '?');
  self->query = *end ? end + 1 : end;
  self->path = end == path ? "/" : path;
  if (!*end || end == path)
    return 0;
  char *copy = eddy__http_exchange_allocate(self, end - path + 1);
  if (!copy)
    return -ENOMEM;
  copy[end - path] = '\0';
  self->path = memcpy(copy, path, end - path);
  return 0;
}

int eddy__http_open_request(exchange *self, const eddy_http_message *message) {
  self->message = message;
  self->is_head = strcmp(message->method, "HEAD") == 0;
  self->body_time_left = options_of(self)->transfer_timeout;
  self->awaits_continue = message->expects_continue && !self->received;
  return split_target(self);
}

int eddy__http_send_continue(exchange *self) {
  if (!self->awaits_continue || self->stage != RESPONSE_UNSENT)
    return 0;
  self->awaits_continue = false;
  return self->protocol->send_continue(self);
}

/* Only time spent waiting counts against the client, not time that the handler takes. */
static int await_body(exchange *self) {
  if (self->progress >= PROGRESS_SIZE) {
    self->progress = 0;
    self->body_time_left = options_of(self)->transfer_timeout;
  }
  eddy__http_limit_wait(self, &self->read_deadline, self->body_time_left);
  self->reading = true;
  int status = self->protocol->await_input(self);
  self->reading = false;
  if (self->body_time_left != EDDY_FOREVER)
    self->body_time_left = self->read_deadline - eddy_now();
  eddy__http_limit_wait(self, &self->read_deadline, EDDY_FOREVER);
  return status;
}

/* Gives up to `limit` bytes of the body, in place, or none at its end. */
static int next_part(exchange *self, size_t limit, eddy_bytes *part) {
  *part = (eddy_bytes){0};
  if (self->reading)
    return eddy_fail(-EBUSY, "another read of the request is waiting");
  if (eddy_cancelled())
    return eddy_checkpoint();
  if (self->received)
    return 0;
  EDDY_TRY(eddy__http_send_continue(self));
  int status;
  while ((status = self->protocol->take_input(self, limit, part)) == 0)
    EDDY_TRY(await_body(self));
  self->progress += part->size;
  return status < 0 ? status : 0;
}

/* A read takes the place of the watch for a client that leaves. This puts it back, once the read's
 * bytes are no longer needed, and returns the read's `result`. */
static ssize_t resume_watch(exchange *self, ssize_t result) {
  if (!self->cancels_on_disconnect || !self->protocol->watch)
    return result;
  eddy_error *error = eddy_error_swap(NULL);
  int status = self->protocol->watch(self);
  eddy_error_release(eddy_error_swap(error));
  return result < 0 ? result : status ?: result;
}

ssize_t(eddy_http_read)(eddy_http_request *request, void *buffer, size_t size) {
  if (size == 0)
    return eddy_fail(-EINVAL, "the buffer for a read is empty");
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  eddy_bytes part;
  int status = next_part(self, size, &part);
  if (part.size > 0)
    memcpy(buffer, part.data, part.size);
  return resume_watch(self, status ?: (ssize_t)part.size);
}

static bool announces_too_much(const exchange *self) {
  int64_t length = self->message->length;
  return length > 0 && (uint64_t)length > options_of(self)->max_body_size;
}

static int read_body(exchange *self, eddy_bytes *body) {
  size_t limit = options_of(self)->max_body_size;
  bool too_large = announces_too_much(self) || self->error_status == 413;
  while (!too_large && !self->received) {
    eddy_bytes part;
    EDDY_TRY(next_part(self, SIZE_MAX, &part));
    too_large = part.size > limit - self->body.size;
    if (!too_large && part.size > 0)
      text_append(&self->body, part.data, part.size);
  }
  if (too_large) {
    self->error_status = 413;
    self->last = true;
    return eddy_fail(-EMSGSIZE, "the request's body is larger than %zu bytes", limit);
  }
  text_append(&self->body, "", 1);
  if (self->body.failed)
    return -ENOMEM;
  *body = (eddy_bytes){self->body.data, --self->body.size};
  return 0;
}

int(eddy_http_read_body)(eddy_http_request *request, eddy_bytes *body) {
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  return (int)resume_watch(self, read_body(self, body));
}

int eddy__http_skip_body(exchange *self) {
  if (self->received || self->reading || (self->last && self->stage != RESPONSE_UNSENT))
    return 0;
  /* A client that has had no "100 Continue" may never send its body. */
  bool withheld = self->awaits_continue && !self->protocol->has_input(self);
  if (!withheld && !announces_too_much(self) && self->error_status != 413) {
    self->awaits_continue = false;
    eddy_bytes part;
    for (size_t skipped = 0; !self->received && skipped <= options_of(self)->max_body_size;
         skipped += part.size)
      EDDY_TRY(next_part(self, SIZE_MAX, &part));
  }
  self->last |= !self->received;
  return (int)resume_watch(self, 0);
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
static const exchange *head_of(const eddy_http_request *request) {
  static const eddy_http_message blank = {.method = "", .target = ""};
  static const exchange none = {.message = &blank, .path = "", .query = ""};
  if (check_handle(request) < 0)
    eddy_print_mistake(-EBADF);
  return request->exchange && request->exchange->message ? request->exchange : &none;
}

const eddy_http_message *eddy_http_request_message(const eddy_http_request *request) {
  return head_of(request)->message;
}

const char *eddy_http_method(const eddy_http_request *request) {
  return head_of(request)->message->method;
}

const char *eddy_http_path(const eddy_http_request *request) { return head_of(request)->path; }

const char *eddy_http_query(const eddy_http_request *request) { return head_of(request)->query; }

const char *eddy_http_header(const eddy_http_request *request, const char *name) {
  return eddy_http_find(head_of(request)->message->headers, name);
}

const eddy_stream *eddy_http_connection(const eddy_http_request *request) {
  if (check_handle(request) == 0)
    return request->exchange->connection->stream;
  eddy_print_mistake(-EBADF);
  return NULL;
}
