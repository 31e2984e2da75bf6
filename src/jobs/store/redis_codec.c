/* Requests as arguments of the script, and its answers as replies. Records are little-endian. */
#include "redis_codec.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CALL_NUMBERS = 7, HEADER_FIELDS = 7, GROUP_FIELDS = 3, HOLDER_FIELDS = 2 };

/* A receipt is the stored reply to an addition, which keeps a repeat from adding twice. It must
 * last until the addition has been sent again, over the slowest link that we allow. */
#define RECEIPT_SPARE_LIFE EDDY_SECONDS(120)
#define RECEIPT_LIFE_PER_BYTE EDDY_US(160)

void eddy__redis_key(const eddy_jobs_queue *queue, const char *part, char key[REDIS_KEY_MAX]) {
  snprintf(key, REDIS_KEY_MAX, "eddy:{q:%s}:%s", queue->name, part);
}

void eddy__redis_command_free(redis_command *command) {
  free(command->bytes.bytes);
  free(command->sizes.bytes);
}

static void put_bytes(redis_command *command, eddy_bytes bytes) {
  command->error = command->error ?: eddy__buffer_append(&command->bytes, bytes.data, bytes.size);
}

static void put_integer(redis_command *command, int64_t number, size_t size) {
  uint64_t little = htole64((uint64_t)number);
  put_bytes(command, (eddy_bytes){(const char *)&little, size});
}

static void end_argument(redis_command *command) {
  size_t size = command->bytes.size - command->argument_start;
  command->argument_start = command->bytes.size;
  command->error = command->error ?: eddy__buffer_append(&command->sizes, &size, sizeof size);
}

static void add_bytes(redis_command *command, eddy_bytes bytes) {
  put_bytes(command, bytes);
  end_argument(command);
}

static void add_text(redis_command *command, const char *text) {
  add_bytes(command, (eddy_bytes){text, strlen(text)});
}

static void add_number(redis_command *command, int64_t number) {
  char text[24];
  add_bytes(command, (eddy_bytes){text, snprintf(text, sizeof text, "%" PRId64, number)});
}

static void add_call(redis_command *command, const char *name, const int64_t *numbers) {
  add_text(command, name);
  for (size_t i = 0; i < CALL_NUMBERS; i++)
    put_integer(command, numbers[i], 8);
  put_integer(command, command->next_seen, 8);
  end_argument(command);
}

#define ADD_CALL(command, name, ...) add_call(command, name, (int64_t[CALL_NUMBERS]){__VA_ARGS__})

static void add_key(redis_command *command, const eddy_jobs_queue *queue, const char *part) {
  char key[REDIS_KEY_MAX];
  eddy__redis_key(queue, part, key);
  add_text(command, key);
}

static void add_keys(redis_command *command, const eddy_jobs_queue *queue, jobs_request_kind kind) {
  static const char *const parts[] = {
      "meta",    "states",  "bodies", "large", "results", "keys",   "ready",      "suspects",
      "delayed", "running", "pages",  "moved", "members", "signal", "done_pages", "failed_pages"};
  const size_t count = sizeof parts / sizeof *parts;
  if (kind == REQUEST_RENEW) {
    add_number(command, 1);
    add_key(command, queue, "members");
    return;
  }
  add_number(command, (int64_t)count + (kind == REQUEST_ADD));
  for (size_t i = 0; i < count; i++)
    add_key(command, queue, parts[i]);
  if (kind == REQUEST_ADD) {
    char receipt[32];
    snprintf(receipt, sizeof receipt, "receipt:%" PRId64, ((redis_store *)queue->store)->client);
    add_key(command, queue, receipt);
  }
}

static void add_body(redis_command *command, const job_addition *job) {
  put_integer(command, job->priority, 4);
  put_integer(command, job->delay, 8);
  put_integer(command, job->body.retries, 4);
  put_integer(command, job->body.backoff, 8);
  put_integer(command, job->body.timeout, 8);
  put_integer(command, (int64_t)job->body.key.size, 2);
  put_bytes(command, job->body.key);
  add_bytes(command, job->body.item);
}

