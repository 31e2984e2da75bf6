#include "scheduled.h"

static JSValue *arguments_of(js_scheduled *scheduled) {
  return (JSValue *)((char *)scheduled + scheduled->size);
}

bool eddy__js_check_callback(JSContext *ctx, JSValueConst value) {
  if (JS_IsFunction(ctx, value))
    return true;
  JSValue arguments[] = {value, JS_NewString(ctx, "callback")};
  JS_FreeValue(ctx, eddy__js_invoke(ctx, "internal/validators", "validateFunction", 2, arguments));
  JS_FreeValue(ctx, arguments[1]);
  return false;
}

void *eddy__js_scheduled_new(JSContext *ctx, size_t size, JSClassID class, JSValueConst function,
                             int argc, JSValueConst *argv) {
  eddy_js *js = eddy__js_of(ctx);
  if (js->stopped) {
    eddy__js_throw_stop(ctx);
    return NULL;
  }
  if (!eddy__js_check_callback(ctx, function))
    return NULL;
  argc = argc > 0 ? argc : 0;
  js_scheduled *scheduled = js_mallocz(ctx, size + argc * sizeof(JSValue));
  if (!scheduled)
    return NULL;
  if (class) {
    JSValue object = JS_NewObjectClass(js->ctx, (int)class);
    if (JS_IsException(object)) {
      js_free(ctx, scheduled);
      return NULL;
    }
    JS_SetOpaque(object, scheduled);
    scheduled->object = JS_VALUE_GET_PTR(object);
  }
  scheduled->js = js;
  scheduled->callback = eddy__js_callback(ctx, function);
  scheduled->size = size;
  scheduled->argc = argc;
  for (int i = 0; i < argc; i++)
    arguments_of(scheduled)[i] = JS_DupValue(ctx, argv[i]);
  if (js->script.exact_sites)
    eddy__js_scheduled_mark_site(scheduled);
  return scheduled;
}

void eddy__js_scheduled_mark_site(js_scheduled *scheduled) {
  eddy__js_mark_site(scheduled->js->ctx);
  scheduled->exact_site = true;
}

void eddy__js_scheduled_free(JSRuntime *rt, js_scheduled *scheduled) {
  eddy__js_callback_free(rt, &scheduled->callback);
  for (int i = 0; i < scheduled->argc; i++)
    JS_FreeValueRT(rt, arguments_of(scheduled)[i]);
  js_free_rt(rt, scheduled);
}

void eddy__js_scheduled_open(js_scheduled *scheduled, const eddy_runnable_type *type) {
  JS_DupValue(scheduled->js->ctx, eddy__js_scheduled_object(scheduled));
  eddy_runnable_open(&scheduled->runnable, type, &scheduled->js->context);
  if (scheduled->unreferenced)
    eddy_runnable_set_referenced(&scheduled->runnable, false);
}

void eddy__js_scheduled_close(js_scheduled *scheduled) {
  eddy_runnable_close(&scheduled->runnable);
  JS_FreeValue(scheduled->js->ctx, eddy__js_scheduled_object(scheduled));
}

void eddy__js_scheduled_call(js_scheduled *scheduled) {
  JSValue *argv = arguments_of(scheduled);
  for (int i = 0; i < scheduled->argc; i++)
    JS_DupValue(scheduled->js->ctx, argv[i]);
  eddy__js_call(scheduled->js, &scheduled->callback, eddy__js_scheduled_object(scheduled),
                scheduled->argc, argv);
}

static void finalize(JSRuntime *rt, JSValue object) {
  eddy__js_scheduled_free(rt, JS_GetOpaque(object, JS_GetClassID(object)));
}

static void mark_scheduled(JSRuntime *rt, JSValueConst object, JS_MarkFunc *mark) {
  js_scheduled *scheduled = JS_GetOpaque(object, JS_GetClassID(object));
  eddy__js_callback_mark(rt, &scheduled->callback, mark);
  for (int i = 0; i < scheduled->argc; i++)
    JS_MarkValue(rt, arguments_of(scheduled)[i], mark);
}

static JSValue set_referenced(JSContext *ctx, JSValueConst self, int class, bool referenced) {
  js_scheduled *scheduled = JS_GetOpaque(self, class);
  if (!scheduled)
    return JS_DupValue(ctx, self);
  scheduled->unreferenced = !referenced;
  if (scheduled->runnable.context)
    eddy_runnable_set_referenced(&scheduled->runnable, referenced);
  return JS_DupValue(ctx, self);
}

static JSValue ref(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int class) {
  return set_referenced(ctx, self, class, true);
}

static JSValue unref(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int class) {
  return set_referenced(ctx, self, class, false);
}

static int define_method(JSContext *ctx, JSValueConst prototype, const char *name,
                         JSCFunctionMagic *function, JSClassID class) {
  JSValue method = JS_NewCFunctionMagic(ctx, function, name, 0, JS_CFUNC_generic_magic, (int)class);
  return JS_DefinePropertyValueStr(ctx, prototype, name, method,
                                   JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
}

bool eddy__js_scheduled_class(JSContext *ctx, JSValueConst exports, JSClassID *class,
                              const char *name, const JSCFunctionListEntry *members, int count) {
  const JSClassDef definition = {name, finalize, mark_scheduled, NULL, NULL};
  if (!eddy__js_class_register(ctx, class, &definition))
    return false;
  JSValue prototype = JS_NewObject(ctx);
  if (JS_IsException(prototype))
    return false;
  JS_SetClassProto(ctx, *class, prototype);
  return JS_SetPropertyFunctionList(ctx, prototype, members, count) >= 0 &&
         define_method(ctx, prototype, "ref", ref, *class) >= 0 &&
         define_method(ctx, prototype, "unref", unref, *class) >= 0 &&
         JS_SetPropertyStr(ctx, exports, name, JS_DupValue(ctx, prototype)) >= 0;
}
