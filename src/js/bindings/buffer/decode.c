/* Bytes to strings. The engine keeps a string as Latin-1 or UTF-16, but its API takes only UTF-8,
 * which it decodes slowly. So the characters are written here, as a serialised string, which the
 * engine reads with one copy. */
#include "text.h"

#define HIGH_BITS 0x8080808080808080U
#define REPLACEMENT 0xfffd
#define LONGEST_STRING 536870888 /* V8's limit, which buffer.constants gives */

size_t eddy__js_ascii_prefix(const uint8_t *data, size_t size) {
  size_t done = 0;
  for (uint64_t words[2]; size - done >= sizeof words; done += sizeof words) {
    memcpy(words, data + done, sizeof words);
    if ((words[0] | words[1]) & HIGH_BITS)
      break;
  }
  while (done < size && data[done] < 0x80)
    done++;
  return done;
}

/* Measures the sequence that starts with a byte above 0x7f. If it is broken, returns minus the
 * number of bytes that one U+FFFD replaces. */
static inline int sequence_size(const uint8_t *data, size_t size) {
  uint8_t lead = data[0];
  if (lead < 0xc2 || lead > 0xf4)
    return -1;
  int wanted = 2 + (lead >= 0xe0) + (lead >= 0xf0);
  /* The second byte's range shuts out overlong forms, surrogates, and all above U+10FFFF. */
  int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (int i = 1; i < wanted; i++, low = 0x80, high = 0xbf) {
    if ((size_t)i == size || data[i] < low || data[i] > high)
      return -i;
  }
  return wanted;
}

size_t eddy__js_utf8_prefix(const uint8_t *data, size_t size) {
  size_t done = 0;
  while (done < size) {
    if (data[done] < 0x80) {
      done += eddy__js_ascii_prefix(data + done, size - done);
      continue;
    }
    int step = sequence_size(data + done, size - done);
    if (step < 0)
      break;
    done += step;
  }
  return done;
}

static inline uint8_t *put_unit(uint8_t *out, unsigned unit, bool wide) {
  *out++ = unit;
  if (wide)
    *out++ = unit >> 8;
  return out;
}

/* Unless `wide`, returns NULL on meeting a character beyond Latin-1. */
static inline uint8_t *from_utf8(const uint8_t *data, size_t size, uint8_t *out, bool wide) {
  for (const uint8_t *end = data + size; data < end;) {
    if (*data < 0x80) {
      size_t run = wide ? 1 : eddy__js_ascii_prefix(data, end - data);
      out = wide ? put_unit(out, *data, true) : mempcpy(out, data, run);
      data += run;
      continue;
    }
    int step = sequence_size(data, end - data);
    unsigned code = step < 0 ? REPLACEMENT : *data & (0x7f >> step);
    for (int i = 1; i < step; i++)
      code = code << 6 | (data[i] & 0x3f);
    data += step < 0 ? -step : step;
    if (code > 0xff && !wide)
      return NULL;
    if (code > 0xffff) {
      out = put_unit(out, 0xd800 + ((code - 0x10000) >> 10), true);
      code = 0xdc00 + (code & 0x3ff);
    }
    out = put_unit(out, code, wide);
  }
  return out;
}

static uint8_t *from_narrow_utf8(const uint8_t *data, size_t size, uint8_t *out) {
  return from_utf8(data, size, out, false);
}

static uint8_t *from_units(const uint8_t *data, size_t size, uint8_t *out) {
  return mempcpy(out, data, size);
}

static uint8_t *from_ascii(const uint8_t *data, size_t size, uint8_t *out) {
  for (size_t i = 0; i < size; i++)
    *out++ = data[i] & 0x7f;
  return out;
}

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static uint8_t *to_sextets(const uint8_t *data, size_t size, uint8_t *out, const char *digits) {
  for (; size >= 3; data += 3, size -= 3, out += 4) {
    uint32_t group = data[0] << 16 | data[1] << 8 | data[2];
    uint8_t quad[] = {digits[group >> 18], digits[group >> 12 & 63], digits[group >> 6 & 63],
                      digits[group & 63]};
    memcpy(out, quad, sizeof quad);
  }
  if (size == 0)
    return out;
  uint32_t group = data[0] << 16 | (size == 2 ? data[1] << 8 : 0);
  for (size_t i = 0; i <= size; i++)
    *out++ = digits[group >> (18 - 6 * i) & 63];
  return out;
}

