/* What every scope does: it takes failures, keeps a deadline, and ends after all that is in it.
 *
 *     open --join or close--> ending --its last work ends--> ended
 *
 * A scope is a context (loop/context.c), which drains when its last hold is released. Each task and
 * request inside has a hold. So has the scope's owner, until it joins or closes the scope (join.c):
 * a scope that is merely empty for a moment does not end. An ended scope has no tasks, nobody
 * waiting for its limit, and no deadline.
 *
 * Before it ends, a scope can be cancelled once: by its first failure, by its deadline, by its
 * owner, or from outside. In the first two cases `cause` keeps the reason. All other failures
 * gather in `failures`. Each is passed on once: by the join or, if there is none, to the enclosing
 * scope, unless an await has given it to the owner already (cause.c). */
#include "scope.h"
#include "handle.h"
#include "private.h"

#include <eddy/lowlevel/memory.h>

static void close_forgotten(eddy_resource *resource) {
  eddy_scope_close(EDDY_CONTAINER(resource, eddy_scope, unjoined.resource));
}

void eddy__scope_unlist_unjoined(eddy_scope *scope) {
  if (scope->is_unjoined)
    eddy__unjoined_close(&scope->unjoined);
  scope->is_unjoined = false;
}

static void record(eddy_scope *scope, eddy_error *error) {
  assert(!scope->ended);
  if (scope->on_heap && !scope->is_unjoined && !scope->joiner && !scope->closing) {
    scope->is_unjoined = true;
    eddy__unjoined_open(&scope->unjoined, "failed scope", scope->context.site, error,
                        close_forgotten);
  }
  if (scope->cause || scope->options.supervise)
    scope->failures = eddy_error_add(scope->failures, error);
  else
    scope->cause = error;
  if (!scope->options.supervise)
    eddy_context_cancel(&scope->context);
}

/* A call of `on_error`. It runs later and in the parent's context, since a failure can arrive where
 * no user code may run, and the scope may be cancelled. */
typedef struct handler_call {
  eddy_runnable runnable;
  eddy_scope *scope;
  eddy_error *error;
} handler_call;

static int call_handler(eddy_runnable *runnable) {
  handler_call *self = (handler_call *)runnable;
  eddy_scope *scope = self->scope;
  eddy_error *error = eddy_error_offer(self->error, scope->options.on_error, scope->options.data);
  eddy_runnable_close(runnable);
  eddy_dealloc(self, sizeof *self);
  if (error)
    record(scope, error);
  eddy_context_release(&scope->context);
  return 0;
}

static void take_failure(eddy_context *context, eddy_error *error) {
  static const eddy_runnable_type type = {
      .name = "error handler", .run = call_handler, .passive = true};
  eddy_scope *scope = (eddy_scope *)context;
  handler_call *later = scope->options.on_error ? eddy_alloc(sizeof *later) : NULL;
  if (!later) {
    record(scope, error);
    return;
  }
  later->scope = scope;
  later->error = error;
  eddy_context_hold(context);
  eddy_runnable_open(&later->runnable, &type, context->parent);
  later->runnable.site = context->site;
  eddy_runnable_schedule(&later->runnable, EDDY_PHASE_TICKS);
}

/* A referenced runnable does two things: it keeps the loop alive, and it holds its context. The
 * deadline needs the first. With the second, a scope whose work is done would wait for its own
 * timeout, so set_deadline() releases that hold at once. Closing the runnable will release it
 * again, so it is taken back here first. */
static void stop_deadline(eddy_runnable *runnable) {
  eddy_context_hold(runnable->context);
  eddy_runnable_close(runnable);
}

static void time_out(eddy_scope *scope) {
  eddy_site = scope->context.site;
  scope->cause =
      eddy_error_new(-ETIMEDOUT, NULL, "%s timed out", scope->options.name ?: "the scope");
  scope->timed_out = true;
  scope->failed_first = scope->failures != NULL;
}

static int reach_deadline(eddy_runnable *runnable) {
  eddy_scope *scope = EDDY_CONTAINER(runnable, eddy_scope, deadline);
  time_out(scope);
  eddy_context_cancel(&scope->context);
  return 0;
}

/* If a task's nested scopes are due together, the outer one's timer may run first and cancel this
 * one. This scope has timed out all the same, and must say so whichever ran first. */
static void cancel_deadline(eddy_runnable *runnable) {
  eddy_scope *scope = EDDY_CONTAINER(runnable, eddy_scope, deadline);
  const eddy_scope *outer = scope->cause || scope->options.shield ? NULL : scope->outer;
  while (outer && outer->context.cancelled && !outer->timed_out)
    outer = outer->outer;
  if (outer && outer->timed_out && runnable->due <= eddy_now())
    time_out(scope);
  stop_deadline(runnable);
}

