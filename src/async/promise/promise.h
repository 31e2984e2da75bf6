/* Promises, for the files of this folder. */
#ifndef EDDY_ASYNC_PROMISE_PROMISE_H
#define EDDY_ASYNC_PROMISE_PROMISE_H

#include "loop/private.h"

#include <eddy/loop.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/promise.h>

typedef enum __attribute__((packed)) promise_state {
  /* Pending, to be settled by: */
  PROMISE_MANUAL,    /* eddy_resolve() or eddy_reject() */
  PROMISE_OPERATION, /* the callback of `operation` */
  PROMISE_TASK,      /* the async function that runs in `task` */
  PROMISE_COMBINED,  /* a combinator */
  PROMISE_THEN,      /* a handler of `source` */
  PROMISE_CATCH,
  PROMISE_FINALLY,
  PROMISE_ADOPTING, /* `source`, which it starts to follow in a microtask, as in JavaScript */
  PROMISE_FOLLOWING,

  PROMISE_FULFILLED,
  PROMISE_REJECTED,
} promise_state;

/* A derived promise holds its own handler, and the runnable that calls it, so each step of a chain
 * is one allocation. promise.c explains the states and the two counts. */
struct eddy_promise {
  eddy_runnable runnable;
  union {
    eddy_link watchers; /* while pending */
    eddy_value value;
    eddy_error *error;
  };
  union {
    eddy_promise *source; /* once fulfilled: the promise that owns a shared value, or NULL */
    eddy_id operation;
    eddy_context *task;
  };
  union {
    eddy_then_fn *on_value;
    eddy_catch_fn *on_error;
    eddy_fn *on_either;
  };
  void *data;
  uint32_t references; /* the user's */
  promise_state state;
  bool handled;
  bool waiter_cancelled; /* its latest waiter was cancelled before it settled */
  bool interrupted;      /* it has stopped waiting for `source` */
  /* eddy's own references. Next to `references`, the compiler would read both as one word just
   * after a store to half of it, which stalls the processor. */
  uint32_t readers;
  uint16_t loop_tag;
};

/* Returns a pending promise with one reference and a referenced runnable, or NULL. */
eddy_promise *eddy__promise_new(promise_state state);

/* Settle a pending promise, whatever its state, and take over the outcome. The promise may be gone
 * afterwards. The last gives it the outcome of `source`, and releases a reader's reference to
 * that. */
void eddy__promise_resolve(eddy_promise *promise, eddy_value value);
void eddy__promise_reject(eddy_promise *promise, eddy_error *error);
void eddy__promise_settle_as(eddy_promise *promise, eddy_promise *source);

/* Turn a user's reference into a reader's, and release a reader's. */
void eddy__promise_become_reader(eddy_promise *promise);
void eddy__promise_release_reader(eddy_promise *promise);

/* For a reader of a fulfilled promise: returns the value, owned if nobody else can see it. */
eddy_value eddy__promise_take_value(eddy_promise *promise);

/* Says whether a cancelled reader should go on waiting. It should if the promise is being cancelled
 * too. Only the promise's outcome shows that the kernel has stopped using a buffer, or that the
 * operation succeeded before it could be stopped. */
bool eddy__promise_will_settle(const eddy_promise *promise);

/* Runs and cancels the runnable of a promise that waits for `source`. */
void eddy__promise_react(eddy_promise *promise);
void eddy__promise_interrupt(eddy_promise *promise);

/* Has a promise follow `source`, and uses up a reader's reference to that. */
void eddy__promise_adopt(eddy_promise *promise, eddy_promise *source);

/* Fails with -EPERM if `promise`, which may be NULL, is of another thread's loop. */
static inline int check_promise(const eddy_promise *promise) {
  return promise ? eddy__loop_check_tag(EDDY_ALIVE(promise)->loop_tag) : 0;
}

static inline bool is_settled(const eddy_promise *promise) {
  return promise->state >= PROMISE_FULFILLED;
}

static inline bool has_source(const eddy_promise *promise) {
  return promise->state >= PROMISE_THEN && promise->state <= PROMISE_FOLLOWING;
}

/* The value of a fulfilled promise, where its owner keeps it. */
static inline eddy_value *value_of(eddy_promise *promise) {
  return promise->source ? &promise->source->value : &promise->value;
}

/* Has an open runnable scheduled as a microtask once `promise`, which is only borrowed, has
 * settled. That counts as handling it. Closing or unscheduling the runnable ends the watch. */
void eddy__promise_watch(eddy_promise *promise, eddy_runnable *runnable);

#endif
