/* The life of an exchange: a request and its response.
 *
 * The protocol reads a head, and calls eddy__http_handle() in a task. There are two scopes. The
 * outer one has the time limits, as one deadline, so passing any of them cancels the handler too.
 * The inner one is the handler's. Once that has ended, the response is ended for it.
 *
 * Meanwhile the response has a `stage`:
 *
 *     UNSENT --eddy_http_respond()--> SENT
 *     UNSENT --eddy_http_begin()----> STREAMING --the handler ends--> SENT
 *     UNSENT --eddy_http_upgrade()--> UPGRADED  --the handler ends--> SENT
 *
 * An eddy_http_respond() that fails without having sent a byte goes back to UNSENT. If it did send
 * some, the response is `broken`. After any failure the protocol calls eddy__http_fail(), and ends
 * the connection or the stream.
 *
 * Invariants:
 * - A head is composed only while the response is UNSENT, so a request never gets two.
 * - A request's handle leads to the exchange only while its handler runs.
 * - A connection outlives its exchanges, and a server its connections. */
#include "exchange.h"

#include <stdalign.h>
#include <sys/param.h>

/* With the block's own fields, this fits the sizes that malloc() serves fastest. */
enum { SMALLEST_BLOCK = 960 };

typedef struct memory_block {
  struct memory_block *previous;
  size_t used, capacity;
  alignas(max_align_t) char bytes[];
} memory_block;

void *eddy__http_exchange_allocate(exchange *self, size_t size) {
  if (size > SIZE_MAX / 4)
    return NULL;
  size = roundup(size, alignof(max_align_t));
  memory_block *block = self->memory;
  if (!block || block->capacity - block->used < size) {
    size_t capacity = MAX(size, SMALLEST_BLOCK);
    if (!(block = malloc(sizeof *block + capacity)))
      return NULL;
    *block = (memory_block){.previous = self->memory, .capacity = capacity};
    self->memory = block;
  }
  block->used += size;
  return block->bytes + block->used - size;
}

void eddy__http_clear(exchange *self) {
  for (memory_block *block; (block = self->memory); free(block))
    self->memory = block->previous;
  if (self->body.data)
    text_free(&self->body);
}

void eddy__http_set_deadline(exchange *self, eddy_time *deadline, eddy_time moment) {
  if (*deadline == moment)
    return;
  *deadline = moment;
  eddy_scope_set_deadline(self->scope, MIN(self->read_deadline, self->write_deadline));
}

void eddy__http_limit_wait(exchange *self, eddy_time *deadline, eddy_time limit) {
  eddy__http_set_deadline(self, deadline,
                          limit == EDDY_FOREVER ? EDDY_FOREVER : eddy_deadline(limit));
}

int eddy__http_within_limits(exchange *self, int (*steps)(exchange *)) {
  EDDY_SCOPE(scope, .name = "HTTP time limits");
  self->scope = scope;
  int status = steps(self);
  eddy_error *error = eddy_error_swap(NULL);
  int outcome = eddy_scope_join(scope);
  self->scope = NULL;
  if (outcome == -ETIMEDOUT)
    self->error_status = 408;
  if (outcome < 0 && (status == 0 || status == -ECANCELED)) {
    eddy_error_release(error);
    return outcome;
  }
  eddy_error_release(eddy_error_swap(error));
  return status;
}

int eddy__http_note_client_error(exchange *self, int result) {
  bool ours = result == -ECANCELED || result == -EPERM || result == -ENOMEM || result == -ENOBUFS;
  if (result < 0 && !ours && !eddy_cancelled() && !self->error_status)
    self->error_status = 400;
  return result;
}

static int run_in_scope(exchange *self, eddy_http_request *handle) {
  const eddy_http_server *server = self->connection->server;
  EDDY_SCOPE(scope, .name = "HTTP request");
  self->handler_scope = scope;
  int status = server->handler(handle, server->data);
  if (status == -ECANCELED && self->ends_early && !self->abandoned)
    status = 0;
  EDDY_TRY(status);
  /* The join does not fail for a cancelled scope, but what was cancelled may have been writing. */
  bool was_abandoned = self->abandoned;
  EDDY_TRY(eddy_scope_join(scope));
  return self->abandoned && !was_abandoned ? -ECANCELED : 0;
}