static void set_deadline(eddy_scope *scope, eddy_time deadline) {
  static const eddy_runnable_type type = {"deadline", reach_deadline, cancel_deadline,
                                          .passive = false};
  eddy_runnable *runnable = &scope->deadline;
  if (scope->context.cancelled)
    return;
  if (deadline == EDDY_FOREVER) {
    if (runnable->context)
      stop_deadline(runnable);
    return;
  }
  if (!runnable->context) {
    eddy_runnable_open(runnable, &type, &scope->context);
    runnable->site = scope->context.site;
    eddy_context_release(&scope->context);
  }
  eddy_runnable_schedule_at(runnable, deadline);
}

int eddy_scope_set_deadline(eddy_scope *scope, eddy_time deadline) {
  int status = check_scope(scope);
  if (status == 0 && !scope->ended)
    set_deadline(scope, deadline);
  return status;
}

static void end_scope(eddy_scope *scope) {
  eddy_context *context = &scope->context;
  assert(!scope->ended && !(scope->joiner && scope->closing));
  assert(!scope->running && eddy_list_empty(&scope->spawners) && !scope->deadline.context);
  scope->ended = true;
  scope->interrupted |= context->parent->cancelled && !context->shielded;
  /* Closing a context passes its resources to the parent. A failed domain keeps them, to close. */
  if (scope->resources && (scope->cause || scope->failures || scope->interrupted))
    context->resources = context->parent->resources;
  if (scope->joiner)
    eddy_op_complete(scope->joiner, 0);
  if (scope->closing)
    eddy_runnable_schedule(&scope->finalizer, EDDY_PHASE_TICKS);
  eddy_context_close(context);
}

static void scope_drained(eddy_context *context) {
  /* Nothing is left to wait for, but unreferenced runnables and the deadline must not outlive the
   * scope. Cancel them, and the scope drains again once they have ended. */
  if (!eddy_list_empty(&context->runnables) && !context->cancelled)
    eddy_context_cancel(context);
  else
    end_scope((eddy_scope *)context);
}

const eddy_context_type eddy__scope_context_type = {"scope", scope_drained, take_failure};

void eddy__scope_open(eddy_scope *scope, const eddy_scope_options *options, eddy_link *resources) {
  *scope = (eddy_scope){.resources = resources};
  if (options)
    scope->options = *options;
  options = &scope->options;
  eddy_list_init(&scope->spawners);
  eddy_context_open(&scope->context, &eddy__scope_context_type, eddy_context_current(),
                    (eddy_context_options){.shield = options->shield, .resources = resources});
  eddy_time deadline = options->timeout ? eddy_deadline(options->timeout) : EDDY_FOREVER;
  if (options->deadline && options->deadline < deadline)
    deadline = options->deadline;
  set_deadline(scope, deadline);
}

int eddy_scope_cancel(eddy_scope *scope) {
  int status = check_scope(scope);
  if (status == 0 && !scope->ended)
    eddy_context_cancel(&scope->context);
  return status;
}

int64_t eddy__scope_start_join(eddy_scope *scope, eddy_op *op) {
  assert(!scope->ended && !scope->joiner && !scope->closing);
  eddy__scope_unlist_unjoined(scope);
  eddy_context_release(&scope->context);
  if (scope->ended)
    return 0;
  scope->joiner = op;
  return EDDY_PENDING;
}

void eddy__scope_interrupt(eddy_scope *scope) {
  if (scope->options.shield)
    return;
  scope->interrupted = true;
  eddy_scope_cancel(scope);
}

void eddy__scope_take_outcome(eddy_scope *scope, eddy_op *op) {
  assert(scope->ended);
  op->error = scope->failed_first ? eddy_error_add(scope->failures, scope->cause)
                                  : eddy_error_add(scope->cause, scope->failures);
  scope->cause = scope->failures = NULL;
  if (op->error)
    op->result = eddy_error_code(op->error);
  else if (scope->interrupted)
    op->result = -ECANCELED;
}

int eddy_scope_call(eddy_scope *scope, eddy_fn *fn, void *data) {
  if (check_scope(scope) < 0)
    return -EPERM;
  if (scope->ended)
    return eddy_fail(-EINVAL, "the scope has ended");
  eddy_context_hold(&scope->context);
  eddy_context *outer = eddy_context_enter(&scope->context);
  int result = fn(data);
  eddy_context_enter(outer);
  eddy_context_release(&scope->context);
  return result;
}

const char *eddy__context_scope_name(const eddy_context *context) {
  if (context->type != &eddy__scope_context_type)
    return NULL;
  return ((const eddy_scope *)context)->options.name;
}
