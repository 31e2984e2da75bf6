/* When a rope has grown 60 levels deep, the engine builds it again from all of its leaves. A string
 * that grows at both ends, or by long pieces, gets there every few dozen steps, so building it
 * takes quadratic time. Here a part that is balanced already stays whole, as in "Ropes: an
 * Alternative to Strings" by Boehm, Atkinson and Plass. No built-in is involved: `+` does this. */
#include "engine/layouts.h"
#include "engine/mend.h"

JS_BORROW(JSValue, js_new_string_rope, JSContext *ctx, JSValue left, JSValue right);

/* A rope is balanced if its length is at least the Fibonacci number for its depth. */
static bool is_balanced(const js_rope *rope) {
  uint64_t least = 1, next = 2;
  for (int depth = 0; depth < rope->depth; depth++) {
    next += least;
    least = next - least;
  }
  return rope->length >= least;
}

/* Takes over both, of which either may be null. */
static JSValue join(JSContext *ctx, JSValue left, JSValue right) {
  if (JS_IsException(left) || JS_IsException(right)) {
    JS_FreeValue(ctx, left);
    JS_FreeValue(ctx, right);
    return JS_EXCEPTION;
  }
  if (JS_IsNull(left) || JS_IsNull(right))
    return JS_IsNull(left) ? right : left;
  return JS_ENGINE(js_new_string_rope)(ctx, left, right);
}

/* Each slot holds null, or a rope that is shorter than the slot's Fibonacci number. The text so far
 * is theirs, from the last slot to the first. Short ropes are joined to each other before they are
 * joined to a long one, which is what keeps the result shallow. */
static int append(JSContext *ctx, JSValue *slots, JSValueConst piece) {
  const js_rope *rope = eddy__js_rope(piece);
  if (rope && !is_balanced(rope))
    return append(ctx, slots, rope->left) ?: append(ctx, slots, rope->right);
  uint32_t length = eddy__js_string_length(piece);
  JSValue joined = JS_NULL;
  for (uint32_t least = 1, bound = 2; length > 0; bound += least, least = bound - least, slots++) {
    if (least <= length && length < bound)
      joined = join(ctx, joined, JS_DupValue(ctx, piece));
    joined = join(ctx, *slots, joined);
    *slots = JS_NULL;
    if (JS_IsException(joined))
      return -1;
    if (length < bound && eddy__js_string_length(joined) < bound) {
      *slots = joined;
      break;
    }
  }
  return 0;
}

/* The engine gives enough empty slots for the longest string, and joins them afterwards. */
JS_REDIRECT(int, js_rebalancee_string_rope_rec, JSContext *ctx, JSValue *slots, JSValueConst rope) {
  return append(ctx, slots, rope);
}
