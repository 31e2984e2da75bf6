/* An attempt: one try at one job, from its claim until the store has its outcome. Its state is the
 * list of its worker that it is in:
 *
 *     queued   claimed, and waiting for a slot; the store already counts the job as running
 *     running  its handler has been called, and has not finished
 *     ended    its outcome is in `change`, for the next exchange to send; then it is freed
 *
 * An attempt only moves down this table. A queued one that is handed back skips `running`. A
 * deferred failure (machine_trouble.c) stays in `running` for a moment after its handler has
 * finished.
 *
 * A running attempt may be asked to stop: for its timeout, a cancellation, a lapsed lease or the
 * worker's stop. That sets `stop`, cancels a task handler's scope, and has `on_stop` called. The
 * attempt stays in `running` until the handler finishes, so that we never hand back a job while its
 * work goes on. Its outcome then follows from `stop`, and not from what the handler returned.
 *
 * Invariants:
 *
 * - An attempt is in exactly one of the lists, and each list's count is its length.
 * - Only a running attempt is asked to stop, and the first reason stands.
 * - A handler starts only under a valid lease, and only in a free slot. While a suspect that must
 *   run alone is here, nothing starts until it is the only attempt.
 * - Callback handlers and `on_stop` are called only by the dispatcher, a runnable on the loop, and
 *   tasks are started there. So user code never runs while the worker is walking its lists. */
#include "worker.h"

/* Handlers that return at once are started for this long before timers and I/O get a turn. */
#define DISPATCH_SLICE EDDY_MS(1)

enum { MESSAGE_MAX = 1024 };

static void move(eddy_jobs_attempt *attempt, attempt_list *from, attempt_list *to) {
  assert(from->count > 0 && !eddy_list_empty(&attempt->link));
  eddy_list_remove(&attempt->link);
  from->count--;
  eddy_list_push(&to->attempts, &attempt->link);
  to->count++;
}

void eddy__attempts_dispatch_soon(eddy_jobs_worker *worker) {
  if (eddy_list_empty(&worker->dispatcher.link))
    eddy_runnable_schedule(&worker->dispatcher, EDDY_PHASE_PENDING);
}

int eddy__attempt_queue(eddy_jobs_worker *worker, const job_record *record, eddy_time now) {
  eddy_jobs_attempt *attempt = malloc(sizeof *attempt + eddy__jobs_view_size(record));
  if (!attempt)
    return -ENOMEM;
  const job_body *body = &record->body;
  const eddy_jobs_policy *fallback = &worker->options.policy;
  *attempt = (eddy_jobs_attempt){
      .worker = worker,
      .state = record->state,
      .policy = {body->retries ?: fallback->retries,
                 from_micros(body->backoff) ?: fallback->backoff,
                 from_micros(body->timeout) ?: fallback->timeout},
      .since = now,
  };
  eddy__jobs_view(record, &attempt->job, attempt->room);
  eddy_list_init(&attempt->pending_link);
  eddy_list_push(&worker->queued.attempts, &attempt->link);
  worker->queued.count++;

  int32_t cohort = record->state.cohort;
  if (cohort != COHORT_NONE)
    worker->cohort = worker->suspects++ ? MIN(worker->cohort, cohort) : cohort;
  if (cohort == COHORT_ALONE)
    worker->alone = attempt;
  eddy__attempts_dispatch_soon(worker);
  return 0;
}

static void move_to_ended(eddy_jobs_attempt *attempt, attempt_list *from) {
  eddy_jobs_worker *worker = attempt->worker;
  move(attempt, from, &worker->ended);
  worker->suspects -= attempt->state.cohort != COHORT_NONE;
  assert(worker->suspects >= 0);
  if (worker->alone == attempt)
    worker->alone = NULL;
  eddy_event_set(worker->wake);
}

void eddy__attempt_end(eddy_jobs_attempt *attempt) {
  assert(attempt->ended && eddy_list_empty(&attempt->pending_link));
  move_to_ended(attempt, &attempt->worker->running);
}

void eddy__attempt_hand_back(eddy_jobs_attempt *attempt) {
  assert(!attempt->ended && !attempt->stop);
  attempt->change = eddy__jobs_on_hand_back(&attempt->state);
  move_to_ended(attempt, &attempt->worker->queued);
}

void eddy__attempts_hand_back(eddy_jobs_worker *worker, size_t kept) {
  while (worker->queued.count > kept)
    eddy__attempt_hand_back(ATTEMPT_OF(worker->queued.attempts.previous));
}

void eddy__attempt_stop(eddy_jobs_attempt *attempt, eddy_jobs_stop reason) {
  if (attempt->stop)
    return;
  attempt->stop = reason;
  if (attempt->scope)
    eddy_scope_cancel(attempt->scope);
  if (attempt->on_stop) {
    eddy_list_push(&attempt->worker->pending_stops, &attempt->pending_link);
    eddy__attempts_dispatch_soon(attempt->worker);
  }
}

void eddy__attempts_stop(eddy_jobs_worker *worker, eddy_jobs_stop reason) {
  eddy__attempts_hand_back(worker, 0);
  EDDY_LIST_EACH (link, &worker->running.attempts)
    eddy__attempt_stop(ATTEMPT_OF(link), reason);
}

