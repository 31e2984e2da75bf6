/* The engine empties a WeakRef as soon as nothing else holds its target. The standard keeps a
 * target from the constructor or deref() until the callback and its microtasks have ended. */
#include "engine/methods.h"

/* Called directly, these are out of the reach of scripts, and cost nothing to look up. */
JS_BORROW(JSValue, js_weakref_constructor, JSContext *, JSValueConst, int, JSValueConst *);
JS_BORROW(JSValue, js_weakref_deref, JSContext *, JSValueConst, int, JSValueConst *);
JS_BORROW(JSValue, js_map_constructor, JSContext *, JSValueConst, int, JSValueConst *, int kind);
JS_BORROW(JSValue, js_map_set, JSContext *, JSValueConst, int, JSValueConst *, int kind);

enum { KIND_SET = 1 };

typedef struct kept {
  JSRuntime *rt;
  JSValue targets; /* a Set, while `release` is open */
  eddy_runnable release;
} kept;

static int release(eddy_runnable *runnable) {
  kept *self = EDDY_CONTAINER(runnable, kept, release);
  eddy_runnable_close(runnable);
  JS_FreeValueRT(self->rt, self->targets);
  return 0;
}

static void finish(JSContext *ctx, void *data) {
  kept *self = data;
  if (self->release.context)
    release(&self->release);
}

/* Returns false if it threw. */
static bool keep(JSContext *ctx, JSValueConst target) {
  static const js_state_type KEPT = {sizeof(kept), finish};
  static const eddy_runnable_type RELEASE = {.name = "WeakRef targets", .run = release};
  kept *self = eddy__js_state(ctx, &KEPT);
  if (!self)
    return false;
  if (!self->release.context) {
    self->rt = JS_GetRuntime(ctx);
    self->targets = JS_ENGINE(js_map_constructor)(ctx, JS_UNDEFINED, 0, NULL, KIND_SET);
    if (JS_IsException(self->targets))
      return false;
    eddy_runnable_open(&self->release, &RELEASE, eddy_context_background());
    self->release.internal = true;
    eddy_runnable_set_referenced(&self->release, false);
    eddy_runnable_schedule(&self->release, EDDY_PHASE_REJECTIONS); /* after ticks and microtasks */
  }
  JSValue added = JS_ENGINE(js_map_set)(ctx, self->targets, 1, &target, KIND_SET);
  JS_FreeValue(ctx, added);
  return !JS_IsException(added);
}

/* Takes over `result`, and returns it unless keeping the target fails. */
static JSValue keeping(JSContext *ctx, JSValueConst target, JSValue result) {
  if (JS_IsException(result) || JS_IsUndefined(result) || keep(ctx, target))
    return result;
  JS_FreeValue(ctx, result);
  return JS_EXCEPTION;
}

JS_FUNCTION(construct) {
  return keeping(ctx, argv[0], JS_ENGINE(js_weakref_constructor)(ctx, self, argc, argv));
}

JS_FUNCTION(deref) {
  JSValue target = JS_ENGINE(js_weakref_deref)(ctx, self, argc, argv);
  return keeping(ctx, target, target);
}

JS_MEND(weak_ref) {
  return eddy__js_replace_constructor(ctx, "WeakRef", construct, 1) &&
         eddy__js_replace_method(ctx, "WeakRef.prototype", "deref", deref, 0);
}
