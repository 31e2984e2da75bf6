/* A worker. One task, in run_steps(), does all its talking to the store, one step at a time.
 * next_step() picks the step from the worker's state, trying these in order:
 *
 *     State        Known by                      Step
 *     given up     `gave_up`                     none: outcomes are dropped, and the jobs rerun
 *     not joined   no `lease`                    join(): recover dead workers' jobs, take a lease
 *     evicted      `lease->evicted`              leave_after_eviction(); then it is not joined
 *     out of sync  `must_reconcile`, or a count  eddy__worker_reconcile()
 *                  beside it has changed
 *     working      otherwise                     eddy__worker_exchange(), if it has outcomes to
 *                                                record or room for jobs; or else sleep on `wake`
 *
 * Besides, a worker may be `stopping`, which is final. It then neither joins nor claims, asks its
 * attempts to stop once the grace is over, and returns when it holds no attempt.
 *
 * Three things run beside that task. The dispatcher starts handlers (attempt.c). watch_store()
 * waits for the store to announce new jobs. And tick() minds every deadline: it stops the attempts
 * when the lease lapses (lease.c) or the grace ends, and cancels a step that would keep a stopping
 * worker waiting for a store that is away.
 *
 * A step that fails is tried again: without end if the store is away or locked or the machine is
 * short of something, and otherwise for LONGEST_FAILING, after which the worker fails.
 *
 * recover.c tells what becomes of a worker's jobs if it dies. assert_invariants() has the
 * invariants. */
#include "worker.h"

#include <time.h>

#define TICK EDDY_MS(50)
#define IDLE_TICK EDDY_SECONDS(3)
#define SHORTEST_LEASE EDDY_MS(500)
#define LONGEST_QUEUED EDDY_MS(100)  /* after which a job claimed ahead is left to others */
#define WATCH_PERIOD EDDY_SECONDS(5) /* an idle worker looks this often, even without a signal */
#define RETRY_PAUSE EDDY_MS(100)
#define LONGEST_FAILING EDDY_SECONDS(2)   /* of a store that is there, but refuses */
#define LAST_STEP_TIMEOUT EDDY_SECONDS(3) /* how long a stopping worker waits for one step */

enum { LARGEST_CONCURRENCY = 1 << 24, MOST_FAILED_HEARTBEATS = 5, MOST_BATCHED = 32 };

int eddy_jobs_worker_new(eddy_jobs_queue *queue, const eddy_jobs_worker_options *options,
                         eddy_jobs_worker **made) {
  if (!options || !options->task == !options->callback)
    return eddy_fail(-EINVAL, "a worker needs either a task or a callback as its handler");
  if (options->lease && options->lease < SHORTEST_LEASE)
    return eddy_fail(-EINVAL, "a lease lasts at least half a second");
  if (options->output_limit > EDDY_JOBS_OUTPUT_MAX)
    return eddy_fail(-EINVAL, "the output limit is at most %d bytes", EDDY_JOBS_OUTPUT_MAX);
  if (options->policy.backoff < 0 || options->policy.timeout < 0)
    return eddy_fail(-EINVAL, "a worker's back-off and timeout cannot be negative");
  eddy_jobs_worker *worker = calloc(1, sizeof *worker);
  if (!worker)
    return -ENOMEM;
  hold_store(queue->store);
  worker->queue = queue;
  worker->options = *options;
  worker->options.concurrency = MIN(options->concurrency ?: 1, LARGEST_CONCURRENCY);
  worker->options.lease = options->lease ?: DEFAULT_LEASE;
  worker->options.output_limit = options->output_limit ?: EDDY_JOBS_OUTPUT_DEFAULT;
  worker->grace_end = EDDY_FOREVER;
  eddy_list_init(&worker->queued.attempts);
  eddy_list_init(&worker->running.attempts);
  eddy_list_init(&worker->ended.attempts);
  eddy_list_init(&worker->deferred.attempts);
  eddy_list_init(&worker->pending_stops);
  int result = eddy_event_new(&worker->wake) ?: eddy_event_new(&worker->nothing_to_claim);
  if (result < 0)
    eddy_jobs_worker_free(worker);
  else
    *made = worker;
  return result;
}

