/* The life of a WebSocket, and how it ends. `stage` only moves forward:
 *
 *     OPEN --the peer's close, or a bad frame--> DRAINING
 *       \                                          | our answer
 *        \--our close--------------------------> CLOSING --both closes have gone--> CLOSED
 *
 * and a connection that is lost goes from any stage to CLOSED.
 *
 * - OPEN: callbacks read frames into the inbox (receive.c). The timer is the heartbeat.
 * - DRAINING: nothing more is read. Our close waits while the user works through the messages that
 *   came before, so that it can still reply to them. The timer ends that if the user stops.
 * - CLOSING: our close waits for the output before it (send.c). Frames are read, only to find the
 *   peer's close, unless that has come. The timer limits both.
 * - CLOSED: the output is shut down, and once that is done the socket has *settled*. The inbox can
 *   still be received. The timer limits both.
 *
 * The socket has no task. Its callbacks run in the background, so that cancelling the user does not
 * stop the closing handshake, and each has a hold on its memory.
 *
 * A server's handler is cancelled once the socket has ended and the handler has no messages left to
 * deal with. That is done from the loop, since the end may come to light inside one of the
 * handler's own calls, or inside a broadcast. */
#include "socket.h"
#include "../http/private.h"
#include "../push/utf8.h"

#include <eddy/lowlevel/memory.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { DEFAULT_MAX_MESSAGE_SIZE = 1 << 20 };
#define DEFAULT_PING_INTERVAL EDDY_SECONDS(20)
#define DEFAULT_CLOSE_TIMEOUT EDDY_SECONDS(5)
/* How long the answer to a close waits for a user who may never receive again. */
#define DRAIN_TIMEOUT EDDY_SECONDS(1)

static void restart_timer(eddy_websocket *self) {
  eddy_time limit = self->close_timeout;
  if (self->stage == SOCKET_DRAINING)
    limit = MIN(limit, DRAIN_TIMEOUT);
  if (limit == EDDY_FOREVER)
    eddy_runnable_unschedule(&self->timer);
  else
    eddy_runnable_schedule_at(&self->timer, eddy_deadline(limit));
}

static void enter_stage(eddy_websocket *self, socket_stage stage) {
  assert(stage >= self->stage && stage != SOCKET_OPEN);
  self->stage = stage;
  restart_timer(self);
  if (stage >= SOCKET_CLOSING)
    eddy__websocket_unsubscribe(self);
  if (stage == SOCKET_CLOSED)
    eddy__websocket_drop_queue(self);
}

static int run_cancellation(eddy_runnable *runnable) {
  eddy_websocket *self = EDDY_CONTAINER(runnable, eddy_websocket, cancellation);
  eddy_runnable_set_referenced(runnable, false);
  if (self->request)
    eddy__http_abandon(self->request);
  return 0;
}

void eddy__websocket_cancel_handler(eddy_websocket *self) {
  static const eddy_runnable_type type = {.name = "WebSocket end", .run = run_cancellation};
  if (!self->request || self->cancellation.context)
    return;
  eddy_runnable_open(&self->cancellation, &type, eddy_context_background());
  self->cancellation.internal = true;
  eddy_runnable_schedule(&self->cancellation, EDDY_PHASE_PENDING);
}

static void tell_user(eddy_websocket *self) {
  eddy__websocket_serve_receiver(self);
  if (!self->closed_by_user && !is_busy(self))
    eddy__websocket_cancel_handler(self);
}

static void complete_closers(eddy_websocket *self) {
  for (eddy_link *link; (link = eddy_list_pop(&self->closers));) {
    if (self->error)
      eddy_op_fail(EDDY_OP_OF(link), eddy_error_retain(self->error));
    else
      eddy_op_complete(EDDY_OP_OF(link), 0);
  }
}

/* Their callbacks then find that they are not wanted. */
static void cancel_requests(eddy_websocket *self) {
  if (self->reading)
    eddy_cancel(self->reading);
  if (self->flushing)
    eddy_cancel(self->flushing);
}

