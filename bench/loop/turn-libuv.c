/* One idle handle is libuv's cheapest way to run once a turn. Node's immediates also need a check
 * handle and a queue. */
#include "bench.h"

#include <uv.h>

static long remaining;

static void step(uv_idle_t *idle) {
  if (--remaining == 0)
    uv_idle_stop(idle);
}

int main(int argc, char **argv) {
  long count = remaining = bench_argument(argc, argv, 1);
  uv_loop_t *loop = uv_default_loop();
  uv_idle_t idle;
  BENCH_CHECK(uv_idle_init(loop, &idle) == 0);

  double start = bench_now();
  BENCH_CHECK(uv_idle_start(&idle, step) == 0);
  BENCH_CHECK(uv_run(loop, UV_RUN_DEFAULT) == 0);
  double elapsed = bench_now() - start;

  BENCH_CHECK(remaining == 0);
  return bench_report(elapsed / (double)count);
}
