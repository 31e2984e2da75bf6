/* The engine's toLocaleString() and its kin ignore their locale and options. Those here call the
 * functions of lib/internal/intl/methods.js, which is loaded on first use. */
#include "engine/methods.h"

/* The function in lib, and then the method's place, name and length. */
#define METHODS(X)                                                                                 \
  X(compare, "String.prototype", "localeCompare", 1)                                               \
  X(lowerCase, "String.prototype", "toLocaleLowerCase", 0)                                         \
  X(upperCase, "String.prototype", "toLocaleUpperCase", 0)                                         \
  X(number, "Number.prototype", "toLocaleString", 0)                                               \
  X(bigInt, "BigInt.prototype", "toLocaleString", 0)                                               \
  X(array, "Array.prototype", "toLocaleString", 0)                                                 \
  X(typedArray, JS_TYPED_ARRAY_PROTOTYPE, "toLocaleString", 0)                                     \
  X(dateAndTime, "Date.prototype", "toLocaleString", 0)                                            \
  X(date, "Date.prototype", "toLocaleDateString", 0)                                               \
  X(time, "Date.prototype", "toLocaleTimeString", 0)

#define INDEX(function, ...) METHOD_##function,
enum { METHODS(INDEX) METHOD_COUNT };
enum { MOST_ARGUMENTS = 3 };

JS_BORROW(JSValue, js_date_getTime, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);

static void forget_functions(JSContext *ctx, void *state) {
  for (int i = 0; i < METHOD_COUNT; i++)
    JS_FreeValue(ctx, ((JSValue *)state)[i]);
}

/* A sort calls localeCompare() too often to look it up each time. */
static JSValueConst find_function(JSContext *ctx, int method, const char *name) {
  static const js_state_type FOUND = {METHOD_COUNT * sizeof(JSValue), forget_functions};
  JSValue *found = eddy__js_state(ctx, &FOUND);
  if (found && !JS_IsObject(found[method])) {
    JSValue exports = eddy__js_require(ctx, "internal/intl/methods");
    found[method] = JS_IsException(exports) ? exports : JS_GetPropertyStr(ctx, exports, name);
    JS_FreeValue(ctx, exports);
  }
  return found ? found[method] : JS_EXCEPTION;
}

/* The receiver comes first, or its time for a method of Date. */
static JSValue call(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int method,
                    const char *name) {
  if (method >= METHOD_dateAndTime)
    self = JS_ENGINE(js_date_getTime)(ctx, self, 0, NULL);
  JSValueConst function = JS_IsException(self) ? self : find_function(ctx, method, name);
  if (JS_IsException(function))
    return JS_EXCEPTION;
  JSValueConst arguments[1 + MOST_ARGUMENTS] = {self};
  for (int i = 0; i < MOST_ARGUMENTS; i++)
    arguments[1 + i] = i < argc ? argv[i] : JS_UNDEFINED;
  return JS_Call(ctx, function, JS_UNDEFINED, JS_COUNT(arguments), arguments);
}

#define DEFINE(function, ...)                                                                      \
  JS_FUNCTION(call_##function) { return call(ctx, self, argc, argv, METHOD_##function, #function); }
METHODS(DEFINE)

#define REPLACE(function, path, name, length)                                                      \
  eddy__js_replace_method(ctx, path, name, call_##function, length) &&
JS_MEND(locale_methods) { return METHODS(REPLACE) true; }
