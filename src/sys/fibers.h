/* Fibers: switching between stacks on one thread.
 *
 * A fiber is resumed, and suspends back to whoever resumed it. Each side keeps its own registers,
 * floating-point mode and C++ exceptions, and memory checkers are told of each switch.
 *
 * After a switch, the processor mispredicts the return of every frame that was live across it. So
 * the switches are inline, and callers should reach them by tail calls. */
#ifndef EDDY_SYS_FIBERS_H
#define EDDY_SYS_FIBERS_H

#include "stacks.h"

/* Embed it. The owner sets its field `stack`, a sys_stack. The rest belongs to the OS's folder. */
typedef struct sys_fiber sys_fiber;

/* A fiber's first function. It must start with eddy__sys_fiber_begin(), and end with
 * sys_fiber_exit(). */
typedef void sys_fiber_entry(sys_fiber *fiber, const void *argument);

/* Runs on the resumer's stack once a fiber has exited. The resume returns what it does. */
typedef int64_t sys_fiber_continuation(sys_fiber *fiber);

/* Readies `fiber`, whose stack is set, so that its first resume calls `entry`. */
void eddy__sys_fiber_init(sys_fiber *fiber, sys_fiber_entry *entry, const void *argument);

/* Undoes that, once the fiber has exited. Its stack is then free for another. */
void eddy__sys_fiber_destroy(sys_fiber *fiber);

/* The floating-point mode that a fiber starts in. */
typedef enum sys_fiber_origin {
  SYS_FIBER_FROM_THREAD, /* its resumer's, which is on the thread's own stack */
  SYS_FIBER_INHERITING,  /* its resumer's, which is another fiber */
  SYS_FIBER_INDEPENDENT, /* the one that the latest fiber from the thread's own stack started in */
} sys_fiber_origin;

/* Completes the first switch to `fiber`. */
void eddy__sys_fiber_begin(sys_fiber *fiber, sys_fiber_origin origin);

/* Tells of a C++ runtime that was loaded late, as eddy_cxx_runtime_loaded() does. */
void eddy__sys_cxx_runtime_loaded(void *(*state)(void));

/* The OS's header defines struct sys_fiber, and these. Each of the first three returns the `value`
 * that the other side next passes. A conversion of the result would prevent a tail call, which is
 * why suspending comes in two types.
 *
 *     int sys_fiber_resume(sys_fiber *fiber, int64_t value);
 *     int64_t sys_fiber_suspend(sys_fiber *fiber, int64_t value);
 *     int sys_fiber_suspend_int(sys_fiber *fiber, int64_t value);
 *     void sys_fiber_exit(sys_fiber *fiber, sys_fiber_continuation *then);
 */
#ifdef __linux__
#include "linux/fiber_switch.h"
#endif

#endif
