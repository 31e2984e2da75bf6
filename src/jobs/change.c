/* Changing a queue from outside its workers. */
#include "internal.h"

#include <eddy/lowlevel/steps.h>

#define LARGEST_LIMIT (INT64_C(1) << 52)

typedef job_change job_rule(const job_state *state);

/* A disk that is nearly full may have room for a smaller commit. */
int eddy__jobs_apply(eddy_jobs_queue *queue, job_change *changes, size_t count) {
  for (size_t done = 0, most = JOBS_BATCH; done < count;) {
    size_t part = MIN(count - done, most);
    jobs_request request = {REQUEST_EXCHANGE,
                            .exchange = {.changes = changes + done, .count = part}};
    int result = eddy__jobs_call(queue, &request, NULL);
    if (result < 0 && (result != -ENOSPC || part == 1))
      return result;
    if (result < 0)
      most = part / 2;
    else
      done += part;
  }
  return 0;
}

/* Applies `rule` to the jobs of a reply, and leaves in it those that had changed meanwhile. */
static int64_t apply_rule(eddy_jobs_queue *queue, jobs_reply *reply, job_rule *rule) {
  size_t count = reply->job_count;
  if (!count)
    return 0;
  job_change *changes = malloc(count * sizeof *changes);
  if (!changes)
    return -ENOMEM;
  for (size_t i = 0; i < count; i++)
    changes[i] = rule(&reply->jobs[i].state);
  int result = eddy__jobs_apply(queue, changes, count);
  reply->job_count = 0;
  for (size_t i = 0; i < count; i++)
    if (!changes[i].applied)
      reply->jobs[reply->job_count++] = reply->jobs[i];
  free(changes);
  return result < 0 ? result : (int64_t)(count - reply->job_count);
}

/* A job may have changed state, as from waiting to running, between our read and our change. This
 * reads it again and retries, for as long as it is still chosen. */
static int64_t retry_change(eddy_jobs_queue *queue, job_choice choice, const job_state *job,
                            job_rule *rule) {
  JOBS_REPLY(reply);
  int64_t changed;
  choice.number = job->number;
  choice.added_at = job->added_at;
  do {
    choice.from = 0;
    int result = eddy__jobs_next(queue, &choice, &reply);
    if (result < 0)
      return result == -ESTALE ? eddy_checkpoint() : result;
    EDDY_TRY(changed = apply_rule(queue, &reply, rule));
  } while (reply.job_count);
  return changed;
}

/* Applies `rule` to the chosen jobs, leaving out those that are added meanwhile. */
static int64_t apply_to_chosen(eddy_jobs_queue *queue, job_choice choice, job_rule *rule) {
  HOLD_STORE(queue->store);
  JOBS_REPLY(reply);
  int64_t total = 0, changed;
  while (!choice.exhausted) {
    EDDY_TRY(eddy__jobs_next(queue, &choice, &reply));
    choice.until = MIN(choice.until, reply.summary.next);
    EDDY_TRY(changed = apply_rule(queue, &reply, rule));
    total += changed;
    for (size_t i = 0; i < reply.job_count; i++) {
      EDDY_TRY(changed = retry_change(queue, choice, &reply.jobs[i].state, rule));
      total += changed;
    }
  }
  return total;
}

int64_t eddy_jobs_retry(eddy_jobs_queue *queue, const eddy_jobs_filter *filter) {
  bool named = filter && (filter->number || filter->id);
  job_choice choice = eddy__jobs_choose(filter, 1 << STAGE_FAILED | named << STAGE_CANCELLED);
  choice.stages &= STAGES_ENDED;
  return apply_to_chosen(queue, choice, eddy__jobs_on_retry);
}

int64_t eddy_jobs_cancel(eddy_jobs_queue *queue, const eddy_jobs_filter *filter) {
  job_choice choice = eddy__jobs_choose(filter, STAGES_ALL);
  choice.stages &= STAGES_UNENDED;
  return apply_to_chosen(queue, choice, eddy__jobs_on_cancel);
}

int64_t eddy__jobs_delete(eddy_jobs_queue *queue, job_choice choice) {
  return apply_to_chosen(queue, choice, eddy__jobs_on_clean);
}

