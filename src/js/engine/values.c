/* Bytes and errors, between C and scripts. */
#include "engine/runtime.h"

static bool number_property(JSContext *ctx, JSValueConst object, const char *name, size_t *number) {
  JSValue value = JS_GetPropertyStr(ctx, object, name);
  uint64_t index = 0;
  bool read = JS_ToIndex(ctx, &index, value) == 0;
  JS_FreeValue(ctx, value);
  *number = index;
  return read;
}

/* The engine has no call for a DataView, so its properties are read, and checked by the caller. */
static JSValue buffer_of(JSContext *ctx, JSValueConst value, size_t *offset, size_t *size) {
  JSValue buffer = JS_GetTypedArrayBuffer(ctx, value, offset, size, NULL);
  if (!JS_IsException(buffer) || !JS_IsObject(value))
    return buffer;
  JS_FreeValue(ctx, JS_GetException(ctx));
  if (!number_property(ctx, value, "byteOffset", offset) ||
      !number_property(ctx, value, "byteLength", size))
    return JS_EXCEPTION;
  buffer = JS_GetPropertyStr(ctx, value, "buffer");
  return JS_IsUndefined(buffer) ? JS_DupValue(ctx, value) : buffer;
}

bool eddy__js_bytes(JSContext *ctx, JSValueConst value, js_bytes *bytes) {
  size_t offset = 0, capacity = 0;
  JSValue buffer = buffer_of(ctx, value, &offset, &bytes->size);
  if (JS_IsException(buffer))
    return false;
  uint8_t *start = JS_GetArrayBuffer(ctx, &capacity, buffer);
  bool owned_elsewhere = start && ((JSRefCountHeader *)JS_VALUE_GET_PTR(buffer))->ref_count > 1;
  JS_FreeValue(ctx, buffer);
  if (!start)
    return false;
  if (!owned_elsewhere || offset > capacity || bytes->size > capacity - offset) {
    JS_ThrowRangeError(ctx, "the view lies outside its buffer");
    return false;
  }
  bytes->data = start + offset;
  return true;
}

typedef struct buffer_classes {
  JSValue array, buffer;
} buffer_classes;

static void free_buffer_classes(JSContext *ctx, void *state) {
  const buffer_classes *classes = state;
  JS_FreeValue(ctx, classes->array);
  JS_FreeValue(ctx, classes->buffer);
}

static const buffer_classes *get_buffer_classes(JSContext *ctx) {
  static const js_state_type CLASSES = {sizeof(buffer_classes), free_buffer_classes};
  buffer_classes *classes = eddy__js_state(ctx, &CLASSES);
  if (!classes || JS_IsObject(classes->buffer))
    return classes;
  JSValue exports = eddy__js_require(ctx, "buffer");
  if (JS_IsException(exports))
    return NULL;
  JSValue global = JS_GetGlobalObject(ctx);
  classes->array = JS_GetPropertyStr(ctx, global, "Uint8Array");
  classes->buffer = JS_GetPropertyStr(ctx, exports, "Buffer");
  JS_FreeValue(ctx, global);
  JS_FreeValue(ctx, exports);
  return classes;
}

/* A Uint8Array with Buffer's prototype, made without running Buffer's own code. */
JSValue eddy__js_buffer_view(JSContext *ctx, JSValue memory, size_t offset, size_t size) {
  const buffer_classes *classes = JS_IsException(memory) ? NULL : get_buffer_classes(ctx);
  JSValue arguments[] = {memory, JS_NewInt64(ctx, (int64_t)offset),
                         JS_NewInt64(ctx, (int64_t)size)};
  JSValue buffer = classes ? JS_CallConstructor2(ctx, classes->array, classes->buffer, 3, arguments)
                           : JS_EXCEPTION;
  JS_FreeValue(ctx, memory);
  return buffer;
}

JSValue eddy__js_buffer_copy(JSContext *ctx, const void *data, size_t size) {
  return eddy__js_buffer_view(ctx, JS_NewArrayBufferCopy(ctx, data, size), 0, size);
}

typedef struct adoption {
  eddy_js *js;
  eddy_value owner;
  size_t size;
} adoption;

/* After a transfer the engine calls this twice, the second time without the data. */
static void drop_owner(JSRuntime *rt, void *opaque, void *data) {
  adoption *kept = opaque;
  if (!data)
    return;
  eddy__js_heap_refund(kept->js, kept->size);
  eddy_value_drop(kept->owner);
  js_free_rt(rt, kept);
}

JSValue eddy__js_buffer_adopt(JSContext *ctx, void *data, size_t size, eddy_value owner) {
  if (size == 0) {
    eddy_value_drop(owner);
    return eddy__js_buffer_copy(ctx, "", 0);
  }
  eddy_js *js = eddy__js_of(ctx);
  adoption *kept = js_malloc(ctx, sizeof *kept);
  if (!kept || !eddy__js_heap_charge(js, size)) {
    js_free(ctx, kept);
    eddy_value_drop(owner);
    return JS_ThrowOutOfMemory(ctx);
  }
  *kept = (adoption){js, owner, size};
  JSValue memory = JS_NewArrayBuffer(ctx, data, size, drop_owner, kept, false);
  if (JS_IsException(memory))
    drop_owner(js->rt, kept, data);
  return eddy__js_buffer_view(ctx, memory, 0, size);
}

JSValue eddy__js_system_error(JSContext *ctx, int code, const char *syscall, JSValueConst path,
                              JSValueConst dest) {
  JSValue arguments[] = {JS_NewInt32(ctx, code), JS_NewString(ctx, syscall), path, dest};
  JSValue error =
      eddy__js_invoke(ctx, "internal/system-errors", "systemError", JS_COUNT(arguments), arguments);
  JS_FreeValue(ctx, arguments[1]);
  return error;
}

JSValue eddy__js_throw_system(JSContext *ctx, int code, const char *syscall, JSValueConst path) {
  JSValue error = eddy__js_system_error(ctx, code, syscall, path, JS_UNDEFINED);
  return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

JSValue eddy__js_error(JSContext *ctx, int code) {
  eddy_error *details = eddy_error_take(code);
  JSValue message = JS_NewString(ctx, eddy_error_message(details));
  eddy_error_release(details);
  JSValue error = JS_CallConstructor(ctx, eddy__js_of(ctx)->error_class, 1, &message);
  JS_FreeValue(ctx, message);
  if (!JS_IsException(error)) {
    JS_SetPropertyStr(ctx, error, "errno", JS_NewInt32(ctx, code));
    JS_SetPropertyStr(ctx, error, "code", JS_NewString(ctx, eddy_code_name(code)));
  }
  return error;
}
