/* binding:loader: files and the compiler, for lib/internal/modules. */
#include "buffer/text.h"
#include "engine/runtime.h"

#include <eddy/fs_request.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define ESM "internal/modules/esm"

JS_FUNCTION(kind_of) {
  size_t size;
  const char *path = JS_ToCStringLen(ctx, &size, argv[0]);
  if (!path)
    return JS_EXCEPTION;
  struct stat status;
  bool found = strlen(path) == size && stat(path, &status) == 0;
  JS_FreeCString(ctx, path);
  return found ? JS_NewAtomString(ctx, S_ISDIR(status.st_mode) ? "folder" : "file") : JS_UNDEFINED;
}

/* A path that names a pipe, such as /dev/stdin, has no real one and is kept. */
JS_FUNCTION(real_path) {
  const char *path = JS_ToCString(ctx, argv[0]);
  if (!path)
    return JS_EXCEPTION;
  char real[PATH_MAX];
  JSValue result = JS_NewString(ctx, realpath(path, real) ?: path);
  JS_FreeCString(ctx, path);
  return result;
}

/* Reads the file at a path, or standard input. */
JS_FUNCTION(read_text) {
  eddy_fs_request request = {EDDY_FS_READ_FILE, .fd = STDIN_FILENO};
  if (!JS_IsUndefined(argv[0]) && !(request.path = JS_ToCString(ctx, argv[0])))
    return JS_EXCEPTION;
  eddy_value result;
  int error = eddy_fs_sync(&request, &result);
  JS_FreeCString(ctx, request.path);
  if (error < 0)
    return eddy__js_throw_system(ctx, error, "open", argv[0]);
  const eddy_contents *contents = result.pointer;
  JSValue text = eddy__js_decode(ctx, (const uint8_t *)contents->data, contents->size, JS_UTF8);
  eddy_value_drop(result);
  return text;
}

static JSValue evaluate(JSContext *ctx, JSValueConst source, JSValueConst name, int flags) {
  size_t size;
  const char *text = JS_ToCStringLen(ctx, &size, source), *file = JS_ToCString(ctx, name);
  JSValue result = text && file ? JS_Eval(ctx, text, size, file, flags) : JS_EXCEPTION;
  JS_FreeCString(ctx, text);
  JS_FreeCString(ctx, file);
  return result;
}

/* runScript(source, name, header). If given, `header` starts the source, and columns are counted
 * from its end. It must be only `(function (NAMES) {`: the parser could refer back to anything
 * more. */
JS_FUNCTION(run_script) {
  eddy_js *js = eddy__js_of(ctx);
  size_t header_size = 0;
  if (JS_IsString(argv[2]))
    JS_FreeCString(ctx, JS_ToCStringLen(ctx, &header_size, argv[2]));
  js->header_size = header_size;
  JSValue code = evaluate(ctx, argv[0], argv[1], JS_EVAL_FLAG_COMPILE_ONLY);
  js->header_size = 0;
  return JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
}

/* A module that has no error also loads what it imports. */
JS_FUNCTION(check_syntax) {
  int type = JS_ToBool(ctx, argv[2]) ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL;
  JSValue code = evaluate(ctx, argv[0], argv[1], type | JS_EVAL_FLAG_COMPILE_ONLY);
  JS_FreeValue(ctx, code);
  return JS_IsException(code) ? code : JS_UNDEFINED;
}

/* Makes a realm with built-ins of its own, whose globals are an object's properties. Returns a
 * runScript() that works in that realm and keeps it alive. */
JS_FUNCTION(new_realm) {
  JSContext *realm = eddy__js_realm_new(eddy__js_of(ctx));
  if (!realm)
    return JS_ThrowOutOfMemory(ctx);
  bool ready = eddy__js_run_script_mends(realm) && eddy__js_sandbox_attach(realm, argv[0]);
  JSValue run = ready ? JS_NewCFunction(realm, run_script, "runScript", 3) : JS_EXCEPTION;
  JS_FreeContext(realm);
  return run;
}

