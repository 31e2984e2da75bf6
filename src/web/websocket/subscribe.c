/* A WebSocket's subscriptions to broadcasts. Each belongs to the scope in which it was made, and
 * may end with that without a word to the socket. */
#include "../push/broadcast.h"
#include "socket.h"

#include <stdlib.h>

typedef struct subscription {
  struct subscription *next;
  eddy_id id;
} subscription;

static int deliver(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  eddy_websocket *self = data;
  assert(self->stage < SOCKET_CLOSING);
  if (count > 0 && self->outbox.cost <= backlog) {
    eddy__websocket_send_shared(self, messages, count);
    return 0;
  }
  if (count > 0)
    eddy__websocket_drop_queue(self);
  eddy__websocket_begin_close(self, EDDY_WEBSOCKET_POLICY_VIOLATION, "dropped from a broadcast");
  eddy__websocket_cancel_handler(self);
  return 0; /* the close has ended the subscription */
}

static eddy_id remove_subscription(subscription **place) {
  subscription *removed = *place;
  eddy_id id = removed->id;
  *place = removed->next;
  free(removed);
  return id;
}

static void forget_ended(eddy_websocket *self) {
  for (subscription **place = &self->subscriptions; *place;) {
    if (eddy_runnable_find((*place)->id))
      place = &(*place)->next;
    else
      remove_subscription(place);
  }
}

int(eddy_websocket_subscribe)(eddy_websocket *self, eddy_broadcast *broadcast) {
  EDDY_TRY(eddy__websocket_check_writable(self));
  forget_ended(self);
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

void eddy__websocket_finish_subscriptions(eddy_websocket *self) {
  while (self->subscriptions)
    if (eddy__broadcast_finish(remove_subscription(&self->subscriptions)) < 0)
      eddy__websocket_lose(self, -ENOMEM);
}

void eddy__websocket_unsubscribe(eddy_websocket *self) {
  while (self->subscriptions)
    eddy_cancel(remove_subscription(&self->subscriptions));
}
