#include "bench.h"

#include <uv.h>

static long count, started, done;

static void run_next(uv_handle_t *free_handle);

static void on_ended(uv_process_t *process, int64_t status, int signal) {
  BENCH_CHECK(status == 0 && signal == 0);
  done++;
  uv_close((uv_handle_t *)process, run_next);
}

static void run_next(uv_handle_t *free_handle) {
  static char *argv[] = {"/bin/true", NULL};
  static uv_stdio_container_t stdio[] = {
      {UV_INHERIT_FD, {.fd = 0}}, {UV_INHERIT_FD, {.fd = 1}}, {UV_INHERIT_FD, {.fd = 2}}};
  uv_process_options_t options = {on_ended, argv[0], argv, .stdio_count = 3, .stdio = stdio};
  if (started++ < count)
    BENCH_CHECK(uv_spawn(uv_default_loop(), (uv_process_t *)free_handle, &options) == 0);
  else
    free(free_handle);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  long at_once = bench_argument(argc, argv, 2);

  double start = bench_now();
  for (long i = 0; i < at_once; i++)
    run_next(malloc(sizeof(uv_process_t)));
  BENCH_CHECK(uv_run(uv_default_loop(), UV_RUN_DEFAULT) == 0 && done == count);
  return bench_report((bench_now() - start) / (double)count);
}