void eddy_jobs_worker_free(eddy_jobs_worker *worker) {
  if (!worker)
    return;
  eddy_jobs_store *store = worker->queue->store;
  eddy_event_free(worker->wake);
  eddy_event_free(worker->nothing_to_claim);
  eddy_error_release(worker->trouble);
  free(worker);
  eddy__jobs_release(&store);
}

static bool is_idle(const eddy_jobs_worker *worker) {
  return !held_count(worker) && !worker->stopping;
}

/* An idle worker ticks and renews seldom. This speeds both up as soon as it has jobs, or stops. */
static void update_activity(eddy_jobs_worker *worker) {
  if (worker->lease)
    eddy__lease_set_activity(worker->lease, held_count(worker) > 0, worker->queue_active);
  if (worker->ticks_slowly && !is_idle(worker)) {
    worker->ticks_slowly = false;
    eddy_timer_restart(worker->ticker, TICK);
  }
}

/* What the store said last may be from before the last jobs were added, so the worker asks again.
 */
void eddy_jobs_worker_drain(eddy_jobs_worker *worker) {
  worker->options.drain = true;
  worker->drained = false;
  eddy_event_reset(worker->nothing_to_claim);
  eddy_event_set(worker->wake);
}

void eddy_jobs_worker_stop(eddy_jobs_worker *worker, eddy_time grace) {
  if (!worker->stopping)
    worker->stopped_at = eddy_now();
  worker->stopping = true;
  update_activity(worker);
  worker->grace_end = MIN(worker->grace_end, eddy_deadline(grace));
  eddy__attempts_hand_back(worker, 0);
  if (grace <= 0)
    eddy__attempts_stop(worker, EDDY_JOBS_STOP_HAND_BACK);
  eddy_event_set(worker->wake);
}

void eddy__worker_fail(eddy_jobs_worker *worker, int result) {
  eddy_error *error = eddy_error_take(result);
  if (worker->failure)
    eddy_error_release(error);
  else
    worker->failure = error;
  eddy_jobs_worker_stop(worker, 0);
}

static void note_trouble(eddy_jobs_worker *worker, eddy_error *error) {
  eddy_error_release(worker->trouble);
  worker->trouble = error;
}

static void report_trouble(eddy_jobs_worker *worker) {
  eddy_error *error = worker->trouble;
  worker->trouble = NULL;
  if (!error && worker->lease)
    error = atomic_exchange(&worker->lease->trouble, NULL);
  if (error && worker->options.on_trouble)
    worker->options.on_trouble(error, worker->options.data);
  eddy_error_release(error);
}

static void check_lease(eddy_jobs_worker *worker, eddy_time now) {
  bool safe = has_valid_lease(worker, now);
  if (!safe)
    eddy__attempts_stop(worker, EDDY_JOBS_STOP_LEASE);
  else if (worker->queued.count) /* they may have been claimed while the lease had lapsed */
    eddy__attempts_dispatch_soon(worker);
  if (!safe && !worker->lapsed && held_count(worker))
    note_trouble(worker, eddy_error_new(-ESTALE, NULL,
                                        "the worker's lease ended, so it stopped "
                                        "its jobs; they will run again"));
  /* The heartbeat thread cannot wake run_steps(), which must see an eviction or a renewal. A lapse
   * may come and go between two checks, so this is done at each. */
  eddy_event_set(worker->wake);
  worker->lapsed = !safe;
}

bool eddy_jobs_worker_confirm_lease(eddy_jobs_worker *worker, eddy_time patience) {
  if (!worker->lease)
    return false;
  eddy_time end = eddy_deadline(patience);
  while (!has_valid_lease(worker, eddy_now()) && !worker->lease->evicted && eddy_now() < end)
    nanosleep(&(struct timespec){.tv_nsec = TICK}, NULL);
  check_lease(worker, eddy_now());
  return !worker->lapsed;
}

