/* The broadcast. A message is copied once, and shared: see messages.h.
 *
 * The subscribers of one loop form an *audience*. A sender takes the broadcast's lock, adds the
 * message to each audience's queue, and posts to those that were not awake. So a send costs a
 * little for each loop and nothing for each subscriber, and the lock settles the one order. The
 * loop takes its whole queue as a batch, and lends that to each subscriber in turn, with no lock.
 *
 * Messages are numbered as they are sent, and a subscriber knows the number that it needs next. One
 * that joined in the middle of a batch skips the start. A sender that finds a queue too long throws
 * it away. That leaves a gap in the numbers, and a subscriber that meets a gap is dropped.
 *
 * Lifetimes:
 * - A subscriber is a runnable that is never scheduled: its audience runs it.
 * - An audience leaves the broadcast with its last subscriber, so a loop that has ended has none.
 *   It is freed once no post to it is under way, and it is not delivering.
 * - A broadcast is freed when its owner and all of its audiences have let go.
 *
 * The lock is never held while a subscriber runs. */
#include "broadcast.h"

#include "messages.h"
#include "utf8.h"

#include <assert.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/runnable.h>
#include <eddy/port.h>
#include <eddy/scope.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

enum { DEFAULT_BACKLOG = 8 << 20 };

/* A loop's queue is held once for all of its subscribers, and losing it costs them all. */
enum { BACKLOGS_FOR_A_LOOP = 4 };

struct eddy_broadcast {
  size_t backlog;
  pthread_mutex_t lock; /* guards all below */
  eddy_link audiences;
  uint64_t sent;
  eddy_message latest; /* kept, for the next to be chained to */
  size_t largest;
  bool freed; /* by its owner */
};

typedef struct {
  /* Guarded by the broadcast's lock. */
  eddy_link link;
  message_list queue; /* the latest messages that were sent */
  bool awake;         /* a post is under way, which will take the queue */

  eddy_loop *loop;
  eddy_port *port;
  eddy_id port_id;
  /* For the loop alone. */
  eddy_broadcast *broadcast; /* NULL once it has left */
  eddy_link subscribers;
  size_t size;
  const struct delivery *delivery; /* the one in progress */
} audience;

typedef struct delivery {
  message_list batch;
  uint64_t end; /* the number after that of its last message */
  size_t backlog;
  bool last;
} delivery;

typedef struct {
  eddy_runnable runnable;
  eddy_link link;
  audience *audience;
  eddy_subscriber *deliver;
  void *data;
  uint64_t next; /* the number of the message that it needs */
  bool running;
} subscriber;

static void lock(eddy_broadcast *self) { pthread_mutex_lock(&EDDY_ALIVE(self)->lock); }

static void unlock(eddy_broadcast *self) { pthread_mutex_unlock(&self->lock); }

static void unlock_or_free(eddy_broadcast *self) {
  bool unused = self->freed && eddy_list_empty(&self->audiences);
  unlock(self);
  if (!unused)
    return;
  if (self->latest.data)
    eddy__message_release(self->latest);
  pthread_mutex_destroy(&self->lock);
  free(self);
}

static audience *audience_of(eddy_link *link) { return EDDY_CONTAINER(link, audience, link); }

/* Takes an audience that has no subscriber out of its broadcast. */
static void leave(audience *self) {
  eddy_broadcast *broadcast = self->broadcast;
  assert(self->size == 0 && !self->delivery);
  self->broadcast = NULL;
  lock(broadcast);
  eddy_list_remove(&self->link);
  unlock_or_free(broadcast);
  eddy__messages_free(&self->queue);
  eddy_ref(self->port_id); /* so that the loop sees the port to its end */
  eddy_port_release(self->port);
  if (!self->awake)
    free(self);
}

static void end_subscription(subscriber *self) {
  audience *its = self->audience;
  eddy_list_remove(&self->link);
  if (--its->size == 0 && !its->delivery)
    leave(its);
  eddy_runnable_close(&self->runnable);
  free(self);
}

