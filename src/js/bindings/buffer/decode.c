/* Bytes to strings. The engine takes only UTF-8, in which it allows surrogates, so each encoding is
 * turned into that. */
#include "text.h"

#define HIGH_BITS 0x8080808080808080U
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

static inline uint8_t *put_unit(uint8_t *out, unsigned unit) {
  if (unit < 0x80) {
    *out++ = unit;
    return out;
  }
  if (unit < 0x800) {
    *out++ = 0xc0 | unit >> 6;
  } else {
    *out++ = 0xe0 | unit >> 12;
    *out++ = 0x80 | (unit >> 6 & 0x3f);
  }
  *out++ = 0x80 | (unit & 0x3f);
  return out;
}

static uint8_t *from_broken_utf8(const uint8_t *data, size_t size, uint8_t *out) {
  for (size_t done = 0; done < size;) {
    size_t whole = eddy__js_utf8_prefix(data + done, size - done);
    out = mempcpy(out, data + done, whole);
    done += whole;
    if (done < size) {
      done += -sequence_size(data + done, size - done);
      out = put_unit(out, 0xfffd);
    }
  }
  return out;
}

static uint8_t *from_utf16le(const uint8_t *data, size_t size, uint8_t *out) {
  for (size_t i = 0; i + 1 < size; i += 2)
    out = put_unit(out, data[i] | data[i + 1] << 8);
  return out;
}

static uint8_t *from_latin1(const uint8_t *data, size_t size, uint8_t *out) {
  for (size_t i = 0; i < size; i++)
    out = put_unit(out, data[i]);
  return out;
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
  size_t growth;        /* the most bytes of UTF-8 for each byte, apart from base64's padding */
  size_t longest_input; /* whose string is within the limit */
} DECODERS[JS_ENCODING_COUNT] = {
    [JS_UTF8] = {from_broken_utf8, 3, LONGEST_STRING},
    [JS_UTF16LE] = {from_utf16le, 2, (size_t)LONGEST_STRING * 2},
    [JS_LATIN1] = {from_latin1, 2, LONGEST_STRING},
    [JS_ASCII] = {from_ascii, 1, LONGEST_STRING},
    [JS_BASE64] = {to_base64, 2, (size_t)LONGEST_STRING / 4 * 3},
    [JS_BASE64URL] = {to_base64url, 2, (size_t)LONGEST_STRING / 4 * 3},
    [JS_HEX] = {to_hex, 2, LONGEST_STRING / 2},
};

static bool is_its_own_text(const uint8_t *data, size_t size, js_encoding encoding) {
  if (encoding == JS_UTF8)
    return eddy__js_utf8_prefix(data, size) == size;
  return (encoding == JS_LATIN1 || encoding == JS_ASCII) &&
         eddy__js_ascii_prefix(data, size) == size;
}

JSValue eddy__js_decode(JSContext *ctx, const uint8_t *data, size_t size, js_encoding encoding) {
  const struct decoder *decoder = &DECODERS[encoding];
  if (size > decoder->longest_input)
    return eddy__js_invoke(ctx, "internal/buffer/errors", "rejectLongString", 0, NULL);
  if (is_its_own_text(data, size, encoding))
    return JS_NewStringLen(ctx, (const char *)data, size);
  uint8_t *text = js_malloc(ctx, size * decoder->growth + sizeof "==");
  if (!text)
    return JS_EXCEPTION;
  JSValue string = JS_NewStringLen(ctx, (char *)text, decoder->convert(data, size, text) - text);
  js_free(ctx, text);
  return string;
}
