/* The steps of making a connection, each of which is left out if it is not needed:
 *
 *     connect to the proxy, or else to the host
 *     shake hands with an https proxy
 *     ask the proxy for the host, unless it is to forward requests
 *     shake hands with the host */
#include "dial.h"

#include "dial_lookup.h"
#include "proxy.h"
#include "url_host.h"

#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

enum { LIMIT_SECONDS = 30 };

static bool is_socks(const fetch_url *proxy) {
  return strncmp(proxy->scheme, "socks", strlen("socks")) == 0;
}

bool eddy__dial_forwards(const dial_request *request) {
  return request->proxy && !is_socks(request->proxy) && !request->url->secure && !request->tunnel;
}

/* Replaces `*stream`, with NULL on failure. */
static int shake_hands(const fetch_url *url, eddy_tls_options options, eddy_stream **stream) {
  char host[256];
  snprintf(host, sizeof host, "%.*s", (int)strcspn(url->host, "%"), url->host);
  options.host = host;
  options.port = url->port;
  options.timeout = EDDY_FOREVER;
  eddy_stream *lower = *stream;
  *stream = NULL;
  return eddy_tls_start(lower, &options, stream);
}

/* As in curl, "socks5h://localhost/run/tor.sock" names a unix socket. */
static int connect_proxy(const fetch_url *proxy, eddy_stream **stream) {
  if (!is_socks(proxy) || strcmp(proxy->host, "localhost") != 0 || strcmp(proxy->target, "/") == 0)
    return eddy__dial_host(proxy, stream);
  char *path = strdup(proxy->target);
  eddy_address address;
  int status = path ? eddy__url_decode(path) ?: eddy_address_of_path(path, &address) : -ENOMEM;
  free(path);
  return status ?: eddy_connect_to(&address, 1, NULL, stream);
}

/* The request's certificate, protocols and `insecure` are meant for the host alone. */
static int secure_proxy(const dial_request *request, eddy_stream **stream) {
  eddy_tls_options options = {0};
  EDDY_TRY(eddy__dial_proxy_context(request->tls.context, &options.context));
  int status = shake_hands(request->proxy, options, stream);
  eddy_tls_context_release(options.context);
  return status;
}

static int pass_proxy(const dial_request *request, eddy_stream **stream) {
  const fetch_url *proxy = request->proxy;
  int status = connect_proxy(proxy, stream);
  if (status == 0 && proxy->secure)
    status = secure_proxy(request, stream);
  EDDY_TRY(eddy_wrap(status, "cannot reach the proxy %s", proxy->authority));
  if (eddy__dial_forwards(request))
    return 0;
  return (is_socks(proxy) ? eddy__proxy_socks : eddy__proxy_tunnel)(*stream, proxy, request->url);
}

static int take_steps(const dial_request *request, eddy_stream **stream) {
  EDDY_TRY(request->proxy ? pass_proxy(request, stream) : eddy__dial_host(request->url, stream));
  return request->url->secure ? shake_hands(request->url, request->tls, stream) : 0;
}

int eddy__dial(const dial_request *request, eddy_stream **stream) {
  EDDY_SCOPE(scope, .name = "connect", .timeout = EDDY_SECONDS(LIMIT_SECONDS));
  eddy_stream *made = NULL;
  int status = (int)EDDY_ONE_AWAIT(take_steps(request, &made));
  if (status == 0) {
    *stream = made;
    return 0;
  }
  eddy_stream_reset(made);
  if (status == -ETIMEDOUT && eddy_cancelled())
    return eddy_fail(-ETIMEDOUT, "no connection to %s within %d s", request->url->authority,
                     LIMIT_SECONDS);
  return eddy_scope_returning(status);
}
