/* Promises that wait for another: then, catch, finally and adoption. Each takes as many microtasks
 * as its counterpart in JavaScript. */
#include "promise.h"

static void follow(eddy_promise *promise) {
  eddy__promise_watch(promise->source, &promise->runnable);
  if (promise->runnable.context->cancelled && !eddy__promise_will_settle(promise->source))
    eddy__promise_interrupt(promise);
}

void eddy__promise_interrupt(eddy_promise *promise) {
  promise->interrupted = true;
  eddy_runnable_schedule(&promise->runnable, EDDY_PHASE_MICROTASKS);
}

void eddy__promise_adopt(eddy_promise *promise, eddy_promise *source) {
  promise->state = PROMISE_ADOPTING;
  promise->source = source;
  eddy_runnable_set_referenced(&promise->runnable, true);
  eddy_runnable_schedule(&promise->runnable, EDDY_PHASE_MICROTASKS);
}

/* For an interrupted promise: replaces its source with one that is rejected with -ECANCELED, so
 * that catch and finally handlers run as usual. Returns false without memory. */
static bool replace_source(eddy_promise *promise) {
  eddy_promise *source = promise->source;
  promise->interrupted = false;
  if (source->state == PROMISE_REJECTED)
    return true;
  source->waiter_cancelled |= promise->runnable.context->cancelled;
  eddy__promise_release_reader(source);
  source = promise->source = eddy__promise_new(PROMISE_MANUAL);
  if (!source)
    return false;
  source->handled = true;
  eddy__promise_reject(source, eddy_error_take(-ECANCELED));
  eddy__promise_become_reader(source);
  return true;
}

static void conclude(eddy_promise *promise, int status, eddy_value result) {
  eddy_error *error = status < 0 ? eddy_error_take(status) : NULL;
  eddy__promise_release_reader(promise->source);
  promise->interrupted = false; /* once the handler has run, it is too late to cancel it */
  if (error) {
    eddy_value_drop(result);
    eddy__promise_reject(promise, error);
  } else {
    eddy__promise_resolve(promise, result);
  }
}

void eddy__promise_react(eddy_promise *promise) {
  if (promise->interrupted && !replace_source(promise)) {
    eddy__promise_reject(promise, eddy_error_take(-ENOMEM));
    return;
  }
  eddy_promise *source = promise->source;
  eddy_value result = {0};
  int status;
  if (promise->state == PROMISE_THEN && source->state == PROMISE_FULFILLED) {
    eddy_value *value = value_of(source);
    eddy_value_unpark(*value); /* the handler may take it */
    status = promise->on_value(value, &result, promise->data);
    eddy_value_park(*value);
    conclude(promise, status, result);
  } else if (promise->state == PROMISE_CATCH && source->state == PROMISE_REJECTED) {
    /* Returning the error's code passes that same error on. */
    eddy_rethrow(eddy_error_retain(source->error));
    status = promise->on_error(source->error, &result, promise->data);
    conclude(promise, status, result);
  } else if (promise->state == PROMISE_FINALLY) {
    status = promise->on_either(promise->data);
    if (status >= 0) {
      eddy__promise_adopt(promise, source);
      return;
    }
    eddy_error *error = eddy_error_take(status);
    if (source->state == PROMISE_REJECTED)
      error = eddy_error_add(error, eddy_error_retain(source->error));
    conclude(promise, eddy_rethrow(error), result);
  } else if (promise->state == PROMISE_ADOPTING) {
    promise->state = PROMISE_FOLLOWING;
    follow(promise);
  } else {
    eddy__promise_settle_as(promise, source);
  }
}

static eddy_promise *derive(eddy_promise *source, promise_state state, void *data) {
  if (check_promise(source) < 0)
    return eddy_rejected(eddy_error_take(-EPERM));
  eddy_promise *promise = source ? eddy__promise_new(state) : NULL;
  if (!promise) {
    eddy_promise_release(source);
    return NULL;
  }
  promise->source = source;
  promise->data = data;
  follow(promise);
  eddy__promise_become_reader(source);
  return promise;
}

eddy_promise *(eddy_then)(eddy_promise *source, eddy_then_fn *handler, void *data) {
  eddy_promise *promise = derive(source, PROMISE_THEN, data);
  if (promise)
    promise->on_value = handler;
  return promise;
}

eddy_promise *(eddy_catch)(eddy_promise *source, eddy_catch_fn *handler, void *data) {
  eddy_promise *promise = derive(source, PROMISE_CATCH, data);
  if (promise)
    promise->on_error = handler;
  return promise;
}

eddy_promise *(eddy_finally)(eddy_promise *source, eddy_fn *handler, void *data) {
  eddy_promise *promise = derive(source, PROMISE_FINALLY, data);
  if (promise)
    promise->on_either = handler;
  return promise;
}
