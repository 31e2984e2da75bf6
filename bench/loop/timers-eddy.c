#include "timers.h"

#include <eddy/eddy.h>

static eddy_loop *loop;
static eddy_id *timers;
static eddy_time turn_time;

static int on_timer(void *data) {
  fired++;
  return 0;
}

static void start_timer(long index, unsigned milliseconds) {
  timers[index] = eddy_timeout(EDDY_MS(milliseconds), on_timer, NULL);
  BENCH_CHECK(timers[index] > 0);
}

static void stop_timer(long index) { BENCH_CHECK(eddy_cancel(timers[index]) == 0); }

static void restart_timer(long index, unsigned milliseconds) {
  eddy_time delay = EDDY_MS(milliseconds);
  BENCH_CHECK((exact ? eddy_timer_restart(timers[index], delay)
                     : eddy_timer_restart_at(timers[index], turn_time + delay)) == 0);
}

static void turn_loop(void) {
  BENCH_CHECK(eddy_loop_run(loop, EDDY_RUN_NO_WAIT) >= 0);
  turn_time = eddy_now();
}

static void run_loop(void) { BENCH_CHECK(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE) == 0); }

int main(int argc, char **argv) {
  long count = bench_argument(argc, argv, 2);
  timers = calloc(count, sizeof *timers);
  BENCH_CHECK(timers && eddy_loop_new(NULL, &loop) == 0);
  return measure_timers(argv[1], count);
}
