/* The loop's state, for the files of this layer. */
#ifndef EDDY_LOOP_LOOP_H
#define EDDY_LOOP_LOOP_H

#include "alloc.h"
#include "coalesce.h"
#include "ids.h"
#include "inbox.h"
#include "private.h"
#include "sys/threads.h"
#include "wheel.h"

#include <eddy/loop.h>
#include <eddy/lowlevel/host.h>
#include <eddy/lowlevel/observer.h>
#include <eddy/stats.h>

#define PHASE_BIT(name) (1U << EDDY_PHASE_##name)

enum { LANE_DETACHED = 2, LANE_COUNT }; /* after those of eddy_lane */

struct eddy_loop {
  /* Where the turn stands. A run can return between any two callbacks, because none of this is on
   * the C stack. */
  eddy_phase phase;
  eddy_link batch;         /* what is left of that phase */
  unsigned budget;         /* callbacks until the pending phase stops taking on more */
  bool in_microtasks;      /* ticks wait until the microtasks are empty */
  eddy_time timers_due_by; /* when the timers phase last began */
  bool running;
  bool runs_until_done;
  bool stopping;   /* stays set after a run that was cut short */
  bool host_waits; /* for its descriptor, between runs */
  int failure;     /* that ends this run */
  eddy_link queues[EDDY_PHASE_COUNT];
  unsigned
      marked; /* PHASE_BIT()s of the queues that may hold a runnable; a turn skips the others */

  eddy_context *context;
  eddy_context *held; /* the running callback's context, on which it has a hold */
  eddy_runnable *running_call;
  size_t active; /* referenced runnables that are not passive */
  uint64_t turns;
  eddy_time recent_time; /* of the real clock; the next two count up to it */
  eddy_time busy_time, idle_time;
  coalescing coalescing;
  eddy_link flushers;
  eddy_link observers;
  eddy_microtask_engine engine;
  eddy_runnable engine_runnable;
  id_table ids;
  allocator memory;

  eddy_context background, root;
  eddy_link resources;
  const close_hooks *close_hooks;
  eddy_context **cancel_tail;    /* of the worklist, while contexts are being cancelled */
  eddy_context *next_to_release; /* see release_parent() */
  bool releasing_parents;
  bool in_hook;

  sys_backend *backend;
  struct host *host;
  sys_reason fallback_reason;
  struct pool_lane *lanes[LANE_COUNT];
  size_t work_in_flight;
  struct loop_state *states;
  eddy_loop_options options;
  eddy_time virtual_now;
  atomic_bool bound;
  inbox inbox;
  wheel timers; /* last, because its slots are large and need no clearing */
};

extern THREAD_LOCAL eddy_loop *eddy__loop;
extern THREAD_LOCAL eddy_error *eddy__error;

/* Fails with -EPERM, for a caller whose thread has no loop. */
int eddy__no_loop(void);

/* Moves `recent_time` to the present, and adds the step to `total`, unless that is NULL. */
void eddy__count_time(eddy_loop *loop, eddy_time *total);

/* Tell the observers. */
COLD void eddy__observe_opening(eddy_loop *loop, const eddy_runnable *runnable);
COLD void eddy__observe_scheduling(eddy_loop *loop, const eddy_runnable *runnable,
                                   eddy_phase phase);
COLD void eddy__observe_before(eddy_loop *loop, const eddy_runnable *runnable, eddy_phase phase);
COLD void eddy__observe_after(eddy_loop *loop);
COLD void eddy__observe_work(eddy_loop *loop, const eddy_runnable *runnable,
                             const eddy_work_span *span);
COLD void eddy__observe_wait(eddy_loop *loop);

static inline bool is_observed(const eddy_loop *loop) {
  return UNLIKELY(!eddy_list_empty(&loop->observers));
}

/* Sets up the background and root contexts. */
void eddy__contexts_init(eddy_loop *loop);

/* Share and give up a context's local values, which may be NULL. */
struct eddy_locals *eddy__locals_retain(struct eddy_locals *locals);
void eddy__locals_release(struct eddy_locals *locals);

/* Gives a failure that no context took to the loop's hook, or else ends the run with it. */
void eddy__report(eddy_loop *loop, eddy_error *error, bool rejection);

/* Collects what the kernel and other threads have ready. If `may_wait`, and nothing is ready, it
 * waits for that or for the next timer. */
void eddy__poll(eddy_loop *loop, bool may_wait);

/* True if the loop would not wait: a callback could run at once, or there is a failure to tell. */
bool eddy__has_work_now(eddy_loop *loop);

/* Ends the pool's threads, except those that are stuck in detached work. */
void eddy__pool_close(eddy_loop *loop);

/* Adds the depths of the pool's lanes to `stats`. */
void eddy__pool_stats(const eddy_loop *loop, eddy_loop_stats *stats);

/* True on a pool thread whose work has been cancelled. */
bool eddy__work_cancelled(void);

/* Returns the local values that this pool thread's work sees, or NULL. */
const struct eddy_locals *eddy__work_locals(void);

static inline void release_context(eddy_context *context) {
  assert(context->holds > 0);
  if (--context->holds == 0)
    context->type->drained(context);
}

static inline bool engine_pending(const eddy_loop *loop) {
  return loop->engine.pending && loop->engine.pending(loop->engine.data);
}

static inline bool any_referenced(const eddy_link *runnables) {
  EDDY_LIST_EACH (link, runnables)
    if (EDDY_RUNNABLE_OF(link)->referenced)
      return true;
  return false;
}

#endif
