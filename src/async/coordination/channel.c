#include "channel.h"

#include <eddy/task.h>
#include <sched.h>
#include <stdlib.h>

enum { FIRST_RING_SIZE = 8 };

/* ---- Waiters ---- */

int eddy__wait_open_port(eddy__wait *wait) {
  /* The wake-up must arrive even if the waiter's scope is cancelled after it was claimed. */
  eddy_context *outer = eddy_context_enter(eddy_context_background());
  eddy_id id = eddy_port_open(&wait->port);
  eddy_context_enter(outer);
  return id < 0 ? (int)id : 0;
}

bool eddy__wait_claim(eddy__wait *wait) {
  if (wait->port)
    return !atomic_exchange(&wait->claimed, true);
  bool claimed = atomic_load_explicit(&wait->claimed, memory_order_relaxed);
  atomic_store_explicit(&wait->claimed, true, memory_order_relaxed);
  return !claimed;
}

void eddy__wait_cancel(eddy_op *op) {
  if (eddy__wait_claim((eddy__wait *)op))
    eddy_op_complete(op, -ECANCELED);
}

void eddy__waiter_join(eddy__waiter *waiter, eddy_channel *channel, eddy_link *line) {
  if (eddy__channel_is_cross_thread(channel))
    waiter->guard = eddy_channel_retain(channel);
  eddy_list_push(line, &waiter->link);
}

void eddy__waiter_leave(eddy__waiter *waiter) {
  if (waiter->guard) {
    eddy__channel_lock(waiter->guard);
    eddy_list_remove(&waiter->link);
    eddy__channel_unlock(waiter->guard);
    eddy_channel_release(waiter->guard);
  } else if (waiter->link.next) {
    eddy_list_remove(&waiter->link);
  }
}

/* Claims the first waiter in `line` whose wait is not decided yet. Returns NULL if there is none.
 */
static eddy__waiter *claim_first(eddy_link *line) {
  for (eddy_link *link; (link = eddy_list_pop(line));) {
    eddy__waiter *waiter = EDDY_CONTAINER(link, eddy__waiter, link);
    if (eddy__wait_claim(waiter->wait))
      return waiter;
  }
  return NULL;
}

static int complete_wait(void *data) {
  eddy__waiter *waiter = data;
  waiter->wait->complete(waiter);
  return 0;
}

static void wake(eddy__waiter *waiter) {
  if (!waiter->wait->port) {
    complete_wait(waiter);
    return;
  }
  /* The wait may end, and release its own reference, before the post returns. */
  eddy_port *port = eddy_port_retain(waiter->wait->port);
  /* The value has already moved, so giving up would strand the waiter for good. */
  while (eddy_post(port, complete_wait, waiter) == -ENOMEM)
    sched_yield();
  eddy_port_release(port);
}

void eddy__sequel_run(eddy__sequel sequel) {
  if (sequel.woken)
    wake(sequel.woken);
  eddy_value_drop(sequel.displaced);
}

/* ---- The buffer ---- */

static eddy_value *ring_at(eddy_channel *channel, size_t index) {
  return &channel->ring[(channel->head + index) & (channel->ring_size - 1)];
}

static int ring_grow(eddy_channel *channel) {
  size_t size = channel->ring_size ? 2 * channel->ring_size : FIRST_RING_SIZE;
  eddy_value *ring = reallocarray(NULL, size, sizeof *ring);
  if (!ring)
    return -ENOMEM;
  for (size_t i = 0; i < channel->count; i++)
    ring[i] = *ring_at(channel, i);
  free(channel->ring);
  channel->ring = ring;
  channel->ring_size = size;
  channel->head = 0;
  return 0;
}

static void ring_push(eddy_channel *channel, eddy_value value) {
  *ring_at(channel, channel->count++) = value;
}

static eddy_value ring_pop(eddy_channel *channel) {
  eddy_value value = *ring_at(channel, 0);
  channel->head++;
  channel->count--;
  return value;
}

/* ---- Transfers ---- */

static eddy_error *closed_error(const eddy_channel *channel) {
  return eddy_error_new(-EPIPE, eddy_error_retain(channel->error), "the channel is closed");
}

