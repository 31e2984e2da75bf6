/* Strings to bytes. The engine gives a string as UTF-8 in which a surrogate may stand alone, and
 * does so without a copy if it is ASCII. */
#include "text.h"

#define SURROGATE_LEAD 0xed

/* Each digit's value, plus one, so that zero marks the other bytes. */
#define RUN_2(first, value) [(first)] = (value), [(first) + 1] = (value) + 1
#define RUN_6(first, value)                                                                        \
  RUN_2(first, value), RUN_2((first) + 2, (value) + 2), RUN_2((first) + 4, (value) + 4)
#define RUN_10(first, value)                                                                       \
  RUN_6(first, value), RUN_2((first) + 6, (value) + 6), RUN_2((first) + 8, (value) + 8)
#define RUN_26(first, value)                                                                       \
  RUN_10(first, value), RUN_10((first) + 10, (value) + 10), RUN_6((first) + 20, (value) + 20)
static const uint8_t HEX_DIGITS[256] = {RUN_10('0', 1), RUN_6('a', 11), RUN_6('A', 11)};
static const uint8_t BASE64_DIGITS[256] = {
    RUN_26('A', 1), RUN_26('a', 27), RUN_10('0', 53), ['+'] = 63,
    ['-'] = 63,     ['/'] = 64,      ['_'] = 64};

static const uint8_t *find_surrogate(const uint8_t *text, const uint8_t *end) {
  while ((text = memchr(text, SURROGATE_LEAD, end - text)) && text[1] < 0xa0)
    text++;
  return text;
}

static uint8_t *to_utf8(const uint8_t *text, const uint8_t *end, uint8_t *out) {
  static const uint8_t REPLACEMENT[] = {0xef, 0xbf, 0xbd};
  for (const uint8_t *lone; (lone = find_surrogate(text, end)); text = lone + sizeof REPLACEMENT)
    out = mempcpy(mempcpy(out, text, lone - text), REPLACEMENT, sizeof REPLACEMENT);
  return mempcpy(out, text, end - text);
}

/* Reads one UTF-16 unit from text whose surrogates are all written singly. */
static inline unsigned next_unit(const uint8_t **text) {
  const uint8_t *at = *text;
  if (at[0] < 0x80) {
    *text += 1;
    return at[0];
  }
  if (at[0] < 0xe0) {
    *text += 2;
    return (at[0] & 0x1f) << 6 | (at[1] & 0x3f);
  }
  *text += 3;
  return (at[0] & 0x0f) << 12 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f);
}

static uint8_t *to_utf16le(const uint8_t *text, const uint8_t *end, uint8_t *out) {
  while (text < end) {
    unsigned unit = next_unit(&text);
    *out++ = unit;
    *out++ = unit >> 8;
  }
  return out;
}

static uint8_t *to_latin1(const uint8_t *text, const uint8_t *end, uint8_t *out) {
  while (text < end)
    *out++ = next_unit(&text);
  return out;
}

/* Stops at the first character that is no digit. Like Node, it sees only each unit's low byte. */
static uint8_t *from_hex(const uint8_t *text, const uint8_t *end, uint8_t *out) {
  while (text < end) {
    int high = HEX_DIGITS[(uint8_t)next_unit(&text)] - 1;
    int low = text < end ? HEX_DIGITS[(uint8_t)next_unit(&text)] - 1 : -1;
    if ((high | low) < 0)
      break;
    *out++ = high << 4 | low;
  }
  return out;
}

/* Takes both alphabets, skips other characters, and stops at the padding. */
static uint8_t *from_base64(const uint8_t *text, const uint8_t *end, uint8_t *out) {
  uint32_t group = 0;
  int bits = 0;
  while (text < end) {
    for (; bits == 0 && end - text > 4; text += 4, out += 3) {
      int first = BASE64_DIGITS[text[0]] - 1, second = BASE64_DIGITS[text[1]] - 1;
      int third = BASE64_DIGITS[text[2]] - 1, fourth = BASE64_DIGITS[text[3]] - 1;
      if ((first | second | third | fourth) < 0)
        break;
      out[0] = first << 2 | second >> 4;
      out[1] = second << 4 | third >> 2;
      out[2] = third << 6 | fourth;
    }
    uint8_t character = next_unit(&text);
    if (character == '=')
      break;
    if (!BASE64_DIGITS[character])
      continue;
    group = group << 6 | (BASE64_DIGITS[character] - 1);
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      *out++ = group >> bits;
    }
  }
  return out;
}

static uint8_t *(*const ENCODERS[JS_ENCODING_COUNT])(const uint8_t *, const uint8_t *,
                                                     uint8_t *) = {
    [JS_UTF8] = to_utf8,    [JS_UTF16LE] = to_utf16le, [JS_LATIN1] = to_latin1,
    [JS_ASCII] = to_latin1, [JS_BASE64] = from_base64, [JS_BASE64URL] = from_base64,
    [JS_HEX] = from_hex,
};

static bool is_its_own_bytes(const uint8_t *text, size_t size, js_encoding encoding) {
  if (encoding == JS_UTF8)
    return !find_surrogate(text, text + size);
  return ENCODERS[encoding] == to_latin1 && eddy__js_ascii_prefix(text, size) == size;
}

bool eddy__js_encode(JSContext *ctx, JSValueConst string, js_encoding encoding,
                     js_encoded *encoded) {
  size_t size = 0;
  const uint8_t *text = (const uint8_t *)JS_ToCStringLen2(ctx, &size, string, encoding != JS_UTF8);
  if (!text)
    return false;
  if (is_its_own_bytes(text, size, encoding)) {
    *encoded = (js_encoded){text, size, .borrowed = true};
    return true;
  }
  uint8_t *out = js_malloc(ctx, (encoding == JS_UTF16LE ? size * 2 : size) + 1);
  if (out)
    *encoded = (js_encoded){.data = out, .size = ENCODERS[encoding](text, text + size, out) - out};
  JS_FreeCString(ctx, (const char *)text);
  return out != NULL;
}

void eddy__js_encoded_free(JSContext *ctx, js_encoded *encoded) {
  if (encoded->borrowed)
    JS_FreeCString(ctx, (const char *)encoded->data);
  else
    js_free(ctx, (void *)encoded->data);
}
