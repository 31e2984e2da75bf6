/* The timer rows, over five functions that each contestant defines.
 *
 *   churn COUNT   time to start COUNT timers of up to a minute, and then stop them all
 *   fire COUNT    CPU to fire COUNT timers that were started with delays of up to 200 ms
 *   restart COUNT time for COUNT restarts of a tenth as many timers, 64 to a turn of the loop.
 *                 Each counts from the time that its turn began, as the peers' do by default.
 *   exact COUNT   the same, but each counts from its own moment, so that none can fire early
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
static void restart_timer(long index, unsigned milliseconds);
static void run_loop(void);
static void turn_loop(void);

static long fired;
static bool exact;

static uint64_t random_below(uint64_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 32) * limit >> 32;
}

/* As in a server, each connection has one timer, for whichever stage it has reached. */
static int measure_restarts(long count) {
  enum { A_TURN = 64, STAGES = 4 };
  static const unsigned delays[STAGES] = {30000, 60000, 75000, 300000};
  long connections = count / 10;
  for (long i = 0; i < connections; i++)
    start_timer(i, delays[random_below(STAGES)]);
  turn_loop();

  double start = bench_now();
  for (long i = 1; i <= count; i++) {
    long connection = (long)random_below(connections);
    restart_timer(connection, delays[random_below(STAGES)]);
    if (i % A_TURN == 0)
      turn_loop();
  }
  double elapsed = bench_now() - start;

  BENCH_CHECK(fired == 0);
  for (long i = 0; i < connections; i++)
    restart_timer(i, 1);
  run_loop();
  BENCH_CHECK(fired == connections);
  return bench_report(elapsed / (double)count);
}

static int measure_timers(const char *mode, long count) {
  exact = strcmp(mode, "exact") == 0;
  if (exact || strcmp(mode, "restart") == 0)
    return measure_restarts(count);
  bool churn = strcmp(mode, "churn") == 0;
  uint64_t longest = churn ? 60000 : 200;

  double start = bench_now();
  for (long i = 0; i < count; i++)
    start_timer(i, 1 + (unsigned)random_below(longest));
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
