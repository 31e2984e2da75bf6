/* A script can transfer or resize an ArrayBuffer at any time, which frees or moves its bytes. So an
 * operation that outlasts its call works on a copy. */
#include "fs.h"

#include <string.h>

bool eddy__js_fs_stage(JSContext *ctx, const eddy_fs_request *request, struct iovec *copy) {
  size_t size = 0;
  for (size_t i = 0; i < request->count; i++)
    size += request->buffers[i].iov_len;
  *copy = (struct iovec){js_malloc(ctx, size + 1), size};
  char *end = copy->iov_base;
  for (size_t i = 0; end && request->kind != EDDY_FS_READ && i < request->count; i++)
    end = mempcpy(end, request->buffers[i].iov_base, request->buffers[i].iov_len);
  return end != NULL;
}

/* Moves the start of `read` into the view. One that has lost its memory gets nothing. */
static void fill(JSContext *ctx, JSValueConst view, size_t skip, js_bytes *read) {
  js_bytes target;
  if (!eddy__js_bytes(ctx, view, &target)) {
    JS_FreeValue(ctx, JS_GetException(ctx));
    read->size = 0;
    return;
  }
  if (target.size <= skip)
    return;
  size_t size = target.size - skip < read->size ? target.size - skip : read->size;
  memcpy(target.data + skip, read->data, size);
  *read = (js_bytes){read->data + size, read->size - size};
}

void eddy__js_fs_unstage(JSContext *ctx, JSValueConst views, size_t skip, js_bytes read) {
  if (JS_IsArray(ctx, views) <= 0) {
    fill(ctx, views, skip, &read);
    return;
  }
  for (uint32_t i = 0; read.size > 0; i++) {
    JSValue view = JS_GetPropertyUint32(ctx, views, i);
    fill(ctx, view, 0, &read);
    JS_FreeValue(ctx, view);
  }
}
