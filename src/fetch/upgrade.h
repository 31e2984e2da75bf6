/* A request that switches its connection to another protocol, such as WebSocket. */
#ifndef EDDY_FETCH_UPGRADE_H
#define EDDY_FETCH_UPGRADE_H

#include <eddy/fetch.h>

/* Like eddy_fetch() over HTTP/1.1, with the caller's Upgrade and Connection headers. It also
 * takes ws and wss URLs, and tunnels through any proxy. On a 101 the caller owns `*stream`, with
 * its unread input; on another status `*stream` is NULL. The caller closes the response in both
 * cases. */
int eddy__fetch_upgrade(const char *url, const eddy_fetch_options *options,
                        eddy_response **response, eddy_stream **stream);

#endif
