/* The SQLite store's jobs. A job's row id is its queue's row id, followed by 44 bits of its number,
 * and the job is shelved unless its `floor` column is the queue's. In the SQL, a stage is its
 * number in job_stage: 0 is ready, 1 delayed and 2 running. */
#include "sqlite.h"

#include <sys/param.h>

enum { NUMBER_BITS = 44, MOST_SCANNED = 4 * JOBS_BATCH };

#define SELECT_JOBS                                                                                \
  "SELECT id, position, stage, version, priority, cohort, worker, at, added_at, duration,"         \
  " attempts, deaths, lone_deaths, has_result, retries, backoff, timeout, key, item FROM jobs "

static int64_t row_of(const transaction *t, int64_t number) {
  return t->queue << NUMBER_BITS | number;
}

static job_state read_state(sqlite3_stmt *row) {
  return (job_state){
      .number = sqlite3_column_int64(row, 0) & ((INT64_C(1) << NUMBER_BITS) - 1),
      .position = sqlite3_column_int64(row, 1),
      .stage = (uint8_t)MIN((unsigned)sqlite3_column_int(row, 2), STAGE_CANCELLED),
      .version = (uint32_t)sqlite3_column_int64(row, 3),
      .priority = sqlite3_column_int(row, 4),
      .cohort = sqlite3_column_int(row, 5),
      .worker = sqlite3_column_int64(row, 6),
      .at = sqlite3_column_int64(row, 7),
      .added_at = sqlite3_column_int64(row, 8),
      .duration = sqlite3_column_int64(row, 9),
      .attempts = (uint32_t)sqlite3_column_int64(row, 10),
      .deaths = (uint32_t)sqlite3_column_int64(row, 11),
      .lone_deaths = (uint8_t)sqlite3_column_int(row, 12),
      .has_result = sqlite3_column_int(row, 13),
  };
}

static void read_result(transaction *t, job_record *job) {
  sqlite3_stmt *row = SQL(t, "SELECT * FROM results WHERE id = ?", row_of(t, job->state.number));
  if (eddy__sqlite_row(t, row))
    job->result = (job_result){.error = sqlite3_column_int(row, 1),
                               .exit_status = sqlite3_column_int(row, 2),
                               .log_dropped = sqlite3_column_int64(row, 3),
                               .message = eddy__sqlite_keep(t, row, 4),
                               .log = eddy__sqlite_keep(t, row, 5),
                               .output = eddy__sqlite_keep(t, row, 6)};
}

/* Appends the job in `row` to the reply, and returns about how many bytes that took. */
static size_t reply_job(transaction *t, sqlite3_stmt *row, job_detail detail) {
  job_record *job = eddy__reply_add_job(t->reply);
  if (!job) {
    fail_transaction(t, -ENOMEM);
    return 0;
  }
  job->state = read_state(row);
  if (detail >= DETAIL_BODY)
    job->body = (job_body){.retries = sqlite3_column_int(row, 14),
                           .backoff = sqlite3_column_int64(row, 15),
                           .timeout = sqlite3_column_int64(row, 16),
                           .key = eddy__sqlite_keep(t, row, 17),
                           .item = eddy__sqlite_keep(t, row, 18)};
  if (detail >= DETAIL_RESULT && job->state.has_result)
    read_result(t, job);
  return job->body.item.size + job->result.output.size + job->result.log.size;
}

static sqlite3_stmt *select_by_key(transaction *t, eddy_bytes key) {
  return eddy__sqlite_blob(SQL(t, SELECT_JOBS "WHERE queue = ? AND key = ?", t->queue), 2, key);
}

/* A running job keeps its version, or its worker's result would be refused. */
static void unshelve(transaction *t, job_state *state, int64_t position) {
  state->position = position;
  state->version += state->stage != STAGE_RUNNING;
  eddy__sqlite_run(t, SQL(t, "UPDATE jobs SET floor = ?, position = ?, version = ? WHERE id = ?",
                          t->summary->floor, position, state->version, row_of(t, state->number)));
  t->summary->counts[state->stage]++;
}

static void insert(transaction *t, job_addition *job, int64_t number) {
  const job_body *body = &job->body;
  job_stage stage = job->delay ? STAGE_DELAYED : STAGE_READY;
  sqlite3_stmt *insert =
      SQL(t,
          "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?, 0, ?, 0, 0, ?, ?,"
          " 0, 0, 0, 0, 0, ?, ?, ?, nullif(?, x''), ?)",
          row_of(t, number), t->queue, t->summary->floor, number, stage, job->priority,
          t->reply->now + job->delay, t->reply->now, body->retries, body->backoff, body->timeout);
  eddy__sqlite_blob(insert, 12, body->key);
  job->existed = !eddy__sqlite_run(t, eddy__sqlite_blob(insert, 13, body->item));
  job->state.number = number;
  t->summary->counts[stage] += !job->existed;
  t->summary->total += !job->existed;
}

