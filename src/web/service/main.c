/* A service's life. The calling thread supervises: it listens, deals clients out to the workers,
 * and hears signals. It runs no handler, so a worker that is stuck can hold none of that up.
 *
 *     starting --all workers are ready--> accepting --a signal or failure--> draining
 *         |                                                                     |
 *         +--a signal or failure--> stopping <--the last client is dealt out----+
 *
 * While starting, clients wait in the kernel's backlog, where another process that has the socket
 * can still take them. Draining closes the socket, and deals out those that have connected. Only
 * then are the workers told to stop, so each client finds a server. Stopping ends when they have.
 *
 * Orders go to the workers, and news comes back, as a change of shared state followed by a post.
 * Posts carry nothing themselves, so it does not matter if several count as one. */
#include "service.h"

#include <assert.h>
#include <eddy/lowlevel/descriptor.h>
#include <stdlib.h>

#define DEFAULT_GRACE EDDY_SECONDS(25) /* Kubernetes kills after 30 s */
#define TIME_TO_CANCEL EDDY_SECONDS(1)
/* timeout(1) and others signal both the process and its group, which is one request. */
#define DUPLICATE_SIGNAL_TIME EDDY_MS(50)

enum { STATUS_OF_SIGNALS = 128 };

typedef struct supervisor {
  service service; /* first, for on_news() */
  const char *address;
  service_worker *workers;
  unsigned started;
  eddy_listener *listener;
  eddy_event *news;
  bool accepting, stop_wanted;
  int signal;               /* the first, or 0 */
  eddy_time duplicates_end; /* until then, that signal means nothing new */
  int exit_status;
} supervisor;

static void give_order(supervisor *self, service_order order) {
  if (order <= self->service.order)
    return;
  self->service.order = order;
  for (unsigned i = 0; i < self->started; i++)
    eddy__service_worker_notify(&self->workers[i]);
}

static int on_news(void *data) {
  supervisor *self = data;
  self->stop_wanted |= self->signal || self->service.failure || self->service.ended > 0;
  if (self->stop_wanted && self->accepting)
    eddy_listener_drain(self->listener);
  return self->news ? eddy_event_set(self->news) : 0;
}

static int wait_for_news(supervisor *self) {
  return eddy_event_reset(self->news) ?: eddy_event_wait(self->news);
}

/* Not exit(): its handlers could free what the stuck thread uses, or wait for a lock of its. */
static int abandon_workers(void *data) { _Exit(((supervisor *)data)->exit_status); }

static int on_signal(supervisor *self, int signal) {
  bool duplicate = signal == self->signal && eddy_real_now() < self->duplicates_end;
  if (!self->signal) {
    self->signal = signal;
    self->duplicates_end = eddy_real_now() + DUPLICATE_SIGNAL_TIME;
  } else if (!duplicate && self->service.order != ORDER_CANCEL) {
    self->exit_status = STATUS_OF_SIGNALS + signal;
    give_order(self, ORDER_CANCEL);
    if (eddy_timeout(TIME_TO_CANCEL, abandon_workers, self) < 0)
      abandon_workers(self);
  }
  return on_news(self);
}

static int on_terminate(void *self) { return on_signal(self, SIGTERM); }

static int on_interrupt(void *self) { return on_signal(self, SIGINT); }

static int start(supervisor *self) {
  service *service = &self->service;
  EDDY_TRY(eddy_event_new(&self->news));
  EDDY_TRY(eddy_port_open(&service->port));
  EDDY_TRY(eddy_watch_signal(SIGTERM, on_terminate, self));
  EDDY_TRY(eddy_watch_signal(SIGINT, on_interrupt, self));
  EDDY_TRY(eddy__service_listen(self->address, &service->options, &self->listener));
  EDDY_TRY(eddy_acceptor_new(self->listener, &service->acceptor));
  self->workers = calloc(service->options.loops, sizeof *self->workers);
  if (!self->workers)
    return -ENOMEM;
  for (; self->started < service->options.loops; self->started++)
    EDDY_TRY(eddy__service_worker_start(service, &self->workers[self->started]));
  while (!self->stop_wanted && service->ready < self->started)
    EDDY_TRY(wait_for_news(self));
  return 0;
}

static int announce(void *data) {
  supervisor *self = data;
  const eddy_http_main_options *options = &self->service.options;
  return options->on_ready(eddy_listener_address(self->listener), options->data);
}

/* A failure in on_ready() must stop the service gracefully, not cancel the acceptor. */
static int stop_for_failure(eddy_error *error, void *service) {
  eddy__service_fail(service, eddy_rethrow(eddy_error_retain(error)));
  return 0;
}

static int accept_clients(supervisor *self) {
  EDDY_SCOPE(scope, .on_error = stop_for_failure, .data = &self->service);
  if (self->service.options.on_ready)
    EDDY_TRY(eddy_spawn(scope, announce, self));
  self->accepting = true;
  int status = eddy_acceptor_run(self->service.acceptor);
  self->accepting = false;
  return status;
}

static void stop(supervisor *self) {
  assert(!self->accepting);
  give_order(self, ORDER_STOP);
  eddy_listener_close(self->listener);
  /* Joining at once would block this loop, and leave a second signal unheard. */
  while (self->service.ended < self->started && wait_for_news(self) == 0)
    continue;
  for (; self->started > 0; self->started--)
    eddy__service_worker_join(&self->workers[self->started - 1]);
  free(self->workers);
  eddy_acceptor_free(self->service.acceptor);
  eddy_event_free(EDDY_MOVE(self->news));
}

static int supervise(void *data) {
  supervisor *self = data;
  EDDY_SCOPE(scope, .name = "service");
  int status = start(self);
  if (status == 0 && !self->stop_wanted)
    status = accept_clients(self);
  eddy__service_fail(&self->service, status);
  stop(self);
  /* Once this scope has ended, a duplicate would kill the process. */
  eddy_time left = self->duplicates_end - eddy_real_now();
  return left > 0 ? eddy_sleep(left) : 0;
}

static int configure(service *self, const eddy_route *routes) {
  eddy_http_main_options *options = &self->options;
  if (options->http.listener)
    return eddy_fail(-EINVAL, "a listener belongs to one loop: give the service a `descriptor`");
  if (options->grace < 0)
    return eddy_fail(-EINVAL, "the service's grace must not be negative");
  options->loops = options->loops ?: eddy_core_count();
  options->grace = options->grace ?: DEFAULT_GRACE;
  options->dump_signal = eddy__service_dump_signal(options);
  options->http.data = options->http.data ?: options->data;
  return eddy_router_new(routes, &self->router);
}

int(eddy_http_main)(const char *address, const eddy_route *routes,
                    const eddy_http_main_options *options) {
  supervisor self = {.service.on_news = on_news, .address = address};
  service *service = &self.service;
  if (options)
    service->options = *options;
  eddy_fill_standard_descriptors();
  eddy__service_raise_descriptor_limit();
  eddy__service_fail(service, configure(service, routes));
  if (!service->failure)
    eddy__service_run_loop(service, "accept", supervise, &self);
  eddy_port_release(service->port);
  eddy_router_free(service->router);
  if (!service->failure)
    return self.exit_status;
  (void)fputs("eddy: ", stderr);
  eddy_error_print(service->failure, stderr);
  eddy_error_release(service->failure);
  return 1;
}
