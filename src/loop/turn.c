/* The turn: its phases, what follows every callback, and the one function that runs a runnable.
 *
 *     timers -> pending -> idle -> prepare -> poll -> check -> immediates -> close -> timers ...
 *
 * Each phase has a queue. Entering a phase moves its queue to `batch`, so that what a callback adds
 * waits for the next turn, and no phase can starve the others. After every callback come the ticks,
 * the microtasks and the unhandled rejections, which have queues too.
 *
 * `phase`, `batch`, `budget` and `in_microtasks` are all that says where the turn stands. None of
 * it is on the C stack, so a run can return between any two callbacks, and the next goes on there.
 *
 * - A queue that holds a runnable has its bit in `marked`. The turn skips the others unseen.
 * - `batch` is empty whenever a phase begins. */
#include "host.h"

#include <eddy/embed.h>

/* Tasks that keep waking each other give way to timers and I/O after this many callbacks. */
enum { PENDING_BUDGET = 512 };

static inline void release_held_context(eddy_loop *loop) {
  eddy_context *held = loop->held;
  loop->held = NULL;
  if (held)
    release_context(held);
}

/* Every callback runs through here. The hold keeps the runnable's scope open for a failure, and for
 * whatever the callback starts after it has closed the runnable. */
static ALWAYS_INLINE void dispatch(eddy_loop *loop, eddy_runnable *runnable, eddy_phase phase) {
  assert(runnable->context && runnable->context->holds + !runnable->referenced > 0);
  eddy_context *outer = loop->context;
  loop->context = loop->held = runnable->context;
  eddy_context_hold(runnable->context);
  eddy_site = runnable->site;
  bool observed = is_observed(loop);
  if (observed)
    eddy__observe_before(loop, runnable, phase);

  int result = runnable->type->run(runnable);

  loop->context = outer;
  if (UNLIKELY(result < 0))
    eddy_context_fail(loop->held ?: &loop->root, eddy_error_take(result), false);
  if (UNLIKELY(eddy__error))
    eddy_error_release(eddy_error_swap(NULL));
  if (observed)
    eddy__observe_after(loop);
  release_held_context(loop);
}

void eddy_runnable_run(eddy_runnable *runnable, eddy_phase phase) {
  eddy_loop *loop = eddy__loop;
  eddy_context *outer_hold = loop->held;
  dispatch(loop, runnable, phase);
  loop->held = outer_hold;
}

void eddy__release_running_context(void) { release_held_context(eddy__loop); }

static inline eddy_runnable *pop_runnable(eddy_link *queue) {
  eddy_link *link = eddy_list_pop(queue);
  return link ? EDDY_RUNNABLE_OF(link) : NULL;
}

/* Picks what follows a callback: all ticks, then all microtasks, again until both are empty, and
 * then unhandled rejections. */
static ALWAYS_INLINE eddy_runnable *next_tick_or_microtask(eddy_loop *loop, eddy_phase *phase) {
  enum { AFTER_CALLBACK = PHASE_BIT(TICKS) | PHASE_BIT(MICROTASKS) | PHASE_BIT(REJECTIONS) };
  if (!(loop->marked & AFTER_CALLBACK) && !loop->engine.pending)
    return NULL;
  eddy_runnable *runnable;
  if (!loop->in_microtasks && (runnable = pop_runnable(&loop->queues[ *phase = EDDY_PHASE_TICKS])))
    return runnable;
  *phase = EDDY_PHASE_MICROTASKS;
  runnable = engine_pending(loop) ? &loop->engine_runnable : pop_runnable(&loop->queues[*phase]);
  loop->in_microtasks = runnable != NULL;
  if (runnable || (runnable = pop_runnable(&loop->queues[ *phase = EDDY_PHASE_TICKS])))
    return runnable;
  runnable = pop_runnable(&loop->queues[ *phase = EDDY_PHASE_REJECTIONS]);
  if (!runnable)
    loop->marked &= ~AFTER_CALLBACK;
  return runnable;
}

