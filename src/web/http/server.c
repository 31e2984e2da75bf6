/* A server's life: listening, accepting and stopping. */
#include "exchange.h"

#include <eddy/lowlevel/steps.h>
#include <sys/param.h>

enum { MOST_STREAMS = 65536 };

static eddy_http_options with_defaults(const eddy_http_options *given, void *data) {
  eddy_http_options options = given ? *given : (eddy_http_options){0};
  options.data = options.data ?: data;
  options.max_connections = options.max_connections ?: SIZE_MAX;
  options.max_streams = MIN(options.max_streams ?: 128, MOST_STREAMS);
  options.max_head_size = options.max_head_size ?: DEFAULT_MAX_HEAD_SIZE;
  options.max_body_size = options.max_body_size ?: 1024 * 1024;
  options.head_timeout = options.head_timeout ?: EDDY_SECONDS(10);
  options.idle_timeout = options.idle_timeout ?: EDDY_SECONDS(75);
  options.transfer_timeout = options.transfer_timeout ?: EDDY_SECONDS(60);
  return options;
}

static int copy_tls(eddy_http_server *server) {
  eddy_tls_options *copy = &server->tls.options;
  EDDY_TRY(eddy__tls_settings_init(&server->tls, server->options.tls, true));
  const char *spoken = server->options.http1_only ? "http/1.1,http/1.0" : "h2,http/1.1,http/1.0";
  copy->protocols = server->tls.protocols[0] ? server->tls.protocols : spoken;
  server->options.tls = copy;
  return 0;
}

static void free_resource(eddy_resource *resource) {
  eddy_http_server_free(EDDY_CONTAINER(resource, eddy_http_server, resource));
}

int(eddy_http_server_new)(const char *address, eddy_http_handler *handler, void *data,
                          const eddy_http_options *options, eddy_http_server **made) {
  eddy_http_options settled = with_defaults(options, data);
  eddy_http_server *server = malloc(sizeof *server);
  if (!server) {
    eddy_listener_close(settled.listener);
    return -ENOMEM;
  }
  *server = (eddy_http_server){
      .options = settled, .handler = handler, .data = data, .listener = settled.listener};
  eddy_list_init(&server->connections);
  int status = server->listener ? 0 : eddy_listen(address, &settled.listen, &server->listener);
  status = status ?: eddy_event_new(&server->vacancy) ?: eddy_event_new(&server->stopped);
  if (status == 0 && server->options.tls)
    status = copy_tls(server);
  if (status < 0) {
    eddy_listener_close(server->listener);
    eddy_event_free(server->vacancy);
    eddy_event_free(server->stopped);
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

const char *eddy__http_date(eddy_http_server *server) {
  time_t now = time(NULL);
  if (now != server->date_made)
    eddy__http_format_date(now, server->date);
  server->date_made = now;
  return server->date;
}

static void stop(eddy_http_server *server, eddy_time grace) {
  server->stopping = true;
  server->grace_end = eddy_deadline(grace);
  eddy_listener_drain(server->listener);
  eddy_event_set(server->stopped);
  if (!server->scope)
    return;
  eddy_scope_set_deadline(server->scope, server->grace_end);
  EDDY_LIST_EACH (link, &server->connections)
    eddy__http_connection_stop(EDDY_CONTAINER(link, connection, link));
}

void eddy_http_server_stop(eddy_http_server *server, eddy_time grace) {
  if (eddy_resource_check(&server->resource) < 0)
    eddy_print_mistake(-EBADF);
  else
    stop(server, grace);
}

static void destroy(eddy_http_server *server) {
  assert(eddy_list_empty(&server->connections));
  eddy_listener_close(server->listener);
  eddy__http1_free_spare_buffers(server);
  eddy__http_retire_handles(&server->handles);
  eddy_event_free(server->vacancy);
  eddy_event_free(server->stopped);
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
    error = eddy_error_offer(error, server->options.on_error, server->options.data);
  if (error)
    eddy_error_print(error, stderr);
  eddy_error_release(error);
  return 0;
}

static int accept_client(eddy_http_server *server) {
  if (server->connection_count >= server->options.max_connections)
    return eddy_event_reset(server->vacancy) ?: eddy_event_wait(server->vacancy);
  eddy_stream *stream;
  return eddy_accept(server->listener, &stream) ?: eddy__http_connection_open(server, stream);
}

static int accept_clients(eddy_http_server *server) {
  EDDY_SCOPE(clients, .name = "HTTP server", .supervise = true, .on_error = report_failure,
             .data = server);
  server->scope = clients;
  if (server->stopping)
    eddy_scope_set_deadline(clients, server->grace_end);
  int status = 0;
  while (status == 0 || (status == -ENOMEM && !eddy_cancelled()))
    status = accept_client(server);
  if (status != -ECANCELED && !eddy_cancelled())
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
