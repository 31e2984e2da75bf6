/* A promise's state, its lifetime, and the report of a rejection that nobody handled.
 *
 *     pending --> fulfilled
 *             \-> rejected --> reported, unless a handler comes before the microtasks end
 *
 * There are several pending states, which say what will settle the promise (promise.h). It settles
 * once, which schedules its watchers as microtasks. Resolving it with another promise leaves it
 * pending: it goes through PROMISE_ADOPTING to PROMISE_FOLLOWING (chain.c).
 *
 * Its runnable is open while it is pending, and while a rejection waits to be reported. That is how
 * its scope waits for it and cancels it. It is freed once the runnable is closed and two counts are
 * 0. `references` are the user's, who could still resolve it or add a handler. `readers` are eddy's
 * own, such as an await or a derived promise, which only want the outcome. The difference tells
 * when a promise can never settle, and when the last reader may take its value rather than borrow
 * it. */
#include "promise.h"
#include "../handle.h"

#include <eddy/lowlevel/memory.h>

static void free_if_unused(eddy_promise *promise) {
  if (promise->references || promise->readers || promise->runnable.context)
    return;
  assert(is_settled(promise));
  if (promise->state == PROMISE_REJECTED)
    eddy_error_release(promise->error);
  else if (promise->source)
    eddy__promise_release_reader(promise->source);
  else
    eddy_value_drop(promise->value);
  eddy_dealloc(promise, sizeof *promise);
}

static void close_runnable(eddy_promise *promise) {
  /* The scope stays open until the value, which may point into it, has been dropped. */
  eddy_context *context = promise->runnable.context;
  eddy_context_hold(context);
  eddy_runnable_close(&promise->runnable);
  free_if_unused(promise);
  eddy_context_release(context);
}

static void wake_watchers(eddy_promise *promise) {
  assert(!is_settled(promise) && promise->runnable.context);
  while (!eddy_list_empty(&promise->watchers))
    eddy_runnable_schedule(EDDY_RUNNABLE_OF(promise->watchers.next), EDDY_PHASE_MICROTASKS);
}

static void fulfil(eddy_promise *promise, eddy_value value, eddy_promise *owner) {
  wake_watchers(promise);
  promise->state = PROMISE_FULFILLED;
  promise->value = value;
  eddy_value_park(value);
  promise->source = owner;
  close_runnable(promise);
}

/* True if nobody will see the rejection, since the only waiter was cancelled. It does not count if
 * the user has kept a reference, and so may wait again, or if the work was cancelled too, as that
 * waiter would have wished. */
static bool is_left_unhandled(const eddy_promise *promise, const eddy_error *error) {
  return promise->waiter_cancelled && !promise->references && eddy_list_empty(&promise->watchers) &&
         eddy_error_code(error) != -ECANCELED;
}

void eddy__promise_reject(eddy_promise *promise, eddy_error *error) {
  if (is_left_unhandled(promise, error))
    promise->handled = false;
  wake_watchers(promise);
  promise->state = PROMISE_REJECTED;
  promise->error = error;
  bool was_cancelled = promise->runnable.cancelled && eddy_error_code(error) == -ECANCELED;
  if (promise->handled || was_cancelled) {
    close_runnable(promise);
    return;
  }
  eddy_runnable_set_referenced(&promise->runnable, true);
  eddy_runnable_schedule(&promise->runnable, EDDY_PHASE_REJECTIONS);
}

static void drop_promise(void *promise) { eddy_promise_release(promise); }

eddy_value eddy_promise_value(eddy_promise *promise) { return eddy_pointer(promise, drop_promise); }

void eddy__promise_resolve(eddy_promise *promise, eddy_value value) {
  if (value.drop != drop_promise) {
    fulfil(promise, value, NULL);
  } else if (!value.pointer) {
    eddy__promise_reject(promise, eddy_error_take(-ENOMEM));
  } else if (value.pointer == promise) {
    promise->references--;
    eddy__promise_reject(promise, eddy_error_new(-EDEADLK, NULL, "a promise cannot follow itself"));
  } else {
    eddy__promise_become_reader(value.pointer);
    eddy__promise_adopt(promise, value.pointer);
  }
}

static bool is_last_reader(const eddy_promise *promise) {
  return promise->references == 0 && promise->readers == 1;
}

eddy_value eddy__promise_take_value(eddy_promise *promise) {
  assert(promise->state == PROMISE_FULFILLED && promise->readers > 0);
  if (is_last_reader(promise) && (!promise->source || is_last_reader(promise->source)))
    return eddy_value_take(value_of(promise));
  return eddy_number(value_of(promise)->number);
}

void eddy__promise_settle_as(eddy_promise *promise, eddy_promise *source) {
  if (source->state == PROMISE_REJECTED) {
    eddy_error *error = eddy_error_retain(source->error);
    eddy__promise_release_reader(source);
    eddy__promise_reject(promise, error);
    return;
  }
  eddy_value value = eddy__promise_take_value(source);
  eddy_promise *owner = NULL;
  if (value_of(source)->drop) {
    owner = source->source ?: source;
    owner->readers++;
  }
  eddy__promise_release_reader(source);
  fulfil(promise, value, owner);
}

static void cancel_runnable(eddy_runnable *runnable) {
  eddy_promise *promise = (eddy_promise *)runnable;
  if (promise->state == PROMISE_MANUAL)
    eddy__promise_reject(promise, eddy_error_take(-ECANCELED));
  else if (has_source(promise) && !eddy__promise_will_settle(promise->source))
    eddy__promise_interrupt(promise);
}

