/* The steps of making a connection. */
#include "dial.h"

#include <eddy/dns.h>
#include <eddy/lowlevel/steps.h>
#include <stdlib.h>
#include <string.h>

#define TIME_LIMIT EDDY_SECONDS(30)

bool eddy__dial_forwards(const dial_request *request) {
  return request->proxy && request->proxy->scheme[0] == 'h' && !request->url->secure &&
         !request->tunnel;
}

static int connect_to(const fetch_url *url, eddy_stream **stream) {
  eddy_addresses *found;
  int status = eddy_lookup(url->host, url->port, EDDY_FAMILY_ANY, &found);
  if (status == -ENOENT || status == -ENODATA || status == -EAGAIN || status == -EIO)
    return eddy_fail(-ENXIO, "cannot find the host %s", url->host);
  EDDY_TRY(status);
  status = eddy_connect_to(found->items, found->count, NULL, stream);
  free(found);
  return status;
}

static int dial_steps(const dial_request *request, eddy_stream **stream) {
  const fetch_url *url = request->url;
  EDDY_TRY(connect_to(request->proxy ?: url, stream));
  if (!url->secure)
    return 0;
  eddy_tls_options tls = request->tls;
  tls.host = url->host;
  return eddy_tls_start(*stream, &tls, stream);
}

int eddy__dial(const dial_request *request, eddy_stream **stream) {
  EDDY_SCOPE(scope, .name = "connect", .timeout = TIME_LIMIT);
  return (int)EDDY_ONE_AWAIT(dial_steps(request, stream));
}
