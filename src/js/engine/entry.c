/* The ways from the loop into JavaScript: callbacks, and the engine's own microtasks. */
#include "engine/output.h"
#include "engine/runtime.h"

#include <eddy/lowlevel/host.h>
#include <stdio.h>

/* As on Node, when the handler of uncaught exceptions itself throws. */
#define STATUS_HANDLER_FAILED 7

js_callback eddy__js_callback(JSContext *ctx, JSValueConst function) {
  return (js_callback){JS_DupValue(ctx, function), JS_DupValue(ctx, eddy__js_of(ctx)->frame)};
}

void eddy__js_callback_free(JSRuntime *rt, js_callback *callback) {
  js_callback old = *callback;
  *callback = (js_callback){JS_UNDEFINED, JS_UNDEFINED};
  JS_FreeValueRT(rt, old.function);
  JS_FreeValueRT(rt, old.frame);
}

void eddy__js_callback_mark(JSRuntime *rt, const js_callback *callback, JS_MarkFunc *mark) {
  JS_MarkValue(rt, callback->function, mark);
  JS_MarkValue(rt, callback->frame, mark);
}

/* The last resort, when lib itself cannot run: there is no memory, or it failed to start. */
static void print_and_stop(eddy_js *js, JSValueConst error) {
  JSValue stack = JS_IsObject(error) ? JS_GetProperty(js->ctx, error, js->stack_atom) : JS_NULL;
  const char *text = JS_ToCString(js->ctx, JS_IsString(stack) ? stack : error);
  eddy__js_output_flush();
  fprintf(stderr, "%s\n", text && !JS_IsNull(error) ? text : "InternalError: out of memory");
  JS_FreeCString(js->ctx, text);
  JS_FreeValue(js->ctx, stack);
  eddy__js_stop(js, STATUS_HANDLER_FAILED);
}

static void report_exception(eddy_js *js) {
  JSValue error = JS_GetException(js->ctx);
  if (!js->stopped) {
    JSValue result = eddy__js_invoke(js->ctx, "internal/lifecycle", "uncaught", 1, &error);
    if (JS_IsException(result)) {
      result = JS_GetException(js->ctx);
      if (!js->stopped)
        print_and_stop(js, error);
    }
    JS_FreeValue(js->ctx, result);
  }
  JS_FreeValue(js->ctx, error);
}

/* What enter() saves, and leave() restores. */
typedef struct caller_state {
  eddy_context *context;
  JSValue frame;
  bool timed; /* this entry started the time limit */
} caller_state;

void eddy__js_release_ticks(eddy_js *js, unsigned reason) {
  js->holding &= ~reason;
  while (!js->holding && !eddy_list_empty(&js->held_ticks))
    eddy_runnable_schedule(EDDY_RUNNABLE_OF(js->held_ticks.next), EDDY_PHASE_TICKS);
}

static inline caller_state enter(eddy_js *js) {
  assert(!js->stopped);
  if (js->holding)
    eddy__js_release_ticks(js, JS_HOLD_THROWN);
  caller_state saved = {eddy_context_enter(&js->context), js->frame,
                        js->time_limit > 0 && eddy__js_time_begin(js)};
  eddy_context_hold(&js->context);
  js->frame = JS_UNDEFINED;
  return saved;
}

/* Takes over `result`. The handlers of an exception run in the frame that it was thrown in. */
static inline void leave(eddy_js *js, caller_state saved, JSValue result) {
  if (JS_IsException(result))
    report_exception(js);
  js->threw = JS_IsException(result);
  JS_FreeValue(js->ctx, result);
  JS_FreeValue(js->ctx, js->frame);
  js->frame = saved.frame;
  js->last_site = eddy_site;
  if (saved.timed)
    js->deadline = 0;
  if (js->heap_size > js->collector.notice_above)
    eddy__js_collect_when_idle(js);
  eddy_context_enter(saved.context);
  eddy_context_release(&js->context);
}

static JSValue call_in_frame(eddy_js *js, const js_callback *callback, JSValueConst self, int argc,
                             JSValueConst *argv) {
  JSValueConst arguments[argc + 3];
  arguments[0] = callback->frame;
  arguments[1] = callback->function;
  arguments[2] = self;
  for (int i = 0; i < argc; i++)
    arguments[i + 3] = argv[i];
  return JS_Call(js->ctx, js->frame_hook, JS_UNDEFINED, argc + 3, arguments);
}

static inline JSValue call(eddy_js *js, const js_callback *callback, JSValueConst self, int argc,
                           JSValueConst *argv) {
  if (JS_IsException(callback->function))
    return JS_EXCEPTION;
  for (int i = 0; i < argc; i++) {
    if (JS_IsException(argv[i]))
      return JS_EXCEPTION;
  }
  /* The function may free the callback that it came from, as a timer does that clears itself. */
  js_callback held = {JS_DupValue(js->ctx, callback->function),
                      JS_DupValue(js->ctx, callback->frame)};
  JSValue result = JS_IsUndefined(held.frame) ? JS_Call(js->ctx, held.function, self, argc, argv)
                                              : call_in_frame(js, &held, self, argc, argv);
  eddy__js_callback_free(js->rt, &held);
  return result;
}

void eddy__js_call(eddy_js *js, const js_callback *callback, JSValueConst self, int argc,
                   JSValue *argv) {
  if (!js->stopped) {
    caller_state saved = enter(js);
    leave(js, saved, call(js, callback, self, argc, argv));
  }
  for (int i = 0; i < argc; i++)
    JS_FreeValue(js->ctx, argv[i]);
}

void eddy__js_call_lib(eddy_js *js, const char *id, const char *name, int argc, JSValue *argv) {
  if (!js->stopped) {
    caller_state saved = enter(js);
    leave(js, saved, eddy__js_invoke(js->ctx, id, name, argc, argv));
    eddy_microtask_engine_notify(); /* the caller may be a host, between runs */
  }
  for (int i = 0; i < argc; i++)
    JS_FreeValue(js->ctx, argv[i]);
}

static bool microtask_pending(void *data) {
  const eddy_js *js = data;
  return !js->holding && JS_IsJobPending(js->rt);
}

static int run_microtask(void *data) {
  eddy_js *js = data;
  JSContext *realm;
  eddy_site_set(js->last_site);
  caller_state saved = enter(js);
  leave(js, saved, JS_ExecutePendingJob(js->rt, &realm) < 0 ? JS_EXCEPTION : JS_UNDEFINED);
  return 0;
}

static JSValue run_loop_microtask(JSContext *ctx, int argc, JSValueConst *argv) {
  eddy_microtask_run_next();
  return JS_UNDEFINED;
}

/* A microtask of C's takes a place in the engine's queue, so that the two kinds keep their order.
 */
static void hold_place(void *data) {
  const eddy_js *js = data;
  JS_EnqueueJob(js->ctx, run_loop_microtask, 0, NULL);
}

void eddy__js_microtasks_attach(eddy_js *js) {
  eddy_microtask_engine_set(
      &(eddy_microtask_engine){microtask_pending, run_microtask, hold_place, js});
}
