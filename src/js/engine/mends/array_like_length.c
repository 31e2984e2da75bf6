/* The engine's array iterator takes an object's length modulo 2^32, so that a length of -1 gives
 * four billion items instead of none. Replacing next() would lose the fast paths that the engine
 * has for its own. */
#include "engine/layouts.h"
#include "engine/mend.h"

#include <math.h>

JS_REDIRECT(int, js_get_length32, JSContext *ctx, uint32_t *length, JSValueConst object) {
  JSValue value = JS_GetProperty(ctx, object, JS_LENGTH_ATOM);
  if (JS_VALUE_GET_TAG(value) == JS_TAG_INT && JS_VALUE_GET_INT(value) >= 0) {
    *length = (uint32_t)JS_VALUE_GET_INT(value);
    return 0;
  }
  double number = 0;
  int result = JS_IsException(value) ? -1 : JS_ToFloat64(ctx, &number, value);
  JS_FreeValue(ctx, value);
  *length = number > 0 ? (uint32_t)fmin(number, UINT32_MAX) : 0;
  return result;
}
