/* A server for HTTP/1.1 and HTTP/2, in libeddy-web. routes.h builds a whole service on it.
 *
 *     static int hello(eddy_http_request *request, void *data) {
 *       return eddy_http_respond(request, 200, "Hello\n", 6);
 *     }
 *     static int app(void *data) { return eddy_http_serve("127.0.0.1:8080", hello, NULL, NULL); }
 *
 * A callback form borrows the caller's bytes until it calls back. One read and one write of a
 * request may wait at a time; a second fails with -EBUSY. */
#ifndef EDDY_HTTP_H
#define EDDY_HTTP_H

#include <eddy/http_codec.h>
#include <eddy/tls.h>

EDDY_BEGIN_DECLS

typedef struct eddy_http_server eddy_http_server;
typedef struct eddy_http_request eddy_http_request;

/* Answers one request, in a task and in a scope of its own. The request, and all that is borrowed
 * from it, lasts until the handler has returned and whatever it started has ended. That also ends
 * the response. After a failure the client gets a 500, or sees that the response is cut short, and
 * an HTTP/1.1 connection is closed. A client that is too slow has its handler cancelled. So has one
 * that resets its HTTP/2 stream, or closes that connection, before the whole response is out. */
typedef int eddy_http_handler(eddy_http_request *request, void *data);

/* How a request ended. */
typedef struct eddy_http_outcome {
  int status;         /* of the response, or 0 if none was begun */
  uint64_t bytes;     /* of the response's body, as far as it was written */
  eddy_time duration; /* from the end of the request's head */
  bool complete;      /* the response was not cut short */
} eddy_http_outcome;

/* Hears of a finished request, whose parts it may read. It must not wait. If the head itself was
 * refused, the method and the path are "". It does not hear of an HTTP/2 stream that was reset,
 * by either side, before it got a task. */
typedef void eddy_http_observer(const eddy_http_request *request, const eddy_http_outcome *outcome,
                                void *data);

/* Each time limit may be EDDY_FOREVER. */
typedef struct eddy_http_options {
  eddy_listen_options listen;  /* `reuse_port` lets a server on each core's loop share a port */
  const eddy_tls_options *tls; /* serves HTTPS; copied */
  size_t max_head_size;        /* default: 16 KiB */
  size_t max_body_size;        /* to buffer or to skip, but not to stream; default: 1 MiB */
  size_t max_connections;      /* further clients wait; default: no limit */
  size_t stack_size;           /* of each request's task */
  /* For a whole head, from its first byte. The first head's time runs from connecting, and covers
   * any handshake. Default: 10 s. */
  eddy_time head_timeout;
  eddy_time idle_timeout; /* between requests; default: 75 s */
  /* How long to wait for each 4 KiB of a request's body, or for room for each 64 KiB of a
   * response. Default: 60 s. */
  eddy_time transfer_timeout;
  /* Gets each failure of a handler that is not the client's fault. What it passes on is printed, as
   * all of them are without it. */
  eddy_error_handler *on_error;
  eddy_http_observer *on_finish;
  void *data; /* for those two; default: the handler's */
  /* Serves this instead of the address, which may then be NULL. The server takes it over, even if
   * it fails to start. */
  eddy_listener *listener;
  size_t max_streams; /* requests at once on one HTTP/2 connection; default: 128 */
  bool http1_only;    /* does not speak HTTP/2 */
} eddy_http_options;

/* Listens on `address` and serves until it is cancelled. Fails as eddy_listen() does. */
int eddy_http_serve(const char *address, eddy_http_handler *handler, void *data,
                    const eddy_http_options *options);
#define eddy_http_serve(...) EDDY_SITED(eddy_http_serve, __VA_ARGS__)

/* The same in steps. This listens, and makes a server for the caller to run and free. */
int eddy_http_server_new(const char *address, eddy_http_handler *handler, void *data,
                         const eddy_http_options *options, eddy_http_server **server);
#define eddy_http_server_new(...) EDDY_SITED(eddy_http_server_new, __VA_ARGS__)

/* Returns the address listened on, borrowed from the server. */
const eddy_address *eddy_http_server_address(const eddy_http_server *server);

/* Serves until the server has been stopped and its connections have ended, and returns 0. Fails
 * with -ECANCELED, which cancels the handlers, or with -EBUSY if it is already running. */
int eddy_http_server_run(eddy_http_server *server);
#define eddy_http_server_run(...) EDDY_SITED(eddy_http_server_run, __VA_ARGS__)
eddy_id eddy_http_server_run_cb(eddy_http_server *server, eddy_callback *callback, void *data);
#define eddy_http_server_run_cb(...) EDDY_SITED(eddy_http_server_run_cb, __VA_ARGS__)

/* Shuts down gracefully, without waiting: stops listening, closes idle connections, and closes the
 * others after their present request. Handlers that are still running after `grace` are cancelled.
 * Calling it again sets a new grace. */
void eddy_http_server_stop(eddy_http_server *server, eddy_time grace);

/* Frees the server. If it is running, it is stopped with no grace, and freed when the run ends.
 * NULL is allowed. */
void eddy_http_server_free(eddy_http_server *server);

/* The parts of a request, all borrowed. The path and query are not decoded, and the query is ""
 * if there is none. A header that is missing gives NULL. */
const eddy_http_message *eddy_http_request_message(const eddy_http_request *request);
const char *eddy_http_method(const eddy_http_request *request);
const char *eddy_http_path(const eddy_http_request *request);
const char *eddy_http_query(const eddy_http_request *request);
const char *eddy_http_header(const eddy_http_request *request, const char *name);

/* Returns the connection, borrowed, for its addresses and for eddy_tls_describe(). */
const eddy_stream *eddy_http_connection(const eddy_http_request *request);

