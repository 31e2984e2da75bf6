/* A lane's threads.
 *
 * Threads claim work singly, so that a slow item holds up no other. Wake-ups are chained: the loop
 * wakes at most one thread, which wakes the next if work remains. Short work thus needs few.
 *
 * A thread is in one of three states, and all changes are made under the lane's lock:
 *
 *   searching  It will look at the queue without being woken. It starts so, and returns to this
 *              after each piece of work. At most one spins for a moment if the queue is empty.
 *   busy       It runs a piece of work.
 *   asleep     It is in `sleepers`. Whoever takes it out counts it as searching. If nobody does for
 *              IDLE_TIME, it ends.
 *
 * So `searching + busy <= threads`. And while work is queued, a thread is searching, or else all
 * are busy and no more can start. */
#include "lane.h"
#include "loop.h"

#include <stdlib.h>

#define IDLE_TIME EDDY_SECONDS(5)

struct lane {
  sys_mutex lock; /* guards all that changes */
  eddy_link queue;
  atomic_uint publications; /* for a spinning thread to watch without the lock */
  unsigned threads, most_threads;
  unsigned searching; /* threads that will look at the queue without being woken */
  unsigned busy;
  eddy_link sleepers; /* the last to sleep wakes first, so that spare threads time out */
  bool spinning;
  bool detached; /* closing the lane does not wait for its work */
  bool closed;
  bool orphaned; /* closed while detached work ran, so the last thread frees it */
  bool has_exited;
  sys_thread exited; /* each thread that ends joins the one before */
  sys_condition thread_ended;
  inbox *inbox;
  void (*deliver)(message *outcome);
};

typedef struct worker {
  lane *lane;
  eddy_link link;
  sys_condition woken;
  spinner spinner;
  unsigned seen_publications;
} worker;

static THREAD_LOCAL work *running_work;

static void serve(void *data);

bool eddy__work_cancelled(void) { return running_work && atomic_load(&running_work->cancelled); }

const struct eddy_locals *eddy__work_locals(void) {
  return running_work ? running_work->locals : NULL;
}

void eddy__work_free(work *work) {
  eddy_value_drop(work->data);
  eddy_error_release(work->error);
  free(work);
}

static bool wake_sleeper(lane *lane) {
  if (eddy_list_empty(&lane->sleepers))
    return false;
  worker *sleeper = EDDY_CONTAINER(lane->sleepers.previous, worker, link);
  eddy_list_remove(&sleeper->link);
  lane->searching++;
  eddy__sys_condition_signal(&sleeper->woken);
  return true;
}

static void start_thread(lane *lane) {
  sys_thread thread;
  if (eddy__sys_thread_start(&thread, "eddy-pool", serve, lane) == 0) {
    lane->threads++;
    lane->searching++;
  }
}

/* Sees to it that some thread will look at the queue. */
static void ensure_searcher(lane *lane) {
  assert(lane->searching + lane->busy <= lane->threads);
  if (!lane->searching && !wake_sleeper(lane) && lane->threads < lane->most_threads)
    start_thread(lane);
}

static bool was_published(void *data) {
  const worker *self = data;
  return atomic_load_explicit(&self->lane->publications, memory_order_relaxed) !=
         self->seen_publications;
}

/* The loop often answers a result with more work. One thread waits for that awake. */
static void spin(worker *self) {
  lane *lane = self->lane;
  self->seen_publications = atomic_load_explicit(&lane->publications, memory_order_relaxed);
  lane->spinning = true;
  eddy__sys_unlock(&lane->lock);
  eddy__spin(&self->spinner, was_published, self);
  eddy__sys_lock(&lane->lock);
  lane->spinning = false;
}

/* Returns false if nobody woke the thread in time. */
static bool sleep_until_needed(worker *self) {
  lane *lane = self->lane;
  eddy_time deadline = eddy_real_now() + IDLE_TIME;
  lane->searching--;
  eddy_list_push(&lane->sleepers, &self->link);
  while (!eddy_list_empty(&self->link) &&
         eddy__sys_condition_wait(&self->woken, &lane->lock, deadline))
    continue;
  bool woken = eddy_list_empty(&self->link);
  eddy_list_remove(&self->link);
  lane->searching += !woken;
  return woken;
}

/* Returns the next work, or NULL when the thread is to end. */
static work *claim(worker *self) {
  lane *lane = self->lane;
  if (eddy_list_empty(&lane->queue) && !lane->spinning && !lane->closed)
    spin(self);
  while (eddy_list_empty(&lane->queue) && !lane->closed && sleep_until_needed(self))
    continue;
  lane->searching--;
  eddy_link *link = eddy_list_pop(&lane->queue);
  if (!link)
    return NULL;
  work *claimed = EDDY_CONTAINER(link, work, link);
  assert(!claimed->claimed);
  claimed->claimed = true;
  lane->busy++;
  if (!eddy_list_empty(&lane->queue))
    ensure_searcher(lane);
  return claimed;
}