static uint8_t *to_base64(const uint8_t *data, size_t size, uint8_t *out) {
  return mempcpy(to_sextets(data, size, out, ALPHANUMERIC "+/"), "==", (3 - size % 3) % 3);
}

static uint8_t *to_base64url(const uint8_t *data, size_t size, uint8_t *out) {
  return to_sextets(data, size, out, ALPHANUMERIC "-_");
}

static uint8_t *to_hex(const uint8_t *data, size_t size, uint8_t *out) {
  static const char DIGITS[] = "0123456789abcdef";
  for (size_t i = 0; i < size; i++) {
    uint8_t byte = data[i];
    *out++ = DIGITS[byte >> 4];
    *out++ = DIGITS[byte & 15];
  }
  return out;
}

static const struct decoder {
  uint8_t *(*convert)(const uint8_t *data, size_t size, uint8_t *out);
  size_t longest_input; /* whose string is within the limit */
} DECODERS[JS_ENCODING_COUNT] = {
    [JS_UTF8] = {from_narrow_utf8, LONGEST_STRING},
    [JS_UTF16LE] = {from_units, (size_t)LONGEST_STRING * 2},
    [JS_LATIN1] = {from_units, LONGEST_STRING},
    [JS_ASCII] = {from_ascii, LONGEST_STRING},
    [JS_BASE64] = {to_base64, (size_t)LONGEST_STRING / 4 * 3},
    [JS_BASE64URL] = {to_base64url, (size_t)LONGEST_STRING / 4 * 3},
    [JS_HEX] = {to_hex, LONGEST_STRING / 2},
};

/* A serialised string is an opening, its length and width in LEB128, and its characters. */
enum { OPENING_SIZE = 3, LENGTH_SIZE = 5, HEADER_SIZE = OPENING_SIZE + LENGTH_SIZE };

typedef struct string_opening {
  bool known;
  uint8_t bytes[OPENING_SIZE];
} string_opening;

/* The opening holds the engine's version, so it is learnt by serialising the empty string. */
static const string_opening *get_opening(JSContext *ctx) {
  static const js_state_type OPENING = {sizeof(string_opening), NULL};
  string_opening *opening = eddy__js_state(ctx, &OPENING);
  if (!opening || opening->known)
    return opening;
  size_t size = 0;
  JSValue empty = JS_NewString(ctx, "");
  uint8_t *sample = JS_WriteObject(ctx, &size, empty, 0);
  JS_FreeValue(ctx, empty);
  opening->known = sample && size == OPENING_SIZE + 1;
  if (opening->known)
    memcpy(opening->bytes, sample, OPENING_SIZE);
  else if (sample)
    JS_ThrowInternalError(ctx, "this QuickJS serialises strings in an unknown way");
  js_free(ctx, sample);
  return opening->known ? opening : NULL;
}

/* The characters follow HEADER_SIZE free bytes in `record`. */
static JSValue read_string(JSContext *ctx, uint8_t *record, size_t size, bool wide) {
  const string_opening *opening = get_opening(ctx);
  if (!opening)
    return JS_EXCEPTION;
  uint8_t *out = mempcpy(record, opening->bytes, OPENING_SIZE);
  size_t length = (size >> wide) << 1 | wide;
  for (int left = LENGTH_SIZE - 1; left >= 0; left--, length >>= 7)
    *out++ = (length & 0x7f) | (left > 0 ? 0x80 : 0);
  return JS_ReadObject(ctx, record, HEADER_SIZE + size, 0);
}

JSValue eddy__js_decode(JSContext *ctx, const uint8_t *data, size_t size, js_encoding encoding) {
  const struct decoder *decoder = &DECODERS[encoding];
  if (size > decoder->longest_input)
    return eddy__js_invoke(ctx, "internal/buffer/errors", "rejectLongString", 0, NULL);
  if (encoding == JS_UTF16LE)
    size -= size % 2;
  if (size == 0 || (encoding == JS_UTF8 && eddy__js_ascii_prefix(data, size) == size))
    return JS_NewStringLen(ctx, (const char *)data, size);
  uint8_t *record = js_malloc(ctx, HEADER_SIZE + size * 2 + sizeof "==");
  if (!record)
    return JS_EXCEPTION;
  uint8_t *start = record + HEADER_SIZE, *end = decoder->convert(data, size, start);
  bool wide = !end || encoding == JS_UTF16LE;
  end = end ?: from_utf8(data, size, start, true);
  JSValue string = read_string(ctx, record, end - start, wide);
  js_free(ctx, record);
  return string;
}
