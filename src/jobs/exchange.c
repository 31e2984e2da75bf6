/* The exchange: the one request with which a worker records the outcomes of its ended attempts and
 * claims new jobs. Doing both at once makes one commit, or one round trip, serve many jobs.
 *
 * A worker has at most one request under way. Handlers go on meanwhile, so more attempts may end;
 * they join the back of the list `ended`, and the request covers only a front part of it. That part
 * is freed once the reply has come. The request ends in one of three ways:
 *
 * - With a reply. The outcomes are stored, and the claimed jobs are queued. The store skips the
 *   outcome of a job that is no longer ours, such as one that was cancelled.
 * - With -ESTALE. The worker has been evicted, and nothing was done (recover.c).
 * - With any other failure. The store may have done all of it, with only the reply lost.
 *
 * After the last, the store may have recorded outcomes that we would send again, and given us jobs
 * that we know nothing of. So the worker reconciles before its next exchange: it asks which jobs it
 * holds, and takes the store's word. It does the same after a lost connection, and when a renewal
 * shows that others have taken jobs from it, which is how a cancellation reaches a running attempt.
 *
 * Invariants: an outcome is kept until the store has it, the job is no longer ours, or the worker
 * gives up; and no claim takes a worker beyond window() jobs. */
#include "worker.h"

/* Quick jobs are claimed this far ahead, so that no handler idles during a commit. */
#define LOOK_AHEAD EDDY_MS(25)
#define SLOW_JOB EDDY_MS(50)

/* The most jobs that a worker holds, started or not, and so the most that its death reruns. */
static size_t window(size_t concurrency) { return MAX(concurrency * 4, 64); }

size_t eddy__worker_wanted(const eddy_jobs_worker *worker, size_t recording) {
  if (worker->stopping || worker->alone || !has_valid_lease(worker, eddy_now()))
    return 0;
  size_t concurrency = worker->options.concurrency, target = slot_count(worker);
  eddy_time typical = worker->typical_duration;
  if (typical && typical < SLOW_JOB && !worker->limited && !worker->withheld_slots)
    target += concurrency * LOOK_AHEAD / typical;
  size_t unrecorded = worker->ended.count - recording;
  size_t active = worker->queued.count + worker->running.count;
  target = MIN(target, window(concurrency) - MIN(unrecorded, window(concurrency)));
  return MIN(target - MIN(active, target), JOBS_BATCH);
}

/* Fills in the request with the first ended attempts, and returns how many it covers. */
static size_t gather_changes(eddy_jobs_worker *worker, jobs_request *request) {
  size_t covered = 0, bytes = 0;
  EDDY_LIST_EACH (link, &worker->ended.attempts) {
    if (covered == JOBS_BATCH || bytes >= JOBS_BATCH_BYTES)
      break;
    const eddy_jobs_attempt *attempt = ATTEMPT_OF(link);
    covered++;
    bytes += attempt->output.size + attempt->log.size;
    /* A store that is too full for results may still take the jobs back. */
    if (!attempt->revoked)
      request->exchange.changes[request->exchange.count++] =
          worker->failure ? eddy__jobs_on_hand_back(&attempt->state) : attempt->change;
  }
  return covered;
}

static void count_finished(eddy_jobs_worker *worker, const jobs_request *request) {
  int64_t finished = 0;
  for (size_t i = 0; i < request->exchange.count; i++) {
    const job_change *change = &request->exchange.changes[i];
    finished += change->applied && change->state.stage >= STAGE_DONE;
  }
  worker->lease->finished += finished;
}

/* Hands back every queued attempt but the suspect that must run alone. */
static void isolate_suspect(eddy_jobs_worker *worker) {
  assert(worker->queued.count > 0 && !worker->alone->ended);
  eddy_list_remove(&worker->alone->link);
  eddy_list_push(worker->queued.attempts.next, &worker->alone->link);
  eddy__attempts_hand_back(worker, 1);
}

