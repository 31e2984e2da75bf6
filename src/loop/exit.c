/* Last flushes, as the process exits.
 *
 * Only a loop's own thread may touch its buffers. So the thread that exits asks each other loop
 * that has something to flush, and waits for it. A loop that is stuck in a callback, or that nobody
 * runs any more, never answers, and is given up on. */
#include "loop.h"

#include <stdlib.h>
#include <unistd.h>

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
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static eddy_link flushers = {&flushers, &flushers};

/* What a child inherits is for its parent to send. */
static void forget_flushers(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  eddy_list_init(&flushers);
}

static void watch_process(void) {
  pthread_atfork(NULL, NULL, forget_flushers);
  (void)atexit(eddy_flush_for_exit);
}

static void answer(message *request) {
  eddy_exit_flusher *self = EDDY_CONTAINER(request, eddy_exit_flusher, request);
  self->stage = FLUSHING;
  self->flush();
  self->stage = NOT_ASKED;
}

eddy_exit_flusher *eddy_exit_flusher_new(void (*flush)(void)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_process);
  eddy_exit_flusher *self = malloc(sizeof *self);
  if (!self)
    return NULL;
  *self = (eddy_exit_flusher){.loop = eddy__loop, .flush = flush, .request.deliver = answer};
  pthread_mutex_lock(&lock);
  eddy_list_push(&flushers, &self->link);
  pthread_mutex_unlock(&lock);
  return self;
}

void eddy_exit_flusher_count(eddy_exit_flusher *self, int change) {
  size_t pending = atomic_load_explicit(&self->pending, memory_order_relaxed);
  atomic_store_explicit(&self->pending, pending + change, memory_order_relaxed);
}

void eddy_exit_flusher_free(eddy_exit_flusher *self) {
  if (!self)
    return;
  pthread_mutex_lock(&lock);
  eddy_list_remove(&self->link);
  pthread_mutex_unlock(&lock);
  free(self);
}

static void ask_all(void) {
  pthread_mutex_lock(&lock);
  EDDY_LIST_EACH (link, &flushers) {
    eddy_exit_flusher *each = EDDY_CONTAINER(link, eddy_exit_flusher, link);
    if (each->pending == 0 || each->stage != NOT_ASKED || each->loop == eddy__loop)
      continue;
    each->stage = ASKED;
    each->asked_at = eddy_real_now();
    eddy__inbox_send(&each->loop->inbox, &each->request);
  }
  pthread_mutex_unlock(&lock);
}

static void flush_own(void) {
  pthread_mutex_lock(&lock);
  EDDY_LIST_EACH (link, &flushers) {
    const eddy_exit_flusher *each = EDDY_CONTAINER(link, eddy_exit_flusher, link);
    if (each->pending == 0 || each->loop != eddy__loop)
      continue;
    pthread_mutex_unlock(&lock); /* no other thread frees this one */
    each->flush();
    pthread_mutex_lock(&lock);
  }
  pthread_mutex_unlock(&lock);
}

static bool others_are_done(void) {
  bool done = true;
  pthread_mutex_lock(&lock);
  EDDY_LIST_EACH (link, &flushers) {
    const eddy_exit_flusher *each = EDDY_CONTAINER(link, eddy_exit_flusher, link);
    flusher_stage stage = each->stage;
    if (stage == FLUSHING || (stage == ASKED && eddy_real_now() < each->asked_at + ANSWER_TIME))
      done = false;
  }
  pthread_mutex_unlock(&lock);
  return done;
}

void eddy_flush_for_exit(void) {
  ask_all();
  flush_own();
  while (!others_are_done())
    usleep(1000);
}
