#include "files.h"

#include <eddy/eddy.h>

static int app(void *data) {
  long count = *(long *)data;
  eddy_file *file;
  EDDY_TRY(eddy_file_open("large", O_RDONLY, 0, &file));
  char block[BLOCK];

  double start = bench_now();
  for (long i = 0; i < count; i++)
    check_block(block, eddy_file_read(file, block, BLOCK, i % BLOCKS * BLOCK), i);
  bench_report((bench_now() - start) / (double)count);
  return eddy_file_close(file);
}

int main(int argc, char **argv) {
  long count = bench_argument(argc, argv, 1);
  make_file("large", 0, BLOCKS);
  return eddy_main(app, &count);
}
