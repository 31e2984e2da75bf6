/* The SQLite store's queues and leases, and the running of each request as a transaction on a pool
 * thread.
 *
 * Nothing here expires a lease. ../recover.c tells how workers use join(), renew(), evict() and
 * leave() to recover the jobs of one that has died. */
#include "sqlite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* Other processes cannot wake us, so a wait polls, less often the longer it lasts. In a file with
 * many holders each polls less often still, so that together they cost little. */
#define SHORTEST_POLL EDDY_MS(2)
#define LONGEST_POLL EDDY_MS(50)
#define SPACED_POLL_PER_HOLDER EDDY_MS(12)
#define LONGEST_SPACED_POLL EDDY_SECONDS(2)
#define COUNT_PERIOD EDDY_SECONDS(2)

enum { MANY_HOLDERS = 16 };

/* A job's row id has room for this many queues. */
enum { MOST_QUEUES = 1 << 19 };

static eddy_bytes queue_name_of(const transaction *t) {
  return (eddy_bytes){t->queue_name, strlen(t->queue_name)};
}

/* The columns from `ready` on are the fields of a queue_summary. Format 1 lacks the last. */
static void load_queue(transaction *t) {
  sqlite3_stmt *row =
      eddy__sqlite_text(SQL(t, "SELECT * FROM queues WHERE name = ?"), 1, queue_name_of(t));
  *t->summary = (queue_summary){.floor = 1, .next = 1};
  if (!eddy__sqlite_row(t, row))
    return;
  int64_t fields[SUMMARY_FIELDS] = {0};
  t->queue = sqlite3_column_int64(row, 0);
  for (int i = 0; i < MIN(sqlite3_column_count(row) - 2, SUMMARY_FIELDS); i++)
    fields[i] = sqlite3_column_int64(row, 2 + i);
  memcpy(t->summary, fields, sizeof fields);
  sqlite3_reset(row);
}

/* Only once the ids have run out is it worth a search for that of a queue that was removed. */
static void create_queue(transaction *t) {
  t->queue = eddy__sqlite_number(t, SQL(t, "SELECT max(id) FROM queues"), 0) + 1;
  if (t->queue >= MOST_QUEUES)
    t->queue = eddy__sqlite_number(t,
                                   SQL(t, "SELECT min(id) - 1 FROM queues WHERE id > 1 AND id - 1 "
                                          "NOT IN (SELECT id FROM queues)"),
                                   0);
  if (!t->queue)
    fail_transaction(t, eddy_fail(-ENOSPC, "a file holds at most %d queues", MOST_QUEUES - 1));
  eddy__sqlite_run(
      t, eddy__sqlite_text(SQL(t, "INSERT INTO queues (id, name) VALUES (?, ?)", t->queue), 2,
                           queue_name_of(t)));
}

static void save_queue(transaction *t) {
  int64_t fields[1 + SUMMARY_FIELDS] = {t->queue};
  memcpy(fields + 1, t->summary, sizeof *t->summary);
  const char *sql =
      "UPDATE queues SET (ready, delayed, running, done, failed, cancelled, total, floor, next,"
      " stamp, loose, paused, concurrency, rate, period, keep, rate_at, added_at, started_at,"
      " ended_at, finished) = (?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
      " WHERE id = ?1";
  /* All but `keep_failed`, which set_limits() writes. */
  eddy__sqlite_run(t, eddy__sqlite_bind(t, sql, fields, SUMMARY_FIELDS));
}

static void reply_holders(transaction *t, sqlite3_stmt *rows, bool detailed) {
  while (eddy__sqlite_row(t, rows)) {
    lease_holder *holder = eddy__reply_add_holder(t->reply);
    if (!holder) {
      fail_transaction(t, -ENOMEM);
      return;
    }
    holder->id = sqlite3_column_int64(rows, 0);
    holder->expires_at = sqlite3_column_int64(rows, 2);
    holder->revoked = sqlite3_column_int64(rows, 3);
    holder->evicted = sqlite3_column_int(rows, 4);
    holder->about = eddy__sqlite_keep(t, rows, 5);
    holder->held = eddy__sqlite_number(
        t,
        SQL(t, "SELECT count(*) FROM (SELECT 1 FROM jobs WHERE stage = 2 AND worker = ? LIMIT ?)",
            holder->id, detailed ? INT64_MAX : 1),
        0);
  }
}

