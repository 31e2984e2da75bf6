#include "bench.h"

#include <eddy/eddy.h>

static long count;

static int increment(eddy_value *value, eddy_value *result, void *data) {
  *result = eddy_number(value->number + 1);
  return 0;
}

static int app(void *data) {
  double start = bench_now();
  eddy_promise *chain = eddy_resolved(eddy_number(0));
  for (long i = 0; i < count; i++)
    chain = eddy_then(chain, increment, NULL);
  eddy_value total;
  EDDY_TRY(eddy_await(chain, &total));
  double elapsed = bench_now() - start;

  BENCH_CHECK(total.number == count);
  return bench_report(elapsed / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
