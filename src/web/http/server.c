/* A server's life: listening, accepting and stopping. */
#include "server.h"

#include <eddy/lowlevel/steps.h>

/* How long a stopping server waits for the first request of a connection. Clients send a request
 * again if a connection that they reuse closes, but not if a new one does. */
#define FIRST_REQUEST_GRACE EDDY_SECONDS(1)

static eddy_http_options with_defaults(const eddy_http_options *given) {
  eddy_http_options options = given ? *given : (eddy_http_options){0};
  options.max_body_size = options.max_body_size ?: 1024 * 1024;
  options.head_timeout = options.head_timeout ?: EDDY_SECONDS(10);
  options.idle_timeout = options.idle_timeout ?: EDDY_SECONDS(75);
  options.transfer_timeout = options.transfer_timeout ?: EDDY_SECONDS(60);
  return options;
}

static int copy_tls(eddy_http_server *server) {
  eddy_tls_options *copy = &server->tls.options;
  EDDY_TRY(eddy__tls_settings_init(&server->tls, server->options.tls, true));
  copy->protocols = server->tls.protocols[0] ? server->tls.protocols : "http/1.1,http/1.0";
  server->options.tls = copy;
  return 0;
}

static void free_resource(eddy_resource *resource) {
  eddy_http_server_free(EDDY_CONTAINER(resource, eddy_http_server, resource));
}

int(eddy_http_server_new)(const char *address, eddy_http_handler *handler, void *data,
                          const eddy_http_options *options, eddy_http_server **made) {
  eddy_http_server *server = malloc(sizeof *server);
  if (!server)
    return -ENOMEM;
  *server = (eddy_http_server){.options = with_defaults(options), .handler = handler, .data = data};
  eddy_list_init(&server->connections);
  int status = eddy_listen(address, &server->options.listen, &server->listener);
  if (status == 0 && server->options.tls)
    status = copy_tls(server);
  if (status < 0) {
    eddy_listener_close(server->listener);
    free(server);
    return status;
  }
  server->address = *eddy_listener_address(server->listener);
  eddy_resource_open(&server->resource, "HTTP server", free_resource);
  *made = server;
  return 0;
}

const eddy_address *eddy_http_server_address(const eddy_http_server *server) {
  return &server->address;
}

static void stop(eddy_http_server *server, eddy_time grace) {
  eddy_listener_close(server->listener);
  server->listener = NULL;
  if (!server->scope)
    return;
  eddy_scope_set_deadline(server->scope, eddy_deadline(grace));
  EDDY_LIST_EACH (link, &server->connections) {
    connection *client = EDDY_CONTAINER(link, connection, link);
    if (client->idle)
      eddy__http_limit_wait(client, &client->read_deadline, client->used ? 0 : FIRST_REQUEST_GRACE);
  }
}

void eddy_http_server_stop(eddy_http_server *server, eddy_time grace) {
  if (eddy_resource_check(&server->resource) < 0)
    eddy_print_mistake(-EBADF);
  else
    stop(server, grace);
}

static void destroy(eddy_http_server *server) {
  assert(!server->listener && eddy_list_empty(&server->connections));
  eddy_tls_context_release(server->tls.options.context);
  eddy_resource_retire(eddy_pointer(server, free));
}

void eddy_http_server_free(eddy_http_server *server) {
  if (!server || eddy_resource_mark_closed(&server->resource) < 0)
    return;
  stop(server, 0);
  if (!server->scope)
    destroy(server);
}

static int report_failure(eddy_error *error, void *data) {
  const eddy_http_server *server = data;
  eddy_error_retain(error);
  if (server->options.on_error)
    error = eddy_error_offer(error, server->options.on_error, server->data);
  if (error)
    eddy_error_print(error, stderr);
  eddy_error_release(error);
  return 0;
}

static int accept_clients(eddy_http_server *server) {
  EDDY_SCOPE(clients, .name = "HTTP server", .limit = server->options.max_connections,
             .supervise = true, .on_error = report_failure, .data = server);
  eddy_task_options task = {"HTTP connection", server->options.stack_size, .eager = true};
  server->scope = clients;
  int status = 0;
  while (server->listener && (status == 0 || (status == -ENOMEM && !eddy_cancelled()))) {
    status = eddy_accept(server->listener, &server->accepted)
                 ?: eddy_task_start(clients, eddy__http_serve_connection, server, &task, NULL);
    eddy_stream_reset(server->accepted);
    server->accepted = NULL;
  }
  if (server->listener && status != -ECANCELED && !eddy_cancelled())
    return status;
  status = eddy_scope_join(clients);
  return status == -ETIMEDOUT ? 0 : status;
}

int(eddy_http_server_run)(eddy_http_server *server) {
  EDDY_TRY(eddy_resource_check(&server->resource));
  if (server->scope)
    return eddy_fail(-EBUSY, "the HTTP server is already running");
  int status = (int)EDDY_ONE_AWAIT(accept_clients(server));
  server->scope = NULL;
  if (server->resource.state == EDDY_RESOURCE_CLOSED)
    destroy(server);
  return status;
}

static int64_t run_steps(void *server, eddy_value *unused) {
  return eddy_http_server_run(*(eddy_http_server **)server);
}

eddy_id(eddy_http_server_run_cb)(eddy_http_server *server, eddy_callback *callback, void *data) {
  return eddy_task_submit("HTTP server", run_steps, &server, sizeof server, callback, data);
}

int(eddy_http_serve)(const char *address, eddy_http_handler *handler, void *data,
                     const eddy_http_options *options) {
  eddy_http_server *server;
  EDDY_TRY(eddy_http_server_new(address, handler, data, options, &server));
  int status = eddy_http_server_run(server);
  eddy_http_server_free(server);
  return status;
}
