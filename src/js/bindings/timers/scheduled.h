/* What ticks, immediates and timers share: a runnable that calls a script's function. */
#ifndef EDDY_JS_SCHEDULED_H
#define EDDY_JS_SCHEDULED_H

#include "engine/runtime.h"

/* Begins a larger struct, which the arguments follow. */
typedef struct js_scheduled {
  eddy_runnable runnable; /* open from its start until it has run or is cleared */
  eddy_js *js;
  void *object; /* the script's Timeout or Immediate, which an open runnable keeps alive */
  js_callback callback;
  uint32_t size; /* of the larger struct */
  uint16_t argc;
  bool unreferenced;
  bool exact_site; /* if not, diagnosis gives the line where the callback was defined */
} js_scheduled;

/* Throws Node's error unless `value` is a function. */
bool eddy__js_check_callback(JSContext *ctx, JSValueConst value);

/* Returns a zeroed struct of `size` bytes that calls `function` with the arguments. With a class
 * id, it belongs to a new object, which the caller owns. */
void *eddy__js_scheduled_new(JSContext *ctx, size_t size, JSClassID class, JSValueConst function,
                             int argc, JSValueConst *argv);
void eddy__js_scheduled_free(JSRuntime *rt, js_scheduled *scheduled);

/* Makes the running line its site. Call it just before the runnable is opened. */
void eddy__js_scheduled_mark_site(js_scheduled *scheduled);

static inline JSValueConst eddy__js_scheduled_object(const js_scheduled *scheduled) {
  return scheduled->object ? JS_MKPTR(JS_TAG_OBJECT, scheduled->object) : JS_UNDEFINED;
}

/* Open and close the runnable of one that has an object. Closing may free it. */
void eddy__js_scheduled_open(js_scheduled *scheduled, const eddy_runnable_type *type);
void eddy__js_scheduled_close(js_scheduled *scheduled);

void eddy__js_scheduled_call(js_scheduled *scheduled);

/* Registers a class of such objects, with ref() and unref() beside `members`, and stores its
 * prototype in `exports` under `name`. */
bool eddy__js_scheduled_class(JSContext *ctx, JSValueConst exports, JSClassID *class,
                              const char *name, const JSCFunctionListEntry *members, int count);

/* Each adds its part to binding:timers. */
bool eddy__js_bind_timeouts(JSContext *ctx, JSValueConst exports);
bool eddy__js_bind_immediates(JSContext *ctx, JSValueConst exports);

#endif
