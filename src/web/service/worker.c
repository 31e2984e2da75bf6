/* A worker: a thread whose loop is set up, serves its share of the clients, and is torn down. */
#include "service.h"

/* That of a main thread. musl's default is too small for a user's callbacks. */
enum { THREAD_STACK = 8 << 20 };

/* A post fails only if an earlier one has yet to run, and that will see the news too. */
static void send_news(service *self) {
  if (self->port)
    eddy_post(self->port, self->on_news, self);
}

static int keep_failure(eddy_error *error, void *data) {
  service *self = data;
  eddy_error *none = NULL;
  if (!atomic_compare_exchange_strong(&self->failure, &none, eddy_error_retain(error)))
    eddy_error_release(error);
  send_news(self);
  return 0;
}

void eddy__service_fail(service *self, int status) {
  if (status >= 0)
    return;
  eddy_error *error = eddy_error_take(status);
  keep_failure(error, self);
  eddy_error_release(error);
}

void eddy__service_run_loop(service *self, const char *name, eddy_fn *fn, void *data) {
  eddy_loop_options hooks = {
      .on_uncaught = keep_failure, .on_unhandled_rejection = keep_failure, .data = self};
  eddy_loop *loop = NULL;
  int status = eddy_wrap(eddy_loop_new(&hooks, &loop), "cannot make a loop for the service")
                   ?: eddy_report_overflows();
  if (status == 0 && self->options.dump_signal > 0)
    status = eddy_dump_on_signal(self->options.dump_signal);
  if (status == 0)
    status = eddy_task_start(NULL, fn, data, &(eddy_task_options){.name = name}, NULL)
                 ?: eddy_loop_finish(loop);
  eddy__service_fail(self, status);
  eddy_loop_free(loop);
}

static int obey(void *data) {
  service_worker *self = data;
  service_order order = self->service->order;
  if (order == ORDER_STOP && self->server)
    eddy_http_server_stop(self->server, self->service->options.grace);
  else if (order != ORDER_SERVE && self->scope)
    eddy_scope_cancel(self->scope);
  return 0;
}

/* The service stores its order before it reads the port, and this does the two the other way round.
 * So an order that comes before there is a port is not missed. */
static int open_port(service_worker *self) {
  eddy_port *port;
  EDDY_TRY(eddy_port_open(&port));
  self->port = port;
  obey(self);
  return eddy_checkpoint();
}

void eddy__service_worker_notify(service_worker *self) {
  eddy_port *port = self->port;
  if (port)
    eddy_post(port, obey, self);
}

static int serve(service_worker *self) {
  service *service = self->service;
  eddy_http_options options = service->options.http;
  EDDY_TRY(eddy_acceptor_listen(service->acceptor, &options.listener));
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new(NULL, eddy_http_route, service->router, &options, &server));
  self->server = server;
  service->ready++;
  send_news(service);
  int status = eddy_http_server_run(server);
  self->server = NULL;
  return status;
}

static int set_up(const eddy_http_main_options *options) {
  int status = options->setup ? options->setup(options->data) : 0;
  return status < 0 ? eddy_wrap(status, "cannot set up the service") : 0;
}

static int tear_down(const eddy_http_main_options *options) {
  EDDY_SCOPE(scope, .name = "teardown", .shield = true, .timeout = options->grace);
  int status = options->teardown(options->data);
  return eddy_wrap(status < 0 ? status : eddy_scope_join(scope), "cannot tear down the service");
}

/* Being cancelled by an order is no failure. */
static void check(service *service, int status) {
  if (status != -ECANCELED || service->order == ORDER_SERVE)
    eddy__service_fail(service, status);
}

static int work(void *data) {
  service_worker *self = data;
  service *service = self->service;
  EDDY_SCOPE(scope, .name = "worker");
  self->scope = scope;
  int status = open_port(self) ?: set_up(&service->options);
  check(service, status ?: serve(self));
  if (status == 0 && service->options.teardown)
    eddy__service_fail(service, tear_down(&service->options));
  self->scope = NULL;
  eddy_scope_cancel(scope);
  check(service, eddy_scope_join(scope));
  return 0;
}

static void *run_thread(void *data) {
  service_worker *self = data;
  eddy__service_run_loop(self->service, "serve", work, self);
  self->service->ended++;
  send_news(self->service);
  return NULL;
}

int eddy__service_worker_start(service *service, service_worker *self) {
  *self = (service_worker){.service = service};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  int error = pthread_create(&self->thread, &attributes, run_thread, self);
  pthread_attr_destroy(&attributes);
  return eddy_wrap(-error, "cannot start a thread for the service");
}

void eddy__service_worker_join(service_worker *self) {
  pthread_join(self->thread, NULL);
  eddy_port_release(self->port);
}
