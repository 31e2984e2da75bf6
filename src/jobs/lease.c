/* The keeper: a thread with its own loop and connection, which renews a lease and recovers the jobs
 * of other workers.
 *
 * Each look at the others costs as much as there are of them. So the more workers a queue has, the
 * less often each one looks, and together they look about as often as WORKERS_AT_FULL_PACE would.
 * While no job of the queue is running there is nothing to recover, and they hardly look at all. */
#include "lease.h"

#include <eddy/io.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RENEW_PERIOD EDDY_MS(500)
#define TEND_PERIOD EDDY_MS(500)
#define RESTING_RENEW_PERIOD EDDY_SECONDS(4)
#define RESTING_TEND_PERIOD EDDY_SECONDS(60)
#define KEEPER_PATIENCE EDDY_SECONDS(1)
#define LEAVE_TIMEOUT EDDY_SECONDS(1)

/* After an outage or a sleep every lease has ended. Judging none for this long lets the living
 * renew theirs, and record what they finished meanwhile. */
#define AMNESTY EDDY_SECONDS(2)

enum { WORKERS_AT_FULL_PACE = 8 };

/* What is left of the rate's history after each second. */
#define RATE_MEMORY 0.98

typedef struct {
  jobs_lease *lease;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  member_about about;
  eddy_time contact_since; /* EDDY_FOREVER while out of contact */
  micros renewed_at;       /* on the store's clock */
  eddy_time replied_at;    /* the same moment on ours */
  uint64_t breaks;
  int64_t revoked;
  eddy_event *woken;
  bool complained;
  eddy_time measured_at;
  double recent_jobs, recent_seconds;
} keeper;

static int send_member(jobs_lease *lease, eddy_jobs_queue *queue, request_kind kind,
                       const member_about *about, jobs_reply *reply) {
  char *text = eddy__member_encode(about);
  if (!text)
    return -ENOMEM;
  jobs_request request = {kind, .member = {.id = lease->id,
                                           .lease = to_micros(lease->length),
                                           .about = {text, strlen(text)}}};
  eddy_time sent_at = eddy_now();
  int result = eddy__jobs_call(queue, &request, reply);
  free(text);
  if (result == 0)
    lease->renewed_at = sent_at;
  return result;
}

/* Idle time does not count, so that the rate says how fast work goes when there is some. */
static void measure_rate(keeper *keeper) {
  eddy_time now = eddy_now();
  double seconds = (double)(now - keeper->measured_at) / 1e9;
  int64_t jobs = keeper->lease->finished - keeper->about.info.finished;
  keeper->measured_at = now;
  if (!jobs && !keeper->lease->busy)
    return;
  double kept = MAX(1 - (1 - RATE_MEMORY) * seconds, 0);
  keeper->recent_jobs = keeper->recent_jobs * kept + (double)jobs;
  keeper->recent_seconds = keeper->recent_seconds * kept + seconds;
  keeper->about.info.finished += jobs;
  keeper->about.info.rate = keeper->recent_jobs / keeper->recent_seconds;
}

static int connect_keeper(keeper *keeper) {
  const eddy_jobs_queue *queue = keeper->lease->queue;
  eddy_jobs_store_options options = {.must_exist = true, .patience = KEEPER_PATIENCE};
  if (!keeper->store)
    EDDY_TRY(eddy__jobs_open(keeper->lease->location, &options, &keeper->store));
  return eddy_jobs_queue_get(keeper->store, queue->name, &keeper->queue);
}

static eddy_time busy_period(const jobs_lease *lease) {
  return MIN(RENEW_PERIOD, lease->length / 5);
}

static eddy_time resting_period(const jobs_lease *lease) {
  return MIN(RESTING_RENEW_PERIOD, lease->length / 4);
}

/* True if the store was away, this process was stopped, or one of the two clocks has jumped. */
static bool was_interrupted(const keeper *keeper, const jobs_reply *reply, eddy_time now) {
  eddy_time passed = now - keeper->replied_at;
  return keeper->breaks != keeper->store->breaks ||
         now - keeper->lease->unanswered_since > AMNESTY ||
         passed > resting_period(keeper->lease) + AMNESTY ||
         llabs(reply->now - keeper->renewed_at - to_micros(passed)) > JOBS_CLOCK_STEP;
}

