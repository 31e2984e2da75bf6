/* Threads claim work singly, so that a slow item holds up no other. Wake-ups are chained: the loop
 * wakes at most one thread, which wakes the next if work remains. Short work thus needs few. */
#include "lane.h"
#include "loop.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define IDLE_TIME EDDY_SECONDS(5)

/* Work this short is quicker on one thread, as two would fight over the lock. */
enum { TINY_WORK_NANOSECONDS = 500, NAP = EDDY_US(200) };
enum { TIMED_ONE_IN = 16, TINY_STREAK = 16 };

struct lane {
  pthread_mutex_t lock; /* guards all that changes */
  eddy_link queue;
  atomic_uint publications; /* for a spinning thread to watch without the lock */
  unsigned threads, most_threads;
  unsigned searching; /* threads that will look at the queue without being woken */
  unsigned busy;
  unsigned standing_by; /* sleepers that will soon look whether the busy threads keep up */
  unsigned claims;
  eddy_link sleepers; /* the last to sleep wakes first, so that spare threads time out */
  bool spinning;
  bool detached, closed, orphaned;
  bool has_exited;
  pthread_t exited; /* each thread that ends joins the one before */
  pthread_cond_t thread_ended;
  inbox *inbox;
  void (*deliver)(message *outcome);
};

typedef struct worker {
  lane *lane;
  eddy_link link;
  pthread_cond_t woken;
  spinner spinner;
  unsigned seen_publications;
  unsigned performed, tiny_streak;
  unsigned seen_claims;
} worker;

static THREAD_LOCAL work *running_work;

static void *serve(void *data);

bool eddy__work_cancelled(void) { return running_work && atomic_load(&running_work->cancelled); }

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
  pthread_cond_signal(&sleeper->woken);
  return true;
}

int eddy__thread_start(pthread_t *thread, void *(*body)(void *data), void *data) {
  pthread_attr_t attributes;
  sigset_t all;
  sigfillset(&all);
  pthread_attr_init(&attributes);
  int error = pthread_attr_setsigmask_np(&attributes, &all)
                  ?: pthread_create(thread, &attributes, body, data);
  pthread_attr_destroy(&attributes);
  return -error;
}

static void start_thread(lane *lane) {
  pthread_t thread;
  if (eddy__thread_start(&thread, serve, lane) == 0) {
    lane->threads++;
    lane->searching++;
  }
}

static void recruit(lane *lane) {
  bool covered = lane->searching || (lane->busy && lane->standing_by);
  if (!covered && !wake_sleeper(lane) && lane->threads < lane->most_threads)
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
  pthread_mutex_unlock(&lane->lock);
  eddy__spin(&self->spinner, was_published, self);
  pthread_mutex_lock(&lane->lock);
  lane->spinning = false;
}

/* Returns false if nobody woke the thread in time. */
static bool sleep_until_needed(worker *self, eddy_time longest) {
  lane *lane = self->lane;
  eddy_time end = eddy_real_now() + longest;
  struct timespec deadline = {end / EDDY_SECONDS(1), end % EDDY_SECONDS(1)};
  lane->searching--;
  eddy_list_push(&lane->sleepers, &self->link);
  int status = 0;
  while (!eddy_list_empty(&self->link) && status == 0)
    status = pthread_cond_clockwait(&self->woken, &lane->lock, CLOCK_MONOTONIC, &deadline);
  bool woken = eddy_list_empty(&self->link);
  eddy_list_remove(&self->link);
  lane->searching += !woken;
  return woken;
}

/* True if another thread has claimed work since this one did, and is still awake. */
static bool has_rival(const worker *self) {
  const lane *lane = self->lane;
  return lane->claims != self->seen_claims && lane->busy + lane->searching > 1;
}

/* Leaves tiny work to another thread, for as long as that keeps up its pace. */
static void stand_by(worker *self) {
  lane *lane = self->lane;
  unsigned claims;
  self->tiny_streak = 0;
  lane->standing_by++;
  do
    claims = lane->claims;
  while (!sleep_until_needed(self, NAP) && lane->claims - claims >= NAP / TINY_WORK_NANOSECONDS);
  lane->standing_by--;
}

/* Returns the next work, or NULL when the thread is to end. */
static work *claim(worker *self) {
  lane *lane = self->lane;
  if (self->tiny_streak >= TINY_STREAK && has_rival(self) && !lane->closed)
    stand_by(self);
  if (eddy_list_empty(&lane->queue) && !lane->spinning && !lane->closed)
    spin(self);
  while (eddy_list_empty(&lane->queue) && !lane->closed && sleep_until_needed(self, IDLE_TIME))
    continue;
  lane->searching--;
  eddy_link *link = eddy_list_pop(&lane->queue);
  if (!link)
    return NULL;
  work *claimed = EDDY_CONTAINER(link, work, link);
  claimed->claimed = true;
  self->seen_claims = ++lane->claims;
  lane->busy++;
  if (!eddy_list_empty(&lane->queue))
    recruit(lane);
  return claimed;
}

