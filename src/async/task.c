/* A task's life: its start, its end, and the handle that outlives it.
 *
 *     new --> started (running or suspended) --> returned --> closed --> freed
 *
 * - New: `wakeup` is scheduled, and the task has no stack yet. An eager task skips this. One that
 *   can get no stack goes straight to returned, with -ENOMEM.
 * - Started: it has a stack. await.c suspends and resumes it.
 * - Returned: its stack is back in the pool, and its slot under the scope's limit is free. A
 *   failure goes to exactly one place: to the joiner, or else into the handle for a later join, or
 *   else to the scope.
 * - Closed: the timers, requests and subtasks that it started have ended too, so its context has
 *   drained. Only now does its scope stop waiting for it.
 * - It is freed once it is closed and its handle, if it had one, has been joined or released.
 *
 * A subtask is one that eddy starts directly below another task, as for eddy_async(). Cancelling
 * the parent cancels it. */
#include "task.h"
#include "handle.h"
#include "private.h"
#include "scope.h"

#include <eddy/lowlevel/memory.h>

static void free_if_unused(eddy_task *task) {
  if (task->closed && !task->has_handle)
    eddy_dealloc(task, sizeof *task);
}

static void task_drained(eddy_context *context) {
  eddy_task *task = (eddy_task *)context;
  assert(task->returned && !task->closed);
  eddy_context_close(context);
  task->closed = true;
  free_if_unused(task);
}

const eddy_context_type eddy__task_context_type = {.name = "task", .drained = task_drained};

/* Keeps the outcome, with the current error if that belongs to it. */
static void set_outcome(eddy_task *task, int result) {
  task->result = result;
  if (result < 0 && !(result == -ECANCELED && task->context.cancelled))
    task->error = eddy_error_take(result);
}

/* True for a task that has returned and has no handle. Nobody can cancel it apart from its scope
 * any more, so its subtasks can do without it as their parent. Otherwise async functions that each
 * start the next would keep all their ancestors in memory. */
static bool can_be_bypassed(eddy_context *context) {
  const eddy_task *task = eddy__context_task(context);
  return task && task->returned && !task->has_handle && !context->cancelled;
}

static eddy_context *nearest_needed(eddy_context *context) {
  while (can_be_bypassed(context))
    context = context->parent;
  return context;
}

static void reparent_subtasks(eddy_context *context) {
  eddy_context *new_parent = nearest_needed(context);
  for (eddy_link *link = context->children.next, *next; link != &context->children; link = next) {
    next = link->next;
    eddy_context *child = EDDY_CONTAINER(link, eddy_context, sibling);
    if (eddy__context_task(child))
      eddy__context_move_up(child, new_parent);
  }
}

/* Frees the handle, and passes on a failure that it still holds. */
static void drop_handle(eddy_task *task) {
  assert(task->has_handle && !task->joiner);
  eddy_error *error = task->returned ? task->error : NULL;
  if (task->is_unjoined)
    eddy__unjoined_close(&task->unjoined);
  task->has_handle = false;
  free_if_unused(task);
  if (error)
    eddy_raise(error);
}

static void report_forgotten(eddy_resource *resource) {
  eddy_task *task = EDDY_CONTAINER(resource, eddy_task, unjoined.resource);
  eddy_site = task->fiber.site;
  task->error =
      eddy_error_new(task->result, task->error,
                     "task \"%s\" failed, and was never joined or released", task->fiber.name);
  drop_handle(task);
}

static int64_t end_task(fiber *fiber) {
  eddy_task *task = EDDY_CONTAINER(fiber, eddy_task, fiber);
  assert(!task->returned);
  task->returned = true;
  if (task->joiner) {
    eddy_op_complete(task->joiner, 0);
  } else if (task->error && task->has_handle) {
    task->is_unjoined = true;
    eddy__unjoined_open(&task->unjoined, "failed task", task->fiber.site, task->error,
                        report_forgotten);
  } else if (task->error) {
    eddy_context_fail(&task->context, task->error, false);
  }
  if (task->counted)
    eddy__scope_release_slot((eddy_scope *)task->context.parent);
  if (!eddy_list_empty(&task->context.children) && can_be_bypassed(&task->context))
    reparent_subtasks(&task->context);
  eddy_context_release(&task->context);
  return 0;
}

static void run_body(fiber *fiber) {
  eddy_task *task = EDDY_CONTAINER(fiber, eddy_task, fiber);
  eddy_fn *fn = task->fn;
  void *data = task->data;
  task->started = true;
  task->innermost = NULL;
  task->awaited = NULL;
  set_outcome(task, fn(data));
}

static int prepare(eddy_task *task) {
  static const fiber_type type = {run_body, end_task};
  return eddy__fiber_prepare(&task->fiber, task->fiber.system.stack.size, &type);
}

/* The stack is only taken now, so a burst of short tasks shares one. */
static int run_first(eddy_runnable *runnable) {
  eddy_task *task = EDDY_CONTAINER(runnable, eddy_task, wakeup);
  eddy_runnable_close(runnable);
  int status = prepare(task);
  if (status == 0)
    return resume_task(task, 0);
  set_outcome(task, status);
  return (int)end_task(&task->fiber);
}