static int run_runnable(eddy_runnable *runnable) {
  eddy_promise *promise = (eddy_promise *)runnable;
  if (has_source(promise)) {
    eddy__promise_react(promise);
  } else if (promise->state == PROMISE_REJECTED) {
    eddy_context *context = runnable->context;
    eddy_error *error = eddy_error_retain(promise->error);
    close_runnable(promise);
    eddy_context_fail(context, error, true);
  } else {
    eddy_runnable_cancel(runnable);
  }
  return 0;
}

eddy_promise *eddy__promise_new(promise_state state) {
  static const eddy_runnable_type type = {"promise", run_runnable, cancel_runnable,
                                          .passive = true};
  eddy_context *context = eddy_context_current();
  eddy_promise *promise = context ? eddy_alloc(sizeof *promise) : NULL;
  if (!promise)
    return NULL;
  eddy_runnable_open(&promise->runnable, &type, context);
  eddy_list_init(&promise->watchers);
  promise->source = NULL;
  promise->references = 1;
  promise->readers = 0;
  promise->loop_tag = context->loop_tag;
  promise->state = state;
  promise->handled = promise->waiter_cancelled = promise->interrupted = false;
  return promise;
}

eddy_promise *(eddy_promise_new)(void) {
  eddy_promise *promise = eddy__promise_new(PROMISE_MANUAL);
  if (!promise)
    return NULL;
  /* In a cancelled scope it is cancelled a microtask later, unless it is settled by then. */
  if (promise->runnable.context->cancelled)
    eddy_runnable_schedule(&promise->runnable, EDDY_PHASE_MICROTASKS);
  else
    eddy_runnable_set_referenced(&promise->runnable, false);
  return promise;
}

int eddy_resolve(eddy_promise *promise, eddy_value value) {
  int status = check_promise(promise);
  if (status == 0 && promise && promise->state == PROMISE_MANUAL)
    eddy__promise_resolve(promise, value);
  else
    eddy_value_drop(value);
  return status;
}

int eddy_reject(eddy_promise *promise, eddy_error *error) {
  int status = check_promise(promise);
  if (status == 0 && promise && promise->state == PROMISE_MANUAL)
    eddy__promise_reject(promise, error);
  else
    eddy_error_release(error);
  return status;
}

eddy_promise *(eddy_resolved)(eddy_value value) {
  if (value.drop == drop_promise)
    return value.pointer;
  eddy_promise *promise = eddy__promise_new(PROMISE_MANUAL);
  eddy_resolve(promise, value);
  return promise;
}

eddy_promise *(eddy_rejected)(eddy_error *error) {
  eddy_promise *promise = eddy__promise_new(PROMISE_MANUAL);
  eddy_reject(promise, error);
  return promise;
}

eddy_promise *eddy_promise_retain(eddy_promise *promise) {
  eddy_check_alive(promise);
  if (promise)
    promise->references++;
  return promise;
}

void eddy_promise_release(eddy_promise *promise) {
  eddy_check_alive(promise);
  if (!promise)
    return;
  if (!promise->references) {
    eddy__raise_misuse(eddy_error_new(-EINVAL, NULL,
                                      "a promise was used once more than it was retained: "
                                      "awaiting, chaining and releasing each use a reference up"));
    return;
  }
  if (--promise->references)
    return;
  if (promise->state != PROMISE_MANUAL) {
    free_if_unused(promise);
  } else if (promise->readers) {
    eddy__promise_reject(promise, eddy_error_new(-EPIPE, NULL, "the promise from %s was abandoned",
                                                 promise->runnable.site ?: "an unknown place"));
  } else {
    fulfil(promise, eddy_number(0), NULL); /* nobody can see it, so this only frees it */
  }
}

void eddy__promise_become_reader(eddy_promise *promise) {
  promise->readers++;
  eddy_promise_release(promise);
}

void eddy__promise_release_reader(eddy_promise *promise) {
  assert(promise->readers > 0);
  promise->readers--;
  free_if_unused(promise);
}

bool eddy__promise_will_settle(const eddy_promise *promise) {
  return is_settled(promise) || promise->runnable.context->cancelled;
}

int eddy_promise_cancel(eddy_promise *promise) {
  int status = check_promise(promise);
  if (status < 0 || !promise || is_settled(promise))
    return status;
  if (promise->state == PROMISE_COMBINED)
    promise->state = PROMISE_MANUAL;
  else if (promise->state == PROMISE_OPERATION)
    eddy_cancel(promise->operation);
  else if (promise->state == PROMISE_TASK)
    eddy_context_cancel(promise->task);
  else if (has_source(promise))
    eddy__promise_interrupt(promise);
  eddy_runnable_cancel(&promise->runnable);
  return 0;
}

bool eddy_promise_settled(const eddy_promise *promise) {
  return !promise || is_settled(EDDY_ALIVE(promise));
}

static void mark_handled(eddy_promise *promise) {
  promise->handled = true;
  promise->waiter_cancelled = false;
  if (promise->state == PROMISE_REJECTED && promise->runnable.context)
    close_runnable(promise);
}

int eddy_promise_peek(eddy_promise *promise, eddy_value *value) {
  if (!promise)
    return -ENOMEM;
  if (check_promise(promise) < 0)
    return -EPERM;
  if (!is_settled(promise))
    return -EAGAIN;
  mark_handled(promise);
  if (promise->state == PROMISE_REJECTED)
    return eddy_rethrow(eddy_error_retain(promise->error));
  if (value)
    *value = eddy_number(value_of(promise)->number);
  return 0;
}

void eddy__promise_watch(eddy_promise *promise, eddy_runnable *runnable) {
  if (promise)
    mark_handled(promise);
  if (eddy_promise_settled(promise)) {
    eddy_runnable_schedule(runnable, EDDY_PHASE_MICROTASKS);
  } else {
    eddy_runnable_unschedule(runnable);
    eddy_list_push(&promise->watchers, &runnable->link);
  }
}