/* Compiling a module also loads what it imports. */
static JSValue compile_module(JSContext *ctx, JSValueConst source, JSValueConst name,
                              JSValueConst fill_meta) {
  JSValue module = evaluate(ctx, source, name, JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
  if (JS_IsException(module))
    return module;
  JSValue meta = JS_GetImportMeta(ctx, JS_VALUE_GET_PTR(module));
  JSValue filled = JS_IsException(meta) ? meta : JS_Call(ctx, fill_meta, JS_UNDEFINED, 1, &meta);
  JS_FreeValue(ctx, meta);
  JS_FreeValue(ctx, filled);
  if (!JS_IsException(filled))
    return module;
  JS_FreeValue(ctx, module);
  return JS_EXCEPTION;
}

JS_FUNCTION(run_module) {
  JSValue module = compile_module(ctx, argv[0], argv[1], argv[2]);
  return JS_IsException(module) ? module : JS_EvalFunction(ctx, module);
}

/* Calls `visit` for each [name, value] in an array. */
static int each_export(JSContext *ctx, JSModuleDef *module, JSValueConst entries,
                       int (*visit)(JSContext *, JSModuleDef *, const char *, JSValue)) {
  int result = JS_IsException(entries) ? -1 : 0;
  for (uint32_t i = 0; result == 0; i++) {
    JSValue entry = JS_GetPropertyUint32(ctx, entries, i);
    if (JS_IsUndefined(entry))
      break;
    JSValue key = JS_GetPropertyUint32(ctx, entry, 0);
    const char *name = JS_ToCString(ctx, key);
    result = name ? visit(ctx, module, name, JS_GetPropertyUint32(ctx, entry, 1)) : -1;
    JS_FreeCString(ctx, name);
    JS_FreeValue(ctx, key);
    JS_FreeValue(ctx, entry);
  }
  return result;
}

static int declare_export(JSContext *ctx, JSModuleDef *module, const char *name, JSValue unused) {
  return JS_AddModuleExport(ctx, module, name);
}

static int evaluate_synthetic(JSContext *ctx, JSModuleDef *module) {
  JSValue function = JS_GetModulePrivateValue(ctx, module);
  JSValue entries = JS_Call(ctx, function, JS_UNDEFINED, 0, NULL);
  int result = each_export(ctx, module, entries, JS_SetModuleExport);
  JS_FreeValue(ctx, entries);
  JS_FreeValue(ctx, function);
  return result;
}

/* A module without source: built in, CommonJS or JSON. */
static JSModuleDef *new_synthetic(JSContext *ctx, const char *url, JSValueConst names,
                                  JSValueConst function) {
  JSModuleDef *module = JS_NewCModule(ctx, url, evaluate_synthetic);
  if (!module || each_export(ctx, module, names, declare_export) < 0)
    return NULL;
  JS_SetModulePrivateValue(ctx, module, JS_DupValue(ctx, function));
  return module;
}

/* lib answers with [source, fill its import.meta] or [[[name], ...], give its exports]. */
static JSModuleDef *load_module(JSContext *ctx, const char *url, void *data,
                                JSValueConst attributes) {
  JSValue arguments[] = {JS_NewString(ctx, url), attributes};
  JSValue answer = eddy__js_invoke(ctx, ESM, "load", JS_COUNT(arguments), arguments);
  JSModuleDef *module = NULL;
  if (!JS_IsException(answer)) {
    JSValue content = JS_GetPropertyUint32(ctx, answer, 0);
    JSValue function = JS_GetPropertyUint32(ctx, answer, 1);
    if (JS_IsString(content)) {
      JSValue compiled = compile_module(ctx, content, arguments[0], function);
      module = JS_IsException(compiled) ? NULL : JS_VALUE_GET_PTR(compiled);
      JS_FreeValue(ctx, compiled);
    } else {
      module = new_synthetic(ctx, url, content, function);
    }
    JS_FreeValue(ctx, content);
    JS_FreeValue(ctx, function);
  }
  JS_FreeValue(ctx, answer);
  JS_FreeValue(ctx, arguments[0]);
  return module;
}

static char *resolve_module(JSContext *ctx, const char *parent, const char *specifier, void *data) {
  if (ctx != eddy__js_of(ctx)->ctx) {
    JS_ThrowTypeError(ctx, "eddy does not support import() in a vm context");
    return NULL;
  }
  JSValue arguments[] = {JS_NewString(ctx, specifier), JS_NewString(ctx, parent)};
  JSValue answer = eddy__js_invoke(ctx, ESM, "resolve", JS_COUNT(arguments), arguments);
  const char *url = JS_IsException(answer) ? NULL : JS_ToCString(ctx, answer);
  char *copy = url ? js_strdup(ctx, url) : NULL;
  JS_FreeCString(ctx, url);
  JS_FreeValue(ctx, answer);
  JS_FreeValue(ctx, arguments[0]);
  JS_FreeValue(ctx, arguments[1]);
  return copy;
}

JS_FUNCTION(promise_state) {
  static const char *const STATES[] = {"pending", "fulfilled", "rejected"};
  unsigned state = JS_PromiseState(ctx, argv[0]);
  return state < JS_COUNT(STATES) ? JS_NewAtomString(ctx, STATES[state]) : JS_UNDEFINED;
}

JS_FUNCTION(promise_result) { return JS_PromiseResult(ctx, argv[0]); }

JS_BINDING(loader) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("defineLazyProperties", 0, eddy__js_define_lazy_properties),
      JS_CFUNC_DEF("kindOf", 1, kind_of),
      JS_CFUNC_DEF("realPath", 1, real_path),
      JS_CFUNC_DEF("readText", 1, read_text),
      JS_CFUNC_DEF("runScript", 3, run_script),
      JS_CFUNC_DEF("checkSyntax", 3, check_syntax),
      JS_CFUNC_DEF("newRealm", 1, new_realm),
      JS_CFUNC_DEF("runModule", 3, run_module),
      JS_CFUNC_DEF("promiseState", 1, promise_state),
      JS_CFUNC_DEF("promiseResult", 1, promise_result),
      JS_CFUNC_DEF("captureStackTrace", 2, eddy__js_capture_stack_trace),
  };
  JS_SetModuleLoaderFunc2(JS_GetRuntime(ctx), resolve_module, load_module, NULL, NULL);
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}
