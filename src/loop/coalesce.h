/* Timer coalescing: how often the loop wakes for timers.
 *
 * A wake-up costs as much as firing fifty timers. So once they have kept the loop waking more than
 * once a millisecond, they share one wake-up a millisecond. It is a token bucket: sparse timers,
 * and short bursts, stay exact. */
#ifndef EDDY_LOOP_COALESCE_H
#define EDDY_LOOP_COALESCE_H

#include "../sys/macros.h"

#include <eddy/base.h>

enum {
  WAKE_INTERVAL = EDDY_MS(1),
  WAKE_CREDIT = 16 * WAKE_INTERVAL, /* for a burst of exact wake-ups */
  /* A millisecond would be a large error in a delay this short, so it gets a shorter interval. */
  SHORT_DELAY = 2 * WAKE_INTERVAL,
  SHORT_WAKE_INTERVAL = EDDY_US(50),
};

/* Starts out zeroed. */
typedef struct coalescing {
  eddy_time next_wake;            /* lies in the past while there is credit */
  eddy_time soonest_new_deadline; /* since the last wait */
  eddy_time short_delay_until;    /* a timer with a short delay may be waiting until then */
} coalescing;

/* Records a new timer's deadline. The next wait, which reads the clock anyway, sees whether the
 * delay was short. */
static inline void coalesce_note_timer(coalescing *self, eddy_time deadline) {
  if (deadline < self->soonest_new_deadline)
    self->soonest_new_deadline = deadline;
}

static inline void coalesce_note_wake(coalescing *self, eddy_time now) {
  self->next_wake = MIN(MAX(self->next_wake, now - WAKE_CREDIT), now) + WAKE_INTERVAL;
}

/* Returns when to end a wait that begins now, for a deadline that lies ahead. */
static inline eddy_time coalesce_plan_wake(coalescing *self, eddy_time deadline, eddy_time now) {
  if (self->soonest_new_deadline < now + SHORT_DELAY)
    self->short_delay_until = now + SHORT_DELAY;
  self->soonest_new_deadline = EDDY_FOREVER;
  eddy_time earliest = self->next_wake;
  if (now < self->short_delay_until)
    earliest = MIN(earliest, now + SHORT_WAKE_INTERVAL);
  return MAX(deadline, earliest);
}

#endif
