/* Asking a proxy for a connection to the host of `url`. These run in a task, and borrow `stream`,
 * which then leads to that host. They fail with -EACCES if the proxy refuses us, with the error
 * that it met, such as -ECONNREFUSED, with -ECONNRESET if it hangs up, or with -EPROTO. */
#ifndef EDDY_FETCH_PROXY_H
#define EDDY_FETCH_PROXY_H

#include "url.h"

#include <eddy/stream.h>

/* By HTTP's CONNECT. Also fails with -EMSGSIZE for an answer of more than 64 KiB. */
int eddy__proxy_tunnel(eddy_stream *stream, const fetch_url *proxy, const fetch_url *url);

/* By the version of SOCKS that the proxy's scheme names. Also fails with -EINVAL for credentials
 * that are too long for it, and -ENXIO for an unknown host. */
int eddy__proxy_socks(eddy_stream *stream, const fetch_url *proxy, const fetch_url *url);

#endif