/* A stopping worker waits for its store while it has something to record and grace is left. */
static bool out_of_time(const eddy_jobs_worker *worker, eddy_time now) {
  if (!worker->stopping || (held_count(worker) && now < worker->grace_end - 2 * TICK))
    return false;
  /* A request to a store that has gone silent does not fail for some time, but the unanswered
   * renewals show it. */
  bool silent = worker->lease && now - LAST_STEP_TIMEOUT > worker->lease->unanswered_since;
  return worker->queue->store->away || silent ||
         now - MAX(worker->step_began, worker->stopped_at) > LAST_STEP_TIMEOUT;
}

/* Jobs that were claimed ahead must not wait behind ones that turned out slow. */
static void hand_back_prefetched(eddy_jobs_worker *worker, eddy_time now) {
  size_t free_slots = slot_count(worker) - MIN(worker->running.count, slot_count(worker));
  if (worker->queued.count <= free_slots || worker->alone ||
      now - ATTEMPT_OF(worker->queued.attempts.next)->since <= LONGEST_QUEUED)
    return;
  eddy__attempts_hand_back(worker, free_slots);
  worker->typical_duration = 0;
}

static int tick(void *data) {
  eddy_jobs_worker *worker = data;
  eddy_time now = eddy_now();
  /* Time for which a handler blocked the loop does not count against the store. */
  if (now - worker->ticked_at > LAST_STEP_TIMEOUT / 2)
    worker->step_began = now;
  worker->ticked_at = now;
  if (worker->lease)
    check_lease(worker, now);
  if (now >= worker->grace_end)
    eddy__attempts_stop(worker, EDDY_JOBS_STOP_HAND_BACK);
  if (worker->step && out_of_time(worker, now)) {
    worker->queue->store->away = true;
    eddy_scope_cancel(worker->step);
  }
  hand_back_prefetched(worker, now);
  report_trouble(worker);
  worker->ticks_slowly = is_idle(worker);
  if (worker->ticks_slowly)
    eddy_timer_restart(worker->ticker, MIN(IDLE_TICK, worker->options.lease / 5));
  return 0;
}

/* While the store has nothing for us, waits for it to say that this may have changed. */
static int watch_store(void *data) {
  eddy_jobs_worker *worker = data;
  for (bool told = false;;) {
    EDDY_TRY(eddy_event_wait(worker->nothing_to_claim));
    int result = worker->queue->store->type->wait(worker->queue, worker->stamp, WATCH_PERIOD);
    if (result < 0) {
      eddy_error *error = eddy_error_take(result);
      /* Other failures stop the worker's own requests too, and are reported there. */
      if (result == -EACCES && !told)
        note_trouble(worker, eddy_error_retain(error));
      told |= result == -EACCES;
      eddy_error_release(error);
      EDDY_TRY(eddy_sleep(RETRY_PAUSE));
    }
    /* A claim that we gave up on may have reached the store after all, and much later. */
    worker->must_reconcile |=
        result == 0 && !held_count(worker) && worker->queue->store->disconnects;
    eddy_event_reset(worker->nothing_to_claim);
    eddy_event_set(worker->wake);
  }
}

/* The jobs of dead workers are recovered first, so that they keep their place in line. */
static int join(eddy_jobs_worker *worker) {
  assert(!worker->lease && !worker->stopping && !worker->queued.count);
  int result = eddy__input_confirm(worker->queue);
  if (result == -ESTALE) {
    eddy__worker_fail(worker, result);
    return 0;
  }
  EDDY_TRY(result);
  EDDY_TRY(eddy__jobs_reap_thoroughly(worker->queue));
  holder_info self = eddy__holder_self(worker->queue->store);
  self.info.concurrency = (int64_t)worker->options.concurrency;
  EDDY_TRY(eddy__lease_begin(worker->queue, worker->options.lease, self, &worker->lease));
  worker->disconnects = worker->queue->store->disconnects;
  worker->reconcile_count = 0;
  worker->must_reconcile = worker->lapsed = false;
  eddy_event_reset(worker->nothing_to_claim);
  return 0;
}

