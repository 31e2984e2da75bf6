/* What a transfer has received: its head, and its body as a stream. */
#include "connection.h"

#include <eddy/lowlevel/steps.h>
#include <string.h>
#include <sys/param.h>

void eddy__buffer_free(byte_buffer *self) {
  if (self->memory)
    eddy_dealloc(self->memory, self->capacity);
  *self = (byte_buffer){0};
}

int eddy__buffer_append(byte_buffer *self, const void *bytes, size_t size) {
  if (size == 0)
    return 0;
  if (size > self->capacity - self->end) {
    /* Room in proportion to what is moved keeps the total of all moves linear. */
    size_t kept = eddy__buffer_size(self), capacity = 2 * kept + size;
    char *memory = eddy_alloc(capacity);
    if (!memory)
      return -ENOMEM;
    if (kept > 0)
      memcpy(memory, self->memory + self->start, kept);
    eddy__buffer_free(self);
    *self = (byte_buffer){.memory = memory, .end = kept, .capacity = capacity};
  }
  memcpy(self->memory + self->end, bytes, size);
  self->end += size;
  return 0;
}

static eddy_http_fields headers_of(const response_head *head) {
  return (eddy_http_fields){head->fields, head->count};
}

static int choose_decoder(transfer *self) {
  if (self->decoder || self->request.keep_encoding)
    return 0;
  EDDY_TRY(eddy__decoder_new(headers_of(self->head), &self->decoder));
  self->request.keep_encoding = !self->decoder;
  return 0;
}

/* Takes from `unread`, and advances it. Returns 0 only if nothing is left of it. */
static ssize_t take(transfer *self, eddy_bytes *unread, void *buffer, size_t size) {
  if (unread->size > 0)
    EDDY_TRY(choose_decoder(self));
  if (self->decoder)
    return eddy__decode(self->decoder, unread, buffer, size);
  size = MIN(size, unread->size);
  memcpy(buffer, unread->data, size);
  *unread = (eddy_bytes){unread->data + size, unread->size - size};
  return (ssize_t)size;
}

static void note_read(transfer *self, size_t size) {
  self->received.start += size;
  if (eddy__buffer_size(&self->received) == 0)
    eddy__buffer_free(&self->received);
  if (!self->connection || size == 0)
    return;
  eddy__transfer_progress(self);
  self->being_read = true;
  self->connection->type->resume(self->connection, self, size);
  self->being_read = false;
}

static ssize_t read_body(void *state, void *buffer, size_t size) {
  transfer *self = state;
  size_t before = eddy__buffer_size(&self->received);
  eddy_bytes unread = {before > 0 ? self->received.memory + self->received.start : "", before};
  ssize_t count = take(self, &unread, buffer, size);
  EDDY_TRY(count);
  note_read(self, before - unread.size);
  if (count > 0)
    return count;
  if (self->error)
    return eddy_rethrow(eddy_error_retain(self->error));
  return !self->finished ? -EAGAIN : self->decoder ? eddy__decoder_finish(self->decoder) : 0;
}

static ssize_t refuse_write(void *state, const void *bytes, size_t size) {
  return eddy_fail(-EBADF, "the body of a response cannot be written");
}

static void free_transfer(void *state) { eddy__transfer_free(state); }

int eddy__response_open_body(transfer *self) {
  static const eddy_transport transport = {"HTTP response", read_body, refuse_write,
                                           .close = free_transfer};
  EDDY_TRY(eddy_stream_new(&transport, self, NULL, &self->body));
  eddy_resource *resource = eddy_value_resource(eddy_stream_value(self->body));
  /* The response closes it. If the end of the loop did too, it would be closed twice. */
  eddy_resource_forget(resource);
  resource->site = self->resource.site;
  eddy_stream_lend(self->body, "eddy_response_body()");
  return 0;
}

/* For the calls that cannot return a failure. */
static bool is_misused(const eddy_response *response) {
  return eddy_resource_check(&response->resource) < 0 && eddy_print_mistake(-EBADF) < 0;
}

static const response_head *head_of(const eddy_response *response) {
  static const response_head none = {.status = -EBADF, .reason = ""};
  return is_misused(response) ? &none : response->head;
}

int eddy_response_status(const eddy_response *response) { return head_of(response)->status; }

const char *eddy_response_reason(const eddy_response *response) {
  return head_of(response)->reason;
}

const char *eddy_response_url(const eddy_response *response) {
  return is_misused(response) ? "" : response->request.url->text;
}

bool eddy_response_redirected(const eddy_response *response) {
  return response->request.redirects > 0;
}

eddy_http_fields eddy_response_headers(const eddy_response *response) {
  return headers_of(head_of(response));
}

const char *eddy_response_header(const eddy_response *response, const char *name) {
  return eddy_http_find(eddy_response_headers(response), name);
}

eddy_stream *eddy_response_body(eddy_response *response) { return response->body; }

int(eddy_response_read)(eddy_response *response, size_t limit, eddy_bytes *body) {
  EDDY_TRY(eddy_resource_check(&response->resource));
  eddy_stream *stream = response->body;
  const char *bytes;
  ssize_t size = eddy_peek(stream, MIN(limit, SIZE_MAX - 1) + 1, &bytes);
  EDDY_TRY(size);
  if ((size_t)size > limit)
    return eddy_fail(-EMSGSIZE, "the response's body is larger than %zu bytes", limit);
  eddy_stream_consume(stream, size);
  *body = (eddy_bytes){bytes, size};
  return 0;
}

typedef struct {
  eddy_response *response;
  size_t limit;
  eddy_bytes *body;
} read_call;

static int64_t read_steps(void *arguments, eddy_value *unused) {
  const read_call *call = arguments;
  return eddy_response_read(call->response, call->limit, call->body);
}

eddy_id(eddy_response_read_cb)(eddy_response *response, size_t limit, eddy_bytes *body,
                               eddy_callback *callback, void *data) {
  read_call call = {response, limit, body};
  return eddy_task_submit("response body", read_steps, &call, sizeof call, callback, data);
}

void eddy_response_close(eddy_response *response) {
  if (!response || eddy_resource_mark_closed(&response->resource) < 0)
    return;
  if (!response->body) {
    eddy__transfer_free(response);
    return;
  }
  eddy_stream_lend(response->body, NULL);
  eddy_stream_release(response->body);
}
