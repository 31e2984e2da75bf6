/* Finding the tasks and scopes behind contexts and jobs. For building tools; programs use
 * inspect.h. All results are borrowed. */
#ifndef EDDY_TASK_TREE_H
#define EDDY_TASK_TREE_H

#include <eddy/job.h>
#include <eddy/task.h>

EDDY_BEGIN_DECLS

/* Returns the task that `context` is, or NULL if it is something else. */
eddy_task *eddy_context_task(eddy_context *context);

/* Returns the name that the scope which `context` is was given, or NULL. */
const char *eddy_context_scope_name(const eddy_context *context);

/* Returns the task that an open job starts or resumes, or NULL. */
eddy_task *eddy_job_task(const eddy_job *job);

/* Returns the job that will start or resume the task, or NULL if it runs or has returned. */
const eddy_job *eddy_task_awaited(const eddy_task *task);

/* True once the task's function has returned. Its context lasts while work that it started does. */
bool eddy_task_returned(const eddy_task *task);

/* Returns the line that started the task, or NULL. */
const char *eddy_task_site(const eddy_task *task);

EDDY_END_DECLS

#endif
