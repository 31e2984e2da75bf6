/* The semaphore, the mutex and the event are one struct, a gate: a count of permits, and a list of
 * those who wait for one. A mutex starts with one permit. Passing an event uses none up, so one
 * permit lets every waiter through. */
#include "loop/private.h"

#include <eddy/lowlevel/resource.h>
#include <eddy/sync.h>

#include <eddy/lowlevel/op.h>
#include <eddy/task.h>
#include <stdlib.h>

typedef struct {
  eddy_loop *loop;
  eddy_link waiters;
  size_t permits; /* 0 while anyone waits, so that no newcomer can overtake */
  size_t cost;    /* permits that passing uses up: 1, or 0 for an event */
} gate;

struct eddy_semaphore {
  gate gate;
};

struct eddy_mutex {
  gate gate;
};

struct eddy_event {
  gate gate;
};

static gate *gate_new(size_t permits, size_t cost) {
  gate *made = eddy_loop_current() ? malloc(sizeof *made) : NULL;
  if (made) {
    *made = (gate){.loop = eddy_loop_current(), .permits = permits, .cost = cost};
    eddy_list_init(&made->waiters);
  }
  return made;
}

static int new_result(const void *made) {
  if (made)
    return 0;
  return eddy_loop_current() ? -ENOMEM : eddy_fail(-EPERM, "this thread has no loop");
}

static void gate_free(gate *gate) {
  eddy_check_alive(gate);
  if (!gate)
    return;
  while (!eddy_list_empty(&gate->waiters))
    eddy_op_fail(EDDY_OP_OF(gate->waiters.next),
                 eddy_error_new(-EPIPE, NULL, "what was waited for has been freed"));
  free(gate);
}

static int gate_try(gate *gate) {
  if (eddy__loop_check(EDDY_ALIVE(gate)->loop) < 0)
    return -EPERM;
  if (!gate->permits)
    return -EAGAIN;
  assert(eddy_list_empty(&gate->waiters));
  gate->permits -= gate->cost;
  return 0;
}

/* Adds one permit, and wakes as many waiters as that lets through. */
static int gate_open(gate *gate) {
  if (eddy__loop_check(EDDY_ALIVE(gate)->loop) < 0)
    return -EPERM;
  gate->permits++;
  while (gate->permits && !eddy_list_empty(&gate->waiters)) {
    gate->permits -= gate->cost;
    eddy_op_complete(EDDY_OP_OF(gate->waiters.next), 0);
  }
  return 0;
}

typedef struct {
  eddy_op op;
  gate *gate;
} pass_op;

static int64_t pass_start(eddy_op *op) {
  gate *gate = ((pass_op *)op)->gate;
  int result = gate_try(gate);
  if (result != -EAGAIN)
    return result;
  eddy_list_push(&gate->waiters, &op->runnable.link);
  return EDDY_PENDING;
}

static const eddy_op_type acquire_type = {"semaphore", sizeof(pass_op), pass_start,
                                          .passive = true};
static const eddy_op_type lock_type = {"mutex", sizeof(pass_op), pass_start, .passive = true};
static const eddy_op_type wait_type = {"event", sizeof(pass_op), pass_start, .passive = true};

static int gate_pass(gate *gate, const eddy_op_type *type) {
  return (int)eddy_op_await(type, &(pass_op){.gate = gate}.op);
}

static eddy_id gate_pass_cb(gate *gate, const eddy_op_type *type, eddy_callback *callback,
                            void *data) {
  return eddy_op_submit(type, &(pass_op){.gate = gate}.op, callback, data);
}

/* ---- Semaphore ---- */

int eddy_semaphore_new(size_t permits, eddy_semaphore **semaphore) {
  *semaphore = (eddy_semaphore *)gate_new(permits, 1);
  return new_result(*semaphore);
}

void eddy_semaphore_free(eddy_semaphore *semaphore) { gate_free((gate *)semaphore); }

int eddy_semaphore_acquire(eddy_semaphore *semaphore) {
  return gate_pass(&semaphore->gate, &acquire_type);
}

eddy_id eddy_semaphore_acquire_cb(eddy_semaphore *semaphore, eddy_callback *callback, void *data) {
  return gate_pass_cb(&semaphore->gate, &acquire_type, callback, data);
}

int eddy_semaphore_try_acquire(eddy_semaphore *semaphore) { return gate_try(&semaphore->gate); }

int eddy_semaphore_release(eddy_semaphore *semaphore) { return gate_open(&semaphore->gate); }

/* ---- Mutex ---- */

int eddy_mutex_new(eddy_mutex **mutex) {
  *mutex = (eddy_mutex *)gate_new(1, 1);
  return new_result(*mutex);
}

void eddy_mutex_free(eddy_mutex *mutex) { gate_free((gate *)mutex); }

int eddy_mutex_lock(eddy_mutex *mutex) { return gate_pass(&mutex->gate, &lock_type); }

eddy_id eddy_mutex_lock_cb(eddy_mutex *mutex, eddy_callback *callback, void *data) {
  return gate_pass_cb(&mutex->gate, &lock_type, callback, data);
}

int eddy_mutex_try_lock(eddy_mutex *mutex) { return gate_try(&mutex->gate); }

int eddy_mutex_unlock(eddy_mutex *mutex) {
  if (eddy__loop_check(EDDY_ALIVE(mutex)->gate.loop) < 0)
    return -EPERM;
  if (mutex->gate.permits)
    return eddy_fail(-EINVAL, "the mutex is not locked");
  return gate_open(&mutex->gate);
}

/* ---- Event ---- */

int eddy_event_new(eddy_event **event) {
  *event = (eddy_event *)gate_new(0, 0);
  return new_result(*event);
}

void eddy_event_free(eddy_event *event) { gate_free((gate *)event); }

int eddy_event_wait(eddy_event *event) { return gate_pass(&event->gate, &wait_type); }

eddy_id eddy_event_wait_cb(eddy_event *event, eddy_callback *callback, void *data) {
  return gate_pass_cb(&event->gate, &wait_type, callback, data);
}

int eddy_event_set(eddy_event *event) { return gate_open(&event->gate); }

int eddy_event_reset(eddy_event *event) {
  if (eddy__loop_check(EDDY_ALIVE(event)->gate.loop) < 0)
    return -EPERM;
  event->gate.permits = 0;
  return 0;
}

bool eddy_event_is_set(const eddy_event *event) { return EDDY_ALIVE(event)->gate.permits > 0; }
