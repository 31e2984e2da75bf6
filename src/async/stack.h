/* Guarded stacks. Those of the default size are carved from large mappings, and reused. */
#ifndef EDDY_ASYNC_STACK_H
#define EDDY_ASYNC_STACK_H

#include <stddef.h>

/* The guard lies below `low`. It is wider than a page for code built without stack probes. */
enum { STACK_GUARD = 64 << 10 };

typedef struct stack {
  char *low;
  size_t size;
} stack;

/* Gets a stack of at least `size` bytes, or of the default size. Fails with -ENOMEM. */
int eddy__stack_acquire(stack *stack, size_t size);

void eddy__stack_release(const stack *stack);

#endif
