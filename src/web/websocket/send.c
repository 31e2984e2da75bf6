/* A WebSocket's output. Each frame is copied into the stream whole, without waiting, so frames from
 * several tasks, from broadcasts and from the socket itself cannot get mixed up. What bounds the
 * stream's buffer is that, while it is full:
 *
 * - a send waits for a flush, which is then always under way;
 * - only the latest ping is remembered, to be answered after that flush;
 * - a subscriber goes on up to the broadcast's backlog, and is then dropped. */
#include "../push/utf8.h"
#include "socket.h"

#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Gathers small frames, so that a burst is one write, and masks a client's. */
typedef struct {
  size_t size;
  char bytes[2048];
} batch;

typedef struct {
  eddy_op op;
  eddy_websocket *socket;
  eddy_message message;
} send_op;

typedef struct {
  eddy_op op;
  eddy_websocket *socket;
  uint64_t number;
} ping_op;

static bool is_behind(const eddy_websocket *self) {
  return eddy_stream_unsent(self->stream) >= EDDY_STREAM_BUFFER;
}

static int write_bytes(eddy_websocket *self, const void *bytes, size_t size) {
  self->written += size;
  return eddy_write_now(self->stream, bytes, size);
}

static int write_batch(eddy_websocket *self, batch *out) {
  size_t size = out->size;
  out->size = 0;
  return size ? write_bytes(self, out->bytes, size) : 0;
}

/* A page must not be able to foresee a mask, or it could choose the bytes that a proxy sees. */
static int draw_mask(eddy_websocket *self, uint8_t mask[MASK_SIZE]) {
  if (self->masks_left == 0) {
    if (RAND_bytes(self->masks, MASK_POOL_SIZE) != 1)
      return eddy_fail(-EIO, "there are no random bytes for a WebSocket's mask");
    self->masks_left = MASK_POOL_SIZE;
  }
  self->masks_left -= MASK_SIZE;
  memcpy(mask, self->masks + self->masks_left, MASK_SIZE);
  return 0;
}

static int add_masked_frame(eddy_websocket *self, batch *out, frame_opcode opcode,
                            eddy_bytes payload) {
  uint8_t mask[MASK_SIZE];
  EDDY_TRY(draw_mask(self, mask));
  out->size += eddy__frames_compose_header(out->bytes + out->size, opcode, payload.size, mask);
  for (size_t done = 0, part; done < payload.size; done += part) {
    if (out->size == sizeof out->bytes)
      EDDY_TRY(write_batch(self, out));
    part = MIN(payload.size - done, sizeof out->bytes - out->size);
    eddy__frames_copy_masked(out->bytes + out->size, payload.data + done, part, mask);
    out->size += part;
  }
  return 0;
}

static int add_frame(eddy_websocket *self, batch *out, frame_opcode opcode, eddy_bytes payload) {
  if (sizeof out->bytes - out->size < LARGEST_HEADER)
    EDDY_TRY(write_batch(self, out));
  if (self->is_client)
    return add_masked_frame(self, out, opcode, payload);
  out->size += eddy__frames_compose_header(out->bytes + out->size, opcode, payload.size, NULL);
  if (payload.size > sizeof out->bytes - out->size)
    return write_batch(self, out) ?: write_bytes(self, payload.data, payload.size);
  if (payload.size > 0)
    memcpy(out->bytes + out->size, payload.data, payload.size);
  out->size += payload.size;
  return 0;
}

/* Returns why nothing more can be sent, for the caller to release. */
static eddy_error *refusal(const eddy_websocket *self) {
  return eddy_error_retain(self->error) ?: eddy_error_new(-EPIPE, NULL, "the WebSocket is closed");
}

static int check_writable(const eddy_websocket *self) {
  return self->stage >= SOCKET_CLOSING ? eddy_rethrow(refusal(self)) : 0;
}

static eddy_callback flushed;

static void flush_if_behind(eddy_websocket *self) {
  if (self->flushing || self->stage >= SOCKET_CLOSING || !is_behind(self))
    return;
  eddy_context *caller = enter_background();
  self->flushing =
      eddy__websocket_started(self, caller, eddy_flush_cb(self->stream, flushed, self));
}

static int end_batch(eddy_websocket *self, batch *out, int status) {
  status = status ?: write_batch(self, out);
  if (status < 0)
    eddy__websocket_lose(self, status);
  flush_if_behind(self);
  return check_writable(self);
}

int eddy__websocket_write(eddy_websocket *self, frame_opcode opcode, const void *bytes,
                          size_t size) {
  assert(self->stage < SOCKET_CLOSING);
  batch out;
  out.size = 0;
  return end_batch(self, &out, add_frame(self, &out, opcode, (eddy_bytes){bytes, size}));
}

static frame_opcode opcode_of(eddy_message message) {
  return message.binary ? FRAME_BINARY : FRAME_TEXT;
}

static int write_message(eddy_websocket *self, eddy_message message) {
  return eddy__websocket_write(self, opcode_of(message), message.data, message.size);
}

/* Returns false if no send waits. */
static bool serve_sender(eddy_websocket *self) {
  eddy_link *link = eddy_list_pop(&self->senders);
  if (!link)
    return false;
  send_op *send = (send_op *)EDDY_OP_OF(link);
  int status = write_message(self, send->message);
  if (status < 0)
    eddy_op_fail(&send->op, eddy_error_take(status));
  else
    eddy_op_complete(&send->op, 0);
  return true;
}

