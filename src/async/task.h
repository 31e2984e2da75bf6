/* Tasks, for the files of this layer. */
#ifndef EDDY_ASYNC_TASK_H
#define EDDY_ASYNC_TASK_H

#include "fiber.h"

#include <eddy/op.h>
#include <eddy/task.h>

/* The context outlives the function while timers or requests that it started are left. */
struct eddy_task {
  eddy_context context;
  fiber fiber;
  eddy_job start;
  eddy_fn *fn;
  void *data;
  eddy_scope *counted_in; /* the scope whose limit it counts toward */
  eddy_scope *innermost;  /* of the scopes that it has entered */
  eddy_op *awaited;       /* while it is suspended */
  eddy_op *joiner;
  eddy_error *error;
  int result;
  uint16_t budget; /* ready results until it gives way */
  bool has_handle, returned, closed;
};

extern const eddy_context_type eddy__task_context_type;

/* Starts a task below `parent`. It fails only with -ENOMEM. `handle` may be NULL, and is set
 * before an eager task runs. */
int eddy__task_launch(eddy_context *parent, eddy_scope *counted_in, eddy_fn *fn, void *data,
                      const eddy_task_options *options, eddy_task **handle);

/* Continues a suspended task, up to its next suspension or its end. */
void eddy__task_resume(eddy_task *task);

/* Fails with -EPERM and says why the caller cannot do `what`. */
int eddy__not_in_task(const char *what);

static inline eddy_task *running_task(void) {
  fiber *fiber = eddy__fiber;
  return fiber && fiber->is_task ? EDDY_CONTAINER(fiber, eddy_task, fiber) : NULL;
}

#endif