static void summarise(transaction *t) {
  bool detailed = t->request->summary.detailed;
  if (eddy_now() - t->store->counted_at > COUNT_PERIOD) {
    t->store->holders = eddy__sqlite_number(t, SQL(t, "SELECT count(*) FROM members"), 0);
    t->store->counted_at = eddy_now();
  }
  if (t->request->summary.holders)
    reply_holders(t, SQL(t, "SELECT * FROM members WHERE queue = ?", t->queue), detailed);
  if (detailed)
    t->reply->bytes = eddy__sqlite_size(t);
}

static void set_paused(transaction *t) {
  t->summary->paused = t->request->paused;
  t->signal = true;
}

static void set_limit(int64_t *limit, int64_t value) {
  if (value != LIMIT_UNCHANGED)
    *limit = value;
}

static void set_limits(transaction *t) {
  const typeof(t->request->limits) *limits = &t->request->limits;
  queue_summary *summary = t->summary;
  set_limit(&summary->concurrency, limits->concurrency);
  set_limit(&summary->rate, limits->rate);
  set_limit(&summary->period, limits->period);
  set_limit(&summary->keep, limits->keep);
  set_limit(&summary->keep_failed, limits->keep_failed);
  if (summary->keep_failed)
    eddy__sqlite_upgrade(t);
  if (t->format >= 2)
    eddy__sqlite_run(t, SQL(t, "UPDATE queues SET keep_failed = ? WHERE id = ?",
                            summary->keep_failed, t->queue));
  t->signal = true;
}

static void shelve(transaction *t) {
  queue_summary *summary = t->summary;
  memset(summary->counts, 0, sizeof summary->counts);
  summary->floor = summary->next;
  summary->loose = summary->started_at = summary->ended_at = summary->finished = 0;
  summary->added_at = t->reply->now;
  /* After the clock was set back, this input must still count as later than the others. */
  eddy__sqlite_run(t,
                   SQL(t, "UPDATE queues SET added_at = ?1 - 1 WHERE added_at > ?1 AND NOT loose",
                       t->reply->now));
}

static void join(transaction *t) {
  const jobs_request *request = t->request;
  sqlite3_stmt *insert = SQL(t, "INSERT INTO members VALUES (?, ?, ?, 0, 0, ?)", request->holder.id,
                             t->queue, t->reply->now + request->holder.lease);
  eddy__sqlite_run(t, eddy__sqlite_text(insert, 4, request->holder.about));
}

static void renew(transaction *t) {
  const jobs_request *request = t->request;
  sqlite3_stmt *update =
      SQL(t, "UPDATE members SET expires_at = ?2, about = ?3 WHERE id = ?1 AND NOT evicted",
          request->holder.id, t->reply->now + request->holder.lease);
  if (!eddy__sqlite_run(t, eddy__sqlite_text(update, 3, request->holder.about)))
    fail_transaction(t, -ESTALE);
  reply_holders(t, SQL(t, "SELECT * FROM members WHERE id = ?", request->holder.id), false);
}

static void evict(transaction *t) {
  if (!eddy__sqlite_run(
          t, SQL(t, "UPDATE members SET evicted = 1 WHERE id = ? AND ? IN (0, expires_at)",
                 t->request->holder.id, t->request->holder.expires_at)))
    fail_transaction(t, -ESTALE);
}

static void leave(transaction *t) {
  eddy__sqlite_run(t, SQL(t,
                          "DELETE FROM members WHERE id = ?1 AND NOT EXISTS"
                          " (SELECT 1 FROM jobs WHERE stage = 2 AND worker = ?1)",
                          t->request->holder.id));
}

static void remove_queue(transaction *t) {
  if (eddy__sqlite_number(
          t, SQL(t, "SELECT 1 FROM members WHERE queue = ? AND NOT evicted", t->queue), 0))
    fail_transaction(t, -ESTALE);
  eddy__sqlite_remove_jobs(t);
  eddy__sqlite_run(t, SQL(t, "DELETE FROM members WHERE queue = ?", t->queue));
  eddy__sqlite_run(t, SQL(t, "DELETE FROM queues WHERE id = ?", t->queue));
}

