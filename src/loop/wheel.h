/* The timers: a hierarchical wheel whose lowest level counts single nanoseconds, so that order is
 * exact. Starting or stopping a timer is one list operation, and most are stopped before they fire.
 *
 * Each level has 64 slots, and a slot is 64 times as wide as one of the level below. A timer's
 * level is that of the highest bit in which its deadline differs from `base`, the time up to which
 * the wheel has turned. So every timer of a lower level is due before any of a higher one, and the
 * first marked slot holds the next timer.
 *
 * When that slot comes due, `base` moves up to it, and its timers *cascade*: they are added anew,
 * and so land on lower levels. A slot whose timers arrived in order, as those with equal delays do,
 * is skipped past that and runs as it is. */
#ifndef EDDY_LOOP_WHEEL_H
#define EDDY_LOOP_WHEEL_H

#include <eddy/lowlevel/runnable.h>

enum { WHEEL_BITS = 6, WHEEL_SLOTS = 1 << WHEEL_BITS, WHEEL_LEVELS = 11 };

/* Stopping a timer only unlinks it, so the two times are bounds and a marked slot may be empty. */
typedef struct wheel_slot {
  eddy_link runnables;
  eddy_time earliest;
  eddy_time latest; /* EDDY_FOREVER unless the runnables are in order */
} wheel_slot;

/* Starts out zeroed up to `slots`. A slot means nothing unless its bit is marked. */
typedef struct wheel {
  eddy_time base;
  uint32_t marked_levels;
  uint64_t marked_slots[WHEEL_LEVELS];
  wheel_slot slots[WHEEL_LEVELS][WHEEL_SLOTS];
} wheel;

/* Adds a runnable that is in no list, by its `due`. */
void eddy__wheel_add(wheel *wheel, eddy_runnable *runnable);

/* Gives a runnable in the wheel a new deadline and leaves it where it lies, unless it would be
 * found too late there. It moves on once that slot comes due, and so may fall behind a newer
 * runnable on a tie. */
static inline bool wheel_postpone(wheel *wheel, eddy_runnable *runnable, eddy_time deadline) {
  wheel_slot *slot =
      &wheel->slots[runnable->wheel_slot / WHEEL_SLOTS][runnable->wheel_slot % WHEEL_SLOTS];
  if (deadline < slot->earliest)
    return false;
  /* The store's address waits for the runnable's cache miss, and so can hold up the next restart.
   */
  if (slot->latest != EDDY_FOREVER)
    slot->latest = EDDY_FOREVER;
  runnable->due = deadline;
  return true;
}

/* Returns a moment no later than the first deadline, or EDDY_FOREVER if there is no timer. */
eddy_time eddy__wheel_next(wheel *wheel);

/* Appends the first few runnables that are due by `now` to `due`, in order, or none if none is.
 * They are sorted only as they are wanted, and so run while they are still in the cache. */
void eddy__wheel_expire(wheel *wheel, eddy_time now, eddy_link *due);

bool eddy__wheel_any_referenced(const wheel *wheel);

#endif
