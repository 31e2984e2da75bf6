/* A channel: a ring buffer, a list of waiting senders, and a list of waiting receivers.
 *
 * A send gives its value to the first waiting receiver, or else to the buffer, or else waits. A
 * receive takes the oldest value, and the first waiting sender refills the buffer. So a receiver
 * starts to wait only while the buffer is empty, and a sender only while it is full. The buffer
 * grows on demand, and never holds more than the capacity. Closing is final: it ends every wait,
 * and later receivers get what is left in the buffer.
 *
 * A wait goes through these states:
 *
 *     waiting --> decided --> completed --> finished
 *
 * A peer, a close, a cancellation or a select's timeout may each try to decide it, and only the
 * first does. A peer moves the value under the same lock, so a value is never both delivered and
 * reported as cancelled. The operation is then completed on its own thread, through a port if the
 * channel is cross-thread. A decided wait stays in other channels' lists until it finishes, and is
 * skipped there. */
#include "channel.h"

#include <eddy/stats.h>
#include <stdlib.h>

enum { FIRST_RING_SIZE = 8, FETCH_AHEAD = 24 };

/* ---- Waiters ---- */

int eddy__wait_open_port(eddy__wait *wait) {
  /* The wake-up must arrive even if the waiter's scope is cancelled after the wait was decided. */
  eddy_context *outer = eddy_context_enter(eddy_context_background());
  eddy_id id = eddy_port_open(&wait->port);
  eddy_context_enter(outer);
  return id < 0 ? (int)id : 0;
}

bool eddy__wait_decide(eddy__wait *wait) {
  if (wait->port)
    return !atomic_exchange(&wait->decided, true);
  bool decided = atomic_load_explicit(&wait->decided, memory_order_relaxed);
  atomic_store_explicit(&wait->decided, true, memory_order_relaxed);
  return !decided;
}

void eddy__wait_cancel(eddy_op *op) {
  if (eddy__wait_decide((eddy__wait *)op))
    eddy_op_complete(op, -ECANCELED);
}

void eddy__waiter_enqueue(eddy__waiter *waiter, eddy_channel *channel, eddy_link *waiters) {
  if (eddy__channel_is_cross_thread(channel))
    waiter->retained = eddy_channel_retain(channel);
  assert(!channel->closed);
  eddy_list_push(waiters, &waiter->link);
}

void eddy__waiter_dequeue(eddy__waiter *waiter) {
  if (waiter->retained) {
    eddy__channel_lock(waiter->retained);
    eddy_list_remove(&waiter->link);
    eddy__channel_unlock(waiter->retained);
    eddy_channel_release(waiter->retained);
  } else if (waiter->link.next) {
    eddy_list_remove(&waiter->link);
  }
}

/* Removes and returns the first waiter whose wait it can still decide, or NULL. */
static eddy__waiter *choose_first(eddy_link *waiters) {
  for (eddy_link *link; (link = eddy_list_pop(waiters));) {
    eddy__waiter *waiter = EDDY_CONTAINER(link, eddy__waiter, link);
    if (eddy__wait_decide(waiter->wait))
      return waiter;
  }
  return NULL;
}

static int complete_wait(void *data) {
  eddy__waiter *waiter = data;
  assert(waiter->wait->decided);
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
  assert(ring_count(channel) < MIN(channel->capacity, channel->ring_size));
  channel->ring[at & (channel->ring_size - 1)] = value;
  atomic_store_explicit(&channel->in.position, at + 1, memory_order_release);
}

static eddy_value ring_pop(eddy_channel *channel) {
  size_t at = position(&channel->out);
  assert(ring_count(channel) > 0);
  eddy_value value = channel->ring[at & (channel->ring_size - 1)];
  atomic_store_explicit(&channel->out.position, at + 1, memory_order_release);
  return value;
}

static size_t ring_room(const eddy_channel *channel) {
  return MIN(channel->capacity, channel->ring_size);
}

/* Each read takes a cache line from the other thread. An end that follows right behind the other
 * reads for every value, and slows both for good. So after a few small gains in a row it spins
 * briefly, to let the other get ahead. */