void eddy__attempts_forget(eddy_jobs_worker *worker, size_t count) {
  assert(count <= worker->ended.count);
  worker->ended.count -= count;
  while (count--) {
    eddy_jobs_attempt *attempt = ATTEMPT_OF(eddy_list_pop(&worker->ended.attempts));
    free(attempt->output.bytes);
    free(attempt->log.bytes);
    free(attempt->message);
    free(attempt);
  }
  if (worker->alone) /* it may have been waiting for these to go */
    eddy__attempts_dispatch_soon(worker);
}

static int fail_for_output(const eddy_jobs_attempt *attempt) {
  if (attempt->write_error == -ENOMEM)
    return eddy_fail(-ENOMEM, "no memory for the job's output");
  return eddy_fail(-EFBIG, "the output passed the limit of %zu bytes, and the rest was not stored",
                   attempt->worker->options.output_limit);
}

int eddy_jobs_write(eddy_jobs_attempt *attempt, const void *bytes, size_t size) {
  size_t room = attempt->worker->options.output_limit - attempt->output.size;
  if (!attempt->write_error)
    attempt->write_error = eddy__buffer_append(&attempt->output, bytes, MIN(size, room));
  if (!attempt->write_error && size > room)
    attempt->write_error = -EFBIG;
  if (attempt->write_error == -ENOMEM)
    eddy_jobs_hand_back(attempt);
  return attempt->write_error ? fail_for_output(attempt) : 0;
}

static void trim_log(eddy_jobs_attempt *attempt, size_t kept) {
  byte_buffer *log = &attempt->log;
  if (log->size <= kept)
    return;
  memmove(log->bytes, log->bytes + log->size - kept, kept);
  attempt->result.log_dropped += (int64_t)(log->size - kept);
  log->size = kept;
}

void eddy_jobs_log(eddy_jobs_attempt *attempt, const void *bytes, size_t size) {
  size_t kept = MIN(size, EDDY_JOBS_LOG_MAX);
  if (attempt->log.size + kept > (size_t)EDDY_JOBS_LOG_MAX * 2)
    trim_log(attempt, EDDY_JOBS_LOG_MAX - kept);
  if (kept && eddy__buffer_append(&attempt->log, (const char *)bytes + size - kept, kept) < 0)
    kept = 0;
  attempt->result.log_dropped += (int64_t)(size - kept);
}

void eddy_jobs_set_exit_status(eddy_jobs_attempt *attempt, int32_t status) {
  attempt->result.exit_status = status;
}

void eddy_jobs_restart_timeout(eddy_jobs_attempt *attempt) {
  if (attempt->timer > 0 && !attempt->stop)
    eddy_timer_restart(attempt->timer, attempt->policy.timeout);
}

void eddy_jobs_give_up(eddy_jobs_attempt *attempt) { attempt->policy.retries = 0; }

void eddy_jobs_hand_back(eddy_jobs_attempt *attempt) {
  attempt->stop = attempt->stop ?: EDDY_JOBS_STOP_HAND_BACK;
}

void eddy_jobs_defer_failure(eddy_jobs_attempt *attempt) { attempt->defers_failure = true; }

const eddy_jobs_job *eddy_jobs_attempt_job(const eddy_jobs_attempt *attempt) {
  return &attempt->job;
}

bool eddy_jobs_is_last_attempt(const eddy_jobs_attempt *attempt) {
  return attempt->write_error == -EFBIG || !has_retry_left(&attempt->state, &attempt->policy);
}

eddy_bytes eddy_jobs_attempt_output(const eddy_jobs_attempt *attempt) {
  return (eddy_bytes){attempt->output.bytes ?: "", attempt->output.size};
}

eddy_jobs_stop eddy_jobs_stop_reason(const eddy_jobs_attempt *attempt) { return attempt->stop; }

void eddy_jobs_on_stop(eddy_jobs_attempt *attempt, void (*fn)(eddy_jobs_attempt *, void *data),
                       void *data) {
  attempt->on_stop = fn;
  attempt->stop_data = data;
}

/* Keeps the failure's message, followed by those of its causes. */
static void keep_failure(eddy_jobs_attempt *attempt, int code) {
  eddy_error *error = eddy_error_take(code);
  char text[MESSAGE_MAX] = "";
  size_t size = 0;
  for (eddy_error *link = error; link && size < sizeof text; link = eddy_error_cause(link))
    size += snprintf(text + size, sizeof text - size, "%s%s", size ? ": " : "",
                     eddy_error_message(link));
  eddy_error_release(error);
  attempt->message = strdup(text);
  attempt->result.error = code;
  attempt->result.message = (eddy_bytes){attempt->message, attempt->message ? strlen(text) : 0};
}

