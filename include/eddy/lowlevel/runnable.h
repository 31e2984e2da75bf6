/* Runnables: what the loop queues and runs. op.h is built on them, and is easier for what has a
 * result.
 *
 * Every timer, tick, request, promise handler and waiting task is a runnable, embedded in its
 * owner's memory. So each has a context and a creation site, can be cancelled, and runs through one
 * dispatch function. Everything here needs a loop on the calling thread. */
#ifndef EDDY_LOWLEVEL_RUNNABLE_H
#define EDDY_LOWLEVEL_RUNNABLE_H

#include <eddy/lowlevel/context.h>

EDDY_BEGIN_DECLS

typedef struct eddy_runnable eddy_runnable;

typedef struct eddy_runnable_type {
  const char *name;
  /* Runs the runnable, which has left its queue and is still open. Returns as an eddy_fn does. */
  int (*run)(eddy_runnable *runnable);
  /* Asks the runnable to end soon, at most once. It may close or schedule the runnable, but calls
   * no user callback. If NULL, the runnable cannot be cancelled. */
  void (*cancel)(eddy_runnable *runnable);
  /* A passive runnable waits for something inside the loop, such as a promise. Its scope waits for
   * it, but it keeps the loop alive only while it is scheduled. */
  bool passive;
} eddy_runnable_type;

/* Embed it, and treat the fields as read-only, except as noted. */
struct eddy_runnable {
  eddy_link link; /* the owner may put this in a wait list while the runnable is not scheduled */
  /* If `timed`, its deadline. If not, when it was opened, by a real clock that the loop reads after
   * each wait and every few turns. An owner that keeps a deadline itself may set both. */
  eddy_time due;
  const eddy_runnable_type *type;
  uint32_t slot;       /* of its id, or 0 */
  uint16_t wheel_slot; /* where it lies while it is among the timers */
  bool referenced;
  bool cancelled : 1;
  bool timed : 1;
  bool internal : 1;     /* the owner may set this, to keep its machinery out of dumps and traces */
  bool coarse : 1;       /* the owner may set this, if being a millisecond late does no harm */
  eddy_context *context; /* NULL once closed */
  const char *site;      /* the owner may set a better one */
  eddy_link member;      /* in the list of its context */
};

/* The runnable whose `link` this is. */
#define EDDY_RUNNABLE_OF(pointer) EDDY_CONTAINER(pointer, eddy_runnable, link)

/* Opens `runnable` in `context`, referenced, with the present site. The memory must stay in place
 * until it is closed. If the context is already cancelled, the runnable is not told: check first.
 */
void eddy_runnable_open(eddy_runnable *runnable, const eddy_runnable_type *type,
                        eddy_context *context);

/* Takes an open runnable out of its queue or wait list and its context, and ends its id. */
void eddy_runnable_close(eddy_runnable *runnable);

/* Moves an open runnable from wherever it waits to the end of a phase's queue. */
void eddy_runnable_schedule(eddy_runnable *runnable, eddy_phase phase);

/* Moves an open runnable from wherever it waits to the timers, to run no sooner than `deadline`. */
void eddy_runnable_schedule_at(eddy_runnable *runnable, eddy_time deadline);

/* Schedules background work, such as giving memory back, to run after `delay`. A `runnable` that is
 * zeroed or closed is first opened as internal and unreferenced, in the background. In virtual time
 * it stays closed, since the clock would jump to it at a moment that the program cannot foresee. */
void eddy_runnable_schedule_background(eddy_runnable *runnable, const eddy_runnable_type *type,
                                       eddy_time delay);

/* Moves an open runnable from wherever it waits to the head of the phase being visited, so that
 * only ticks and microtasks run before it. Only inside a callback. */
void eddy_runnable_schedule_next(eddy_runnable *runnable);

/* Runs an open runnable that is in no queue now, inside the caller, as a callback of `phase`. It is
 * for a script engine's own callbacks, so that observers see them. Not from a task. */
void eddy_runnable_run(eddy_runnable *runnable, eddy_phase phase);

/* Takes an open runnable out of its queue, wait list or the timers. */
static inline void eddy_runnable_unschedule(eddy_runnable *runnable) {
  eddy_list_remove(&runnable->link);
}

/* Calls the runnable's cancel function, unless that was done before. The runnable becomes
 * referenced, so that its scope waits for it to end. */
void eddy_runnable_cancel(eddy_runnable *runnable);

/* Says whether the loop and the runnable's scope wait for an open runnable. */
void eddy_runnable_set_referenced(eddy_runnable *runnable, bool referenced);

/* Returns the id of an open runnable, giving it one if need be. Fails with -ENOMEM. */
eddy_id eddy_runnable_id(eddy_runnable *runnable);

/* Returns the open runnable that `id` names, or NULL. */
eddy_runnable *eddy_runnable_find(eddy_id id);

/* Returns what the runnable is, such as "timer" or "read". */
const char *eddy_runnable_name(const eddy_runnable *runnable);

/* Returns the name of a phase, such as "poll". */
const char *eddy_phase_name(eddy_phase phase);

EDDY_END_DECLS

#endif
