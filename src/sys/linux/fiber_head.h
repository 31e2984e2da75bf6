/* What a fiber keeps at the top of its stack, above all frames. A task that has yet to start has no
 * stack, and so does not pay for it. */
#ifndef EDDY_SYS_LINUX_FIBER_HEAD_H
#define EDDY_SYS_LINUX_FIBER_HEAD_H

#include "sys/fibers.h"

#include <eddy/list.h>

/* The C++ runtime's __cxa_eh_globals. */
typedef struct exception_state {
  void *caught;
  unsigned uncaught;
} exception_state;

typedef struct asan_record {
  eddy_link link;
  sys_fiber *fiber;
  const void *resumer_low;
  size_t resumer_size;
} asan_record;

typedef struct fiber_head {
  _Alignas(16) exception_state other_exceptions; /* of the side that is not running */
  unsigned valgrind_id;
  asan_record asan;
} fiber_head;

static inline char *top_of(const sys_fiber *fiber) { return fiber->stack.low + fiber->stack.size; }

static inline fiber_head *head_of(const sys_fiber *fiber) {
  return (fiber_head *)top_of(fiber) - 1;
}

#endif
