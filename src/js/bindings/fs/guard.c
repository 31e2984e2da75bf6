/* Closes the descriptor of a FileHandle or Dir that a script forgot. This is no js_handle, as those
 * close when the runtime stops, while the pool may still be using the descriptor. */
#include "engine/runtime.h"
#include "fs.h"

#include <unistd.h>

static JSClassID guard_class;

/* The opaque pointer holds the descriptor plus one. */
static void finalize(JSRuntime *rt, JSValue guard) {
  intptr_t stored = (intptr_t)JS_GetOpaque(guard, guard_class);
  if (stored > 0)
    close((int)stored - 1);
}

JSValue eddy__js_fs_guard(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  static const JSClassDef GUARD = {"DescriptorGuard", .finalizer = finalize};
  int32_t fd;
  if (JS_ToInt32(ctx, &fd, argv[0]) || !eddy__js_class_register(ctx, &guard_class, &GUARD))
    return JS_EXCEPTION;
  JSValue guard = JS_NewObjectClass(ctx, (int)guard_class);
  if (!JS_IsException(guard))
    JS_SetOpaque(guard, (void *)((intptr_t)fd + 1)); // NOLINT(performance-no-int-to-ptr)
  return guard;
}

JSValue eddy__js_fs_unguard(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  if (JS_GetOpaque(argv[0], guard_class))
    JS_SetOpaque(argv[0], NULL);
  return JS_UNDEFINED;
}
