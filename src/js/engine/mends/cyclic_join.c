/* Joining an array that contains itself overflows the engine's stack, as the standard would have
 * it. Every browser and Node give an empty string for the inner one. toString() calls join() too.
 */
#include "engine/methods.h"

JS_BORROW(JSValue, js_array_join, JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
          int localized);

typedef struct joining {
  const void *array;
  const struct joining *outer;
} joining;

static _Thread_local const joining *innermost;

JS_FUNCTION(join) {
  joining call = {JS_IsObject(self) ? JS_VALUE_GET_PTR(self) : NULL, innermost};
  for (const joining *each = innermost; each && call.array; each = each->outer) {
    if (each->array == call.array)
      return JS_NewString(ctx, "");
  }
  innermost = &call;
  JSValue result = JS_ENGINE(js_array_join)(ctx, self, argc, argv, false);
  innermost = call.outer;
  return result;
}

JS_MEND(cyclic_join) { return eddy__js_replace_method(ctx, "Array.prototype", "join", join, 1); }
