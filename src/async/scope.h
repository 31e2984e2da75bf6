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
    eddy_runnable last_word; /* of a scope that was closed */
    unclaimed unclaimed;     /* of one on the heap, from its first failure until a join or close */
  };
  eddy_error *cause;    /* of its cancellation: the timeout or the first failure, if either */
  eddy_error *failures; /* all the others */
  size_t running;
  eddy_link spawners; /* that wait at the limit */
  eddy_op *joiner;
  eddy_link *resources; /* a domain's; left there for it to close if it did not end well */

  /* A scope in a stack frame. */
  eddy_task *owner;
  eddy_scope *outer;

  bool on_heap, closing, ended, is_unclaimed;
  bool interrupted;  /* from outside */
  bool timed_out;    /* the cause is its timeout */
  bool failed_first; /* a supervised failure came before that */
  bool told;         /* an await has given the cause to the owner */
  bool passed_on;    /* and the owner is known to return it */
};

extern const eddy_context_type eddy__scope_context_type;

/* Fails with -EPERM unless the scope is of this thread's loop. */
static inline int check_scope(const eddy_scope *scope) {
  return eddy__loop_check_tag(EDDY_ALIVE(scope)->context.loop_tag);
}

/* Opens `scope` below the current context, with a hold that keeps it from ending. `resources` is
 * NULL, or an empty list that makes it a domain. */
void eddy__scope_open(eddy_scope *scope, const eddy_scope_options *options, eddy_link *resources);

/* The primitive of a join: gives up that hold, and has `op` completed once the scope has ended. */
int64_t eddy__scope_start_join(eddy_scope *scope, eddy_op *op);

/* Says that the scope's owner is ending it, and so will learn of its failure. */
void eddy__scope_claim(eddy_scope *scope);

/* Cancels a scope because its joiner was. */
void eddy__scope_interrupt(eddy_scope *scope);

/* Moves the outcome of a scope that has ended into its joiner's operation. */
void eddy__scope_conclude(eddy_scope *scope, eddy_op *op);

/* Returns the cause of the scope's cancellation, made current, or -ECANCELED if there is none. */
int eddy__scope_tell(eddy_scope *scope);

/* Gives up a task's place under the limit. */
void eddy__scope_vacate(eddy_scope *scope);

#endif