static void put_change(redis_command *command, const job_change *change) {
  const job_state *state = &change->state;
  put_integer(command, state->number, 8);
  put_integer(command, change->kind, 1);
  put_integer(command, state->stage, 1);
  put_integer(command, state->cohort, 4);
  put_integer(command, state->worker, 8);
  put_integer(command, state->at, 8);

  put_integer(command, state->version, 4);
  put_integer(command, change->from.stage, 1);
  put_integer(command, change->from.worker, 8);
  put_integer(command, change->from.at, 8);
  put_integer(command, state->added_at, 8);

  put_integer(command, state->added_at, 8);
  put_integer(command, state->duration, 8);
  put_integer(command, state->attempts, 4);
  put_integer(command, state->deaths, 4);
  put_integer(command, state->lone_deaths, 1);
  put_integer(command, state->has_result, 1);
}

static void add_result(redis_command *command, const job_result *result) {
  put_integer(command, result->error, 4);
  put_integer(command, result->exit_status, 4);
  put_integer(command, result->log_dropped, 8);
  put_integer(command, (int64_t)result->message.size, 4);
  put_bytes(command, result->message);
  put_integer(command, (int64_t)result->log.size, 4);
  put_bytes(command, result->log);
  add_bytes(command, result->output);
}

static void add_additions(redis_command *command, redis_store *store, const jobs_request *request) {
  int64_t life = store->store.patience / EDDY_MS(1) + RECEIPT_SPARE_LIFE / EDDY_MS(1);
  size_t bytes = 0;
  for (size_t i = 0; i < request->add.count; i++)
    bytes += request->add.jobs[i].body.key.size + request->add.jobs[i].body.item.size;
  life += (eddy_time)bytes * RECEIPT_LIFE_PER_BYTE / EDDY_MS(1);
  store->serial++;
  ADD_CALL(command, "add", store->serial, life, request->add.loose);
  for (size_t i = 0; i < request->add.count; i++)
    add_body(command, &request->add.jobs[i]);
}

static void add_exchange(redis_command *command, const jobs_request *request) {
  const job_change *changes = request->exchange.changes;
  ADD_CALL(command, "exchange", request->exchange.worker, request->exchange.wanted,
           request->exchange.suspects, request->exchange.cohort);
  for (size_t i = 0; i < request->exchange.count; i++)
    put_change(command, &changes[i]);
  end_argument(command);
  for (size_t i = 0; i < request->exchange.count; i++)
    if (changes[i].kind == CHANGE_SET_RESULT)
      add_result(command, changes[i].result);
}

static void add_request(redis_command *command, redis_store *store, const jobs_request *request) {
  switch (request->kind) {
  case REQUEST_ADD:
    add_additions(command, store, request);
    break;
  case REQUEST_EXCHANGE:
    add_exchange(command, request);
    break;
  case REQUEST_SCAN:
    ADD_CALL(command, "scan", request->scan.from, request->scan.until, request->scan.shelved,
             request->scan.stages, request->scan.follow, request->scan.limit, request->scan.detail);
    break;
  case REQUEST_FIND:
    ADD_CALL(command, "find", request->find.number, request->find.detail);
    add_bytes(command, request->find.key);
    break;
  case REQUEST_HELD:
    ADD_CALL(command, "held", request->holder.id);
    break;
  case REQUEST_SUMMARY:
    ADD_CALL(command, "summary", request->summary.holders, request->summary.detailed);
    break;
  case REQUEST_PAUSE:
    ADD_CALL(command, "pause", request->paused);
    break;
  case REQUEST_LIMIT:
    ADD_CALL(command, "limit", request->limits.concurrency, request->limits.rate,
             request->limits.keep, request->limits.period, request->limits.keep_failed);
    break;
  case REQUEST_SHELVE:
    ADD_CALL(command, "shelve", 0);
    break;
  case REQUEST_JOIN:
    ADD_CALL(command, "join", request->holder.id, request->holder.lease);
    add_bytes(command, request->holder.about);
    break;
  case REQUEST_RENEW:
    add_number(command, request->holder.id);
    add_number(command, request->holder.lease);
    add_bytes(command, request->holder.about);
    break;
  case REQUEST_EARLIEST:
    ADD_CALL(command, "earliest", request->earliest.unsuccessful, request->earliest.limit);
    break;
  case REQUEST_REMOVE:
    ADD_CALL(command, "remove", 0);
    break;
  case REQUEST_EVICT:
    ADD_CALL(command, "evict", request->holder.id, request->holder.expires_at);
    break;
  case REQUEST_LEAVE:
    ADD_CALL(command, "leave", request->holder.id);
    break;
  }
}

