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
static int recover(eddy_jobs_queue *queue, const jobs_member *member) {
  JOBS_REPLY(held);
  jobs_request request = {REQUEST_EVICT,
                          .member = {.id = member->id, .expires_at = member->expires_at}};
  int result = eddy__jobs_call(queue, &request, NULL);
  if (result < 0)
    return result == -ESTALE ? 0 : result;
  request.kind = REQUEST_HELD;
  EDDY_TRY(eddy__jobs_call(queue, &request, &held));
  EDDY_TRY(return_jobs(queue, &held));
  request.kind = REQUEST_LEAVE;
  return eddy__jobs_call(queue, &request, NULL);
}

int eddy__jobs_tend(eddy_jobs_queue *queue, const member_about *self, micros moment) {
  JOBS_REPLY(reply);
  jobs_request request = {REQUEST_SUMMARY, .summary = {.members = true}};
  EDDY_TRY(eddy__jobs_call(queue, &request, &reply));
  bool input_open = false;
  for (size_t i = 0; i < reply.member_count; i++) {
    const jobs_member *member = &reply.members[i];
    member_about about = eddy__member_decode(member);
    if (eddy__member_present(member, &about, self, moment))
      input_open |= about.input;
    else
      EDDY_TRY(recover(queue, member));
  }
  /* The holder of an input has yet to read its results. */
  int64_t keep = input_open ? 0 : reply.summary.keep;
  return keep && count_stages(&reply.summary, STAGES_ENDED) > keep ? eddy__jobs_prune(queue) : 0;
}
