#include "decode.h"

#include <brotli/decode.h>
#include <eddy/scope.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_FIRST_BYTE = 0x1f, GZIP_WINDOW = MAX_WBITS + 16, ZLIB_METHOD_MASK = 0x0f };

typedef enum { IDENTITY, GZIP, DEFLATE, BROTLI, UNKNOWN } coding;

struct decoder {
  coding coding;
  enum { UNSTARTED, RUNNING, WHOLE, PADDED } stage;
  z_stream zlib;
  BrotliDecoderState *brotli;
};

static coding coding_named(const char *name, size_t size) {
  static const struct {
    const char *name;
    coding coding;
  } known[] = {{"identity", IDENTITY},
               {"gzip", GZIP},
               {"x-gzip", GZIP},
               {"deflate", DEFLATE},
               {"br", BROTLI}};
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (strlen(known[i].name) == size && strncasecmp(known[i].name, name, size) == 0)
      return known[i].coding;
  return UNKNOWN;
}

/* As in the Fetch standard, one unknown name leaves the whole body as it came. */
int eddy__decoder_new(eddy_http_fields headers, decoder **made) {
  coding found = IDENTITY;
  size_t count = 0;
  *made = NULL;
  for (size_t i = 0; i < headers.count; i++) {
    if (strcasecmp(headers.items[i].name, "Content-Encoding") != 0)
      continue;
    for (const char *name = headers.items[i].value; *(name += strspn(name, ", \t"));) {
      size_t size = strcspn(name, ", \t");
      coding next = coding_named(name, size);
      if (next == UNKNOWN)
        return 0;
      found = next ?: found;
      count += next != IDENTITY;
      name += size;
    }
  }
  if (count > 1)
    return eddy_fail(-EPROTO, "fetch: the response's body is encoded more than once");
  if (count == 0)
    return 0;
  *made = calloc(1, sizeof **made);
  if (!*made)
    return -ENOMEM;
  (*made)->coding = found;
  return 0;
}

static int start(decoder *self, unsigned char first) {
  self->stage = RUNNING;
  if (self->coding == BROTLI)
    return (self->brotli = BrotliDecoderCreateInstance(NULL, NULL, NULL)) ? 0 : -ENOMEM;
  if (self->zlib.state)
    return inflateReset(&self->zlib);
  /* Many servers send "deflate" without zlib's wrapper. */
  bool wrapped = (first & ZLIB_METHOD_MASK) == Z_DEFLATED;
  int window = first == GZIP_FIRST_BYTE          ? GZIP_WINDOW
               : wrapped || self->coding == GZIP ? MAX_WBITS
                                                 : -MAX_WBITS;
  return inflateInit2(&self->zlib, window) == Z_OK ? 0 : -ENOMEM;
}

static int refuse(const char *reason) {
  return eddy_fail(-EPROTO, "fetch: cannot decode the response's body: %s", reason);
}

static ssize_t run_zlib(decoder *self, eddy_bytes *input, void *buffer, size_t size) {
  z_stream *zlib = &self->zlib;
  zlib->next_in = (const Bytef *)input->data;
  zlib->avail_in = input->size;
  zlib->next_out = buffer;
  zlib->avail_out = MIN(size, UINT_MAX);
  int status = inflate(zlib, Z_SYNC_FLUSH);
  *input = (eddy_bytes){(const char *)zlib->next_in, zlib->avail_in};
  if (status == Z_STREAM_END)
    self->stage = WHOLE;
  else if (status != Z_OK && status != Z_BUF_ERROR)
    return status == Z_MEM_ERROR ? -ENOMEM : refuse(zlib->msg ?: zError(status));
  return zlib->next_out - (Bytef *)buffer;
}

static ssize_t run_brotli(decoder *self, eddy_bytes *input, void *buffer, size_t size) {
  const uint8_t *next_in = (const uint8_t *)input->data;
  uint8_t *next_out = buffer;
  BrotliDecoderResult status =
      BrotliDecoderDecompressStream(self->brotli, &input->size, &next_in, &size, &next_out, NULL);
  input->data = (const char *)next_in;
  if (status == BROTLI_DECODER_RESULT_ERROR)
    return refuse(BrotliDecoderErrorString(BrotliDecoderGetErrorCode(self->brotli)));
  if (status == BROTLI_DECODER_RESULT_SUCCESS)
    self->stage = WHOLE;
  return next_out - (uint8_t *)buffer;
}

ssize_t eddy__decode(decoder *self, eddy_bytes *input, void *buffer, size_t size) {
  ssize_t count = 0;
  do {
    /* gzip may have further members. Anything else that follows the end is padding. */
    if (self->stage == WHOLE && input->size)
      self->stage = self->coding == GZIP && *input->data == GZIP_FIRST_BYTE ? UNSTARTED : PADDED;
    if (self->stage == UNSTARTED && input->size)
      EDDY_TRY(start(self, *input->data));
    if (self->stage == RUNNING)
      count = (self->coding == BROTLI ? run_brotli : run_zlib)(self, input, buffer, size);
    else
      input->size = 0;
  } while (count == 0 && input->size);
  return count;
}

int eddy__decoder_finish(const decoder *self) {
  if (self->stage != RUNNING)
    return 0;
  return eddy_fail(-ECONNRESET, "fetch: the response's compressed body is cut short");
}

void eddy__decoder_free(decoder *self) {
  if (!self)
    return;
  if (self->zlib.state)
    inflateEnd(&self->zlib);
  if (self->brotli)
    BrotliDecoderDestroyInstance(self->brotli);
  free(self);
}
