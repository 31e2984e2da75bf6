/* The start and the end of a fiber. */
#include "fiber.h"
#include "stack.h"

#include <eddy/task.h>

THREAD_LOCAL fiber *eddy__fiber;

/* Runs on the resumer's stack, since a fiber cannot free the one that it stands on. */
static int64_t dispose(sys_fiber *system) {
  fiber *self = (fiber *)system;
  eddy__sys_fiber_destroy(system);
  eddy__stack_release(&system->stack);
  self->finished = true;
  return self->type->after(self);
}

/* A task starts in the loop's floating-point mode even if another task runs it eagerly. A generator
 * is part of its consumer, and starts in that one's. */
static sys_fiber_origin origin_of(const fiber *self) {
  if (!self->resumer)
    return SYS_FIBER_FROM_THREAD;
  return self->is_task ? SYS_FIBER_INDEPENDENT : SYS_FIBER_INHERITING;
}

static void enter(sys_fiber *system, const void *argument) {
  fiber *self = (fiber *)system;
  const fiber_type *type = argument;
  eddy__sys_fiber_begin(system, origin_of(self));
  type->body(self);
  eddy__fiber = self->resumer;
  self->type = type;
  sys_fiber_exit(system, dispose);
}

int eddy__fiber_prepare(fiber *fiber, size_t stack_size, const fiber_type *type) {
  int status = eddy__stack_acquire(&fiber->system.stack, stack_size);
  if (status < 0)
    return status;
  fiber->finished = false;
  eddy__sys_fiber_init(&fiber->system, enter, type);
  return 0;
}

void eddy_cxx_runtime_loaded(void *(*state)(void)) { eddy__sys_cxx_runtime_loaded(state); }
