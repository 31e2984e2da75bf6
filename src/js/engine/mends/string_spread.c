/* The engine spreads nothing from a string into an object: {...'ab'} is {}, where it should be
 * {0: 'a', 1: 'b'}. That is syntax, which no public function reaches. */
#include "engine/mend.h"

JS_BORROW(JSValue, JS_ToObject, JSContext *ctx, JSValueConst value);

JS_REDIRECT(int, JS_CopyDataProperties, JSContext *ctx, JSValueConst target, JSValueConst source,
            JSValueConst excluded, int assigns) {
  if (!JS_IsString(source))
    return JS_ENGINE(JS_CopyDataProperties)(ctx, target, source, excluded, assigns);
  JSValue wrapper = JS_ENGINE(JS_ToObject)(ctx, source);
  if (JS_IsException(wrapper))
    return -1;
  int result = JS_ENGINE(JS_CopyDataProperties)(ctx, target, wrapper, excluded, assigns);
  JS_FreeValue(ctx, wrapper);
  return result;
}