/* The jobs of an evicted worker are no longer its own. It stops its attempts, drops their outcomes,
 * and will join again under a new id. */
static int leave_after_eviction(eddy_jobs_worker *worker) {
  assert(worker->lease && worker->lease->evicted);
  check_lease(worker, eddy_now());
  EDDY_LIST_EACH (link, &worker->running.attempts)
    ATTEMPT_OF(link)->revoked = true;
  eddy__attempts_forget(worker, worker->ended.count);
  jobs_lease *lease = worker->lease;
  worker->lease = NULL;
  worker->failed_heartbeats = lease->failure ? worker->failed_heartbeats + 1 : 0;
  if (worker->failed_heartbeats == MOST_FAILED_HEARTBEATS)
    eddy__worker_fail(worker, eddy_fail(lease->failure, "cannot renew the worker's lease: %s",
                                        strerror(-lease->failure)));
  eddy__lease_end(lease);
  return eddy_sleep(RETRY_PAUSE);
}

static int reap_before_leaving(eddy_jobs_worker *worker) {
  return eddy__jobs_reap_thoroughly(worker->queue);
}

typedef int worker_step(eddy_jobs_worker *worker);

static int run_step(eddy_jobs_worker *worker, worker_step *step) {
  EDDY_SCOPE(scope, .name = "job store");
  worker->step = scope;
  worker->step_began = eddy_now();
  int result = step(worker);
  worker->step = NULL;
  return result;
}

static void give_up(eddy_jobs_worker *worker) {
  worker->gave_up = true;
  if (!worker->failure && held_count(worker))
    worker->failure = eddy_error_new(
        -ENOTCONN, NULL, "stopped without reaching %s; %zu unrecorded jobs will run again",
        worker->queue->store->name, held_count(worker));
}

static void handle_failure(eddy_jobs_worker *worker, int result) {
  eddy_error *error = eddy_error_take(result);
  /* A shortage is waited out, but not before the worker has joined, when the user should hear of
   * it, nor once it is stopping, when it must end. */
  bool shortage = eddy_jobs_is_shortage(result) && worker->lease && !worker->stopping;
  bool transient = result == -ENOTCONN || result == -EBUSY || shortage;
  worker->must_reconcile = true;
  if (!transient && !worker->failing_since)
    worker->failing_since = eddy_now();
  if (result == -ESTALE && worker->lease) {
    worker->lease->evicted = true;
    worker->failing_since = 0;
  } else if (result == -ECANCELED || worker->failure) {
    give_up(worker);
  } else if (!transient && eddy_now() - worker->failing_since > LONGEST_FAILING) {
    worker->failure = eddy_error_retain(error);
    eddy_jobs_worker_stop(worker, 0);
  } else {
    if (shortage)
      eddy__worker_throttle(worker, eddy_error_retain(error));
    else if (result == -EBUSY)
      note_trouble(worker, eddy_error_retain(error));
    eddy_sleep(RETRY_PAUSE);
  }
  eddy_error_release(error);
}

/* While many claimed jobs are still queued, waiting lets more outcomes share the next commit. The
 * wait is short, since tick() hands back jobs that stay queued. */
static bool can_batch_more(const eddy_jobs_worker *worker) {
  size_t ended = worker->ended.count;
  return ended < MOST_BATCHED && worker->queued.count > ended / 2 + worker->options.concurrency;
}

/* Returns NULL if there is nothing to send or ask. */
static worker_step *next_step(eddy_jobs_worker *worker) {
  if (worker->gave_up || (!worker->lease && worker->stopping)) {
    eddy__attempts_forget(worker, worker->ended.count);
    return NULL;
  }
  if (!worker->lease)
    return join;
  if (worker->lease->evicted)
    return leave_after_eviction;
  if (worker->must_reconcile || worker->disconnects != worker->queue->store->disconnects ||
      worker->reconcile_count != worker->lease->reconcile_count)
    return eddy__worker_reconcile;
  if (worker->ended.count)
    return can_batch_more(worker) ? NULL : eddy__worker_exchange;
  if (worker->options.drain && worker->drained && !held_count(worker))
    eddy_jobs_worker_stop(worker, 0);
  if (eddy_event_is_set(worker->nothing_to_claim) && eddy_now() >= worker->claim_at)
    eddy_event_reset(worker->nothing_to_claim);
  bool asking = !eddy_event_is_set(worker->nothing_to_claim) && eddy__worker_wanted(worker, 0);
  return asking ? eddy__worker_exchange : NULL;
}