static ALWAYS_INLINE eddy_runnable *next_in_phase(eddy_loop *loop) {
  if (loop->phase == EDDY_PHASE_PENDING && loop->budget) {
    loop->budget--;
    return pop_runnable(&loop->batch) ?: pop_runnable(&loop->queues[EDDY_PHASE_PENDING]);
  }
  if (loop->phase == EDDY_PHASE_TIMERS && loop->timers.marked_levels &&
      eddy_list_empty(&loop->batch))
    eddy__wheel_expire(&loop->timers, loop->timers_due_by, &loop->batch);
  return pop_runnable(&loop->batch);
}

/* Runs one callback, and returns true, unless the phase and all that follows it have ended. */
static ALWAYS_INLINE bool run_next(eddy_loop *loop) {
  eddy_phase phase;
  eddy_runnable *runnable = next_tick_or_microtask(loop, &phase);
  if (!runnable) {
    phase = loop->phase;
    runnable = next_in_phase(loop);
  }
  if (runnable)
    dispatch(loop, runnable, phase);
  return runnable;
}

static inline void begin_turn(eddy_loop *loop) {
  /* A loop that never waits must still move the clock by which its runnables' ages are told. */
  enum { TURNS_PER_READING = 64 };
  if (UNLIKELY(++loop->turns % TURNS_PER_READING == 0))
    eddy__count_time(loop, &loop->busy_time);
  if (loop->timers.marked_levels)
    loop->timers_due_by = eddy_now();
}

/* Moves on to the next phase that may have work, and takes the runnables that are ready for it. */
static ALWAYS_INLINE void begin_phase(eddy_loop *loop, bool may_wait) {
  assert(eddy_list_empty(&loop->batch));
  unsigned visited = (loop->marked | PHASE_BIT(POLL)) & (PHASE_BIT(TICKS) - 1);
  unsigned later = loop->phase == EDDY_PHASE_NONE ? 0 : visited & -(2U << loop->phase);
  eddy_phase phase = loop->phase = later ? (eddy_phase)__builtin_ctz(later) : EDDY_PHASE_TIMERS;
  if (phase == EDDY_PHASE_TIMERS)
    begin_turn(loop);
  else if (phase == EDDY_PHASE_PENDING)
    loop->budget = PENDING_BUDGET;
  else if (phase == EDDY_PHASE_POLL)
    eddy__poll(loop, may_wait);
  assert(eddy_list_empty(&loop->queues[phase]) || loop->marked >> phase & 1);
  eddy_list_splice(&loop->batch, &loop->queues[phase]);
  loop->marked &= ~(1U << phase);
}

/* Goes round the phases. As in libuv, a run ends after the timers, so that a turn that waited for
 * a timer also fires it. */
static void run_turns(eddy_loop *loop, eddy_run_mode mode) {
  for (bool turned = false;; begin_phase(loop, mode != EDDY_RUN_NO_WAIT)) {
    while (!loop->stopping && run_next(loop))
      continue;
    if (loop->stopping)
      return;
    if (loop->phase > EDDY_PHASE_TIMERS) {
      turned = true;
    } else if (!loop->active && !eddy_loop_alive(loop)) {
      loop->phase = EDDY_PHASE_NONE;
      return;
    } else if (turned && mode != EDDY_RUN_UNTIL_DONE) {
      return;
    }
  }
}

/* Goes round the same phases for a host. Where an unbroken run would wait, this steps back to just
 * before the poll and returns, so the host's own work takes the place of that wait. */
static void run_slice(eddy_loop *loop, eddy_time budget) {
  eddy_time real_start = eddy_real_now(), virtual_start = loop->virtual_now;
  while (!loop->stopping) {
    bool worked = run_next(loop);
    if (!worked) {
      begin_phase(loop, false);
      if (loop->phase != EDDY_PHASE_POLL)
        continue;
      if (!eddy__has_work_now(loop)) {
        loop->phase = EDDY_PHASE_PREPARE;
        return;
      }
      worked = !eddy_list_empty(&loop->flushers); /* these could go on without any callback */
    }
    if (worked &&
        (eddy_real_now() - real_start >= budget || loop->virtual_now - virtual_start >= budget))
      loop->stopping = true;
  }
}

