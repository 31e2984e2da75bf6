#include "files.h"

#include <uv.h>

typedef struct reader {
  uv_fs_t request;
  long number;
  int fd;
  char block[BLOCK];
} reader;

static reader readers[IN_FLIGHT];
static long count, started, done;

static void open_next(reader *self);

static void on_close(uv_fs_t *request) {
  BENCH_CHECK(request->result == 0);
  uv_fs_req_cleanup(request);
  done++;
  open_next((reader *)request);
}

static void on_read(uv_fs_t *request) {
  reader *self = (reader *)request;
  check_block(self->block, request->result, self->number);
  uv_fs_req_cleanup(request);
  BENCH_CHECK(uv_fs_close(uv_default_loop(), request, self->fd, on_close) == 0);
}

static void on_open(uv_fs_t *request) {
  reader *self = (reader *)request;
  self->fd = (int)request->result;
  uv_fs_req_cleanup(request);
  uv_buf_t buffer = uv_buf_init(self->block, BLOCK);
  BENCH_CHECK(uv_fs_read(uv_default_loop(), request, self->fd, &buffer, 1, 0, on_read) == 0);
}

static void open_next(reader *self) {
  if (started == count)
    return;
  self->number = started++ % SMALL_FILES;
  BENCH_CHECK(uv_fs_open(uv_default_loop(), &self->request, small_paths[self->number], O_RDONLY, 0,
                         on_open) == 0);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  make_small_files();

  /* This takes effect only with UV_USE_IO_URING=1. */
  BENCH_CHECK(uv_loop_configure(uv_default_loop(), UV_LOOP_USE_IO_URING_SQPOLL) == 0);

  double start = bench_now();
  for (int i = 0; i < IN_FLIGHT; i++)
    open_next(&readers[i]);
  BENCH_CHECK(uv_run(uv_default_loop(), UV_RUN_DEFAULT) == 0 && done == count);
  return bench_report((bench_now() - start) / (double)count);
}
