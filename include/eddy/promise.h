/* Promises, which settle and run their handlers in the same order as JavaScript's.
 *
 *     eddy_promise *text = EDDY_PROMISE(eddy_read_file_cb, "config");
 *     eddy_promise_release(eddy_catch(eddy_then(text, parse, NULL), use_defaults, NULL));
 *
 * A promise is reference-counted. A function that returns one gives the caller a reference, and
 * one that takes a promise uses a reference up unless it says otherwise, so chains need no
 * clean-up. Without memory the result is NULL, which every function here passes on or reports as
 * -ENOMEM. A promise of another thread's loop gives -EPERM, or a promise that is rejected so, and
 * no reference is then used up.
 *
 * A promise owns its value. When its scope is cancelled, a pending promise is rejected with
 * -ECANCELED, and its catch and finally handlers still run. A rejection that has no handler once
 * the microtasks have run is a failure of the promise's scope. */
#ifndef EDDY_PROMISE_H
#define EDDY_PROMISE_H

#include <eddy/error.h>

EDDY_BEGIN_DECLS

typedef struct eddy_promise eddy_promise;

/* Returns a pending promise. If its last reference is released while it is still pending, its
 * handlers get -EPIPE. A scope does not wait for it: the scope's end cancels it. */
eddy_promise *eddy_promise_new(void);
#define eddy_promise_new(...) EDDY_SITED(eddy_promise_new, __VA_ARGS__)

/* Fulfils a promise from eddy_promise_new(), or makes it follow the promise in a value from
 * eddy_promise_value(). Takes over `value`, and only borrows `promise`. Only the first
 * resolution or rejection counts. */
int eddy_resolve(eddy_promise *promise, eddy_value value);

/* Rejects a promise from eddy_promise_new(). Takes over `error`, and only borrows `promise`. */
int eddy_reject(eddy_promise *promise, eddy_error *error);

/* Return a promise that is already resolved or rejected. They take over the argument. */
eddy_promise *eddy_resolved(eddy_value value);
#define eddy_resolved(...) EDDY_SITED(eddy_resolved, __VA_ARGS__)
eddy_promise *eddy_rejected(eddy_error *error);
#define eddy_rejected(...) EDDY_SITED(eddy_rejected, __VA_ARGS__)

/* Wraps a promise as a value. A promise that is resolved with it adopts its outcome. */
eddy_value eddy_promise_value(eddy_promise *promise);

/* Adds a reference and returns `promise`. */
eddy_promise *eddy_promise_retain(eddy_promise *promise);

/* Drops a reference. The work behind the promise goes on, and its handlers still run. */
void eddy_promise_release(eddy_promise *promise);

/* Handlers. What they store in `result` resolves the next promise, and a negative return rejects
 * it. `value` and `error` are borrowed; eddy_value_take() makes the value the handler's own. */
typedef int eddy_then_fn(eddy_value *value, eddy_value *result, void *data);
typedef int eddy_catch_fn(eddy_error *error, eddy_value *result, void *data);

/* Calls `handler` as a microtask if `promise` is fulfilled. A rejection passes through. */
eddy_promise *eddy_then(eddy_promise *promise, eddy_then_fn *handler, void *data);
#define eddy_then(...) EDDY_SITED(eddy_then, __VA_ARGS__)

/* Calls `handler` as a microtask if `promise` is rejected. A value passes through. */
eddy_promise *eddy_catch(eddy_promise *promise, eddy_catch_fn *handler, void *data);
#define eddy_catch(...) EDDY_SITED(eddy_catch, __VA_ARGS__)

/* Calls `handler` as a microtask either way. The outcome passes through, unless `handler` fails. */
eddy_promise *eddy_finally(eddy_promise *promise, eddy_fn *handler, void *data);
#define eddy_finally(...) EDDY_SITED(eddy_finally, __VA_ARGS__)

/* The value of eddy_all() and eddy_all_settled(), in the order of their arguments. It owns its
 * items, and is freed as a whole by its value's drop. */
