/* A function on a stack of its own, which suspends back to whoever resumed it. Tasks and
 * generators are built on this. */
#ifndef EDDY_ASYNC_FIBER_H
#define EDDY_ASYNC_FIBER_H

#include "stack.h"

#include <eddy/base.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define FIBER_ASAN
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define FIBER_TSAN
#endif

typedef struct fiber {
  void *other_side; /* the stack pointer of whichever is not running: the fiber or its resumer */
  void (*body)(struct fiber *fiber);
  stack stack;
  const char *name, *site;
  unsigned valgrind_id;
  bool is_task, finished;
#ifdef FIBER_ASAN
  const void *resumer_low;
  size_t resumer_size;
#endif
#ifdef FIBER_TSAN
  void *tsan_other_side;
#endif
} fiber;

/* The innermost running fiber, or NULL on the thread's own stack. */
extern __thread fiber *eddy__fiber __attribute__((tls_model("initial-exec")));

/* Gives `fiber` a stack, on which the first resume calls `body`. Fails with -ENOMEM. */
int eddy__fiber_prepare(fiber *fiber, size_t stack_size, void (*body)(struct fiber *fiber));

/* Frees the stack of a fiber that has finished. */
void eddy__fiber_dispose(fiber *fiber);

/* Saves the registers that a call must keep, and swaps the stack pointer with `*other_side`. */
void eddy__fiber_switch(void **other_side);

#if defined(FIBER_ASAN) || defined(FIBER_TSAN)
/* The same switch, told to the sanitizer. */
void eddy__fiber_switch_in(fiber *fiber);
void eddy__fiber_switch_out(fiber *fiber);
#else
static inline void eddy__fiber_switch_in(fiber *fiber) { eddy__fiber_switch(&fiber->other_side); }
static inline void eddy__fiber_switch_out(fiber *fiber) { eddy__fiber_switch(&fiber->other_side); }
#endif

/* Runs `fiber` until it suspends or finishes. */
static inline void fiber_resume(fiber *fiber) {
  struct fiber *outer = eddy__fiber;
  eddy__fiber = fiber;
  eddy__fiber_switch_in(fiber);
  eddy__fiber = outer;
}

/* Returns from the running fiber to its resumer. */
static inline void fiber_suspend(fiber *fiber) { eddy__fiber_switch_out(fiber); }

#endif