static void (*const handlers[])(transaction *t) = {
    [REQUEST_ADD] = eddy__sqlite_add,
    [REQUEST_EXCHANGE] = eddy__sqlite_exchange,
    [REQUEST_SCAN] = eddy__sqlite_scan,
    [REQUEST_FIND] = eddy__sqlite_find,
    [REQUEST_HELD] = eddy__sqlite_held,
    [REQUEST_SUMMARY] = summarise,
    [REQUEST_PAUSE] = set_paused,
    [REQUEST_LIMIT] = set_limits,
    [REQUEST_SHELVE] = shelve,
    [REQUEST_JOIN] = join,
    [REQUEST_RENEW] = renew,
    [REQUEST_EVICT] = evict,
    [REQUEST_LEAVE] = leave,
    [REQUEST_EARLIEST] = eddy__sqlite_earliest,
    [REQUEST_REMOVE] = remove_queue,
};

static micros read_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (micros)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Moves the stamp when the last job ends, and restarts the timing when an idle queue gets work. */
static void note_transition(transaction *t, const queue_summary *before) {
  queue_summary *summary = t->summary;
  bool was_busy = count_stages(before, STAGES_UNENDED),
       busy = count_stages(summary, STAGES_UNENDED);
  if (busy && !was_busy && t->reply->now - summary->ended_at > JOBS_NEW_WORK)
    summary->started_at = summary->finished = 0;
  t->signal |= was_busy && !busy;
  summary->stamp += t->signal;
}

/* If the clock has been set back, what waits for a moment on it must not wait that much longer. */
static void follow_clock_back(transaction *t) {
  queue_summary *summary = t->summary;
  micros now = t->reply->now, step = MAX(summary->added_at, summary->ended_at) - now;
  summary->rate_at = MIN(summary->rate_at, now + rate_interval(summary));
  if (step <= JOBS_CLOCK_STEP)
    return;
  eddy__sqlite_run(t, SQL(t,
                          "UPDATE jobs SET at = at - ?, version = version + 1"
                          " WHERE stage = 1 AND queue = ? AND floor = ?",
                          step, t->queue, summary->floor));
  summary->added_at = MIN(summary->added_at, now);
  summary->started_at = MIN(summary->started_at, now);
  summary->ended_at = MIN(summary->ended_at, now);
  t->signal = true;
}

static void write_queue(transaction *t) {
  queue_summary before = *t->summary;
  bool created = !t->queue;
  int64_t changes = t->error ? 0 : sqlite3_total_changes(t->store->database);
  if (created)
    create_queue(t);
  follow_clock_back(t);
  handlers[t->request->kind](t);
  note_transition(t, &before);
  if (created || memcmp(&before, t->summary, sizeof before) != 0)
    save_queue(t);
  if (!t->error && changes != sqlite3_total_changes(t->store->database))
    eddy__sqlite_reserve(t, request_grows(t->request));
}

static int try_request(transaction *t) {
  bool write = request_writes(t->request->kind);
  eddy__sqlite_begin(t, write);
  t->reply->now = read_clock();
  load_queue(t);
  t->reply->exists = t->queue || write;
  if (write)
    write_queue(t);
  else
    handlers[t->request->kind](t);
  return eddy__sqlite_end(t);
}

/* On a full disk, only requests that lead to deleting jobs may use the file's spare room
 * (sqlite_space.c). A worker would just fill it with results. */
static bool may_use_spare(const jobs_request *request) {
  if (request->kind == REQUEST_EXCHANGE)
    return !request->exchange.worker;
  return request->kind == REQUEST_EVICT || request->kind == REQUEST_REMOVE;
}

/* If the disk is full, a checkpoint empties the log, whose room the second try can then use. */
static int transact(void *data) {
  transaction *t = data, first = *t;
  int result = try_request(t);
  if (result != -ENOSPC || !request_writes(t->request->kind))
    return result;
  *t = first;
  eddy__reply_clear(t->reply);
  eddy__sqlite_checkpoint(t->store, may_use_spare(t->request));
  return try_request(t);
}

/* Every holder is on this machine, so none outlives a power cut, and what became of its lease just
 * before makes no difference. But an input's record that came back would mark it as interrupted. */
static bool needs_no_sync(const jobs_request *request) {
  return request->kind == REQUEST_JOIN || request->kind == REQUEST_RENEW ||
         (request->kind == REQUEST_LEAVE && !request->holder.is_input);
}

static int call(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply) {
  transaction t = {.store = (sqlite_store *)queue->store,
                   .queue_name = queue->name,
                   .request = request,
                   .reply = reply,
                   .summary = &reply->summary,
                   .needs_no_sync = needs_no_sync(request)};
  EDDY_TRY(eddy_work(EDDY_LANE_BLOCKING, transact, &t));
  if (t.signal) {
    eddy_event_set(t.store->changed);
    eddy_event_reset(t.store->changed);
  }
  return 0;
}

