#include "engine/methods.h"

#include <string.h>

JS_BORROW(int, js_typed_array_get_length_unsafe, JSContext *ctx, JSValueConst array);
JS_BORROW(JSValue, js_typed_array_constructor_ta, JSContext *ctx, JSValueConst new_target,
          JSValueConst source, JSClassID class_id, uint32_t length);

JSValue eddy__js_built_in(JSContext *ctx, const char *path) {
  JSValue object = JS_GetGlobalObject(ctx);
  while (*path && !JS_IsException(object)) {
    size_t size = strcspn(path, ".");
    JSAtom key = JS_NewAtomLen(ctx, path, size);
    JSValue next = key == JS_ATOM_NULL ? JS_EXCEPTION : JS_GetProperty(ctx, object, key);
    JS_FreeAtom(ctx, key);
    JS_FreeValue(ctx, object);
    object = next;
    path += size + (path[size] == '.');
  }
  return object;
}

bool eddy__js_replace_method(JSContext *ctx, const char *path, const char *name,
                             JSCFunction *function, int length) {
  JSValue object = eddy__js_built_in(ctx, path);
  JSValue method = JS_IsException(object) ? object : JS_NewCFunction(ctx, function, name, length);
  bool replaced = !JS_IsException(method) &&
                  JS_DefinePropertyValueStr(ctx, object, name, method,
                                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE) >= 0;
  JS_FreeValue(ctx, object);
  return replaced;
}

bool eddy__js_replace_constructor(JSContext *ctx, const char *name, JSCFunction *function,
                                  int length) {
  JSValue global = JS_GetGlobalObject(ctx);
  JSValue original = JS_GetPropertyStr(ctx, global, name);
  JSValue prototype =
      JS_IsException(original) ? original : JS_GetPropertyStr(ctx, original, "prototype");
  JSValue mended = JS_NewCFunction2(ctx, function, name, length, JS_CFUNC_constructor, 0);
  if (JS_IsObject(prototype) && JS_IsObject(mended)) {
    JS_SetConstructor(ctx, mended, prototype);
    JS_SetPropertyStr(ctx, global, name, JS_DupValue(ctx, mended));
  }
  JSValue used[] = {global, original, prototype, mended};
  for (int i = 0; i < JS_COUNT(used); i++)
    JS_FreeValue(ctx, used[i]);
  return !JS_HasException(ctx);
}

JSValue eddy__js_copy_typed_array(JSContext *ctx, JSValueConst array) {
  int length = JS_ENGINE(js_typed_array_get_length_unsafe)(ctx, array);
  if (length < 0)
    return JS_EXCEPTION;
  return JS_ENGINE(js_typed_array_constructor_ta)(ctx, JS_UNDEFINED, array, JS_GetClassID(array),
                                                  (uint32_t)length);
}
