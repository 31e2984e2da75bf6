/* A WebSocket client, in libeddy-fetch. websocket.h has what a socket can do.
 *
 *     EDDY_AUTO eddy_websocket *socket = NULL;
 *     EDDY_TRY(eddy_websocket_connect("wss://example.com/feed", NULL, NULL, &socket));
 *     EDDY_TRY(eddy_websocket_send(socket, (eddy_message){"hello", 5, false}));
 *     return eddy_websocket_close(socket, 0, NULL); */
#ifndef EDDY_FETCH_WEBSOCKET_H
#define EDDY_FETCH_WEBSOCKET_H

#include <eddy/fetch.h>
#include <eddy/websocket.h>

EDDY_BEGIN_DECLS

/* Opens a WebSocket at a ws, wss, http or https URL. `request` is for the handshake alone: its
 * headers, proxy, certificates and time limits. Redirects are not followed. The caller frees the
 * socket, with eddy_websocket_free() or EDDY_AUTO; a callback gets it as its result. The callback
 * form borrows nothing.
 *
 * Fails as eddy_fetch() does, with -EINVAL for a method or a body, with -EACCES if the server
 * answers 401 or 403, and with -EPROTO for any other answer than a valid 101. */
int eddy_websocket_connect(const char *url, const eddy_fetch_options *request,
                           const eddy_websocket_options *options, eddy_websocket **socket);
#define eddy_websocket_connect(...) EDDY_SITED(eddy_websocket_connect, __VA_ARGS__)
eddy_id eddy_websocket_connect_cb(const char *url, const eddy_fetch_options *request,
                                  const eddy_websocket_options *options, eddy_callback *callback,
                                  void *data);
#define eddy_websocket_connect_cb(...) EDDY_SITED(eddy_websocket_connect_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif
