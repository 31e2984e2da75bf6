/* Reading jobs a page at a time, and waiting for them. */
#include "internal.h"

#include <eddy/lowlevel/steps.h>

enum { LARGEST_PAGE = 1024 };

/* Stores signal that a queue has drained, but not that each job has ended. */
#define FOLLOW_PERIOD EDDY_MS(25)
#define DRAIN_PERIOD EDDY_SECONDS(5)

/* A call that waits anyway does not fail while Redis is away. It pauses, and tries again. */
static int pause_if_disconnected(int result) {
  if (result != -ENOTCONN)
    return result;
  eddy_error_release(eddy_error_take(result));
  return eddy_sleep(EDDY_MS(100));
}

static int wait_for_change(eddy_jobs_queue *queue, const jobs_reply *reply, eddy_time timeout) {
  return pause_if_disconnected(
      (int)EDDY_ONE_AWAIT(queue->store->type->wait(queue, reply->summary.stamp, timeout)));
}

static int make_page(jobs_reply *reply, bool brief, int64_t cursor, eddy_jobs_page **made) {
  size_t size = sizeof(eddy_jobs_page) + reply->job_count * sizeof(eddy_jobs_job);
  for (size_t i = 0; i < reply->job_count; i++) {
    if (brief)
      reply->jobs[i].result.output.size = reply->jobs[i].result.log.size = 0;
    size += eddy__jobs_view_size(&reply->jobs[i]);
  }
  eddy_jobs_page *page = malloc(size);
  if (!page)
    return -ENOMEM;
  eddy_jobs_job *jobs = (eddy_jobs_job *)(page + 1);
  char *room = (char *)(jobs + reply->job_count);
  for (size_t i = 0; i < reply->job_count; i++)
    room = eddy__jobs_view(&reply->jobs[i], &jobs[i], room);
  *page = (eddy_jobs_page){reply->job_count, jobs, cursor};
  *made = page;
  return 0;
}

/* Ends the queue before the items that our own input is still adding. input.c says why. */
static void leave_out_unsettled(const eddy_jobs_queue *queue, job_choice *choice, int64_t from,
                                jobs_reply *reply) {
  int64_t end = queue->unsettled_from;
  if (!end || choice->from <= end || choice->number || choice->has_id)
    return;
  while (reply->job_count && reply->jobs[reply->job_count - 1].state.position >= end)
    reply->job_count--;
  choice->from = MAX(from, end);
  choice->exhausted = true;
}

static int read_next(eddy_jobs_queue *queue, job_choice *choice, jobs_reply *reply, bool first) {
  int64_t from = choice->from;
  EDDY_TRY(eddy__jobs_next(queue, choice, reply));
  EDDY_TRY(eddy__input_check(queue, &reply->summary));
  if (from > 0 && from < reply->summary.floor)
    return eddy_fail(-ESTALE, "queue %s got a new input while it was being read", queue->name);
  leave_out_unsettled(queue, choice, from, reply);
  bool follows_all = choice->follow && !choice->number && !choice->has_id;
  return follows_all ? eddy__numbers_check_newest(queue, &reply->summary, first) : 0;
}

int eddy_jobs_read(eddy_jobs_queue *queue, const eddy_jobs_query *given, eddy_jobs_page **page) {
  HOLD_STORE(queue->store);
  eddy_jobs_query query = given ? *given : (eddy_jobs_query){0};
  job_choice choice = eddy__jobs_choose(&query.filter, STAGES_ALL);
  choice.from = query.cursor;
  choice.follow = query.follow;
  choice.detail = DETAIL_RESULT;
  choice.limit = query.limit ? (int64_t)MIN(query.limit, LARGEST_PAGE) : LARGEST_PAGE;
  JOBS_REPLY(reply);
  for (bool first = !query.cursor;;) {
    job_choice next = choice;
    int result = read_next(queue, &next, &reply, first);
    EDDY_TRY(query.follow ? pause_if_disconnected(result) : result);
    if (result < 0)
      continue;
    choice = next;
    first = false;
    if (reply.job_count || choice.exhausted)
      return make_page(&reply, query.brief, choice.from, page);
    if (reply.blocked)
      EDDY_TRY(wait_for_change(queue, &reply, FOLLOW_PERIOD));
  }
}

int eddy_jobs_wait(eddy_jobs_queue *queue) {
  HOLD_STORE(queue->store);
  JOBS_REPLY(reply);
  for (bool first = true;;) {
    int result = eddy__jobs_call(queue, &(jobs_request){.kind = REQUEST_SUMMARY}, &reply);
    result = result ?: eddy__numbers_check_newest(queue, &reply.summary, first);
    first &= result < 0;
    if (result == 0 && !count_stages(&reply.summary, STAGES_UNENDED))
      return 0;
    EDDY_TRY(result < 0 ? pause_if_disconnected(result)
                        : wait_for_change(queue, &reply, DRAIN_PERIOD));
  }
}
