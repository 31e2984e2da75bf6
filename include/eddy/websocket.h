/* WebSocket (RFC 6455), in libeddy-web. fetch_websocket.h has the client.
 *
 *     static int echo(eddy_http_request *request, void *data) {
 *       eddy_websocket *socket;
 *       EDDY_TRY(eddy_websocket_accept(request, NULL, &socket));
 *       eddy_message message;
 *       int status;
 *       while ((status = eddy_websocket_receive(socket, &message)) > 0)
 *         EDDY_TRY(eddy_websocket_send(socket, message));
 *       return status;
 *     }
 *
 * A socket reads by itself, and answers pings and a close whatever its user is doing. It stops once
 * 64 KiB of messages wait to be received, which holds the peer back. An open socket does not keep
 * the loop alive, but a call that waits does. A callback form borrows the caller's memory until it
 * calls back. */
#ifndef EDDY_WEBSOCKET_H
#define EDDY_WEBSOCKET_H

#include <eddy/broadcast.h>
#include <eddy/http.h>

EDDY_BEGIN_DECLS

typedef struct eddy_websocket eddy_websocket;

/* The close codes that eddy uses. A program's own go from 4000 to 4999. */
enum {
  EDDY_WEBSOCKET_NORMAL = 1000,
  EDDY_WEBSOCKET_GOING_AWAY = 1001,
  EDDY_WEBSOCKET_PROTOCOL_ERROR = 1002,
  EDDY_WEBSOCKET_NO_CODE = 1005,  /* never sent: the peer's close had no code */
  EDDY_WEBSOCKET_ABNORMAL = 1006, /* never sent: the connection ended without the peer's close */
  EDDY_WEBSOCKET_NOT_UTF8 = 1007,
  EDDY_WEBSOCKET_POLICY_VIOLATION = 1008,
  EDDY_WEBSOCKET_TOO_BIG = 1009,
  EDDY_WEBSOCKET_INTERNAL_ERROR = 1011,
};

/* Each time may be EDDY_FOREVER. */
typedef struct eddy_websocket_options {
  /* Subprotocols, best first, as "v2.chat, v1.chat". If the peer shares none, the socket has none.
   */
  const char *protocols;
  /* For a server: the other origins whose pages may connect, as "https://a.example,
   * http://localhost:3000", or "*" for all. */
  const char *origins;
  size_t max_message_size; /* to receive; default: 1 MiB */
  /* A peer that is silent for one such period gets a ping, and after another it counts as gone.
   * Default: 20 s. */
  eddy_time ping_interval;
  eddy_time close_timeout; /* for the closing handshake; default: 5 s */
} eddy_websocket_options;

/* Agrees to a request for a WebSocket. The request owns the socket, and closes it when it ends:
 * with 1000, or with 1011 after a failure. Headers that were added before go with the answer.
 *
 * The handler is cancelled when the client closes or goes away, and when the server stops, which
 * sends 1001. Messages that came before the client's close can still be received: the handler has
 * `close_timeout` for each.
 *
 * A refusal is answered here. It fails with -EACCES for a page of another origin (403), or with
 * -EPROTO for a request that is no valid handshake (400 or 426). A handler may return these, and
 * what the socket's calls fail with because of the client: nothing is printed. Also fails as
 * eddy_http_upgrade() does. */
int eddy_websocket_accept(eddy_http_request *request, const eddy_websocket_options *options,
                          eddy_websocket **socket);
#define eddy_websocket_accept(...) EDDY_SITED(eddy_websocket_accept, __VA_ARGS__)

/* Waits for a whole message, and returns 1, or 0 once either side has closed. The message has a NUL
 * after it, and lasts until the next receive. A receive that is cancelled has taken nothing.
 *
 * Fails with -EBUSY while another waits. After the messages that came before, it fails for good
 * with -EPROTO for a bad frame, -EILSEQ for text that is not UTF-8, -EMSGSIZE past the size limit,
 * -ETIMEDOUT if a ping gets no answer, or -ECONNRESET if the connection ends without a close. */
