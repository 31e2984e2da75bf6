/* The SQLite file: making it, knowing its format, and getting at it whatever state its disk is in.
 */
#include "sqlite.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1701078137 /* "eddy" */

enum { LONG_LOG_PAGES = 1000 };

/* clang-format off */
static const char schema[] =
    "PRAGMA application_id = " EDDY_QUOTE(APPLICATION_ID) ";"
    "PRAGMA user_version = 1;"
    "CREATE TABLE queues (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " ready, delayed, running, done, failed, cancelled, total, floor, next, stamp, loose, paused,"
    " concurrency, rate, period, keep, rate_at, added_at, started_at, ended_at, finished);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, queue, floor, position, stage, version, priority,"
    " cohort, worker, at, added_at, duration, attempts, deaths, lone_deaths, has_result,"
    " retries, backoff, timeout, key BLOB, item BLOB);"
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (queue, key) WHERE key IS NOT NULL;"
    "CREATE INDEX jobs_by_position ON jobs (queue, position);"
    "CREATE INDEX ready_jobs ON jobs (queue, floor, cohort, priority DESC, position)"
    " WHERE stage = 0;"
    "CREATE INDEX delayed_jobs ON jobs (queue, floor, at) WHERE stage = 1;"
    "CREATE INDEX running_jobs ON jobs (worker) WHERE stage = 2;"
    "CREATE TABLE results (id INTEGER PRIMARY KEY, error, exit_status, log_dropped, message TEXT,"
    " log BLOB, output BLOB);"
    "CREATE TABLE members (id INTEGER PRIMARY KEY, queue, expires_at, revoked, evicted,"
    " about TEXT);";

static const char to_format_2[] =
    "PRAGMA user_version = 2;"
    "ALTER TABLE queues ADD COLUMN keep_failed DEFAULT 0;";
/* clang-format on */

void eddy__sqlite_upgrade(transaction *t) {
  if (t->format < 2)
    eddy__sqlite_execute(t, to_format_2);
  t->format = 2;
}

static void check_format(transaction *t) {
  t->format = eddy__sqlite_number(t, SQL(t, "PRAGMA user_version"), 0);
  if (t->format > JOBS_FORMAT)
    fail_transaction(t, eddy_fail(-EPROTO,
                                  "%s has format %lld, and this eddy knows only up to %d: "
                                  "upgrade eddy",
                                  t->store->store.name, (long long)t->format, JOBS_FORMAT));
}

void eddy__sqlite_close(sqlite_store *store) {
  for (size_t i = 0; store->statements[i].sql; i++)
    sqlite3_finalize(store->statements[i].statement);
  memset(store->statements, 0, sizeof store->statements);
  sqlite3_close(store->database);
  store->database = NULL;
}

static int note_log_length(void *store, sqlite3 *database, const char *name, int pages) {
  ((sqlite_store *)store)->log_is_long = pages >= LONG_LOG_PAGES;
  return SQLITE_OK;
}