static int run_handler(exchange *self) {
  handle_pool *handles = &self->connection->server->handles;
  eddy_http_request *handle = eddy__http_take_handle(handles);
  if (!handle)
    return -ENOMEM;
  assert(self->stage == RESPONSE_UNSENT);
  handle->exchange = self;
  int status = run_in_scope(self, handle);
  self->handler_scope = NULL;
  eddy_value_drop(eddy_value_take(&self->notes.events));
  if (self->notes.finish)
    status = self->notes.finish(status, self->notes.finish_data);
  eddy__http_give_back_handle(handles, handle);
  return status;
}

void eddy__http_tell_observer(exchange *self, bool complete) {
  const eddy_http_options *options = options_of(self);
  if (!options->on_finish || !self->begun || self->observed)
    return;
  self->observed = true;
  eddy_http_outcome outcome = {.status = self->stage == RESPONSE_UNSENT ? 0 : self->status,
                               .bytes = self->written,
                               .duration = self->message ? eddy_now() - self->started : 0,
                               .complete = complete};
  options->on_finish(&(eddy_http_request){.exchange = self}, &outcome, options->data);
}

int eddy__http_handle(exchange *self, const eddy_http_message *message) {
  if (options_of(self)->on_finish)
    self->started = eddy_now();
  EDDY_TRY(eddy__http_open_request(self, message));
  int status = run_handler(self);
  /* A refusal is a whole response, which has not told the client to expect a close. */
  if (status < 0 && self->abandoned && self->stage == RESPONSE_SENT && !self->broken)
    eddy_error_release(eddy_error_swap(NULL));
  else
    EDDY_TRY(status);
  EDDY_TRY(eddy__http_end_response(self));
  assert(self->stage == RESPONSE_SENT);
  return 0;
}

/* A failure that is only printed must say which request it was. `on_error` gets it as it is. */
static void report(const exchange *self, int status) {
  if (self->message && !options_of(self)->on_error)
    status = eddy_wrap(status, "%s %.200s failed", self->message->method, self->path);
  eddy_raise(eddy_error_take(status));
}

bool eddy__http_fail(exchange *self, int status) {
  if (status != -ECANCELED && !self->error_status && !self->abandoned)
    report(self, status);
  if (self->begun && self->stage == RESPONSE_UNSENT && !self->abandoned)
    eddy__http_send_error(self, self->error_status ?: 500);
  return self->stage == RESPONSE_SENT && !self->broken;
}

void eddy__http_abandon_exchange(exchange *self) {
  self->abandoned = true;
  if (self->handler_scope)
    eddy_scope_cancel(self->handler_scope);
}

int eddy_http_cancel_on_disconnect(eddy_http_request *request) {
  EDDY_TRY(check_handle(request));
  exchange *self = request->exchange;
  self->cancels_on_disconnect = true;
  return self->protocol->watch ? self->protocol->watch(self) : 0;
}

bool eddy_http_stopping(const eddy_http_request *request) {
  return !request->exchange || is_stopping(request->exchange);
}

int(eddy_http_wait_for_stop)(eddy_http_request *request) {
  return check_handle(request) ?: eddy_event_wait(request->exchange->connection->server->stopped);
}

eddy_id(eddy_http_wait_for_stop_cb)(eddy_http_request *request, eddy_callback *callback,
                                    void *data) {
  return check_handle(request)
             ?: eddy_event_wait_cb(request->exchange->connection->server->stopped, callback, data);
}

void eddy__http_end_early(eddy_http_request *request) {
  request->exchange->ends_early = true;
  eddy_scope_cancel(request->exchange->handler_scope);
}

void eddy__http_abandon(eddy_http_request *request) {
  eddy__http_abandon_exchange(request->exchange);
}

request_notes *eddy__http_notes(const eddy_http_request *request) {
  return check_handle(request) == 0 ? &request->exchange->notes : NULL;
}

void *eddy__http_allocate(const eddy_http_request *request, size_t size) {
  return eddy__http_exchange_allocate(request->exchange, size);
}