const eddy_runnable_type eddy__task_start_type = {
    .name = "start", .run = run_first, .passive = true};

static void run_eagerly(eddy_task *task) {
  const char *site = eddy_site;
  eddy_context *outer = eddy_context_enter(&task->context);
  eddy_error *error = eddy_error_swap(NULL);
  resume_task(task, 0);
  eddy_error_release(eddy_error_swap(error));
  eddy_context_enter(outer);
  eddy_site = site;
}

int eddy__task_launch(eddy_context *parent, bool counted, eddy_fn *fn, void *data,
                      const eddy_task_options *options, eddy_task **handle) {
  eddy_task *task = eddy_alloc(sizeof *task);
  if (!task)
    return -ENOMEM;
  task->fiber.system.stack.size = options->stack_size;
  task->fiber.is_task = true;
  if (options->eager && prepare(task) < 0) {
    eddy_dealloc(task, sizeof *task);
    return -ENOMEM;
  }
  task->fiber.name = options->name ?: "task";
  task->fiber.site = eddy_site;
  task->fn = fn;
  task->data = data;
  task->counted = counted;
  task->joiner = NULL;
  task->guards = NULL;
  task->error = NULL;
  task->has_handle = handle != NULL;
  task->started = task->returned = task->closed = task->is_unjoined = false;
  eddy_context_open(&task->context, &eddy__task_context_type, nearest_needed(parent),
                    (eddy_context_options){0});
  if (handle)
    *handle = task;
  if (options->eager) {
    run_eagerly(task);
  } else {
    eddy_runnable_open(&task->wakeup, &eddy__task_start_type, &task->context);
    eddy_runnable_schedule(&task->wakeup, EDDY_PHASE_PENDING);
  }
  return 0;
}

static int check_task(const eddy_task *task) {
  return eddy__loop_check_tag(EDDY_ALIVE(task)->context.loop_tag);
}

int eddy_task_cancel(eddy_task *task) {
  int status = check_task(task);
  if (status == 0 && !task->closed)
    eddy_context_cancel(&task->context);
  return status;
}

/* A task that has also ended may be gone, and then only a memory checker is sure to notice. */
static int check_handle(const eddy_task *task) {
  if (check_task(task) < 0)
    return -EPERM;
  if (!task->has_handle)
    return eddy_fail(-EINVAL, "the task was joined or released before, or started with no handle");
  return task->joiner ? eddy_fail(-EINVAL, "the task is already being joined") : 0;
}

void eddy_task_release(eddy_task *task) {
  if (!task)
    return;
  int status = check_handle(task);
  if (status == 0)
    drop_handle(task);
  else
    eddy__raise_misuse(eddy_error_take(status));
}

typedef struct join_op {
  eddy_op op;
  eddy_task *task;
} join_op;

static int64_t start_join(eddy_op *op) {
  eddy_task *task = ((join_op *)op)->task;
  assert(task->has_handle && !task->joiner);
  task->joiner = op;
  return task->returned ? 0 : EDDY_PENDING;
}

/* The join still waits: the task may be using what is in the joiner's frame. */
static void cancel_join(eddy_op *op) { eddy_task_cancel(((join_op *)op)->task); }

static void finish_join(eddy_op *op) {
  eddy_task *task = ((join_op *)op)->task;
  if (op->result == 0) {
    op->result = task->result;
    op->error = task->error;
    task->error = NULL;
  }
  task->joiner = NULL;
  drop_handle(task);
}

static const eddy_op_type join_type = {"join",      sizeof(join_op), start_join,        cancel_join,
                                       finish_join, .passive = true, .must_start = true};

int(eddy_task_join)(eddy_task *task) {
  eddy_task *self = running_task();
  if (!self)
    return eddy__not_in_task("join");
  if (task == self)
    return eddy_fail(-EDEADLK, "task \"%s\" cannot join itself", task->fiber.name);
  return check_handle(task) ?: (int)eddy_op_await(&join_type, &(join_op){.task = task}.op);
}

eddy_id(eddy_task_join_cb)(eddy_task *task, eddy_callback *callback, void *data) {
  return check_handle(task)
             ?: eddy_op_submit(&join_type, &(join_op){.task = task}.op, callback, data);
}

eddy_task *eddy_task_current(void) { return running_task(); }

eddy_task *eddy__context_task(eddy_context *context) {
  return context->type == &eddy__task_context_type ? (eddy_task *)context : NULL;
}

const eddy_runnable *eddy__task_awaited(const eddy_task *task) {
  if (EDDY_ALIVE(task)->started)
    return task->awaited;
  return task->returned ? NULL : &task->wakeup;
}

bool eddy__task_returned(const eddy_task *task) { return EDDY_ALIVE(task)->returned; }

const char *eddy__task_site(const eddy_task *task) { return EDDY_ALIVE(task)->fiber.site; }

const char *eddy_task_name(const eddy_task *task) { return EDDY_ALIVE(task)->fiber.name; }
