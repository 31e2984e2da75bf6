/* Between promises and the other two ways to wait: await, async functions, and operations. */
#include "../task.h"
#include "promise.h"

typedef struct await_op {
  eddy_op op;
  eddy_promise *promise;
  bool started;
} await_op;

static int64_t start_await(eddy_op *op) {
  await_op *self = (await_op *)op;
  if (!self->promise)
    return -ENOMEM;
  self->started = true;
  eddy__promise_watch(self->promise, &op->runnable);
  eddy__promise_become_reader(self->promise);
  return EDDY_PENDING;
}

static void cancel_await(eddy_op *op) {
  if (!eddy__promise_will_settle(((await_op *)op)->promise))
    eddy_op_complete(op, -ECANCELED);
}

static void finish_await(eddy_op *op) {
  await_op *self = (await_op *)op;
  eddy_promise *promise = self->promise;
  if (!self->started) {
    eddy_promise_release(promise);
    return;
  }
  if (promise->state == PROMISE_FULFILLED) {
    op->result = 0;
    op->value = eddy__promise_take_value(promise);
    eddy_value_unpark(op->value);
  } else if (promise->state == PROMISE_REJECTED) {
    op->result = eddy_error_code(promise->error);
    op->error = eddy_error_retain(promise->error);
  } else {
    promise->waiter_cancelled = true;
  }
  eddy__promise_release_reader(promise);
}

static const eddy_op_type await_type = {"promise",    sizeof(await_op), start_await,
                                        cancel_await, finish_await,     .passive = true};

/* An await of a pending promise starts even in a cancelled scope, since an operation behind the
 * promise may still be using the caller's buffer. */
static const eddy_op_type *type_for(const eddy_promise *promise) {
  static const eddy_op_type even_if_cancelled = {
      "promise",    sizeof(await_op), start_await,       cancel_await,
      finish_await, .passive = true,  .must_start = true};
  return promise && !is_settled(promise) ? &even_if_cancelled : &await_type;
}

int(eddy_await)(eddy_promise *promise, eddy_value *value) {
  await_op await = {.promise = promise};
  int status = check_promise(promise) ?: (int)eddy_op_await(type_for(promise), &await.op);
  if (value)
    *value = await.op.value;
  else
    eddy_value_drop(await.op.value);
  return status;
}

eddy_id(eddy_await_cb)(eddy_promise *promise, eddy_callback *callback, void *data) {
  return check_promise(promise)
             ?: eddy_op_submit(&await_type, &(await_op){.promise = promise}.op, callback, data);
}

int eddy_promise_callback(int error, eddy_value result, void *promise) {
  if (error < 0)
    eddy__promise_reject(promise, eddy_error_take(error));
  else
    eddy__promise_resolve(promise, result);
  return 0;
}

/* The promise is in PROMISE_OPERATION before the operation starts. The start may run user code that
 * cancels the scope, which would reject a manual promise while the operation still has to settle
 * it. */
eddy_promise *eddy_promise_starting(void) {
  eddy_promise *promise = eddy__promise_new(PROMISE_OPERATION);
  if (promise)
    eddy_runnable_set_referenced(&promise->runnable, false);
  return promise;
}

eddy_callback *eddy_promise_callback_for(const eddy_promise *promise) {
  return promise ? eddy_promise_callback : eddy__op_no_memory;
}

eddy_promise *eddy_promise_started(eddy_promise *promise, eddy_id id) {
  if (!promise)
    eddy_error_release(eddy_error_swap(NULL));
  else if (id < 0)
    eddy__promise_reject(promise, eddy_error_take((int)id));
  else
    promise->operation = id;
  return promise;
}

typedef struct async_call {
  int (*fn)(eddy_value *result, void *data);
  void *data;
  eddy_promise *promise;
} async_call;

static int run_async(void *data) {
  async_call call = *(async_call *)data; /* it is on the starter's stack */
  call.promise->task = eddy_context_current();
  eddy_value result = {0};
  int status = call.fn(&result, call.data);
  if (status < 0)
    eddy_value_drop(result);
  return eddy_promise_callback(status, result, call.promise);
}

eddy_promise *(eddy_async)(int (*fn)(eddy_value *result, void *data), void *data) {
  async_call call = {fn, data, eddy__promise_new(PROMISE_TASK)};
  if (!call.promise)
    return NULL;
  eddy_context *context = eddy_context_current();
  eddy_task_options options = {.name = "async", .eager = true};
  int status = context->cancelled
                   ? -ECANCELED
                   : eddy__task_launch(context, false, run_async, &call, &options, NULL);
  if (status < 0)
    eddy__promise_reject(call.promise, eddy_error_take(status));
  return call.promise;
}
