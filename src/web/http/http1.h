/* The server's side of HTTP/1.1. http1.c reads requests, and http1_response.c frames responses. */
#ifndef EDDY_WEB_HTTP1_H
#define EDDY_WEB_HTTP1_H

#include "exchange.h"

/* What a connection borrows from the server while it is not idle. */
typedef struct http1_buffers {
  struct http1_buffers *next_spare;
  eddy_http_parser *parser; /* between two messages, whenever it is spare */
  text fields;
  text framing; /* the head or chunk size that is being sent */
} http1_buffers;

typedef enum { BODY_COUNTED, BODY_CHUNKED, BODY_UNTIL_CLOSE } body_framing;

/* Lives on its task's stack. */
typedef struct {
  exchange exchange; /* first */
  eddy_stream *stream;
  http1_buffers *buffers;
  body_framing framing;
  eddy_id watch; /* the wait that notices the client's leaving, or 0 */
} http1;

static inline http1 *http1_of(const exchange *exchange) { return (http1 *)exchange; }

extern const http_protocol eddy__http1;

/* The parts of that in http1_response.c. */
int eddy__http1_send_continue(exchange *exchange);
int eddy__http1_respond(exchange *exchange, eddy_bytes body, bool wait);
int eddy__http1_begin(exchange *exchange);
int eddy__http1_write(exchange *exchange, eddy_bytes bytes, bool wait);
int eddy__http1_end(exchange *exchange);

#endif