int eddy__redis_encode(eddy_jobs_queue *queue, const jobs_request *request,
                       redis_command *command) {
  add_text(command, "EVALSHA");
  add_text(command, "");
  command->next_seen = queue->seen.next;
  add_keys(command, queue, request->kind);
  add_request(command, (redis_store *)queue->store, request);
  return command->error;
}

/* Reading past the end of a record gives zeros and empty bytes. */

static eddy_bytes take_bytes(eddy_bytes *record, size_t size) {
  eddy_bytes taken = {record->data, MIN(size, record->size)};
  if (taken.size)
    *record = (eddy_bytes){record->data + taken.size, record->size - taken.size};
  return taken;
}

static int64_t take_integer(eddy_bytes *record, size_t size) {
  uint64_t little = 0;
  eddy_bytes taken = take_bytes(record, size);
  if (taken.size == size)
    memcpy(&little, taken.data, size);
  return (int64_t)le64toh(little);
}

/* No true count or time is outside this range, and within it no sum of a few overflows. */
static int64_t as_amount(int64_t number) { return MIN(MAX(number, 0), INT64_C(1) << 56); }

static int64_t take_amount(eddy_bytes *record) { return as_amount(take_integer(record, 8)); }

static eddy_bytes bytes_of(const redisReply *string) {
  return (eddy_bytes){string->str, string->str ? string->len : 0};
}

static job_state read_state(int64_t number, eddy_bytes record) {
  job_state state = {.number = number};
  int64_t stage = take_integer(&record, 1);
  state.stage = (uint8_t)MIN(stage, STAGE_CANCELLED);
  state.version = (uint32_t)take_integer(&record, 4);
  state.position = take_amount(&record) ?: state.number;
  state.priority = (int32_t)take_integer(&record, 4);
  state.cohort = (int32_t)take_integer(&record, 4);
  state.worker = take_amount(&record);
  state.at = take_amount(&record);
  state.added_at = take_amount(&record);
  state.duration = take_amount(&record);
  state.attempts = (uint32_t)take_integer(&record, 4);
  state.deaths = (uint32_t)take_integer(&record, 4);
  state.lone_deaths = (uint8_t)take_integer(&record, 1);
  state.has_result = take_integer(&record, 1);
  return state;
}

static int read_body(eddy_bytes record, job_body *body, jobs_reply *reply) {
  take_bytes(&record, 4 + 8); /* the priority and delay that it was added with */
  body->retries = (int32_t)take_integer(&record, 4);
  body->backoff = take_amount(&record);
  body->timeout = take_amount(&record);
  body->key = take_bytes(&record, take_integer(&record, 2));
  body->item = record;
  return eddy__reply_keep(reply, &body->key) ?: eddy__reply_keep(reply, &body->item);
}

static int read_result(eddy_bytes record, job_result *result, jobs_reply *reply) {
  EDDY_TRY(eddy__reply_keep(reply, &record));
  result->error = (int32_t)take_integer(&record, 4);
  result->exit_status = (int32_t)take_integer(&record, 4);
  result->log_dropped = take_amount(&record);
  result->message = take_bytes(&record, take_integer(&record, 4));
  result->log = take_bytes(&record, take_integer(&record, 4));
  result->output = record;
  return 0;
}

