/* The SQLite file: its tables, its locks, and statements on it. */
#include "sqlite.h"

#include <libgen.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1701078137 /* "eddy" */
#define FORMAT 1

enum { LONG_LOG_PAGES = 1000, OPEN_FLAGS = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX };

/* clang-format off */
static const char schema[] =
    "PRAGMA application_id = " EDDY_QUOTE(APPLICATION_ID) ";"
    "PRAGMA user_version = " EDDY_QUOTE(FORMAT) ";"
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
/* clang-format on */

static int describe_failure(sqlite_store *store) {
  /* SQLite keeps no errno from a commit. */
  int system = sqlite3_system_errno(store->database) ?: errno;
  const char *name = store->store.name, *message = sqlite3_errmsg(store->database);
  switch (sqlite3_errcode(store->database) & 0xff) {
  case SQLITE_BUSY:
    if (eddy_cancelled())
      return -ECANCELED;
    return eddy_fail(-EBUSY, "another process has held the lock on %s for too long", name);
  case SQLITE_NOMEM:
    return -ENOMEM;
  case SQLITE_NOTADB:
    return eddy_fail(-EINVAL, "%s is not a job store", name);
  case SQLITE_CORRUPT: /* also for a read that has failed with EIO */
    return eddy_fail(-EIO, "%s is damaged, or its disk has failed a read: %s", name, message);
  case SQLITE_READONLY:
    return eddy_fail(-EACCES, "cannot write to %s or its folder", name);
  case SQLITE_CANTOPEN:
    return eddy_fail(-(system ?: EIO), "cannot open the job store %s: %s", name,
                     system ? strerror(system) : message);
  case SQLITE_IOERR:
    if (system != ENOSPC && system != EDQUOT && system != EFBIG)
      return eddy_fail(-EIO, "%s: %s: %s", name, message, strerror(system));
    /* fall through */
  case SQLITE_FULL:
    return eddy_fail(-ENOSPC, "cannot write to %s: the disk is full, or a size limit is reached",
                     name);
  default:
    return eddy_fail(-EIO, "%s: %s", name, message);
  }
}

static void check(transaction *t, int status) {
  if (status != SQLITE_OK && !t->error)
    t->error = describe_failure(t->store);
}

/* SQLite's own handler backs off to 100 ms, at which a busy worker would starve the others. */
static int wait_for_lock(void *data, int tries) {
  sqlite_store *store = data;
  if (!tries)
    store->blocked_since = eddy_now();
  eddy_time waited = eddy_now() - store->blocked_since;
  if (waited > store->store.patience || eddy_cancelled())
    return 0;
  usleep(waited > EDDY_SECONDS(1) ? 2000 : 100 + eddy__jobs_random() % 500);
  return 1;
}

sqlite3_stmt *eddy__sqlite_bind(transaction *t, const char *sql, const int64_t *numbers,
                                size_t count) {
  if (t->error)
    return NULL;
  size_t slot = 0;
  while (t->store->statements[slot].sql && t->store->statements[slot].sql != sql)
    slot++;
  sqlite3_stmt **statement = &t->store->statements[slot].statement;
  if (!*statement)
    check(t, sqlite3_prepare_v3(t->store->database, sql, -1, SQLITE_PREPARE_PERSISTENT, statement,
                                NULL));
  if (t->error)
    return NULL;
  t->store->statements[slot].sql = sql;
  sqlite3_reset(*statement);
  for (size_t i = 0; i < count; i++)
    sqlite3_bind_int64(*statement, (int)i + 1, numbers[i]);
  return *statement;
}

sqlite3_stmt *eddy__sqlite_blob(sqlite3_stmt *statement, int index, eddy_bytes bytes) {
  if (statement)
    sqlite3_bind_blob64(statement, index, bytes.size ? bytes.data : "", bytes.size, SQLITE_STATIC);
  return statement;
}

sqlite3_stmt *eddy__sqlite_text(sqlite3_stmt *statement, int index, eddy_bytes bytes) {
  if (statement)
    sqlite3_bind_text(statement, index, bytes.size ? bytes.data : "", (int)bytes.size,
                      SQLITE_STATIC);
  return statement;
}

bool eddy__sqlite_row(transaction *t, sqlite3_stmt *statement) {
  if (t->error)
    return false;
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    check(t, status);
  return status == SQLITE_ROW;
}

bool eddy__sqlite_run(transaction *t, sqlite3_stmt *statement) {
  eddy__sqlite_row(t, statement);
  return !t->error && sqlite3_changes(t->store->database) > 0;
}

int64_t eddy__sqlite_number(transaction *t, sqlite3_stmt *statement, int64_t otherwise) {
  int64_t number = eddy__sqlite_row(t, statement) ? sqlite3_column_int64(statement, 0) : otherwise;
  sqlite3_reset(statement);
  return number;
}

