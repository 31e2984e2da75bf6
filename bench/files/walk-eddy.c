/* Counts all that lies below a folder, and prints the time for each. Usage: walk ROOT COUNT */
#include "bench.h"

#include <eddy/eddy.h>

static long count;

static int app(void *root) {
  double start = bench_now();
  BENCH_CHECK(eddy_flow_count(eddy_fs_walk(root, NULL)) == count);
  return bench_report((bench_now() - start) / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 2);
  return eddy_main(app, argv[1]);
}
