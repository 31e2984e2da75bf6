/* Sending and receiving: at once if that is possible, and otherwise as an operation. */
#include "../task.h"
#include "channel.h"

typedef struct {
  int (*locked)(eddy_channel *channel, eddy_value *value, eddy__after_unlock *after);
  bool (*fast)(eddy_channel *channel, eddy_value *value);
  int success;
} direction;

static const direction inward = {eddy__channel_put, eddy__channel_put_fast, 0};
static const direction outward = {eddy__channel_get, eddy__channel_get_fast, 1};

/* ---- Without waiting ---- */

static inline bool moves_fast(eddy_channel *channel, eddy_value *value, const direction *way) {
  return eddy__channel_is_cross_thread(channel) && way->fast(channel, value);
}

static inline int move(eddy_channel *channel, eddy_value *value, const direction *way,
                       eddy__after_unlock *after) {
  if (moves_fast(channel, value, way))
    return way->success;
  eddy__channel_lock(channel);
  int result = way->locked(channel, value, after);
  eddy__channel_unlock(channel);
  return result;
}

int eddy__channel_move(eddy_channel *channel, eddy_value *value, bool sending,
                       eddy__after_unlock *after) {
  return move(channel, value, sending ? &inward : &outward, after);
}

/* Returns as the task forms do, or EDDY__NOT_READY. */
static inline int try_transfer(eddy_channel *channel, eddy_value *value, const direction *way) {
  if (eddy__channel_check(channel) < 0)
    return -EPERM;
  eddy__after_unlock after = {0};
  int result = move(channel, value, way, &after);
  eddy__after_unlock_run(&after);
  if (result == outward.success)
    eddy_value_unpark(*value);
  return result;
}

int eddy_channel_try_send(eddy_channel *channel, eddy_value value) {
  int result = try_transfer(channel, &value, &inward);
  if (result == EDDY__NOT_READY)
    return -EAGAIN;
  eddy_value_drop(value);
  return result;
}

int eddy_channel_try_receive(eddy_channel *channel, eddy_value *value) {
  int result = try_transfer(channel, value, &outward);
  return result == EDDY__NOT_READY ? -EAGAIN : result;
}

/* Saves a task the cost of an operation if it need not wait. Returns as try_transfer() does. */
static inline int try_in_task(eddy_channel *channel, eddy_value *value, const direction *way) {
  if (!eddy_task_current() || eddy_cancelled())
    return EDDY__NOT_READY;
  int result = try_transfer(channel, value, way);
  /* Others get to run only after the transfer. If the task is cancelled meanwhile, its next await
   * says so: this one must report that the value has moved. */
  if (result != EDDY__NOT_READY)
    eddy__task_spend_budget();
  return result;
}

/* ---- Waiting ---- */

typedef struct {
  eddy__wait wait;
  eddy__waiter waiter;
  eddy_channel *channel;
  eddy_value value; /* to send */
  int at_end;       /* the result of a receive that finds a plain end; 0 for a send */
} transfer_op;

/* An operation that yields a value must have the result 0. */
static int op_result(const transfer_op *transfer, int result) {
  if (result < 0)
    return result;
  return result == 0 ? transfer->at_end : 0;
}

static void transfer_complete(eddy__waiter *waiter) {
  transfer_op *transfer = (transfer_op *)waiter->wait;
  if (waiter->error)
    eddy_op_fail(&transfer->wait.op, waiter->error);
  else
    eddy_op_complete(&transfer->wait.op, op_result(transfer, waiter->result));
}

/* Appends the operation to `waiters`. Called with the lock held. */
static int64_t wait_in(transfer_op *transfer, eddy_link *waiters, eddy_value *value) {
  if (eddy__channel_is_cross_thread(transfer->channel) && eddy__wait_open_port(&transfer->wait) < 0)
    return -ENOMEM;
  transfer->wait.complete = transfer_complete;
  transfer->waiter.wait = &transfer->wait;
  transfer->waiter.value = value;
  eddy__waiter_enqueue(&transfer->waiter, transfer->channel, waiters);
  return EDDY_PENDING;
}

static inline int64_t transfer_start(transfer_op *transfer, eddy_value *value, const direction *way,
                                     eddy_link *waiters) {
  eddy_channel *channel = transfer->channel;
  if (eddy__channel_check(channel) < 0)
    return -EPERM;
  if (moves_fast(channel, value, way))
    return 0;
  eddy__after_unlock after = {0};
  eddy__channel_lock(channel);
  int moved = way->locked(channel, value, &after);
  int64_t result =
      moved == EDDY__NOT_READY ? wait_in(transfer, waiters, value) : op_result(transfer, moved);
  eddy__channel_unlock(channel);
  eddy__after_unlock_run(&after);
  return result;
}

static int64_t send_start(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  return transfer_start(transfer, &transfer->value, &inward, &transfer->channel->senders);
}

static int64_t receive_start(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  return transfer_start(transfer, &op->value, &outward, &transfer->channel->receivers);
}

static void transfer_finish(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  eddy__waiter_dequeue(&transfer->waiter);
  if (transfer->wait.port)
    eddy_port_release(transfer->wait.port);
  eddy_value_drop(transfer->value);
  eddy_value_unpark(op->value);
}

static const eddy_op_type send_type = {"channel send",    sizeof(transfer_op), send_start,
                                       eddy__wait_cancel, transfer_finish,     .passive = true};

static const eddy_op_type receive_type = {"channel receive", sizeof(transfer_op), receive_start,
                                          eddy__wait_cancel, transfer_finish,     .passive = true};

int eddy_channel_send(eddy_channel *channel, eddy_value value) {
  int result = try_in_task(channel, &value, &inward);
  if (result != EDDY__NOT_READY) {
    eddy_value_drop(value);
    return result;
  }
  transfer_op transfer = {.channel = channel, .value = value};
  return (int)eddy_op_await(&send_type, &transfer.wait.op);
}

eddy_id eddy_channel_send_cb(eddy_channel *channel, eddy_value value, eddy_callback *callback,
                             void *data) {
  transfer_op transfer = {.channel = channel, .value = value};
  return eddy_op_submit(&send_type, &transfer.wait.op, callback, data);
}

int eddy_channel_receive(eddy_channel *channel, eddy_value *value) {
  int result = try_in_task(channel, value, &outward);
  if (result != EDDY__NOT_READY)
    return result;
  transfer_op transfer = {.channel = channel, .at_end = 1};
  result = (int)eddy_op_await(&receive_type, &transfer.wait.op);
  if (result != 0)
    return result < 0 ? result : 0;
  *value = transfer.wait.op.value;
  return 1;
}

eddy_id eddy_channel_receive_cb(eddy_channel *channel, eddy_callback *callback, void *data) {
  transfer_op transfer = {.channel = channel, .at_end = -ENODATA};
  return eddy_op_submit(&receive_type, &transfer.wait.op, callback, data);
}