static void settle(eddy_websocket *self, bool broken) {
  assert(self->stage == SOCKET_CLOSED);
  if (self->settled)
    return;
  self->settled = true;
  self->broken = broken;
  cancel_requests(self);
  complete_closers(self);
}

static void stop_reading(eddy_websocket *self) {
  eddy__frames_free_message(self->frames.message);
  self->frames.message = NULL;
  self->peer_code = self->peer_code ?: EDDY_WEBSOCKET_ABNORMAL;
}

void eddy__websocket_lose(eddy_websocket *self, int status) {
  eddy_error *error = eddy_error_take(status);
  /* A peer that has said why it leaves need not stay for our answer. */
  bool sudden = !self->peer_code;
  if (sudden && status == -EPIPE)
    error = eddy_error_new(-ECONNRESET, error, "the peer of a WebSocket has gone");
  if (sudden)
    self->error = error;
  else
    eddy_error_release(error);
  stop_reading(self);
  enter_stage(self, SOCKET_CLOSED);
  settle(self, true);
  tell_user(self);
  if (sudden && !self->closed_by_user)
    eddy__websocket_cancel_handler(self);
}

eddy_id eddy__websocket_started(eddy_websocket *self, eddy_context *caller, eddy_id id) {
  eddy_context_enter(caller);
  if (id < 0) {
    eddy__websocket_lose(self, (int)id);
    return 0;
  }
  eddy_unref(id);
  self->holds++;
  return id;
}

static int output_ended(int error, eddy_value result, void *data) {
  eddy_websocket *self = data;
  settle(self, error < 0);
  eddy__websocket_release(self);
  return 0;
}

/* Both closes have been exchanged, or ours is all that there will be. */
static void end_connection(eddy_websocket *self) {
  enter_stage(self, SOCKET_CLOSED);
  cancel_requests(self);
  eddy_context *caller = enter_background();
  self->flushing =
      eddy__websocket_started(self, caller, eddy_shutdown_cb(self->stream, output_ended, self));
}

void eddy__websocket_close_if_due(eddy_websocket *self) {
  if (self->stage != SOCKET_CLOSING || has_queue(self))
    return;
  if (!self->sent_close)
    eddy__websocket_write_close(self);
  if (self->stage == SOCKET_CLOSING && self->peer_code)
    end_connection(self);
}

static void queue_close(eddy_websocket *self, int code, const char *reason) {
  if (self->stage == SOCKET_DRAINING) {
    code = self->answer;
    reason = "";
  }
  size_t length = strlen(reason);
  self->close = (control_payload){code == EDDY_WEBSOCKET_NO_CODE ? 0 : (uint8_t)(2 + length),
                                  {(char)(code >> 8), (char)code}};
  memcpy(self->close.bytes + 2, reason, length);
  enter_stage(self, SOCKET_CLOSING);
}

void eddy__websocket_begin_close(eddy_websocket *self, int code, const char *reason) {
  if (self->stage >= SOCKET_CLOSING)
    return;
  queue_close(self, code, reason);
  eddy__websocket_close_if_due(self);
  eddy__websocket_read_on(self);
  tell_user(self);
}

static void answer_close(eddy_websocket *self) {
  assert(self->stage == SOCKET_DRAINING);
  eddy__websocket_begin_close(self, self->answer, "");
}

static int code_for_failure(int status) {
  return status == -EPROTO     ? EDDY_WEBSOCKET_PROTOCOL_ERROR
         : status == -EILSEQ   ? EDDY_WEBSOCKET_NOT_UTF8
         : status == -EMSGSIZE ? EDDY_WEBSOCKET_TOO_BIG
                               : EDDY_WEBSOCKET_INTERNAL_ERROR;
}

