/* A task for each client, under supervision. */
#include "../stream/stream.h"
#include "net.h"

#include <eddy/lowlevel/steps.h>
#include <eddy/lowlevel/transport.h>
#include <eddy/task.h>

typedef struct {
  eddy_listener *listener;
  eddy_serve_options options;
  eddy_serve_handler *handler;
  void *data;
  eddy_stream *new_client; /* until its task takes it */
} server;

/* The scope ends whatever the handler started before its stream goes away. */
static int run_handler(const server *self, eddy_stream *peer) {
  EDDY_SCOPE(connection, .name = "connection");
  EDDY_TRY(self->handler(peer, self->data));
  return eddy_scope_join(connection);
}

static bool is_disconnection(int code) {
  return code == -ECONNRESET || code == -EPIPE || code == -ETIMEDOUT;
}

static int serve_client(void *data) {
  server *self = data;
  eddy_stream *peer = self->new_client;
  self->new_client = NULL;
  eddy_stream_lend(peer, "eddy_serve()");
  int result = run_handler(self, peer);
  eddy_stream_lend(peer, NULL);
  /* The same codes from a deadline of the handler's, or from another server, are worth printing. */
  bool peer_failed = result == 0 || peer->input_error || peer->output_error;
  if (result == 0)
    result = eddy_close(peer);
  else
    eddy_stream_reset(peer);
  return !self->options.on_error && peer_failed && is_disconnection(result) ? 0 : result;
}

static int report_failure(eddy_error *error, void *data) {
  const server *self = data;
  int code = eddy_error_code(error);
  if (!self->options.on_error) {
    if (code != -ECANCELED)
      eddy_error_print(error, stderr);
    return 0;
  }
  int passed = self->options.on_error(error, self->data);
  if (passed < 0) {
    eddy_error *unhandled = passed == code ? eddy_error_retain(error) : eddy_error_take(passed);
    eddy_error_print(unhandled, stderr);
    eddy_error_release(unhandled);
  }
  return 0;
}

static int accept_clients(server *self) {
  EDDY_SCOPE(clients, .name = "clients", .limit = self->options.max_connections, .supervise = true,
             .on_error = report_failure, .data = self);
  eddy_task_options task = {
      .name = "client", .stack_size = self->options.stack_size, .eager = true};
  int result;
  do {
    result = eddy__accept_held(self->listener, &self->new_client)
                 ?: eddy_task_start(clients, serve_client, self, &task, NULL);
    eddy_stream_reset(self->new_client);
    self->new_client = NULL;
  } while (result == 0 || (result == -ENOMEM && !eddy_cancelled()));
  /* Either the listener was closed, or the join reports the cancellation. */
  return result == -ECANCELED ? eddy_scope_join(clients) : result;
}

static int64_t serve_steps(void *arguments, eddy_value *unused) {
  server *self = arguments;
  EDDY_TRY(eddy__listener_hold(self->listener));
  int result = accept_clients(self);
  eddy__listener_release(self->listener);
  return result;
}

int(eddy_serve_on)(eddy_listener *listener, eddy_serve_handler *handler, void *data,
                   const eddy_serve_options *options) {
  server self = {listener, options ? *options : (eddy_serve_options){0}, handler, data, NULL};
  return (int)EDDY_ONE_AWAIT(serve_steps(&self, NULL));
}

eddy_id(eddy_serve_on_cb)(eddy_listener *listener, eddy_serve_handler *handler, void *handler_data,
                          const eddy_serve_options *options, eddy_callback *callback, void *data) {
  server self = {listener, options ? *options : (eddy_serve_options){0}, handler, handler_data,
                 NULL};
  return eddy_task_submit("serve", serve_steps, &self, sizeof self, callback, data);
}

int(eddy_serve)(const char *address, eddy_serve_handler *handler, void *data) {
  eddy_listener *listener;
  EDDY_TRY(eddy_listen(address, NULL, &listener));
  int result = eddy_serve_on(listener, handler, data, NULL);
  eddy_listener_close(listener);
  return result;
}