typedef struct eddy_outcomes {
  size_t count;
  struct eddy_outcome {
    eddy_error *error; /* NULL if fulfilled */
    eddy_value value;
  } * items;
} eddy_outcomes;

/* Each uses up one reference to every promise in the array. As in JavaScript, the promises whose
 * outcome is no longer needed run on; cancel their scope to stop them.
 * - eddy_all() gives an eddy_outcomes once all are fulfilled, or else the first rejection.
 * - eddy_all_settled() gives an eddy_outcomes once all have settled.
 * - eddy_race() gives the first outcome. With no promises it is eddy_promise_new().
 * - eddy_any() gives the first value, or else -ENOENT with every rejection beside it. */
eddy_promise *eddy_all(eddy_promise *const *promises, size_t count);
#define eddy_all(...) EDDY_SITED(eddy_all, __VA_ARGS__)
eddy_promise *eddy_all_settled(eddy_promise *const *promises, size_t count);
#define eddy_all_settled(...) EDDY_SITED(eddy_all_settled, __VA_ARGS__)
eddy_promise *eddy_race(eddy_promise *const *promises, size_t count);
#define eddy_race(...) EDDY_SITED(eddy_race, __VA_ARGS__)
eddy_promise *eddy_any(eddy_promise *const *promises, size_t count);
#define eddy_any(...) EDDY_SITED(eddy_any, __VA_ARGS__)

/* Suspends the task until `promise` settles, and resumes it as a microtask. Returns 0, the
 * rejection, or -ECANCELED, which leaves the promise as it was. `value` may be NULL. Pass what it
 * gets to eddy_value_drop(): it is the caller's own unless other references to the promise remain,
 * and then it is borrowed from those. The callback form's result is owned in the same way. */
int eddy_await(eddy_promise *promise, eddy_value *value);
#define eddy_await(...) EDDY_SITED(eddy_await, __VA_ARGS__)
eddy_id eddy_await_cb(eddy_promise *promise, eddy_callback *callback, void *data);
#define eddy_await_cb(...) EDDY_SITED(eddy_await_cb, __VA_ARGS__)

/* An async function: runs `fn` as a task, at once and up to its first suspension, and returns a
 * promise of what it stores in `result`, or of its failure. */
eddy_promise *eddy_async(int (*fn)(eddy_value *result, void *data), void *data);
#define eddy_async(...) EDDY_SITED(eddy_async, __VA_ARGS__)

/* Starts the callback form of any operation, given without its last two arguments, and returns a
 * promise of its outcome. A start that fails gives a rejected promise. */
#define EDDY_PROMISE(function, ...)                                                                \
  __extension__({                                                                                  \
    eddy_promise *eddy_promised = EDDY_SITED(eddy_promise_starting, );                             \
    eddy_promise_started(                                                                          \
        eddy_promised,                                                                             \
        function(__VA_ARGS__, eddy_promise_callback_for(eddy_promised), eddy_promised));           \
  })

/* The parts of EDDY_PROMISE(). */
eddy_promise *eddy_promise_starting(void);
int eddy_promise_callback(int error, eddy_value result, void *promise);
eddy_callback *eddy_promise_callback_for(const eddy_promise *promise);
eddy_promise *eddy_promise_started(eddy_promise *promise, eddy_id id);

/* Asks the operation behind a promise from EDDY_PROMISE() or eddy_async() to stop, as eddy_cancel()
 * does. One from eddy_then(), eddy_catch() or eddy_finally() stops waiting, as if what it waits for
 * were rejected with -ECANCELED. Any other pending promise is rejected so. Only borrows it. */
int eddy_promise_cancel(eddy_promise *promise);

/* True once `promise`, which is only borrowed, has an outcome. */
bool eddy_promise_settled(const eddy_promise *promise);

/* Gives the outcome of `promise` without waiting, and marks a rejection as handled. Both it and the
 * value are only borrowed. Fails as eddy_await() does, or with -EAGAIN while it is pending. */
int eddy_promise_peek(eddy_promise *promise, eddy_value *value);

EDDY_END_DECLS

#endif
