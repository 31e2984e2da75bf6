/* The inside of the HTTP server. connection.c explains the states of a connection. */
#ifndef EDDY_WEB_SERVER_H
#define EDDY_WEB_SERVER_H

#include "../tls/tls.h"
#include "text.h"

#include <assert.h>
#include <eddy/http.h>
#include <eddy/lowlevel/context.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/task.h>
#include <time.h>

struct eddy_http_server {
  eddy_resource resource;    /* first, for EDDY_AUTO */
  eddy_http_options options; /* with the defaults filled in */
  tls_settings tls;
  eddy_http_handler *handler;
  void *data;
  eddy_listener *listener; /* NULL once stopped */
  eddy_address address;
  eddy_scope *scope;     /* of the connections, while it runs */
  eddy_stream *accepted; /* a new connection, until its task takes it */
  eddy_link connections;
  time_t date_made;
  char date_line[64];
};

typedef enum {
  RESPONSE_UNSENT,
  RESPONSE_STREAMING,
  RESPONSE_SENT,
  RESPONSE_UPGRADED
} response_stage;

typedef enum { BODY_NONE, BODY_COUNTED, BODY_CHUNKED, BODY_UNTIL_CLOSE } body_framing;

/* A request and its response. It is zeroed for the next. */
typedef struct {
  const eddy_http_message *message;
  const char *path, *query;
  eddy_time body_time_left; /* how much longer the body may be waited for */
  size_t progress;          /* bytes of the body since that time was last reset */
  uint64_t unwritten;       /* of a counted response */
  int error_status;         /* the status to answer with if the client has erred, or 0 */
  response_stage stage;
  body_framing framing;
  bool begun;            /* a byte of the request has come */
  bool received;         /* the whole request has, with its body */
  bool awaits_continue;  /* the client sends no body until it gets "100 Continue" */
  bool reading, writing; /* a task is waiting to */
  bool broken;           /* a part of the response is missing */
  bool last;             /* the connection closes after this response */
  bool has_date, has_type;
} exchange;

/* What a handler is given. A connection uses several in turn, and their memory outlasts it. So a
 * program that keeps one after its handler has ended gets -EBADF, and does not answer a later
 * request by mistake. */
struct eddy_http_request {
  struct connection *connection; /* NULL unless its handler is running */
};

enum { REQUEST_HANDLES = 16 };

/* Lives on its task's stack. */
typedef struct connection {
  exchange request;
  eddy_http_request *handles;
  unsigned handled;
  eddy_http_server *server;
  eddy_stream *stream;
  eddy_http_parser *parser;
  eddy_scope *scope; /* times out at the earlier of the two deadlines */
  eddy_time read_deadline, write_deadline;
  eddy_link link;
  bool idle; /* waiting for a request's first byte */
  bool used; /* it has answered a request */
  text path, body;
  text fields;  /* the response's headers, and later its trailers */
  text framing; /* the head or chunk size that is being sent */
} connection;

static inline int check_handle(const eddy_http_request *handle) {
  return handle->connection ? 0
                            : eddy_fail(-EBADF, "an HTTP request is used after its handler ended");
}

/* connection.c */

/* The task that serves `server->accepted`. */
int eddy__http_serve_connection(void *server);

/* Sets `deadline`, one of the connection's two, to `limit` from now. */
void eddy__http_limit_wait(connection *self, eddy_time *deadline, eddy_time limit);

/* Returns `result`. If that is a failure that the client caused, sets `error_status`, so that it
 * is not reported as the server's own. */
int eddy__http_note_client_error(connection *self, int result);

/* request.c */

/* Reads a head. Returns 1, or 0 if the client closed between requests. */
int eddy__http_read_head(connection *self);

/* Skips the rest of the body or, if that is not worth it, makes the request the last. */
int eddy__http_skip_body(connection *self);

/* Sends "100 Continue", if the client is waiting for that. */
int eddy__http_send_continue(connection *self);

/* response.c */

/* Ends the response once its handler is done. */
int eddy__http_end_response(connection *self);

/* Answers with a bare status, without waiting, in place of the handler. */
void eddy__http_send_error(connection *self, int status);

#endif
