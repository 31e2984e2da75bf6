/* Given a typed array of another type on the same memory, the engine's set() overwrites elements
 * before it has read them. Such a source is copied first. */
#include "engine/layouts.h"
#include "engine/methods.h"

JS_BORROW(JSValue, js_typed_array_set, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);
JS_BORROW(JSValue, js_typed_array_get_buffer, JSContext *ctx, JSValueConst array);

static bool is_typed_array(JSClassID id) {
  return id >= JS_FIRST_TYPED_ARRAY_CLASS && id <= JS_LAST_TYPED_ARRAY_CLASS;
}

static bool may_overwrite(JSContext *ctx, JSValueConst target, JSValueConst source) {
  JSClassID to = JS_GetClassID(target), from = JS_GetClassID(source);
  if (to == from || !is_typed_array(to) || !is_typed_array(from))
    return false;
  JSValue written = JS_ENGINE(js_typed_array_get_buffer)(ctx, target);
  JSValue read = JS_ENGINE(js_typed_array_get_buffer)(ctx, source);
  bool same = JS_StrictEq(ctx, written, read);
  JS_FreeValue(ctx, written);
  JS_FreeValue(ctx, read);
  return same;
}

JS_FUNCTION(set) {
  if (!may_overwrite(ctx, self, argv[0]))
    return JS_ENGINE(js_typed_array_set)(ctx, self, argc, argv);
  JSValue arguments[] = {eddy__js_copy_typed_array(ctx, argv[0]),
                         argc > 1 ? argv[1] : JS_UNDEFINED};
  if (JS_IsException(arguments[0]))
    return JS_EXCEPTION;
  JSValue result = JS_ENGINE(js_typed_array_set)(ctx, self, JS_COUNT(arguments), arguments);
  JS_FreeValue(ctx, arguments[0]);
  return result;
}

JS_MEND(overlapping_set) {
  return eddy__js_replace_method(ctx, JS_TYPED_ARRAY_PROTOTYPE, "set", set, 1);
}