static void cancel_subscriber(eddy_runnable *runnable) {
  subscriber *self = (subscriber *)runnable;
  if (!self->running)
    end_subscription(self);
}

/* Returns whether the subscription goes on. */
static bool call(subscriber *self, const eddy_message *messages, size_t count) {
  self->running = true;
  int status = self->deliver(messages, count, self->audience->delivery->backlog, self->data);
  self->running = false;
  return status >= 0 && !self->runnable.cancelled;
}

static int run_subscriber(eddy_runnable *runnable) {
  subscriber *self = (subscriber *)runnable;
  const delivery *present = self->audience->delivery;
  const message_list *batch = &present->batch;
  assert(self->next <= present->end);
  uint64_t due = present->end - self->next;
  bool missed = due > batch->count, goes_on = true;
  if (due > 0 && !missed) {
    self->next = present->end;
    goes_on = call(self, batch->messages + (batch->count - due), due);
  }
  if (goes_on && (missed || present->last)) {
    call(self, NULL, 0);
    goes_on = false;
  }
  if (!goes_on)
    end_subscription(self);
  return 0;
}

static const eddy_runnable_type subscriber_type = {
    .name = "subscription", .run = run_subscriber, .cancel = cancel_subscriber};

/* With the lock held. */
static size_t allowance(const eddy_broadcast *self) { return self->backlog + self->largest; }

static delivery take_queue(audience *self) {
  eddy_broadcast *broadcast = self->broadcast;
  lock(broadcast);
  assert(self->awake);
  delivery taken = {self->queue, broadcast->sent, allowance(broadcast), .last = broadcast->freed};
  self->queue = (message_list){0};
  self->awake = false;
  unlock(broadcast);
  return taken;
}

static void end_delivery(audience *self, delivery *done) {
  self->delivery = NULL;
  eddy__messages_free(&done->batch);
  if (self->size == 0)
    leave(self);
}

static int deliver_queue(void *data) {
  audience *self = data;
  if (!self->broadcast) {
    free(self);
    return 0;
  }
  delivery present = take_queue(self);
  self->delivery = &present;
  /* A subscriber may end any other, so no place in the list is kept across a call. One that is
   * added meanwhile needs none of this batch. */
  eddy_link unserved;
  eddy_list_init(&unserved);
  eddy_list_splice(&unserved, &self->subscribers);
  for (eddy_link *link; (link = eddy_list_pop(&unserved));) {
    eddy_list_push(&self->subscribers, link);
    eddy_runnable_run(&EDDY_CONTAINER(link, subscriber, link)->runnable, EDDY_PHASE_POLL);
  }
  end_delivery(self, &present);
  return 0;
}

/* With the lock held. A port that nothing cancels always takes a post if it has no other. */
static void wake(audience *self) {
  if (!self->awake)
    self->awake = eddy_post(self->port, deliver_queue, self) == 0;
}

int eddy_broadcast_new(const eddy_broadcast_options *options, eddy_broadcast **broadcast) {
  eddy_broadcast *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  size_t backlog = options && options->backlog ? options->backlog : DEFAULT_BACKLOG;
  *self = (eddy_broadcast){.backlog = MIN(backlog, SIZE_MAX / 2), /* leaves room for a message */
                           .lock = PTHREAD_MUTEX_INITIALIZER};
  eddy_list_init(&self->audiences);
  *broadcast = self;
  return 0;
}

void eddy_broadcast_free(eddy_broadcast *self) {
  if (!self)
    return;
  lock(self);
  self->freed = true;
  EDDY_LIST_EACH (link, &self->audiences)
    wake(audience_of(link));
  unlock_or_free(self);
}

/* With the lock held. Room is made everywhere first, so that all get the message or none does. */
static int enqueue(eddy_broadcast *self, eddy_message message) {
  EDDY_LIST_EACH (link, &self->audiences)
    if (eddy__messages_reserve(&audience_of(link)->queue, 1) < 0)
      return -ENOMEM;
  self->sent++;
  if (!eddy_list_empty(&self->audiences))
    eddy__message_chain(&self->latest, message);
  self->largest = MAX(self->largest, message.size);
  EDDY_LIST_EACH (link, &self->audiences) {
    message_list *queue = &audience_of(link)->queue;
    if (queue->cost / BACKLOGS_FOR_A_LOOP > allowance(self))
      eddy__messages_clear(queue);
    eddy__messages_add(queue, message);
    wake(audience_of(link));
  }
  return 0;
}