static void perform(worker *self, work *work) {
  running_work = work;
  eddy_site = work->site;
  bool sampled = ++self->performed % TIMED_ONE_IN == 0, timed = sampled || work->observed;
  eddy_time began = timed ? eddy_real_now() : 0;
  work->result = work->fn(work->data.pointer);
  eddy_time ended = timed ? eddy_real_now() : 0;
  if (sampled)
    self->tiny_streak = ended - began < TINY_WORK_NANOSECONDS ? self->tiny_streak + 1 : 0;
  if (work->observed)
    *work->span = (eddy_work_span){began, ended, gettid()};
  running_work = NULL;
  eddy_error *error = eddy_error_swap(NULL);
  if (error && eddy_error_code(error) == work->result)
    work->error = error;
  else
    eddy_error_release(error);
}

static void free_lane(lane *lane) {
  pthread_cond_destroy(&lane->thread_ended);
  pthread_mutex_destroy(&lane->lock);
  free(lane);
}

/* Unlocks the lane, which may be gone afterwards. */
static void leave(lane *lane) {
  bool has_previous = lane->has_exited, last_orphan = --lane->threads == 0 && lane->orphaned;
  pthread_t previous = lane->exited;
  lane->exited = pthread_self();
  lane->has_exited = true;
  pthread_cond_signal(&lane->thread_ended);
  pthread_mutex_unlock(&lane->lock);
  if (has_previous)
    pthread_join(previous, NULL);
  if (last_orphan) {
    pthread_detach(pthread_self());
    free_lane(lane);
  }
}

static void *serve(void *data) {
  lane *lane = data;
  worker self = {.lane = lane, .woken = PTHREAD_COND_INITIALIZER};
  pthread_setname_np(pthread_self(), "eddy-pool");
  pthread_mutex_lock(&lane->lock);
  for (work *work; (work = claim(&self));) {
    pthread_mutex_unlock(&lane->lock);
    perform(&self, work);
    work->outcome.deliver = lane->deliver;
    /* The loop waits for this thread before it is freed, unless the work is detached. */
    if (!lane->detached)
      eddy__inbox_send(lane->inbox, &work->outcome);
    pthread_mutex_lock(&lane->lock);
    if (lane->detached && lane->closed)
      eddy__work_free(work);
    else if (lane->detached)
      eddy__inbox_send(lane->inbox, &work->outcome);
    lane->busy--;
    lane->searching++;
  }
  pthread_cond_destroy(&self.woken);
  leave(lane);
  return NULL;
}

lane *eddy__lane_new(unsigned most_threads, bool detached, inbox *inbox,
                     void (*deliver)(message *outcome)) {
  lane *lane = malloc(sizeof *lane);
  if (!lane)
    return NULL;
  *lane = (struct lane){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                        .thread_ended = PTHREAD_COND_INITIALIZER,
                        .most_threads = most_threads,
                        .detached = detached,
                        .inbox = inbox,
                        .deliver = deliver};
  eddy_list_init(&lane->queue);
  eddy_list_init(&lane->sleepers);
  return lane;
}

int eddy__lane_publish(lane *lane, eddy_link *list) {
  pthread_mutex_lock(&lane->lock);
  recruit(lane);
  bool served = lane->threads > 0;
  if (served)
    eddy_list_splice(&lane->queue, list);
  pthread_mutex_unlock(&lane->lock);
  atomic_fetch_add_explicit(&lane->publications, 1, memory_order_relaxed);
  return served ? 0 : -EAGAIN;
}

bool eddy__lane_withdraw(lane *lane, work *work) {
  pthread_mutex_lock(&lane->lock);
  bool waiting = !work->claimed;
  if (waiting)
    eddy_list_remove(&work->link);
  pthread_mutex_unlock(&lane->lock);
  return waiting;
}

unsigned eddy__lane_threads(lane *lane, unsigned *busy) {
  pthread_mutex_lock(&lane->lock);
  unsigned threads = lane->threads;
  *busy = lane->busy;
  pthread_mutex_unlock(&lane->lock);
  return threads;
}

void eddy__lane_close(lane *lane) {
  pthread_mutex_lock(&lane->lock);
  lane->closed = true;
  while (wake_sleeper(lane))
    continue;
  while (lane->threads > (lane->detached ? lane->busy : 0))
    pthread_cond_wait(&lane->thread_ended, &lane->lock);
  bool orphaned = lane->orphaned = lane->threads > 0;
  pthread_mutex_unlock(&lane->lock);
  if (orphaned)
    return;
  if (lane->has_exited)
    pthread_join(lane->exited, NULL);
  free_lane(lane);
}
