/* Choosing jobs by a filter, and showing them to the user. */
#include "internal.h"

static const eddy_jobs_state public_states[STAGE_COUNT] = {
    EDDY_JOBS_WAITING, EDDY_JOBS_WAITING, EDDY_JOBS_RUNNING,
    EDDY_JOBS_DONE,    EDDY_JOBS_FAILED,  EDDY_JOBS_CANCELLED,
};

const char *eddy_jobs_state_name(eddy_jobs_state state) {
  switch (state) {
  case EDDY_JOBS_WAITING:
    return "waiting";
  case EDDY_JOBS_RUNNING:
    return "running";
  case EDDY_JOBS_DONE:
    return "done";
  case EDDY_JOBS_FAILED:
    return "failed";
  default:
    return "cancelled";
  }
}

job_choice eddy__jobs_choose(const eddy_jobs_filter *filter, unsigned stages) {
  job_choice choice = {.stages = stages, .limit = JOBS_BATCH, .until = INT64_C(1) << 52};
  if (!filter)
    return choice;
  if (filter->states)
    choice.stages = 0;
  for (int stage = 0; stage < STAGE_COUNT; stage++)
    choice.stages |= filter->states & public_states[stage] ? 1u << stage : 0;
  choice.number = filter->number;
  choice.has_id = filter->id != NULL;
  if (filter->id)
    snprintf(choice.id, sizeof choice.id, "%s", filter->id);
  choice.older_than = to_micros(filter->older_than);
  return choice;
}

static bool starts_with(eddy_bytes bytes, eddy_bytes start) {
  return !start.size || (bytes.size >= start.size && !memcmp(bytes.data, start.data, start.size));
}

static bool is_chosen(const job_choice *choice, const jobs_reply *reply, const job_record *job) {
  const job_state *state = &job->state;
  return starts_with(job->body.key, choice->key_prefix) && choice->stages >> state->stage & 1 &&
         (!choice->number || state->number == choice->number) &&
         (state->position < reply->summary.floor) == choice->shelved &&
         (choice->older_than <= 0 || reply->now - state->at >= choice->older_than);
}

static int check_same_job(eddy_jobs_queue *queue, job_choice *choice, const jobs_reply *reply) {
  const job_state *state = &reply->jobs->state;
  bool other = choice->added_at ? state->added_at != choice->added_at
                                : eddy__numbers_reused(queue, state, reply->now);
  if (other)
    return eddy_fail(-ESTALE, "the store has lost job %lld of queue %s, and another has its number",
                     (long long)state->number, queue->name);
  choice->added_at = state->added_at;
  return 0;
}

static int find(eddy_jobs_queue *queue, job_choice *choice, jobs_reply *reply) {
  jobs_request request = {REQUEST_FIND, .find = {choice->has_id ? 0 : choice->number,
                                                 {choice->id, strlen(choice->id)},
                                                 choice->detail}};
  EDDY_TRY(eddy__jobs_call(queue, &request, reply));
  const job_state *state = reply->job_count ? &reply->jobs->state : NULL;
  if (state && choice->number && !choice->has_id)
    EDDY_TRY(check_same_job(queue, choice, reply));
  bool ahead =
      state && state->position >= MAX(choice->from, choice->shelved ? 0 : reply->summary.floor);
  reply->blocked = ahead && choice->follow && state->stage < STAGE_DONE;
  choice->exhausted = !reply->blocked;
  if (ahead && !reply->blocked)
    choice->from = state->position + 1;
  else
    reply->job_count = 0;
  return 0;
}

static int scan(eddy_jobs_queue *queue, job_choice *choice, jobs_reply *reply) {
  jobs_request request = {REQUEST_SCAN,
                          .scan = {choice->from, choice->until, choice->shelved, choice->stages,
                                   choice->follow, choice->limit, choice->detail}};
  EDDY_TRY(eddy__jobs_call(queue, &request, reply));
  int64_t end = choice->shelved ? reply->summary.floor : reply->summary.next;
  choice->from = request.scan.from;
  choice->exhausted = choice->from >= MIN(choice->until, end);
  return 0;
}

int eddy__jobs_next(eddy_jobs_queue *queue, job_choice *choice, jobs_reply *reply) {
  EDDY_TRY(choice->number || choice->has_id ? find(queue, choice, reply)
                                            : scan(queue, choice, reply));
  size_t kept = 0;
  for (size_t i = 0; i < reply->job_count; i++)
    if (is_chosen(choice, reply, &reply->jobs[i]))
      reply->jobs[kept++] = reply->jobs[i];
  reply->job_count = kept;
  return 0;
}

static bool has_id(const job_record *record) {
  return record->body.key.size && record->body.key.data[0];
}

size_t eddy__jobs_view_size(const job_record *record) {
  const job_result *result = &record->result;
  return (has_id(record) ? record->body.key.size : 0) + record->body.item.size +
         result->message.size + result->output.size + result->log.size + 5;
}

static const char *copy(char **room, eddy_bytes bytes) {
  if (!bytes.size)
    return "";
  char *text = memcpy(*room, bytes.data, bytes.size);
  text[bytes.size] = '\0';
  *room += bytes.size + 1;
  return text;
}

char *eddy__jobs_view(const job_record *record, eddy_jobs_job *job, char *room) {
  const job_state *state = &record->state;
  const job_result *result = &record->result;
  *job = (eddy_jobs_job){
      .number = state->number,
      .item_size = record->body.item.size,
      .state = public_states[state->stage],
      .priority = state->priority,
      .attempts = state->attempts,
      .deaths = state->deaths,
      .added_at = from_micros(state->added_at),
      .at = from_micros(state->at),
      .duration = from_micros(state->duration),
      .error = result->error,
      .exit_status = result->exit_status,
      .output_size = result->output.size,
      .log_size = result->log.size,
      .log_dropped = result->log_dropped,
  };
  job->id = has_id(record) ? copy(&room, record->body.key) : NULL;
  job->item = copy(&room, record->body.item);
  job->message = copy(&room, result->message);
  job->output = copy(&room, result->output);
  job->log = copy(&room, result->log);
  return room;
}
