#include "bench.h"

#include <eddy/eddy.h>
#include <pthread.h>

static long count, received;

static int receive(void *number) {
  BENCH_CHECK((intptr_t)number == received++);
  return 0;
}

static void *produce(void *port) {
  /* A copy, because `count` shares a cache line with what the other thread writes. */
  for (intptr_t i = 0, end = count; i < end; i++)
    BENCH_CHECK(eddy_post(port, receive, (void *)i) == 0);
  eddy_port_release(port);
  return NULL;
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  eddy_loop *loop;
  eddy_port *port;
  BENCH_CHECK(eddy_loop_new(NULL, &loop) == 0 && eddy_port_open(&port) > 0);

  double start = bench_now();
  pthread_t producer;
  BENCH_CHECK(pthread_create(&producer, NULL, produce, port) == 0);
  BENCH_CHECK(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE) == 0);
  double elapsed = bench_now() - start;

  BENCH_CHECK(pthread_join(producer, NULL) == 0 && received == count);
  return bench_report(elapsed / (double)count);
}
