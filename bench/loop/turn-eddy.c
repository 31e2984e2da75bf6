#include "bench.h"

#include <eddy/eddy.h>

static long remaining;

static int step(void *data) {
  if (--remaining > 0)
    BENCH_CHECK(eddy_immediate(step, NULL) > 0);
  return 0;
}

int main(int argc, char **argv) {
  long count = remaining = bench_argument(argc, argv, 1);
  eddy_loop *loop;
  BENCH_CHECK(eddy_loop_new(NULL, &loop) == 0);

  double start = bench_now();
  BENCH_CHECK(eddy_immediate(step, NULL) > 0);
  BENCH_CHECK(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE) == 0);
  double elapsed = bench_now() - start;

  BENCH_CHECK(remaining == 0);
  return bench_report(elapsed / (double)count);
}
