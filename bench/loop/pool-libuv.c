#include "pool.h"

#include <uv.h>

static uv_loop_t *loop;
static uv_work_t requests[IN_FLIGHT];

static void work(uv_work_t *request) { compute(); }

static void submit(uv_work_t *request);

static void on_done(uv_work_t *request, int status) {
  finished += status == 0;
  submit(request);
}

static void submit(uv_work_t *request) {
  if (unstarted-- > 0)
    BENCH_CHECK(uv_queue_work(loop, request, work, on_done) == 0);
}

int main(int argc, char **argv) {
  long count = read_arguments(argc, argv);
  loop = uv_default_loop();

  double start = bench_now();
  for (int i = 0; i < IN_FLIGHT; i++)
    submit(&requests[i]);
  BENCH_CHECK(uv_run(loop, UV_RUN_DEFAULT) == 0);
  double elapsed = bench_now() - start;

  BENCH_CHECK(finished == count);
  return bench_report(elapsed / (double)count);
}
