/* What the files of this folder share. main.c tells how a service runs. */
#ifndef EDDY_WEB_SERVICE_SERVICE_H
#define EDDY_WEB_SERVICE_SERVICE_H

#include <eddy/lowlevel/acceptor.h>
#include <eddy/service.h>
#include <pthread.h>
#include <stdatomic.h>

/* What the workers are to do. It only ever moves down this list. */
typedef enum service_order { ORDER_SERVE, ORDER_STOP, ORDER_CANCEL } service_order;

typedef struct service {
  /* These do not change while workers run. */
  eddy_http_main_options options; /* with the defaults filled in */
  eddy_router *router;
  eddy_acceptor *acceptor;
  /* A worker posts `on_news` here after it has changed any of the last three fields. */
  eddy_port *port;
  eddy_fn *on_news;

  _Atomic service_order order;
  atomic_uint ready, ended;      /* counts of workers */
  _Atomic(eddy_error *) failure; /* the first */
} service;

/* A thread with a loop and a server. */
typedef struct service_worker {
  service *service;
  pthread_t thread;
  _Atomic(eddy_port *) port; /* NULL until it is open */
  /* Only for its own thread. Each is NULL while there is none. */
  eddy_scope *scope;
  eddy_http_server *server;
} service_worker;

/* worker.c */

/* Makes a failure the service's, unless it has one already. Does nothing if `status` is none. */
void eddy__service_fail(service *self, int status);

/* Runs `fn` as a task on a new loop. Whatever fails there is the service's failure. */
void eddy__service_run_loop(service *self, const char *name, eddy_fn *fn, void *data);

/* Fails with -EAGAIN. A worker that has started must be joined. */
int eddy__service_worker_start(service *service, service_worker *worker);
void eddy__service_worker_join(service_worker *worker);

/* Has the worker look at the service's order. */
void eddy__service_worker_notify(service_worker *worker);

/* process.c */

void eddy__service_raise_descriptor_limit(void);

/* Returns the signal to dump on, or -1. */
int eddy__service_dump_signal(const eddy_http_main_options *options);

/* Listens on `address`, unless the options or the environment give a socket. */
int eddy__service_listen(const char *address, const eddy_http_main_options *options,
                         eddy_listener **listener);

#endif
