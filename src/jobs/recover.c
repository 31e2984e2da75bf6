/* Taking back the jobs of workers that are gone. Any worker does it, and several may at once. */
#include "lease.h"

static int return_jobs(eddy_jobs_queue *queue, const jobs_reply *held) {
  if (!held->job_count)
    return 0;
  job_change *changes = malloc(held->job_count * sizeof *changes);
  if (!changes)
    return -ENOMEM;
  for (size_t i = 0; i < held->job_count; i++)
    changes[i] = eddy__jobs_on_death(&held->jobs[i].state, held->job_count);
  int result = eddy__jobs_apply(queue, changes, held->job_count);
  free(changes);
  return result;
}

/* The member stays listed until it holds nothing, so if we die here another worker carries on. */
int eddy__jobs_recover(eddy_jobs_queue *queue, const jobs_member *member, bool forget) {
  JOBS_REPLY(held);
  jobs_request request = {REQUEST_EVICT,
                          .member = {.id = member->id, .expires_at = member->expires_at}};
  int result = eddy__jobs_call(queue, &request, NULL);
  if (result < 0)
    return result == -ESTALE ? eddy_checkpoint() : result;
  request.kind = REQUEST_HELD;
  EDDY_TRY(eddy__jobs_call(queue, &request, &held));
  EDDY_TRY(return_jobs(queue, &held));
  request.kind = REQUEST_LEAVE;
  return forget ? eddy__jobs_call(queue, &request, NULL) : 0;
}

static bool is_present(const jobs_member *member, const member_about *about, micros now,
                       tending how) {
  return eddy__member_present(member, about, how.self, how.moment) &&
         !eddy__member_left_behind(member, about, now, how.watched);
}

/* The holder of an input has yet to read its results. */
static bool has_open_input(const jobs_reply *reply, tending how) {
  for (size_t i = 0; i < reply->member_count; i++) {
    const jobs_member *member = &reply->members[i];
    if (member->held)
      continue;
    member_about about = eddy__member_decode(member);
    if (about.input && is_present(member, &about, reply->now, how))
      return true;
  }
  return false;
}

int64_t eddy__jobs_tend(eddy_jobs_queue *queue, tending how) {
  JOBS_REPLY(reply);
  jobs_request request = {REQUEST_SUMMARY, .summary = {.members = true}};
  EDDY_TRY(eddy__jobs_call(queue, &request, &reply));
  int64_t present = (int64_t)reply.member_count;
  for (size_t i = 0; i < reply.member_count; i++) {
    const jobs_member *member = &reply.members[i];
    /* Nothing waits for one that holds no job, so its death can come out when its lease ends. */
    if (!how.thorough && !member->held && !member->evicted && member->expires_at > how.moment)
      continue;
    member_about about = eddy__member_decode(member);
    if (is_present(member, &about, reply.now, how))
      continue;
    present--;
    /* An input stays listed, as the record that it was interrupted. */
    if (!about.input || !member->evicted)
      EDDY_TRY(eddy__jobs_recover(queue, member, !about.input));
  }
  if (eddy__jobs_is_over_bounds(&reply.summary) && !has_open_input(&reply, how))
    EDDY_TRY(eddy__jobs_prune(queue, &reply.summary));
  return present;
}

int eddy__jobs_tend_thoroughly(eddy_jobs_queue *queue) {
  member_about self = eddy__member_self();
  EDDY_TRY(eddy__jobs_tend(queue, (tending){&self, .thorough = true}));
  return 0;
}

/* The store refuses while a member is not evicted, so none can join between the look and the end.
 */
int eddy_jobs_remove_queue(eddy_jobs_queue *queue) {
  HOLD_STORE(queue->store);
  JOBS_REPLY(reply);
  member_about self = eddy__member_self();
  EDDY_TRY(
      eddy__jobs_call(queue, &(jobs_request){REQUEST_SUMMARY, .summary.members = true}, &reply));
  for (size_t i = 0; i < reply.member_count; i++) {
    member_about about = eddy__member_decode(&reply.members[i]);
    if (!eddy__member_present(&reply.members[i], &about, &self, reply.now))
      EDDY_TRY(eddy__jobs_recover(queue, &reply.members[i], false));
  }
  int result = eddy__jobs_call(queue, &(jobs_request){.kind = REQUEST_REMOVE}, NULL);
  if (result == -ESTALE && !eddy_cancelled())
    return eddy_fail(-EBUSY, "queue %s is in use", queue->name);
  EDDY_TRY(result);
  queue->seen = (number_mark){0};
  queue->breaks_remembered = 0;
  return eddy__jobs_shrink(queue->store, true);
}
