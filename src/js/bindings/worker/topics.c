/* Messages to all who have subscribed to a name, on any thread. The list is for the whole process,
 * as BroadcastChannel and Atomics are. */
#include "worker.h"

#include <pthread.h>
#include <string.h>

typedef struct subscription {
  js_handle handle;
  eddy_link link;
  const char *topic;
  channel_end *end; /* what is published is sent from here */
  bool once, spent;
} subscription;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list, and `spent` */
static eddy_link subscriptions = {&subscriptions, &subscriptions};

static void unsubscribe(js_handle *handle) {
  subscription *self = (subscription *)handle;
  if (self->end) {
    pthread_mutex_lock(&lock);
    eddy_list_remove(&self->link);
    pthread_mutex_unlock(&lock);
    eddy__js_end_release(self->end);
  }
  JS_FreeCString(eddy__js_context(handle->js), self->topic);
}

static const js_handle_type SUBSCRIPTION = {"Subscription", sizeof(subscription),
                                            .close = unsubscribe};

JSValue eddy__js_subscribe(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  subscription *added = eddy__js_handle_new(ctx, &SUBSCRIPTION);
  if (!added)
    return JS_EXCEPTION;
  added->once = JS_ToBool(ctx, argv[2]);
  added->topic = JS_ToCString(ctx, argv[0]);
  added->end = added->topic ? eddy__js_port_take(ctx, argv[1]) : NULL;
  if (!added->end) {
    JS_FreeValue(ctx, added->handle.object);
    return JS_EXCEPTION;
  }
  pthread_mutex_lock(&lock);
  eddy_list_push(&subscriptions, &added->link);
  pthread_mutex_unlock(&lock);
  return added->handle.object;
}

JSValue eddy__js_publish(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  enum { TOPIC, PARTS, KINDS, MOST, SENDER };
  double most;
  const char *topic = JS_ToFloat64(ctx, &most, argv[MOST]) ? NULL : JS_ToCString(ctx, argv[TOPIC]);
  if (!topic)
    return JS_EXCEPTION;
  int reached = 0;
  bool failed = false;
  pthread_mutex_lock(&lock);
  for (eddy_link *at = subscriptions.next; at != &subscriptions && reached < most; at = at->next) {
    subscription *each = EDDY_CONTAINER(at, subscription, link);
    bool own = JS_IsObject(argv[SENDER]) &&
               JS_VALUE_GET_PTR(argv[SENDER]) == JS_VALUE_GET_PTR(each->handle.object);
    if (own || each->spent || strcmp(each->topic, topic) != 0)
      continue;
    thread_message *message = eddy__js_message_new(ctx, argv[PARTS], argv[KINDS]);
    failed = !message;
    if (failed)
      break;
    eddy__js_end_send(each->end, message);
    each->spent = each->once;
    reached++;
  }
  pthread_mutex_unlock(&lock);
  JS_FreeCString(ctx, topic);
  return failed ? JS_EXCEPTION : JS_NewInt32(ctx, reached);
}
