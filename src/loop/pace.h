/* How often the loop wakes for timers. A wake-up costs as much as firing fifty of them, so once
 * they have kept it waking more than once a millisecond, they share one. Sparse timers stay exact.
 */
#ifndef EDDY_LOOP_PACE_H
#define EDDY_LOOP_PACE_H

#include <eddy/base.h>
#include <sys/param.h>

enum {
  PACE = EDDY_MS(1),
  PACE_CREDIT = 16 * PACE, /* for a burst of exact wake-ups */
  SHORT_DELAY = 2 * PACE,
  SHORT_PACE = EDDY_US(50), /* while a timer with such a delay waits */
};

/* Starts out zeroed. */
typedef struct pace {
  eddy_time next_wake;            /* lies in the past while there is credit */
  eddy_time soonest_new_deadline; /* since the last rest */
  eddy_time hurries_until;
} pace;

/* Whether its delay is short is left to the next rest, which reads the clock anyway. */
static inline void pace_note_timer(pace *self, eddy_time deadline) {
  if (deadline < self->soonest_new_deadline)
    self->soonest_new_deadline = deadline;
}

static inline void pace_note_wake(pace *self, eddy_time now) {
  self->next_wake = MIN(MAX(self->next_wake, now - PACE_CREDIT), now) + PACE;
}

/* Returns when to end a rest that begins now, for a deadline that lies ahead. */
static inline eddy_time pace_plan_wake(pace *self, eddy_time deadline, eddy_time now) {
  if (self->soonest_new_deadline < now + SHORT_DELAY)
    self->hurries_until = now + SHORT_DELAY;
  self->soonest_new_deadline = EDDY_FOREVER;
  bool hurries = now < self->hurries_until;
  return MAX(deadline, hurries ? MIN(self->next_wake, now + SHORT_PACE) : self->next_wake);
}

#endif
