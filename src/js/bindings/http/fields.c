/* Checking header fields, and writing them as text. */
#include "engine/shared_library.h"
#include "http.h"

#define CODEC_FUNCTIONS(X) X(eddy_http_check_field) X(eddy_http_reason)
SHARED_LIBRARY(codec, EDDY_LIBRARY("web"), CODEC_FUNCTIONS)

/* A name and a value as the engine's UTF-8. */
typedef struct field {
  const char *name, *value;
  size_t name_size, value_size;
} field;

static void free_field(JSContext *ctx, const field *self) {
  JS_FreeCString(ctx, self->name);
  JS_FreeCString(ctx, self->value);
}

/* A wider character would be cut to one byte, which could be a line break. */
static bool is_latin1(const char *text, size_t size) {
  enum { LAST_LATIN1_LEAD = 0xc3 };
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '\0' || (uint8_t)text[i] > LAST_LATIN1_LEAD)
      return false;
  }
  return true;
}

/* Returns 1 if the field is safe to send, 0 if not, or -1 if it threw. free_field() must follow. */
static int read_field(JSContext *ctx, JSValueConst name, JSValueConst value, field *self) {
  self->name = JS_ToCStringLen(ctx, &self->name_size, name);
  self->value = self->name ? JS_ToCStringLen(ctx, &self->value_size, value) : NULL;
  if (!self->value)
    return -1;
  if (strlen(self->name) != self->name_size || !is_latin1(self->value, self->value_size))
    return 0;
  int result = codec.eddy_http_check_field(self->name, self->value);
  if (result < 0)
    eddy_error_release(eddy_error_take(result));
  return result == 0;
}

/* isField(name, value) */
JS_FUNCTION(is_field) {
  if (!JS_IsString(argv[0]) || JS_IsUndefined(argv[1]))
    return JS_FALSE;
  field given;
  int safe = read_field(ctx, argv[0], argv[1], &given);
  free_field(ctx, &given);
  return safe < 0 ? JS_EXCEPTION : JS_NewBool(ctx, safe);
}

typedef struct text {
  JSContext *ctx;
  char *data;
  size_t size, capacity;
} text;

static bool add_line(text *out, const field *line) {
  enum { SPARE = 240 };
  size_t size = out->size + line->name_size + line->value_size + strlen(": \r\n");
  if (size > out->capacity) {
    char *grown = js_realloc(out->ctx, out->data, size * 2 + SPARE);
    if (!grown)
      return false;
    out->data = grown;
    out->capacity = size * 2 + SPARE;
  }
  char *end = mempcpy(mempcpy(out->data + out->size, line->name, line->name_size), ": ", 2);
  mempcpy(mempcpy(end, line->value, line->value_size), "\r\n", 2);
  out->size = size;
  return true;
}

/* Takes over `value`. It was checked when it was set, but an array or object may have changed. */
static bool add_field(text *out, JSValueConst name, JSValue value) {
  JSContext *ctx = out->ctx;
  field line;
  int safe = read_field(ctx, name, value, &line);
  if (safe == 0) {
    JSValueConst arguments[] = {name, value};
    JS_FreeValue(ctx, eddy__js_invoke(ctx, "internal/http/fields", "rejectField", 2, arguments));
  }
  bool added = safe > 0 && add_line(out, &line);
  free_field(ctx, &line);
  JS_FreeValue(ctx, value);
  return added;
}

static bool add_each(text *out, JSValueConst name, JSValueConst values) {
  JSValue length = JS_GetPropertyStr(out->ctx, values, "length");
  uint32_t count = 0;
  bool added = JS_ToUint32(out->ctx, &count, length) == 0;
  JS_FreeValue(out->ctx, length);
  for (uint32_t i = 0; added && i < count; i++)
    added = add_field(out, name, JS_GetPropertyUint32(out->ctx, values, i));
  return added;
}

/* Takes over `entry`, which is [name, value or array of values]. */
static bool add_entry(text *out, JSValue entry) {
  JSContext *ctx = out->ctx;
  JSValue name = JS_GetPropertyUint32(ctx, entry, 0), value = JS_GetPropertyUint32(ctx, entry, 1);
  bool added = JS_IsArray(ctx, value) > 0 ? add_each(out, name, value)
                                          : add_field(out, name, JS_DupValue(ctx, value));
  JS_FreeValue(ctx, value);
  JS_FreeValue(ctx, name);
  JS_FreeValue(ctx, entry);
  return added;
}

/* formatFields({key: entry, ...}) returns a line for each value. */
JS_FUNCTION(format_fields) {
  JSPropertyEnum *keys;
  uint32_t count;
  if (JS_GetOwnPropertyNames(ctx, &keys, &count, argv[0], JS_GPN_STRING_MASK) < 0)
    return JS_EXCEPTION;
  text out = {.ctx = ctx};
  bool added = true;
  for (uint32_t i = 0; i < count; i++) {
    added = added && add_entry(&out, JS_GetProperty(ctx, argv[0], keys[i].atom));
    JS_FreeAtom(ctx, keys[i].atom);
  }
  JSValue lines = added ? JS_NewStringLen(ctx, out.data ?: "", out.size) : JS_EXCEPTION;
  js_free(ctx, out.data);
  js_free(ctx, keys);
  return lines;
}

JS_FUNCTION(reason_for) {
  int32_t status;
  return JS_ToInt32(ctx, &status, argv[0]) ? JS_EXCEPTION
                                           : JS_NewString(ctx, codec.eddy_http_reason(status));
}

int eddy__js_http_define_fields(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("isField", 2, is_field),
      JS_CFUNC_DEF("formatFields", 1, format_fields),
      JS_CFUNC_DEF("reasonFor", 1, reason_for),
  };
  return eddy__js_loaded(ctx, codec_load())
             ? JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS))
             : -1;
}
