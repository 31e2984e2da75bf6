/* Reads a file whole, in one request, and prints the milliseconds. Usage: whole PATH SIZE */
#include "bench.h"

#include <uv.h>

static void finish(uv_fs_t *request) { BENCH_CHECK(request->result >= 0); }

static ssize_t await(uv_fs_t *request, int started) {
  BENCH_CHECK(started == 0 && uv_run(request->loop, UV_RUN_DEFAULT) == 0);
  uv_fs_req_cleanup(request);
  return request->result;
}

int main(int argc, char **argv) {
  long size = bench_argument(argc, argv, 2);
  uv_loop_t *loop = uv_default_loop();
  uv_fs_t request;

  double start = bench_now();
  int fd = (int)await(&request, uv_fs_open(loop, &request, argv[1], O_RDONLY, 0, finish));
  await(&request, uv_fs_fstat(loop, &request, fd, finish));
  uv_buf_t contents = uv_buf_init(malloc(request.statbuf.st_size), request.statbuf.st_size);
  BENCH_CHECK(contents.base);
  ssize_t count = await(&request, uv_fs_read(loop, &request, fd, &contents, 1, 0, finish));
  await(&request, uv_fs_close(loop, &request, fd, finish));
  BENCH_CHECK(count == size && contents.base[size - 1] == 'x');
  free(contents.base);
  return bench_report((bench_now() - start) / 1e6);
}
