/* Running a program from its start to its exit event. */
#include "engine/runtime.h"

void eddy_js_run_file(eddy_js *js, const char *path) {
  JSValue argument = path ? JS_NewString(js->ctx, path) : JS_UNDEFINED;
  eddy__js_call_lib(js, "internal/main", "runFile", 1, &argument);
}

void eddy_js_run_source(eddy_js *js, const char *name, const char *source, size_t size) {
  JSValue arguments[] = {JS_NewString(js->ctx, name), JS_NewStringLen(js->ctx, source, size)};
  eddy__js_call_lib(js, "internal/main", "runSource", JS_COUNT(arguments), arguments);
}

static int stop_loop(eddy_job *job) {
  eddy_loop_stop(eddy_loop_current());
  return 0;
}

/* Ticks and microtasks alone do not revive the loop, so they run before anyone asks. */
static int emit_before_exit(eddy_js *js, eddy_loop *loop) {
  static const eddy_job_type DRAINED = {.name = "end of beforeExit", .run = stop_loop};
  eddy__js_call_lib(js, "internal/lifecycle", "beforeExit", 0, NULL);
  eddy_job job;
  eddy_job_open(&job, &DRAINED, eddy_context_background());
  eddy_job_schedule(&job, EDDY_PHASE_REJECTIONS);
  int result = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
  eddy_job_close(&job);
  return result;
}

int eddy_js_wait(eddy_js *js) {
  eddy_loop *loop = eddy_loop_current();
  int result = 0;
  js->waiting = true;
  while (!js->stopped && result >= 0) {
    result = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
    if (result != 0 || js->stopped)
      continue;
    result = emit_before_exit(js, loop);
    if (result >= 0 && !eddy_loop_alive(loop))
      eddy__js_call_lib(js, "internal/lifecycle", "finish", 0, NULL);
  }
  js->waiting = false;
  return result < 0 ? result : js->status;
}
