/* JSON.stringify() reads its indentation as a flat string, even if it is a long one that is still
 * in pieces. It then indents with the bytes of a pointer. */
#include "engine/methods.h"

JS_FUNCTION(stringify) {
  JSValue gap = JS_IsString(argv[2]) ? JS_ToString(ctx, argv[2]) : JS_DupValue(ctx, argv[2]);
  JSValue text = JS_IsException(gap) ? gap : JS_JSONStringify(ctx, argv[0], argv[1], gap);
  JS_FreeValue(ctx, gap);
  return text;
}

JS_MEND(json_indent) { return eddy__js_replace_method(ctx, "JSON", "stringify", stringify, 3); }
