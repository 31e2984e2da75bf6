/* A function on a stack of its own, which suspends back to whoever resumed it. Tasks and
 * generators are built on this. */
#ifndef EDDY_ASYNC_FIBER_H
#define EDDY_ASYNC_FIBER_H

#include "stack.h"

#include <eddy/base.h>
#include <stdatomic.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define FIBER_TSAN
#endif

/* The C++ runtime's __cxa_eh_globals. */
typedef struct exception_state {
  void *caught;
  unsigned uncaught;
} exception_state;

typedef struct fiber {
  void *other_side; /* the stack pointer of whichever is not running: the fiber or its resumer */
  struct fiber *resumer; /* NULL for the thread's own stack */
  exception_state other_exceptions;
  stack stack;
  const char *name, *site;
  unsigned valgrind_id;
  bool is_task, finished;
#ifdef FIBER_TSAN
  void *tsan_other_side;
#endif
} fiber;

/* The innermost running fiber, or NULL on the thread's own stack. */
extern __thread fiber *eddy__fiber __attribute__((tls_model("initial-exec")));

/* Returns this thread's exception_state. It is NULL in a process that has no C++. */
typedef void *cxx_state_fn(void);
extern cxx_state_fn *_Atomic eddy__cxx_state __attribute__((visibility("hidden")));

/* Swaps that with `fiber->other_exceptions`. */
__attribute__((cold)) void eddy__fiber_swap_exceptions(fiber *fiber);

/* Gives `fiber` a stack, on which the first resume calls `body`. Once that has returned and the
 * stack is freed, `after` runs on the resumer's stack, and the resume returns what it does.
 * Fails with -ENOMEM. */
int eddy__fiber_prepare(fiber *fiber, size_t stack_size, void (*body)(struct fiber *fiber),
                        int64_t (*after)(struct fiber *fiber));

/* Saves the registers that a call must keep, with the floating-point mode, and swaps the stack
 * pointer with `fiber->other_side`. The call that made the last switch then returns `value`, or
 * `then(fiber)` if that is set. */
int64_t eddy__fiber_switch(fiber *fiber, int64_t value, int64_t (*then)(struct fiber *fiber));

#ifdef FIBER_TSAN
/* The same switch, told to the sanitizer. */
int64_t eddy__fiber_switch_in(fiber *fiber, int64_t value, int64_t (*then)(struct fiber *fiber));
int64_t eddy__fiber_switch_out(fiber *fiber, int64_t value, int64_t (*then)(struct fiber *fiber));
#define eddy__fiber_switch_out_int (int)eddy__fiber_switch_out
#else
/* The same switch, for callers that return an int: a conversion would prevent the tail call. */
int eddy__fiber_switch_int(fiber *fiber, int64_t value,
                           int64_t (*then)(struct fiber *fiber)) __asm__("eddy__fiber_switch");
#define eddy__fiber_switch_in eddy__fiber_switch_int
#define eddy__fiber_switch_out eddy__fiber_switch
#define eddy__fiber_switch_out_int eddy__fiber_switch_int
#endif

/* Bytes at the top of a fiber's stack that hold no frames. The last word is the fiber's `after`. */
enum { FIBER_STACK_HEAD = 48 };

/* ASan's own function, which is NULL in a program without ASan. */
void eddy__asan_start_switch(void **fake_stack, const void *low,
                             size_t size) __asm__("__sanitizer_start_switch_fiber")
    __attribute__((weak));

static inline bool has_asan(void) { return __builtin_expect(eddy__asan_start_switch != NULL, 0); }

/* The switch, told to ASan. Only a fiber's last switch has a `then`. */
int eddy__asan_switch_in(fiber *fiber, int64_t value);
int64_t eddy__asan_switch_out(fiber *fiber, int64_t value, int64_t (*then)(struct fiber *fiber));
int eddy__asan_switch_out_int(fiber *fiber, int64_t value);
void eddy__asan_fiber_started(fiber *fiber);

static inline void fiber_swap_exceptions(fiber *fiber) {
  if (atomic_load_explicit(&eddy__cxx_state, memory_order_relaxed))
    eddy__fiber_swap_exceptions(fiber);
}

static inline void fiber_step_out(fiber *fiber) {
  fiber_swap_exceptions(fiber);
  eddy__fiber = fiber->resumer;
}

/* Each of these returns the `value` that the other is next given. After a switch the processor
 * mispredicts the return of every frame that was live across it, so make them tail calls. */
static inline int fiber_resume(fiber *fiber, int64_t value) {
  fiber_swap_exceptions(fiber);
  fiber->resumer = eddy__fiber;
  eddy__fiber = fiber;
  if (has_asan())
    return eddy__asan_switch_in(fiber, value);
  return (int)eddy__fiber_switch_in(fiber, value, NULL);
}

static inline int64_t fiber_suspend(fiber *fiber, int64_t value) {
  fiber_step_out(fiber);
  if (has_asan())
    return eddy__asan_switch_out(fiber, value, NULL);
  return eddy__fiber_switch_out(fiber, value, NULL);
}

static inline int fiber_suspend_int(fiber *fiber, int64_t value) {
  fiber_step_out(fiber);
  if (has_asan())
    return eddy__asan_switch_out_int(fiber, value);
  return eddy__fiber_switch_out_int(fiber, value, NULL);
}

#endif
