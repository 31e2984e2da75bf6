/* The callback form of an operation that is written as task code. */
#include "task.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/steps.h>
#include <stdalign.h>
#include <string.h>

/* An operation type has a fixed name and size, so each call carries its own. */
typedef struct steps_call {
  eddy_op_type type;
  eddy_steps *steps;
  size_t size;
  alignas(max_align_t) char arguments[];
} steps_call;

typedef struct steps_op {
  eddy_op op;
  steps_call *call;
  eddy_context *task;
  int *start_failure; /* gets the code if no task can be started */
  bool suspended;
} steps_op;

static int run_steps(void *data) {
  steps_op *self = data;
  self->task = eddy_context_current();
  int64_t result = self->call->steps(self->call->arguments, &self->op.value);
  if (result < 0 && result != -ECANCELED)
    self->op.error = eddy_error_take((int)result);
  if (self->suspended)
    eddy_op_complete(&self->op, result);
  else
    self->op.result = result;
  return 0;
}

static int ignore_outcome(int error, eddy_value result, void *data) { return 0; }

static int64_t start_steps(eddy_op *op) {
  steps_op *self = (steps_op *)op;
  eddy_task_options options = {.name = op->type->name, .eager = true};
  int status = eddy__task_launch(op->runnable.context, false, run_steps, self, &options, NULL);
  self->suspended = true;
  if (status == 0)
    return op->result;
  /* The steps never ran, so the caller still owns what they would have taken over. It can tell that
   * only from a start that fails, and such a start must not call back. */
  *self->start_failure = status;
  op->callback = ignore_outcome;
  return 0;
}

static void cancel_steps(eddy_op *op) { eddy_context_cancel(((steps_op *)op)->task); }

static void finish_steps(eddy_op *op) {
  static const eddy_op_type finished = {.name = "operation", .size = sizeof(steps_op)};
  steps_call *call = ((steps_op *)op)->call;
  op->type = &finished; /* its own type is about to be freed */
  eddy_dealloc(call, sizeof *call + call->size);
}

eddy_id eddy_task_submit(const char *name, eddy_steps *steps, const void *arguments, size_t size,
                         eddy_callback *callback, void *data) {
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "this thread has no loop");
  steps_call *call = eddy_alloc(sizeof *call + size);
  if (!call)
    return -ENOMEM;
  call->type = (eddy_op_type){name,
                              sizeof(steps_op),
                              start_steps,
                              cancel_steps,
                              finish_steps,
                              .passive = true,
                              .phase = EDDY_PHASE_POLL};
  call->steps = steps;
  call->size = size;
  if (size)
    memcpy(call->arguments, arguments, size);
  int start_failure = 0;
  eddy_id id = eddy_op_submit(
      &call->type, &(steps_op){.call = call, .start_failure = &start_failure}.op, callback, data);
  return start_failure ?: id;
}
