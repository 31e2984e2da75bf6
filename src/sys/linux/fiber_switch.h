/* The inline part of Linux's fibers. Include sys/fibers.h instead. */
#ifndef EDDY_SYS_LINUX_FIBER_SWITCH_H
#define EDDY_SYS_LINUX_FIBER_SWITCH_H

#include <stdatomic.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define FIBER_TSAN
#endif

struct sys_fiber {
  void *other_side; /* the stack pointer of whichever is not running: the fiber or its resumer */
  sys_stack stack;
#ifdef FIBER_TSAN
  void *tsan_other_side;
#endif
};

/* Saves the registers that a call must keep, with the floating-point mode, and swaps the stack
 * pointer with `fiber->other_side`. The call that made the last switch then returns `value`, or
 * `then(fiber)` if that is set. */
int64_t eddy__fiber_switch(sys_fiber *fiber, int64_t value, sys_fiber_continuation *then);

#ifdef FIBER_TSAN
/* The same switch, told to TSan. */
int64_t eddy__tsan_switch(sys_fiber *fiber, int64_t value, sys_fiber_continuation *then);
#define FIBER_SWITCH eddy__tsan_switch
#define FIBER_SWITCH_INT (int)eddy__tsan_switch
#else
/* The same switch, declared for callers that return an int. */
int eddy__fiber_switch_int(sys_fiber *fiber, int64_t value,
                           sys_fiber_continuation *then) __asm__("eddy__fiber_switch");
#define FIBER_SWITCH eddy__fiber_switch
#define FIBER_SWITCH_INT eddy__fiber_switch_int
#endif

/* ASan's own function, which is NULL in a program without ASan. */
void eddy__asan_start_switch(void **fake_stack, const void *low,
                             size_t size) __asm__("__sanitizer_start_switch_fiber")
    __attribute__((weak));

static inline bool has_asan(void) { return UNLIKELY(eddy__asan_start_switch != NULL); }

/* The switch, told to ASan. Only a fiber's last switch has a `then`. */
int eddy__asan_switch_in(sys_fiber *fiber, int64_t value);
int64_t eddy__asan_switch_out(sys_fiber *fiber, int64_t value, sys_fiber_continuation *then);
int eddy__asan_switch_out_int(sys_fiber *fiber, int64_t value);
void eddy__asan_fiber_started(sys_fiber *fiber);

/* Returns this thread's C++ exception state. It is NULL in a process that has no C++. */
typedef void *cxx_state_fn(void);
extern cxx_state_fn *_Atomic eddy__cxx_state __attribute__((visibility("hidden")));

/* Swaps that state with the other side's. */
COLD void eddy__cxx_swap_exceptions(sys_fiber *fiber);

static inline void swap_any_exceptions(sys_fiber *fiber) {
  if (atomic_load_explicit(&eddy__cxx_state, memory_order_relaxed))
    eddy__cxx_swap_exceptions(fiber);
}

static inline int sys_fiber_resume(sys_fiber *fiber, int64_t value) {
  swap_any_exceptions(fiber);
  if (has_asan())
    return eddy__asan_switch_in(fiber, value);
  return FIBER_SWITCH_INT(fiber, value, NULL);
}

static inline int64_t sys_fiber_suspend(sys_fiber *fiber, int64_t value) {
  swap_any_exceptions(fiber);
  if (has_asan())
    return eddy__asan_switch_out(fiber, value, NULL);
  return FIBER_SWITCH(fiber, value, NULL);
}

static inline int sys_fiber_suspend_int(sys_fiber *fiber, int64_t value) {
  swap_any_exceptions(fiber);
  if (has_asan())
    return eddy__asan_switch_out_int(fiber, value);
  return FIBER_SWITCH_INT(fiber, value, NULL);
}

static inline void sys_fiber_exit(sys_fiber *fiber, sys_fiber_continuation *then) {
  swap_any_exceptions(fiber);
  if (has_asan())
    eddy__asan_switch_out(fiber, 0, then);
  else
    FIBER_SWITCH(fiber, 0, then);
}

#endif
