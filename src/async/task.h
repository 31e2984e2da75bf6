/* Tasks, for the files of this layer. */
#ifndef EDDY_ASYNC_TASK_H
#define EDDY_ASYNC_TASK_H

#include "fiber.h"
#include "handle.h"

#include <eddy/lowlevel/op.h>
#include <eddy/task.h>

/* task.c explains its states. */
struct eddy_task {
  eddy_context context;
  fiber fiber;
  union {
    eddy_runnable wakeup; /* starts it, and resumes it after a yield */
    unjoined unjoined;    /* from its failure until its handle is joined or released */
  };
  union {
    struct { /* until it starts */
      eddy_fn *fn;
      void *data;
    };
    struct {
      /* The innermost scope that it has entered. EDDY_ONE_AWAIT() hides the earlier ones. */
      eddy_scope *innermost;
      eddy_runnable *awaited; /* while it is suspended */
    };
  };
  eddy_op *joiner;
  struct eddy_auto_guard *guards; /* of its EDDY_AUTO variables, innermost first */
  eddy_error *error; /* its current error while it is suspended, and then its failure */
  int result;
  uint8_t budget; /* how many more ready results it may take before others get to run */
  bool started : 1, returned : 1, closed : 1, has_handle : 1;
  bool is_unjoined : 1;
  bool counted : 1; /* toward the limit of its parent, a scope */
};

extern const eddy_context_type eddy__task_context_type;
extern const eddy_runnable_type eddy__task_start_type;

/* Starts a task below `parent`. It fails only with -ENOMEM. `handle` may be NULL, and is set
 * before an eager task runs. */
int eddy__task_launch(eddy_context *parent, bool counted, eddy_fn *fn, void *data,
                      const eddy_task_options *options, eddy_task **handle);

/* Fails with -EPERM and says why the caller cannot do `what`. */
int eddy__not_in_task(const char *what);

/* Returns what a cancelled await gives the task, which may be NULL, in the current context. */
__attribute__((cold)) int eddy__explain_cancellation(const eddy_task *task);

/* Returns `result`, with a -ECANCELED replaced in that way. */
static inline int64_t explained(const eddy_task *task, int64_t result) {
  return result == -ECANCELED ? eddy__explain_cancellation(task) : result;
}

/* Counts a ready result against the running task's budget, and lets others run if that is used
 * up. */
void eddy__task_spend_budget(void);

static inline eddy_task *running_task(void) {
  fiber *fiber = eddy__fiber;
  return fiber && fiber->is_task ? EDDY_CONTAINER(fiber, eddy_task, fiber) : NULL;
}

/* Continues a task up to its next suspension or its end, and returns 0. */
static inline int resume_task(eddy_task *task, int64_t result) {
  enum { READY_RESULTS = 128 };
  task->budget = READY_RESULTS;
  return fiber_resume(&task->fiber, result);
}

#endif
