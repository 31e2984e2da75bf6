/* To copy a typed array, the engine takes its length, runs a script's valueOf() or getter, and then
 * copies that many bytes. If the script has shrunk the buffer meanwhile, the copy gets whatever
 * lies behind it on the heap. with() and the constructors both copy through this function. */
#include "engine/mend.h"

JS_BORROW(JSValue, js_typed_array_constructor, JSContext *ctx, JSValueConst new_target, int argc,
          JSValueConst *argv, int class_id);
JS_BORROW(JSValue, js_typed_array_set, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);
JS_BORROW(int, js_typed_array_get_length_unsafe, JSContext *ctx, JSValueConst array);

static bool copy_elements(JSContext *ctx, JSValueConst copy, JSValueConst source, uint32_t length) {
  int length_now = JS_ENGINE(js_typed_array_get_length_unsafe)(ctx, source);
  if (length_now < 0)
    return false;
  if ((uint32_t)length_now == length)
    return !JS_IsException(JS_ENGINE(js_typed_array_set)(ctx, copy, 1, &source));
  /* An element that is gone reads as undefined, as on Node. */
  for (uint32_t i = 0; i < length; i++) {
    if (JS_SetPropertyUint32(ctx, copy, i, JS_GetPropertyUint32(ctx, source, i)) < 0)
      return false;
  }
  return true;
}

JS_REDIRECT(JSValue, js_typed_array_constructor_ta, JSContext *ctx, JSValueConst new_target,
            JSValueConst source, JSClassID class_id, uint32_t length) {
  JSValue size = JS_NewUint32(ctx, length);
  JSValue copy = JS_ENGINE(js_typed_array_constructor)(ctx, new_target, 1, &size, (int)class_id);
  if (JS_IsException(copy) || copy_elements(ctx, copy, source, length))
    return copy;
  JS_FreeValue(ctx, copy);
  return JS_EXCEPTION;
}
