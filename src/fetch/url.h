/* URLs, taken apart for a request. These functions need a loop on the calling thread. */
#ifndef EDDY_FETCH_URL_H
#define EDDY_FETCH_URL_H

#include <eddy/base.h>

/* One block of memory, for free(). */
typedef struct fetch_url {
  const char *text;      /* whole, with any credentials and fragment */
  const char *scheme;    /* lower case; static, so equal schemes are equal pointers */
  const char *host;      /* lower case, punycode; IPv6 without brackets, with any %zone */
  const char *authority; /* for the Host header: no zone, and no default port */
  const char *target;    /* the path and query */
  /* Decoded. Both are NULL if the URL has no credentials, and otherwise neither is. */
  const char *user, *password;
  uint16_t port;
  bool secure; /* https or wss */
} fetch_url;

/* Parses an http, https, ws or wss URL. Fails with -EPROTONOSUPPORT for another scheme, -EINVAL or
 * -ENOMEM.
 *
 * Without a `base`, `text` is the caller's own URL. Its path and query stay byte for byte, except
 * that "." and ".." segments are resolved, and spaces and non-ASCII bytes are percent-encoded. With
 * a `base`, it is a Location, which resolves as in Node's `new URL(text, base)`. */
int eddy__url_parse(const char *text, const fetch_url *base, fetch_url **url);

/* The same for the `proxy` option, which has other schemes and default ports, and may lack a
 * scheme. Gives NULL for NULL or "". */
int eddy__url_parse_proxy(const char *text, fetch_url **proxy);

/* Returns "Basic ..." for a URL that has credentials, to free(), or NULL without memory. */
char *eddy__basic_credentials(const fetch_url *url);

#endif