void eddy__sqlite_add(transaction *t) {
  for (size_t i = 0; i < t->request->add.count; i++) {
    job_addition *job = &t->request->add.jobs[i];
    int64_t position = t->summary->next++;
    insert(t, job, position);
    sqlite3_stmt *row = job->existed ? select_by_key(t, job->body.key) : NULL;
    if (!row || !eddy__sqlite_row(t, row))
      continue;
    job->state = read_state(row);
    sqlite3_reset(row);
    if (job->state.position < t->summary->floor)
      unshelve(t, &job->state, position);
  }
  t->summary->loose |= t->request->add.loose;
  t->summary->added_at = t->reply->now;
  t->signal = true;
}

/* The compare-and-swap of a job_change. It finds the job only if that is `shelved`, or not, as
 * given. */
static bool write_state(transaction *t, const job_change *change, bool shelved) {
  const job_state *state = &change->state;
  int64_t row = row_of(t, state->number);
#define UNCHANGED                                                                                  \
  " WHERE id = ?1 AND (floor != ?2) = ?3 AND version = ?4 AND added_at = ?5"                       \
  " AND stage = ?6 AND worker = ?7 AND at = ?8"
#define AS_BEFORE                                                                                  \
  row, t->summary->floor, shelved, state->version, state->added_at, change->from.stage,            \
      change->from.worker, change->from.at
  if (change->kind == CHANGE_DELETE)
    return eddy__sqlite_run(t, SQL(t, "DELETE FROM jobs" UNCHANGED, AS_BEFORE));
  return eddy__sqlite_run(
      t, SQL(t,
             "UPDATE OR FAIL jobs SET version = version + 1, stage = ?9, cohort = ?10, at = ?11,"
             " duration = ?12, attempts = ?13, deaths = ?14, lone_deaths = ?15, has_result = ?16,"
             " worker = ?17" UNCHANGED,
             AS_BEFORE, state->stage, state->cohort, t->reply->now + state->at, state->duration,
             state->attempts, state->deaths, state->lone_deaths, state->has_result, state->worker));
#undef AS_BEFORE
#undef UNCHANGED
}

static void write_result(transaction *t, const job_change *change) {
  int64_t row = row_of(t, change->state.number);
  if (change->kind == CHANGE_SET_RESULT) {
    const job_result *result = change->result;
    sqlite3_stmt *insert = SQL(t, "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
                               row, result->error, result->exit_status, result->log_dropped);
    eddy__sqlite_text(insert, 5, result->message);
    eddy__sqlite_blob(insert, 6, result->log);
    eddy__sqlite_run(t, eddy__sqlite_blob(insert, 7, result->output));
  } else if (change->kind != CHANGE_STATE) {
    eddy__sqlite_run(t, SQL(t, "DELETE FROM results WHERE id = ?", row));
  }
}

static void count_change(transaction *t, const job_change *change) {
  queue_summary *summary = t->summary;
  job_stage stage = change->state.stage;
  summary->counts[change->from.stage]--;
  if (change->kind == CHANGE_DELETE)
    return;
  summary->counts[stage]++;
  if (stage != STAGE_READY)
    summary->ended_at = t->reply->now;
  summary->finished += stage == STAGE_DONE || stage == STAGE_FAILED;
  t->signal |= stage < STAGE_RUNNING || summary->concurrency;
}

static void apply(transaction *t, job_change *change) {
  bool listed = write_state(t, change, false);
  change->applied = listed || write_state(t, change, true);
  if (!change->applied)
    return;
  write_result(t, change);
  if (listed)
    count_change(t, change);
  t->summary->total -= change->kind == CHANGE_DELETE;
  /* Someone else has taken a running job. Its worker sees the count at its next renewal. */
  if (change->from.stage == STAGE_RUNNING && !t->request->exchange.worker)
    eddy__sqlite_run(
        t, SQL(t, "UPDATE members SET revoked = revoked + 1 WHERE id = ?", change->from.worker));
}