static int begin_run(eddy_loop *loop) {
  int status = eddy__loop_check(loop);
  if (status < 0)
    return status;
  if (loop->running)
    return eddy_fail(-EBUSY, "a loop cannot be run from one of its own callbacks");
  eddy_error_release(eddy_error_swap(NULL));
  eddy__count_time(loop, loop->turns ? &loop->idle_time : NULL);
  loop->running = true;
  loop->stopping = loop->failure < 0;
  if (loop->host)
    eddy__host_run_begins(loop);
  return 0;
}

static int end_run(eddy_loop *loop) {
  eddy_flush_now();
  eddy__count_time(loop, &loop->busy_time);
  loop->running = false;
  int status = loop->failure < 0 ? loop->failure : eddy_loop_alive(loop);
  loop->failure = 0;
  if (loop->host)
    eddy__host_run_ended(loop);
  return status;
}

int eddy_loop_run(eddy_loop *loop, eddy_run_mode mode) {
  int status = begin_run(loop);
  if (status < 0)
    return status;
  loop->runs_until_done = mode == EDDY_RUN_UNTIL_DONE;
  run_turns(loop, mode);
  loop->runs_until_done = false;
  return end_run(loop);
}

int eddy_loop_run_for(eddy_loop *loop, eddy_time budget) {
  int status = begin_run(loop);
  if (status < 0)
    return status;
  run_slice(loop, budget);
  status = end_run(loop);
  return status >= 0 && eddy__has_work_now(loop) ? EDDY_WORK_READY : status;
}

int eddy_loop_stop(eddy_loop *loop) {
  int status = eddy__loop_check(loop);
  if (status == 0 && loop->running)
    loop->stopping = true;
  return status;
}

bool eddy_loop_alive(const eddy_loop *loop) {
  if (loop->active || !eddy_list_empty(&loop->flushers))
    return true;
  /* Passive runnables count only while they are scheduled. */
  for (eddy_phase phase = EDDY_PHASE_TIMERS; phase < EDDY_PHASE_COUNT; phase++)
    if (any_referenced(&loop->queues[phase]))
      return true;
  return any_referenced(&loop->batch) || engine_pending(loop) ||
         eddy__wheel_any_referenced(&loop->timers);
}

static int run_engine_microtask(eddy_runnable *runnable) {
  const eddy_microtask_engine *engine = &eddy__loop->engine;
  return engine->run(engine->data);
}

void eddy_microtask_engine_set(const eddy_microtask_engine *engine) {
  static const eddy_runnable_type type = {
      .name = "microtask", .run = run_engine_microtask, .passive = true};
  eddy_loop *loop = eddy__loop;
  if (loop->engine_runnable.context)
    eddy_runnable_close(&loop->engine_runnable);
  loop->engine = engine ? *engine : (eddy_microtask_engine){0};
  if (!engine)
    return;
  eddy_runnable_open(&loop->engine_runnable, &type, loop->context);
  eddy_runnable_set_referenced(&loop->engine_runnable, false);
  loop->engine_runnable.internal = true;
  EDDY_LIST_EACH (link, &loop->queues[EDDY_PHASE_MICROTASKS])
    engine->hold_place(engine->data);
}

void eddy_microtask_engine_notify(void) { tell_host(eddy__loop); }

void eddy_microtask_run_next(void) {
  eddy_loop *loop = eddy__loop;
  eddy_runnable *runnable = pop_runnable(&loop->queues[EDDY_PHASE_MICROTASKS]);
  if (runnable)
    eddy_runnable_run(runnable, EDDY_PHASE_MICROTASKS);
}
