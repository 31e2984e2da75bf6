/* Channels between threads, and the handle behind a MessagePort. The handle's onready() is called
 * once for each message that it can receive, and once when the other end has closed. */
#include "worker.h"

#include <eddy/port.h>
#include <pthread.h>
#include <stdlib.h>

/* So that a flood of messages leaves time for timers and I/O. */
enum { MOST_IN_A_TURN = 1000 };

typedef struct channel channel;
typedef struct receiver receiver;

struct channel_end {
  channel *channel;
  size_t holders, queued;
  eddy_link messages;
  receiver *receiver; /* NULL while the end has no handle */
};

struct channel {
  pthread_mutex_t lock; /* guards all here and in the receivers */
  size_t references;    /* one for each holder and each receiver */
  channel_end ends[2];
};

/* Ties an end to a handle. It outlasts the handle until its posts have run. */
struct receiver {
  channel_end *end;
  js_handle *handle; /* NULL once closed; only its own thread uses it */
  eddy_port *loop;
  size_t posted;
  bool started;
};

typedef struct port {
  js_handle handle;
  receiver *receiver;
  eddy_id id;
} port;

static const js_handle_type PORT;

static channel_end *peer_of(channel_end *end) {
  return &end->channel->ends[end == end->channel->ends];
}

static void lock(const channel_end *end) { pthread_mutex_lock(&end->channel->lock); }

static void unlock(const channel_end *end) {
  channel *shared = end->channel;
  bool unused = shared->references == 0;
  pthread_mutex_unlock(&shared->lock);
  if (unused) {
    pthread_mutex_destroy(&shared->lock);
    free(shared);
  }
}

static int deliver(void *data);

/* With the lock held. */
static void notify(channel_end *end) {
  receiver *target = end->receiver;
  if (!target || (!target->started && end->queued > 0))
    return;
  size_t due = end->queued + (peer_of(end)->holders == 0);
  while (target->posted < due && target->posted < MOST_IN_A_TURN &&
         eddy_post(target->loop, deliver, target) == 0)
    target->posted++;
}

/* With the lock held. */
static void free_if_done(receiver *self) {
  if (self->handle || self->posted > 0)
    return;
  self->end->channel->references--;
  free(self);
}

static int deliver(void *data) {
  receiver *self = data;
  channel_end *end = self->end;
  if (self->handle)
    eddy__js_handle_emit(self->handle, "onready", 0, NULL);
  lock(end);
  self->posted--;
  notify(end);
  free_if_done(self);
  unlock(end);
  return 0;
}

channel_end *eddy__js_end_retain(channel_end *end) {
  lock(end);
  end->holders++;
  end->channel->references++;
  unlock(end);
  return end;
}

/* With the lock held. */
static thread_message *pop(channel_end *end) {
  if (end->queued == 0)
    return NULL;
  end->queued--;
  return EDDY_CONTAINER(eddy_list_pop(&end->messages), thread_message, link);
}

void eddy__js_end_abandon(channel_end *end, eddy_link *unread) {
  lock(end);
  if (--end->holders == 0) {
    notify(peer_of(end));
    eddy_list_splice(unread, &end->messages);
    end->queued = 0;
  }
  end->channel->references--;
  unlock(end);
}

/* A message may hold the other end, so it is freed without the lock. */
void eddy__js_end_release(channel_end *end) {
  eddy_link unread;
  eddy_list_init(&unread);
  eddy__js_end_abandon(end, &unread);
  eddy__js_messages_free(&unread);
}

static void close_port(js_handle *handle) {
  receiver *own = ((port *)handle)->receiver;
  if (!own)
    return;
  channel_end *end = own->end;
  lock(end);
  eddy_port_release(own->loop);
  end->receiver = NULL;
  own->handle = NULL;
  free_if_done(own);
  unlock(end);
  eddy__js_end_release(end);
}

