/* Guarding against job numbers that Redis gives out twice.
 *
 * A Redis that fails over, or loses power, can forget its last additions, and would then give their
 * numbers to other jobs. Someone who still held such a number would read or cancel the wrong job.
 *
 * So each request tells Redis the highest number that the client has seen, and Redis goes on from
 * there. That does not cover jobs that a new client adds before any old one has reconnected. An old
 * client recognises such a job when it reads it: its number had been given out before the
 * connection was lost, and yet it was added afterwards.
 *
 * Someone who waits for a whole queue must hear of the loss too. Redis loses the latest writes
 * first, so it is enough to remember the newest job, and to look for it after a lost connection. */
#include "internal.h"

void eddy__numbers_note(eddy_jobs_queue *queue, const jobs_reply *reply) {
  number_mark *seen = &queue->seen;
  if (queue->disconnects != queue->store->disconnects && seen->next > 1)
    queue->seen_before[queue->disconnects_remembered++ % REMEMBERED_DISCONNECTS] = *seen;
  queue->disconnects = queue->store->disconnects;
  seen->next = MAX(seen->next, reply->summary.next);
  seen->at = MAX(seen->at, MAX(reply->now, reply->summary.added_at));
}

bool eddy__numbers_reused(const eddy_jobs_queue *queue, const job_state *state, micros now) {
  uint64_t end = queue->disconnects_remembered;
  for (uint64_t i = end - MIN(end, REMEMBERED_DISCONNECTS); i < end; i++) {
    const number_mark *mark = &queue->seen_before[i % REMEMBERED_DISCONNECTS];
    /* A job from after `now` shows only that the clock was set back. */
    if (state->number < mark->next && state->added_at > mark->at && state->added_at <= now)
      return true;
  }
  return false;
}

/* Returns when the job was added, or 0 if there is none. */
static micros find_added_at(eddy_jobs_queue *queue, int64_t number) {
  JOBS_REPLY(reply);
  EDDY_TRY(eddy__jobs_call(queue, &(jobs_request){REQUEST_FIND, .find.number = number}, &reply));
  return reply.job_count ? reply.jobs->state.added_at : 0;
}

int eddy__numbers_check_newest(eddy_jobs_queue *queue, const queue_summary *summary, bool reset) {
  typeof(queue->newest) before = queue->newest,
                        newest = {summary->next - 1, 0, queue->store->disconnects};
  bool reconnected = before.disconnects != newest.disconnects;
  if (!queue->store->type->may_forget || (!reset && !reconnected && before.number == newest.number))
    return 0;
  micros found = before.added_at;
  if (!reset && reconnected && before.added_at)
    EDDY_TRY(found = find_added_at(queue, before.number));
  if (found != before.added_at)
    return eddy_fail(-ESTALE, "%s has lost jobs of queue %s while they were being waited for",
                     queue->store->name, queue->name);
  if (newest.number > 0)
    EDDY_TRY(newest.added_at = find_added_at(queue, newest.number));
  queue->newest = newest;
  return 0;
}
