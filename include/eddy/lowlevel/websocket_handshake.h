/* A WebSocket client's handshake, in libeddy-web, for those who send the request themselves.
 * Programs use fetch_websocket.h, which is built on this. */
#ifndef EDDY_LOWLEVEL_WEBSOCKET_HANDSHAKE_H
#define EDDY_LOWLEVEL_WEBSOCKET_HANDSHAKE_H

#include <eddy/websocket.h>

EDDY_BEGIN_DECLS

/* `headers` points into the offer and to the options' `protocols`, so neither may move. */
typedef struct eddy_websocket_offer {
  eddy_http_fields headers; /* to send with a GET */
  eddy_http_field fields[5];
  char key[25];
} eddy_websocket_offer;

/* Fills in an offer, with a new random key. Fails with -EIO if there is no source for that. */
int eddy_websocket_make_offer(const eddy_websocket_options *options, eddy_websocket_offer *offer);

/* Checks the headers of the 101 that answered `offer`, and makes a client's socket for the caller
 * to free. It takes over `stream`, even on failure. Fails with -EPROTO or -ENOMEM. */
int eddy_websocket_adopt(eddy_stream *stream, const eddy_websocket_offer *offer,
                         eddy_http_fields answer, const eddy_websocket_options *options,
                         eddy_websocket **socket);
#define eddy_websocket_adopt(...) EDDY_SITED(eddy_websocket_adopt, __VA_ARGS__)

EDDY_END_DECLS

#endif
