#include "files.h"

#include <uv.h>

static uv_fs_t request;
static char block[BLOCK];
static long count, done;
static int fd;

static void on_read(uv_fs_t *finished);

static void read_next(void) {
  uv_buf_t buffer = uv_buf_init(block, BLOCK);
  BENCH_CHECK(
      uv_fs_read(uv_default_loop(), &request, fd, &buffer, 1, done % BLOCKS * BLOCK, on_read) == 0);
}

static void on_read(uv_fs_t *finished) {
  check_block(block, finished->result, done);
  uv_fs_req_cleanup(finished);
  if (++done < count)
    read_next();
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  make_file("large", 0, BLOCKS);
  fd = open("large", O_RDONLY);

  /* This takes effect only with UV_USE_IO_URING=1. */
  BENCH_CHECK(uv_loop_configure(uv_default_loop(), UV_LOOP_USE_IO_URING_SQPOLL) == 0);

  double start = bench_now();
  read_next();
  BENCH_CHECK(uv_run(uv_default_loop(), UV_RUN_DEFAULT) == 0 && done == count);
  return bench_report((bench_now() - start) / (double)count);
}
