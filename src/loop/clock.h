/* Deadlines, without a reading of the clock for each of a burst.
 *
 * Reading the clock waits for every earlier load, so it costs more than all else in starting a
 * timer. The processor's cycle counter does not wait. It cannot tell the time, but it can show that
 * hardly any has passed since the last reading, and so give a moment that is not yet over. */
#ifndef EDDY_LOOP_CLOCK_H
#define EDDY_LOOP_CLOCK_H

#include <eddy/base.h>

/* Starts out zeroed. */
typedef struct burst_clock {
  uint64_t cycles;   /* just before the reading */
  uint64_t lifetime; /* of the reading, in cycles; 0 if the counter is too slow to be of use */
  eddy_time reading;
  eddy_time latest; /* that was given out */
} burst_clock;

/* A reading serves for BURST_CYCLES. At a gigahertz or more, they take under half the slack. */
enum { BURST_CYCLES = 4096 };
#define BURST_SLACK EDDY_US(10)

/* Shorter delays are exact. */
#define SHORTEST_WITH_SLACK EDDY_MS(100)

static inline uint64_t cycle_count(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return 0;
#endif
}

/* Reads the real clock, and returns the time. */
eddy_time eddy__burst_clock_renew(burst_clock *clock, uint64_t cycles);

/* Returns a moment from now to about BURST_SLACK later, and later than any that it gave before. */
static inline eddy_time now_or_just_after(burst_clock *clock) {
  uint64_t cycles = cycle_count();
  eddy_time moment = cycles - clock->cycles < clock->lifetime
                         ? clock->reading + BURST_SLACK
                         : eddy__burst_clock_renew(clock, cycles);
  return clock->latest = moment > clock->latest ? moment : clock->latest + 1;
}

#endif