int eddy_websocket_receive(eddy_websocket *socket, eddy_message *message);
#define eddy_websocket_receive(...) EDDY_SITED(eddy_websocket_receive, __VA_ARGS__)
eddy_id eddy_websocket_receive_cb(eddy_websocket *socket, eddy_message *message,
                                  eddy_callback *callback, void *data);
#define eddy_websocket_receive_cb(...) EDDY_SITED(eddy_websocket_receive_cb, __VA_ARGS__)

/* Waits while 64 KiB are unsent, and then copies the message out. Any number of sends may wait, and
 * they go in order. One that is cancelled has sent nothing. Fails with -EILSEQ for text that is not
 * UTF-8, with -EPIPE after a close, or as receiving does. */
int eddy_websocket_send(eddy_websocket *socket, eddy_message message);
#define eddy_websocket_send(...) EDDY_SITED(eddy_websocket_send, __VA_ARGS__)
eddy_id eddy_websocket_send_cb(eddy_websocket *socket, eddy_message message,
                               eddy_callback *callback, void *data);
#define eddy_websocket_send_cb(...) EDDY_SITED(eddy_websocket_send_cb, __VA_ARGS__)

/* Sends the socket each message of `broadcast` from now on, until it closes or the current scope
 * ends. When the server stops, all that was broadcast before still goes out. A peer that falls
 * behind by more than the broadcast's backlog is closed with 1008, and its handler cancelled. Fails
 * with -EPIPE after a close, or as eddy_broadcast_subscribe() does. */
int eddy_websocket_subscribe(eddy_websocket *socket, eddy_broadcast *broadcast);
#define eddy_websocket_subscribe(...) EDDY_SITED(eddy_websocket_subscribe, __VA_ARGS__)

/* Sends a ping and waits for its answer, which shows that the peer has read all that came before.
 * The answer cannot pass 64 KiB of messages that nobody receives. Fails as sending does. */
int eddy_websocket_ping(eddy_websocket *socket);
#define eddy_websocket_ping(...) EDDY_SITED(eddy_websocket_ping, __VA_ARGS__)
eddy_id eddy_websocket_ping_cb(eddy_websocket *socket, eddy_callback *callback, void *data);
#define eddy_websocket_ping_cb(...) EDDY_SITED(eddy_websocket_ping_cb, __VA_ARGS__)

/* Sends a close after all waiting output, unless one was sent, and waits for the peer's. Messages
 * that arrive meanwhile are dropped. A `code` of 0 means 1000, and `reason` may be NULL. Cancelling
 * ends only the wait. Fails with -EINVAL for a code that may not be sent or a reason that is not up
 * to 123 bytes of UTF-8, with -ETIMEDOUT, or as receiving does. */
int eddy_websocket_close(eddy_websocket *socket, int code, const char *reason);
#define eddy_websocket_close(...) EDDY_SITED(eddy_websocket_close, __VA_ARGS__)
eddy_id eddy_websocket_close_cb(eddy_websocket *socket, int code, const char *reason,
                                eddy_callback *callback, void *data);
#define eddy_websocket_close_cb(...) EDDY_SITED(eddy_websocket_close_cb, __VA_ARGS__)

/* Returns the code of the peer's close, or 0 while that may still come. `reason`, unless NULL, gets
 * the peer's reason or "", borrowed. */
int eddy_websocket_close_code(const eddy_websocket *socket, const char **reason);

/* Returns the subprotocol that was agreed, borrowed, or NULL. */
const char *eddy_websocket_protocol(const eddy_websocket *socket);

/* Frees a client's socket, without waiting. If it is still open, the server gets 1001. Calls that
 * wait fail with -ECANCELED. NULL is allowed. */
void eddy_websocket_free(eddy_websocket *socket);

EDDY_END_DECLS

#endif
