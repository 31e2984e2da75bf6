/* A Redis that fails over, or loses power, can forget its last additions, and would then give their
 * numbers to other jobs. Someone who still held such a number would read or cancel the wrong job.
 *
 * So each request tells Redis how far the client has seen the numbers go, and Redis skips that far.
 * That leaves the jobs that a newer client adds before any older one is back. An older client knows
 * those when it meets them: their number had been given out before its connection broke, and yet
 * they were added afterwards. */
#include "internal.h"

void eddy__numbers_note(eddy_jobs_queue *queue, const jobs_reply *reply) {
  number_mark *seen = &queue->seen;
  if (queue->breaks != queue->store->breaks && seen->next > 1)
    queue->seen_before[queue->breaks_remembered++ % REMEMBERED_BREAKS] = *seen;
  queue->breaks = queue->store->breaks;
  seen->next = MAX(seen->next, reply->summary.next);
  seen->at = MAX(seen->at, MAX(reply->now, reply->summary.added_at));
}

bool eddy__numbers_reused(const eddy_jobs_queue *queue, uint64_t first, const job_state *state,
                          micros now) {
  uint64_t end = queue->breaks_remembered;
  for (uint64_t i = MAX(first, end - MIN(end, REMEMBERED_BREAKS)); i < end; i++) {
    const number_mark *mark = &queue->seen_before[i % REMEMBERED_BREAKS];
    /* A job from after `now` shows only that the clock was set back. */
    if (state->number < mark->next && state->added_at > mark->at && state->added_at <= now)
      return true;
  }
  return false;
}
