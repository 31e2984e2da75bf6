/* Timers, immediates, ticks, microtasks and watchers are all one thing: a call for later. */
#include "runnable.h"

#include <eddy/timer.h>

typedef struct call {
  eddy_runnable runnable;
  eddy_fn *fn;
  void *data;
  eddy_drop *drop;
  eddy_time period[]; /* only an interval has room for it */
} call;

typedef struct call_type {
  eddy_runnable_type runnable;
  eddy_phase phase;
  bool repeats;
} call_type;

static const call_type *type_of(const call *call) { return (const call_type *)call->runnable.type; }

static bool is_interval(const call_type *type) {
  return type->repeats && type->phase == EDDY_PHASE_TIMERS;
}

static size_t size_of(const call_type *type) {
  return sizeof(call) + (is_interval(type) ? sizeof(eddy_time) : 0);
}

static inline void end_call(call *call) {
  eddy_loop *loop = eddy__loop;
  /* The drop may be the last use of the scope's memory, so the scope stays open for it. */
  eddy_context *context = call->runnable.context;
  eddy_context_hold(context);
  close_runnable(loop, &call->runnable);
  if (call->drop)
    call->drop(call->data);
  return_block(&loop->memory, call, size_of(type_of(call)));
  release_context(context);
}

static eddy_time next_on_grid(const call *call) {
  eddy_time late = eddy_now() - call->runnable.due, step, next;
  if (__builtin_mul_overflow(late / *call->period + 1, *call->period, &step) ||
      __builtin_add_overflow(call->runnable.due, step, &next))
    return EDDY_FOREVER;
  return next;
}

static int run_call(eddy_runnable *runnable) {
  call *call = (struct call *)runnable;
  eddy_loop *loop = eddy__loop;
  loop->running_call = runnable;
  int result = call->fn(call->data);
  loop->running_call = NULL;
  bool restarted = !eddy_list_empty(&runnable->link);
  if (runnable->cancelled || (!restarted && !type_of(call)->repeats))
    end_call(call);
  else if (!restarted && is_interval(type_of(call)))
    eddy_runnable_schedule_at(runnable, next_on_grid(call));
  else if (!restarted)
    eddy_runnable_schedule(runnable, type_of(call)->phase);
  return result;
}

static void cancel_call(eddy_runnable *runnable) {
  if (runnable != eddy__loop->running_call)
    end_call((call *)runnable);
}

#define CALL_TYPE(name, phase, repeats)                                                            \
  { {name, run_call, cancel_call, false}, EDDY_PHASE_##phase, repeats }
static const call_type timer_type = CALL_TYPE("timer", TIMERS, false);
static const call_type interval_type = CALL_TYPE("interval", TIMERS, true);
static const call_type immediate_type = CALL_TYPE("immediate", IMMEDIATES, false);
static const call_type tick_type = CALL_TYPE("tick", TICKS, false);
static const call_type microtask_type = CALL_TYPE("microtask", MICROTASKS, false);
static const call_type idle_type = CALL_TYPE("idle watcher", IDLE, true);
static const call_type prepare_type = CALL_TYPE("prepare watcher", PREPARE, true);
static const call_type check_type = CALL_TYPE("check watcher", CHECK, true);

static ALWAYS_INLINE eddy_id start_call(const call_type *type, eddy_fn *fn, void *data,
                                        eddy_time deadline, eddy_time period) {
  eddy_loop *loop = eddy__loop;
  if (UNLIKELY(!loop))
    return eddy__no_loop();
  if (loop->context->cancelled)
    return -ECANCELED;
  call *call = take_block(&loop->memory, size_of(type));
  if (!call)
    return -ENOMEM;
  open_runnable(loop, &call->runnable, &type->runnable, loop->context);
  call->fn = fn;
  call->data = data;
  call->drop = NULL;
  if (period)
    *call->period = period;
  eddy_id id = id_of(&loop->ids, &call->runnable);
  if (id < 0)
    end_call(call);
  else if (type->phase == EDDY_PHASE_TIMERS)
    schedule_runnable_at(loop, &call->runnable, deadline);
  else
    schedule_runnable(loop, &call->runnable, type->phase);
  return id;
}

eddy_id(eddy_timeout)(eddy_time delay, eddy_fn *fn, void *data) {
  return start_call(&timer_type, fn, data, eddy_deadline(delay), 0);
}

eddy_id(eddy_timeout_at)(eddy_time deadline, eddy_fn *fn, void *data) {
  return start_call(&timer_type, fn, data, deadline, 0);
}

eddy_id(eddy_interval)(eddy_time period, eddy_fn *fn, void *data) {
  if (period <= 0)
    return eddy_fail(-EINVAL, "an interval's period must be positive");
  return start_call(&interval_type, fn, data, eddy_deadline(period), period);
}

eddy_id(eddy_immediate)(eddy_fn *fn, void *data) {
  return start_call(&immediate_type, fn, data, 0, 0);
}

eddy_id(eddy_next_tick)(eddy_fn *fn, void *data) { return start_call(&tick_type, fn, data, 0, 0); }

eddy_id(eddy_microtask)(eddy_fn *fn, void *data) {
  return start_call(&microtask_type, fn, data, 0, 0);
}

eddy_id(eddy_watch_idle)(eddy_fn *fn, void *data) { return start_call(&idle_type, fn, data, 0, 0); }

eddy_id(eddy_watch_prepare)(eddy_fn *fn, void *data) {
  return start_call(&prepare_type, fn, data, 0, 0);
}

eddy_id(eddy_watch_check)(eddy_fn *fn, void *data) {
  return start_call(&check_type, fn, data, 0, 0);
}

static call *find_call(eddy_id id) {
  eddy_runnable *runnable = eddy__loop ? runnable_of(&eddy__loop->ids, id) : NULL;
  return runnable && runnable->type->run == run_call && !runnable->cancelled ? (call *)runnable
                                                                             : NULL;
}

int eddy_timer_restart_at(eddy_id id, eddy_time deadline) {
  eddy_loop *loop = eddy__loop;
  call *call = find_call(id);
  if (!call || type_of(call)->phase != EDDY_PHASE_TIMERS)
    return -ENOENT;
  /* On the real clock a restart has no set place in a tie, so the timer need not move. */
  bool may_stay = call->runnable.due > loop->timers_due_by && deadline > loop->timers_due_by &&
                  !loop->options.virtual_time && !is_observed(loop);
  if (may_stay && wheel_postpone(&loop->timers, &call->runnable, deadline))
    coalesce_note_timer(&loop->coalescing, deadline);
  else
    eddy_runnable_schedule_at(&call->runnable, deadline);
  return 0;
}

int eddy_timer_restart(eddy_id id, eddy_time delay) {
  return eddy_timer_restart_at(id, eddy_deadline(delay));
}

int eddy_own_data(eddy_id id, eddy_drop *drop) {
  call *call = find_call(id);
  if (!call)
    return -ENOENT;
  call->drop = drop;
  return 0;
}
