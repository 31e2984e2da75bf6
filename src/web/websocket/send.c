/* The order of a WebSocket's output, and its bound.
 *
 * While the peer keeps up, everything is written at once. Once the stream's buffer is full, a flush
 * is under way, and the rest joins a *queue* that is served after each flush, in order of arrival:
 *
 * - sends and pings wait in `senders`, and go on borrowing their callers' bytes;
 * - a broadcast's messages wait in the `outbox`, which shares them with other subscribers. Large
 *   ones always do, and go out in fragments, so that a peer that stalls holds no copy;
 * - our close comes last.
 *
 * Only the heartbeat and the answer to the latest ping pass the queue. */
#include "../push/utf8.h"
#include "write.h"

#include <string.h>
#include <sys/param.h>

enum { FRAGMENT_SIZE = EDDY_STREAM_BUFFER };

typedef struct {
  eddy_op op;
  eddy_websocket *socket;
  eddy_message message;
  bool is_ping;
  uint64_t ping_number; /* its payload, since a peer may answer only the latest of several */
  uint64_t turn;        /* it goes once this many messages have left the outbox */
} send_op;

static bool is_behind(const eddy_websocket *self) {
  return eddy_stream_unsent(self->stream) >= EDDY_STREAM_BUFFER;
}

static bool keeps_up(const eddy_websocket *self) { return !has_queue(self) && !is_behind(self); }

static bool must_wait(const eddy_websocket *self) { return self->flushing && !keeps_up(self); }

eddy_error *eddy__websocket_refusal(const eddy_websocket *self) {
  return eddy_error_retain(self->error) ?: eddy_error_new(-EPIPE, NULL, "the WebSocket is closed");
}

int eddy__websocket_check_writable(eddy_websocket *self) {
  if (eddy_resource_check(&self->resource) < 0)
    return -EBADF;
  return self->stage >= SOCKET_CLOSING ? eddy_rethrow(eddy__websocket_refusal(self)) : 0;
}

static frame_opcode opcode_of(eddy_message message) {
  return message.binary ? FRAME_BINARY : FRAME_TEXT;
}

/* Returns the operation's result, which for a ping is still pending. */
static int64_t write_send(eddy_websocket *self, send_op *send) {
  eddy_message message = send->message;
  if (!send->is_ping)
    return eddy__websocket_write(self, opcode_of(message), message.data, message.size);
  send->ping_number = ++self->pings_sent;
  int status =
      eddy__websocket_write(self, FRAME_PING, &send->ping_number, sizeof send->ping_number);
  if (status < 0)
    return status;
  eddy_list_push(&self->pingers, &send->op.runnable.link);
  return EDDY_PENDING;
}

static void serve_sender(eddy_websocket *self, send_op *send) {
  eddy_list_remove(&send->op.runnable.link);
  int64_t result = write_send(self, send);
  if (result == 0)
    eddy_op_complete(&send->op, 0);
  else if (result != EDDY_PENDING)
    eddy_op_fail(&send->op, eddy_error_take((int)result));
}

static void write_fragment(eddy_websocket *self) {
  eddy_message message = eddy__backlog_first(&self->outbox);
  size_t done = self->fragmented, size = MIN(message.size - done, FRAGMENT_SIZE);
  outgoing_frame frame = {done ? FRAME_CONTINUATION : opcode_of(message),
                          {message.data + done, size},
                          .goes_on = done + size < message.size};
  batch out;
  out.size = 0;
  if (eddy__websocket_end_batch(self, &out, eddy__websocket_add_frame(self, &out, frame)) < 0)
    return;
  self->fragmented = frame.goes_on ? done + size : 0;
  if (!frame.goes_on) {
    eddy__backlog_remove_first(&self->outbox);
    self->left_outbox++;
  }
}

static void send_owed_pong(eddy_websocket *self) {
  if (!self->owes_pong)
    return;
  self->owes_pong = false;
  eddy__websocket_write(self, FRAME_PONG, self->pong.bytes, self->pong.size);
}

static send_op *first_of(const eddy_link *list) {
  return eddy_list_empty(list) ? NULL : (send_op *)EDDY_OP_OF(list->next);
}

void eddy__websocket_write_queue(eddy_websocket *self, bool all) {
  while (has_queue(self) && (all || !is_behind(self))) {
    send_op *send = first_of(&self->senders);
    if (send && send->turn <= self->left_outbox)
      serve_sender(self, send);
    else
      write_fragment(self);
  }
  eddy__websocket_flush_if_behind(self);
}

