/* The timers: a hierarchical wheel whose lowest level counts single nanoseconds, so that order is
 * exact. Starting or stopping a timer is one list operation. A timer is only sorted, by moving to
 * a lower level, once its slot comes due, and most are stopped before that. */
#ifndef EDDY_LOOP_WHEEL_H
#define EDDY_LOOP_WHEEL_H

#include <eddy/job.h>

enum { WHEEL_BITS = 6, WHEEL_SLOTS = 1 << WHEEL_BITS, WHEEL_LEVELS = 11, WHEEL_STRANDS = 8 };

/* Stopping a timer only unlinks it, so the two times are bounds and a marked slot may be empty. */
typedef struct wheel_slot {
  eddy_link jobs;
  eddy_time earliest;
  eddy_time latest; /* EDDY_FOREVER unless the jobs are in order */
  /* Once a near slot is out of order, its jobs go to strands, equal deadlines to the same one.
   * Walking a long list is one cache miss after another; walking several lets them overlap. */
  bool has_strands;
  eddy_link strands[WHEEL_STRANDS];
} wheel_slot;

/* Starts out zeroed up to `slots`. A timer's level is that of the highest bit in which its deadline
 * differs from `base`. */
typedef struct wheel {
  eddy_time base;
  uint32_t marked_levels;
  uint64_t marked_slots[WHEEL_LEVELS];
  wheel_slot slots[WHEEL_LEVELS][WHEEL_SLOTS];
} wheel;

/* Adds a job that is in no list, by its `due`. */
void eddy__wheel_add(wheel *wheel, eddy_job *job);

/* Gives a job in the wheel a new deadline and leaves it where it lies, unless it would be found too
 * late there. It moves on once that slot comes due, and so may fall behind a newer job on a tie. */
static inline bool wheel_postpone(wheel *wheel, eddy_job *job, eddy_time deadline) {
  wheel_slot *slot = &wheel->slots[job->wheel_slot / WHEEL_SLOTS][job->wheel_slot % WHEEL_SLOTS];
  if (deadline < slot->earliest)
    return false;
  /* The store's address waits for the job's cache miss, and so can hold up the next restart. */
  if (slot->latest != EDDY_FOREVER)
    slot->latest = EDDY_FOREVER;
  job->due = deadline;
  return true;
}

/* Returns a moment no later than the first deadline, or EDDY_FOREVER if there is no timer. */
eddy_time eddy__wheel_next(wheel *wheel);

/* Appends the first few jobs that are due by `now` to `due`, in order, or none if none is. They are
 * sorted only as they are wanted, and so run while they are still in the cache. */
void eddy__wheel_expire(wheel *wheel, eddy_time now, eddy_link *due);

bool eddy__wheel_any_referenced(const wheel *wheel);

#endif
