/* What the later layers of libeddy may use of this one, beyond its public headers: the tasks and
 * scopes behind contexts and runnables. All results are borrowed. */
#ifndef EDDY_ASYNC_PRIVATE_H
#define EDDY_ASYNC_PRIVATE_H

#include "sys/macros.h"

#include <eddy/lowlevel/runnable.h>
#include <eddy/task.h>

/* Returns the task that `context` is, or NULL if it is something else. */
eddy_task *eddy__context_task(eddy_context *context);

/* Returns the name that the scope which `context` is was given, or NULL. */
const char *eddy__context_scope_name(const eddy_context *context);

/* Returns the task that an open runnable starts or resumes, or NULL. */
eddy_task *eddy__runnable_task(const eddy_runnable *runnable);

/* Returns the runnable that will start or resume the task, or NULL if it runs or has returned. */
const eddy_runnable *eddy__task_awaited(const eddy_task *task);

/* True once the task's function has returned. Its context lasts while work that it started does. */
bool eddy__task_returned(const eddy_task *task);

/* Returns the line that started the task, or NULL. */
const char *eddy__task_site(const eddy_task *task);

/* If set, this is called when an await of a task on this thread is about to fail because it was
 * cancelled. The stall report uses it to find a task that spins. */
extern THREAD_LOCAL void (*eddy__on_cancelled_await)(const eddy_task *task);

#endif
