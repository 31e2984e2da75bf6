#include "files.h"

#include <eddy/eddy.h>

static long count, started, done;

static int read_files(void *data) {
  char block[BLOCK];
  while (started < count) {
    long number = started++ % SMALL_FILES;
    eddy_file *file;
    EDDY_TRY(eddy_file_open(small_paths[number], O_RDONLY, 0, &file));
    check_block(block, eddy_file_read(file, block, BLOCK, 0), number);
    EDDY_TRY(eddy_file_close(file));
    done++;
  }
  return 0;
}

static int app(void *data) {
  double start = bench_now();
  EDDY_SCOPE(scope);
  for (int i = 0; i < IN_FLIGHT; i++)
    EDDY_TRY(eddy_spawn(scope, read_files, NULL));
  EDDY_TRY(eddy_scope_join(scope));
  BENCH_CHECK(done == count);
  return bench_report((bench_now() - start) / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  make_small_files();
  return eddy_main(app, NULL);
}
