/* Running a program from its start to its exit event. */
#include "engine/runtime.h"

#include <eddy/task.h>

typedef struct step {
  eddy_runnable runnable;
  eddy_js *js;
  const char *id, *function;
  int argc;
  JSValue *argv;
} step;

static int run_step(eddy_runnable *runnable) {
  const step *self = (step *)runnable;
  eddy_runnable_close(runnable);
  eddy__js_call_lib(self->js, self->id, self->function, self->argc, self->argv);
  return 0;
}

static const eddy_runnable_type MAIN = {.name = "script", .run = run_step},
                                BEFORE_EXIT = {.name = "beforeExit", .run = run_step},
                                EXIT = {.name = "exit", .run = run_step};

/* These steps are outside the turn, but run as runnables, so that diagnosis sees them. */
static void take_step(const eddy_runnable_type *type, step *self) {
  eddy_site_set(NULL);
  eddy_runnable_open(&self->runnable, type, eddy_context_current());
  eddy_runnable_run(&self->runnable, EDDY_PHASE_NONE);
}

int eddy_js_run_file(eddy_js *js, const char *path) {
  EDDY_TRY(eddy__js_check_caller());
  JSValue argument = path ? JS_NewString(js->ctx, path) : JS_UNDEFINED;
  take_step(&MAIN, &(step){.js = js, "internal/main", "runFile", 1, &argument});
  return 0;
}

int eddy_js_run_source(eddy_js *js, const char *name, const char *source, size_t size) {
  EDDY_TRY(eddy__js_check_caller());
  JSValue arguments[] = {JS_NewString(js->ctx, name), JS_NewStringLen(js->ctx, source, size)};
  take_step(&MAIN, &(step){.js = js, "internal/main", "runSource", JS_COUNT(arguments), arguments});
  return 0;
}

static int stop_loop(eddy_runnable *runnable) {
  eddy_loop_stop(eddy_loop_current());
  return 0;
}

/* On Node, ticks and microtasks from a beforeExit listener do not count as new work. So they are
 * run here, before the caller asks whether the loop is alive. */
static int emit_before_exit(eddy_js *js, eddy_loop *loop) {
  static const eddy_runnable_type DRAINED = {.name = "end of beforeExit", .run = stop_loop};
  take_step(&BEFORE_EXIT, &(step){.js = js, "internal/lifecycle", "beforeExit"});
  eddy_runnable runnable;
  eddy_runnable_open(&runnable, &DRAINED, eddy_context_background());
  runnable.internal = true;
  eddy_runnable_schedule(&runnable, EDDY_PHASE_REJECTIONS);
  int result = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
  eddy_runnable_close(&runnable);
  return result;
}

int eddy_js_wait(eddy_js *js) {
  eddy_loop *loop = eddy_loop_current();
  int result = 0;
  js->waiting = true;
  eddy_context_hold(&js->context); /* a callback may free the runtime */
  while (!js->stopped && result >= 0) {
    result = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
    if (result != 0 || js->stopped)
      continue;
    result = emit_before_exit(js, loop);
    if (result >= 0 && !eddy_loop_alive(loop))
      take_step(&EXIT, &(step){.js = js, "internal/lifecycle", "finish"});
  }
  js->waiting = false;
  int status = result < 0 ? result : js->status;
  eddy_context_release(&js->context);
  return status;
}
