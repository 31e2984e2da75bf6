/* The timer rows, over three functions that each contestant defines.
 *
 *   churn COUNT   time to start COUNT timers of up to a minute, and then stop them all
 *   fire COUNT    CPU to fire COUNT timers that were started with delays of up to 200 ms
 *
 * The peers' timers lie in one array, their cheapest home. Like eddy's, its pages are first touched
 * while the timers start. */
#ifndef BENCH_TIMERS_H
#define BENCH_TIMERS_H

#include "bench.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static void start_timer(long index, unsigned milliseconds);
static void stop_timer(long index);
static void run_loop(void);

static long fired;

static int measure_timers(const char *mode, long count) {
  bool churn = strcmp(mode, "churn") == 0;
  uint64_t longest = churn ? 60000 : 200;
  uint64_t random = 1;

  double start = bench_now();
  for (long i = 0; i < count; i++) {
    random = random * 6364136223846793005U + 1442695040888963407U;
    start_timer(i, 1 + (unsigned)((random >> 32) * longest >> 32));
  }
  if (churn) {
    for (long i = 0; i < count; i++)
      stop_timer(i);
  }
  double churning = bench_now() - start;

  start = bench_cpu();
  run_loop();
  double firing = bench_cpu() - start;

  BENCH_CHECK(fired == (churn ? 0 : count));
  return bench_report((churn ? churning : firing) / (double)count);
}

#endif