JSValue eddy__js_port_new(JSContext *ctx, channel_end *end) {
  eddy__js_mark_site(ctx);
  port *added = eddy__js_handle_new(ctx, &PORT);
  receiver *own = added ? calloc(1, sizeof *own) : NULL;
  if (!own || (added->id = eddy_port_open(&own->loop)) < 0) {
    free(own);
    eddy__js_end_release(end);
    if (!added)
      return JS_EXCEPTION;
    JS_FreeValue(ctx, added->handle.object);
    return JS_ThrowOutOfMemory(ctx);
  }
  eddy_unref(added->id);
  own->end = end;
  own->handle = &added->handle;
  lock(end);
  added->receiver = end->receiver = own;
  end->channel->references++;
  notify(end);
  unlock(end);
  return added->handle.object;
}

channel_end *eddy__js_port_take(JSContext *ctx, JSValueConst object) {
  port *own = eddy__js_handle_get(ctx, object, &PORT);
  if (!own)
    return NULL;
  channel_end *end = eddy__js_end_retain(own->receiver->end);
  eddy__js_handle_close(&own->handle);
  return end;
}

void eddy__js_end_send(channel_end *end, thread_message *message) {
  channel_end *target = peer_of(end);
  lock(target);
  bool open = target->holders > 0;
  if (open) {
    eddy_list_push(&target->messages, &message->link);
    target->queued++;
    notify(target);
  }
  unlock(target);
  if (!open)
    eddy__js_message_free(message);
}

/* post(parts, kinds) drops the message if the other end has closed. */
JS_FUNCTION(post) {
  thread_message *message = eddy__js_message_new(ctx, argv[0], argv[1]);
  if (!message)
    return JS_EXCEPTION;
  port *own = eddy__js_handle_get(ctx, self, &PORT);
  if (own)
    eddy__js_end_send(own->receiver->end, message);
  else
    eddy__js_message_free(message);
  return own ? JS_UNDEFINED : JS_EXCEPTION;
}

/* receive(evenIfStopped) returns a message's parts, undefined, or null if none can ever come. */
JS_FUNCTION(receive) {
  port *own = eddy__js_handle_get(ctx, self, &PORT);
  if (!own)
    return JS_EXCEPTION;
  channel_end *end = own->receiver->end;
  lock(end);
  bool ended = end->queued == 0 && peer_of(end)->holders == 0;
  thread_message *message = own->receiver->started || JS_ToBool(ctx, argv[0]) ? pop(end) : NULL;
  notify(end);
  unlock(end);
  return message ? eddy__js_message_open(ctx, message) : ended ? JS_NULL : JS_UNDEFINED;
}

JS_FUNCTION(set_started) {
  port *own = eddy__js_handle_get(ctx, self, &PORT);
  if (!own)
    return JS_EXCEPTION;
  channel_end *end = own->receiver->end;
  lock(end);
  own->receiver->started = JS_ToBool(ctx, argv[0]);
  notify(end);
  unlock(end);
  return JS_UNDEFINED;
}

JS_FUNCTION(set_referenced) {
  const port *own = eddy__js_handle_get(ctx, self, &PORT);
  if (own)
    (JS_ToBool(ctx, argv[0]) ? eddy_ref : eddy_unref)(own->id);
  return own ? JS_UNDEFINED : JS_EXCEPTION;
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("post", 2, post),
    JS_CFUNC_DEF("receive", 1, receive),
    JS_CFUNC_DEF("setStarted", 1, set_started),
    JS_CFUNC_DEF("setReferenced", 1, set_referenced),
};
static const js_handle_type PORT = {"MessagePort", sizeof(port), METHODS, JS_COUNT(METHODS),
                                    .close = close_port};

JSValue eddy__js_channel(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  thread_message *pair = calloc(1, sizeof *pair + 2 * sizeof *pair->parts);
  channel *added = pair ? calloc(1, sizeof *added) : NULL;
  if (!added) {
    free(pair);
    return JS_ThrowOutOfMemory(ctx);
  }
  pthread_mutex_init(&added->lock, NULL);
  for (channel_end *end = added->ends; end < added->ends + 2; end++) {
    end->channel = added;
    eddy_list_init(&end->messages);
    pair->parts[pair->count++] = (struct message_part){'p', .pointer = eddy__js_end_retain(end)};
  }
  return eddy__js_message_open(ctx, pair);
}
