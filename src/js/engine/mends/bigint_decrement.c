/* The engine's -- adds 2^32 - 1 to a BigInt whose result does not fit in 64 bits. Its ++ is right,
 * so this computes -(-x + 1). No public function reaches an operator. */
#include "engine/mend.h"

/* The interpreter's codes for the operators. */
enum { NEGATE = 138, DECREMENT = 140, INCREMENT = 141 };

static bool is_safe(JSValueConst value) {
  return JS_IsNumber(value) || (JS_VALUE_GET_TAG(value) == JS_TAG_SHORT_BIG_INT &&
                                JS_VALUE_GET_SHORT_BIG_INT(value) != INT64_MIN);
}

/* Applies a unary operator in place to the value before `top`. Returns -1 if it threw. */
JS_REDIRECT(int, js_unary_arith_slow, JSContext *ctx, JSValue *top, int operation) {
  int (*const apply)(JSContext *, JSValue *, int) = JS_ENGINE(js_unary_arith_slow);
  if (operation != DECREMENT || is_safe(top[-1]))
    return apply(ctx, top, operation);
  /* Only its conversion shows whether an object stands for a BigInt. */
  if (apply(ctx, top, NEGATE) < 0)
    return -1;
  if (JS_IsNumber(top[-1]))
    return apply(ctx, top, NEGATE) ?: apply(ctx, top, DECREMENT);
  return apply(ctx, top, INCREMENT) ?: apply(ctx, top, NEGATE);
}
