/* Keeps one request in flight on each connection, checks every answer, and prints the server's CPU
 * for each message that it wrote. Usage: load PORT SERVER_PID CONNECTIONS COPIES REQUESTS
 *
 * A load that makes a system call for each send and receive is slower than the servers. They then
 * fill the time with smaller batches, and every figure is the load's own. This one has io_uring
 * batch them. */
#include "bench.h"
#include "echo.h"

#include <eddy/eddy.h>
#include <string.h>

static char address[32];
static long connections, copies, requests, unsent;
static clockid_t server_cpu;

static int ask(void *server) {
  long message[MESSAGE_SIZE / sizeof(long)] = {0};
  while ((message[0] = unsent--) > 0) {
    const char *answer;
    EDDY_TRY(eddy_write(server, message, MESSAGE_SIZE));
    BENCH_CHECK(eddy_peek(server, copies * MESSAGE_SIZE, &answer) == copies * MESSAGE_SIZE);
    for (long i = 0; i < copies; i++)
      BENCH_CHECK(memcmp(answer + i * MESSAGE_SIZE, message, MESSAGE_SIZE) == 0);
    eddy_stream_consume(server, copies * MESSAGE_SIZE);
  }
  return 0;
}

static int exchange(eddy_stream **all, long count) {
  EDDY_SCOPE(scope);
  unsent = count;
  for (long i = 0; i < connections; i++)
    EDDY_TRY(eddy_spawn(scope, ask, all[i]));
  return eddy_scope_join(scope);
}

static int app(void *streams) {
  eddy_stream **all = streams;
  for (long i = 0; i < connections; i++)
    EDDY_TRY(eddy_connect(address, NULL, &all[i]));
  EDDY_TRY(exchange(all, 2 * connections)); /* to warm up */
  double before = bench_clock(server_cpu);
  EDDY_TRY(exchange(all, requests));
  double used = bench_clock(server_cpu) - before;
  /* A reset leaves no socket waiting out its time, to slow the next contestant. */
  for (long i = 0; i < connections; i++)
    eddy_stream_reset(all[i]);
  return bench_report(used / (double)(requests * copies));
}

int main(int argc, char **argv) {
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  BENCH_CHECK(clock_getcpuclockid((pid_t)bench_argument(argc, argv, 2), &server_cpu) == 0);
  connections = bench_argument(argc, argv, 3);
  copies = bench_argument(argc, argv, 4);
  requests = bench_argument(argc, argv, 5);
  eddy_stream **all = calloc(connections, sizeof(eddy_stream *));
  BENCH_CHECK(all && requests >= connections);
  int status = eddy_main(app, all);
  free(all);
  return status;
}
