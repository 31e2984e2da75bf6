/* One HTTP connection: a task that serves its requests one after another. That is all that
 * pipelining needs: the stream buffers later requests, and gathers the responses into one send.
 *
 * The task's place in serve_requests() is the connection's state. Each wait for the client has a
 * time limit:
 *
 *     idle        no byte of a request has come           idle_timeout; at first, head_timeout
 *     head        reading the request line and headers    head_timeout
 *     handler     it reads the body, and responds         transfer_timeout, for each wait
 *     finishing   ending the response, skipping the body  transfer_timeout
 *
 * Then it is idle again, unless the request was the `last` or the server has stopped. The limits
 * are one deadline on the connection's scope, so passing any of them cancels the handler too.
 *
 * Meanwhile the response has a `stage`:
 *
 *     UNSENT --eddy_http_respond()--> SENT
 *     UNSENT --eddy_http_begin()----> STREAMING --the handler ends--> SENT
 *     UNSENT --eddy_http_upgrade()--> UPGRADED  --the handler ends--> SENT
 *
 * An eddy_http_respond() that fails without having sent a byte goes back to UNSENT. If it did send
 * some, the response is `broken`. Any failure ends the connection: see close_connection().
 *
 * Invariants:
 * - A head is composed only while the response is UNSENT, so a request never gets two.
 * - The next request is read only once the response is SENT.
 * - A request's handle leads to the connection only while its handler runs.
 * - A server outlives its connections. */
#include "server.h"

#include <sys/param.h>

void eddy__http_limit_wait(connection *self, eddy_time *deadline, eddy_time limit) {
  eddy_time moment = limit == EDDY_FOREVER ? EDDY_FOREVER : eddy_deadline(limit);
  if (*deadline == moment)
    return;
  *deadline = moment;
  eddy_scope_set_deadline(self->scope, MIN(self->read_deadline, self->write_deadline));
}

int eddy__http_note_client_error(connection *self, int result) {
  bool ours = result == -ECANCELED || result == -EPERM || result == -ENOMEM || result == -ENOBUFS;
  if (result < 0 && !ours && !eddy_cancelled() && !self->request.error_status)
    self->request.error_status = eddy_http_parser_fault(self->parser).status ?: 400;
  return result;
}

static int run_in_scope(const eddy_http_server *server, eddy_http_request *handle) {
  EDDY_SCOPE(scope, .name = "HTTP request");
  EDDY_TRY(server->handler(handle, server->data));
  return eddy_scope_join(scope);
}

static int run_handler(connection *self) {
  eddy_http_request *handle = &self->handles[self->handled++ % REQUEST_HANDLES];
  assert(!handle->connection && self->request.stage == RESPONSE_UNSENT);
  handle->connection = self;
  int status = run_in_scope(self->server, handle);
  handle->connection = NULL;
  return status;
}

static int serve_requests(connection *self) {
  const eddy_http_server *server = self->server;
  int status;
  while ((status = eddy__http_read_head(self)) > 0) {
    EDDY_TRY(run_handler(self));
    EDDY_TRY(eddy__http_end_response(self));
    assert(self->request.stage == RESPONSE_SENT);
    EDDY_TRY(eddy__http_skip_body(self));
    if (self->request.last || !server->listener)
      return 0;
    self->request = (exchange){0};
    self->used = true;
    text_clear(&self->fields);
    if (self->body.data)
      text_free(&self->body);
  }
  return status;
}

static int start_tls(connection *self) {
  eddy_stream *plain = self->stream;
  self->stream = NULL;
  int status = eddy_tls_accept(plain, self->server->options.tls, &self->stream);
  /* Other failures, such as that of the `choose` option, are the server's own. */
  if (status == -EPROTO || status == -EKEYREJECTED || status == -ECONNRESET || status == -EPIPE ||
      status == -ETIMEDOUT)
    return eddy__http_note_client_error(self, status);
  return status;
}

static int serve(connection *self) {
  const eddy_http_options *options = &self->server->options;
  self->handles = calloc(REQUEST_HANDLES, sizeof *self->handles);
  if (!self->handles)
    return -ENOMEM;
  EDDY_TRY(eddy_http_parser_new(
      &(eddy_http_parser_options){.max_head_size = options->max_head_size}, &self->parser));
  EDDY_SCOPE(scope, .name = "HTTP connection");
  self->scope = scope;
  self->idle = true;
  eddy__http_limit_wait(self, &self->read_deadline, options->head_timeout);
  int status = options->tls ? start_tls(self) : 0;
  status = status ?: serve_requests(self);
  self->idle = false;
  eddy_error *error = eddy_error_swap(NULL);
  int outcome = eddy_scope_join(scope);
  if (outcome == -ETIMEDOUT)
    self->request.error_status = 408;
  if (outcome < 0 && (status == 0 || status == -ECANCELED)) {
    eddy_error_release(error);
    return outcome;
  }
  eddy_error_release(eddy_error_swap(error));
  return status;
}

/* A response that is cut short must not look whole. The client can tell from a length or from
 * chunks. Where only the end of the connection marks the end, it takes a reset. */
static bool needs_reset(const exchange *request) {
  return request->broken || request->stage == RESPONSE_UPGRADED ||
         (request->stage == RESPONSE_STREAMING && request->framing == BODY_UNTIL_CLOSE);
}

static void close_connection(connection *self, bool failed) {
  const exchange *request = &self->request;
  if (!self->stream)
    return;
  eddy_stream_lend(self->stream, NULL);
  if (failed && needs_reset(request)) {
    eddy_stream_reset(self->stream);
    return;
  }
  if (failed && request->begun && request->stage == RESPONSE_UNSENT)
    eddy__http_send_error(self, request->error_status ?: 500);
  eddy_close(self->stream);
}

int eddy__http_serve_connection(void *data) {
  eddy_http_server *server = data;
  connection self = {.server = server,
                     .stream = server->accepted,
                     .read_deadline = EDDY_FOREVER,
                     .write_deadline = EDDY_FOREVER};
  server->accepted = NULL;
  eddy_stream_set_close_timeout(self.stream, server->options.transfer_timeout);
  eddy_list_push(&server->connections, &self.link);
  int status = serve(&self);
  eddy_list_remove(&self.link);
  bool our_fault = status < 0 && status != -ECANCELED && !self.request.error_status;
  if (our_fault)
    eddy_raise(eddy_error_take(status));
  close_connection(&self, status < 0);
  eddy_resource_retire(eddy_pointer(self.handles, free));
  eddy_http_parser_free(self.parser);
  text_free(&self.path);
  text_free(&self.body);
  text_free(&self.fields);
  text_free(&self.framing);
  return 0;
}
