/* What file system requests yield, as values for lib. */
#include "bindings/buffer/text.h"
#include "fs.h"

#include <string.h>

JSValue eddy__js_fs_number(JSContext *ctx, eddy_value *result, bool alternate) {
  return JS_NewInt64(ctx, eddy_value_take(result).number);
}

static JSValue new_name(JSContext *ctx, const char *name, bool as_buffer) {
  return as_buffer ? eddy__js_buffer_copy(ctx, name, strlen(name))
                   : eddy__js_decode(ctx, (const uint8_t *)name, strlen(name), JS_UTF8);
}

JSValue eddy__js_fs_name(JSContext *ctx, eddy_value *result, bool alternate) {
  return new_name(ctx, result->pointer, alternate);
}

JSValue eddy__js_fs_contents(JSContext *ctx, eddy_value *result, bool alternate) {
  eddy_contents *contents = result->pointer;
  if (alternate)
    return eddy__js_decode(ctx, (const uint8_t *)contents->data, contents->size, JS_UTF8);
  return eddy__js_buffer_adopt(ctx, contents->data, contents->size, eddy_value_take(result));
}

/* Takes over both values. */
static JSValue append(JSContext *ctx, JSValue list, size_t index, JSValue item) {
  if (JS_IsException(list) || JS_IsException(item))
    JS_FreeValue(ctx, item);
  else if (JS_DefinePropertyValueUint32(ctx, list, (uint32_t)index, item, JS_PROP_C_W_E) >= 0)
    return list;
  JS_FreeValue(ctx, list);
  return JS_EXCEPTION;
}

/* Those from `first_signed` on are times, which may lie before 1970. */
static JSValue new_numbers(JSContext *ctx, const uint64_t *numbers, int count, int first_signed,
                           bool big) {
  JSValue list = JS_NewArray(ctx);
  for (int i = 0; i < count; i++) {
    JSValue item;
    if (i >= first_signed || numbers[i] <= INT64_MAX)
      item = big ? JS_NewBigInt64(ctx, (int64_t)numbers[i]) : JS_NewInt64(ctx, (int64_t)numbers[i]);
    else
      item = big ? JS_NewBigUint64(ctx, numbers[i]) : JS_NewFloat64(ctx, (double)numbers[i]);
    list = append(ctx, list, i, item);
  }
  return list;
}

#define TIME(time) (uint64_t)(time).tv_sec, (uint64_t)(time).tv_nsec

JSValue eddy__js_fs_info(JSContext *ctx, eddy_value *result, bool alternate) {
  enum { FIRST_TIME = 10 };
  const eddy_file_info *info = result->pointer;
  uint64_t numbers[] = {
      info->device,        info->mode,           info->links,          info->uid,
      info->gid,           info->special_device, info->block_size,     info->inode,
      info->size,          info->blocks,         TIME(info->accessed), TIME(info->modified),
      TIME(info->changed), TIME(info->born)};
  return new_numbers(ctx, numbers, JS_COUNT(numbers), FIRST_TIME, alternate);
}

JSValue eddy__js_fs_volume(JSContext *ctx, eddy_value *result, bool alternate) {
  const eddy_volume_info *info = result->pointer;
  uint64_t numbers[] = {info->type,        info->block_size,       info->blocks,
                        info->free_blocks, info->available_blocks, info->files,
                        info->free_files};
  return new_numbers(ctx, numbers, JS_COUNT(numbers), JS_COUNT(numbers), alternate);
}

/* Gives the names and the types. eddy_file_type has the numbers of Node's UV_DIRENT_*. */
JSValue eddy__js_fs_entries(JSContext *ctx, eddy_value *result, bool alternate) {
  const eddy_entries *entries = result->pointer;
  JSValue names = JS_NewArray(ctx), types = JS_NewArray(ctx);
  for (size_t i = 0; i < entries->count; i++) {
    names = append(ctx, names, i, new_name(ctx, entries->items[i].name, alternate));
    types = append(ctx, types, i, JS_NewInt32(ctx, (int32_t)entries->items[i].type));
  }
  return append(ctx, append(ctx, JS_NewArray(ctx), 0, names), 1, types);
}
