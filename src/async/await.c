/* Awaiting: how a task waits for an operation. Also the simplest ones, yielding and sleeping.
 *
 * Every call that may suspend, such as eddy_read(), puts an operation in its own stack frame and
 * passes it to eddy_op_await(). That starts it. If the result is ready, it returns at once. If not,
 * it suspends the task. When the operation completes, the loop runs wake_task(), which ends the
 * operation and resumes the task with its result. A task awaits one thing at a time,
 * `task->awaited`, and only that thing resumes it.
 *
 * Cancellation neither resumes a task nor unwinds its stack. It makes the operation complete
 * sooner:
 *
 * 1. eddy_task_cancel(), eddy_scope_cancel(), a timeout or a sibling's failure calls
 *    eddy_context_cancel() (loop/context.c). That marks the context and those below it as
 *    cancelled, and cancels each runnable in them. The awaited operation is one.
 * 2. That calls the `cancel` function of the operation's type (loop/op.c). One that waits inside
 *    the loop, such as a sleep, completes with -ECANCELED at once. One that the kernel or a pool
 *    thread is working on is only asked to stop, and the task stays suspended until it has.
 *    Otherwise they could write to a buffer in a frame that has returned. (A stream's read
 *    lends the kernel no buffer, so it completes at once too: see io/stream/read.c.)
 * 3. The operation completes as any does: with -ECANCELED, or with its result if it was too late to
 *    stop. wake_task() resumes the task with that.
 * 4. If the task itself declared the scope that was cancelled, explained() replaces -ECANCELED with
 *    the reason: the scope's timeout or first failure (cause.c).
 * 5. The mark stays. Each later await sees it and fails without starting, so the task returns
 *    through its own error paths. The exception is an operation that has `must_start`, such as a
 *    close or a join: it starts, and is cancelled at once if it has to wait.
 *
 * A task whose results are always ready would never let the loop poll. So each ready result costs
 * one from the task's budget, and the await that uses it up suspends all the same. */
#include "loop/private.h"
#include "private.h"
#include "task.h"

int eddy__not_in_task(const char *what) {
  if (eddy__fiber)
    return eddy_fail(-EPERM, "%s: a generator is synchronous and cannot await; use a flow", what);
  return eddy_fail(-EPERM, "%s: only a task can await; spawn one, or use the callback form", what);
}

static inline void prepare_to_suspend(eddy_task *task, eddy_runnable *awaited) {
  assert(!task->awaited && !task->error);
  task->error = eddy_error_swap(NULL);
  task->awaited = awaited;
}

static inline void prepare_to_resume(eddy_task *task) {
  /* The loop holds a runnable's context while it runs. Here that may be a scope which the task is
   * about to join, and the join would wait for that hold. The task has a hold of its own. */
  eddy__release_running_context();
  if (task->error)
    eddy_rethrow(task->error);
  task->error = NULL;
  task->awaited = NULL;
}

/* The operation is ended here rather than in the task, so that both sides of the switch can make a
 * tail call. */
static int wake_task(eddy_runnable *runnable) {
  eddy_op *op = (eddy_op *)runnable;
  eddy_task *task = op->data;
  assert(task->awaited == runnable);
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
  eddy_task *task = EDDY_CONTAINER(runnable, eddy_task, wakeup);
  assert(task->awaited == runnable);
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
  eddy_runnable_open(&task->wakeup, &type, context);
  eddy_runnable_schedule(&task->wakeup, EDDY_PHASE_PENDING);
  prepare_to_suspend(task, &task->wakeup);
  return fiber_suspend_int(&task->fiber, 0);
}

eddy_task *eddy__runnable_task(const eddy_runnable *runnable) {
  if (runnable->type->run == wake_task)
    return ((const eddy_op *)runnable)->data;
  if (runnable->type->run == end_yield || runnable->type == &eddy__task_start_type)
    return EDDY_CONTAINER(runnable, eddy_task, wakeup);
  return NULL;
}

static int64_t start_checkpoint(eddy_op *op) { return 0; }

static inline void spend_budget(eddy_task *task) {
  static const eddy_op_type type = {"checkpoint", sizeof(eddy_op), start_checkpoint,
                                    .passive = true};
  if (task->budget > 1)
    task->budget--;
  else if (!eddy_cancelled())
    eddy_op_await(&type, &(eddy_op){0});
}

void eddy__task_spend_budget(void) { spend_budget(running_task()); }

int eddy_checkpoint(void) {
  eddy_task *task = running_task();
  if (task)
    spend_budget(task);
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

/* A sleep without end does not keep the loop alive, since only other work can cancel it. */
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
