/* Reads a file whole, and prints the milliseconds. Usage: whole PATH SIZE */
#include "bench.h"

#include <eddy/eddy.h>

static size_t size;

static int app(void *path) {
  eddy_contents *contents;
  double start = bench_now();
  EDDY_TRY(eddy_read_file(path, &contents));
  BENCH_CHECK(contents->size == size && contents->data[size - 1] == 'x');
  free(contents);
  return bench_report((bench_now() - start) / 1e6);
}

int main(int argc, char **argv) {
  size = bench_argument(argc, argv, 2);
  return eddy_main(app, argv[1]);
}
