/* The require() of lib: modules from bytecode, and bindings, each loaded on first use. */
#include "engine/runtime.h"

#include <stdlib.h>
#include <string.h>

#define BINDING_PREFIX "binding:"

#define BINDING(name) JS_BINDING(name);
#include "bindings.inc"
#undef BINDING

static const struct {
  const char *id;
  int (*bind)(JSContext *ctx, JSValueConst exports);
} BINDINGS[] = {
#define BINDING(name) {BINDING_PREFIX #name, eddy__js_bind_##name},
#include "bindings.inc"
#undef BINDING
};

static JSValue require_binding(eddy_js *js, const char *id) {
  JSContext *ctx = js->ctx;
  JSValue exports = JS_GetPropertyStr(ctx, js->bindings, id);
  if (!JS_IsUndefined(exports))
    return exports;
  for (int i = 0; i < JS_COUNT(BINDINGS); i++) {
    if (strcmp(BINDINGS[i].id, id) != 0)
      continue;
    exports = JS_NewObject(ctx);
    if (JS_IsException(exports) || BINDINGS[i].bind(ctx, exports) < 0 ||
        JS_SetPropertyStr(ctx, js->bindings, id, JS_DupValue(ctx, exports)) < 0) {
      JS_FreeValue(ctx, exports);
      return JS_EXCEPTION;
    }
    return exports;
  }
  return JS_ThrowReferenceError(ctx, "there is no %s", id);
}

/* The module is recorded before it runs, so that a cycle sees its exports so far. */
static bool load(JSContext *ctx, const js_builtin *builtin, JSValue *module) {
  eddy_js *js = eddy__js_of(ctx);
  JSValue code =
      JS_ReadObject(ctx, eddy__js_bytecode + builtin->offset, builtin->size, JS_READ_OBJ_BYTECODE);
  JSValue wrapper = JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
  if (JS_IsException(wrapper))
    return false;
  js->function_class = JS_GetClassID(wrapper);
  JSValue exports = JS_NewObject(ctx);
  *module = JS_NewObject(ctx);
  JSValue result = JS_EXCEPTION;
  if (!JS_IsException(exports) && !JS_IsException(*module) &&
      JS_SetPropertyStr(ctx, *module, "exports", JS_DupValue(ctx, exports)) >= 0) {
    JSValueConst arguments[] = {exports, js->require, *module, js->process};
    result = JS_Call(ctx, wrapper, exports, JS_COUNT(arguments), arguments);
  }
  JS_FreeValue(ctx, result);
  JS_FreeValue(ctx, exports);
  JS_FreeValue(ctx, wrapper);
  if (JS_IsException(result)) {
    JS_FreeValue(ctx, *module);
    *module = JS_UNDEFINED;
  }
  return !JS_IsException(result);
}

bool eddy__js_run_script_mends(JSContext *realm) {
  for (const js_builtin *const *mend = eddy__js_script_mends; *mend; mend++) {
    JSValue module;
    if (!load(realm, *mend, &module))
      return false;
    JS_FreeValue(realm, module);
  }
  return true;
}

static int compare_id(const void *id, const void *builtin) {
  return strcmp(id, ((const js_builtin *)builtin)->id);
}

JSValue eddy__js_require(JSContext *ctx, const char *id) {
  eddy_js *js = eddy__js_of(ctx);
  if (strncmp(id, BINDING_PREFIX, strlen(BINDING_PREFIX)) == 0)
    return require_binding(js, id);
  const js_builtin *builtin =
      bsearch(id, eddy__js_builtins, eddy__js_builtin_count, sizeof *builtin, compare_id);
  if (!builtin) {
    JSValue name = JS_NewString(ctx, id);
    JSValue error = eddy__js_invoke(ctx, "internal/errors", "ERR_UNSUPPORTED_MODULE", 1, &name);
    JS_FreeValue(ctx, name);
    return JS_IsException(error) ? error : JS_Throw(ctx, error);
  }
  JSValue *module = &js->modules[builtin - eddy__js_builtins];
  if (!JS_IsObject(*module) && !load(js->ctx, builtin, module))
    return JS_EXCEPTION;
  return JS_GetPropertyStr(ctx, *module, "exports");
}

JSValue eddy__js_invoke(JSContext *ctx, const char *id, const char *name, int argc,
                        JSValueConst *argv) {
  for (int i = 0; i < argc; i++) {
    if (JS_IsException(argv[i]))
      return JS_EXCEPTION;
  }
  JSValue exports = eddy__js_require(ctx, id);
  JSValue function = JS_IsException(exports) ? exports : JS_GetPropertyStr(ctx, exports, name);
  JSValue result =
      JS_IsException(function) ? function : JS_Call(ctx, function, exports, argc, argv);
  JS_FreeValue(ctx, function);
  JS_FreeValue(ctx, exports);
  return result;
}

JS_FUNCTION(require) {
  const char *id = JS_ToCString(ctx, argv[0]);
  JSValue exports = id ? eddy__js_require(ctx, id) : JS_EXCEPTION;
  JS_FreeCString(ctx, id);
  return exports;
}

bool eddy__js_builtins_open(eddy_js *js) {
  js->bindings = JS_NewObject(js->ctx);
  js->process = JS_NewObject(js->ctx);
  js->require = JS_NewCFunction(js->ctx, require, "require", 1);
  js->modules = calloc(eddy__js_builtin_count, sizeof *js->modules);
  return js->modules && !JS_HasException(js->ctx);
}

void eddy__js_builtins_close(eddy_js *js) {
  for (size_t i = 0; js->modules && i < eddy__js_builtin_count; i++)
    JS_FreeValue(js->ctx, js->modules[i]);
  free(js->modules);
  JS_FreeValue(js->ctx, js->bindings);
  JS_FreeValue(js->ctx, js->process);
  JS_FreeValue(js->ctx, js->require);
}
