/* Operations: a runnable with a result.
 *
 *     new --start gives a result-----------------------> done --end--> the caller has the result
 *       \--start gives EDDY_PENDING--> pending --complete--^
 *
 * An operation is pending exactly while `result` is EDDY_PENDING, and is completed at most once.
 * Completing it only schedules its runnable. When that runs, it resumes the task that waits
 * (async/await.c) or calls the callback (below), and either ends the operation first.
 *
 * Cancelling does not end an operation: it only calls the type's `cancel`, if the operation is
 * still pending. The operation then completes as usual, with -ECANCELED, or with its result if it
 * was too late to stop. So a task never goes on while the kernel or a pool thread may still write
 * to its buffers, and a result that exists is never thrown away. */
#include "runnable.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/op.h>
#include <string.h>

static eddy_phase completion_phase(const eddy_op_type *type) {
  if (type->phase)
    return type->phase;
  return type->passive ? EDDY_PHASE_PENDING : EDDY_PHASE_POLL;
}

void eddy_op_complete(eddy_op *op, int64_t result) {
  assert(op->result == EDDY_PENDING && result != EDDY_PENDING);
  op->result = result;
  schedule_runnable(eddy__loop, &op->runnable, completion_phase(op->type));
}

void eddy_op_fail(eddy_op *op, eddy_error *error) {
  op->error = error;
  eddy_op_complete(op, eddy_error_code(error));
}

void eddy__op_cancel_runnable(eddy_runnable *runnable) {
  eddy_op *op = (eddy_op *)runnable;
  if (op->result != EDDY_PENDING)
    return;
  if (op->type->cancel)
    op->type->cancel(op);
  else
    eddy_op_complete(op, -ECANCELED);
}

eddy_op *eddy_runnable_op(const eddy_runnable *runnable) {
  return runnable->type->cancel == eddy__op_cancel_runnable ? (eddy_op *)runnable : NULL;
}

static inline void open_op(eddy_op *op, const eddy_op_type *type,
                           const eddy_runnable_type *runnable_type) {
  op->type = type;
  op->result = EDDY_PENDING;
  open_runnable(eddy__loop, &op->runnable, runnable_type, eddy__loop->context);
}

static inline int64_t start_op(eddy_op *op) {
  /* The caller's own error must outlast a clean-up operation, and not pass for this one's. */
  eddy_error *outer = eddy__error;
  eddy__error = NULL;
  int64_t result = op->type->start(op);
  eddy_error *error = eddy__error;
  eddy__error = outer;
  if (UNLIKELY(error)) {
    if (eddy_error_code(error) == result && !op->error)
      op->error = error;
    else
      eddy_error_release(error);
  }
  if (result != EDDY_PENDING)
    op->result = result;
  else if (UNLIKELY(op->runnable.context->cancelled))
    eddy_runnable_cancel(&op->runnable);
  return result;
}

int64_t eddy__op_begin(eddy_op *op, const eddy_op_type *type,
                       const eddy_runnable_type *runnable_type) {
  open_op(op, type, runnable_type);
  return start_op(op);
}

__attribute__((noinline)) static void make_failure_current(eddy_op *op) {
  int code = (int)op->result;
  eddy_value_drop(op->value);
  op->value = eddy_number(0);
  eddy_error_release(eddy_error_swap(op->error));
  if (!op->error && code != -ECANCELED) {
    eddy_site = op->runnable.site;
    eddy_fail(code, "%s: %s", op->type->name, eddy__sys_error_text(code));
  }
  op->error = NULL;
}

int64_t eddy__op_end(eddy_op *op) {
  assert(!op->work);
  /* A primitive may schedule its runnable instead of completing, as a sleep does. */
  if (op->result == EDDY_PENDING)
    op->result = 0;
  if (op->type->finish)
    op->type->finish(op);
  if (op->runnable.context)
    close_runnable(eddy__loop, &op->runnable);
  if (UNLIKELY(op->result < 0))
    make_failure_current(op);
  return op->result;
}

int64_t eddy__op_refuse(eddy_op *op, const eddy_op_type *type, int code) {
  op->type = type;
  op->result = code;
  op->runnable.site = eddy_site;
  if (eddy__error && eddy_error_code(eddy__error) == code)
    op->error = eddy_error_swap(NULL);
  return eddy__op_end(op);
}

static int call_back(eddy_runnable *runnable) {
  eddy_op *op = (eddy_op *)runnable;
  size_t size = op->type->size;
  int64_t result = eddy__op_end(op);
  eddy_value value = result > 0 && !op->value.pointer ? eddy_number(result) : op->value;
  int status = result < 0 ? (int)result : 0;
  if (op->callback)
    status = op->callback(status, value, op->data);
  else
    eddy_value_drop(value);
  /* Whoever cancelled the request does not need to hear of it as a failure. */
  if (status == -ECANCELED && runnable->cancelled)
    status = 0;
  eddy_dealloc(op, size);
  return status;
}

int eddy__op_no_memory(int error, eddy_value result, void *data) {
  eddy_value_drop(result);
  return 0;
}

eddy_id eddy_op_submit(const eddy_op_type *type, eddy_op *op, eddy_callback *callback, void *data) {
  static const eddy_runnable_type runnable_types[] = {
      {"request", call_back, eddy__op_cancel_runnable, .passive = false},
      {"request", call_back, eddy__op_cancel_runnable, .passive = true},
  };
  if (UNLIKELY(!eddy__loop))
    return eddy__op_refuse(op, type, eddy__no_loop());
  if (UNLIKELY(type->size < sizeof *op))
    return eddy__op_refuse(op, type, eddy_fail(-EINVAL, "the operation's type has no `size`"));
  if (eddy__loop->context->cancelled && !type->must_start)
    return eddy__op_refuse(op, type, -ECANCELED);
  eddy_op *copy = callback == eddy__op_no_memory ? NULL : eddy_alloc(type->size);
  if (!copy)
    return eddy__op_refuse(op, type, -ENOMEM);
  memcpy(copy, op, type->size);
  copy->callback = callback;
  copy->data = data;
  open_op(copy, type, &runnable_types[type->passive]);
  eddy_id id = eddy_runnable_id(&copy->runnable);
  if (id < 0) {
    eddy_runnable_close(&copy->runnable);
    eddy_dealloc(copy, type->size);
    return eddy__op_refuse(op, type, (int)id);
  }
  if (start_op(copy) != EDDY_PENDING)
    eddy_runnable_schedule(&copy->runnable, completion_phase(type));
  return id;
}
