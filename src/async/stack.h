/* The loop's pool of guarded stacks. */
#ifndef EDDY_ASYNC_STACK_H
#define EDDY_ASYNC_STACK_H

#include "sys/stacks.h"

/* Gets a stack of at least `size` bytes, and of at least the default size. Fails with -ENOMEM. */
int eddy__stack_acquire(sys_stack *stack, size_t size);

void eddy__stack_release(const sys_stack *stack);

#endif
