#include "pool.h"

#include <eddy/eddy.h>

static int work(void *data) {
  compute();
  return 0;
}

static void submit(void);

static int on_done(int error, eddy_value result, void *data) {
  finished += error == 0;
  submit();
  return 0;
}

static void submit(void) {
  if (unstarted-- > 0)
    BENCH_CHECK(eddy_work_cb(EDDY_LANE_CPU, work, NULL, on_done, NULL) > 0);
}

int main(int argc, char **argv) {
  long count = read_arguments(argc, argv);
  eddy_loop *loop;
  BENCH_CHECK(eddy_loop_new(NULL, &loop) == 0);

  double start = bench_now();
  for (int i = 0; i < IN_FLIGHT; i++)
    submit();
  BENCH_CHECK(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE) == 0);
  double elapsed = bench_now() - start;

  BENCH_CHECK(finished == count);
  return bench_report(elapsed / (double)count);
}
