/* A lease, and the heartbeat thread that renews it. The thread has its own loop and its own
 * connection to the store, so that a handler that blocks the worker's loop does not lose the lease.
 *
 * As its holder sees it, a lease is in one of these states:
 *
 *     valid    the last successful renewal was sent less than 4/5 of the lease's length ago
 *     lapsed   it was longer ago; the worker stops its attempts, and starts and claims none
 *     evicted  the store has refused the holder with -ESTALE, or the thread has failed
 *     ended    the holder has stopped the thread, and freed the lease
 *
 * A renewal makes a lapsed lease valid again, as long as nobody has evicted the holder. An eviction
 * is final: the worker ends the lease, and begins another under a new id. The holder counts from
 * when it sent a renewal, and the store from when it got it, so the holder's view always lapses
 * first.
 *
 * The thread runs two tasks. renew_forever() renews, and learns from each reply whether others have
 * taken jobs from the holder, as by cancelling them. reap_forever() runs only for a worker, and
 * recovers the jobs of dead workers: recover.c tells that story.
 *
 * A look for dead workers reads the record of every worker. So the more workers a queue has, the
 * less often each one looks, and together they look about as often as WORKERS_AT_FULL_RATE would.
 * While no job of the queue is running there is nothing to recover, and they hardly look at all. */
#include "lease.h"

#include <eddy/io.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RENEW_PERIOD EDDY_MS(500)
#define REAP_PERIOD EDDY_MS(500)
#define IDLE_RENEW_PERIOD EDDY_SECONDS(4)
#define IDLE_REAP_PERIOD EDDY_SECONDS(60)
#define HEARTBEAT_PATIENCE EDDY_SECONDS(1)
#define LEAVE_TIMEOUT EDDY_SECONDS(1)

/* After an outage or a sleep of the machine, every lease has expired. For this long we take no
 * expired lease for a death, so that the living can renew theirs and record what they finished
 * meanwhile. */
#define RECONNECT_GRACE EDDY_SECONDS(2)

enum { WORKERS_AT_FULL_RATE = 8 };

/* What is left of the rate's history after each second. */
#define RATE_MEMORY 0.98

typedef struct {
  jobs_lease *lease;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  holder_info about;
  eddy_time contact_since; /* start of our unbroken contact with the store, or EDDY_FOREVER */
  micros renewed_at;       /* on the store's clock */
  eddy_time replied_at;    /* the same moment on ours */
  uint64_t disconnects;    /* the store's count, at the last renewal */
  int64_t revoked;         /* the same, for the jobs that others have taken from us */
  eddy_event *woken;
  bool reported;
  eddy_time measured_at;
  double recent_jobs, recent_seconds;
} heartbeat;