static void assert_invariants(const eddy_jobs_worker *worker) {
  assert(!worker->step);
  assert(worker->deferred.count <= worker->running.count);
  assert(worker->running.count - worker->deferred.count <= worker->options.concurrency);
  assert(worker->withheld_slots <= worker->options.concurrency);
  assert((size_t)worker->suspects <= worker->queued.count + worker->running.count);
  assert(!worker->alone || worker->suspects > 0);
}

static void run_steps(eddy_jobs_worker *worker) {
  for (;;) {
    assert_invariants(worker);
    eddy_event_reset(worker->wake);
    update_activity(worker);
    worker_step *step = next_step(worker);
    if (step) {
      int result = run_step(worker, step);
      if (result < 0)
        handle_failure(worker, result);
    } else if (worker->stopping && !held_count(worker)) {
      return;
    } else if (eddy_event_is_set(worker->nothing_to_claim) && !worker->stopping &&
               worker->claim_at != EDDY_FOREVER) {
      eddy__jobs_wait_event(worker->wake, worker->claim_at - eddy_now());
    } else {
      eddy_event_wait(worker->wake);
    }
  }
}

/* What a failed attempt's tasks throw as they are cancelled must not end the worker. */
static int note_task_failure(eddy_error *error, void *data) {
  note_trouble(data, eddy_error_retain(error));
  return 0;
}

static int work(eddy_jobs_worker *worker) {
  EDDY_SCOPE(scope, .name = "job worker", .shield = true, .on_error = note_task_failure,
             .data = worker);
  worker->scope = scope;
  EDDY_TRY(worker->ticker = eddy_interval(TICK, tick, worker));
  EDDY_TRY(eddy_spawn(scope, watch_store, worker));
  run_steps(worker);
  assert(!held_count(worker) && eddy_list_empty(&worker->pending_stops));
  if (worker->lease && !worker->gave_up && !worker->queue->store->away)
    run_step(worker, reap_before_leaving);
  jobs_lease *lease = worker->lease;
  worker->lease = NULL;
  eddy__lease_end(lease);
  return 0;
}

static void cancel_worker(eddy_runnable *dispatcher) {
  eddy_jobs_worker_stop(EDDY_CONTAINER(dispatcher, eddy_jobs_worker, dispatcher), 0);
}

int eddy_jobs_worker_run(eddy_jobs_worker *worker) {
  static const eddy_runnable_type dispatcher = {"job handler", eddy__attempts_dispatch,
                                                cancel_worker, .passive = true};
  if (!eddy_task_current())
    return eddy_fail(-EPERM, "a worker runs in a task, or through eddy_jobs_worker_run_cb()");
  if (worker->used)
    return eddy_fail(-EINVAL, "a worker runs only once");
  if (eddy_cancelled())
    return eddy_checkpoint();
  worker->used = true;
  eddy_runnable_open(&worker->dispatcher, &dispatcher, eddy_context_current());
  int result = work(worker);
  eddy_runnable_close(&worker->dispatcher);
  if (worker->failure)
    return eddy_rethrow(worker->failure);
  return result == 0 && eddy_cancelled() ? eddy_checkpoint() : result;
}

int eddy_jobs_work(eddy_jobs_queue *queue, const eddy_jobs_worker_options *options) {
  eddy_jobs_worker *worker;
  EDDY_TRY(eddy_jobs_worker_new(queue, options, &worker));
  int result = eddy_jobs_worker_run(worker);
  eddy_jobs_worker_free(worker);
  return result;
}
