/* Operations of several steps, written as task code. op.h is for those of one step. */
#ifndef EDDY_LOWLEVEL_STEPS_H
#define EDDY_LOWLEVEL_STEPS_H

#include <eddy/scope.h>

EDDY_BEGIN_DECLS

/* Evaluates `call`, task code of several steps, as one await of the caller's. If the caller's scope
 * times out or fails, the steps get plain -ECANCELED, and cannot mistake the cause for a failure of
 * their own. If `call` returns that, the result, an int64_t, is what an await gives (scope.h). */
#define EDDY_ONE_AWAIT(call)                                                                       \
  __extension__({                                                                                  \
    eddy_scope *eddy_callers_scope = eddy_one_await_begin();                                       \
    eddy_one_await_end(eddy_callers_scope, (call));                                                \
  })

/* The parts of EDDY_ONE_AWAIT(). */
eddy_scope *eddy_one_await_begin(void);
int64_t eddy_one_await_end(eddy_scope *scope, int64_t result);

/* An operation of several steps, written as task code. It returns as a primitive does, but never
 * EDDY_PENDING, and stores an object that it yields in `result`. */
typedef int64_t eddy_steps(void *arguments, eddy_value *result);

/* The callback form of such an operation. Copies `size` bytes of `arguments`, and runs `steps` on
 * the copy in a new task. Unless the start fails, `steps` runs at once, up to its first
 * suspension: before that it must copy whatever else it borrows. Cancelling the id cancels the
 * task, and unreferencing it does nothing. Returns as eddy_op_submit() does. */
eddy_id eddy_task_submit(const char *name, eddy_steps *steps, const void *arguments, size_t size,
                         eddy_callback *callback, void *data);

EDDY_END_DECLS

#endif