void eddy__websocket_write_close(eddy_websocket *self) {
  assert(self->stage == SOCKET_CLOSING && !has_queue(self));
  send_owed_pong(self);
  if (self->stage == SOCKET_CLOSING)
    eddy__websocket_write(self, FRAME_CLOSE, self->close.bytes, self->close.size);
  self->sent_close = true;
}

static int flushed(int error, eddy_value result, void *data) {
  eddy_websocket *self = data;
  if (self->stage < SOCKET_CLOSED) {
    self->flushing = 0;
    if (error < 0)
      eddy__websocket_lose(self, error);
    send_owed_pong(self);
    eddy__websocket_write_queue(self, false);
    eddy__websocket_close_if_due(self);
  }
  eddy__websocket_release(self);
  return 0;
}

void eddy__websocket_flush_if_behind(eddy_websocket *self) {
  if (self->flushing || self->stage == SOCKET_CLOSED || !is_behind(self))
    return;
  eddy_context *caller = enter_background();
  self->flushing =
      eddy__websocket_started(self, caller, eddy_flush_cb(self->stream, flushed, self));
}

void eddy__websocket_send_shared(eddy_websocket *self, const eddy_message *messages, size_t count) {
  const eddy_message *each = messages, *end = messages + count;
  batch out;
  out.size = 0;
  int status = 0;
  for (; status == 0 && each < end && each->size <= FRAGMENT_SIZE && keeps_up(self); each++) {
    outgoing_frame frame = {.opcode = opcode_of(*each), .payload = {each->data, each->size}};
    status = eddy__websocket_add_frame(self, &out, frame);
  }
  status = status ?: eddy__backlog_add(&self->outbox, each, end - each);
  if (eddy__websocket_end_batch(self, &out, status) == 0 && each < end)
    eddy__websocket_write_queue(self, false);
}

void eddy__websocket_answer_ping(eddy_websocket *self, const finding *ping) {
  if (self->stage != SOCKET_OPEN)
    return;
  self->owes_pong = true;
  self->pong.size = (uint8_t)ping->size;
  memcpy(self->pong.bytes, ping->payload, ping->size);
  if (!must_wait(self))
    send_owed_pong(self);
}

void eddy__websocket_take_pong(eddy_websocket *self, const finding *pong) {
  uint64_t number;
  if (pong->size != sizeof number)
    return;
  memcpy(&number, pong->payload, sizeof number);
  if (number > self->pings_sent)
    return;
  for (send_op *ping; (ping = first_of(&self->pingers)) && ping->ping_number <= number;)
    eddy_op_complete(&ping->op, 0);
}

static int64_t start_send(eddy_op *op) {
  send_op *send = (send_op *)op;
  eddy_websocket *self = send->socket;
  int status = eddy__websocket_check_writable(self);
  if (status < 0)
    return status;
  if (!send->message.binary && !eddy__is_utf8(send->message.data, send->message.size))
    return eddy_fail(-EILSEQ, "a text message is not UTF-8; send it as binary");
  if (!must_wait(self))
    return write_send(self, send);
  send->turn = self->left_outbox + self->outbox.count;
  eddy_list_push(&self->senders, &op->runnable.link);
  return EDDY_PENDING;
}

static const eddy_op_type send_type = {"WebSocket send", sizeof(send_op), start_send,
                                       .phase = EDDY_PHASE_PENDING};

int(eddy_websocket_send)(eddy_websocket *socket, eddy_message message) {
  return (int)eddy_op_await(&send_type, &(send_op){.socket = socket, .message = message}.op);
}

eddy_id(eddy_websocket_send_cb)(eddy_websocket *socket, eddy_message message,
                                eddy_callback *callback, void *data) {
  send_op send = {.socket = socket, .message = message};
  return eddy_op_submit(&send_type, &send.op, callback, data);
}

static const eddy_op_type ping_type = {"WebSocket ping", sizeof(send_op), start_send,
                                       .phase = EDDY_PHASE_PENDING};

int(eddy_websocket_ping)(eddy_websocket *socket) {
  return (int)eddy_op_await(&ping_type, &(send_op){.socket = socket, .is_ping = true}.op);
}

eddy_id(eddy_websocket_ping_cb)(eddy_websocket *socket, eddy_callback *callback, void *data) {
  send_op ping = {.socket = socket, .is_ping = true};
  return eddy_op_submit(&ping_type, &ping.op, callback, data);
}

void eddy__websocket_drop_queue(eddy_websocket *self) {
  self->owes_pong = false;
  eddy__backlog_clear(&self->outbox);
  eddy_list_splice(&self->senders, &self->pingers);
  for (eddy_link *link; (link = eddy_list_pop(&self->senders));)
    eddy_op_fail(EDDY_OP_OF(link), eddy__websocket_refusal(self));
}
