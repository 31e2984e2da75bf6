/* From 64 bits up, the engine's BigInt.asUintN() can give a negative result: asUintN(64, -1n) is
 * -1n. Such a result is too small by 2^bits. */
#include "engine/methods.h"

/* The interpreter's codes for the operators. The public API has no arithmetic. */
enum { SHIFT_LEFT = 158, LESS = 161 };

/* Each takes over the two values before `top`, and leaves its result in place of the first. It
 * returns -1 if it threw. */
JS_BORROW(int, js_add_slow, JSContext *ctx, JSValue *top);
JS_BORROW(int, js_binary_logic_slow, JSContext *ctx, JSValue *top, int operation);
JS_BORROW(int, js_relational_slow, JSContext *ctx, JSValue *top, int operation);

JS_BORROW(JSValue, js_bigint_asUintN, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv, int is_signed);

static bool is_negative(JSContext *ctx, JSValueConst big) {
  JSValue operands[] = {JS_DupValue(ctx, big), JS_NewBigInt64(ctx, 0)};
  return JS_ENGINE(js_relational_slow)(ctx, operands + 2, LESS) == 0 &&
         JS_VALUE_GET_BOOL(operands[0]);
}

static JSValue add_power_of_two(JSContext *ctx, JSValue big, int64_t exponent) {
  JSValue operands[] = {big, JS_NewBigInt64(ctx, 1), JS_NewBigInt64(ctx, exponent)};
  if (JS_ENGINE(js_binary_logic_slow)(ctx, operands + 3, SHIFT_LEFT) < 0) {
    JS_FreeValue(ctx, big);
    return JS_EXCEPTION;
  }
  return JS_ENGINE(js_add_slow)(ctx, operands + 2) < 0 ? JS_EXCEPTION : operands[0];
}

JS_FUNCTION(as_uint_n) {
  uint64_t bits;
  if (JS_ToIndex(ctx, &bits, argv[0]) < 0)
    return JS_EXCEPTION;
  /* Hash functions call this at every step, and it needs no arithmetic. */
  if (bits == 64) {
    int64_t low;
    return JS_ToBigInt64(ctx, &low, argv[1]) < 0 ? JS_EXCEPTION
                                                 : JS_NewBigUint64(ctx, (uint64_t)low);
  }
  JSValueConst arguments[] = {JS_NewInt64(ctx, (int64_t)bits), argv[1]};
  JSValue result = JS_ENGINE(js_bigint_asUintN)(ctx, self, JS_COUNT(arguments), arguments, false);
  if (bits < 64 || JS_IsException(result) || !is_negative(ctx, result))
    return result;
  return add_power_of_two(ctx, result, (int64_t)bits);
}

JS_MEND(bigint_unsigned) { return eddy__js_replace_method(ctx, "BigInt", "asUintN", as_uint_n, 2); }
