/* A broadcast, in libeddy-web: messages from any thread, for subscribers on every loop.
 *
 * All subscribers get the messages in the same order, each message once. A sender never waits:
 * a subscriber that falls too far behind is dropped instead. events.h and websocket.h pass a
 * broadcast on to clients. */
#ifndef EDDY_BROADCAST_H
#define EDDY_BROADCAST_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

typedef struct eddy_broadcast eddy_broadcast;

/* Borrowed bytes, which are UTF-8 text unless `binary`. */
typedef struct eddy_message {
  const char *data;
  size_t size;
  bool binary;
} eddy_message;

typedef struct eddy_broadcast_options {
  /* How many bytes a subscriber may be behind; default: 8 MiB. The size of the largest message so
   * far is added, so that no single one drops anybody. A loop that does not get round to its
   * subscribers may be four times as far behind, and then they are all dropped. */
  size_t backlog;
} eddy_broadcast_options;

/* Makes a broadcast for the caller to free. Any thread, with or without a loop. Fails with -ENOMEM.
 */
int eddy_broadcast_new(const eddy_broadcast_options *options, eddy_broadcast **broadcast);

/* Frees the broadcast, without waiting. Subscribers still get what was sent, and are then dropped.
 * Any thread, before or after their loops have ended. NULL is allowed. */
void eddy_broadcast_free(eddy_broadcast *broadcast);

/* Sends one copy of `message` for all subscribers to share. It never waits, and calls none of them
 * before it returns. Any thread. Fails, and sends to nobody, with -ENOMEM, or with -EILSEQ for text
 * that is not UTF-8. */
int eddy_broadcast_send(eddy_broadcast *broadcast, eddy_message message);

/* Receives, in order, all that was sent since its last call. It borrows the messages, each of which
 * has a NUL after it. It must not wait, but may send, subscribe and cancel.
 *
 * Returning a failure ends the subscription, and is not reported. A subscriber that queues messages
 * should do so if it still holds more than `backlog` bytes from earlier calls.
 *
 * A `count` of 0 is a last call: the broadcast has dropped the subscriber, because its whole loop
 * was too far behind, or has been freed. */
typedef int eddy_subscriber(const eddy_message *messages, size_t count, size_t backlog, void *data);

/* Has this loop call `deliver`, in the present scope, with each message that is sent after this
 * returns, and none that was sent before. Once cancelled, by id or with its scope, it is not called
 * again. Returns an id for eddy_cancel() and eddy_unref(). Fails with -ENOMEM or -ECANCELED. */
eddy_id eddy_broadcast_subscribe(eddy_broadcast *broadcast, eddy_subscriber *deliver, void *data);
#define eddy_broadcast_subscribe(...) EDDY_SITED(eddy_broadcast_subscribe, __VA_ARGS__)

EDDY_END_DECLS

#endif
