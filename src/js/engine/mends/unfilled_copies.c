/* toReversed(), toSorted(), toSpliced() and with() give their result its full length before they
 * have read the elements. If a getter or a proxy then starts a collection, that follows whatever
 * the memory held before, and crashes. All four get their array here. */
#include "engine/layouts.h"
#include "engine/mend.h"

JS_REDIRECT(JSValue, js_allocate_fast_array, JSContext *ctx, int64_t length) {
  JSValue array = JS_ENGINE(js_allocate_fast_array)(ctx, length);
  if (JS_IsException(array))
    return array;
  JSValue *elements = ((js_object *)JS_VALUE_GET_PTR(array))->elements;
  for (int64_t i = 0; i < length; i++)
    elements[i] = JS_UNDEFINED;
  return array;
}
