#include "engine/methods.h"

#include <string.h>

bool eddy__js_replace_method(JSContext *ctx, const char *path, const char *name,
                             JSCFunction *function, int length) {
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
  JSValue method = JS_IsException(object) ? object : JS_NewCFunction(ctx, function, name, length);
  bool replaced = !JS_IsException(method) &&
                  JS_DefinePropertyValueStr(ctx, object, name, method,
                                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE) >= 0;
  JS_FreeValue(ctx, object);
  return replaced;
}
