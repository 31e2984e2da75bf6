/* The error of a failed Promise.any() has no message. Only the engine can tell it from a script's.
 */
#include "engine/mend.h"

JS_REDIRECT(JSValue, js_aggregate_error_constructor, JSContext *ctx, JSValueConst errors) {
  JSValue error = JS_ENGINE(js_aggregate_error_constructor)(ctx, errors);
  if (!JS_IsException(error))
    JS_DefinePropertyValueStr(ctx, error, "message",
                              JS_NewString(ctx, "All promises were rejected"),
                              JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  return error;
}
