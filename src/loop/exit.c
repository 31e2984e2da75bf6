/* Flushing buffered output as the process exits.
 *
 * Only a loop's own thread may touch its buffers. So the thread that exits asks each other loop
 * that has something to flush, and waits for it. A loop that is stuck in a callback, or that nobody
 * runs any more, never answers, and is given up on. */
#include "loop.h"
#include "sys/clocks.h"

#include <stdlib.h>

#define ANSWER_TIME EDDY_SECONDS(1)

typedef enum { NOT_ASKED, ASKED, FLUSHING } flusher_stage;

struct eddy_exit_flusher {
  eddy_link link;
  eddy_loop *loop;
  void (*flush)(void);
  atomic_size_t pending; /* only its loop changes this */
  _Atomic flusher_stage stage;
  eddy_time asked_at;
  message request;
};

/* The lock also keeps the loops of the listed flushers from being freed. */
static sys_mutex lock = SYS_MUTEX_INIT;
static eddy_link flushers = {&flushers, &flushers};

/* What a child inherits is for its parent to send. */
static void forget_flushers(void) {
  lock = (sys_mutex)SYS_MUTEX_INIT;
  eddy_list_init(&flushers);
}

static void watch_process(void) {
  eddy__sys_after_fork(forget_flushers);
  (void)atexit(eddy_flush_for_exit);
}

static void answer(message *request) {
  eddy_exit_flusher *self = EDDY_CONTAINER(request, eddy_exit_flusher, request);
  self->stage = FLUSHING;
  self->flush();
  self->stage = NOT_ASKED;
}

eddy_exit_flusher *eddy__exit_flusher_new(void (*flush)(void)) {
  static sys_once once = SYS_ONCE_INIT;
  eddy__sys_once(&once, watch_process);
  eddy_exit_flusher *self = malloc(sizeof *self);
  if (!self)
    return NULL;
  *self = (eddy_exit_flusher){.loop = eddy__loop, .flush = flush, .request.deliver = answer};
  eddy__sys_lock(&lock);
  eddy_list_push(&flushers, &self->link);
  eddy__sys_unlock(&lock);
  return self;
}

void eddy__exit_flusher_count(eddy_exit_flusher *self, int change) {
  size_t pending = atomic_load_explicit(&self->pending, memory_order_relaxed);
  atomic_store_explicit(&self->pending, pending + change, memory_order_relaxed);
}

void eddy__exit_flusher_free(eddy_exit_flusher *self) {
  if (!self)
    return;
  eddy__sys_lock(&lock);
  eddy_list_remove(&self->link);
  eddy__sys_unlock(&lock);
  free(self);
}

static void ask_all(void) {
  eddy__sys_lock(&lock);
  EDDY_LIST_EACH (link, &flushers) {
    eddy_exit_flusher *each = EDDY_CONTAINER(link, eddy_exit_flusher, link);
    if (each->pending == 0 || each->stage != NOT_ASKED || each->loop == eddy__loop)
      continue;
    each->stage = ASKED;
    each->asked_at = eddy_real_now();
    eddy__inbox_send(&each->loop->inbox, &each->request);
  }
  eddy__sys_unlock(&lock);
}

static void flush_own(void) {
  eddy__sys_lock(&lock);
  EDDY_LIST_EACH (link, &flushers) {
    const eddy_exit_flusher *each = EDDY_CONTAINER(link, eddy_exit_flusher, link);
    if (each->pending == 0 || each->loop != eddy__loop)
      continue;
    eddy__sys_unlock(&lock); /* no other thread frees this one */
    each->flush();
    eddy__sys_lock(&lock);
  }
  eddy__sys_unlock(&lock);
}

static bool others_are_done(void) {
  bool done = true;
  eddy__sys_lock(&lock);
  EDDY_LIST_EACH (link, &flushers) {
    const eddy_exit_flusher *each = EDDY_CONTAINER(link, eddy_exit_flusher, link);
    flusher_stage stage = each->stage;
    if (stage == FLUSHING || (stage == ASKED && eddy_real_now() < each->asked_at + ANSWER_TIME))
      done = false;
  }
  eddy__sys_unlock(&lock);
  return done;
}

void eddy_flush_for_exit(void) {
  ask_all();
  flush_own();
  while (!others_are_done())
    eddy__sys_sleep(EDDY_MS(1));
}
