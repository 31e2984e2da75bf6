/* Listening for signals. All of a loop's listeners and waits for one signal share a source, which
 * has the subscription to the OS and one request that waits on it.
 *
 *     none --first user--> open --last user leaves--> closing --the request ends--> freed
 *
 * A source is open exactly while it has users, and only then is it subscribed and in the loop's
 * table. So the signal has its old effect as soon as the last user has left, and a new user gets a
 * new source even if the old one is still closing. */
#include "../unreferenced.h"
#include "sys/signals.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/signal.h>
#include <eddy/task.h>
#include <stdlib.h>

typedef struct signal_source {
  int signal;
  sys_subscription *subscription;
  struct signal_source **slot; /* in the loop's table */
  eddy_link listeners, waits;
  size_t users;    /* listeners, and waits that have not finished */
  eddy_id request; /* positive until its callback has run */
} signal_source;

typedef struct listener {
  eddy_runnable runnable;
  eddy_link link;
  signal_source *source;
  uint64_t pending; /* arrivals for which `fn` has yet to be called */
  eddy_fn *fn;
  void *data;
} listener;

static const eddy_loop_state_type source_table = {.size =
                                                      SYS_SIGNAL_LIMIT * sizeof(signal_source *)};

static void free_source(signal_source *self) {
  eddy__sys_subscription_free(self->subscription);
  free(self);
}

typedef struct arrival_op {
  request_op base;
  const sys_subscription *subscription;
} arrival_op;

static int64_t start_arrival_wait(eddy_op *op) {
  arrival_op *self = (arrival_op *)op;
  return eddy__sys_signal_wait(eddy__backend(), &self->base.request, self->subscription);
}

static eddy_callback on_arrival;

static int request_next(signal_source *self) {
  static const eddy_op_type type = {"signal arrival", sizeof(arrival_op), start_arrival_wait,
                                    .cancel = eddy__request_op_cancel};
  assert(self->users > 0 && self->request == 0);
  arrival_op wait = {.subscription = self->subscription};
  self->request =
      submit_unreferenced(eddy_context_background(), &type, &wait.base, on_arrival, self);
  return self->request < 0 ? (int)self->request : 0;
}

static void announce(signal_source *self, uint64_t count) {
  EDDY_LIST_EACH (link, &self->listeners) {
    listener *each = EDDY_CONTAINER(link, listener, link);
    each->pending += count;
    eddy_runnable_schedule(&each->runnable, EDDY_PHASE_POLL);
  }
  while (!eddy_list_empty(&self->waits))
    eddy_op_complete(EDDY_OP_OF(self->waits.next), self->signal);
}

static int on_arrival(int error, eddy_value count, void *data) {
  signal_source *self = data;
  self->request = 0;
  if (self->users == 0) {
    free_source(self);
    return 0;
  }
  if (error)
    return error;
  announce(self, (uint64_t)count.number);
  return request_next(self);
}

static void leave(signal_source *self) {
  assert(self->users > 0 && *self->slot == self);
  if (--self->users > 0)
    return;
  assert(eddy_list_empty(&self->listeners) && eddy_list_empty(&self->waits));
  eddy__sys_signal_unsubscribe(self->subscription);
  *self->slot = NULL;
  if (self->request > 0)
    eddy_cancel(self->request);
  else
    free_source(self);
}

static int refuse(int signal) { return eddy_fail(-EINVAL, "cannot listen for signal %d", signal); }

static int open_source(int signal, signal_source **slot) {
  signal_source *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (signal_source){.signal = signal, .slot = slot, .users = 1};
  eddy_list_init(&self->listeners);
  eddy_list_init(&self->waits);
  int result = eddy__sys_signal_subscribe(signal, &self->subscription);
  if (result < 0) {
    free(self);
    return result == -EINVAL ? refuse(signal) : result;
  }
  *slot = self;
  result = request_next(self);
  if (result < 0)
    leave(self);
  return result;
}

static int join(int signal, signal_source **joined) {
  if (signal <= 0 || signal >= SYS_SIGNAL_LIMIT)
    return refuse(signal);
  signal_source **table = (signal_source **)eddy_loop_state(&source_table);
  if (!table)
    return -ENOMEM;
  int result = 0;
  if (table[signal])
    table[signal]->users++;
  else
    result = open_source(signal, &table[signal]);
  *joined = table[signal];
  return result;
}

static int run_listener(eddy_runnable *runnable) {
  listener *self = (listener *)runnable;
  assert(self->pending > 0);
  if (--self->pending > 0)
    eddy_runnable_schedule(runnable, EDDY_PHASE_POLL);
  return self->fn(self->data);
}

static void cancel_listener(eddy_runnable *runnable) {
  listener *self = (listener *)runnable;
  eddy_list_remove(&self->link);
  leave(self->source);
  eddy_runnable_close(runnable);
  free(self);
}

eddy_id(eddy_watch_signal)(int signal, eddy_fn *fn, void *data) {
  static const eddy_runnable_type type = {"signal listener", run_listener,
                                          .cancel = cancel_listener};
  eddy_context *context = eddy_context_current();
  if (!context || context->cancelled)
    return context ? -ECANCELED : -EPERM;
  listener *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (listener){.fn = fn, .data = data};
  int joined = join(signal, &self->source);
  if (!self->source) {
    free(self);
    return joined;
  }
  eddy_list_push(&self->source->listeners, &self->link);
  eddy_runnable_open(&self->runnable, &type, context);
  eddy_id id = eddy_runnable_id(&self->runnable);
  if (id < 0)
    cancel_listener(&self->runnable);
  return id;
}

typedef struct wait_op {
  eddy_op op;
  int signal;
  signal_source *source;
} wait_op;

static int64_t start_wait(eddy_op *op) {
  wait_op *self = (wait_op *)op;
  int joined = join(self->signal, &self->source);
  if (!self->source)
    return joined;
  eddy_list_push(&self->source->waits, &op->runnable.link);
  return EDDY_PENDING;
}

static void finish_wait(eddy_op *op) {
  wait_op *self = (wait_op *)op;
  if (self->source)
    leave(self->source);
}

static const eddy_op_type wait_type = {"signal", sizeof(wait_op), start_wait,
                                       .finish = finish_wait};

int(eddy_signal_wait)(int signal) {
  return (int)eddy_op_await(&wait_type, &(wait_op){.signal = signal}.op);
}

eddy_id(eddy_signal_wait_cb)(int signal, eddy_callback *callback, void *data) {
  return eddy_op_submit(&wait_type, &(wait_op){.signal = signal}.op, callback, data);
}
