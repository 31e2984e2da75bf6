#include "job.h"

#include <eddy/op.h>
#include <string.h>

static eddy_phase completion_phase(const eddy_op_type *type) {
  if (type->phase)
    return type->phase;
  return type->passive ? EDDY_PHASE_PENDING : EDDY_PHASE_POLL;
}

void eddy_op_complete(eddy_op *op, int64_t result) {
  op->result = result;
  schedule_job(eddy__loop, &op->job, completion_phase(op->type));
}

void eddy_op_fail(eddy_op *op, eddy_error *error) {
  op->error = error;
  eddy_op_complete(op, eddy_error_code(error));
}

void eddy_op_cancel_job(eddy_job *job) {
  eddy_op *op = (eddy_op *)job;
  if (op->result != EDDY_PENDING)
    return;
  if (op->type->cancel)
    op->type->cancel(op);
  else
    eddy_op_complete(op, -ECANCELED);
}

static inline void open_op(eddy_op *op, const eddy_op_type *type, const eddy_job_type *job_type) {
  op->type = type;
  op->result = EDDY_PENDING;
  open_job(eddy__loop, &op->job, job_type, eddy__loop->context);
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
  else if (UNLIKELY(op->job.context->cancelled))
    eddy_job_cancel(&op->job);
  return result;
}

int64_t eddy_op_begin(eddy_op *op, const eddy_op_type *type, const eddy_job_type *job_type) {
  open_op(op, type, job_type);
  return start_op(op);
}

__attribute__((noinline)) static void make_failure_current(eddy_op *op) {
  int code = (int)op->result;
  eddy_value_drop(op->value);
  op->value = eddy_number(0);
  eddy_error_release(eddy_error_swap(op->error));
  if (!op->error && code != -ECANCELED) {
    eddy_site = op->job.site;
    eddy_fail(code, "%s: %s", op->type->name, strerrordesc_np(-code) ?: "Unknown error");
  }
  op->error = NULL;
}

int64_t eddy_op_end(eddy_op *op) {
  if (op->result == EDDY_PENDING)
    op->result = 0;
  if (op->type->finish)
    op->type->finish(op);
  if (op->job.context)
    close_job(eddy__loop, &op->job);
  if (UNLIKELY(op->result < 0))
    make_failure_current(op);
  return op->result;
}

int64_t eddy_op_refuse(eddy_op *op, const eddy_op_type *type, int code) {
  op->type = type;
  op->result = code;
  op->job.site = eddy_site;
  if (eddy__error && eddy_error_code(eddy__error) == code)
    op->error = eddy_error_swap(NULL);
  return eddy_op_end(op);
}

static int call_back(eddy_job *job) {
  eddy_op *op = (eddy_op *)job;
  size_t size = op->type->size;
  int64_t result = eddy_op_end(op);
  eddy_value value = result > 0 && !op->value.pointer ? eddy_number(result) : op->value;
  int status = result < 0 ? (int)result : 0;
  if (op->callback)
    status = op->callback(status, value, op->data);
  else
    eddy_value_drop(value);
  /* Whoever cancelled the request does not need to hear of it as a failure. */
  if (status == -ECANCELED && job->cancelled)
    status = 0;
  eddy_dealloc(op, size);
  return status;
}

int eddy_op_no_memory(int error, eddy_value result, void *data) {
  eddy_value_drop(result);
  return 0;
}

eddy_id eddy_op_submit(const eddy_op_type *type, eddy_op *op, eddy_callback *callback, void *data) {
  static const eddy_job_type job_types[] = {
      {"request", call_back, eddy_op_cancel_job, .passive = false},
      {"request", call_back, eddy_op_cancel_job, .passive = true},
  };
  if (UNLIKELY(!eddy__loop))
    return eddy_op_refuse(op, type, eddy__no_loop());
  if (eddy__loop->context->cancelled && !type->must_start)
    return eddy_op_refuse(op, type, -ECANCELED);
  eddy_op *copy = callback == eddy_op_no_memory ? NULL : eddy_alloc(type->size);
  if (!copy)
    return eddy_op_refuse(op, type, -ENOMEM);
  memcpy(copy, op, type->size);
  copy->callback = callback;
  copy->data = data;
  open_op(copy, type, &job_types[type->passive]);
  eddy_id id = eddy_job_id(&copy->job);
  if (id < 0) {
    eddy_job_close(&copy->job);
    eddy_dealloc(copy, type->size);
    return eddy_op_refuse(op, type, (int)id);
  }
  if (start_op(copy) != EDDY_PENDING)
    eddy_job_schedule(&copy->job, completion_phase(type));
  return id;
}
