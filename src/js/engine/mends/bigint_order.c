/* The engine orders a negative BigInt and a negative floating-point number by their magnitudes, so
 * that -5n < -3.5 is false. Such pairs are ordered here. */
#include "engine/mend.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_negative_float(JSValueConst value) {
  return JS_VALUE_GET_NORM_TAG(value) == JS_TAG_FLOAT64 && JS_VALUE_GET_FLOAT64(value) < 0 &&
         isfinite(JS_VALUE_GET_FLOAT64(value));
}

/* Returns the sign of `big` - `number`. Digits are the only exact form that the engine gives. */
static int order(JSContext *ctx, JSValueConst big, double number) {
  char whole[DBL_MAX_10_EXP + 2];
  snprintf(whole, sizeof whole, "%.0f", floor(-number));
  const char *digits = JS_ToCString(ctx, big);
  int result = digits && digits[0] == '-' ? strverscmp(whole, digits + 1) : 1;
  JS_FreeCString(ctx, digits);
  return result ?: floor(number) != number;
}

/* Applies a comparison to a BigInt and a BigInt or number, and takes over both. */
JS_REDIRECT(int, js_compare_bigint, JSContext *ctx, int operation, JSValue a, JSValue b) {
  if (!is_negative_float(a) && !is_negative_float(b))
    return JS_ENGINE(js_compare_bigint)(ctx, operation, a, b);
  int sign = is_negative_float(b) ? order(ctx, a, JS_VALUE_GET_FLOAT64(b))
                                  : -order(ctx, b, JS_VALUE_GET_FLOAT64(a));
  JS_FreeValue(ctx, a);
  JS_FreeValue(ctx, b);
  return JS_ENGINE(js_compare_bigint)(ctx, operation, JS_NewInt32(ctx, sign),
                                      JS_NewBigInt64(ctx, 0));
}
