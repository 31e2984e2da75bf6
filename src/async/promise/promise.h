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

/* A promise is its own reaction: one allocation for each step of a chain. The runnable is open
 * while it is pending, and while a rejection waits to be reported. It lives as long as that, and as
 * long as it has references or readers. */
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
  uint32_t references; /* users', who could still resolve it */
  promise_state state;
  bool handled;
  bool given_up;    /* by its latest handler, which was cancelled */
  bool interrupted; /* it has stopped waiting for `source` */
  /* The library's references, which only wait for the outcome. Beside `references`, both would be
   * read as one word just after a store to half of it, which stalls. */
  uint32_t readers;
  uint16_t loop_tag;
};

/* Returns a pending promise with one reference and a referenced runnable, or NULL. */
eddy_promise *eddy__promise_new(promise_state state);

/* Settle a pending promise, whatever its state, and take over the outcome. The promise may be gone
 * afterwards. The last gives it the outcome of `source`, and gives up reading that. */
void eddy__promise_resolve(eddy_promise *promise, eddy_value value);
void eddy__promise_reject(eddy_promise *promise, eddy_error *error);
void eddy__promise_settle_as(eddy_promise *promise, eddy_promise *source);

/* Turn a user's reference into a reader's, and give a reader's up. */
void eddy__promise_read(eddy_promise *promise);
void eddy__promise_unread(eddy_promise *promise);

/* For a reader of a fulfilled promise: returns the value, owned if nobody else can see it. */
eddy_value eddy__promise_claim(eddy_promise *promise);

/* Says whether a cancelled reader should go on waiting. It should if the promise is being cancelled
 * too: only that outcome says that the kernel has let go of a buffer, or that it won the race. */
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
