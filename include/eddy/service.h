/* A whole web service in one call, in libeddy-web. This header brings in all that one needs.
 *
 *     static const eddy_route ROUTES[] = {
 *         {"GET /users/:name", get_user},
 *         {0},
 *     };
 *     int main(void) { return eddy_http_main("127.0.0.1:8080", ROUTES, NULL); }
 *
 * Each loop has a thread of its own, so handlers run on several threads at once. What they share
 * must be constant, or guarded. State that belongs to one loop can be `_Thread_local`. */
#ifndef EDDY_SERVICE_H
#define EDDY_SERVICE_H

#include <eddy/eddy.h>
#include <eddy/events.h>
#include <eddy/http_files.h>
#include <eddy/routes.h>
#include <eddy/websocket.h>

EDDY_BEGIN_DECLS

/* A failure of any of the three functions here ends the service. Each runs in a task. */
typedef struct eddy_http_main_options {
  /* For each loop's server, so `max_connections` counts for each. Its `data` defaults to the one
   * below, and its `listener` must be NULL. */
  eddy_http_options http;
  unsigned loops; /* default: eddy_core_count() */
  /* How long running requests get after a stop signal, and then `teardown`. Default: 25 s. */
  eddy_time grace;
  /* A listening socket to serve instead of the address, which may then be NULL. It is closed in the
   * end, and never shut down, so other processes may have it too. Default: none, which 0 means. */
  int descriptor;
  /* Makes every loop print its dump. The default is SIGUSR1, unless the program handles or ignores
   * that. -1 is none. */
  int dump_signal;
  /* Runs on each loop before any client is accepted. What it starts goes on until `teardown` has
   * returned. A stop cancels it. */
  eddy_fn *setup;
  /* Runs on each loop whose `setup` succeeded, after its last request, however the service ends. */
  eddy_fn *teardown;
  /* Runs once, on the calling thread, when all loops serve. It borrows the address, which has the
   * port that the kernel chose. It is cancelled, with what it started, when the service stops. */
  int (*on_ready)(const eddy_address *address, void *data);
  void *data; /* for those three */
} eddy_http_main_options;

/* Serves `routes` on `address`, with a loop for each core, until SIGTERM or SIGINT. It then takes
 * no more clients, stops each server as eddy_http_server_stop() does, and returns 0.
 *
 * A second signal cancels all handlers, and gives 128 plus its number. If a loop is still stuck a
 * second later, the process exits with that status. After a failure, such as -EADDRINUSE, all loops
 * stop, the first failure is printed, and it returns 1.
 *
 * A socket from systemd's socket activation takes the place of `address`. The process's limit on
 * descriptors is raised as far as it may be. The calling thread must not have a loop. */
int eddy_http_main(const char *address, const eddy_route *routes,
                   const eddy_http_main_options *options);
#define eddy_http_main(...) EDDY_SITED(eddy_http_main, __VA_ARGS__)

EDDY_END_DECLS

#endif
