/* The inside of a WebSocket. socket.c explains its stages. */
#ifndef EDDY_WEB_WEBSOCKET_SOCKET_H
#define EDDY_WEB_WEBSOCKET_SOCKET_H

#include "../http/fields.h"
#include "../push/messages.h"
#include "frames.h"

#include <assert.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/scope.h>

typedef enum { SOCKET_OPEN, SOCKET_DRAINING, SOCKET_CLOSING, SOCKET_CLOSED } socket_stage;

typedef struct {
  uint8_t size;
  char bytes[LARGEST_CONTROL];
} control_payload;

enum { MASK_POOL_SIZE = 1024 };

struct eddy_websocket {
  eddy_resource resource; /* first, for EDDY_AUTO */
  eddy_stream *stream;    /* NULL once the socket is freed */
  unsigned holds;         /* the owner's, and one for each callback that is still to come */
  socket_stage stage;
  bool is_client;
  bool closed_by_user;
  bool settled; /* the connection is no longer needed */
  bool broken;  /* and it is to be reset */
  eddy_time close_timeout;
  eddy_runnable timer; /* what it does depends on the stage */
  eddy_error *error;   /* why the socket ended, if not by a close */
  eddy_link closers;
  int answer;    /* the code to send after DRAINING */
  int peer_code; /* or 0 */
  char *peer_reason, *protocol;

  /* A server's handler. It is NULL for a client, and once the handler has ended. */
  eddy_http_request *request;
  eddy_runnable cancellation; /* open once that is due */
  eddy_id awaiting_stop;

  frame_reader frames;
  eddy_id reading;   /* or 0 */
  size_t wanted;     /* by that read */
  eddy_link inbox;   /* of stored_message */
  size_t inbox_size; /* in bytes of memory */
  struct receive_op *receiver;
  stored_message *lent; /* to the user, until the next receive */
  bool has_received;

  eddy_id flushing; /* a flush or the shutdown, or 0 */
  eddy_link senders, pingers;
  struct subscription *subscriptions;
  message_backlog outbox;
  size_t fragmented;    /* how much of its first message has been written */
  uint64_t left_outbox; /* how many messages have, so far */
  uint64_t written, pings_sent;
  bool owes_pong, sent_close;
  control_payload pong, close;

  eddy_time ping_interval, next_beat;
  bool heard, pinged; /* since the last beat, and since it was last heard */
  bool was_flushing;  /* at the last beat */
  int64_t taken;      /* by the kernel, until then */

  size_t masks_left;
  uint8_t masks[]; /* a client's MASK_POOL_SIZE random bytes */
};

static inline bool inbox_is_full(const eddy_websocket *self) {
  return self->stage == SOCKET_OPEN && self->inbox_size >= EDDY_STREAM_BUFFER;
}

/* Whether the user has messages to deal with. */
static inline bool is_busy(const eddy_websocket *self) {
  return self->lent || !eddy_list_empty(&self->inbox);
}

/* Whether output waits for room in the stream. */
static inline bool has_queue(const eddy_websocket *self) {
  return self->outbox.count > 0 || !eddy_list_empty(&self->senders);
}

/* socket.c */

/* Makes a socket that is not yet running. Fails with -ENOMEM. */
int eddy__websocket_new(const eddy_websocket_options *options, bool is_client, eddy_bytes protocol,
                        eddy_websocket **socket);

/* Starts it on `stream`. */
void eddy__websocket_start(eddy_websocket *self, eddy_stream *stream);

/* Ends all its work and gives up the owner's hold. It leaves the stream alone. */
void eddy__websocket_dispose(eddy_websocket *self);

void eddy__websocket_release(eddy_websocket *self);

/* Around the start of a callback form that works for the socket and not for its caller. The second
 * takes a hold and returns `id`, or else loses the connection and returns 0. */
static inline eddy_context *enter_background(void) {
  return eddy_context_enter(eddy_context_background());
}
eddy_id eddy__websocket_started(eddy_websocket *self, eddy_context *caller, eddy_id id);

/* The input has ended with a close, or with the failure `status`, which a bad frame has caused. */
void eddy__websocket_end_input(eddy_websocket *self, const finding *close, int status);

/* The connection has failed with `status`. */
void eddy__websocket_lose(eddy_websocket *self, int status);

/* Has a close sent after the queue, unless the socket is closing already. */
void eddy__websocket_begin_close(eddy_websocket *self, int code, const char *reason);

/* Sends that close, if its turn has come. */
void eddy__websocket_close_if_due(eddy_websocket *self);

/* The user has come for the next message, after the socket has left SOCKET_OPEN. */
void eddy__websocket_note_receive(eddy_websocket *self);

/* Has the handler, if there is one, cancelled before the loop next waits. */
void eddy__websocket_cancel_handler(eddy_websocket *self);

/* heartbeat.c */

/* Sets the timer of an open socket. */
void eddy__websocket_schedule_beat(eddy_websocket *self);

/* Runs when that is due. */
void eddy__websocket_beat(eddy_websocket *self);

/* receive.c */

/* Starts a read, if one is needed. */
void eddy__websocket_read_on(eddy_websocket *self);

/* Completes the waiting receive, if it can be. */
void eddy__websocket_serve_receiver(eddy_websocket *self);

/* write.c */

/* Writes a frame, however much is unsent. A failure loses the connection, and is returned. */
int eddy__websocket_write(eddy_websocket *self, frame_opcode opcode, const void *bytes,
                          size_t size);

/* send.c */

/* Returns why nothing more can be sent, for the caller to release. */
eddy_error *eddy__websocket_refusal(const eddy_websocket *self);

/* Fails with that after a close, or with -EBADF. */
int eddy__websocket_check_writable(eddy_websocket *self);

void eddy__websocket_answer_ping(eddy_websocket *self, const finding *ping);
void eddy__websocket_take_pong(eddy_websocket *self, const finding *pong);

/* Writes or queues the messages of a broadcast. A failure loses the connection. */
void eddy__websocket_send_shared(eddy_websocket *self, const eddy_message *messages, size_t count);

/* Writes as much of the queue as the stream has room for, or else `all`. */
void eddy__websocket_write_queue(eddy_websocket *self, bool all);

/* Writes `close`, once the queue is empty. */
void eddy__websocket_write_close(eddy_websocket *self);

/* Makes sure that a full stream has a flush under way, which will serve the queue. */
void eddy__websocket_flush_if_behind(eddy_websocket *self);

/* Empties the outbox, and fails the sends and pings that wait. As that may leave a message
 * unfinished, only a close may follow. */
void eddy__websocket_drop_queue(eddy_websocket *self);

/* subscribe.c */

/* Both end the subscriptions. The first takes what was broadcast so far, and is not for a task. */
void eddy__websocket_finish_subscriptions(eddy_websocket *self);
void eddy__websocket_unsubscribe(eddy_websocket *self);

/* handshake.c */

enum { KEY_LENGTH = 24, PROOF_SIZE = 29 };

/* Computes the Sec-WebSocket-Accept for a key of KEY_LENGTH. Fails with -ENOMEM. */
int eddy__websocket_prove(const char *key, char proof[PROOF_SIZE]);

#endif
