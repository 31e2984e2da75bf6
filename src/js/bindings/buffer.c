/* Buffer's loops over bytes. Positions are clamped to the bytes, and no script runs while bytes are
 * borrowed: a position that is not a number counts as missing. */
#include "buffer/numbers.h"
#include "buffer/text.h"

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Reads a position from 0 to `size`. If `from_end`, a negative one counts back from there. */
static size_t position(JSValueConst value, size_t size, size_t missing, bool from_end) {
  double at = 0;
  if (JS_VALUE_GET_TAG(value) == JS_TAG_INT)
    at = JS_VALUE_GET_INT(value);
  else if (JS_IsNumber(value))
    at = __builtin_trunc(JS_VALUE_GET_FLOAT64(value));
  else
    return missing;
  if (at < 0 && from_end)
    at += (double)size;
  return at >= (double)size ? size : at > 0 ? (size_t)at : 0;
}

/* Borrows the bytes that three arguments give: a view, a start and an end. */
static bool range_of(JSContext *ctx, JSValueConst *arguments, js_bytes *bytes) {
  if (!eddy__js_bytes(ctx, arguments[0], bytes))
    return false;
  size_t end = position(arguments[2], bytes->size, bytes->size, false);
  size_t start = position(arguments[1], end, 0, false);
  *bytes = (js_bytes){bytes->data + start, end - start};
  return true;
}

static js_encoding encoding_of(JSValueConst value) {
  return position(value, JS_ENCODING_COUNT - 1, JS_UTF8, false);
}

static JSValue new_size(JSContext *ctx, size_t size) { return JS_NewInt64(ctx, (int64_t)size); }

/* (string, encoding) */
JS_FUNCTION(encode) {
  js_encoded encoded;
  if (!eddy__js_encode(ctx, argv[0], encoding_of(argv[1]), &encoded))
    return JS_EXCEPTION;
  JSValue buffer = eddy__js_buffer_copy(ctx, encoded.data, encoded.size);
  eddy__js_encoded_free(ctx, &encoded);
  return buffer;
}

/* (size): returns a Buffer of zeros. */
JS_FUNCTION(allocate) {
  return eddy__js_buffer_copy(ctx, NULL, position(argv[0], INT32_MAX, 0, false));
}

JS_FUNCTION(utf8_length) {
  size_t size = 0;
  const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
  JS_FreeCString(ctx, text);
  return text ? new_size(ctx, size) : JS_EXCEPTION;
}

/* Returns how much of `encoded` fits in `room` without splitting a character. */
static size_t fitting(const js_encoded *encoded, js_encoding encoding, size_t room) {
  if (encoded->size <= room)
    return encoded->size;
  while (encoding == JS_UTF8 && room > 0 && (encoded->data[room] & 0xc0) == 0x80)
    room--;
  return encoding == JS_UTF16LE ? room / 2 * 2 : room;
}

/* (view, start, end, string, encoding): returns the number of bytes written. */
JS_FUNCTION(write_text) {
  js_encoding encoding = encoding_of(argv[4]);
  js_encoded encoded;
  js_bytes target;
  if (!eddy__js_encode(ctx, argv[3], encoding, &encoded))
    return JS_EXCEPTION;
  JSValue written = JS_EXCEPTION;
  if (range_of(ctx, argv, &target)) {
    size_t size = fitting(&encoded, encoding, target.size);
    memcpy(target.data, encoded.data, size);
    written = new_size(ctx, size);
  }
  eddy__js_encoded_free(ctx, &encoded);
  return written;
}

/* (view, start, end, encoding) */
JS_FUNCTION(decode) {
  js_bytes bytes;
  if (!range_of(ctx, argv, &bytes))
    return JS_EXCEPTION;
  return eddy__js_decode(ctx, bytes.data, bytes.size, encoding_of(argv[3]));
}

/* Borrows two ranges, of typed arrays only: reading any other view can run a script, which could
 * free the first range. */
static bool two_ranges(JSContext *ctx, JSValueConst *first, JSValueConst *second, js_bytes *pair) {
  for (int i = 0; i < 2; i++) {
    JSValueConst *arguments = i == 0 ? first : second;
    JSValue memory = JS_GetTypedArrayBuffer(ctx, arguments[0], NULL, NULL, NULL);
    JS_FreeValue(ctx, memory);
    if (JS_IsException(memory) || !range_of(ctx, arguments, &pair[i]))
      return false;
  }
  return true;
}

static bool two_arrays(JSContext *ctx, JSValueConst *argv, js_bytes *pair) {
  JSValueConst first[] = {argv[0], JS_UNDEFINED, JS_UNDEFINED};
  JSValueConst second[] = {argv[1], JS_UNDEFINED, JS_UNDEFINED};
  return two_ranges(ctx, first, second, pair);
}

/* (array, array) */
JS_FUNCTION(compare) {
  js_bytes pair[2];
  if (!two_arrays(ctx, argv, pair))
    return JS_EXCEPTION;
  int order = memcmp(pair[0].data, pair[1].data, smaller(pair[0].size, pair[1].size));
  if (order == 0)
    order = (pair[0].size > pair[1].size) - (pair[0].size < pair[1].size);
  return JS_NewInt32(ctx, (order > 0) - (order < 0));
}

/* (source, start, end, target, start, end): returns the number of bytes copied. */
JS_FUNCTION(copy) {
  js_bytes pair[2];
  if (!two_ranges(ctx, argv, argv + 3, pair))
    return JS_EXCEPTION;
  size_t size = smaller(pair[0].size, pair[1].size);
  memmove(pair[1].data, pair[0].data, size);
  return new_size(ctx, size);
}

/* (list, count, target): copies the list's Uint8Arrays into the target, one after another, and
 * gives their total size. Without a target it only measures. Gives -1 on meeting another kind of
 * item. */