void eddy__websocket_end_input(eddy_websocket *self, const finding *close, int status) {
  assert(!self->peer_code && (self->stage == SOCKET_OPEN || self->stage == SOCKET_CLOSING));
  if (close && close->size > 2 && !(self->peer_reason = strdup(close->payload + 2)))
    status = -ENOMEM;
  if (status < 0)
    self->error = eddy_error_take(status);
  else
    self->peer_code = close_code_of(close);
  self->answer = status < 0 ? code_for_failure(status) : self->peer_code;
  stop_reading(self);
  if (self->stage == SOCKET_CLOSING) {
    eddy__websocket_close_if_due(self);
    return;
  }
  enter_stage(self, SOCKET_DRAINING);
  if (!is_busy(self) || !self->has_received)
    answer_close(self);
}

void eddy__websocket_note_receive(eddy_websocket *self) {
  assert(self->stage != SOCKET_OPEN && !self->receiver);
  if (is_busy(self) && self->stage != SOCKET_CLOSING)
    restart_timer(self);
  else if (self->stage == SOCKET_DRAINING)
    answer_close(self);
  else
    tell_user(self);
}

static int run_timer(eddy_runnable *runnable) {
  eddy_websocket *self = EDDY_CONTAINER(runnable, eddy_websocket, timer);
  if (self->stage == SOCKET_OPEN) {
    eddy__websocket_beat(self);
  } else if (self->stage == SOCKET_DRAINING) {
    answer_close(self);
  } else if (self->stage == SOCKET_CLOSING) {
    eddy__websocket_lose(self,
                         eddy_fail(-ETIMEDOUT, "the peer of a WebSocket did not answer its close"));
  } else {
    settle(self, true);
    if (!self->closed_by_user)
      eddy__websocket_cancel_handler(self);
  }
  return 0;
}

typedef struct {
  eddy_op op;
  eddy_websocket *socket;
  int code;
  const char *reason;
} close_op;

static int64_t start_close(eddy_op *op) {
  const close_op *close = (close_op *)op;
  eddy_websocket *self = close->socket;
  if (eddy_resource_check(&self->resource) < 0)
    return -EBADF;
  int code = close->code ?: EDDY_WEBSOCKET_NORMAL;
  const char *reason = close->reason ?: "";
  if (!is_sendable_code(code))
    return eddy_fail(-EINVAL, "%d is no code to close a WebSocket with", code);
  if (strlen(reason) > LARGEST_CONTROL - 2 || !eddy__is_utf8(reason, strlen(reason)))
    return eddy_fail(-EINVAL, "the reason for a close must be up to 123 bytes of UTF-8");
  self->closed_by_user |= self->stage < SOCKET_CLOSING;
  eddy__websocket_begin_close(self, code, reason);
  if (self->settled)
    return self->error ? eddy_rethrow(eddy_error_retain(self->error)) : 0;
  eddy_list_push(&self->closers, &op->runnable.link);
  return EDDY_PENDING;
}

static const eddy_op_type close_type = {"WebSocket close", sizeof(close_op), start_close,
                                        .phase = EDDY_PHASE_PENDING};

int(eddy_websocket_close)(eddy_websocket *socket, int code, const char *reason) {
  close_op close = {.socket = socket, .code = code, .reason = reason};
  return (int)eddy_op_await(&close_type, &close.op);
}

eddy_id(eddy_websocket_close_cb)(eddy_websocket *socket, int code, const char *reason,
                                 eddy_callback *callback, void *data) {
  close_op close = {.socket = socket, .code = code, .reason = reason};
  return eddy_op_submit(&close_type, &close.op, callback, data);
}

int eddy_websocket_close_code(const eddy_websocket *socket, const char **reason) {
  if (reason)
    *reason = socket->peer_reason ?: "";
  return socket->peer_code;
}

const char *eddy_websocket_protocol(const eddy_websocket *socket) { return socket->protocol; }

static void close_resource(eddy_resource *resource) {
  eddy_websocket_free(EDDY_CONTAINER(resource, eddy_websocket, resource));
}

