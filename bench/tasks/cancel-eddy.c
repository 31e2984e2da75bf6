#include "bench.h"

#include <eddy/eddy.h>

static long count, parked, cancelled;

static int park(void *data) {
  parked++;
  cancelled += eddy_sleep(EDDY_FOREVER) == -ECANCELED;
  return 0;
}

static int app(void *data) {
  eddy_scope *scope;
  EDDY_TRY(eddy_scope_new(NULL, &scope));
  for (long i = 0; i < count; i++)
    EDDY_TRY(eddy_spawn(scope, park, NULL));
  while (parked < count)
    EDDY_TRY(eddy_yield());

  double start = bench_now();
  EDDY_TRY(eddy_scope_cancel(scope));
  EDDY_TRY(eddy_scope_join(scope));
  double elapsed = bench_now() - start;

  BENCH_CHECK(cancelled == count);
  return bench_report(elapsed / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