static void perform(work *work) {
  running_work = work;
  eddy_site = work->site;
  if (work->observed)
    *work->span = (eddy_work_span){.began = eddy_real_now(), .thread = eddy__sys_thread_id()};
  work->result = work->fn(work->data.pointer);
  if (work->observed)
    work->span->ended = eddy_real_now();
  running_work = NULL;
  eddy_error *error = eddy_error_swap(NULL);
  if (error && eddy_error_code(error) == work->result)
    work->error = error;
  else
    eddy_error_release(error);
}

static void free_lane(lane *lane) {
  eddy__sys_condition_destroy(&lane->thread_ended);
  free(lane);
}

/* Unlocks the lane, which may be gone afterwards. */
static void end_thread(lane *lane) {
  bool has_previous = lane->has_exited, last_orphan = --lane->threads == 0 && lane->orphaned;
  sys_thread previous = lane->exited;
  lane->exited = eddy__sys_thread_self();
  lane->has_exited = true;
  eddy__sys_condition_signal(&lane->thread_ended);
  eddy__sys_unlock(&lane->lock);
  if (has_previous)
    eddy__sys_thread_join(previous);
  if (last_orphan) {
    eddy__sys_thread_detach(eddy__sys_thread_self());
    free_lane(lane);
  }
}

static void serve(void *data) {
  lane *lane = data;
  worker self = {.lane = lane};
  eddy__sys_condition_init(&self.woken);
  eddy__sys_lock(&lane->lock);
  for (work *work; (work = claim(&self));) {
    eddy__sys_unlock(&lane->lock);
    perform(work);
    work->outcome.deliver = lane->deliver;
    /* The loop waits for this thread before it is freed, unless the work is detached. */
    if (!lane->detached)
      eddy__inbox_send(lane->inbox, &work->outcome);
    eddy__sys_lock(&lane->lock);
    if (lane->detached && lane->closed)
      eddy__work_free(work);
    else if (lane->detached)
      eddy__inbox_send(lane->inbox, &work->outcome);
    lane->busy--;
    lane->searching++;
  }
  eddy__sys_condition_destroy(&self.woken);
  end_thread(lane);
}

lane *eddy__lane_new(unsigned most_threads, bool detached, inbox *inbox,
                     void (*deliver)(message *outcome)) {
  lane *lane = malloc(sizeof *lane);
  if (!lane)
    return NULL;
  *lane = (struct lane){.lock = SYS_MUTEX_INIT,
                        .most_threads = most_threads,
                        .detached = detached,
                        .inbox = inbox,
                        .deliver = deliver};
  eddy__sys_condition_init(&lane->thread_ended);
  eddy_list_init(&lane->queue);
  eddy_list_init(&lane->sleepers);
  return lane;
}

int eddy__lane_publish(lane *lane, eddy_link *list) {
  eddy__sys_lock(&lane->lock);
  ensure_searcher(lane);
  bool served = lane->threads > 0;
  if (served)
    eddy_list_splice(&lane->queue, list);
  eddy__sys_unlock(&lane->lock);
  atomic_fetch_add_explicit(&lane->publications, 1, memory_order_relaxed);
  return served ? 0 : -EAGAIN;
}

bool eddy__lane_withdraw(lane *lane, work *work) {
  eddy__sys_lock(&lane->lock);
  bool waiting = !work->claimed;
  if (waiting)
    eddy_list_remove(&work->link);
  eddy__sys_unlock(&lane->lock);
  return waiting;
}

unsigned eddy__lane_threads(lane *lane, unsigned *busy) {
  eddy__sys_lock(&lane->lock);
  unsigned threads = lane->threads;
  *busy = lane->busy;
  eddy__sys_unlock(&lane->lock);
  return threads;
}

void eddy__lane_close(lane *lane) {
  eddy__sys_lock(&lane->lock);
  lane->closed = true;
  while (wake_sleeper(lane))
    continue;
  while (lane->threads > (lane->detached ? lane->busy : 0))
    eddy__sys_condition_wait(&lane->thread_ended, &lane->lock, EDDY_FOREVER);
  bool orphaned = lane->orphaned = lane->threads > 0;
  eddy__sys_unlock(&lane->lock);
  if (orphaned)
    return;
  if (lane->has_exited)
    eddy__sys_thread_join(lane->exited);
  free_lane(lane);
}
