/* An HTTP client, in libeddy-fetch.
 *
 *     eddy_response *response;
 *     EDDY_TRY(eddy_fetch("https://example.com/", NULL, &response));
 *     int64_t size = eddy_copy(eddy_response_body(response), out);
 *     eddy_response_close(response);
 *
 * It speaks only http and https. The requests of one loop share their connections. */
#ifndef EDDY_FETCH_H
#define EDDY_FETCH_H

#include <eddy/http_codec.h>
#include <eddy/tls.h>

EDDY_BEGIN_DECLS

typedef struct eddy_response eddy_response;

typedef enum eddy_redirect_mode {
  EDDY_REDIRECT_FOLLOW, /* up to 20, and then fails with -ELOOP */
  EDDY_REDIRECT_MANUAL, /* gives the redirect as the response */
  /* Follows as the Fetch standard does: another origin gets every header but Authorization,
   * Proxy-Authorization, Cookie and Host, and a Location that names a user fails with -EPROTO. */
  EDDY_REDIRECT_FOLLOW_WITH_HEADERS,
} eddy_redirect_mode;

typedef enum eddy_fetch_protocol {
  EDDY_FETCH_HTTP1,
  EDDY_FETCH_HTTP2, /* for https, if the server agrees (ALPN); otherwise HTTP/1.1 */
  /* Also for http, by prior knowledge. Fails if the first URL's origin does not speak it. */
  EDDY_FETCH_HTTP2_ONLY,
} eddy_fetch_protocol;

typedef struct eddy_fetch_options {
  const char *method; /* default: GET, or POST with a body */
  /* Any but Content-Length and Transfer-Encoding, which follow from the body. */
  eddy_http_fields headers;
  eddy_bytes body;
  /* Or a body of any size, read to its end and sent in chunks. The request takes over the stream,
   * even on failure. It cannot be sent twice, so a redirect that needs that fails with -ESPIPE. */
  eddy_stream *body_stream;
  int64_t body_stream_size; /* if it is known and positive: the length; another gives -EMSGSIZE */
  eddy_redirect_mode redirect;
  bool keep_encoding;      /* does not ask for gzip or deflate, and decodes nothing */
  eddy_time timeout;       /* for everything up to the body's last byte; default: none */
  eddy_time stall_timeout; /* for a server that moves no bytes; default: 300 s */
  const char *proxy;       /* a URL; default: none, whatever the environment says */
  /* As in tls.h. Our certificate goes only to the first URL's origin. */
  eddy_pem authorities, certificate, key;
  bool system_authorities;
  bool insecure; /* does not verify the server, which could then be anyone */
  eddy_fetch_protocol protocol;
  /* Most connections to one origin, among this loop's requests that have the same limit, protocol,
   * proxy and TLS options. Further requests wait for their turn. Default: no limit. */
  size_t max_connections;
} eddy_fetch_options;

/* Sends a request and waits for the head of the response, whatever its status. The caller closes
 * the response; a callback gets it as its result. The callback form borrows nothing.
 *
 * A redirect to another origin keeps only standard headers that hold no credential, such as Accept,
 * Range and Content-Type. A 303, or a 301 or 302 after a POST, is followed with a GET. If a kept
 * connection closes before any answer, only an idempotent request, such as a GET, is sent again.
 *
 * Fails with -EINVAL for a malformed URL, method or header, -EPROTONOSUPPORT for another scheme,
 * -ENXIO for an unknown host, -EKEYREJECTED for a bad certificate, -EACCES if a proxy refuses,
 * -ETIMEDOUT, -EPROTO, or the socket's error. A request that is cancelled may still have reached
 * the server. */
int eddy_fetch(const char *url, const eddy_fetch_options *options, eddy_response **response);
#define eddy_fetch(...) EDDY_SITED(eddy_fetch, __VA_ARGS__)
eddy_id eddy_fetch_cb(const char *url, const eddy_fetch_options *options, eddy_callback *callback,
                      void *data);
#define eddy_fetch_cb(...) EDDY_SITED(eddy_fetch_cb, __VA_ARGS__)

/* The parts of a response, all borrowed. The URL is the last one, after any redirects. Headers keep
 * their order and spelling, and one that is missing gives NULL. */
int eddy_response_status(const eddy_response *response);
const char *eddy_response_reason(const eddy_response *response);
const char *eddy_response_url(const eddy_response *response);
bool eddy_response_redirected(const eddy_response *response);
eddy_http_fields eddy_response_headers(const eddy_response *response);
const char *eddy_response_header(const eddy_response *response, const char *name);

/* Returns the body as a stream to read, borrowed. The server is held back while it is not read. A
 * body that is cut short fails with -ECONNRESET. */
eddy_stream *eddy_response_body(eddy_response *response);

/* Reads the rest of the body into memory that lasts until the body is next read or the response is
 * closed. Fails as reading does, or with -EMSGSIZE if there are more than `limit` bytes. */
int eddy_response_read(eddy_response *response, size_t limit, eddy_bytes *body);
#define eddy_response_read(...) EDDY_SITED(eddy_response_read, __VA_ARGS__)
eddy_id eddy_response_read_cb(eddy_response *response, size_t limit, eddy_bytes *body,
                              eddy_callback *callback, void *data);
#define eddy_response_read_cb(...) EDDY_SITED(eddy_response_read_cb, __VA_ARGS__)

/* Frees the response, and abandons what is left of the transfer. A waiting read fails with
 * -ECANCELED. NULL is allowed. */
void eddy_response_close(eddy_response *response);

EDDY_END_DECLS

#endif