static void promote_due(transaction *t) {
  queue_summary *summary = t->summary;
  if (!summary->counts[STAGE_DELAYED] ||
      !eddy__sqlite_run(t, SQL(t,
                               "UPDATE jobs SET stage = 0, version = version + 1 WHERE id IN"
                               " (SELECT id FROM jobs WHERE stage = 1 AND queue = ? AND floor = ?"
                               " AND at <= ? ORDER BY at LIMIT ?)",
                               t->queue, summary->floor, t->reply->now, JOBS_BATCH)))
    return;
  int64_t count = sqlite3_changes(t->store->database);
  summary->counts[STAGE_DELAYED] -= count;
  summary->counts[STAGE_READY] += count;
}

/* Returns how many jobs the queue's settings let start now. */
static int64_t allowance(transaction *t) {
  queue_summary *summary = t->summary;
  int64_t allowed = MIN(t->request->exchange.wanted, summary->counts[STAGE_READY]);
  if (summary->concurrency)
    allowed = MIN(allowed, summary->concurrency - summary->counts[STAGE_RUNNING]);
  if (summary->rate) {
    micros due = t->reply->now - MAX(summary->rate_at, t->reply->now - JOBS_RATE_SLACK);
    allowed = MIN(allowed, due < 0 ? 0 : due / rate_interval(summary) + 1);
  }
  return allowed;
}

#define READY_JOBS "WHERE stage = 0 AND queue = ?1 AND floor = ?2 AND "
#define IN_ORDER " ORDER BY cohort, priority DESC, position LIMIT ?3"

/* Returns false if it stopped for the size of the reply. */
static bool choose(transaction *t, sqlite3_stmt *rows) {
  size_t bytes = 0;
  while (bytes < JOBS_BATCH_BYTES && eddy__sqlite_row(t, rows))
    bytes += reply_job(t, rows, DETAIL_BODY);
  sqlite3_reset(rows);
  return bytes < JOBS_BATCH_BYTES;
}

/* Suspects lie on both sides of the ordinary jobs in the index, so this takes two looks. */
static int64_t least_cohort(transaction *t) {
  int64_t floor = t->summary->floor;
  sqlite3_stmt *alone =
      SQL(t, "SELECT min(cohort) FROM jobs " READY_JOBS "cohort < 0", t->queue, floor);
  sqlite3_stmt *split =
      SQL(t, "SELECT min(cohort) FROM jobs " READY_JOBS "cohort > 0", t->queue, floor);
  return eddy__sqlite_number(t, alone, 0) ?: eddy__sqlite_number(t, split, 0);
}

static bool choose_suspects(transaction *t, int64_t allowed) {
  int64_t least = least_cohort(t);
  int64_t room = MIN(t->request->exchange.cohort, MAX(least, 1)) - t->request->exchange.suspects;
  if (least == COHORT_NONE || room <= 0)
    return true;
  return choose(t, SQL(t, SELECT_JOBS READY_JOBS "cohort >= ?4" IN_ORDER, t->queue,
                       t->summary->floor, MIN(room, allowed), least));
}

static bool choose_ordinary(transaction *t, int64_t allowed) {
  return choose(t, SQL(t, SELECT_JOBS READY_JOBS "cohort = 0" IN_ORDER, t->queue, t->summary->floor,
                       allowed - (int64_t)t->reply->job_count));
}

static void take_chosen(transaction *t) {
  jobs_reply *reply = t->reply;
  queue_summary *summary = t->summary;
  for (size_t i = 0; i < reply->job_count; i++) {
    job_state *state = &reply->jobs[i].state;
    state->stage = STAGE_RUNNING;
    state->version++;
    state->worker = t->request->exchange.worker;
    state->at = reply->now;
    eddy__sqlite_run(
        t, SQL(t, "UPDATE OR FAIL jobs SET stage = 2, version = ?, worker = ?, at = ? WHERE id = ?",
               state->version, state->worker, state->at, row_of(t, state->number)));
  }
  int64_t count = (int64_t)reply->job_count;
  summary->counts[STAGE_READY] -= count;
  summary->counts[STAGE_RUNNING] += count;
  summary->started_at = summary->started_at ?: reply->now;
  if (summary->rate)
    summary->rate_at =
        MAX(summary->rate_at, reply->now - JOBS_RATE_SLACK) + count * rate_interval(summary);
}

static micros next_claim(transaction *t) {
  const queue_summary *summary = t->summary;
  micros now = t->reply->now;
  if (summary->rate && summary->counts[STAGE_READY] && summary->rate_at > now)
    return summary->rate_at - now;
  if (!summary->counts[STAGE_DELAYED])
    return -1;
  micros due = eddy__sqlite_number(
      t,
      SQL(t, "SELECT min(at) FROM jobs WHERE stage = 1 AND queue = ? AND floor = ?", t->queue,
          summary->floor),
      0);
  return MAX(due - now, 0);
}