int eddy__websocket_new(const eddy_websocket_options *options, bool is_client, eddy_bytes protocol,
                        eddy_websocket **socket) {
  eddy_websocket *self = calloc(1, sizeof *self + (is_client ? MASK_POOL_SIZE : 0));
  if (!self || (protocol.size && !(self->protocol = strndup(protocol.data, protocol.size)))) {
    free(self);
    return -ENOMEM;
  }
  self->holds = 1;
  self->is_client = is_client;
  self->frames.masked = !is_client;
  self->frames.max_message_size = options->max_message_size ?: DEFAULT_MAX_MESSAGE_SIZE;
  self->ping_interval = options->ping_interval ?: DEFAULT_PING_INTERVAL;
  self->close_timeout = options->close_timeout ?: DEFAULT_CLOSE_TIMEOUT;
  self->wanted = 1;
  eddy_list_init(&self->inbox);
  eddy_list_init(&self->senders);
  eddy_list_init(&self->pingers);
  eddy_list_init(&self->closers);
  eddy_resource_open(&self->resource, "WebSocket", close_resource);
  if (!is_client)
    eddy_resource_forget(&self->resource);
  static const eddy_runnable_type timer_type = {.name = "WebSocket timer", .run = run_timer};
  eddy_runnable_open(&self->timer, &timer_type, eddy_context_background());
  eddy_runnable_set_referenced(&self->timer, false);
  self->timer.internal = self->timer.coarse = true;
  *socket = self;
  return 0;
}

void eddy__websocket_start(eddy_websocket *self, eddy_stream *stream) {
  self->stream = stream;
  self->next_beat = eddy_deadline(self->ping_interval);
  eddy__websocket_schedule_beat(self);
  eddy__websocket_read_on(self);
}

void eddy__websocket_release(eddy_websocket *self) {
  assert(self->holds > 0);
  if (--self->holds > 0)
    return;
  for (eddy_link *link; (link = eddy_list_pop(&self->inbox));)
    eddy__frames_free_message(EDDY_CONTAINER(link, stored_message, link));
  eddy__frames_free_message(self->lent);
  eddy_error_release(self->error);
  free(self->peer_reason);
  free(self->protocol);
  self->peer_reason = self->protocol = NULL;
  eddy_resource_retire(eddy_pointer(self, free));
}

void eddy__websocket_dispose(eddy_websocket *self) {
  eddy_resource_mark_closed(&self->resource);
  eddy_error_release(self->error);
  self->error = eddy_error_new(-ECANCELED, NULL, "the WebSocket was freed");
  enter_stage(self, SOCKET_CLOSED);
  stop_reading(self);
  eddy__websocket_serve_receiver(self);
  settle(self, false);
  eddy_runnable_close(&self->timer);
  if (self->cancellation.context)
    eddy_runnable_close(&self->cancellation);
  self->stream = NULL;
  eddy__websocket_release(self);
}

static void close_without_waiting(eddy_websocket *self) {
  if (self->stage < SOCKET_CLOSING)
    queue_close(self, EDDY_WEBSOCKET_GOING_AWAY, "");
  eddy__websocket_write_queue(self, true);
  if (self->stage == SOCKET_CLOSING && !self->sent_close)
    eddy__websocket_write_close(self);
}

void eddy_websocket_free(eddy_websocket *self) {
  if (!self)
    return;
  /* This often runs while a failure is being returned. */
  eddy_error *current = eddy_error_swap(NULL);
  if (eddy_resource_check(&self->resource) < 0) {
    eddy_print_mistake(-EBADF);
  } else if (!self->is_client) {
    eddy_print_mistake(eddy_fail(-EBADF, "a server's WebSocket is freed by its request"));
  } else {
    close_without_waiting(self);
    eddy_stream *stream = self->stream;
    bool broken = self->broken;
    eddy_stream_set_close_timeout(stream, self->close_timeout);
    eddy__websocket_dispose(self);
    (broken ? eddy_stream_reset : eddy_stream_release)(stream);
  }
  eddy_error_release(eddy_error_swap(current));
}
