/* toReversed(), toSorted(), toSpliced() and with() give their result its full length before they
 * have read the elements. If a getter or a proxy then starts a collection, that follows whatever
 * the memory held before, and crashes. All four get their array here. */
#include "engine/mend.h"

/* The start of a JSObject that is an array without holes. */
typedef struct dense_array {
  void *header[7];
  JSValue *elements;
} dense_array;

JS_REDIRECT(JSValue, js_allocate_fast_array, JSContext *ctx, int64_t length) {
  JSValue array = JS_ENGINE(js_allocate_fast_array)(ctx, length);
  if (JS_IsException(array))
    return array;
  JSValue *elements = ((dense_array *)JS_VALUE_GET_PTR(array))->elements;
  for (int64_t i = 0; i < length; i++)
    elements[i] = JS_UNDEFINED;
  return array;
}
