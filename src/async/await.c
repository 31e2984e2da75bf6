/* The task form of an operation, and the simplest operations: yielding and sleeping. */
#include "loop/private.h"
#include "private.h"
#include "task.h"

int eddy__not_in_task(const char *what) {
  if (eddy__fiber)
    return eddy_fail(-EPERM, "%s: a generator is synchronous and cannot await; use a flow", what);
  return eddy_fail(-EPERM, "%s: only a task can await; spawn one, or use the callback form", what);
}

static inline void prepare_to_suspend(eddy_task *task, eddy_runnable *awaited) {
  task->error = eddy_error_swap(NULL);
  task->awaited = awaited;
}

static inline void prepare_to_resume(eddy_task *task) {
  /* The task holds its scopes itself, and may end them in this run. */
  eddy__release_running_context();
  if (task->error)
    eddy_rethrow(task->error);
  task->error = NULL;
  task->awaited = NULL;
}

/* The operation ends on this side of the switch, so that both sides can make a tail call. */
static int wake_task(eddy_runnable *runnable) {
  eddy_op *op = (eddy_op *)runnable;
  eddy_task *task = op->data;
  prepare_to_resume(task);
  return resume_task(task, explained(task, eddy__op_end(op)));
}

static const eddy_runnable_type await_types[] = {
    {"await", wake_task, eddy__op_cancel_runnable, .passive = false},
    {"await", wake_task, eddy__op_cancel_runnable, .passive = true},
};

int64_t eddy_op_await(const eddy_op_type *type, eddy_op *op) {
  eddy_task *task = running_task();
  if (!task)
    return eddy__op_refuse(op, type, eddy__not_in_task(type->name));
  if (eddy_cancelled() && !type->must_start)
    return explained(task, eddy__op_refuse(op, type, -ECANCELED));
  op->data = task;
  if (eddy__op_begin(op, type, &await_types[type->passive]) != EDDY_PENDING) {
    if (--task->budget)
      return explained(task, eddy__op_end(op));
    /* The result is kept, and the task goes on after the loop has polled. */
    eddy_runnable_schedule(&op->runnable, EDDY_PHASE_POLL);
  }
  prepare_to_suspend(task, &op->runnable);
  return fiber_suspend(&task->fiber, 0);
}

static int end_yield(eddy_runnable *runnable) {
  eddy_task *task = EDDY_CONTAINER(runnable, eddy_task, turn);
  bool cancelled = runnable->context->cancelled;
  prepare_to_resume(task);
  eddy_runnable_close(runnable);
  return resume_task(task, cancelled ? eddy__explain_cancellation(task) : 0);
}

int(eddy_yield)(void) {
  static const eddy_runnable_type type = {.name = "yield", .run = end_yield, .passive = true};
  eddy_task *task = running_task();
  if (!task)
    return eddy__not_in_task(type.name);
  eddy_context *context = eddy_context_current();
  if (context->cancelled)
    return eddy__explain_cancellation(task);
  eddy_runnable_open(&task->turn, &type, context);
  eddy_runnable_schedule(&task->turn, EDDY_PHASE_PENDING);
  prepare_to_suspend(task, &task->turn);
  return fiber_suspend_int(&task->fiber, 0);
}

eddy_task *eddy__runnable_task(const eddy_runnable *runnable) {
  if (runnable->type->run == wake_task)
    return ((const eddy_op *)runnable)->data;
  if (runnable->type->run == end_yield || runnable->type == &eddy__task_start_type)
    return EDDY_CONTAINER(runnable, eddy_task, turn);
  return NULL;
}

static int64_t start_checkpoint(eddy_op *op) { return 0; }

static inline void give_way(eddy_task *task) {
  static const eddy_op_type type = {"checkpoint", sizeof(eddy_op), start_checkpoint,
                                    .passive = true};
  if (task->budget > 1)
    task->budget--;
  else if (!eddy_cancelled())
    eddy_op_await(&type, &(eddy_op){0});
}

void eddy__task_give_way(void) { give_way(running_task()); }

int eddy_checkpoint(void) {
  eddy_task *task = running_task();
  if (task)
    give_way(task);
  return eddy_cancelled() ? eddy__explain_cancellation(task) : 0;
}

typedef struct sleep_op {
  eddy_op op;
  eddy_time deadline;
} sleep_op;

static int64_t start_sleep(eddy_op *op) {
  eddy_time deadline = ((sleep_op *)op)->deadline;
  if (deadline != EDDY_FOREVER)
    eddy_runnable_schedule_at(&op->runnable, deadline);
  return EDDY_PENDING;
}

/* A sleep without end keeps nothing alive: only another runnable can end it. */
static const eddy_op_type *sleep_type(eddy_time deadline) {
  static const eddy_op_type types[] = {
      {"sleep", sizeof(sleep_op), start_sleep, .phase = EDDY_PHASE_PENDING},
      {"sleep", sizeof(sleep_op), start_sleep, .passive = true},
  };
  return &types[deadline == EDDY_FOREVER];
}

int(eddy_sleep)(eddy_time delay) {
  sleep_op sleep = {.deadline = eddy_deadline(delay)};
  return (int)eddy_op_await(sleep_type(sleep.deadline), &sleep.op);
}

eddy_id(eddy_sleep_cb)(eddy_time delay, eddy_callback *callback, void *data) {
  sleep_op sleep = {.deadline = eddy_deadline(delay)};
  return eddy_op_submit(sleep_type(sleep.deadline), &sleep.op, callback, data);
}
