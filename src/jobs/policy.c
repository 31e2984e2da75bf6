/* A job's states, and every decision that moves a job between them. A store calls them stages.
 *
 *     From            To              When
 *     (added)         READY, DELAYED  DELAYED if it was given a delay
 *     DELAYED         READY           it is due, and a worker asks for jobs
 *     READY           RUNNING         a worker claims it
 *     RUNNING         DONE            its attempt succeeds
 *     RUNNING         DELAYED         its attempt fails, and it has a retry left
 *     RUNNING         FAILED          the same, with none left; or it keeps killing its worker
 *     RUNNING         READY           its worker hands it back, or dies (recover.c)
 *     any not ended   CANCELLED       the user cancels it
 *     any ended       READY, DELAYED  the user retries it; DELAYED if it was cancelled while it
 *                                     ran, so that its worker can stop it first
 *
 * DONE, FAILED and CANCELLED are the ended states. Users see both READY and DELAYED as "waiting".
 * Shelving (input.c) hides a job in any state.
 *
 * The store makes the first three moves by itself. Each of the others is a function here, which
 * takes the state that was read and returns a job_change. The store applies that only if the job is
 * still in the state that was read, so of two changes that race, one wins and the other does
 * nothing.
 *
 * Invariants:
 *
 * - Only a claim makes a job RUNNING, and it then names exactly one worker.
 * - `attempts` counts only attempts that ran to their end. A hand-back or a death uses up no retry.
 * - A change that stores a result sets `has_result`, and one that drops it clears that.
 *
 * eddy__jobs_call() checks each change it sends. Nothing is asserted of a state that was read,
 * since a store can be damaged. */
#include "internal.h"

#define DEFAULT_BACKOFF EDDY_SECONDS(1)
#define LONGEST_BACKOFF EDDY_SECONDS(3600)

/* For a worker to hear of a cancellation, and to end the command by force. */
#define TIME_TO_STOP EDDY_SECONDS(3)

static job_change move(const job_state *state, job_stage stage) {
  job_change change = {.state = *state, .from = {state->worker, state->at, state->stage}};
  change.state.stage = stage;
  change.state.at = 0;
  return change;
}

/* Most handlers that succeed leave nothing to store, so an empty result gets no record. */
static void set_result(job_change *change, const job_result *result) {
  bool empty = !result->error && !result->exit_status && !result->output.size && !result->log.size;
  if (!empty)
    change->kind = CHANGE_SET_RESULT;
  else if (change->state.has_result)
    change->kind = CHANGE_DROP_RESULT;
  change->result = result;
  change->state.has_result = !empty;
}

/* An attempt that ends, however it does, shows that the job does not kill its worker. */
static job_change end_attempt(const job_state *state, job_stage stage, micros duration,
                              const job_result *result) {
  job_change change = move(state, stage);
  change.state.attempts++;
  change.state.duration = duration;
  change.state.cohort = COHORT_NONE;
  change.state.lone_deaths = 0;
  set_result(&change, result);
  return change;
}

job_change eddy__jobs_on_success(const job_state *state, micros duration,
                                 const job_result *result) {
  return end_attempt(state, STAGE_DONE, duration, result);
}

static micros backoff(const eddy_jobs_policy *policy, uint32_t earlier_attempts) {
  micros wait = to_micros(policy->backoff ? policy->backoff : DEFAULT_BACKOFF);
  micros longest = MAX(wait, to_micros(LONGEST_BACKOFF));
  for (uint32_t i = 0; i < earlier_attempts && wait < longest; i++)
    wait = MIN(wait * 2, longest);
  return wait + eddy__jobs_random() % (wait / 2 + 1);
}

job_change eddy__jobs_on_failure(const job_state *state, micros duration, const job_result *result,
                                 const eddy_jobs_policy *policy) {
  if (!has_retry_left(state, policy))
    return end_attempt(state, STAGE_FAILED, duration, result);
  job_change change = end_attempt(state, STAGE_DELAYED, duration, result);
  change.state.at = backoff(policy, state->attempts);
  return change;
}

job_change eddy__jobs_on_hand_back(const job_state *state) { return move(state, STAGE_READY); }

/* A worker that was only paused for longer than its lease counts as dead too. */
static job_change fail_for_deaths(job_change change) {
  static const char message[] = "its worker died three times while running it alone";
  static const job_result result = {.error = -EOWNERDEAD, .message = {message, sizeof message - 1}};
  change.state.stage = STAGE_FAILED;
  set_result(&change, &result);
  return change;
}

_Static_assert(COHORT_ALONE == EDDY_JOBS_ALONE, "the stores keep a cohort as it is given");

job_change eddy__jobs_on_death(const job_state *state, size_t held) {
  eddy_jobs_suspicion suspicion = {state->deaths, state->lone_deaths, state->cohort};
  bool to_blame = eddy_jobs_bisect(&suspicion, held);
  job_change change = move(state, STAGE_READY);
  change.state.deaths = suspicion.deaths;
  change.state.lone_deaths = (uint8_t)suspicion.lone_deaths;
  change.state.cohort = suspicion.cohort;
  return to_blame ? fail_for_deaths(change) : change;
}

job_change eddy__jobs_on_retry(const job_state *state) {
  bool may_still_run = state->stage == STAGE_CANCELLED && state->worker;
  job_change change = move(state, may_still_run ? STAGE_DELAYED : STAGE_READY);
  change.state.at = may_still_run ? to_micros(TIME_TO_STOP) : 0;
  change.state.attempts = change.state.deaths = change.state.lone_deaths = 0;
  change.state.cohort = COHORT_NONE;
  change.state.duration = 0;
  change.state.has_result = false;
  change.kind = state->has_result ? CHANGE_DROP_RESULT : CHANGE_STATE;
  return change;
}

job_change eddy__jobs_on_cancel(const job_state *state) {
  job_change change = move(state, STAGE_CANCELLED);
  if (state->stage != STAGE_RUNNING)
    change.state.worker = 0;
  return change;
}

job_change eddy__jobs_on_clean(const job_state *state) {
  job_change change = move(state, state->stage);
  change.kind = CHANGE_DELETE;
  return change;
}

job_change eddy__jobs_on_copy(const job_state *state, const job_record *original, micros now) {
  job_change change = end_attempt(state, STAGE_DONE, original->state.duration, &original->result);
  change.state.attempts = original->state.attempts;
  change.state.at = MIN(original->state.at - now, 0);
  return change;
}