int eddy_broadcast_send(eddy_broadcast *self, eddy_message message) {
  if (!message.binary && !eddy__is_utf8(message.data, message.size))
    return eddy_fail(-EILSEQ, "a text message is not UTF-8");
  EDDY_TRY(eddy__message_share(&message));
  lock(self);
  int status = enqueue(self, message);
  unlock(self);
  eddy__message_release(message);
  return status;
}

/* Only this thread adds or removes the audience of its loop, so the answer stays true. */
static audience *find_audience(eddy_broadcast *self) {
  audience *found = NULL;
  lock(self);
  EDDY_LIST_EACH (link, &self->audiences)
    if (audience_of(link)->loop == eddy_loop_current())
      found = audience_of(link);
  unlock(self);
  return found;
}

static int add_audience(eddy_broadcast *broadcast, audience **added) {
  audience *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (audience){.broadcast = broadcast, .loop = eddy_loop_current()};
  /* The port serves subscribers of many scopes, and it is they that keep the loop alive. */
  eddy_context *callers = eddy_context_enter(eddy_context_background());
  eddy_id id = self->port_id = eddy_port_open(&self->port);
  eddy_context_enter(callers);
  if (id < 0) {
    free(self);
    return (int)id;
  }
  eddy_unref(id);
  eddy_runnable_find(id)->internal = true;
  eddy_list_init(&self->subscribers);
  lock(broadcast);
  eddy_list_push(&broadcast->audiences, &self->link);
  unlock(broadcast);
  *added = self;
  return 0;
}

static uint64_t count_sent(eddy_broadcast *self) {
  lock(self);
  uint64_t sent = self->sent;
  unlock(self);
  return sent;
}

eddy_id(eddy_broadcast_subscribe)(eddy_broadcast *broadcast, eddy_subscriber *deliver, void *data) {
  eddy_context *context = eddy_context_current();
  if (!context)
    return eddy_fail(-EPERM, "this thread has no loop");
  if (context->cancelled)
    return -ECANCELED;
  subscriber *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  audience *its = find_audience(broadcast);
  int status = its ? 0 : add_audience(broadcast, &its);
  if (status < 0) {
    free(self);
    return status;
  }
  *self = (subscriber){
      .audience = its, .deliver = deliver, .data = data, .next = count_sent(broadcast)};
  eddy_list_push(&its->subscribers, &self->link);
  its->size++;
  eddy_runnable_open(&self->runnable, &subscriber_type, context);
  eddy_id id = eddy_runnable_id(&self->runnable);
  if (id < 0)
    end_subscription(self);
  return id;
}

static int copy_queue(const audience *self, delivery *copy) {
  eddy_broadcast *broadcast = self->broadcast;
  lock(broadcast);
  *copy = (delivery){.end = broadcast->sent, .backlog = allowance(broadcast)};
  int status = eddy__messages_reserve(&copy->batch, self->queue.count);
  for (size_t i = 0; i < self->queue.count && status == 0; i++)
    eddy__messages_add(&copy->batch, self->queue.messages[i]);
  unlock(broadcast);
  return status;
}

/* The others of its audience wait for their post. Serving them all for each one that finishes would
 * take quadratic time while another thread sends. */
int eddy__broadcast_finish(eddy_id subscription) {
  subscriber *self = (subscriber *)eddy_runnable_find(subscription);
  if (!self)
    return 0;
  audience *its = self->audience;
  assert(self->runnable.type == &subscriber_type && !its->delivery);
  delivery rest;
  int status = copy_queue(its, &rest);
  its->delivery = &rest;
  if (status == 0)
    eddy_runnable_run(&self->runnable, EDDY_PHASE_POLL);
  eddy_cancel(subscription);
  end_delivery(its, &rest);
  return status;
}
