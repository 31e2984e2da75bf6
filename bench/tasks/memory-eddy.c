#include "bench.h"

#include <eddy/eddy.h>

static long count, parked;

static int park(void *data) {
  parked++;
  return eddy_sleep(EDDY_FOREVER);
}

static int app(void *data) {
  double before = bench_resident();
  for (long i = 0; i < count; i++)
    EDDY_TRY(eddy_spawn(NULL, park, NULL));
  while (parked < count)
    EDDY_TRY(eddy_yield());
  /* Like its peer, it ends with the tasks still parked. */
  exit(bench_report((bench_resident() - before) / (double)count));
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
