/* A function on a stack of its own, which suspends back to whoever resumed it. Tasks and
 * generators are built on this. It adds to sys/fibers.h a stack from the pool, a name, and the
 * knowledge of which fiber is running. */
#ifndef EDDY_ASYNC_FIBER_H
#define EDDY_ASYNC_FIBER_H

#include "sys/fibers.h"

typedef struct fiber fiber;

typedef struct fiber_type {
  void (*body)(fiber *fiber);
  /* Runs on the resumer's stack, once the body has returned and its stack is freed. The resume
   * returns what this does. */
  int64_t (*after)(fiber *fiber);
} fiber_type;

struct fiber {
  sys_fiber system; /* first, so that a pointer to either is one to the other */
  union {
    fiber *resumer;         /* while it runs; NULL for the thread's own stack */
    const fiber_type *type; /* once the body has returned */
  };
  const char *name, *site;
  bool is_task, finished;
};

/* The innermost running fiber, or NULL on the thread's own stack. */
extern THREAD_LOCAL fiber *eddy__fiber;

/* Gives `fiber` a stack, on which the first resume calls the type's body. Fails with -ENOMEM. */
int eddy__fiber_prepare(fiber *fiber, size_t stack_size, const fiber_type *type);

/* Each of these returns the `value` that the other side next passes. Make them tail calls, for the
 * reason in sys/fibers.h. */
static inline int fiber_resume(fiber *fiber, int64_t value) {
  assert(!fiber->finished && fiber != eddy__fiber);
  fiber->resumer = eddy__fiber;
  eddy__fiber = fiber;
  return sys_fiber_resume(&fiber->system, value);
}

static inline int64_t fiber_suspend(fiber *fiber, int64_t value) {
  assert(fiber == eddy__fiber);
  eddy__fiber = fiber->resumer;
  return sys_fiber_suspend(&fiber->system, value);
}

static inline int fiber_suspend_int(fiber *fiber, int64_t value) {
  assert(fiber == eddy__fiber);
  eddy__fiber = fiber->resumer;
  return sys_fiber_suspend_int(&fiber->system, value);
}

#endif