static void claim(transaction *t) {
  promote_due(t);
  int64_t allowed = allowance(t);
  bool whole = allowed <= 0 || (choose_suspects(t, allowed) && choose_ordinary(t, allowed));
  if (t->reply->job_count)
    take_chosen(t);
  t->reply->claim_in = whole ? next_claim(t) : 0;
}

void eddy__sqlite_exchange(transaction *t) {
  const jobs_request *request = t->request;
  int64_t worker = request->exchange.worker;
  /* A worker that was taken for dead may neither record nor claim: see ../recover.c. One with no
   * row counts as evicted, and once the transaction has failed, its statements do nothing. */
  if (worker &&
      eddy__sqlite_number(t, SQL(t, "SELECT evicted FROM members WHERE id = ?", worker), 1))
    fail_transaction(t, -ESTALE);
  for (size_t i = 0; i < request->exchange.count; i++)
    apply(t, &request->exchange.changes[i]);
  t->reply->claim_in = -1;
  if (request->exchange.wanted && !t->summary->paused)
    claim(t);
}

void eddy__sqlite_scan(transaction *t) {
  typeof(t->request->scan) *scan = &t->request->scan;
  int64_t from = scan->shelved ? scan->from : MAX(scan->from, t->summary->floor);
  int64_t until = MIN(scan->until, scan->shelved ? t->summary->floor : t->summary->next);
  sqlite3_stmt *rows =
      SQL(t, SELECT_JOBS "WHERE queue = ? AND position >= ? AND position < ? ORDER BY position",
          t->queue, from, until);
  size_t scanned = 0, bytes = 0;
  while (eddy__sqlite_row(t, rows)) {
    int stage = sqlite3_column_int(rows, 2);
    bool full = (int64_t)t->reply->job_count == scan->limit || bytes >= JOBS_BATCH_BYTES ||
                scanned++ == MOST_SCANNED;
    t->reply->blocked = !full && scan->follow && stage < STAGE_DONE;
    if (full || t->reply->blocked) {
      scan->from = sqlite3_column_int64(rows, 1);
      return;
    }
    if (scan->stages >> stage & 1)
      bytes += reply_job(t, rows, scan->detail);
  }
  scan->from = MAX(from, until);
}

void eddy__sqlite_find(transaction *t) {
  const jobs_request *request = t->request;
  int64_t number = request->find.number;
  if (number >> NUMBER_BITS)
    return;
  sqlite3_stmt *row = number ? SQL(t, SELECT_JOBS "WHERE id = ?", row_of(t, number))
                             : select_by_key(t, request->find.key);
  if (eddy__sqlite_row(t, row))
    reply_job(t, row, request->find.detail);
}

void eddy__sqlite_held(transaction *t) {
  sqlite3_stmt *rows = SQL(t, SELECT_JOBS "WHERE stage = 2 AND worker = ?", t->request->holder.id);
  while (eddy__sqlite_row(t, rows))
    reply_job(t, rows, DETAIL_STATE);
}

void eddy__sqlite_earliest(transaction *t) {
  const jobs_request *request = t->request;
  /* Only files that need it pay for the index. SQLite keeps it up for any version of eddy. */
  eddy__sqlite_execute(
      t,
      "CREATE INDEX IF NOT EXISTS ended_jobs ON jobs (queue, stage > 3, position) WHERE stage > 2");
  sqlite3_stmt *rows =
      SQL(t,
          SELECT_JOBS "INDEXED BY ended_jobs WHERE stage > 2 AND queue = ? AND stage > 3 = ?"
                      " AND position >= ? ORDER BY position LIMIT ?",
          t->queue, request->earliest.unsuccessful, t->summary->floor, request->earliest.limit);
  while (eddy__sqlite_row(t, rows))
    reply_job(t, rows, DETAIL_STATE);
  t->reply->more = (int64_t)t->reply->job_count == request->earliest.limit;
}

void eddy__sqlite_remove_jobs(transaction *t) {
  int64_t first = row_of(t, 0), last = row_of(t, (INT64_C(1) << NUMBER_BITS) - 1);
  eddy__sqlite_run(t, SQL(t, "DELETE FROM jobs WHERE id BETWEEN ? AND ?", first, last));
  eddy__sqlite_run(t, SQL(t, "DELETE FROM results WHERE id BETWEEN ? AND ?", first, last));
}
