/* One interface over zlib and Brotli. Each library is loaded when it is first used. */
#ifndef EDDY_JS_ZLIB_CODEC_H
#define EDDY_JS_ZLIB_CODEC_H

#include "binding.h"

/* Node's numbers. */
typedef enum js_codec_mode {
  JS_DEFLATE = 1,
  JS_INFLATE,
  JS_GZIP,
  JS_GUNZIP,
  JS_DEFLATE_RAW,
  JS_INFLATE_RAW,
  JS_UNZIP,
  JS_BROTLI_DECODE,
  JS_BROTLI_ENCODE,
} js_codec_mode;

typedef struct js_codec {
  js_codec_mode mode;
  void *state;
  js_bytes dictionary;
  js_bytes input, output; /* what is still to be read, and the room that is left */
  int flush;
  bool ended;          /* the compressed data is complete */
  int error;           /* the library's number, if `problem` is set */
  const char *problem; /* static text */
} js_codec;

typedef struct js_codec_type {
  /* Takes zlib's level, window bits, memory level and strategy, or pairs of a Brotli parameter and
   * its value. Fails with -ELIBACC, -ENOMEM or -EINVAL. `close` follows in any case. */
  int (*open)(js_codec *codec, const int32_t *settings, size_t count);
  /* Works until the input or the room is used up, or the data ends. Any thread. */
  void (*step)(js_codec *codec);
  void (*close)(js_codec *codec);
} js_codec_type;

extern const js_codec_type eddy__js_zlib_codec, eddy__js_brotli_encoder, eddy__js_brotli_decoder;

/* Changes how a zlib codec compresses. Its output must have been flushed. */
void eddy__js_zlib_tune(js_codec *codec, int level, int strategy);

#endif
