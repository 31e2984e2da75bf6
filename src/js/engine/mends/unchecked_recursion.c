/* The engine checks for room on the stack as it calls a function, but for two shortcuts: an
 * iterator of its own steps another directly, and its functions that carry data, such as the
 * handlers that finally() makes, are entered without a check. A long chain of either would crash.
 */
#include "engine/mend.h"

/* next() and return() of what map(), filter() and the like give. */
JS_REDIRECT(JSValue, js_iterator_helper_next, JSContext *ctx, JSValueConst iterator, int argc,
            JSValueConst *argv, int *done, int magic) {
  if (!eddy__js_stack_has_room(ctx))
    return JS_EXCEPTION;
  return JS_ENGINE(js_iterator_helper_next)(ctx, iterator, argc, argv, done, magic);
}

/* Those of what Iterator.from() gives. */
JS_REDIRECT(JSValue, js_iterator_wrap_next, JSContext *ctx, JSValueConst iterator, int argc,
            JSValueConst *argv, int *done, int magic) {
  if (!eddy__js_stack_has_room(ctx))
    return JS_EXCEPTION;
  return JS_ENGINE(js_iterator_wrap_next)(ctx, iterator, argc, argv, done, magic);
}

JS_REDIRECT(JSValue, js_iterator_concat_next, JSContext *ctx, JSValueConst iterator, int argc,
            JSValueConst *argv, int *done, int magic) {
  if (!eddy__js_stack_has_room(ctx))
    return JS_EXCEPTION;
  return JS_ENGINE(js_iterator_concat_next)(ctx, iterator, argc, argv, done, magic);
}

JS_REDIRECT(JSValue, js_c_function_data_call, JSContext *ctx, JSValueConst function,
            JSValueConst self, int argc, JSValueConst *argv, int flags) {
  if (!eddy__js_stack_has_room(ctx))
    return JS_EXCEPTION;
  return JS_ENGINE(js_c_function_data_call)(ctx, function, self, argc, argv, flags);
}
