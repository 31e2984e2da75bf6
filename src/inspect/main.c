/* A whole program in one call. */
#include <eddy/inspect.h>
#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <eddy/task.h>

typedef struct program {
  eddy_fn *app;
  void *data;
  int status;
} program;

static int run_app(void *data) {
  program *self = data;
  return self->status = self->app(self->data);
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
  status = eddy_loop_finish(loop);
  return status < 0 || program->status < 0 ? 1 : program->status;
}

int(eddy_main_with)(eddy_fn *app, void *data, const eddy_loop_options *options) {
  eddy_fill_standard_descriptors();
  eddy_loop *loop;
  int status = eddy_loop_new(options, &loop);
  if (status < 0)
    return print_failure(eddy_error_take(status));
  program program = {.app = app, .data = data};
  status = run_program(loop, &program);
  return eddy_loop_free(loop) < 0 ? 1 : status;
}

int(eddy_main)(eddy_fn *app, void *data) { return eddy_main_with(app, data, NULL); }