int eddy__jobs_shrink(eddy_jobs_store *store, bool if_cheap) {
  if (!store->type->shrink)
    return 0;
  EDDY_LOCK(store->mutex);
  return (int)EDDY_ONE_AWAIT(store->type->shrink(store, if_cheap));
}

int64_t eddy_jobs_clean(eddy_jobs_queue *queue, const eddy_jobs_filter *filter) {
  HOLD_STORE(queue->store);
  job_choice listed = eddy__jobs_choose(filter, STAGES_ALL), shelved = listed;
  listed.stages &= STAGES_ENDED;
  shelved.stages &= STAGES_ENDED | STAGES_WAITING;
  shelved.shelved = true;
  int64_t first, second;
  EDDY_TRY(first = eddy__jobs_delete(queue, listed));
  EDDY_TRY(second = eddy__jobs_delete(queue, shelved));
  EDDY_TRY(eddy__jobs_shrink(queue->store, false));
  return first + second;
}

static int64_t count_excess(const queue_summary *summary, bool unsuccessful) {
  int64_t kept = unsuccessful ? summary->keep_failed : summary->keep;
  int64_t count = count_stages(summary, unsuccessful ? STAGES_UNSUCCESSFUL : 1 << STAGE_DONE);
  return kept ? MAX(count - kept, 0) : 0;
}

bool eddy__jobs_is_over_bounds(const queue_summary *summary) {
  return count_excess(summary, false) || count_excess(summary, true);
}

/* The excess is counted again in the same step as the jobs are read, so workers that prune at once
 * choose the same jobs. */
static int prune(eddy_jobs_queue *queue, const queue_summary *summary, bool unsuccessful) {
  JOBS_REPLY(reply);
  for (int64_t excess = count_excess(summary, unsuccessful); excess;) {
    jobs_request request = {REQUEST_EARLIEST, .earliest = {unsuccessful, MIN(excess, JOBS_BATCH)}};
    EDDY_TRY(eddy__jobs_call(queue, &request, &reply));
    excess = MIN(excess, count_excess(&reply.summary, unsuccessful));
    reply.job_count = MIN(reply.job_count, (size_t)excess);
    excess = reply.more ? excess - (int64_t)reply.job_count : 0;
    EDDY_TRY(apply_rule(queue, &reply, eddy__jobs_on_clean));
  }
  return 0;
}

int eddy__jobs_prune(eddy_jobs_queue *queue, const queue_summary *summary) {
  return prune(queue, summary, false) ?: prune(queue, summary, true);
}

int eddy_jobs_set_paused(eddy_jobs_queue *queue, bool paused) {
  HOLD_STORE(queue->store);
  return eddy__jobs_call(queue, &(jobs_request){REQUEST_PAUSE, .paused = paused}, NULL);
}

int eddy_jobs_set_limits(eddy_jobs_queue *queue, const eddy_jobs_limits *given) {
  HOLD_STORE(queue->store);
  eddy_jobs_limits limits = given ? *given : (eddy_jobs_limits){0};
  if (limits.concurrency < 0 || limits.rate < 0 || limits.period < 0 || limits.keep < 0)
    return eddy_fail(-EINVAL, "a queue's limits cannot be negative");
  micros period = to_micros(limits.period ? limits.period : EDDY_SECONDS(1));
  jobs_request request = {REQUEST_LIMIT, .limits = {MIN(limits.concurrency, LARGEST_LIMIT),
                                                    MIN(limits.rate, LARGEST_LIMIT),
                                                    MIN(limits.keep, LARGEST_LIMIT),
                                                    LIMIT_UNCHANGED, limits.rate ? period : 0}};
  return eddy__jobs_call(queue, &request, NULL);
}

int eddy_jobs_set_keep_failed(eddy_jobs_queue *queue, int64_t count) {
  HOLD_STORE(queue->store);
  if (count < 0)
    return eddy_fail(-EINVAL, "a queue's limits cannot be negative");
  jobs_request request = {REQUEST_LIMIT,
                          .limits = {LIMIT_UNCHANGED, LIMIT_UNCHANGED, LIMIT_UNCHANGED,
                                     MIN(count, LARGEST_LIMIT), LIMIT_UNCHANGED}};
  return eddy__jobs_call(queue, &request, NULL);
}