/* Returns a number that changes when the file or its log is written. */
static uint64_t sum_of_times(const sqlite_store *store) {
  const char *file = sqlite3_db_filename(store->database, "main");
  const char *paths[] = {file, sqlite3_filename_wal(file)};
  uint64_t sum = 0;
  struct stat status;
  for (size_t i = 0; i < 2; i++)
    if (stat(paths[i], &status) == 0 && status.st_size)
      sum += (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
  return sum;
}

/* SQLite reads a log without its shared index only if it believes that it has the file to itself.
 * With no log it would make one, unless it is told that the file never changes. */
static int open_unlocked(sqlite_store *store) {
  const char *path = store->store.location;
  char uri[3 * PATH_MAX + 32], *end = stpcpy(uri, "file:");
  store->times_before = sum_of_times(store);
  struct stat log;
  bool has_log =
      stat(sqlite3_filename_wal(sqlite3_db_filename(store->database, "main")), &log) == 0;
  if (!has_log && errno != ENOENT)
    return SQLITE_IOERR;
  for (const char *at = path; *at && at < path + PATH_MAX; at++)
    end += sprintf(end, "%%%02x", (unsigned char)*at);
  strcpy(end, has_log && log.st_size ? "?vfs=unix-none" : "?immutable=1");
  eddy__sqlite_close(store);
  return sqlite3_open_v2(uri, &store->database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
}

/* Leaves the connection open even if it fails. */
static int try_access(sqlite_store *store, file_access access) {
  transaction t = {.store = store};
  eddy__sqlite_close(store);
  store->access = access;
  store->skips_sync = false;
  if (eddy__sqlite_connect(store->store.location, &store->database) != SQLITE_OK ||
      (access == ACCESS_UNLOCKED && open_unlocked(store) != SQLITE_OK))
    return eddy__sqlite_failure(store);
  sqlite3_wal_hook(store->database, note_log_length, store); /* ends automatic checkpoints */
  /* Exclusive access does not wait for the lock. Two such connections would deadlock, each holding
   * the shared lock that it takes first. */
  if (access == ACCESS_SHARED)
    sqlite3_busy_handler(store->database, eddy__sqlite_wait_for_lock, store);
  else
    eddy__sqlite_execute(&t, "PRAGMA locking_mode = EXCLUSIVE");
  /* Debian's build overwrites what is deleted, which would double the cost of cleaning. */
  eddy__sqlite_execute(&t, "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;"
                           "PRAGMA cache_size = -8192; PRAGMA journal_size_limit = 16777216");
  return t.error;
}

static int connect_somehow(sqlite_store *store, bool write) {
  int result = try_access(store, ACCESS_SHARED), tries = 0;
  if (result == -ENOSPC) {
    do
      result = try_access(store, ACCESS_EXCLUSIVE);
    while (result == -EBUSY && eddy__sqlite_wait_for_lock(store, tries++));
  }
  if ((result == -ENOSPC && !write) || result == -EACCES || result == -EROFS ||
      (result == -ENOENT && sqlite3_db_readonly(store->database, "main") == 1))
    result = try_access(store, ACCESS_UNLOCKED);
  if (result < 0)
    eddy__sqlite_close(store);
  return result;
}

/* A commit that is not synced is still atomic, and the next one that is synced covers it. */
static void choose_sync(transaction *t) {
  if (t->store->skips_sync == t->needs_no_sync)
    return;
  eddy__sqlite_execute(t, t->needs_no_sync ? "PRAGMA synchronous = NORMAL"
                                           : "PRAGMA synchronous = FULL");
  if (t->error) /* the setting is unknown, so the next transaction connects anew */
    eddy__sqlite_close(t->store);
  t->store->skips_sync = t->needs_no_sync;
}

static void start(transaction *t, bool write) {
  if (!t->store->database && !t->error)
    t->error = connect_somehow(t->store, write);
  if (write && !t->error)
    choose_sync(t);
  eddy__sqlite_start(t, write);
}

void eddy__sqlite_begin(transaction *t, bool write) {
  start(t, write);
  check_format(t);
}

int eddy__sqlite_end(transaction *t) {
  sqlite_store *store = t->store;
  eddy__sqlite_finish(t);
  if (store->database && store->access == ACCESS_UNLOCKED &&
      sum_of_times(store) != store->times_before)
    t->error =
        eddy_fail(-EBUSY, "%s changed while it was being read: try again", store->store.name);
  if (store->access != ACCESS_SHARED)
    eddy__sqlite_close(store);
  else if (!t->error && store->log_is_long)
    eddy__sqlite_checkpoint(store, false);
  return t->error;
}

/* Starts a transaction, and says whether the file is empty. Another program's file is refused
 * before anything in it has changed. */
static bool begin_blank(transaction *t, bool write) {
  start(t, write);
  int64_t application = eddy__sqlite_number(t, SQL(t, "PRAGMA application_id"), 0);
  bool blank = !eddy__sqlite_number(t, SQL(t, "SELECT count(*) FROM sqlite_master"), 0);
  if (application == APPLICATION_ID)
    check_format(t);
  else if (!blank)
    t->error = eddy_fail(-EINVAL, "%s is another program's database, not a job store",
                         t->store->store.name);
  return blank;
}

static int make_tables(sqlite_store *store) {
  transaction t = {.store = store};
  int tries = 0;
  /* SQLite does not wait for the lock that a change of journal takes. */
  do {
    t.error = store->database ? 0 : connect_somehow(store, true);
    /* Each setting is a commit of the first page, and the second's syncs do for both. */
    eddy__sqlite_execute(&t, "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL;"
                             "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL");
  } while (t.error == -EBUSY && eddy__sqlite_wait_for_lock(store, tries++));
  if (begin_blank(&t, true))
    eddy__sqlite_execute(&t, schema);
  return eddy__sqlite_end(&t);
}

/* SQLite would let everyone read a new file. Its side files get the mode of this one. */
static int find_or_create(const sqlite_store *store, struct stat *file) {
  /* Closing a descriptor drops the locks that other threads have taken on its file meanwhile. */
  static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
  const char *path = store->store.location, *verb = "open";
  pthread_mutex_lock(&creating);
  int code = stat(path, file) < 0 ? errno : 0;
  if (code == ENOENT && !store->must_exist) {
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    code = fd < 0 ? errno : 0;
    verb = "create";
    if (fd >= 0)
      close(fd);
  }
  pthread_mutex_unlock(&creating);
  if (code)
    return eddy_fail(-code, "cannot %s the job store %s: %s", verb, store->store.name,
                     strerror(code));
  return 0;
}

int eddy__sqlite_open(void *data) {
  sqlite_store *store = data;
  struct stat file = {0};
  EDDY_TRY(find_or_create(store, &file));
  /* SQLite takes a file of one byte for an empty one, and would overwrite it. */
  if (file.st_size == 1)
    return eddy_fail(-EINVAL, "%s is not a job store", store->store.name);
  EDDY_TRY(eddy__sqlite_claim_host(&store->store));
  transaction t = {.store = store};
  bool blank = begin_blank(&t, false);
  EDDY_TRY(eddy__sqlite_end(&t));
  return blank ? make_tables(store) : 0;
}
