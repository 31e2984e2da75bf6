#include "http2_head.h"

#include <stdlib.h>
#include <string.h>

/* These describe an HTTP/1.1 connection, and HTTP/2 forbids them. */
static bool is_left_out(eddy_http_field field) {
  static const char *const names[] = {"Host", "Connection", "Keep-Alive", "Proxy-Connection",
                                      "Upgrade"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strcasecmp(field.name, names[i]) == 0)
      return true;
  return strcasecmp(field.name, "TE") == 0 && strcasecmp(field.value, "trailers") != 0;
}

static nghttp2_nv pair_of(const char *name, const char *value) {
  size_t size = strlen(value);
  while (size > 0 && (value[size - 1] == ' ' || value[size - 1] == '\t'))
    size--;
  return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), size, NGHTTP2_NV_FLAG_NONE};
}

nghttp2_nv *eddy__http2_head(const fetch_request *request, const added_headers *added,
                             size_t *pair_count) {
  enum { PSEUDO_HEADERS = 4 };
  nghttp2_nv *pairs =
      malloc((PSEUDO_HEADERS + added->count + request->header_count) * sizeof *pairs);
  if (!pairs)
    return NULL;
  size_t count = 0;
  pairs[count++] = pair_of(":method", request->method);
  pairs[count++] = pair_of(":scheme", request->url->scheme);
  pairs[count++] =
      pair_of(":authority", eddy__request_header(request, "Host") ?: request->url->authority);
  pairs[count++] = pair_of(":path", request->url->target);
  for (size_t i = 0; i < added->count; i++)
    pairs[count++] = pair_of(added->items[i].name, added->items[i].value);
  for (size_t i = 0; i < request->header_count; i++)
    if (!is_left_out(request->headers[i]))
      pairs[count++] = pair_of(request->headers[i].name, request->headers[i].value);
  *pair_count = count;
  return pairs;
}
