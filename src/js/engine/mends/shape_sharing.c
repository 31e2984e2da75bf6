/* Objects with the same keys share a shape, which one of them must copy to add a key. When another
 * then adds that key too, it finds the copy and shares it again. So two tables that are filled in
 * step copy all their keys for each one that they gain. Here a copy of a large shape gets a hash of
 * its own, by which no other object finds it. No built-in is involved. */
#include "engine/layouts.h"
#include "engine/mend.h"

/* Objects with more keys than this are tables rather than records, and gain little by sharing. */
#define MOST_SHARED_KEYS 128

/* The copy is not yet in the table of shapes. Each further key's hash derives from this one. */
JS_REDIRECT(void *, js_clone_shape, JSContext *ctx, void *original) {
  js_shape *copy = JS_ENGINE(js_clone_shape)(ctx, original);
  if (copy && copy->key_count > MOST_SHARED_KEYS)
    copy->hash += (uint32_t)(uintptr_t)copy;
  return copy;
}
