/* What the client is to send: a copy of the caller's options, which redirects then change. */
#ifndef EDDY_FETCH_REQUEST_H
#define EDDY_FETCH_REQUEST_H

#include "url.h"

#include <eddy/fetch.h>

/* A copy of the option `authorities`. It may be large, so equal ones are shared. */
typedef struct shared_authorities shared_authorities;

typedef struct {
  fetch_url *url;
  const char *method, *proxy; /* `proxy` may be NULL */
  eddy_http_field *headers;   /* the caller's alone */
  size_t header_count;
  void *strings; /* holds the four above, but for the URL */

  /* Of the body: 0 or more, EDDY_HTTP_UNKNOWN_LENGTH, or NO_BODY. upload.h has its bytes. */
  int64_t length;

  shared_authorities *authorities; /* NULL for the system's */
  eddy_tls_context *context;       /* for the URL's origin, if that or the proxy needs one */
  size_t max_connections;
  eddy_fetch_protocol protocol;
  eddy_redirect_mode redirect;
  uint8_t redirects;
  bool streams; /* the body can be sent only once */
  bool system_authorities, insecure, keep_encoding;
  bool upgrades; /* the caller wants the connection after a 101 */
} fetch_request;

enum { NO_BODY = -2 };

/* request.c */

/* Fills in a request that is zeroed but for `upgrades`. It must be freed even if this fails. */
int eddy__request_init(fetch_request *self, const char *url, const eddy_fetch_options *options);
void eddy__request_free(fetch_request *self);

/* Fails with -EPROTONOSUPPORT for a ws or wss URL, unless the request upgrades. */
int eddy__request_check_scheme(const fetch_request *self);

/* Replaces the TLS context with one for the present URL, without the client's certificate. */
int eddy__request_drop_identity(fetch_request *self);

/* True if sending the request twice does no more than sending it once. */
bool eddy__request_is_repeatable(const fetch_request *self);

/* Returns the value of one of the caller's headers, or NULL. */
const char *eddy__request_header(const fetch_request *self, const char *name);

/* True if that header has just this value, in any case. */
bool eddy__request_says(const fetch_request *self, const char *name, const char *value);

/* The headers that the client adds to the caller's, but for Host and Transfer-Encoding. */
typedef struct {
  eddy_http_field items[6];
  size_t count;
  char length[24];
  char *credentials, *proxy_credentials;
} added_headers;

/* `proxy` is the one that will read the request, or NULL. Unless this fails, with -ENOMEM, the
 * caller frees the headers. */
int eddy__added_headers_init(added_headers *self, const fetch_request *request,
                             const fetch_url *proxy);
void eddy__added_headers_free(added_headers *self);

/* redirect.c */

/* Returns where a response sends the request, or NULL if it is the answer. */
const char *eddy__redirect_location(const fetch_request *self, int status,
                                    eddy_http_fields headers);

/* Changes the request into the one that the redirect asks for. */
int eddy__redirect(fetch_request *self, int status, const char *location);

/* Copies `fields` to `copy`, and their text to `text`, which needs eddy__fields_text_size() bytes.
 * Returns the end of that text. */
char *eddy__fields_copy(eddy_http_fields fields, eddy_http_field *copy, char *text);
size_t eddy__fields_text_size(eddy_http_fields fields);

#endif
