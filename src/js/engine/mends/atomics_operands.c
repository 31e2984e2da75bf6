/* The engine's Atomics take an element's address first, and convert their operands after. If an
 * operand's valueOf() shrinks the buffer, they write to freed memory. So what can run a script is
 * converted beforehand. */
#include "engine/mend.h"

/* The array, the index, and up to two operands. */
enum { MOST_ARGUMENTS = 4 };
enum { HINT_NUMBER = 1 };

/* The kinds of js_atomics_op() that do not have one operand. store() is a function of its own. */
enum { COMPARE_EXCHANGE = 6, LOAD = 7, STORE = -1 };

JS_BORROW(JSValue, JS_ToPrimitiveFree, JSContext *ctx, JSValue value, int hint);
JS_BORROW(JSValue, js_atomics_op, JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
          int kind);
JS_BORROW(JSValue, js_atomics_store, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);

static JSValue call_with_primitives(JSContext *ctx, int argc, JSValueConst *argv, int kind) {
  JSValue arguments[MOST_ARGUMENTS] = {argv[0], JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED};
  int used = kind == COMPARE_EXCHANGE ? MOST_ARGUMENTS : MOST_ARGUMENTS - 1;
  bool converted = true;
  for (int i = 1; converted && i < argc && i < used; i++) {
    arguments[i] = JS_ENGINE(JS_ToPrimitiveFree)(ctx, JS_DupValue(ctx, argv[i]), HINT_NUMBER);
    converted = !JS_IsException(arguments[i]);
  }
  JSValue result = JS_EXCEPTION;
  if (converted)
    result = kind == STORE ? JS_ENGINE(js_atomics_store)(ctx, JS_UNDEFINED, used, arguments)
                           : JS_ENGINE(js_atomics_op)(ctx, JS_UNDEFINED, used, arguments, kind);
  for (int i = 1; i < used; i++)
    JS_FreeValue(ctx, arguments[i]);
  return result;
}

JS_REDIRECT(JSValue, js_atomics_op, JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
            int kind) {
  if (kind == LOAD)
    return JS_ENGINE(js_atomics_op)(ctx, self, argc, argv, kind);
  return call_with_primitives(ctx, argc, argv, kind);
}

JS_REDIRECT(JSValue, js_atomics_store, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  return call_with_primitives(ctx, argc, argv, STORE);
}
