/* concat() and String() flatten a rope that they only pass on, so `s = s.concat(piece)` copies all
 * of `s` each time. Every template literal calls concat(), and a built-in in front of the engine's
 * would double the cost of that call. */
#include "engine/layouts.h"
#include "engine/mend.h"

JS_BORROW(JSValue, JS_ConcatString, JSContext *ctx, JSValue left, JSValue right);

JS_REDIRECT(JSValue, js_string_concat, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  if (!eddy__js_rope(self))
    return JS_ENGINE(js_string_concat)(ctx, self, argc, argv);
  JSValue joined = JS_DupValue(ctx, self);
  for (int i = 0; i < argc && !JS_IsException(joined); i++)
    joined = JS_ENGINE(JS_ConcatString)(ctx, joined, JS_DupValue(ctx, argv[i]));
  return joined;
}

JS_REDIRECT(JSValue, js_string_constructor, JSContext *ctx, JSValueConst new_target, int argc,
            JSValueConst *argv) {
  if (JS_IsUndefined(new_target) && eddy__js_rope(argv[0]))
    return JS_DupValue(ctx, argv[0]);
  return JS_ENGINE(js_string_constructor)(ctx, new_target, argc, argv);
}