static void send_owed_pong(eddy_websocket *self) {
  if (!self->owes_pong)
    return;
  self->owes_pong = false;
  eddy__websocket_write(self, FRAME_PONG, self->pong, self->pong_size);
}

void eddy__websocket_write_waiting(eddy_websocket *self) {
  send_owed_pong(self);
  while (serve_sender(self))
    continue;
}

static int flushed(int error, eddy_value result, void *data) {
  eddy_websocket *self = data;
  if (self->stage < SOCKET_CLOSING) {
    self->flushing = 0;
    if (error < 0)
      eddy__websocket_lose(self, error);
    send_owed_pong(self);
    /* One send goes in any case, or a broadcast that keeps the buffer full would starve them. */
    while (serve_sender(self) && !is_behind(self))
      continue;
    flush_if_behind(self);
  }
  eddy__websocket_release(self);
  return 0;
}

void eddy__websocket_answer_ping(eddy_websocket *self, const finding *ping) {
  if (self->stage != SOCKET_OPEN)
    return;
  self->owes_pong = true;
  self->pong_size = (uint8_t)ping->size;
  memcpy(self->pong, ping->payload, ping->size);
  if (!self->flushing || !is_behind(self))
    send_owed_pong(self);
}

static int64_t start_send(eddy_op *op) {
  const send_op *send = (send_op *)op;
  eddy_websocket *self = send->socket;
  int status = eddy_resource_check(&self->resource) ?: check_writable(self);
  if (status < 0)
    return status;
  if (!send->message.binary && !eddy__is_utf8(send->message.data, send->message.size))
    return eddy_fail(-EILSEQ, "a text message is not UTF-8; send it as binary");
  if (!self->flushing || (eddy_list_empty(&self->senders) && !is_behind(self)))
    return write_message(self, send->message);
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

/* A ping holds its number, since a peer may answer only the latest of several. */
static int64_t start_ping(eddy_op *op) {
  ping_op *ping = (ping_op *)op;
  eddy_websocket *self = ping->socket;
  int status = eddy_resource_check(&self->resource) ?: check_writable(self);
  if (status < 0)
    return status;
  ping->number = ++self->pings_sent;
  status = eddy__websocket_write(self, FRAME_PING, &ping->number, sizeof ping->number);
  if (status < 0)
    return status;
  eddy_list_push(&self->pingers, &op->runnable.link);
  return EDDY_PENDING;
}

void eddy__websocket_take_pong(eddy_websocket *self, const finding *pong) {
  uint64_t number;
  if (pong->size != sizeof number)
    return;
  memcpy(&number, pong->payload, sizeof number);
  while (number <= self->pings_sent && !eddy_list_empty(&self->pingers)) {
    ping_op *ping = (ping_op *)EDDY_OP_OF(self->pingers.next);
    if (ping->number > number)
      break;
    eddy_op_complete(&ping->op, 0);
  }
}

static const eddy_op_type ping_type = {"WebSocket ping", sizeof(ping_op), start_ping,
                                       .phase = EDDY_PHASE_PENDING};

int(eddy_websocket_ping)(eddy_websocket *socket) {
  return (int)eddy_op_await(&ping_type, &(ping_op){.socket = socket}.op);
}

eddy_id(eddy_websocket_ping_cb)(eddy_websocket *socket, eddy_callback *callback, void *data) {
  return eddy_op_submit(&ping_type, &(ping_op){.socket = socket}.op, callback, data);
}

static int deliver(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  eddy_websocket *self = data;
  assert(self->stage < SOCKET_CLOSING);
  if (count == 0 || eddy_stream_unsent(self->stream) > backlog) {
    eddy__websocket_begin_close(self, EDDY_WEBSOCKET_POLICY_VIOLATION, "dropped from a broadcast");
    eddy__websocket_cancel_handler(self);
    return 0; /* the close has ended the subscription */
  }
  batch out;
  out.size = 0;
  int status = 0;
  for (const eddy_message *each = messages; each < messages + count && status == 0; each++)
    status = add_frame(self, &out, opcode_of(*each), (eddy_bytes){each->data, each->size});
  end_batch(self, &out, status);
  return 0;
}

/* Forgets the subscriptions that have ended with their scopes, after ending all if `cancel`. */
static void prune_subscriptions(eddy_websocket *self, bool cancel) {
  for (subscription **place = &self->subscriptions, *each; (each = *place);) {
    if (cancel)
      eddy_cancel(each->id);
    if (!cancel && eddy_runnable_find(each->id)) {
      place = &each->next;
    } else {
      *place = each->next;
      free(each);
    }
  }
}

int(eddy_websocket_subscribe)(eddy_websocket *self, eddy_broadcast *broadcast) {
  EDDY_TRY(eddy_resource_check(&self->resource) ?: check_writable(self));
  prune_subscriptions(self, false);
  subscription *added = malloc(sizeof *added);
  eddy_id id = added ? eddy_broadcast_subscribe(broadcast, deliver, self) : -ENOMEM;
  if (id < 0) {
    free(added);
    return (int)id;
  }
  eddy_unref(id);
  *added = (subscription){self->subscriptions, id};
  self->subscriptions = added;
  return 0;
}

void eddy__websocket_end_output(eddy_websocket *self) {
  assert(self->stage >= SOCKET_CLOSING);
  self->owes_pong = false;
  eddy_list_splice(&self->senders, &self->pingers);
  for (eddy_link *link; (link = eddy_list_pop(&self->senders));)
    eddy_op_fail(EDDY_OP_OF(link), refusal(self));
  prune_subscriptions(self, true);
}
