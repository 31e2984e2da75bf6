/* How a scope is owned and ended. scope.c explains its states.
 *
 * A scope from EDDY_SCOPE() lies in a task's stack frame. The task joins it, or else
 * eddy_scope_leave() cancels it and waits as the block ends, since its tasks may be using that
 * frame. A scope from eddy_scope_new() is on the heap. Its owner joins it, or closes it without
 * waiting, and it is freed once it has ended.
 *
 * A join is never cut short. Cancelling the joiner cancels the scope, and the wait goes on. */
#include "handle.h"
#include "scope.h"
#include "task.h"

#include <eddy/lowlevel/memory.h>

_Static_assert(sizeof(eddy_scope) <= sizeof(eddy_scope_storage), "a scope must fit its storage");

typedef struct join_op {
  eddy_op op;
  eddy_scope *scope;
} join_op;

static int64_t start_join(eddy_op *op) {
  return eddy__scope_start_join(((join_op *)op)->scope, op);
}

static void cancel_join(eddy_op *op) { eddy__scope_interrupt(((join_op *)op)->scope); }

static void finish_join(eddy_op *op) {
  eddy_scope *scope = ((join_op *)op)->scope;
  if (!scope->ended) { /* the callback form could not start */
    eddy_scope_close(scope);
    return;
  }
  eddy__scope_take_outcome(scope, op);
  if (scope->on_heap)
    eddy_dealloc(scope, sizeof *scope);
}

static const eddy_op_type join_type = {"scope",     sizeof(join_op), start_join,        cancel_join,
                                       finish_join, .passive = true, .must_start = true};

static bool is_inside(const eddy_scope *scope) {
  const eddy_context *context = eddy_context_current();
  while (context && context != &scope->context)
    context = context->parent;
  return context != NULL;
}

static bool was_joined_or_closed(const eddy_scope *scope) {
  return scope->ended || scope->joiner || scope->closing;
}

static void exit_scope(eddy_scope *scope) {
  assert(!scope->on_heap && scope->owner);
  scope->owner->innermost = scope->outer;
  eddy_context_enter(scope->context.parent);
}

int(eddy_scope_join)(eddy_scope *scope) {
  eddy_task *task = running_task();
  if (!task)
    return eddy__not_in_task("scope");
  if (check_scope(scope) < 0)
    return -EPERM;
  if (was_joined_or_closed(scope))
    return eddy_fail(-EINVAL, "the scope has been joined or closed before");
  if (scope->on_heap ? is_inside(scope) : scope->owner != task)
    return eddy_fail(-EINVAL, "a scope is joined by its owner, not by a task in it");
  if (!scope->on_heap) {
    if (eddy_context_current() != &scope->context)
      return eddy_fail(-EINVAL, "a scope inside this one must be joined or left first");
    exit_scope(scope);
  }
  return (int)eddy_op_await(&join_type, &(join_op){.scope = scope}.op);
}

eddy_id(eddy_scope_join_cb)(eddy_scope *scope, eddy_callback *callback, void *data) {
  if (check_scope(scope) < 0)
    return -EPERM;
  if (!scope->on_heap || was_joined_or_closed(scope))
    return eddy_fail(-EINVAL, "only a scope from eddy_scope_new() can be joined so, and only once");
  /* From inside, the join would wait for itself. */
  eddy_context *outer =
      eddy_context_enter(is_inside(scope) ? scope->context.parent : eddy_context_current());
  eddy_id id = eddy_op_submit(&join_type, &(join_op){.scope = scope}.op, callback, data);
  eddy_context_enter(outer);
  return id;
}

int(eddy_scope_new)(const eddy_scope_options *options, eddy_scope **created) {
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "this thread has no loop");
  eddy_scope *scope = eddy_alloc(sizeof *scope);
  if (!scope)
    return -ENOMEM;
  eddy__scope_open(scope, options, NULL);
  scope->on_heap = true;
  *created = scope;
  return 0;
}

/* Returns the failures that no await has reported. A timeout is not among them: an owner that
 * leaves or closes its scope no longer waits for the work. */
static eddy_error *take_unreported(eddy_scope *scope) {
  if (!scope->cause_reported && !scope->timed_out)
    return eddy_error_add(scope->cause, scope->failures);
  eddy_error_release(scope->cause);
  return scope->failures;
}

static int free_closed(eddy_runnable *runnable) {
  eddy_scope *scope = EDDY_CONTAINER(runnable, eddy_scope, finalizer);
  eddy_error *error = take_unreported(scope);
  eddy_runnable_close(runnable);
  eddy_dealloc(scope, sizeof *scope);
  return error ? eddy_rethrow(error) : 0;
}

void eddy_scope_close(eddy_scope *scope) {
  eddy_check_alive(scope);
  static const eddy_runnable_type type = {.name = "scope", .run = free_closed, .passive = true};
  if (!scope)
    return;
  if (!scope->on_heap || was_joined_or_closed(scope)) {
    eddy__raise_misuse(eddy_error_new(-EINVAL, NULL,
                                      "only a scope from eddy_scope_new() can be closed, and only "
                                      "if it was not joined or closed before"));
    return;
  }
  eddy__scope_unlist_unjoined(scope);
  scope->closing = true;
  eddy_runnable_open(&scope->finalizer, &type, scope->context.parent);
  eddy_context_cancel(&scope->context);
  eddy_context_release(&scope->context);
}

eddy_scope *eddy_scope_enter(eddy_scope_storage *storage, const eddy_scope_options *options) {
  eddy_scope *scope = (eddy_scope *)storage;
  eddy_task *task = running_task();
  if (!task) {
    *scope = (eddy_scope){.ended = true};
    return scope;
  }
  eddy__scope_open(scope, options, NULL);
  scope->owner = task;
  scope->outer = task->innermost;
  task->innermost = scope;
  eddy_context_enter(&scope->context);
  return scope;
}

/* True if the function that leaves the scope seems to be returning the scope's cause. Other
 * failures can then be attached to it. A function may well ignore an await's timeout, though, and
 * they would be lost with it. So a timeout counts only if EDDY_TRY() or a spawn has returned it. */
static bool returns_cause(const eddy_scope *scope, const eddy_error *current) {
  if (!scope->cause_reported || (scope->timed_out && !scope->cause_returned))
    return false;
  while (current && current != scope->cause)
    current = eddy_error_cause(current);
  return current && eddy_error_code(current) != -ECANCELED;
}

void eddy_scope_leave(eddy_scope *const *variable) {
  static const eddy_op_type type = {"scope",     sizeof(join_op), start_join,
                                    cancel_join, .passive = true, .must_start = true};
  eddy_scope *scope = *variable;
  if (scope->ended)
    return;
  exit_scope(scope);
  if (scope->context.holds > 1) /* more than the owner's own: work is left */
    eddy_context_cancel(&scope->context);
  eddy_op_await(&type, &(join_op){.scope = scope}.op);

  eddy_error *current = eddy_error_swap(NULL);
  bool returning = returns_cause(scope, current);
  /* The function may be returning the -ECANCELED of an inner scope, which should say why. */
  if (!current && scope->timed_out && !scope->cause_reported)
    current = eddy_error_new(-ECANCELED, eddy_error_retain(scope->cause), "cancelled");
  eddy_error *unreported = take_unreported(scope);
  if (returning)
    current = eddy_error_add(current, unreported);
  else if (unreported)
    eddy_raise(unreported);
  eddy_error_release(eddy_error_swap(current));
}
