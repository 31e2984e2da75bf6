/* Channels: queues of values between tasks, callbacks or threads.
 *
 *     eddy_value message;
 *     int more;
 *     while ((more = eddy_channel_receive(messages, &message)) > 0)
 *       handle(message);
 *     return more;
 *
 * Waiters are served in the order they came. Each value is received once or dropped once: a send
 * that fails delivered nothing, and a receive that fails took nothing. */
#ifndef EDDY_CHANNEL_H
#define EDDY_CHANNEL_H

#include <eddy/error.h>

EDDY_BEGIN_DECLS

typedef struct eddy_channel eddy_channel;

#define EDDY_UNLIMITED SIZE_MAX

typedef struct eddy_channel_options {
  /* How many values it holds before senders wait, or EDDY_UNLIMITED. With the default, 0, each
   * sender waits for a receiver. Memory is taken as the values come. */
  size_t capacity;
  /* Senders never wait: when the channel is full, the oldest value is dropped. The capacity is then
   * at least 1. */
  bool conflate;
  /* Any thread may use it, and a wait on it keeps its loop alive. The functions that do not wait
   * need no loop. Without this, other threads get -EPERM. */
  bool cross_thread;
} eddy_channel_options;

/* Makes a channel, with one reference for the caller. Fails with -ENOMEM. */
int eddy_channel_new(const eddy_channel_options *options, eddy_channel **channel);

/* Adds a reference and returns `channel`. */
eddy_channel *eddy_channel_retain(eddy_channel *channel);

/* Drops a reference. The last one closes the channel and drops the values in it. A wait on a
 * cross-thread channel counts as a reference. NULL is allowed. */
void eddy_channel_release(eddy_channel *channel);

/* Waits until a receiver or the buffer has `value`, which it takes over in every case.
 * Fails with -EPIPE if the channel is closed, -ECANCELED or -ENOMEM. */
int eddy_channel_send(eddy_channel *channel, eddy_value value);
#define eddy_channel_send(...) EDDY_SITED(eddy_channel_send, __VA_ARGS__)
eddy_id eddy_channel_send_cb(eddy_channel *channel, eddy_value value, eddy_callback *callback,
                             void *data);
#define eddy_channel_send_cb(...) EDDY_SITED(eddy_channel_send_cb, __VA_ARGS__)

/* Waits for a value. Returns 1 and a value that the caller owns. Once the channel is closed and
 * empty, returns 0 or the error that it was closed with. Also fails with -ECANCELED.
 * The callback form gets -ENODATA where this returns 0. */
int eddy_channel_receive(eddy_channel *channel, eddy_value *value);
#define eddy_channel_receive(...) EDDY_SITED(eddy_channel_receive, __VA_ARGS__)
eddy_id eddy_channel_receive_cb(eddy_channel *channel, eddy_callback *callback, void *data);
#define eddy_channel_receive_cb(...) EDDY_SITED(eddy_channel_receive_cb, __VA_ARGS__)

/* Like the two above, but fail with -EAGAIN instead of waiting, and need no task. Only after
 * -EAGAIN does the sender still own its value. */
int eddy_channel_try_send(eddy_channel *channel, eddy_value value);
int eddy_channel_try_receive(eddy_channel *channel, eddy_value *value);

/* Ends the channel. Waiting and later senders get -EPIPE, with `error` as the cause. Receivers get
 * the buffered values, and then `error`, or a plain end if that is NULL. Takes over `error`. Only
 * the first close counts. Fails with -EPERM on the wrong thread. */
int eddy_channel_close(eddy_channel *channel, eddy_error *error);

EDDY_END_DECLS

#endif