/* A number, a state and a result are followed by the bodies of the neighbours that share them. */
static int read_jobs(const redisReply *list, jobs_reply *reply) {
  for (size_t i = 0; i + GROUP_FIELDS < list->elements;) {
    redisReply *const *group = list->element + i;
    int64_t number = as_amount(group[0]->integer);
    job_result result;
    EDDY_TRY(read_result(bytes_of(group[2]), &result, reply));
    for (i += GROUP_FIELDS; i < list->elements && list->element[i]->str; i++) {
      job_record *job = eddy__reply_add_job(reply);
      if (!job)
        return -ENOMEM;
      job->state = read_state(number++, bytes_of(group[1]));
      job->result = result;
      EDDY_TRY(read_body(bytes_of(list->element[i]), &job->body, reply));
    }
  }
  return 0;
}

static int read_holder(int64_t id, eddy_bytes record, jobs_reply *reply) {
  lease_holder *holder = eddy__reply_add_holder(reply);
  if (!holder)
    return -ENOMEM;
  holder->id = id;
  holder->expires_at = take_amount(&record);
  holder->revoked = take_amount(&record);
  holder->held = take_amount(&record);
  holder->evicted = take_integer(&record, 1);
  holder->about = record;
  return eddy__reply_keep(reply, &holder->about);
}

static int read_holders(const redisReply *list, jobs_reply *reply) {
  for (size_t i = 0; i + HOLDER_FIELDS <= list->elements; i += HOLDER_FIELDS)
    EDDY_TRY(read_holder(list->element[i]->integer, bytes_of(list->element[i + 1]), reply));
  return 0;
}

/* Marks are the indexes of additions that existed, or of changes that were refused. */
static bool is_marked(const redisReply *marks, size_t *seen, size_t index) {
  bool marked = *seen < marks->elements && marks->element[*seen]->integer == (long long)index;
  *seen += marked;
  return marked;
}

static void read_marks(const redisReply *marks, int64_t cursor, jobs_request *request,
                       const jobs_reply *reply) {
  size_t seen = 0;
  if (request->kind == REQUEST_SCAN)
    request->scan.from = cursor;
  for (size_t i = 0; request->kind == REQUEST_EXCHANGE && i < request->exchange.count; i++)
    request->exchange.changes[i].applied = !is_marked(marks, &seen, i);
  for (size_t i = 0; request->kind == REQUEST_ADD && i < request->add.count; i++) {
    job_addition *job = &request->add.jobs[i];
    job->existed = is_marked(marks, &seen, i) && seen <= reply->job_count;
    job->state =
        job->existed ? reply->jobs[seen - 1].state : (job_state){.number = cursor + (int64_t)i};
  }
}

static int misshapen(void) { return eddy_fail(-EIO, "Redis gave an answer of the wrong shape"); }

static int read_renewal(const redisReply *answer, int64_t id, jobs_reply *reply) {
  if (answer->elements != 2)
    return misshapen();
  reply->now = as_amount(answer->element[0]->integer);
  return read_holder(id, bytes_of(answer->element[1]), reply);
}

int eddy__redis_decode(const redisReply *answer, jobs_request *request, jobs_reply *reply) {
  if (request->kind == REQUEST_RENEW)
    return read_renewal(answer, request->holder.id, reply);
  int64_t header[HEADER_FIELDS + SUMMARY_FIELDS];
  if (answer->elements != 4 || bytes_of(answer->element[0]).size != sizeof header)
    return misshapen();
  eddy_bytes record = bytes_of(answer->element[0]);
  for (size_t i = 0; i < HEADER_FIELDS + SUMMARY_FIELDS; i++) {
    int64_t number = take_integer(&record, 8);
    header[i] = i == 1 && number < 0 ? -1 : as_amount(number); /* claim_in, where -1 is never */
  }
  reply->now = header[0];
  reply->claim_in = header[1];
  reply->bytes = header[2];
  reply->blocked = header[3];
  reply->more = header[5];
  reply->exists = header[6];
  memcpy(&reply->summary, header + HEADER_FIELDS, sizeof reply->summary);
  EDDY_TRY(read_jobs(answer->element[1], reply));
  EDDY_TRY(read_holders(answer->element[2], reply));
  read_marks(answer->element[3], header[4], request, reply);
  return 0;
}
