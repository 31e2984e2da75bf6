/* The engine lacks V8's Error.captureStackTrace and Error.stackTraceLimit, which engine/stack.c
 * carries out. */
#include "engine/mend.h"

enum { DEFAULT_LIMIT = 10 };

JS_MEND(capture_stack_trace) {
  static const JSCFunctionListEntry MEMBERS[] = {
      JS_CFUNC_DEF("captureStackTrace", 2, eddy__js_capture_stack_trace),
      JS_PROP_INT32_DEF("stackTraceLimit", DEFAULT_LIMIT, JS_PROP_C_W_E),
  };
  JSValue global = JS_GetGlobalObject(ctx), error = JS_GetPropertyStr(ctx, global, "Error");
  int result = JS_SetPropertyFunctionList(ctx, error, MEMBERS, JS_COUNT(MEMBERS));
  JS_FreeValue(ctx, error);
  JS_FreeValue(ctx, global);
  return result == 0;
}
