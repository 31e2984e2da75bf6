#include "runnable.h"
#include "host.h"

#include <eddy/lowlevel/op.h>

void eddy_runnable_open(eddy_runnable *runnable, const eddy_runnable_type *type,
                        eddy_context *context) {
  open_runnable(eddy__loop, runnable, type, context);
}

void eddy_runnable_close(eddy_runnable *runnable) { close_runnable(eddy__loop, runnable); }

void eddy_runnable_schedule(eddy_runnable *runnable, eddy_phase phase) {
  schedule_runnable(eddy__loop, runnable, phase);
}

void eddy_runnable_schedule_at(eddy_runnable *runnable, eddy_time deadline) {
  schedule_runnable_at(eddy__loop, runnable, deadline);
}

void eddy_runnable_schedule_next(eddy_runnable *runnable) {
  eddy_list_remove(&runnable->link);
  eddy_list_push(eddy__loop->batch.next, &runnable->link);
}

void eddy_runnable_cancel(eddy_runnable *runnable) {
  if (runnable->cancelled || !runnable->type->cancel)
    return;
  eddy_runnable_set_referenced(runnable, true);
  runnable->cancelled = true;
  runnable->type->cancel(runnable);
  tell_host(eddy__loop); /* its alarm may have been set for this runnable */
}

void eddy_runnable_set_referenced(eddy_runnable *runnable, bool referenced) {
  if (runnable->referenced == referenced || runnable->cancelled)
    return;
  runnable->referenced = referenced;
  size_t active = !runnable->type->passive;
  if (referenced) {
    eddy__loop->active += active;
    runnable->context->holds++;
  } else {
    eddy__loop->active -= active;
    release_context(runnable->context);
  }
}

const char *eddy_runnable_name(const eddy_runnable *runnable) {
  const eddy_op *op = eddy_runnable_op(runnable);
  return op ? op->type->name : runnable->type->name;
}

const char *eddy_phase_name(eddy_phase phase) {
  static const char *const names[EDDY_PHASE_COUNT] = {
      [EDDY_PHASE_NONE] = "none",
      [EDDY_PHASE_TIMERS] = "timers",
      [EDDY_PHASE_PENDING] = "pending",
      [EDDY_PHASE_IDLE] = "idle",
      [EDDY_PHASE_PREPARE] = "prepare",
      [EDDY_PHASE_POLL] = "poll",
      [EDDY_PHASE_CHECK] = "check",
      [EDDY_PHASE_IMMEDIATES] = "check",
      [EDDY_PHASE_CLOSE] = "close",
      [EDDY_PHASE_TICKS] = "ticks",
      [EDDY_PHASE_MICROTASKS] = "microtasks",
      [EDDY_PHASE_REJECTIONS] = "rejections",
  };
  return names[phase];
}

void eddy_runnable_schedule_background(eddy_runnable *runnable, const eddy_runnable_type *type,
                                       eddy_time delay) {
  eddy_loop *loop = eddy__loop;
  if (loop->options.virtual_time)
    return;
  if (!runnable->context) {
    eddy_runnable_open(runnable, type, &loop->background);
    runnable->internal = runnable->coarse = true;
    eddy_runnable_set_referenced(runnable, false);
  }
  eddy_runnable_schedule_at(runnable, eddy_deadline(delay));
}
