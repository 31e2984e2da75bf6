#include "bench.h"

#include <eddy/eddy.h>

static long count, ran;

static int child(void *data) {
  ran++;
  return 0;
}

static int app(void *data) {
  double start = bench_now();
  for (long i = 0; i < count; i++) {
    eddy_task *task;
    EDDY_TRY(eddy_task_start(NULL, child, NULL, NULL, &task));
    EDDY_TRY(eddy_task_join(task));
  }
  double elapsed = bench_now() - start;

  BENCH_CHECK(ran == count);
  return bench_report(elapsed / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
