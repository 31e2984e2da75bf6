/* Making a connection for a URL: directly or through a proxy, and with TLS if it is secure. */
#ifndef EDDY_FETCH_DIAL_H
#define EDDY_FETCH_DIAL_H

#include "url.h"

#include <eddy/fetch.h>

/* All borrowed until eddy__dial() returns. */
typedef struct dial_request {
  const fetch_url *url;
  const fetch_url *proxy; /* from eddy__url_parse_proxy(), not eddy__url_parse(); or NULL */
  eddy_tls_options tls;   /* `context`, `verify` and `protocols`; the rest follows from the URL */
  bool tunnel;            /* asks an HTTP proxy for a tunnel even without TLS, as for an upgrade */
} dial_request;

/* In a task: connects, passes any proxy and shakes hands, all within 30 s. TLS sessions are resumed
 * where they can be. The caller closes the stream. Fails as eddy_fetch() does, and with -EACCES if
 * a proxy refuses our credentials or the destination. */
int eddy__dial(const dial_request *request, eddy_stream **stream);

/* Returns true if the connection ends at an HTTP proxy. Requests then have the absolute form, and
 * Proxy-Authorization from eddy__basic_credentials() if the proxy has a `user`. */
bool eddy__dial_forwards(const dial_request *request);

/* Gives the context for the options' authorities, and for their certificate if that is wanted. The
 * caller releases it. Equal options give the same pointer until one of their files changes, and
 * default ones give NULL, which stands for the system's authorities. Fails with -EINVAL for a file
 * or text that cannot be used, or -ENOMEM. */
int eddy__dial_context(const eddy_fetch_options *options, bool with_certificate,
                       eddy_tls_context **context);

/* Gives the context for an https proxy, for the caller to release. It has no certificate, and
 * trusts the system's authorities and those of `for_host`, a recent result of the function above.
 */
int eddy__dial_proxy_context(eddy_tls_context *for_host, eddy_tls_context **context);

#endif
