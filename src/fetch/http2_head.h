/* A request's head, as HTTP/2 wants it. */
#ifndef EDDY_FETCH_HTTP2_HEAD_H
#define EDDY_FETCH_HTTP2_HEAD_H

#include "request.h"

#include <nghttp2/nghttp2.h>

/* Returns a list to free(), which borrows its text from the arguments, or NULL without memory. */
nghttp2_nv *eddy__http2_head(const fetch_request *request, const added_headers *added,
                             size_t *pair_count);

#endif