static int send_record(jobs_lease *lease, eddy_jobs_queue *queue, jobs_request_kind kind,
                       const holder_info *about, jobs_reply *reply) {
  char *text = eddy__holder_encode(about);
  if (!text)
    return -ENOMEM;
  jobs_request request = {kind, .holder = {.id = lease->id,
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
static void measure_rate(heartbeat *heartbeat) {
  eddy_time now = eddy_now();
  double seconds = (double)(now - heartbeat->measured_at) / 1e9;
  int64_t jobs = heartbeat->lease->finished - heartbeat->about.info.finished;
  heartbeat->measured_at = now;
  if (!jobs && !heartbeat->lease->busy)
    return;
  double kept = MAX(1 - (1 - RATE_MEMORY) * seconds, 0);
  heartbeat->recent_jobs = heartbeat->recent_jobs * kept + (double)jobs;
  heartbeat->recent_seconds = heartbeat->recent_seconds * kept + seconds;
  heartbeat->about.info.finished += jobs;
  heartbeat->about.info.rate = heartbeat->recent_jobs / heartbeat->recent_seconds;
}

static int connect_heartbeat(heartbeat *heartbeat) {
  const eddy_jobs_queue *queue = heartbeat->lease->queue;
  eddy_jobs_store_options options = {.must_exist = true, .patience = HEARTBEAT_PATIENCE};
  if (!heartbeat->store)
    EDDY_TRY(eddy__jobs_open(heartbeat->lease->location, &options, &heartbeat->store));
  return eddy_jobs_queue_get(heartbeat->store, queue->name, &heartbeat->queue);
}

static eddy_time busy_period(const jobs_lease *lease) {
  return MIN(RENEW_PERIOD, lease->length / 5);
}

static eddy_time idle_period(const jobs_lease *lease) {
  return MIN(IDLE_RENEW_PERIOD, lease->length / 4);
}

/* True if the store was away, this process was stopped, or one of the two clocks has jumped. */
static bool was_interrupted(const heartbeat *heartbeat, const jobs_reply *reply, eddy_time now) {
  eddy_time passed = now - heartbeat->replied_at;
  return heartbeat->disconnects != heartbeat->store->disconnects ||
         now - heartbeat->lease->unanswered_since > RECONNECT_GRACE ||
         passed > idle_period(heartbeat->lease) + RECONNECT_GRACE ||
         llabs(reply->now - heartbeat->renewed_at - to_micros(passed)) > JOBS_CLOCK_STEP;
}

static int renew(heartbeat *heartbeat) {
  JOBS_REPLY(reply);
  jobs_lease *lease = heartbeat->lease;
  lease->unanswered_since = MIN(lease->unanswered_since, eddy_now());
  EDDY_TRY(connect_heartbeat(heartbeat));
  EDDY_TRY(send_record(lease, heartbeat->queue, REQUEST_RENEW, &heartbeat->about, &reply));
  eddy_time now = eddy_now();
  if (heartbeat->contact_since == EDDY_FOREVER || was_interrupted(heartbeat, &reply, now))
    heartbeat->contact_since = now;
  lease->reconcile_count += reply.holders->revoked != heartbeat->revoked ||
                            heartbeat->disconnects != heartbeat->store->disconnects;
  lease->renewed = true;
  lease->unanswered_since = EDDY_FOREVER;
  heartbeat->revoked = reply.holders->revoked;
  heartbeat->disconnects = heartbeat->store->disconnects;
  heartbeat->renewed_at = reply.now;
  heartbeat->replied_at = now;
  heartbeat->reported = false;
  return 0;
}

/* Sleeps for `time`, unless `awake` is or becomes true. Returns whether it slept it out. */
static int sleep_unless(heartbeat *heartbeat, _Atomic bool *asleep, const _Atomic bool *awake,
                        eddy_time time) {
  *asleep = true;
  int woken = *awake ? true : eddy__jobs_wait_event(heartbeat->woken, time);
  *asleep = false;
  return woken < 0 ? woken : !woken;
}

void eddy__lease_set_activity(jobs_lease *lease, bool busy, bool queue_active) {
  lease->busy = busy;
  lease->queue_active = queue_active;
  if ((busy && atomic_exchange(&lease->renewer_asleep, false)) ||
      (queue_active && atomic_exchange(&lease->reaper_asleep, false)))
    eventfd_write(lease->wake_fd, 1);
}

/* A worker with jobs renews often, since that is how it hears of cancellations. One that looks for
 * dead workers needs the store's time from a recent renewal. Any other can renew seldom. */
static int wait_for_renewal(heartbeat *heartbeat) {
  jobs_lease *lease = heartbeat->lease;
  eddy_time period = idle_period(lease);
  if (lease->queue_active)
    period = MIN(period, RENEW_PERIOD * lease->slowdown);
  int slept = false;
  if (period > RENEW_PERIOD && heartbeat->contact_since != EDDY_FOREVER)
    EDDY_TRY(slept = sleep_unless(heartbeat, &lease->renewer_asleep, &lease->busy, period));
  return slept ? 0 : eddy_sleep(busy_period(lease));
}

/* Reports why renewals fail, once until one succeeds. A wait for SQLite's lock is not reported. */
static void report_once(heartbeat *heartbeat, int result) {
  eddy_error *error = eddy_error_take(result);
  heartbeat->contact_since = EDDY_FOREVER;
  if (!heartbeat->reported && result != -EBUSY && result != -ECANCELED) {
    heartbeat->reported = true;
    error = atomic_exchange(&heartbeat->lease->trouble, error);
  }
  eddy_error_release(error);
}

/* It connects at once, before handlers can use up the descriptors. */
static int renew_forever(void *data) {
  heartbeat *heartbeat = data;
  for (int result = connect_heartbeat(heartbeat); result != -ESTALE; result = renew(heartbeat)) {
    if (result < 0)
      report_once(heartbeat, result);
    EDDY_TRY(wait_for_renewal(heartbeat));
    measure_rate(heartbeat);
  }
  heartbeat->lease->evicted = true;
  heartbeat->contact_since = EDDY_FOREVER;
  return 0;
}

/* Among many workers the wait is partly random, or those that started together would all look at
 * once. */
static eddy_time time_to_next_reap(const jobs_lease *lease) {
  assert(lease->slowdown >= 1);
  eddy_time period = MIN(REAP_PERIOD * lease->slowdown, MAX(lease->length, REAP_PERIOD));
  return lease->slowdown > 1 ? period - eddy__jobs_random() % (period / 2) : period;
}

static int reap_once(heartbeat *heartbeat) {
  assert(!heartbeat->about.input && heartbeat->contact_since != EDDY_FOREVER);
  eddy_time now = eddy_now();
  reap_options how = {.self = &heartbeat->about};
  /* Leases are compared with the store's time at our last renewal, and not with the present: the
   * clock may have jumped since that renewal checked it. */
  if (now - RECONNECT_GRACE >= heartbeat->contact_since && lease_is_valid(heartbeat->lease, now)) {
    how.expiry_cutoff = heartbeat->renewed_at;
    how.watched = heartbeat->replied_at - heartbeat->contact_since;
  }
  int64_t holders;
  EDDY_TRY(holders = eddy__jobs_reap(heartbeat->queue, how));
  heartbeat->lease->slowdown = MAX(holders / WORKERS_AT_FULL_RATE, 1);
  return 0;
}

/* A failure here is the store's, and renew_forever() reports those. The next round tries again. */
static int reap_forever(void *data) {
  heartbeat *heartbeat = data;
  for (;;) {
    jobs_lease *lease = heartbeat->lease;
    EDDY_TRY(
        sleep_unless(heartbeat, &lease->reaper_asleep, &lease->queue_active, IDLE_REAP_PERIOD));
    EDDY_TRY(eddy_sleep(time_to_next_reap(lease)));
    int result = heartbeat->contact_since == EDDY_FOREVER ? 0 : reap_once(heartbeat);
    if (result < 0)
      eddy_error_release(eddy_error_take(result));
  }
}

static int run_until_stopped(heartbeat *heartbeat) {
  EDDY_SCOPE(scope, .name = "lease heartbeat");
  EDDY_TRY(eddy_spawn(scope, renew_forever, heartbeat));
  if (!heartbeat->about.input)
    EDDY_TRY(eddy_spawn(scope, reap_forever, heartbeat));
  while (!heartbeat->lease->stopping) {
    EDDY_TRY(eddy_wait_ready(heartbeat->lease->wake_fd, EDDY_READABLE));
    eventfd_read(heartbeat->lease->wake_fd, &(eventfd_t){0});
    eddy_event_set(heartbeat->woken);
    eddy_event_reset(heartbeat->woken);
  }
  return 0;
}

static int run_heartbeat(void *data) {
  jobs_lease *lease = data;
  heartbeat heartbeat = {lease, .about = lease->about, .contact_since = EDDY_FOREVER,
                         .measured_at = eddy_now()};
  int result = eddy_event_new(&heartbeat.woken) ?: run_until_stopped(&heartbeat);
  eddy_event_free(heartbeat.woken);
  eddy__jobs_release(&heartbeat.store);
  return result;
}

static int report_failure(eddy_error *error, void *data) {
  jobs_lease *lease = data;
  eddy_error_release(atomic_exchange(&lease->trouble, eddy_error_retain(error)));
  lease->failure = lease->renewed ? 0 : eddy_error_code(error);
  lease->evicted = true;
  return 0;
}

static void *run_thread(void *data) {
  eddy_loop *loop = NULL;
  int result =
      eddy_loop_new(&(eddy_loop_options){.on_uncaught = report_failure, .data = data}, &loop);
  if (result == 0)
    result = eddy_spawn(NULL, run_heartbeat, data);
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

static int start_heartbeat(jobs_lease *lease) {
  lease->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (lease->wake_fd < 0)
    return -errno;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(&lease->thread, NULL, run_thread, lease);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error)
    close(lease->wake_fd);
  return -error;
}

static int join_queue(jobs_lease *lease) {
  JOBS_REPLY(reply);
  EDDY_TRY(send_record(lease, lease->queue, REQUEST_JOIN, &lease->about, &reply));
  lease->about.info.started_at = from_micros(reply.now);
  lease->location = strdup(lease->queue->store->location);
  if (!lease->location)
    return -ENOMEM;
  return eddy_wrap(start_heartbeat(lease), "cannot start the thread that renews a lease");
}

/* If this fails, the record only stays until a worker sees that its holder has gone. */
static void leave_queue(jobs_lease *lease) {
  EDDY_SCOPE(scope, .timeout = LEAVE_TIMEOUT);
  jobs_request request = {lease->abandoned ? REQUEST_EVICT : REQUEST_LEAVE,
                          .holder = {lease->id, .is_input = lease->about.input}};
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

int eddy__lease_begin(eddy_jobs_queue *queue, eddy_time length, holder_info about,
                      jobs_lease **begun) {
  jobs_lease *lease = calloc(1, sizeof *lease);
  if (!lease)
    return -ENOMEM;
  lease->queue = queue;
  lease->id = eddy__jobs_random();
  lease->length = length;
  lease->about = about;
  lease->unanswered_since = EDDY_FOREVER;
  lease->slowdown = 1;
  lease->about.lease = to_micros(length);
  int result = join_queue(lease);
  if (result < 0)
    free_lease(lease); /* it may have joined, and would keep other inputs out */
  else
    *begun = lease;
  return result;
}

static int join_thread(void *data) { return -pthread_join(((jobs_lease *)data)->thread, NULL); }

static void stop_heartbeat(jobs_lease *lease) {
  EDDY_SCOPE(scope, .shield = true);
  assert(!lease->stopping);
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
  stop_heartbeat(lease);
  free_lease(lease);
  eddy_error_release(eddy_error_swap(current));
}

void eddy__lease_drop(jobs_lease *lease) {
  assert(!lease->stopping);
  lease->stopping = true;
  eventfd_write(lease->wake_fd, 1);
  join_thread(lease);
  close(lease->wake_fd);
  eddy_error_release(lease->trouble);
  free(lease->location);
  free(lease);
}
