/* A channel's state: its waiters, its buffer, and how values move between them. */
#include "channel.h"

#include <eddy/stats.h>
#include <stdlib.h>

enum { FIRST_RING_SIZE = 8, FETCH_AHEAD = 24 };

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

void eddy__waiter_wake(eddy__waiter *waiter) {
  if (!waiter->wait->port) {
    complete_wait(waiter);
    return;
  }
  /* The wait may end, and release its own reference, before the post returns. */
  eddy_port *port = eddy_port_retain(waiter->wait->port);
  eddy_post(port, complete_wait, waiter); /* the port's only post, so it has room */
  eddy_port_release(port);
}

/* ---- The buffer ---- */

static size_t position(const eddy__channel_end *end) {
  return atomic_load_explicit(&end->position, memory_order_acquire);
}

static size_t ring_count(const eddy_channel *channel) {
  return position(&channel->in) - position(&channel->out);
}

static int ring_grow(eddy_channel *channel) {
  size_t size = channel->ring_size ? 2 * channel->ring_size : FIRST_RING_SIZE;
  eddy_value *ring = reallocarray(NULL, size, sizeof *ring);
  if (!ring)
    return -ENOMEM;
  for (size_t i = position(&channel->out); i != position(&channel->in); i++)
    ring[i & (size - 1)] = channel->ring[i & (channel->ring_size - 1)];
  free(channel->ring);
  channel->ring = ring;
  channel->ring_size = size;
  return 0;
}

/* A burst must not leave a channel large for good. */
static void ring_trim(eddy_channel *channel) {
  enum { KEPT_RING_SIZE = 16 << 10 };
  if (channel->ring_size <= KEPT_RING_SIZE || ring_count(channel))
    return;
  free(channel->ring);
  channel->ring = NULL;
  channel->ring_size = 0;
}

static void ring_push(eddy_channel *channel, eddy_value value) {
  size_t at = position(&channel->in);
  channel->ring[at & (channel->ring_size - 1)] = value;
  atomic_store_explicit(&channel->in.position, at + 1, memory_order_release);
}

static eddy_value ring_pop(eddy_channel *channel) {
  size_t at = position(&channel->out);
  eddy_value value = channel->ring[at & (channel->ring_size - 1)];
  atomic_store_explicit(&channel->out.position, at + 1, memory_order_release);
  return value;
}

static size_t ring_room(const eddy_channel *channel) {
  return MIN(channel->capacity, channel->ring_size);
}

/* Each look takes a cache line from the other thread. An end that follows right behind it would
 * slow both for good, so after a few small gains in a row it lets the other get ahead. */
static void look_at_other(eddy__channel_end *end, const eddy__channel_end *other, size_t room) {
  enum { MOST_CLOSE_LOOKS = 3, FAIR_GAIN = 32 };
  if (end->close_looks == MOST_CLOSE_LOOKS) {
    end->close_looks = 0;
    for (eddy_time until = eddy_real_now() + EDDY_US(2); eddy_real_now() < until;)
      continue;
  }
  size_t now = position(other), gain = now - end->other_position;
  end->close_looks = gain && gain < MIN(room / FAIR_GAIN, FAIR_GAIN) ? end->close_looks + 1 : 0;
  end->other_position = now;
}

/* Returns how far `end` may advance without getting more than `lead` ahead of `other`. Reads the
 * other end's cache line only when what it last saw there is not enough. */
static inline size_t leeway(const eddy_channel *channel, eddy__channel_end *end,
                            const eddy__channel_end *other, size_t lead) {
  size_t at = position(end);
  if (at >= end->other_position + lead)
    look_at_other(end, other, ring_room(channel));
  return end->other_position + lead - at;
}

/* The other thread had the coming slots last, so a stream fetches them before it needs them. */
static const eddy_value *slot_ahead(const eddy_channel *channel, const eddy__channel_end *end) {
  return &channel->ring[(position(end) + FETCH_AHEAD) & (channel->ring_size - 1)];
}

