#include "bench.h"

#include <eddy/eddy.h>

static long count;

static int triple(eddy_value *item, eddy_value *result, void *data) {
  result->number = 3 * item->number;
  return 0;
}

static int is_even(eddy_value *item, void *data) { return item->number % 2 == 0; }

static int add(eddy_value *total, eddy_value *item, void *data) {
  total->number += item->number;
  return 0;
}

static int app(void *data) {
  eddy_value total = eddy_number(0);
  double start = bench_now();
  eddy_flow *flow = eddy_flow_range(0, count);
  flow = eddy_flow_map(flow, triple, NULL);
  flow = eddy_flow_filter(flow, is_even, NULL);
  EDDY_TRY(eddy_flow_fold(flow, &total, add, NULL));
  double elapsed = bench_now() - start;

  long evens = (count + 1) / 2;
  BENCH_CHECK(total.number == 3 * evens * (evens - 1));
  return bench_report(elapsed / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
