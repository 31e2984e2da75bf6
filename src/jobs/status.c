/* The state of a queue, and the list of queues. */
#include "lease.h"

#include <eddy/lowlevel/steps.h>

static void describe_queue(const jobs_reply *reply, eddy_jobs_status *status) {
  const queue_summary *queue = &reply->summary;
  bool unended = count_stages(queue, STAGES_UNENDED) > 0;
  micros elapsed = (unended ? reply->now : queue->ended_at) - queue->started_at;
  micros active_at = MAX(queue->added_at, queue->ended_at);
  *status = (eddy_jobs_status){
      .waiting = count_stages(queue, STAGES_WAITING),
      .running = queue->counts[STAGE_RUNNING],
      .done = queue->counts[STAGE_DONE],
      .failed = queue->counts[STAGE_FAILED],
      .cancelled = queue->counts[STAGE_CANCELLED],
      .delayed = queue->counts[STAGE_DELAYED],
      .shelved = queue->total - count_stages(queue, STAGES_ALL),
      .paused = queue->paused,
      .limits = {queue->concurrency, queue->rate, from_micros(queue->period), queue->keep},
      .elapsed = queue->started_at ? from_micros(MAX(elapsed, 0)) : 0,
      .bytes = reply->bytes,
      .keep_failed = queue->keep_failed,
      .exists = reply->exists,
      .idle = active_at ? from_micros(MAX(reply->now - active_at, 1)) : 0,
  };
}

static void describe_workers(eddy_jobs_store *store, const jobs_reply *reply,
                             eddy_jobs_status *status, eddy_jobs_worker_info *workers) {
  holder_info self = eddy__holder_self(store);
  status->workers = workers;
  for (size_t i = 0; i < reply->holder_count; i++) {
    const lease_holder *holder = &reply->holders[i];
    holder_info about = eddy__holder_decode(holder);
    if (!eddy__holder_is_alive(holder, &about, &self, reply->now)) {
      int64_t orphans = MIN(holder->held, status->running);
      status->running -= orphans;
      status->waiting += orphans;
      status->interrupted |= about.input;
    } else if (about.input) {
      status->input_open = true;
    } else {
      workers[status->worker_count++] = about.info;
      status->rate += about.info.rate;
    }
  }
  status->interrupted &= !status->input_open;
}

static void estimate(const queue_summary *queue, eddy_jobs_status *status) {
  double left = (double)(status->waiting + status->running);
  if ((status->rate == 0 || left == 0) && status->elapsed)
    status->rate = (double)queue->finished * 1e9 / (double)status->elapsed;
  bool moving = status->rate > 0 && status->worker_count && !status->paused;
  status->eta = left == 0 ? 0 : -1;
  if (left > 0 && moving)
    status->eta = (eddy_time)MIN(left / status->rate * 1e9, 1e18);
}

int eddy_jobs_get_status(eddy_jobs_queue *queue, eddy_jobs_status **made) {
  HOLD_STORE(queue->store);
  JOBS_REPLY(reply);
  jobs_request request = {REQUEST_SUMMARY, .summary = {.holders = true, .detailed = true}};
  EDDY_TRY(eddy__jobs_call(queue, &request, &reply));
  eddy_jobs_status *status =
      malloc(sizeof *status + reply.holder_count * sizeof(eddy_jobs_worker_info));
  if (!status)
    return -ENOMEM;
  describe_queue(&reply, status);
  describe_workers(queue->store, &reply, status, (eddy_jobs_worker_info *)(status + 1));
  estimate(&reply.summary, status);
  *made = status;
  return 0;
}

static int list_names(eddy_jobs_store *store, bool with_times, jobs_reply *reply) {
  EDDY_LOCK(store->mutex);
  return (int)EDDY_ONE_AWAIT(store->type->list(store, with_times, reply));
}

static int later_first(const void *first, const void *second) {
  const queue_name *a = first, *b = second;
  if (a->added_at != b->added_at)
    return a->added_at < b->added_at ? 1 : -1;
  return strcmp(a->name.data, b->name.data);
}

static int list_queues(eddy_jobs_store *store, const char *prefix, bool with_times,
                       eddy_jobs_names **made) {
  HOLD_STORE(store);
  JOBS_REPLY(reply);
  EDDY_TRY(list_names(store, with_times, &reply));
  size_t count = 0;
  for (size_t i = 0; i < reply.name_count; i++) {
    queue_name each = reply.names[i];
    if (!strncmp(each.name.data, prefix, strlen(prefix)))
      reply.names[count++] = (queue_name){each.name, with_times ? each.added_at : 0};
  }
  size_t size = sizeof(eddy_jobs_names) + count * sizeof(char *);
  if (count)
    qsort(reply.names, count, sizeof *reply.names, later_first);
  for (size_t i = 0; i < count; i++)
    size += reply.names[i].name.size + 1;
  eddy_jobs_names *list = malloc(size);
  if (!list)
    return -ENOMEM;
  *list = (eddy_jobs_names){count, (const char **)(list + 1)};
  char *room = (char *)(list->names + count);
  for (size_t i = 0; i < count; i++) {
    list->names[i] = room;
    room = stpcpy(room, reply.names[i].name.data) + 1;
  }
  *made = list;
  return 0;
}

int eddy_jobs_list_queues(eddy_jobs_store *store, eddy_jobs_names **names) {
  return list_queues(store, "", true, names);
}

int eddy_jobs_find_queues(eddy_jobs_store *store, const char *prefix, eddy_jobs_names **names) {
  return list_queues(store, prefix, false, names);
}