/* ---- Transfers ---- */

static eddy_error *closed_error(const eddy_channel *channel) {
  return eddy_error_new(-EPIPE, eddy_error_retain(channel->error), "the channel is closed");
}

int eddy__channel_put(eddy_channel *channel, eddy_value *value, eddy__sequel *sequel) {
  if (channel->closed)
    return eddy_rethrow(closed_error(channel));
  eddy_value_park(*value);
  eddy__waiter *receiver = claim_first(&channel->receivers);
  if (receiver) {
    *receiver->value = eddy_value_take(value);
    receiver->result = 1;
    sequel->woken = receiver;
    return 0;
  }
  if (ring_count(channel) == channel->capacity) {
    if (!channel->conflate)
      return EDDY__NOT_READY;
    sequel->displaced = ring_pop(channel);
  }
  if (ring_count(channel) == channel->ring_size && ring_grow(channel) < 0)
    return -ENOMEM;
  ring_push(channel, eddy_value_take(value));
  return 0;
}

int eddy__channel_get(eddy_channel *channel, eddy_value *value, eddy__sequel *sequel) {
  eddy__waiter *sender = claim_first(&channel->senders);
  sequel->woken = sender;
  if (ring_count(channel)) {
    *value = ring_pop(channel);
    if (sender)
      ring_push(channel, eddy_value_take(sender->value));
    ring_trim(channel);
    return 1;
  }
  ring_trim(channel);
  if (sender) {
    *value = eddy_value_take(sender->value);
    return 1;
  }
  if (!channel->closed)
    return EDDY__NOT_READY;
  return channel->error ? eddy_rethrow(eddy_error_retain(channel->error)) : 0;
}

bool eddy__channel_stream_in(eddy_channel *channel, eddy_value *value) {
  eddy_value_park(*value);
  eddy__sys_lock(&channel->in.lock);
  bool open = !channel->closed && eddy_list_empty(&channel->receivers);
  size_t vacant = open ? leeway(channel, &channel->in, &channel->out, ring_room(channel)) : 0;
  if (vacant > FETCH_AHEAD)
    __builtin_prefetch(slot_ahead(channel, &channel->in), 1);
  if (vacant)
    ring_push(channel, eddy_value_take(value));
  eddy__sys_unlock(&channel->in.lock);
  return vacant > 0;
}

bool eddy__channel_stream_out(eddy_channel *channel, eddy_value *value) {
  eddy__sys_lock(&channel->out.lock);
  bool open = eddy_list_empty(&channel->senders);
  size_t filled = open ? leeway(channel, &channel->out, &channel->in, 0) : 0;
  if (filled > FETCH_AHEAD)
    __builtin_prefetch(slot_ahead(channel, &channel->out));
  if (filled)
    *value = ring_pop(channel);
  eddy__sys_unlock(&channel->out.lock);
  return filled > 0;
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
    eddy__waiter_wake(EDDY_CONTAINER(link, eddy__waiter, link));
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
      .in.lock = SYS_MUTEX_INIT,
      .out.lock = SYS_MUTEX_INIT,
  };
  eddy_list_init(&channel->senders);
  eddy_list_init(&channel->receivers);
  *made = channel;
  return 0;
}

eddy_channel *eddy_channel_retain(eddy_channel *channel) {
  eddy_check_alive(channel);
  atomic_fetch_add_explicit(&channel->references, 1, memory_order_relaxed);
  return channel;
}

void eddy_channel_release(eddy_channel *channel) {
  eddy_check_alive(channel);
  if (!channel || atomic_fetch_sub(&channel->references, 1) > 1)
    return;
  close_channel(channel, NULL);
  while (ring_count(channel))
    eddy_value_drop(ring_pop(channel));
  eddy_error_release(channel->error);
  free(channel->ring);
  free(channel);
}