int eddy__channel_put(eddy_channel *channel, eddy_value *value, eddy__sequel *sequel) {
  if (channel->closed)
    return eddy_rethrow(closed_error(channel));
  eddy__waiter *receiver = claim_first(&channel->receivers);
  if (receiver) {
    *receiver->value = eddy_value_take(value);
    receiver->result = 1;
    sequel->woken = receiver;
    return 0;
  }
  if (channel->count == channel->capacity) {
    if (!channel->conflate)
      return EDDY__NOT_READY;
    sequel->displaced = ring_pop(channel);
  }
  if (channel->count == channel->ring_size && ring_grow(channel) < 0)
    return -ENOMEM;
  ring_push(channel, eddy_value_take(value));
  return 0;
}

int eddy__channel_get(eddy_channel *channel, eddy_value *value, eddy__sequel *sequel) {
  eddy__waiter *sender = claim_first(&channel->senders);
  sequel->woken = sender;
  if (channel->count) {
    *value = ring_pop(channel);
    if (sender)
      ring_push(channel, eddy_value_take(sender->value));
    return 1;
  }
  if (sender) {
    *value = eddy_value_take(sender->value);
    return 1;
  }
  if (!channel->closed)
    return EDDY__NOT_READY;
  return channel->error ? eddy_rethrow(eddy_error_retain(channel->error)) : 0;
}

/* Claims all of `line` into `woken`, to fail with `error`, which is taken over and may be NULL. */
static void dismiss(eddy_link *line, eddy_error *error, eddy_link *woken) {
  for (eddy__waiter *waiter; (waiter = claim_first(line));) {
    waiter->result = error ? eddy_error_code(error) : 0;
    waiter->error = eddy_error_retain(error);
    eddy_list_push(woken, &waiter->link);
  }
  eddy_error_release(error);
}

static void close_channel(eddy_channel *channel, eddy_error *error) {
  eddy_link woken;
  eddy_list_init(&woken);
  eddy__channel_lock(channel);
  if (!channel->closed) {
    channel->closed = true;
    channel->error = eddy_error_retain(error);
    dismiss(&channel->receivers, eddy_error_retain(error), &woken);
    if (!eddy_list_empty(&channel->senders))
      dismiss(&channel->senders, closed_error(channel), &woken);
  }
  eddy__channel_unlock(channel);
  for (eddy_link *link; (link = eddy_list_pop(&woken));)
    wake(EDDY_CONTAINER(link, eddy__waiter, link));
}

int eddy_channel_close(eddy_channel *channel, eddy_error *error) {
  int result = eddy__channel_check(channel);
  if (result == 0)
    close_channel(channel, error);
  eddy_error_release(error);
  return result;
}

/* ---- Lifetime ---- */

int eddy_channel_new(const eddy_channel_options *options, eddy_channel **made) {
  eddy_channel_options chosen = options ? *options : (eddy_channel_options){0};
  eddy_loop *loop = chosen.cross_thread ? NULL : eddy_loop_current();
  if (!loop && !chosen.cross_thread)
    return eddy_fail(-EPERM, "a channel needs a loop, unless it is cross-thread");
  eddy_channel *channel = malloc(sizeof *channel);
  if (!channel)
    return -ENOMEM;
  *channel = (eddy_channel){
      .loop = loop,
      .capacity = chosen.conflate && !chosen.capacity ? 1 : chosen.capacity,
      .conflate = chosen.conflate,
      .references = 1,
      .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
  };
  eddy_list_init(&channel->senders);
  eddy_list_init(&channel->receivers);
  *made = channel;
  return 0;
}

eddy_channel *eddy_channel_retain(eddy_channel *channel) {
  atomic_fetch_add_explicit(&channel->references, 1, memory_order_relaxed);
  return channel;
}

void eddy_channel_release(eddy_channel *channel) {
  if (!channel || atomic_fetch_sub(&channel->references, 1) > 1)
    return;
  close_channel(channel, NULL);
  while (channel->count)
    eddy_value_drop(ring_pop(channel));
  eddy_error_release(channel->error);
  pthread_mutex_destroy(&channel->lock);
  free(channel->ring);
  free(channel);
}

/* ---- Sending and receiving ---- */

typedef struct {
  eddy__wait wait;
  eddy__waiter waiter;
  eddy_channel *channel;
  eddy_value value; /* to send */
  int at_end;       /* the result of a receive that finds a plain end */
} transfer_op;

/* Puts the operation in `line`. Called with the lock held. */
static int64_t wait_in(transfer_op *transfer, eddy_link *line, eddy_value *value,
                       void (*complete)(eddy__waiter *)) {
  if (eddy__channel_is_cross_thread(transfer->channel) && eddy__wait_open_port(&transfer->wait) < 0)
    return -ENOMEM;
  transfer->wait.complete = complete;
  transfer->waiter.wait = &transfer->wait;
  transfer->waiter.value = value;
  eddy__waiter_join(&transfer->waiter, transfer->channel, line);
  return EDDY_PENDING;
}