eddy_bytes eddy__sqlite_keep(transaction *t, sqlite3_stmt *statement, int column) {
  eddy_bytes bytes = {sqlite3_column_blob(statement, column), 0};
  bytes.size = sqlite3_column_bytes(statement, column);
  if (!bytes.data && sqlite3_errcode(t->store->database) == SQLITE_NOMEM)
    fail_transaction(t, -ENOMEM);
  else
    fail_transaction(t, eddy__reply_keep(t->reply, &bytes));
  return bytes;
}

static void execute(transaction *t, const char *sql) {
  if (!t->error)
    check(t, sqlite3_exec(t->store->database, sql, NULL, NULL, NULL));
}

static void start(transaction *t, bool write) {
  eddy__sqlite_run(t, write ? SQL(t, "BEGIN IMMEDIATE") : SQL(t, "BEGIN"));
}

static void check_format(transaction *t) {
  int64_t format = eddy__sqlite_number(t, SQL(t, "PRAGMA user_version"), 0);
  if (format > FORMAT)
    fail_transaction(t, eddy_fail(-EPROTO,
                                  "%s has format %lld, and this eddy knows only up to %d: "
                                  "upgrade eddy",
                                  t->store->store.name, (long long)format, FORMAT));
}

void eddy__sqlite_begin(transaction *t, bool write) {
  start(t, write);
  check_format(t);
}

static int finish(transaction *t) {
  sqlite_store *store = t->store;
  for (size_t i = 0; store->statements[i].sql; i++)
    sqlite3_reset(store->statements[i].statement);
  eddy__sqlite_run(t, SQL(t, "COMMIT"));
  if (!sqlite3_get_autocommit(store->database))
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
  return t->error;
}

static int note_log_length(void *store, sqlite3 *database, const char *name, int pages) {
  ((sqlite_store *)store)->log_is_long = pages >= LONG_LOG_PAGES;
  return SQLITE_OK;
}

/* Before SQLite 3.51.3, a checkpoint that starts just as another process commits can corrupt the
 * file (the "WAL-reset bug"). So a second connection makes it, while this one keeps writers out.
 * SQLite's modes that do so themselves also wait for readers, or else go on without the lock.
 * If the lock is taken or anything fails, whoever commits next tries again. */
static void checkpoint(sqlite_store *store) {
  transaction guard = {.store = store};
  store->log_is_long = false;
  sqlite3_busy_handler(store->database, NULL, NULL);
  start(&guard, true);
  sqlite3_busy_handler(store->database, wait_for_lock, store);
  sqlite3 *second = NULL;
  if (!guard.error &&
      sqlite3_open_v2(store->store.location, &second, OPEN_FLAGS, NULL) == SQLITE_OK)
    sqlite3_exec(second, "PRAGMA synchronous = FULL; PRAGMA wal_checkpoint", NULL, NULL, NULL);
  sqlite3_close(second);
  if (finish(&guard) < 0)
    eddy_error_release(eddy_error_swap(NULL));
}

int eddy__sqlite_end(transaction *t) {
  if (finish(t) == 0 && t->store->log_is_long)
    checkpoint(t->store);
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

/* SQLite does not wait for the lock that this takes. */
static void use_wal(transaction *t) {
  int status, tries = 0;
  do
    status = sqlite3_exec(t->store->database, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
  while (status == SQLITE_BUSY && wait_for_lock(t->store, tries++));
  check(t, status);
}

/* SQLite tries to read a file that it could not create, and tells only that it is missing. */
static int describe_open_failure(sqlite_store *store) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", store->store.location);
  if (store->must_exist || sqlite3_system_errno(store->database) != ENOENT ||
      eaccess(dirname(path), W_OK) == 0)
    return describe_failure(store);
  int code = errno;
  return eddy_fail(-code, "cannot create the job store %s: %s", store->store.name, strerror(code));
}

int eddy__sqlite_open(void *data) {
  transaction t = {.store = data};
  sqlite_store *store = data;
  int flags = OPEN_FLAGS | (store->must_exist ? 0 : SQLITE_OPEN_CREATE);
  if (sqlite3_open_v2(store->store.location, &store->database, flags, NULL) != SQLITE_OK)
    return describe_open_failure(store);
  /* SQLite takes a file of one byte for an empty one, and would overwrite it. */
  struct stat file;
  if (stat(store->store.location, &file) == 0 && file.st_size == 1)
    return eddy_fail(-EINVAL, "%s is not a job store", store->store.name);
  sqlite3_busy_handler(store->database, wait_for_lock, store);
  sqlite3_wal_hook(store->database, note_log_length, store); /* ends automatic checkpoints */
  /* Debian's build overwrites what is deleted, which would double the cost of cleaning. */
  execute(&t, "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; PRAGMA cache_size = -8192;"
              "PRAGMA journal_size_limit = 16777216");
  bool blank = begin_blank(&t, false);
  if (eddy__sqlite_end(&t) < 0 || !blank)
    return t.error;
  use_wal(&t);
  if (begin_blank(&t, true))
    execute(&t, schema);
  return eddy__sqlite_end(&t);
}

void eddy__sqlite_close(sqlite_store *store) {
  for (size_t i = 0; store->statements[i].sql; i++)
    sqlite3_finalize(store->statements[i].statement);
  sqlite3_close(store->database);
}
