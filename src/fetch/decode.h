/* Content codings: gzip, deflate and brotli. */
#ifndef EDDY_FETCH_DECODE_H
#define EDDY_FETCH_DECODE_H

#include <eddy/http_codec.h>

typedef struct decoder decoder;

/* Makes the decoder that the headers call for, or yields NULL if they name no coding that we know.
 * Fails with -ENOMEM, or with -EPROTO for a body that is encoded twice. */
int eddy__decoder_new(eddy_http_fields headers, decoder **made);

/* Decodes from `input`, and advances it. Returns a count, or 0 once all of `input` is used and more
 * is needed. Fails with -EPROTO or -ENOMEM. */
ssize_t eddy__decode(decoder *self, eddy_bytes *input, void *buffer, size_t size);

/* At the end of the body, fails with -ECONNRESET unless it was whole or empty. */
int eddy__decoder_finish(const decoder *self);

/* NULL is allowed. */
void eddy__decoder_free(decoder *self);

#endif
