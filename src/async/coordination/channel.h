/* The inside of a channel, which its own operations share with select. */
#ifndef EDDY_ASYNC_COORDINATION_CHANNEL_H
#define EDDY_ASYNC_COORDINATION_CHANNEL_H

#include "loop/private.h"
#include "sys/threads.h"

#include <eddy/channel.h>
#include <eddy/loop.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/port.h>
#include <stdatomic.h>

/* One end of the buffer. Each has its own lock and cache line, so that a sending and a receiving
 * thread do not meet while the buffer is neither full nor empty. */
typedef struct eddy__channel_end {
  char padding[64];
  sys_mutex lock;         /* used only if the channel is cross-thread */
  atomic_size_t position; /* how many values have passed this end */
  size_t other_position;  /* of the other end, when it was last read */
  unsigned small_gains;   /* how many such reads in a row found it barely further on */
} eddy__channel_end;

/* Changing anything outside the ends takes both locks, so either is enough for reading it. */
struct eddy_channel {
  eddy_loop *loop; /* NULL if it is cross-thread */
  eddy_link senders, receivers;
  eddy_value *ring;
  size_t ring_size; /* 0 or a power of two */
  size_t capacity;
  bool conflate;
  bool closed;
  eddy_error *error;
  atomic_size_t references;
  eddy__channel_end in, out;
};

typedef struct eddy__waiter eddy__waiter;

/* An operation that waits in one or more channels. Several may try to end it, even on different
 * threads. The first to set `decided` does, and the others leave it alone. */
typedef struct eddy__wait {
  eddy_op op;
  void (*complete)(eddy__waiter *chosen); /* called on the operation's own thread */
  eddy_port *port;                        /* set if another thread may decide it */
  atomic_bool decided;
} eddy__wait;

/* A wait's entry in one channel's list of senders or receivers. */
struct eddy__waiter {
  eddy_link link;
  eddy__wait *wait;
  eddy_value *value;
  eddy_channel *retained; /* the channel, if it is cross-thread: leaving the list needs its lock */
  int result;             /* as the task form would return it */
  eddy_error *error;      /* if that is a failure */
};

/* What a transfer must not do under the lock, because it could come back to the channel or take
 * long: waking the other party, and dropping a value that conflation has pushed out. */
typedef struct eddy__after_unlock {
  eddy__waiter *woken;
  eddy_value displaced;
} eddy__after_unlock;

static inline bool eddy__channel_is_cross_thread(const eddy_channel *channel) {
  eddy_check_alive(channel);
  return !channel->loop;
}

/* Fails with -EPERM unless this thread may use the channel. */
static inline int eddy__channel_check(const eddy_channel *channel) {
  return eddy__channel_is_cross_thread(channel) ? 0 : eddy__loop_check(channel->loop);
}

static inline void eddy__channel_lock(eddy_channel *channel) {
  if (eddy__channel_is_cross_thread(channel)) {
    eddy__sys_lock(&channel->in.lock);
    eddy__sys_lock(&channel->out.lock);
  }
}

static inline void eddy__channel_unlock(eddy_channel *channel) {
  if (eddy__channel_is_cross_thread(channel)) {
    eddy__sys_unlock(&channel->out.lock);
    eddy__sys_unlock(&channel->in.lock);
  }
}

/* What the next two return if the caller would have to wait. It is no errno value, because a
 * channel can be closed with any of those. */
#define EDDY__NOT_READY 2

/* With the lock held, these send or receive without waiting, and return as the task forms do.
 * A value that is sent is moved out of `value`. */
int eddy__channel_put(eddy_channel *channel, eddy_value *value, eddy__after_unlock *after);
int eddy__channel_get(eddy_channel *channel, eddy_value *value, eddy__after_unlock *after);

/* Completes the operation of a chosen waiter, on that operation's thread. No lock may be held. */
void eddy__waiter_wake(eddy__waiter *waiter);

static inline void eddy__after_unlock_run(const eddy__after_unlock *after) {
  if (after->woken)
    eddy__waiter_wake(after->woken);
  eddy_value_drop(after->displaced);
}

/* The fast path of a cross-thread channel, which locks only one end. Call it with no lock held. It
 * moves a value into or out of the buffer if nobody waits and the buffer need not grow, and says
 * whether it did. */
bool eddy__channel_put_fast(eddy_channel *channel, eddy_value *value);
bool eddy__channel_get_fast(eddy_channel *channel, eddy_value *value);

/* Sends or receives as those four do, and takes only the locks that it needs. */
int eddy__channel_move(eddy_channel *channel, eddy_value *value, bool sending,
                       eddy__after_unlock *after);

/* Lets other threads decide and wake `wait`. Fails with -ENOMEM. */
int eddy__wait_open_port(eddy__wait *wait);

/* Returns true to the first caller alone, who must then complete the operation. */
bool eddy__wait_decide(eddy__wait *wait);

/* The cancel function of every operation that begins with an eddy__wait. */
void eddy__wait_cancel(eddy_op *op);

/* With the lock held, appends `waiter` to `waiters`, the channel's senders or its receivers. */
void eddy__waiter_enqueue(eddy__waiter *waiter, eddy_channel *channel, eddy_link *waiters);

/* Undoes eddy__waiter_enqueue(), if that was called. */
void eddy__waiter_dequeue(eddy__waiter *waiter);

#endif
