/* A WebSocket's input. A callback reads frames whether or not the user waits, since pings and a
 * close need an answer either way. Messages wait in the inbox, and reading pauses while it is full.
 */
#include "socket.h"

typedef struct receive_op {
  eddy_op op;
  eddy_websocket *socket;
  eddy_message *message;
} receive_op;

/* An empty message takes memory too. */
static size_t cost_of(const stored_message *message) { return sizeof *message + message->capacity; }

static bool wants_input(const eddy_websocket *self) {
  return !self->peer_code && !inbox_is_full(self);
}

static void take_finding(eddy_websocket *self, const finding *found) {
  if (found->kind == FOUND_MESSAGE && self->stage == SOCKET_CLOSING) {
    eddy__frames_free_message(found->message);
  } else if (found->kind == FOUND_MESSAGE) {
    eddy_list_push(&self->inbox, &found->message->link);
    self->inbox_size += cost_of(found->message);
    eddy__websocket_serve_receiver(self);
  } else if (found->opcode == FRAME_PING) {
    eddy__websocket_answer_ping(self, found);
  } else if (found->opcode == FRAME_PONG) {
    eddy__websocket_take_pong(self, found);
  } else {
    eddy__websocket_end_input(self, found, 0);
  }
}

static void read_frames(eddy_websocket *self) {
  eddy_bytes unread = eddy_stream_unread(self->stream);
  size_t total = 0;
  self->heard = true;
  self->wanted = 1;
  while (total < unread.size && wants_input(self)) {
    finding found;
    eddy_bytes rest = {unread.data + total, unread.size - total};
    ssize_t used = eddy__frames_read(&self->frames, rest, &found);
    if (used < 0) {
      eddy__websocket_end_input(self, NULL, (int)used);
      break;
    }
    if (used == 0) {
      self->wanted = rest.size + 1;
      break;
    }
    total += used;
    if (found.kind != FOUND_NOTHING)
      take_finding(self, &found);
  }
  eddy_stream_consume(self->stream, total);
  if (inbox_is_full(self))
    eddy__websocket_schedule_beat(self);
}

static int input_arrived(int error, eddy_value available, void *data) {
  eddy_websocket *self = data;
  self->reading = 0;
  if (wants_input(self)) {
    if (error == 0 && (size_t)available.number < self->wanted)
      error = eddy_fail(-ECONNRESET, "the connection of a WebSocket ended without a close");
    if (error < 0)
      eddy__websocket_lose(self, error);
    else
      read_frames(self);
    eddy__websocket_read_on(self);
  }
  eddy__websocket_release(self);
  return 0;
}

void eddy__websocket_read_on(eddy_websocket *self) {
  if (self->reading || !wants_input(self))
    return;
  eddy_context *caller = enter_background();
  self->reading = eddy__websocket_started(
      self, caller, eddy_peek_cb(self->stream, self->wanted, input_arrived, self));
}

/* Gives the result of a receive, with the error in `op`, or else EDDY_PENDING. */
static int64_t take_message(eddy_websocket *self, receive_op *receive) {
  eddy_link *link = eddy_list_pop(&self->inbox);
  if (link) {
    assert(!self->lent);
    const stored_message *message = self->lent = EDDY_CONTAINER(link, stored_message, link);
    self->inbox_size -= cost_of(message);
    *receive->message = (eddy_message){message->data, message->size, message->binary};
    return 1;
  }
  if (self->stage < SOCKET_CLOSING)
    return EDDY_PENDING;
  receive->op.error = eddy_error_retain(self->error);
  return self->error ? eddy_error_code(self->error) : 0;
}

void eddy__websocket_serve_receiver(eddy_websocket *self) {
  receive_op *receive = self->receiver;
  if (!receive || receive->op.result != EDDY_PENDING)
    return;
  int64_t result = take_message(self, receive);
  if (result != EDDY_PENDING)
    eddy_op_complete(&receive->op, result);
}

static int64_t start_receive(eddy_op *op) {
  receive_op *receive = (receive_op *)op;
  eddy_websocket *self = receive->socket;
  if (eddy_resource_check(&self->resource) < 0)
    return -EBADF;
  if (self->receiver)
    return eddy_fail(-EBUSY, "another receive from the WebSocket is waiting");
  eddy__frames_free_message(self->lent);
  self->lent = NULL;
  self->has_received = true;
  if (self->stage != SOCKET_OPEN)
    eddy__websocket_note_receive(self);
  bool was_full = inbox_is_full(self);
  int64_t result = take_message(self, receive);
  if (was_full) {
    self->heard = true; /* the peer has had no chance to be */
    eddy__websocket_read_on(self);
  }
  self->receiver = receive;
  self->holds++;
  return result;
}

/* Until now, no other receive could free the message, though a free of the socket may have come. */
static void finish_receive(eddy_op *op) {
  receive_op *receive = (receive_op *)op;
  eddy_websocket *self = receive->socket;
  if (self->receiver != receive)
    return;
  self->receiver = NULL;
  if (!self->stream && op->result > 0)
    op->result = -ECANCELED;
  eddy__websocket_release(self);
}

/* The pending phase comes before the loop next polls, so a reply goes out without a further turn.
 */
static const eddy_op_type receive_type = {"WebSocket receive", sizeof(receive_op), start_receive,
                                          .finish = finish_receive, .phase = EDDY_PHASE_PENDING};

int(eddy_websocket_receive)(eddy_websocket *socket, eddy_message *message) {
  return (int)eddy_op_await(&receive_type, &(receive_op){.socket = socket, .message = message}.op);
}

eddy_id(eddy_websocket_receive_cb)(eddy_websocket *socket, eddy_message *message,
                                   eddy_callback *callback, void *data) {
  receive_op receive = {.socket = socket, .message = message};
  return eddy_op_submit(&receive_type, &receive.op, callback, data);
}
