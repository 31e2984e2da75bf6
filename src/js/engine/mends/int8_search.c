/* The engine's lastIndexOf() never finds a negative number in an Int8Array. */
#include "engine/layouts.h"
#include "engine/methods.h"

#include <math.h>

enum { LAST_INDEX_OF = 1 };

JS_BORROW(JSValue, js_typed_array_indexOf, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv, int method);
JS_BORROW(int, js_typed_array_get_length_unsafe, JSContext *ctx, JSValueConst array);

JS_FUNCTION(last_index_of) {
  if (JS_GetClassID(self) != JS_INT8_ARRAY_CLASS)
    return JS_ENGINE(js_typed_array_indexOf)(ctx, self, argc, argv, LAST_INDEX_OF);
  int length = JS_ENGINE(js_typed_array_get_length_unsafe)(ctx, self);
  double from = length;
  if (length < 0 || (length > 0 && argc > 1 && JS_ToFloat64(ctx, &from, argv[1]) < 0))
    return JS_EXCEPTION;
  from = isnan(from) ? 0 : trunc(from);
  int index = (int)(from < 0 ? fmax(length + from, -1) : fmin(from, length - 1));
  for (; index >= 0; index--) {
    /* It is undefined if converting `from` has shrunk the array. */
    JSValue element = JS_GetPropertyUint32(ctx, self, (uint32_t)index);
    if (JS_IsNumber(element) && JS_StrictEq(ctx, element, argv[0]))
      break;
  }
  return JS_NewInt32(ctx, index);
}

JS_MEND(int8_search) {
  return eddy__js_replace_method(ctx, JS_TYPED_ARRAY_PROTOTYPE, "lastIndexOf", last_index_of, 1);
}