static int renew(keeper *keeper) {
  JOBS_REPLY(reply);
  jobs_lease *lease = keeper->lease;
  lease->unanswered_since = MIN(lease->unanswered_since, eddy_now());
  EDDY_TRY(connect_keeper(keeper));
  EDDY_TRY(send_member(lease, keeper->queue, REQUEST_RENEW, &keeper->about, &reply));
  eddy_time now = eddy_now();
  if (keeper->contact_since == EDDY_FOREVER || was_interrupted(keeper, &reply, now))
    keeper->contact_since = now;
  lease->doubts +=
      reply.members->revoked != keeper->revoked || keeper->breaks != keeper->store->breaks;
  lease->renewed = true;
  lease->unanswered_since = EDDY_FOREVER;
  keeper->revoked = reply.members->revoked;
  keeper->breaks = keeper->store->breaks;
  keeper->renewed_at = reply.now;
  keeper->replied_at = now;
  keeper->complained = false;
  return 0;
}

/* Sleeps for `time`, unless `awake` is or becomes true. Returns whether it slept it out. */
static int rest(keeper *keeper, _Atomic bool *resting, const _Atomic bool *awake, eddy_time time) {
  *resting = true;
  int woken = *awake ? true : eddy__jobs_wait_event(keeper->woken, time);
  *resting = false;
  return woken < 0 ? woken : !woken;
}

void eddy__lease_set_pace(jobs_lease *lease, bool busy, bool queue_active) {
  lease->busy = busy;
  lease->queue_active = queue_active;
  if ((busy && atomic_exchange(&lease->renewals_rest, false)) ||
      (queue_active && atomic_exchange(&lease->tending_rests, false)))
    eventfd_write(lease->wake_fd, 1);
}

/* A renewal tells a worker of cancelled jobs, and gives it the time by which to judge others. One
 * that has neither to do can do with few. */
static int wait_for_renewal(keeper *keeper) {
  jobs_lease *lease = keeper->lease;
  eddy_time period = resting_period(lease);
  if (lease->queue_active)
    period = MIN(period, RENEW_PERIOD * lease->spacing);
  int rested = false;
  if (period > RENEW_PERIOD && keeper->contact_since != EDDY_FOREVER)
    EDDY_TRY(rested = rest(keeper, &lease->renewals_rest, &lease->busy, period));
  return rested ? 0 : eddy_sleep(busy_period(lease));
}

/* Says once why renewals fail. Waiting for SQLite's lock is not worth a word. */
static void complain(keeper *keeper, int result) {
  eddy_error *error = eddy_error_take(result);
  keeper->contact_since = EDDY_FOREVER;
  if (!keeper->complained && result != -EBUSY && result != -ECANCELED) {
    keeper->complained = true;
    error = atomic_exchange(&keeper->lease->trouble, error);
  }
  eddy_error_release(error);
}

/* It connects at once, before handlers can use up the descriptors. */
static int renew_forever(void *data) {
  keeper *keeper = data;
  for (int result = connect_keeper(keeper); result != -ESTALE; result = renew(keeper)) {
    if (result < 0)
      complain(keeper, result);
    EDDY_TRY(wait_for_renewal(keeper));
    measure_rate(keeper);
  }
  keeper->lease->evicted = true;
  keeper->contact_since = EDDY_FOREVER;
  return 0;
}

/* Spaced turns come at random, so that workers that started together do not all look at once. */
static eddy_time time_to_next_turn(const jobs_lease *lease) {
  eddy_time period = MIN(TEND_PERIOD * lease->spacing, MAX(lease->length, TEND_PERIOD));
  return lease->spacing > 1 ? period - eddy__jobs_random() % (period / 2) : period;
}

static int take_turn(keeper *keeper) {
  eddy_time now = eddy_now();
  tending how = {.self = &keeper->about};
  /* As of the last renewal: the clock may have jumped since that checked it. */
  if (now - AMNESTY >= keeper->contact_since && lease_holds(keeper->lease, now)) {
    how.moment = keeper->renewed_at;
    how.watched = keeper->replied_at - keeper->contact_since;
  }
  int64_t members;
  EDDY_TRY(members = eddy__jobs_tend(keeper->queue, how));
  keeper->lease->spacing = MAX(members / WORKERS_AT_FULL_PACE, 1);
  return 0;
}

/* A failure here is the store's, which renewing reports. The next round tries again. */
static int tend_forever(void *data) {
  keeper *keeper = data;
  for (;;) {
    jobs_lease *lease = keeper->lease;
    EDDY_TRY(rest(keeper, &lease->tending_rests, &lease->queue_active, RESTING_TEND_PERIOD));
    EDDY_TRY(eddy_sleep(time_to_next_turn(lease)));
    int result = keeper->contact_since == EDDY_FOREVER ? 0 : take_turn(keeper);
    if (result < 0)
      eddy_error_release(eddy_error_take(result));
  }
}

