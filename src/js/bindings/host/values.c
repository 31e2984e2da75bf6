/* Copies of values and errors, between a host and its scripts. */
#include "bindings/buffer/text.h"
#include "host.h"

#include <stdlib.h>

eddy_js_value *eddy__js_host_copy(eddy_js_value value) {
  eddy_js_value *copy = malloc(sizeof *copy + value.size + 1);
  if (!copy)
    return NULL;
  char *data = (char *)(copy + 1);
  if (value.size)
    memcpy(data, value.data, value.size);
  data[value.size] = '\0';
  *copy = value;
  copy->data = data;
  return copy;
}

static eddy_js_value *copy_or_throw(JSContext *ctx, eddy_js_value value) {
  eddy_js_value *copy = eddy__js_host_copy(value);
  if (!copy)
    JS_ThrowOutOfMemory(ctx);
  return copy;
}

static eddy_js_value *copy_text(JSContext *ctx, JSValueConst string, eddy_js_type type) {
  js_encoded text;
  if (!eddy__js_encode(ctx, string, JS_UTF8, &text))
    return NULL;
  eddy_js_value *copy =
      copy_or_throw(ctx, (eddy_js_value){type, .data = (const char *)text.data, .size = text.size});
  eddy__js_encoded_free(ctx, &text);
  return copy;
}

static eddy_js_value *copy_object(JSContext *ctx, JSValueConst object) {
  JSValue packed = eddy__js_invoke(ctx, HOST_MODULE, "pack", 1, &object);
  eddy_js_value *copy = NULL;
  js_bytes bytes;
  if (JS_IsString(packed))
    copy = copy_text(ctx, packed, EDDY_JS_JSON);
  else if (!JS_IsException(packed) && eddy__js_bytes(ctx, packed, &bytes))
    copy = copy_or_throw(ctx, eddy_js_bytes(bytes.data, bytes.size));
  JS_FreeValue(ctx, packed);
  return copy;
}

eddy_js_value *eddy__js_to_host(JSContext *ctx, JSValueConst value) {
  eddy_js_value plain = {.type = EDDY_JS_UNDEFINED};
  if (JS_IsNumber(value)) {
    plain.type = EDDY_JS_NUMBER;
    JS_ToFloat64(ctx, &plain.number, value);
  } else if (JS_IsBool(value)) {
    plain = eddy_js_boolean(JS_ToBool(ctx, value));
  } else if (JS_IsNull(value)) {
    plain.type = EDDY_JS_NULL;
  } else if (JS_IsString(value)) {
    return copy_text(ctx, value, EDDY_JS_STRING);
  } else if (!JS_IsUndefined(value)) {
    return copy_object(ctx, value);
  }
  return copy_or_throw(ctx, plain);
}

static JSValue decode(JSContext *ctx, eddy_js_value value) {
  return eddy__js_decode(ctx, (const uint8_t *)value.data, value.size, JS_UTF8);
}

static JSValue parse(JSContext *ctx, eddy_js_value value) {
  JSValue text = decode(ctx, value);
  JSValue parsed =
      JS_IsException(text) ? text : eddy__js_invoke(ctx, HOST_MODULE, "parse", 1, &text);
  JS_FreeValue(ctx, text);
  return parsed;
}

JSValue eddy__js_from_host(JSContext *ctx, eddy_js_value value) {
  switch (value.type) {
  case EDDY_JS_NULL:
    return JS_NULL;
  case EDDY_JS_BOOLEAN:
    return JS_NewBool(ctx, value.number != 0);
  case EDDY_JS_NUMBER:
    return JS_NewFloat64(ctx, value.number);
  case EDDY_JS_STRING:
    return decode(ctx, value);
  case EDDY_JS_BYTES:
    return eddy__js_buffer_copy(ctx, value.data, value.size);
  case EDDY_JS_JSON:
    return parse(ctx, value);
  default:
    return JS_UNDEFINED;
  }
}

eddy_error *eddy__js_host_error(JSContext *ctx, JSValueConst thrown) {
  JSValue parts = eddy__js_invoke(ctx, HOST_MODULE, "describe", 1, &thrown);
  if (JS_IsException(parts)) {
    JS_FreeValue(ctx, JS_GetException(ctx));
    return eddy_error_new(-ENOEXEC, NULL, "an exception that cannot be shown");
  }
  JSValue text = JS_GetPropertyUint32(ctx, parts, 1);
  int32_t code = 0;
  JS_ToInt32(ctx, &code, JS_GetPropertyUint32(ctx, parts, 0));
  eddy_js_value *message = copy_text(ctx, text, EDDY_JS_STRING);
  if (!message)
    JS_FreeValue(ctx, JS_GetException(ctx));
  eddy_error *error = message ? eddy_error_new(code ?: -ENOEXEC, NULL, "%s", message->data)
                              : eddy_error_take(-ENOMEM);
  free(message);
  JS_FreeValue(ctx, text);
  JS_FreeValue(ctx, parts);
  return error;
}
