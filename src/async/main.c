/* A whole program in one call. */
#include "task.h"

typedef struct program {
  eddy_fn *app;
  void *data;
  int status;
} program;

static int run_app(void *data) {
  program *self = data;
  return self->status = self->app(self->data);
}

static eddy_context *next_in_tree(eddy_context *context) {
  if (!eddy_list_empty(&context->children))
    return EDDY_CONTAINER(context->children.next, eddy_context, sibling);
  for (; context->parent; context = context->parent)
    if (context->sibling.next != &context->parent->children)
      return EDDY_CONTAINER(context->sibling.next, eddy_context, sibling);
  return NULL;
}

/* For a loop with no work left. Returns an error that names each task that still waits, or NULL. */
static eddy_error *find_deadlock(void) {
  eddy_error *error = NULL;
  for (eddy_context *each = eddy_context_background(); each; each = next_in_tree(each)) {
    const eddy_task *task = (eddy_task *)each;
    if (each->type != &eddy__task_context_type || !task->started || !task->awaited ||
        !task->awaited->referenced)
      continue;
    eddy_site = task->awaited->site;
    error = eddy_error_add(error, eddy_error_new(-EDEADLK, NULL,
                                                 "nothing can wake task \"%s\", which waits in %s",
                                                 task->fiber.name, eddy_job_name(task->awaited)));
  }
  return error;
}

static int print_failure(eddy_error *error) {
  (void)fputs("eddy: ", stderr);
  eddy_error_print(error, stderr);
  eddy_error_release(error);
  return 1;
}

static int run_program(eddy_loop *loop, program *program) {
  int status = eddy_report_overflows();
  if (status == 0)
    status = eddy_task_start(NULL, run_app, program, &(eddy_task_options){.name = "main"}, NULL);
  if (status < 0)
    return print_failure(eddy_error_take(status));
  status = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
  eddy_error *deadlock = status == 0 ? find_deadlock() : NULL;
  if (deadlock)
    return print_failure(deadlock);
  return status < 0 || program->status < 0 ? 1 : program->status;
}

int(eddy_main_with)(const eddy_loop_options *options, eddy_fn *app, void *data) {
  eddy_loop *loop;
  int status = eddy_loop_new(options, &loop);
  if (status < 0)
    return print_failure(eddy_error_take(status));
  program program = {.app = app, .data = data};
  status = run_program(loop, &program);
  return eddy_loop_free(loop) < 0 ? 1 : status;
}

int(eddy_main)(eddy_fn *app, void *data) { return eddy_main_with(NULL, app, data); }
