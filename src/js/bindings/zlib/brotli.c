/* The Brotli format. */
#include "codec.h"
#include "engine/shared_library.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <eddy/scope.h>
#include <zlib.h>

#define ENCODER_FUNCTIONS(X)                                                                       \
  X(BrotliEncoderCreateInstance)                                                                   \
  X(BrotliEncoderSetParameter)                                                                     \
  X(BrotliEncoderCompressStream) X(BrotliEncoderIsFinished) X(BrotliEncoderDestroyInstance)
SHARED_LIBRARY(encoder, "libbrotlienc.so.1", ENCODER_FUNCTIONS)

#define DECODER_FUNCTIONS(X)                                                                       \
  X(BrotliDecoderCreateInstance)                                                                   \
  X(BrotliDecoderSetParameter)                                                                     \
  X(BrotliDecoderDecompressStream)                                                                 \
  X(BrotliDecoderGetErrorCode) X(BrotliDecoderErrorString) X(BrotliDecoderDestroyInstance)
SHARED_LIBRARY(decoder, "libbrotlidec.so.1", DECODER_FUNCTIONS)

static int open_encoder(js_codec *codec, const int32_t *settings, size_t count) {
  EDDY_TRY(encoder_load());
  codec->state = encoder.BrotliEncoderCreateInstance(NULL, NULL, NULL);
  for (size_t i = 0; codec->state && i + 1 < count; i += 2) {
    if (!encoder.BrotliEncoderSetParameter(codec->state, settings[i], settings[i + 1]))
      return -EINVAL;
  }
  return codec->state ? 0 : -ENOMEM;
}

static void step_encoder(js_codec *codec) {
  if (!encoder.BrotliEncoderCompressStream(codec->state, codec->flush, &codec->input.size,
                                           (const uint8_t **)&codec->input.data,
                                           &codec->output.size, &codec->output.data, NULL)) {
    codec->error = Z_ERRNO;
    codec->problem = "Compression failed";
  }
  codec->ended = encoder.BrotliEncoderIsFinished(codec->state);
}

static void close_encoder(js_codec *codec) {
  if (codec->state)
    encoder.BrotliEncoderDestroyInstance(codec->state);
}

static int open_decoder(js_codec *codec, const int32_t *settings, size_t count) {
  EDDY_TRY(decoder_load());
  codec->state = decoder.BrotliDecoderCreateInstance(NULL, NULL, NULL);
  for (size_t i = 0; codec->state && i + 1 < count; i += 2) {
    if (!decoder.BrotliDecoderSetParameter(codec->state, settings[i], settings[i + 1]))
      return -EINVAL;
  }
  return codec->state ? 0 : -ENOMEM;
}

static void step_decoder(js_codec *codec) {
  BrotliDecoderResult result = decoder.BrotliDecoderDecompressStream(
      codec->state, &codec->input.size, (const uint8_t **)&codec->input.data, &codec->output.size,
      &codec->output.data, NULL);
  codec->ended = result == BROTLI_DECODER_RESULT_SUCCESS;
  if (result == BROTLI_DECODER_RESULT_ERROR) {
    codec->error = decoder.BrotliDecoderGetErrorCode(codec->state);
    codec->problem = decoder.BrotliDecoderErrorString(codec->error);
  } else if (result == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT && codec->output.size > 0 &&
             codec->flush == BROTLI_OPERATION_FINISH) {
    codec->error = Z_BUF_ERROR;
    codec->problem = "unexpected end of file";
  }
}

static void close_decoder(js_codec *codec) {
  if (codec->state)
    decoder.BrotliDecoderDestroyInstance(codec->state);
}

const js_codec_type eddy__js_brotli_encoder = {open_encoder, step_encoder, close_encoder};
const js_codec_type eddy__js_brotli_decoder = {open_decoder, step_decoder, close_decoder};
