#include "timers.h"

#include <uv.h>

static uv_loop_t *loop;
static uv_timer_t *timers;

static void on_timer(uv_timer_t *timer) { fired++; }

static void start_timer(long index, unsigned milliseconds) {
  uv_timer_init(loop, &timers[index]);
  BENCH_CHECK(uv_timer_start(&timers[index], on_timer, milliseconds, 0) == 0);
}

static void stop_timer(long index) { uv_timer_stop(&timers[index]); }

static void restart_timer(long index, unsigned milliseconds) {
  if (exact)
    uv_update_time(loop);
  BENCH_CHECK(uv_timer_start(&timers[index], on_timer, milliseconds, 0) == 0);
}

static void turn_loop(void) { uv_run(loop, UV_RUN_NOWAIT); }

static void run_loop(void) { BENCH_CHECK(uv_run(loop, UV_RUN_DEFAULT) == 0); }

int main(int argc, char **argv) {
  long count = bench_argument(argc, argv, 2);
  timers = calloc(count, sizeof *timers);
  loop = uv_default_loop();
  BENCH_CHECK(timers && loop);
  return measure_timers(argv[1], count);
}
