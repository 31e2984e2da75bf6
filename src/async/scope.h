/* Scopes, for the files of this layer. */
#ifndef EDDY_ASYNC_SCOPE_H
#define EDDY_ASYNC_SCOPE_H

#include "handle.h"
#include "loop/private.h"

#include <eddy/lowlevel/op.h>
#include <eddy/scope.h>
#include <eddy/task.h>

struct eddy_scope {
  eddy_context context;
  eddy_scope_options options;
  eddy_runnable deadline;
  union {
    eddy_runnable finalizer; /* frees a closed scope once it has ended */
    unjoined unjoined;       /* of one on the heap, from its first failure until a join or close */
  };
  eddy_error *cause;    /* of its cancellation: the timeout or the first failure, if either */
  eddy_error *failures; /* all the others */
  size_t running;       /* slots in use under the limit */
  eddy_link spawners;   /* tasks that wait for a slot under the limit */
  eddy_op *joiner;
  eddy_link *resources; /* a domain's, which it closes unless it ends well */

  /* A scope in a stack frame. */
  eddy_task *owner;
  eddy_scope *outer;

  bool on_heap, closing, ended, is_unjoined;
  bool interrupted;    /* it was cancelled from outside */
  bool timed_out;      /* the cause is its timeout */
  bool failed_first;   /* a supervised failure came before the timeout */
  bool cause_reported; /* an await has given the cause to the owner */
  bool cause_returned; /* and the owner is known to return it */
};

extern const eddy_context_type eddy__scope_context_type;

/* Fails with -EPERM unless the scope is of this thread's loop. */
static inline int check_scope(const eddy_scope *scope) {
  return eddy__loop_check_tag(EDDY_ALIVE(scope)->context.loop_tag);
}

/* Opens `scope` below the current context, with a hold that keeps it from ending. `resources` is
 * NULL, or an empty list that makes it a domain. */
void eddy__scope_open(eddy_scope *scope, const eddy_scope_options *options, eddy_link *resources);

/* Starts a join: releases that hold. Returns 0 if the scope then ends at once, and else
 * EDDY_PENDING and completes `op` later. */
int64_t eddy__scope_start_join(eddy_scope *scope, eddy_op *op);

/* Call it when the owner joins or closes the scope: its failure is then no forgotten one
 * (handle.h). */
void eddy__scope_unlist_unjoined(eddy_scope *scope);

/* Cancels a scope because its joiner was. */
void eddy__scope_interrupt(eddy_scope *scope);

/* Moves the outcome of a scope that has ended into its joiner's operation. */
void eddy__scope_take_outcome(eddy_scope *scope, eddy_op *op);

/* Returns the cause of the scope's cancellation, made current, and notes that the owner has had it.
 * Returns -ECANCELED if there is none. */
int eddy__scope_report_cause(eddy_scope *scope);

/* Frees a task's slot under the scope's limit. */
void eddy__scope_release_slot(eddy_scope *scope);

#endif