static int keep_until_stopped(keeper *keeper) {
  EDDY_SCOPE(scope, .name = "lease keeper");
  EDDY_TRY(eddy_spawn(scope, renew_forever, keeper));
  if (!keeper->about.input)
    EDDY_TRY(eddy_spawn(scope, tend_forever, keeper));
  while (!keeper->lease->stopping) {
    EDDY_TRY(eddy_wait_ready(keeper->lease->wake_fd, EDDY_READABLE));
    eventfd_read(keeper->lease->wake_fd, &(eventfd_t){0});
    eddy_event_set(keeper->woken);
    eddy_event_reset(keeper->woken);
  }
  return 0;
}

static int keep(void *data) {
  jobs_lease *lease = data;
  keeper keeper = {lease, .about = lease->about, .contact_since = EDDY_FOREVER,
                   .measured_at = eddy_now()};
  int result = eddy_event_new(&keeper.woken) ?: keep_until_stopped(&keeper);
  eddy_event_free(keeper.woken);
  eddy__jobs_release(&keeper.store);
  return result;
}

static int report_failure(eddy_error *error, void *data) {
  jobs_lease *lease = data;
  eddy_error_release(atomic_exchange(&lease->trouble, eddy_error_retain(error)));
  lease->failure = lease->renewed ? 0 : eddy_error_code(error);
  lease->evicted = true;
  return 0;
}

static void *run_keeper(void *data) {
  eddy_loop *loop = NULL;
  int result =
      eddy_loop_new(&(eddy_loop_options){.on_uncaught = report_failure, .data = data}, &loop);
  if (result == 0)
    result = eddy_spawn(NULL, keep, data);
  if (result == 0)
    result = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
  if (result < 0) {
    eddy_error *error = eddy_error_take(eddy_wrap(result, "cannot renew the worker's lease"));
    report_failure(error, data);
    eddy_error_release(error);
  }
  eddy_loop_free(loop);
  return NULL;
}

static int start_keeper(jobs_lease *lease) {
  lease->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (lease->wake_fd < 0)
    return -errno;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&lease->thread, NULL, run_keeper, lease);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error)
    close(lease->wake_fd);
  return -error;
}

static int join_queue(jobs_lease *lease) {
  JOBS_REPLY(reply);
  EDDY_TRY(send_member(lease, lease->queue, REQUEST_JOIN, &lease->about, &reply));
  lease->about.info.started_at = from_micros(reply.now);
  lease->location = strdup(lease->queue->store->location);
  if (!lease->location)
    return -ENOMEM;
  return eddy_wrap(start_keeper(lease), "cannot start the thread that renews a lease");
}

/* A member that fails to leave is only listed until others see that it is gone. */
static void leave_queue(jobs_lease *lease) {
  EDDY_SCOPE(scope, .timeout = LEAVE_TIMEOUT);
  jobs_request request = {lease->abandoned ? REQUEST_EVICT : REQUEST_LEAVE, .member.id = lease->id};
  if (!lease->queue->store->away)
    eddy__jobs_call(lease->queue, &request, NULL);
  eddy_scope_join(scope);
}

static void free_lease(jobs_lease *lease) {
  eddy_error *current = eddy_error_swap(NULL);
  leave_queue(lease);
  eddy_error_release(lease->trouble);
  free(lease->location);
  free(lease);
  eddy_error_release(eddy_error_swap(current));
}

int eddy__lease_begin(eddy_jobs_queue *queue, eddy_time length, member_about about,
                      jobs_lease **begun) {
  jobs_lease *lease = calloc(1, sizeof *lease);
  if (!lease)
    return -ENOMEM;
  lease->queue = queue;
  lease->id = eddy__jobs_random();
  lease->length = length;
  lease->about = about;
  lease->unanswered_since = EDDY_FOREVER;
  lease->spacing = 1;
  lease->about.lease = to_micros(length);
  int result = join_queue(lease);
  if (result < 0)
    free_lease(lease); /* it may have joined, and would keep other inputs out */
  else
    *begun = lease;
  return result;
}

static int join_thread(void *data) { return -pthread_join(((jobs_lease *)data)->thread, NULL); }

static void stop_keeper(jobs_lease *lease) {
  EDDY_SCOPE(scope, .shield = true);
  lease->stopping = true;
  eventfd_write(lease->wake_fd, 1);
  if (eddy_work(EDDY_LANE_BLOCKING, join_thread, lease) < 0)
    join_thread(lease);
  close(lease->wake_fd);
}

void eddy__lease_end(jobs_lease *lease) {
  if (!lease)
    return;
  eddy_error *current = eddy_error_swap(NULL);
  stop_keeper(lease);
  free_lease(lease);
  eddy_error_release(eddy_error_swap(current));
}

void eddy__lease_drop(jobs_lease *lease) {
  lease->stopping = true;
  eventfd_write(lease->wake_fd, 1);
  join_thread(lease);
  close(lease->wake_fd);
  eddy_error_release(lease->trouble);
  free(lease->location);
  free(lease);
}
