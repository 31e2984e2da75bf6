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
  unsigned close_looks;   /* such reads in a row that found it only a little further on */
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

/* An operation that waits in one or more channels. Whoever claims it decides its outcome. */
typedef struct eddy__wait {
  eddy_op op;
  void (*complete)(eddy__waiter *chosen); /* called on the operation's own thread */
  eddy_port *port;                        /* set if another thread may claim it */
  atomic_bool claimed;
} eddy__wait;

/* A wait's place in one channel's line. */
struct eddy__waiter {
  eddy_link link;
  eddy__wait *wait;
  eddy_value *value;
  eddy_channel *guard; /* the channel, retained, if leaving the line needs its lock */
  int result;          /* as the task form would return it */
  eddy_error *error;   /* if that is a failure */
};

/* What a transfer leaves to do once no lock is held. */
typedef struct eddy__sequel {
  eddy__waiter *woken;
  eddy_value displaced;
} eddy__sequel;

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
int eddy__channel_put(eddy_channel *channel, eddy_value *value, eddy__sequel *sequel);
int eddy__channel_get(eddy_channel *channel, eddy_value *value, eddy__sequel *sequel);

/* Completes a claimed waiter's operation, on its own thread. No lock may be held. */
void eddy__waiter_wake(eddy__waiter *waiter);

static inline void eddy__sequel_run(const eddy__sequel *sequel) {
  if (sequel->woken)
    eddy__waiter_wake(sequel->woken);
  eddy_value_drop(sequel->displaced);
}

/* For a cross-thread channel, with no lock held: these move a value into or out of the buffer if
 * that concerns only one end, and say whether they did. */
bool eddy__channel_stream_in(eddy_channel *channel, eddy_value *value);
bool eddy__channel_stream_out(eddy_channel *channel, eddy_value *value);

/* Sends or receives as those four do, and takes only the locks that it needs. */
int eddy__channel_move(eddy_channel *channel, eddy_value *value, bool sending,
                       eddy__sequel *sequel);

/* Lets other threads claim and wake `wait`. Fails with -ENOMEM. */
int eddy__wait_open_port(eddy__wait *wait);

/* True for the first caller alone. */
bool eddy__wait_claim(eddy__wait *wait);

/* The cancel function of every operation that begins with an eddy__wait. */
void eddy__wait_cancel(eddy_op *op);

/* With the lock held, puts `waiter` at the end of `line`, one of the channel's two. */
void eddy__waiter_join(eddy__waiter *waiter, eddy_channel *channel, eddy_link *line);

/* Undoes eddy__waiter_join(), if that was called. */
void eddy__waiter_leave(eddy__waiter *waiter);

#endif