static int read_names(void *data) {
  transaction *t = data;
  eddy__sqlite_begin(t, false);
  sqlite3_stmt *rows = SQL(t, "SELECT name, added_at FROM queues");
  while (eddy__sqlite_row(t, rows)) {
    queue_name *name = eddy__reply_add_name(t->reply);
    if (name)
      *name = (queue_name){eddy__sqlite_keep(t, rows, 0), sqlite3_column_int64(rows, 1)};
    else
      fail_transaction(t, -ENOMEM);
  }
  return eddy__sqlite_end(t);
}

static int list(eddy_jobs_store *store, bool with_times, jobs_reply *reply) {
  transaction t = {.store = (sqlite_store *)store, .reply = reply};
  return eddy_work(EDDY_LANE_BLOCKING, read_names, &t);
}

static int shrink(eddy_jobs_store *store, bool if_cheap) {
  return eddy_work(EDDY_LANE_BLOCKING,
                   if_cheap ? eddy__sqlite_shrink_if_cheap : eddy__sqlite_shrink, store);
}

static eddy_time next_pause(const eddy_jobs_queue *queue, eddy_time waited) {
  int64_t holders = ((const sqlite_store *)queue->store)->holders;
  /* A queue whose input is ours is mostly changed by us, and that ends the pause at once. */
  if (holders < MANY_HOLDERS)
    return queue->input ? LONGEST_POLL : MIN(MAX(waited, SHORTEST_POLL), LONGEST_POLL);
  eddy_time spaced = MIN(SPACED_POLL_PER_HOLDER * holders, LONGEST_SPACED_POLL);
  /* The first is random, since one change brings all of them here at the same moment. */
  return waited ? spaced : 1 + eddy__jobs_random() % spaced;
}

static int wait_for_stamp(eddy_jobs_queue *queue, int64_t stamp, eddy_time timeout) {
  JOBS_REPLY(reply);
  sqlite_store *store = (sqlite_store *)queue->store;
  for (eddy_time waited = 0, pause; waited < timeout; waited += pause) {
    /* The caller has just read the stamp. Among many workers, reading it again at once is wasted,
     * since another would mostly get to any new job first. */
    if (waited || store->holders < MANY_HOLDERS) {
      EDDY_TRY(eddy__jobs_call(queue, &(jobs_request){.kind = REQUEST_SUMMARY}, &reply));
      if (reply.summary.stamp != stamp)
        return 1;
    }
    pause = next_pause(queue, waited);
    pause = MIN(pause, timeout - waited);
    EDDY_TRY(eddy__jobs_wait_event(store->changed, pause));
  }
  return 0;
}

/* An absolute path stays right if the process changes folder, and is never a URI to SQLite. */
static int make_absolute(eddy_jobs_store *store) {
  char *folder = *store->name == '/' ? strdup("") : get_current_dir_name();
  if (!folder)
    return eddy_wrap(-errno, "cannot find the current folder");
  int size = asprintf(&store->location, "%s%s%s", folder, *folder ? "/" : "", store->name);
  free(folder);
  if (size < 0)
    store->location = NULL;
  return size < 0 ? -ENOMEM : 0;
}

static int open_store(eddy_jobs_store *base, bool must_exist) {
  sqlite_store *store = (sqlite_store *)base;
  base->name = base->location;
  base->location = NULL;
  store->must_exist = must_exist;
  if (!strcmp(base->name, ":memory:") || !strncmp(base->name, "file:", strlen("file:")))
    return eddy_fail(-EINVAL,
                     "a store is a file on disk, so SQLite's names such as :memory: and "
                     "file:... mean nothing. For a file with such a name, put ./ before it");
  EDDY_TRY(make_absolute(base));
  EDDY_TRY(eddy_event_new(&store->changed));
  return eddy_work(EDDY_LANE_BLOCKING, eddy__sqlite_open, store);
}

static void close_store(eddy_jobs_store *base) {
  sqlite_store *store = (sqlite_store *)base;
  if (store->gave_up_spare)
    eddy__sqlite_regain_spare(store);
  eddy__sqlite_close(store);
  eddy_event_free(store->changed);
}

const store_type eddy__sqlite_store = {
    sizeof(sqlite_store), false, open_store, close_store, call, list, shrink, wait_for_stamp,
};
