/* The engine reports a rejection at once, and again if a handler is added. Both are only noted
 * here, where the stack may be nearly full; lib judges them once the microtasks have run. */
#include "engine/mend.h"

typedef struct tracker {
  eddy_runnable runnable;
  eddy_js *js;
  JSValue notes; /* the promise, the reason, whether it is handled and the frame, of each note */
  uint32_t count;
  bool last_unhandled;
  void *last_promise;
} tracker;

enum { NOTE_SIZE = 4 };

static void finish_tracker(JSContext *ctx, void *state) {
  JS_FreeValue(ctx, ((tracker *)state)->notes);
}

static const js_state_type TRACKER = {sizeof(tracker), finish_tracker};

static int report(eddy_runnable *runnable) {
  tracker *self = EDDY_CONTAINER(runnable, tracker, runnable);
  eddy_js *js = self->js;
  /* Microtasks that might add a handler may have been held back. */
  if (js->holding) {
    eddy_list_push(&js->held_ticks, &runnable->link);
    return 0;
  }
  if (JS_IsJobPending(js->rt)) {
    eddy_runnable_schedule(runnable, EDDY_PHASE_REJECTIONS);
    return 0;
  }
  JSValue arguments[] = {self->notes, JS_NewUint32(js->ctx, self->count)};
  bool any = self->count > 0;
  self->notes = JS_NewArray(js->ctx);
  self->count = 0;
  self->last_unhandled = false;
  eddy_runnable_close(runnable);
  if (any)
    eddy__js_call_lib(js, "internal/rejections", "report", JS_COUNT(arguments), arguments);
  else
    JS_FreeValue(js->ctx, arguments[0]);
  return 0;
}

static void note(JSContext *ctx, JSValueConst promise, JSValueConst reason, JS_BOOL handled,
                 void *data) {
  static const eddy_runnable_type REPORT = {"rejection report", report, eddy_runnable_close, false};
  tracker *self = data;
  if (self->js->stopped)
    return;
  if (handled && self->last_unhandled && self->last_promise == JS_VALUE_GET_PTR(promise)) {
    self->last_unhandled = false;
    self->count -= NOTE_SIZE;
    return;
  }
  if (!handled)
    eddy__js_ensure_stack(ctx, reason);
  JSValueConst parts[NOTE_SIZE] = {promise, reason, JS_NewBool(ctx, handled), self->js->frame};
  for (int i = 0; i < NOTE_SIZE; i++)
    JS_SetPropertyUint32(ctx, self->notes, self->count++, JS_DupValue(ctx, parts[i]));
  self->last_unhandled = !handled;
  self->last_promise = JS_VALUE_GET_PTR(promise);
  if (!self->runnable.context) {
    eddy_runnable_open(&self->runnable, &REPORT, &self->js->context);
    eddy_runnable_schedule(&self->runnable, EDDY_PHASE_REJECTIONS);
  }
}

/* With this the engine takes over the failure of a module's body, and does not mark its promise as
 * handled. */
JS_REDIRECT(JSValue, JS_PromiseResult, JSContext *ctx, JSValue promise) {
  if (JS_PromiseState(ctx, promise) == JS_PROMISE_REJECTED)
    note(ctx, promise, JS_UNDEFINED, true, eddy__js_state(ctx, &TRACKER));
  return JS_PromiseResult(ctx, promise);
}

bool eddy__js_rejections_track(eddy_js *js) {
  tracker *self = eddy__js_state(js->ctx, &TRACKER);
  if (!self)
    return false;
  self->js = js;
  self->notes = JS_NewArray(js->ctx);
  JS_SetHostPromiseRejectionTracker(js->rt, note, self);
  return true;
}
