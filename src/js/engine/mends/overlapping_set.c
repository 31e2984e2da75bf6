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

static bool share_memory(JSContext *ctx, JSValueConst a, JSValueConst b) {
  JSValue first = JS_ENGINE(js_typed_array_get_buffer)(ctx, a);
  JSValue second = JS_ENGINE(js_typed_array_get_buffer)(ctx, b);
  bool same = JS_StrictEq(ctx, first, second);
  JS_FreeValue(ctx, first);
  JS_FreeValue(ctx, second);
  return same;
}

/* It is kept apart, so that copying between Buffers does not pay for its frame. */
__attribute__((noinline)) JS_FUNCTION(set_converting) {
  if (!share_memory(ctx, self, argv[0]))
    return JS_ENGINE(js_typed_array_set)(ctx, self, argc, argv);
  JSValue arguments[] = {eddy__js_copy_typed_array(ctx, argv[0]),
                         argc > 1 ? argv[1] : JS_UNDEFINED};
  if (JS_IsException(arguments[0]))
    return JS_EXCEPTION;
  JSValue result = JS_ENGINE(js_typed_array_set)(ctx, self, JS_COUNT(arguments), arguments);
  JS_FreeValue(ctx, arguments[0]);
  return result;
}

JS_FUNCTION(set) {
  JSClassID to = JS_GetClassID(self), from = JS_GetClassID(argv[0]);
  if (to != from && is_typed_array(to) && is_typed_array(from))
    return set_converting(ctx, self, argc, argv);
  return JS_ENGINE(js_typed_array_set)(ctx, self, argc, argv);
}

JS_MEND(overlapping_set) {
  return eddy__js_replace_method(ctx, JS_TYPED_ARRAY_PROTOTYPE, "set", set, 1);
}