static int accept_jobs(eddy_jobs_worker *worker, const jobs_reply *reply, size_t wanted) {
  eddy_time now = eddy_now();
  worker->drained = !count_stages(&reply->summary, STAGES_UNENDED);
  worker->limited = reply->summary.concurrency || reply->summary.rate || reply->summary.paused;
  worker->queue_active =
      reply->summary.counts[STAGE_RUNNING] || eddy__jobs_is_over_bounds(&reply->summary);
  worker->stamp = reply->summary.stamp;
  if (reply->job_count < wanted) {
    worker->claim_at =
        reply->claim_in < 0 ? EDDY_FOREVER : eddy_deadline(from_micros(reply->claim_in));
    eddy_event_set(worker->nothing_to_claim);
  } else {
    eddy_event_reset(worker->nothing_to_claim);
  }
  for (size_t i = 0; i < reply->job_count; i++)
    EDDY_TRY(eddy__attempt_queue(worker, &reply->jobs[i], now));
  int replaced = eddy__input_check(worker->queue, &reply->summary);
  if (replaced)
    eddy__worker_fail(worker, replaced);
  if (worker->stopping)
    eddy__attempts_hand_back(worker, 0);
  else if (worker->alone && reply->job_count)
    isolate_suspect(worker);
  return 0;
}

int eddy__worker_exchange(eddy_jobs_worker *worker) {
  assert(worker->lease && worker->step && !worker->must_reconcile);
  JOBS_REPLY(reply);
  job_change *changes = malloc(MIN(worker->ended.count + 1, JOBS_BATCH) * sizeof *changes);
  if (!changes)
    return -ENOMEM;
  jobs_request request = {REQUEST_EXCHANGE,
                          .exchange = {.changes = changes,
                                       .worker = worker->lease->id,
                                       .suspects = worker->suspects,
                                       .cohort = worker->suspects ? worker->cohort : INT32_MAX}};
  size_t covered = gather_changes(worker, &request), wanted = eddy__worker_wanted(worker, covered);
  request.exchange.wanted = (int64_t)wanted;
  assert(!wanted || held_count(worker) - covered + wanted <= window(worker->options.concurrency));
  int result = eddy__jobs_call(worker->queue, &request, &reply);
  if (result == 0)
    count_finished(worker, &request);
  free(changes);
  EDDY_TRY(result);
  worker->failing_since = 0;
  eddy__attempts_forget(worker, covered);
  /* Only a faulty server gives more. Taking them would break the limits that `wanted` upholds. */
  reply.job_count = MIN(reply.job_count, wanted);
  return accept_jobs(worker, &reply, wanted);
}

static int by_number(const void *first, const void *second) {
  int64_t a = ((const job_record *)first)->state.number;
  int64_t b = ((const job_record *)second)->state.number;
  return (a > b) - (a < b);
}

/* Compares the attempts of a list with the jobs that the store says we hold. A job that has its
 * attempt is marked in `held`, by a `worker` of 0. An attempt that has no job there is revoked. */
static void match_attempts(eddy_jobs_worker *worker, attempt_list *list, jobs_reply *held) {
  for (eddy_link *link = list->attempts.next, *next; link != &list->attempts; link = next) {
    next = link->next;
    eddy_jobs_attempt *attempt = ATTEMPT_OF(link);
    job_record key = {.state.number = attempt->state.number}, *found = NULL;
    if (held->job_count && !attempt->revoked)
      found = bsearch(&key, held->jobs, held->job_count, sizeof key, by_number);
    if (found && same_state(&found->state, &attempt->state)) {
      found->state.worker = 0;
      continue;
    }
    attempt->revoked = true;
    if (list == &worker->running)
      eddy__attempt_stop(attempt, EDDY_JOBS_STOP_CANCELLED);
    else if (list == &worker->queued)
      eddy__attempt_hand_back(attempt);
  }
}

int eddy__worker_reconcile(eddy_jobs_worker *worker) {
  assert(worker->lease && worker->step);
  JOBS_REPLY(held);
  int64_t reconcile_count = worker->lease->reconcile_count;
  jobs_request request = {REQUEST_HELD, .holder.id = worker->lease->id};
  EDDY_TRY(eddy__jobs_call(worker->queue, &request, &held));
  if (held.job_count)
    qsort(held.jobs, held.job_count, sizeof *held.jobs, by_number);
  match_attempts(worker, &worker->ended, &held);
  match_attempts(worker, &worker->running, &held);
  match_attempts(worker, &worker->queued, &held);
  /* The jobs that are still unmarked came in a reply that was lost. */
  for (size_t i = 0; i < held.job_count; i++) {
    if (!held.jobs[i].state.worker)
      continue;
    EDDY_TRY(eddy__attempt_queue(worker, &held.jobs[i], 0));
    eddy__attempt_hand_back(ATTEMPT_OF(worker->queued.attempts.previous));
  }
  worker->reconcile_count = reconcile_count;
  worker->disconnects = worker->queue->store->disconnects;
  worker->must_reconcile = false;
  eddy_event_reset(worker->nothing_to_claim);
  return 0;
}
