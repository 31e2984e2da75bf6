/* The loop's half of signals. All of a loop's listeners for one signal share a station. */
#include "../housekeeping.h"
#include "relay.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/op.h>
#include <eddy/signal.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct station {
  relay relay;
  struct station **slot; /* in the loop's table */
  eddy_link listeners, waits;
  size_t users;
  eddy_id reading;
} station;

typedef struct listener {
  eddy_runnable runnable;
  eddy_link link;
  station *station;
  uint64_t unheard;
  eddy_fn *fn;
  void *data;
} listener;

static const eddy_loop_state_type station_table = {.size = NSIG * sizeof(station *)};

static void free_station(station *self) {
  close(self->relay.fd);
  free(self);
}

static eddy_callback on_readable;

static int keep_reading(station *self) {
  self->reading = eddy__when_readable(eddy_context_background(), self->relay.fd, on_readable, self);
  return self->reading < 0 ? (int)self->reading : 0;
}

static void announce(station *self, uint64_t count) {
  EDDY_LIST_EACH (link, &self->listeners) {
    listener *each = EDDY_CONTAINER(link, listener, link);
    each->unheard += count;
    eddy_runnable_schedule(&each->runnable, EDDY_PHASE_POLL);
  }
  while (!eddy_list_empty(&self->waits))
    eddy_op_complete(EDDY_OP_OF(self->waits.next), self->relay.signal);
}

static int on_readable(int error, eddy_value ready, void *data) {
  station *self = data;
  self->reading = 0;
  if (self->users == 0) {
    free_station(self);
    return 0;
  }
  eventfd_t count;
  if (eventfd_read(self->relay.fd, &count) == 0)
    announce(self, count);
  return error ? error : keep_reading(self);
}

static void leave(station *self) {
  if (--self->users > 0)
    return;
  eddy__relay_remove(&self->relay);
  *self->slot = NULL;
  if (self->reading > 0)
    eddy_cancel(self->reading);
  else
    free_station(self);
}

static int refuse(int signal) { return eddy_fail(-EINVAL, "cannot listen for signal %d", signal); }

static int open_station(int signal, station **slot) {
  station *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (fd < 0) {
    int error = -errno;
    free(self);
    return error;
  }
  *self = (station){.relay = {.signal = signal, .fd = fd}, .slot = slot, .users = 1};
  eddy_list_init(&self->listeners);
  eddy_list_init(&self->waits);
  if (eddy__relay_add(&self->relay) < 0) {
    free_station(self);
    return refuse(signal);
  }
  *slot = self;
  int result = keep_reading(self);
  if (result < 0)
    leave(self);
  return result;
}

static int join(int signal, station **joined) {
  /* After a handler returns from a fault, the same instruction faults again. */
  bool fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
  if (signal <= 0 || signal >= NSIG || fault)
    return refuse(signal);
  station **table = (station **)eddy_loop_state(&station_table);
  if (!table)
    return -ENOMEM;
  int result = 0;
  if (table[signal])
    table[signal]->users++;
  else
    result = open_station(signal, &table[signal]);
  *joined = table[signal];
  return result;
}

static int run_listener(eddy_runnable *runnable) {
  listener *self = (listener *)runnable;
  if (--self->unheard > 0)
    eddy_runnable_schedule(runnable, EDDY_PHASE_POLL);
  return self->fn(self->data);
}

static void cancel_listener(eddy_runnable *runnable) {
  listener *self = (listener *)runnable;
  eddy_list_remove(&self->link);
  leave(self->station);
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
  int joined = join(signal, &self->station);
  if (!self->station) {
    free(self);
    return joined;
  }
  eddy_list_push(&self->station->listeners, &self->link);
  eddy_runnable_open(&self->runnable, &type, context);
  eddy_id id = eddy_runnable_id(&self->runnable);
  if (id < 0)
    cancel_listener(&self->runnable);
  return id;
}

typedef struct wait_op {
  eddy_op op;
  int signal;
  station *station;
} wait_op;

static int64_t start_wait(eddy_op *op) {
  wait_op *self = (wait_op *)op;
  int joined = join(self->signal, &self->station);
  if (!self->station)
    return joined;
  eddy_list_push(&self->station->waits, &op->runnable.link);
  return EDDY_PENDING;
}

static void finish_wait(eddy_op *op) {
  wait_op *self = (wait_op *)op;
  if (self->station)
    leave(self->station);
}

static const eddy_op_type wait_type = {"signal", sizeof(wait_op), start_wait,
                                       .finish = finish_wait};

int(eddy_signal_wait)(int signal) {
  return (int)eddy_op_await(&wait_type, &(wait_op){.signal = signal}.op);
}

eddy_id(eddy_signal_wait_cb)(int signal, eddy_callback *callback, void *data) {
  return eddy_op_submit(&wait_type, &(wait_op){.signal = signal}.op, callback, data);
}