/* From now on, the handler is cancelled if its client goes away. An HTTP/1.1 client that closes
 * only its sending side counts as gone. Fails with -ENOMEM. */
int eddy_http_cancel_on_disconnect(eddy_http_request *request);

/* True once the server has been told to stop. A handler that would run for long should then end. */
bool eddy_http_stopping(const eddy_http_request *request);

/* Waits until that is so. Returns 0 or -ECANCELED. */
int eddy_http_wait_for_stop(eddy_http_request *request);
#define eddy_http_wait_for_stop(...) EDDY_SITED(eddy_http_wait_for_stop, __VA_ARGS__)
eddy_id eddy_http_wait_for_stop_cb(eddy_http_request *request, eddy_callback *callback, void *data);
#define eddy_http_wait_for_stop_cb(...) EDDY_SITED(eddy_http_wait_for_stop_cb, __VA_ARGS__)

/* Reads up to `size` bytes of the body, and returns the count, or 0 at its end. The first read
 * sends "100 Continue" if the client waits for it. Fails with -EPROTO for bad framing, which the
 * server answers by itself, or with -ECONNRESET if the body is cut short. */
ssize_t eddy_http_read(eddy_http_request *request, void *buffer, size_t size);
#define eddy_http_read(...) EDDY_SITED(eddy_http_read, __VA_ARGS__)
eddy_id eddy_http_read_cb(eddy_http_request *request, void *buffer, size_t size,
                          eddy_callback *callback, void *data);
#define eddy_http_read_cb(...) EDDY_SITED(eddy_http_read_cb, __VA_ARGS__)

/* Reads the rest of the body into memory that the request owns, with a NUL after it. Past
 * `max_body_size` it fails with -EMSGSIZE, which becomes a 413 if the handler fails. */
int eddy_http_read_body(eddy_http_request *request, eddy_bytes *body);
#define eddy_http_read_body(...) EDDY_SITED(eddy_http_read_body, __VA_ARGS__)
eddy_id eddy_http_read_body_cb(eddy_http_request *request, eddy_bytes *body,
                               eddy_callback *callback, void *data);
#define eddy_http_read_body_cb(...) EDDY_SITED(eddy_http_read_body_cb, __VA_ARGS__)

/* Copies a header into the response. Date and Content-Type (plain UTF-8 text) have defaults, and
 * "Connection: close" ends the connection. Fails with -EALREADY once the response has begun, and
 * with -EINVAL as eddy_http_check_field() does, or for what the server sets itself:
 * Content-Length, Transfer-Encoding and any other Connection. */
int eddy_http_add_header(eddy_http_request *request, const char *name, const char *value);

/* Sends a whole response, with a status from 200 to 999. It first skips what is left of the
 * request's body, so that it fails as eddy_http_read() does rather than answer a malformed request.
 * The answer to a HEAD, a 204 and a 304 go without the body. Fails with -EINVAL, -EALREADY, or as
 * eddy_write() does. */
int eddy_http_respond(eddy_http_request *request, int status, const void *body, size_t size);
#define eddy_http_respond(...) EDDY_SITED(eddy_http_respond, __VA_ARGS__)
eddy_id eddy_http_respond_cb(eddy_http_request *request, int status, const void *body, size_t size,
                             eddy_callback *callback, void *data);
#define eddy_http_respond_cb(...) EDDY_SITED(eddy_http_respond_cb, __VA_ARGS__)

/* Sends all that `body` gives as a streamed response, and does not close it. Fails as
 * eddy_http_begin(), eddy_http_write() or reading does. */
int eddy_http_respond_stream(eddy_http_request *request, int status, eddy_stream *body);
#define eddy_http_respond_stream(...) EDDY_SITED(eddy_http_respond_stream, __VA_ARGS__)
eddy_id eddy_http_respond_stream_cb(eddy_http_request *request, int status, eddy_stream *body,
                                    eddy_callback *callback, void *data);
#define eddy_http_respond_stream_cb(...) EDDY_SITED(eddy_http_respond_stream_cb, __VA_ARGS__)

/* Begins a streamed response, without waiting. With EDDY_HTTP_UNKNOWN_LENGTH it is chunked. The
 * request's body can still be read. Fails as eddy_http_respond() does. */
int eddy_http_begin(eddy_http_request *request, int status, int64_t length);

/* Sends a part of a streamed response, and waits while the client is behind. Fails with -EINVAL
 * before eddy_http_begin(), -EMSGSIZE past the stated length, or as eddy_write() does. */
int eddy_http_write(eddy_http_request *request, const void *bytes, size_t size);
#define eddy_http_write(...) EDDY_SITED(eddy_http_write, __VA_ARGS__)
eddy_id eddy_http_write_cb(eddy_http_request *request, const void *bytes, size_t size,
                           eddy_callback *callback, void *data);
#define eddy_http_write_cb(...) EDDY_SITED(eddy_http_write_cb, __VA_ARGS__)

/* Copies a trailer, which is sent if the response has no stated length. Fails with -EINVAL before
 * eddy_http_begin(), or for a field that eddy_http_add_header() would refuse. */
int eddy_http_add_trailer(eddy_http_request *request, const char *name, const char *value);

/* Agrees to an upgrade, with a 101 that names `protocol`, or to a CONNECT, with a 200. Lends the
 * connection for as long as the request lasts, free of the server's time limits. Fails with
 * -EINVAL if the client asked for neither, as on HTTP/2, or the body is unread, or with -EALREADY.
 */
int eddy_http_upgrade(eddy_http_request *request, const char *protocol, eddy_stream **stream);

EDDY_END_DECLS

#endif
