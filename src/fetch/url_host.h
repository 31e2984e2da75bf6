/* The host and port of a URL. */
#ifndef EDDY_FETCH_URL_HOST_H
#define EDDY_FETCH_URL_HOST_H

#include <eddy/stream.h>

enum { URL_NO_PORT = -1 };

typedef struct url_host {
  char name[256]; /* as in fetch_url */
  size_t size;    /* of `name` */
  size_t zone;    /* where its "%zone" starts, or `size` */
  bool ipv6;
  int port; /* or URL_NO_PORT */
} url_host;

/* Parses "host" or "host:port". The result is borrowed until the next call on this loop. Fails with
 * -EINVAL or -ENOMEM. */
int eddy__url_host(eddy_bytes text, const url_host **host);

/* Decodes each %XX in place, and leaves a stray "%" alone. Fails with -EINVAL for %00. */
int eddy__url_decode(char *text);

#endif
