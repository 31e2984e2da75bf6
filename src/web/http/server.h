/* The inside of the HTTP server. A *server* accepts *connections* (connection.c). Each speaks
 * HTTP/1.1 (http1.h) or HTTP/2 (../http2), and makes an *exchange* of each request (exchange.h). */
#ifndef EDDY_WEB_SERVER_H
#define EDDY_WEB_SERVER_H

#include "../tls/tls.h"
#include "handles.h"
#include "private.h"

#include <assert.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/runnable.h>
#include <eddy/sync.h>
#include <eddy/task.h>
#include <time.h>

/* How long a stopping server waits for a request that may be on its way. */
#define LAST_REQUEST_GRACE EDDY_SECONDS(1)

struct eddy_http_server {
  eddy_resource resource;    /* first, for EDDY_AUTO */
  eddy_http_options options; /* with the defaults filled in */
  tls_settings tls;
  eddy_http_handler *handler;
  void *data;
  eddy_listener *listener;
  bool stopping;
  eddy_time grace_end; /* once it is stopping */
  eddy_address address;
  eddy_scope *scope; /* of the connections, while it runs */
  eddy_link connections;
  size_t connection_count;
  eddy_event *vacancy; /* set when a connection ends */
  eddy_event *stopped;
  struct http1_buffers *spare_buffers; /* a list */
  size_t spare_count;
  handle_pool handles;
  time_t date_made;
  char date[HTTP_DATE_SIZE];
};

/* All that an idle connection keeps, besides its stream. */
typedef struct connection {
  /* Open in the server's scope for as long as the connection is. It runs at `deadline` and, while
   * the connection is idle, when input comes. */
  eddy_runnable waker;
  eddy_time deadline;
  eddy_link link;
  eddy_http_server *server;
  eddy_stream *stream;
  eddy_scope *handshake; /* while there is one */
  struct http2_session *http2;
  bool idle;
  bool needs_handshake;
  bool used; /* it has answered a request */
} connection;

/* server.c */

/* Returns the value for a Date header, borrowed until the next call. */
const char *eddy__http_date(eddy_http_server *server);

/* connection.c */

/* Takes over `stream`, and serves it. Called in the server's scope. Fails with -ENOMEM. */
int eddy__http_connection_open(eddy_http_server *server, eddy_stream *stream);

/* Makes an HTTP/1.1 connection that has no unread input wait for its next request. */
void eddy__http_connection_rest(connection *self);

/* Sets when the waker runs. */
void eddy__http_connection_set_deadline(connection *self, eddy_time deadline);

/* Tells the connection that the server has stopped. */
void eddy__http_connection_stop(connection *self);

/* Frees the connection. Its stream is reset, or else closed within the server's scope. */
void eddy__http_connection_close(connection *self, bool reset);

/* Starts an eager task for the connection. Fails with -ENOMEM or -ECANCELED. */
int eddy__http_start_task(connection *self, const char *name, eddy_fn *fn, void *data);

/* http1.c */

/* The task that serves the requests that have arrived on a connection, and then lets it rest or
 * closes it. */
int eddy__http1_serve(void *connection);

void eddy__http1_free_spare_buffers(eddy_http_server *server);

/* ../http2/session.c */

/* Takes over a connection whose input begins with HTTP/2's preface, unless it fails with -ENOMEM.
 */
int eddy__http2_open(connection *connection);

/* For the connection's deadline, and for the server's stop. */
void eddy__http2_time_out(struct http2_session *session);
void eddy__http2_stop(struct http2_session *session);

#endif
