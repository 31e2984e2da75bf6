/* What a loop counts at all times. inspect.h builds its metrics on this. */
#ifndef EDDY_STATS_H
#define EDDY_STATS_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

typedef struct eddy_lane_stats {
  size_t in_flight; /* pieces of work that wait, run, or are on their way back */
  unsigned threads;
  unsigned busy; /* of the threads */
} eddy_lane_stats;

typedef struct eddy_loop_stats {
  uint64_t turns;
  /* Real time since the first run. Idle is the time asleep in the kernel, or between runs. */
  eddy_time busy, idle;
  size_t ready[EDDY_PHASE_COUNT]; /* callbacks in each queue */
  eddy_lane_stats cpu, blocking;  /* name lookups count as blocking */
} eddy_loop_stats;

/* Returns the figures of this thread's loop, which it must have. Takes time in proportion to the
 * number of callbacks that are ready. */
eddy_loop_stats eddy_stats(void);

EDDY_END_DECLS

#endif
