/* The life of a runnable. Its steps are inline here, since every callback goes through them.
 *
 *     closed --open--> open --schedule--> scheduled --the turn takes it--> running
 *                       ^                                                     |
 *                       +-----------------------------------------------------+
 *
 * Its owner closes it, from any state, and may do so while it runs.
 *
 * - It is open exactly while `context` is set, and then it is in that context's `runnables`. That
 *   is how cancelling a context finds it.
 * - `link` is in at most one list: a phase's queue, the timer wheel, or a wait list of its owner's.
 * - While it is open and referenced, it has one hold on its context, so that its scope waits for
 *   it. Unless it is passive, it also counts in the loop's `active`, so that the loop does. */
#ifndef EDDY_LOOP_RUNNABLE_H
#define EDDY_LOOP_RUNNABLE_H

#include "loop.h"

static inline void open_runnable(eddy_loop *loop, eddy_runnable *runnable,
                                 const eddy_runnable_type *type, eddy_context *context) {
  eddy_list_init(&runnable->link);
  runnable->due = loop->recent_time;
  runnable->type = type;
  runnable->context = context;
  runnable->site = eddy_site;
  runnable->slot = 0;
  runnable->referenced = true;
  runnable->cancelled = runnable->timed = runnable->internal = runnable->coarse = false;
  eddy_list_push(&context->runnables, &runnable->member);
  context->holds++;
  loop->active += !type->passive;
  if (is_observed(loop))
    eddy__observe_opening(loop, runnable);
}

static inline void close_runnable(eddy_loop *loop, eddy_runnable *runnable) {
  eddy_context *context = runnable->context;
  assert(context);
  if (!eddy_list_empty(&runnable->link))
    eddy_list_remove(&runnable->link);
  eddy_list_remove(&runnable->member);
  runnable->context = NULL;
  if (runnable->slot)
    release_id(&loop->ids, runnable->slot);
  if (runnable->referenced) {
    assert(loop->active > 0 || runnable->type->passive);
    loop->active -= !runnable->type->passive;
    release_context(context);
  }
}

static inline void schedule_runnable(eddy_loop *loop, eddy_runnable *runnable, eddy_phase phase) {
  assert(runnable->context && phase > EDDY_PHASE_NONE && phase < EDDY_PHASE_COUNT);
  if (!eddy_list_empty(&runnable->link))
    eddy_list_remove(&runnable->link);
  eddy_list_push(&loop->queues[phase], &runnable->link);
  loop->marked |= 1U << phase;
  if (is_observed(loop))
    eddy__observe_scheduling(loop, runnable, phase);
  if (phase == EDDY_PHASE_MICROTASKS && loop->engine.hold_place)
    loop->engine.hold_place(loop->engine.data);
}

static inline void schedule_runnable_at(eddy_loop *loop, eddy_runnable *runnable,
                                        eddy_time deadline) {
  assert(runnable->context);
  runnable->due = deadline;
  runnable->timed = true;
  /* In the wheel it would join a timers phase that is under way, perhaps again and again. */
  if (deadline <= loop->timers_due_by && loop->phase == EDDY_PHASE_TIMERS) {
    schedule_runnable(loop, runnable, EDDY_PHASE_TIMERS);
    return;
  }
  if (!eddy_list_empty(&runnable->link))
    eddy_list_remove(&runnable->link);
  eddy__wheel_add(&loop->timers, runnable);
  if (!runnable->coarse)
    coalesce_note_timer(&loop->coalescing, deadline);
  if (is_observed(loop))
    eddy__observe_scheduling(loop, runnable, EDDY_PHASE_TIMERS);
}

#endif
