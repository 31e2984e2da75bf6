/* Starting a task in a scope, under the scope's limit. */
#include "scope.h"
#include "task.h"

#include <eddy/local.h>
#include <stdlib.h>
#include <string.h>

typedef struct slot_op {
  eddy_op op;
  eddy_scope *scope;
} slot_op;

static int64_t wait_for_slot(eddy_op *op) {
  eddy_list_push(&((slot_op *)op)->scope->spawners, &op->runnable.link);
  return EDDY_PENDING;
}

/* The slot passes straight to the first waiter, so that no newcomer can take it. */
void eddy__scope_release_slot(eddy_scope *scope) {
  assert(scope->running > 0);
  if (eddy_list_empty(&scope->spawners))
    scope->running--;
  else
    eddy_op_complete(EDDY_OP_OF(scope->spawners.next), 0);
}

static int acquire_slot(eddy_scope *scope) {
  static const eddy_op_type type = {"a scope's limit", sizeof(slot_op), wait_for_slot,
                                    .passive = true};
  if (scope->context.cancelled)
    return -ECANCELED;
  if (!scope->options.limit || scope->running < scope->options.limit) {
    scope->running++;
    return 0;
  }
  if (!running_task())
    return eddy_fail(-EAGAIN, "the scope is at its limit, and only a task can wait for its turn");
  int status = (int)eddy_op_await(&type, &(slot_op){.scope = scope}.op);
  if (status < 0 || !scope->context.cancelled)
    return status;
  eddy__scope_release_slot(scope);
  return -ECANCELED;
}

static int start_in_scope(eddy_scope *scope, eddy_fn *fn, void *data,
                          const eddy_task_options *options, eddy_task **task) {
  if (!scope->context.type) /* EDDY_SCOPE() was used outside a task */
    return eddy__not_in_task("scope");
  if (check_scope(scope) < 0)
    return -EPERM;
  if (scope->ended)
    return eddy_fail(-EINVAL, "the scope has ended");
  eddy_context_hold(&scope->context);
  int status = acquire_slot(scope);
  if (status == 0) {
    status = eddy__task_launch(&scope->context, true, fn, data, options, task);
    if (status < 0)
      eddy__scope_release_slot(scope);
  } else if (scope->context.cancelled && scope->owner && scope->owner == running_task()) {
    status = eddy__scope_report_cause(scope);
    scope->cause_returned = scope->cause_reported;
  }
  eddy_context_release(&scope->context);
  return status == -ECANCELED ? eddy__explain_cancellation(running_task()) : status;
}

int(eddy_task_start)(eddy_scope *scope, eddy_fn *fn, void *data, const eddy_task_options *options,
                     eddy_task **task) {
  static const eddy_task_options defaults;
  eddy_context *context = eddy_context_current();
  if (!context)
    return eddy_fail(-EPERM, "this thread has no loop");
  options = options ?: &defaults;
  if (scope)
    return start_in_scope(scope, fn, data, options, task);
  while (context->type == &eddy__task_context_type)
    context = context->parent;
  if (context->type == &eddy__scope_context_type)
    return start_in_scope((eddy_scope *)context, fn, data, options, task);
  return context->cancelled ? -ECANCELED
                            : eddy__task_launch(context, false, fn, data, options, task);
}

static int do_nothing(void *data) { return 0; }

/* The copy is bound as a task-local value. All that the task starts inherits that, even a task that
 * it spawns into another scope, so the copy lasts as long as any of them. */
int eddy_spawn_copy_named(const char *name, eddy_scope *scope, eddy_fn *fn, const void *data,
                          size_t size, size_t alignment) {
  static const char key;
  void *copy = aligned_alloc(alignment, size);
  if (!copy)
    return -ENOMEM;
  memcpy(copy, data, size);
  eddy_task *task;
  int status = eddy_task_start(scope, fn, copy, &(eddy_task_options){.name = name}, &task);
  if (status < 0) {
    free(copy);
    return status;
  }
  eddy_context *caller = eddy_context_enter(&task->context);
  status = eddy_local_set(&key, eddy_pointer(copy, free));
  eddy_context_enter(caller);
  if (status < 0)
    task->fn = do_nothing;
  eddy_task_release(task);
  return status;
}
