#include "timers.h"

#include <ev.h>

static struct ev_loop *loop;
static ev_timer *timers;

static void on_timer(struct ev_loop *from, ev_timer *timer, int events) { fired++; }

static void start_timer(long index, unsigned milliseconds) {
  ev_timer *timer = &timers[index];
  ev_timer_init(timer, on_timer, milliseconds * 1e-3, 0);
  ev_timer_start(loop, timer);
}

static void stop_timer(long index) { ev_timer_stop(loop, &timers[index]); }

static void restart_timer(long index, unsigned milliseconds) {
  if (exact)
    ev_now_update(loop);
  timers[index].repeat = milliseconds * 1e-3;
  ev_timer_again(loop, &timers[index]);
  timers[index].repeat = 0;
}

static void turn_loop(void) { ev_run(loop, EVRUN_NOWAIT); }

static void run_loop(void) { BENCH_CHECK(ev_run(loop, 0) == 0); }

int main(int argc, char **argv) {
  long count = bench_argument(argc, argv, 2);
  timers = calloc(count, sizeof *timers);
  loop = ev_default_loop(0);
  BENCH_CHECK(timers && loop);
  return measure_timers(argv[1], count);
}
