/* Shortening an array that has holes can leave elements beyond its length: after `sparse.length =
 * 0`, half of them are still there. The engine deletes them while it walks the table of properties,
 * and loses its place when a deletion compacts that table. Every change of a length ends here. */
#include "engine/layouts.h"
#include "engine/mend.h"

JS_BORROW(int, JS_AtomIsArrayIndex, JSContext *ctx, uint32_t *index, JSAtom key);

static bool delete_beyond_length(JSContext *ctx, JSValueConst array) {
  JSPropertyEnum *keys;
  uint32_t count, length, index;
  if (JS_ToUint32(ctx, &length, JS_GetProperty(ctx, array, JS_LENGTH_ATOM)) < 0 ||
      JS_GetOwnPropertyNames(ctx, &keys, &count, array, JS_GPN_STRING_MASK) < 0)
    return false;
  int result = 0;
  for (uint32_t i = 0; i < count && result >= 0; i++) {
    if (JS_ENGINE(JS_AtomIsArrayIndex)(ctx, &index, keys[i].atom) && index >= length)
      result = JS_DeleteProperty(ctx, array, keys[i].atom, 0);
  }
  JS_FreePropertyEnum(ctx, keys, count);
  return result >= 0;
}

JS_REDIRECT(int, set_array_length, JSContext *ctx, js_object *array, JSValue length, int flags) {
  int key_count = array->shape->key_count;
  int result = JS_ENGINE(set_array_length)(ctx, array, length, flags);
  /* The count includes deleted keys until the table is compacted. That halves it, so the walks over
   * it add up to linear time. */
  if (array->shape->key_count == key_count)
    return result;
  return delete_beyond_length(ctx, JS_MKPTR(JS_TAG_OBJECT, array)) ? result : -1;
}
