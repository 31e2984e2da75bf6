/* setImmediate() and its objects. */
#include "scheduled.h"

static JSClassID immediate_class;

static int run_immediate(eddy_runnable *runnable) {
  js_scheduled *immediate = (js_scheduled *)runnable;
  eddy_js *js = immediate->js;
  JS_PROFILE_HOOK(js, before_immediate, js);
  eddy_runnable_close(runnable);
  eddy__js_scheduled_call(immediate);
  if (js->threw)
    js->holding |= JS_HOLD_THROWN;
  eddy__js_callback_free(js->rt, &immediate->callback);
  JS_FreeValue(js->ctx, eddy__js_scheduled_object(immediate));
  return 0;
}

static void cancel_immediate(eddy_runnable *runnable) {
  eddy__js_scheduled_close((js_scheduled *)runnable);
}

JS_FUNCTION(set_immediate) {
  static const eddy_runnable_type IMMEDIATE = {"setImmediate", run_immediate, cancel_immediate,
                                               false};
  js_scheduled *immediate =
      eddy__js_scheduled_new(ctx, sizeof *immediate, immediate_class, argv[0], argc - 1, argv + 1);
  if (!immediate)
    return JS_EXCEPTION;
  eddy__js_scheduled_open(immediate, &IMMEDIATE);
  eddy_runnable_schedule(&immediate->runnable, EDDY_PHASE_IMMEDIATES);
  return eddy__js_scheduled_object(immediate);
}

JS_FUNCTION(clear_immediate) {
  js_scheduled *immediate = JS_GetOpaque(argv[0], immediate_class);
  if (immediate && immediate->runnable.context) {
    eddy__js_callback_free(immediate->js->rt, &immediate->callback);
    eddy__js_scheduled_close(immediate);
  }
  return JS_UNDEFINED;
}

JS_FUNCTION(has_ref) {
  const js_scheduled *immediate = JS_GetOpaque2(ctx, self, immediate_class);
  return immediate ? JS_NewBool(ctx, immediate->runnable.context && !immediate->unreferenced)
                   : JS_EXCEPTION;
}

static JSValue get_destroyed(JSContext *ctx, JSValueConst self) {
  const js_scheduled *immediate = JS_GetOpaque(self, immediate_class);
  return JS_NewBool(ctx, !immediate || !immediate->runnable.context);
}

static JSValue get_function(JSContext *ctx, JSValueConst self) {
  const js_scheduled *immediate = JS_GetOpaque(self, immediate_class);
  bool present = immediate && JS_IsObject(immediate->callback.function);
  return present ? JS_DupValue(ctx, immediate->callback.function) : JS_NULL;
}

bool eddy__js_bind_immediates(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry MEMBERS[] = {
      JS_CFUNC_DEF("hasRef", 0, has_ref),
      JS_CGETSET_DEF("_destroyed", get_destroyed, NULL),
      JS_CGETSET_DEF("_onImmediate", get_function, NULL),
  };
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("setImmediate", 1, set_immediate),
      JS_CFUNC_DEF("clearImmediate", 1, clear_immediate),
  };
  return eddy__js_scheduled_class(ctx, exports, &immediate_class, "Immediate", MEMBERS,
                                  JS_COUNT(MEMBERS)) &&
         JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS)) >= 0;
}
