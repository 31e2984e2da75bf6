/* Objects with the same keys share a shape, which one of them must copy to add a key. When another
 * then adds that key too, it finds the copy and shares it again. So two tables that are filled in
 * step copy all their keys for each one that they gain. Here a shape that grows large leaves the
 * table of shapes, so that no other object finds it. No built-in is involved.
 *
 * heap.c counts on this too. An object that has found a shape makes room for its values before it
 * holds that shape, which a collection could free meanwhile if the room were a large block. */
#include "engine/layouts.h"
#include "engine/mend.h"

/* Objects with more keys than this are tables rather than records, and gain little by sharing. */
#define MOST_SHARED_KEYS 128

/* The shape has one owner, and is out of the table. Its mark tells whether to put it back. */
JS_REDIRECT(int, resize_properties, JSContext *ctx, js_shape **shape, void *object,
            uint32_t key_count) {
  if (key_count > MOST_SHARED_KEYS)
    (*shape)->is_hashed = false;
  return JS_ENGINE(resize_properties)(ctx, shape, object, key_count);
}
