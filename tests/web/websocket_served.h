/* A server's WebSocket, for a test to call directly. */
#ifndef EDDY_TESTS_WEB_WEBSOCKET_SERVED_H
#define EDDY_TESTS_WEB_WEBSOCKET_SERVED_H

#include "websocket_peer.h"

/* The socket of the handler below, which lends it to the test until it is cancelled. */
static eddy_websocket *served;
static const eddy_stream *connection;
static eddy_broadcast *news;

static inline int lend(eddy_http_request *request, void *data) {
  connection = eddy_http_connection(request);
  EDDY_TRY(eddy_websocket_accept(request, &settings, &served));
  if (news)
    EDDY_TRY(eddy_websocket_subscribe(served, news));
  int status = eddy_sleep(EDDY_FOREVER);
  served = NULL;
  return status;
}

#define AWAIT(condition)                                                                           \
  while (!(condition))                                                                             \
  assert_ok(eddy_sleep(EDDY_MS(1)))

static site web;

static inline eddy_stream *open_and_join(eddy_http_handler *handler) {
  open_site(&web, (eddy_http_options){0}, handler);
  return join(&web);
}

static inline int leave(eddy_stream *client) {
  eddy_stream_reset(client);
  AWAIT(!served);
  end_site(&web);
  return 0;
}

static inline int keep_result(int error, eddy_value result, void *kept) {
  *(int *)kept = error;
  return 0;
}

#endif
