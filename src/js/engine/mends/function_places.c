/* The engine gives every function a fileName, lineNumber and columnNumber that cannot be assigned.
 * A script's own properties of those names, as on a class, would be dropped without an error. */
#include "engine/mend.h"

JS_MEND(function_places) {
  static const char *const NAMES[] = {"fileName", "lineNumber", "columnNumber"};
  JSValue global = JS_GetGlobalObject(ctx), function = JS_GetPropertyStr(ctx, global, "Function");
  JSValue prototype = JS_GetPrototype(ctx, function);
  bool deleted = true;
  for (int i = 0; deleted && i < JS_COUNT(NAMES); i++) {
    JSAtom name = JS_NewAtom(ctx, NAMES[i]);
    deleted = JS_DeleteProperty(ctx, prototype, name, 0) > 0;
    JS_FreeAtom(ctx, name);
  }
  JS_FreeValue(ctx, prototype);
  JS_FreeValue(ctx, function);
  JS_FreeValue(ctx, global);
  return deleted;
}