static job_change decide_outcome(eddy_jobs_attempt *attempt, int result, eddy_time duration) {
  if (attempt->write_error == -EFBIG) {
    eddy_jobs_give_up(attempt);
    result = fail_for_output(attempt);
  } else if (attempt->stop == EDDY_JOBS_STOP_TIMEOUT) {
    result = eddy_fail(-ETIMEDOUT, "timed out after %g s", (double)attempt->policy.timeout / 1e9);
  } else if (attempt->stop) {
    return eddy__jobs_on_hand_back(&attempt->state);
  }
  trim_log(attempt, EDDY_JOBS_LOG_MAX);
  attempt->result.output = (eddy_bytes){attempt->output.bytes, attempt->output.size};
  attempt->result.log = (eddy_bytes){attempt->log.bytes, attempt->log.size};
  if (result >= 0)
    return eddy__jobs_on_success(&attempt->state, to_micros(duration), &attempt->result);
  keep_failure(attempt, result);
  return eddy__jobs_on_failure(&attempt->state, to_micros(duration), &attempt->result,
                               &attempt->policy);
}

/* Returns the shortage that the attempt was handed back for, or NULL. */
static eddy_error *take_shortage(const eddy_jobs_attempt *attempt, int result) {
  if (attempt->stop != EDDY_JOBS_STOP_HAND_BACK || attempt->worker->stopping)
    return NULL;
  if (attempt->write_error)
    result = fail_for_output(attempt);
  return eddy_jobs_is_shortage(result) ? eddy_error_take(result) : NULL;
}

void eddy_jobs_finish(eddy_jobs_attempt *attempt, int result) {
  eddy_jobs_worker *worker = attempt->worker;
  eddy_time duration = MAX(eddy_now() - attempt->since, 1);
  eddy_time typical = worker->typical_duration ?: duration;
  eddy_error *shortage = take_shortage(attempt, result);
  if (!shortage)
    worker->typical_duration = typical + (duration - typical) / 8;
  if (attempt->timer > 0)
    eddy_cancel(attempt->timer);
  eddy_list_remove(&attempt->pending_link);
  attempt->ended = true;
  attempt->change = decide_outcome(attempt, result, duration);
  bool deferring = attempt->defers_failure && result < 0 && !attempt->stop && !attempt->write_error;
  if (!deferring || !eddy__attempt_defer(attempt, duration))
    eddy__attempt_end(attempt);
  if (shortage)
    eddy__worker_throttle(worker, shortage);
  if (worker->queued.count)
    eddy__attempts_dispatch_soon(worker);
}

static int call_in_scope(eddy_jobs_attempt *attempt) {
  const eddy_jobs_worker_options *options = &attempt->worker->options;
  EDDY_SCOPE(scope, .name = "job");
  attempt->scope = scope;
  EDDY_TRY(options->task(attempt, options->data));
  return eddy_scope_join(scope);
}

static int run_task_handler(void *data) {
  eddy_jobs_attempt *attempt = data;
  int result = call_in_scope(attempt);
  attempt->scope = NULL;
  eddy_jobs_finish(attempt, result);
  return 0;
}

static int time_out(void *data) {
  eddy__attempt_stop(data, EDDY_JOBS_STOP_TIMEOUT);
  return 0;
}

static void start(eddy_jobs_attempt *attempt, eddy_time now) {
  static const eddy_task_options task = {.name = "job", .eager = true};
  eddy_jobs_worker *worker = attempt->worker;
  assert(!attempt->ended && !attempt->stop);
  assert(!worker->alone || worker->alone == attempt);
  move(attempt, &worker->queued, &worker->running);
  attempt->since = now;
  if (attempt->policy.timeout > 0)
    attempt->timer = eddy_timeout(attempt->policy.timeout, time_out, attempt);
  int result = (int)MIN(attempt->timer, 0);
  if (result == 0 && worker->options.task)
    result = eddy_task_start(worker->scope, run_task_handler, attempt, &task, NULL);
  if (result < 0) {
    eddy_jobs_hand_back(attempt);
    eddy_jobs_finish(attempt, result);
  } else if (worker->options.callback) {
    result = worker->options.callback(attempt, worker->options.data);
    if (result < 0 && !attempt->ended)
      eddy_jobs_finish(attempt, result);
  }
}

static bool can_start(const eddy_jobs_worker *worker, eddy_time now) {
  return worker->queued.count && worker->running.count < slot_count(worker) &&
         (!worker->alone || held_count(worker) == 1) && has_valid_lease(worker, now);
}

int eddy__attempts_dispatch(eddy_runnable *dispatcher) {
  eddy_jobs_worker *worker = EDDY_CONTAINER(dispatcher, eddy_jobs_worker, dispatcher);
  for (eddy_link *link; (link = eddy_list_pop(&worker->pending_stops));) {
    eddy_jobs_attempt *attempt = EDDY_CONTAINER(link, eddy_jobs_attempt, pending_link);
    assert(attempt->stop && !attempt->ended);
    attempt->on_stop(attempt, attempt->stop_data);
  }
  eddy_time now = eddy_now(), end = now + DISPATCH_SLICE;
  for (; can_start(worker, now); now = eddy_now()) {
    if (now > end) {
      eddy_runnable_schedule(dispatcher, EDDY_PHASE_IMMEDIATES);
      break;
    }
    start(ATTEMPT_OF(worker->queued.attempts.next), now);
  }
  return 0;
}
