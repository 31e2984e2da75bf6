/* The deflate, zlib and gzip formats. */
#include "codec.h"
#include "engine/shared_library.h"

#include <eddy/scope.h>
#include <stdlib.h>
#include <zlib.h>

#define ZLIB_FUNCTIONS(X)                                                                          \
  X(deflateInit2_)                                                                                 \
  X(deflateSetDictionary)                                                                          \
  X(deflateParams)                                                                                 \
  X(deflate)                                                                                       \
  X(deflateEnd) X(inflateInit2_) X(inflateSetDictionary) X(inflateReset) X(inflate) X(inflateEnd)
SHARED_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS)

#define GZIP_FIRST_BYTE 0x1f
/* Added to the window bits, these choose the gzip format, or either gzip or zlib. */
#define GZIP_WINDOW 16
#define DETECTING_WINDOW 32

enum { LEVEL, WINDOW_BITS, MEMORY_LEVEL, STRATEGY, SETTING_COUNT };

static bool compresses(const js_codec *codec) {
  return codec->mode == JS_DEFLATE || codec->mode == JS_GZIP || codec->mode == JS_DEFLATE_RAW;
}

static int window_for(js_codec_mode mode, int bits) {
  if (mode == JS_DEFLATE_RAW || mode == JS_INFLATE_RAW)
    return -bits;
  if (mode == JS_GZIP || mode == JS_GUNZIP)
    return bits + GZIP_WINDOW;
  return mode == JS_UNZIP ? bits + DETECTING_WINDOW : bits;
}

static int open_zlib(js_codec *codec, const int32_t *settings, size_t count) {
  if (count != SETTING_COUNT)
    return -EINVAL;
  EDDY_TRY(zlib_load());
  z_stream *stream = codec->state = calloc(1, sizeof *stream);
  if (!stream)
    return -ENOMEM;
  int window = window_for(codec->mode, settings[WINDOW_BITS]);
  int status = compresses(codec) ? zlib.deflateInit2_(stream, settings[LEVEL], Z_DEFLATED, window,
                                                      settings[MEMORY_LEVEL], settings[STRATEGY],
                                                      ZLIB_VERSION, sizeof *stream)
                                 : zlib.inflateInit2_(stream, window, ZLIB_VERSION, sizeof *stream);
  js_bytes dictionary = codec->dictionary;
  if (status == Z_OK && dictionary.size > 0 && codec->mode == JS_INFLATE_RAW)
    status = zlib.inflateSetDictionary(stream, dictionary.data, dictionary.size);
  else if (status == Z_OK && dictionary.size > 0 && compresses(codec) && codec->mode != JS_GZIP)
    status = zlib.deflateSetDictionary(stream, dictionary.data, dictionary.size);
  return status == Z_OK ? 0 : status == Z_MEM_ERROR ? -ENOMEM : -EINVAL;
}

static int expand(js_codec *codec, z_stream *stream) {
  if (codec->mode == JS_UNZIP && stream->avail_in > 0)
    codec->mode = stream->next_in[0] == GZIP_FIRST_BYTE ? JS_GUNZIP : JS_INFLATE;
  int status = zlib.inflate(stream, codec->flush);
  js_bytes dictionary = codec->dictionary;
  if (status == Z_NEED_DICT && dictionary.size > 0 &&
      zlib.inflateSetDictionary(stream, dictionary.data, dictionary.size) == Z_OK)
    status = zlib.inflate(stream, codec->flush);
  /* A gzip file may hold further members, or be padded with zeros. */
  while (status == Z_STREAM_END && codec->mode == JS_GUNZIP && stream->avail_in > 0 &&
         stream->next_in[0] != 0) {
    zlib.inflateReset(stream);
    status = zlib.inflate(stream, codec->flush);
  }
  return status;
}

static const char *problem_of(const js_codec *codec, const z_stream *stream, int status) {
  if (status == Z_STREAM_END)
    return NULL;
  if (status == Z_OK || status == Z_BUF_ERROR)
    return codec->flush == Z_FINISH && stream->avail_out > 0 ? "unexpected end of file" : NULL;
  if (status == Z_NEED_DICT)
    return codec->dictionary.size > 0 ? "Bad dictionary" : "Missing dictionary";
  return stream->msg ?: "zlib error";
}

static void step_zlib(js_codec *codec) {
  z_stream *stream = codec->state;
  stream->next_in = codec->input.data;
  stream->avail_in = codec->input.size;
  stream->next_out = codec->output.data;
  stream->avail_out = codec->output.size;
  int status = compresses(codec) ? zlib.deflate(stream, codec->flush) : expand(codec, stream);
  codec->input = (js_bytes){stream->next_in, stream->avail_in};
  codec->output = (js_bytes){stream->next_out, stream->avail_out};
  codec->ended = status == Z_STREAM_END;
  codec->error = status == Z_OK ? Z_BUF_ERROR : status;
  codec->problem = problem_of(codec, stream, status);
}

static void close_zlib(js_codec *codec) {
  if (codec->state)
    (compresses(codec) ? zlib.deflateEnd : zlib.inflateEnd)(codec->state);
  free(codec->state);
}

void eddy__js_zlib_tune(js_codec *codec, int level, int strategy) {
  if (!compresses(codec))
    return;
  /* zlib wants somewhere to write, though it has nothing left to. */
  uint8_t nowhere = 0;
  z_stream *stream = codec->state;
  stream->next_out = &nowhere;
  stream->avail_in = stream->avail_out = 0;
  zlib.deflateParams(stream, level, strategy);
  stream->next_out = NULL;
}

const js_codec_type eddy__js_zlib_codec = {open_zlib, step_zlib, close_zlib};