static void transfer_finish(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  eddy__waiter_leave(&transfer->waiter);
  if (transfer->wait.port)
    eddy_port_release(transfer->wait.port);
  eddy_value_drop(transfer->value);
}

static void send_complete(eddy__waiter *waiter) {
  if (waiter->error)
    eddy_op_fail(&waiter->wait->op, waiter->error);
  else
    eddy_op_complete(&waiter->wait->op, 0);
}

static int64_t send_start(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  eddy_channel *channel = transfer->channel;
  if (eddy__channel_check(channel) < 0)
    return -EPERM;
  eddy__sequel sequel = {0};
  eddy__channel_lock(channel);
  int64_t result = eddy__channel_put(channel, &transfer->value, &sequel);
  if (result == EDDY__NOT_READY)
    result = wait_in(transfer, &channel->senders, &transfer->value, send_complete);
  eddy__channel_unlock(channel);
  eddy__sequel_run(sequel);
  return result;
}

/* An operation that yields a value must have the result 0. */
static int receive_result(const transfer_op *transfer, int received) {
  if (received == 0)
    return transfer->at_end;
  return received < 0 ? received : 0;
}

static void receive_complete(eddy__waiter *waiter) {
  transfer_op *transfer = (transfer_op *)waiter->wait;
  if (waiter->error)
    eddy_op_fail(&transfer->wait.op, waiter->error);
  else
    eddy_op_complete(&transfer->wait.op, receive_result(transfer, waiter->result));
}

static int64_t receive_start(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  eddy_channel *channel = transfer->channel;
  if (eddy__channel_check(channel) < 0)
    return -EPERM;
  eddy__sequel sequel = {0};
  eddy__channel_lock(channel);
  int received = eddy__channel_get(channel, &op->value, &sequel);
  int64_t result = received == EDDY__NOT_READY
                       ? wait_in(transfer, &channel->receivers, &op->value, receive_complete)
                       : receive_result(transfer, received);
  eddy__channel_unlock(channel);
  eddy__sequel_run(sequel);
  return result;
}

static const eddy_op_type send_type = {"channel send",    sizeof(transfer_op), send_start,
                                       eddy__wait_cancel, transfer_finish,     .passive = true};

static const eddy_op_type receive_type = {"channel receive", sizeof(transfer_op), receive_start,
                                          eddy__wait_cancel, transfer_finish,     .passive = true};

int eddy_channel_send(eddy_channel *channel, eddy_value value) {
  transfer_op transfer = {.channel = channel, .value = value};
  return (int)eddy_op_await(&send_type, &transfer.wait.op);
}

eddy_id eddy_channel_send_cb(eddy_channel *channel, eddy_value value, eddy_callback *callback,
                             void *data) {
  transfer_op transfer = {.channel = channel, .value = value};
  return eddy_op_submit(&send_type, &transfer.wait.op, callback, data);
}

int eddy_channel_receive(eddy_channel *channel, eddy_value *value) {
  transfer_op transfer = {.channel = channel, .at_end = 1};
  int result = (int)eddy_op_await(&receive_type, &transfer.wait.op);
  if (result != 0)
    return result < 0 ? result : 0;
  *value = transfer.wait.op.value;
  return 1;
}

eddy_id eddy_channel_receive_cb(eddy_channel *channel, eddy_callback *callback, void *data) {
  transfer_op transfer = {.channel = channel, .at_end = -ENODATA};
  return eddy_op_submit(&receive_type, &transfer.wait.op, callback, data);
}

static int try_transfer(eddy_channel *channel, eddy_value *value,
                        int (*transfer)(eddy_channel *, eddy_value *, eddy__sequel *)) {
  if (eddy__channel_check(channel) < 0)
    return -EPERM;
  eddy__sequel sequel = {0};
  eddy__channel_lock(channel);
  int result = transfer(channel, value, &sequel);
  eddy__channel_unlock(channel);
  eddy__sequel_run(sequel);
  return result == EDDY__NOT_READY ? -EAGAIN : result;
}

int eddy_channel_try_send(eddy_channel *channel, eddy_value value) {
  int result = try_transfer(channel, &value, eddy__channel_put);
  if (result != -EAGAIN)
    eddy_value_drop(value);
  return result;
}

int eddy_channel_try_receive(eddy_channel *channel, eddy_value *value) {
  return try_transfer(channel, value, eddy__channel_get);
}
