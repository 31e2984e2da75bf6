/* Between strings and bytes, in Node's encodings. */
#ifndef EDDY_JS_BUFFER_TEXT_H
#define EDDY_JS_BUFFER_TEXT_H

#include "binding.h"

/* In the order of lib/internal/buffer/encodings.js. */
typedef enum js_encoding {
  JS_UTF8,
  JS_UTF16LE,
  JS_LATIN1,
  JS_ASCII,
  JS_BASE64,
  JS_BASE64URL,
  JS_HEX,
  JS_ENCODING_COUNT
} js_encoding;

/* The bytes that a string stands for. */
typedef struct js_encoded {
  const uint8_t *data;
  size_t size;
  bool borrowed; /* `data` is the engine's own text */
} js_encoded;

/* Converts `string`. After a success, eddy__js_encoded_free() must follow. */
bool eddy__js_encode(JSContext *ctx, JSValueConst string, js_encoding encoding,
                     js_encoded *encoded);
void eddy__js_encoded_free(JSContext *ctx, js_encoded *encoded);

/* Returns the string for the bytes. Broken UTF-8 becomes U+FFFD, as the Encoding Standard says. */
JSValue eddy__js_decode(JSContext *ctx, const uint8_t *data, size_t size, js_encoding encoding);

/* Return the size of the longest start of the bytes that is ASCII, or whole UTF-8. */
size_t eddy__js_ascii_prefix(const uint8_t *data, size_t size);
size_t eddy__js_utf8_prefix(const uint8_t *data, size_t size);

#endif
