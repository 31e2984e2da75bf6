/* What a cancelled await returns. The task that declared a scope gets the cause, its timeout or
 * first failure, so that returning an await's result is enough to pass it on. Everyone else gets
 * only -ECANCELED: the cause is not theirs to handle, and would be reported once for each of
 * them. */
#include "private.h"
#include "scope.h"
#include "task.h"

#include <eddy/lowlevel/steps.h>

int eddy__scope_report_cause(eddy_scope *scope) {
  if (!scope->cause)
    return -ECANCELED;
  scope->cause_reported = true;
  return eddy_rethrow(eddy_error_retain(scope->cause));
}

/* Returns the scope that the task declared and is directly in, or NULL. */
static eddy_scope *own_scope(const eddy_task *task) {
  eddy_scope *scope = task ? task->innermost : NULL;
  return scope && &scope->context == eddy_context_current() ? scope : NULL;
}

THREAD_LOCAL void (*eddy__on_cancelled_await)(const eddy_task *task);

int eddy__explain_cancellation(const eddy_task *task) {
  if (eddy__on_cancelled_await && task)
    eddy__on_cancelled_await(task);
  eddy_scope *scope = own_scope(task);
  return scope ? eddy__scope_report_cause(scope) : -ECANCELED;
}

int eddy_scope_returning(int code) {
  eddy_scope *scope = own_scope(running_task());
  if (!scope || !scope->cause)
    return code;
  if (code == -ECANCELED)
    code = eddy__scope_report_cause(scope);
  scope->cause_returned |= scope->cause_reported && code == eddy_error_code(scope->cause);
  return code;
}

eddy_scope *eddy_one_await_begin(void) {
  eddy_task *task = running_task();
  if (!task)
    return NULL;
  eddy_scope *scope = task->innermost;
  task->innermost = NULL;
  return scope;
}

int64_t eddy_one_await_end(eddy_scope *scope, int64_t result) {
  if (!scope)
    return result;
  scope->owner->innermost = scope;
  return explained(scope->owner, result);
}
