#include "bench.h"

#include <eddy/eddy.h>

static long count, limit, running, most_running;

static int double_later(eddy_value *item, eddy_value *result, void *data) {
  if (++running > most_running)
    most_running = running;
  EDDY_TRY(eddy_yield());
  running--;
  result->number = 2 * item->number;
  return 0;
}

static int add(eddy_value *total, eddy_value *item, void *data) {
  total->number += item->number;
  return 0;
}

static int app(void *data) {
  eddy_value total = eddy_number(0);
  eddy_map_options options = {.limit = limit, .unordered = true};
  double start = bench_now();
  eddy_flow *flow =
      eddy_flow_map_concurrent(eddy_flow_range(0, count), double_later, NULL, &options);
  EDDY_TRY(eddy_flow_fold(flow, &total, add, NULL));
  double elapsed = bench_now() - start;

  BENCH_CHECK(total.number == count * (count - 1));
  BENCH_CHECK(most_running == limit);
  return bench_report(elapsed / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  limit = bench_argument(argc, argv, 2);
  return eddy_main(app, NULL);
}