static void read_other_position(eddy__channel_end *end, const eddy__channel_end *other,
                                size_t room) {
  enum { MOST_SMALL_GAINS = 3, GOOD_GAIN = 32 };
  if (end->small_gains == MOST_SMALL_GAINS) {
    end->small_gains = 0;
    for (eddy_time until = eddy_real_now() + EDDY_US(2); eddy_real_now() < until;)
      continue;
  }
  size_t now = position(other), gain = now - end->other_position;
  end->small_gains = gain && gain < MIN(room / GOOD_GAIN, GOOD_GAIN) ? end->small_gains + 1 : 0;
  end->other_position = now;
}

/* Returns how far `end` may advance without getting more than `lead` ahead of `other`. Reads the
 * other end's cache line only when what it last saw there is not enough. */
static inline size_t available(const eddy_channel *channel, eddy__channel_end *end,
                               const eddy__channel_end *other, size_t lead) {
  size_t at = position(end);
  if (at >= end->other_position + lead)
    read_other_position(end, other, ring_room(channel));
  return end->other_position + lead - at;
}

/* The coming slots are in the other thread's cache, so the fast path prefetches them. */
static const eddy_value *slot_ahead(const eddy_channel *channel, const eddy__channel_end *end) {
  return &channel->ring[(position(end) + FETCH_AHEAD) & (channel->ring_size - 1)];
}

/* ---- Transfers ---- */

static eddy_error *closed_error(const eddy_channel *channel) {
  return eddy_error_new(-EPIPE, eddy_error_retain(channel->error), "the channel is closed");
}

int eddy__channel_put(eddy_channel *channel, eddy_value *value, eddy__after_unlock *after) {
  if (channel->closed)
    return eddy_rethrow(closed_error(channel));
  eddy_value_park(*value);
  eddy__waiter *receiver = choose_first(&channel->receivers);
  if (receiver) {
    assert(ring_count(channel) == 0);
    *receiver->value = eddy_value_take(value);
    receiver->result = 1;
    after->woken = receiver;
    return 0;
  }
  if (ring_count(channel) == channel->capacity) {
    if (!channel->conflate)
      return EDDY__NOT_READY;
    after->displaced = ring_pop(channel);
  }
  if (ring_count(channel) == channel->ring_size && ring_grow(channel) < 0)
    return -ENOMEM;
  ring_push(channel, eddy_value_take(value));
  return 0;
}

int eddy__channel_get(eddy_channel *channel, eddy_value *value, eddy__after_unlock *after) {
  eddy__waiter *sender = choose_first(&channel->senders);
  assert(!sender || ring_count(channel) == channel->capacity);
  after->woken = sender;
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

bool eddy__channel_put_fast(eddy_channel *channel, eddy_value *value) {
  eddy_value_park(*value);
  eddy__sys_lock(&channel->in.lock);
  bool open = !channel->closed && eddy_list_empty(&channel->receivers);
  size_t vacant = open ? available(channel, &channel->in, &channel->out, ring_room(channel)) : 0;
  if (vacant > FETCH_AHEAD)
    __builtin_prefetch(slot_ahead(channel, &channel->in), 1);
  if (vacant)
    ring_push(channel, eddy_value_take(value));
  eddy__sys_unlock(&channel->in.lock);
  return vacant > 0;
}

bool eddy__channel_get_fast(eddy_channel *channel, eddy_value *value) {
  eddy__sys_lock(&channel->out.lock);
  bool open = eddy_list_empty(&channel->senders);
  size_t filled = open ? available(channel, &channel->out, &channel->in, 0) : 0;
  if (filled > FETCH_AHEAD)
    __builtin_prefetch(slot_ahead(channel, &channel->out));
  if (filled)
    *value = ring_pop(channel);
  eddy__sys_unlock(&channel->out.lock);
  return filled > 0;
}

/* Decides every wait in `waiters`, to end with `error`, and moves it to `woken`. Takes over
 * `error`, which may be NULL. */
static void choose_all(eddy_link *waiters, eddy_error *error, eddy_link *woken) {
  for (eddy__waiter *waiter; (waiter = choose_first(waiters));) {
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
    choose_all(&channel->receivers, eddy_error_retain(error), &woken);
    if (!eddy_list_empty(&channel->senders))
      choose_all(&channel->senders, closed_error(channel), &woken);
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