JS_FUNCTION(gather) {
  JSValue sample = eddy__js_buffer_copy(ctx, NULL, 0);
  JSClassID wanted = JS_GetClassID(sample);
  JS_FreeValue(ctx, sample);
  size_t total = 0, count = position(argv[1], UINT32_MAX, 0, false);
  for (uint32_t i = 0; i < count; i++) {
    JSValue item = JS_GetPropertyUint32(ctx, argv[0], i);
    js_bytes part = {0}, target = {0};
    bool other = !JS_IsException(item) && JS_GetClassID(item) != wanted;
    bool read = !other && !JS_IsException(item) && eddy__js_bytes(ctx, item, &part) &&
                (JS_IsUndefined(argv[2]) || eddy__js_bytes(ctx, argv[2], &target));
    if (read && total < target.size)
      memmove(target.data + total, part.data, smaller(part.size, target.size - total));
    JS_FreeValue(ctx, item);
    if (!read)
      return other ? JS_NewInt32(ctx, -1) : JS_EXCEPTION;
    total += part.size;
  }
  return new_size(ctx, total);
}

/* (target, start, end, pattern, start, end) */
JS_FUNCTION(fill) {
  js_bytes pair[2];
  if (!two_ranges(ctx, argv, argv + 3, pair))
    return JS_EXCEPTION;
  js_bytes target = pair[0];
  size_t done = smaller(target.size, pair[1].size);
  memmove(target.data, pair[1].data, done);
  for (; done > 0 && done < target.size; done *= 2)
    memcpy(target.data + done, target.data, smaller(done, target.size - done));
  return JS_UNDEFINED;
}

/* Finds the nearest match that starts at `from`, or beyond it in that direction. */
static const uint8_t *find(js_bytes bytes, js_bytes needle, size_t from, bool forward) {
  if (forward)
    return memmem(bytes.data + from, bytes.size - from, needle.data, needle.size);
  size_t limit = smaller(from, bytes.size - needle.size) + 1;
  for (const uint8_t *at; (at = memrchr(bytes.data, needle.data[0], limit));
       limit = at - bytes.data) {
    if (memcmp(at, needle.data, needle.size) == 0)
      return at;
  }
  return NULL;
}

/* (array, needle, from, forward), where the needle is an array or a byte. */
JS_FUNCTION(search) {
  js_bytes pair[2];
  uint8_t byte = position(argv[1], UINT8_MAX, 0, false);
  pair[1] = (js_bytes){&byte, 1};
  if (!(JS_IsNumber(argv[1]) ? eddy__js_bytes(ctx, argv[0], pair) : two_arrays(ctx, argv, pair)))
    return JS_EXCEPTION;
  size_t from = position(argv[2], pair[0].size, 0, false);
  if (pair[1].size == 0)
    return new_size(ctx, from);
  const uint8_t *match =
      pair[1].size > pair[0].size ? NULL : find(pair[0], pair[1], from, JS_ToBool(ctx, argv[3]));
  return JS_NewInt64(ctx, match ? match - pair[0].data : -1);
}

/* (view, width): reverses each group of that many bytes. */
JS_FUNCTION(swap) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  size_t width = position(argv[1], sizeof(uint64_t), 0, false);
  for (size_t group = 0; width > 0 && group + width <= bytes.size; group += width) {
    for (uint8_t *low = bytes.data + group, *high = low + width - 1; low < high; low++, high--) {
      uint8_t byte = *low;
      *low = *high;
      *high = byte;
    }
  }
  return JS_UNDEFINED;
}

JS_FUNCTION(is_utf8) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  return JS_NewBool(ctx, eddy__js_utf8_prefix(bytes.data, bytes.size) == bytes.size);
}

JS_FUNCTION(is_ascii) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  return JS_NewBool(ctx, eddy__js_ascii_prefix(bytes.data, bytes.size) == bytes.size);
}

/* Buffer's own subarray(start, end). */
JS_FUNCTION(subarray) {
  JSValue bounds[] = {argv[0], argv[1]};
  for (int i = 0; i < JS_COUNT(bounds); i++) {
    double number = 0;
    if (JS_IsUndefined(bounds[i]) || JS_IsNumber(bounds[i]))
      continue;
    if (JS_ToFloat64(ctx, &number, bounds[i]) < 0)
      return JS_EXCEPTION;
    bounds[i] = JS_NewFloat64(ctx, number);
  }
  size_t offset = 0, size = 0;
  JSValue memory = JS_GetTypedArrayBuffer(ctx, self, &offset, &size, NULL);
  size_t start = position(bounds[0], size, 0, true), end = position(bounds[1], size, size, true);
  return eddy__js_buffer_view(ctx, memory, offset + start, end > start ? end - start : 0);
}

JS_BINDING(buffer) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("allocate", 1, allocate), JS_CFUNC_DEF("gather", 3, gather),
      JS_CFUNC_DEF("encode", 2, encode),     JS_CFUNC_DEF("utf8Length", 1, utf8_length),
      JS_CFUNC_DEF("write", 5, write_text),  JS_CFUNC_DEF("decode", 4, decode),
      JS_CFUNC_DEF("compare", 2, compare),   JS_CFUNC_DEF("copy", 6, copy),
      JS_CFUNC_DEF("fill", 6, fill),         JS_CFUNC_DEF("search", 4, search),
      JS_CFUNC_DEF("swap", 2, swap),         JS_CFUNC_DEF("isUtf8", 1, is_utf8),
      JS_CFUNC_DEF("isAscii", 1, is_ascii),  JS_CFUNC_DEF("subarray", 2, subarray),
  };
  if (JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS)) < 0)
    return -1;
  return eddy__js_define_number_methods(ctx, exports);
}
