/* Statements on a SQLite connection, and what their failures mean. */
#include "sqlite.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

int eddy__sqlite_full(const sqlite_store *store) {
  return eddy_fail(-ENOSPC, "cannot write to %s: the disk is full, or a size limit is reached",
                   store->store.name);
}

static bool has_no_inodes(const sqlite_store *store) {
  struct statvfs disk;
  return statvfs(store->store.location, &disk) == 0 && disk.f_files && !disk.f_favail;
}

int eddy__sqlite_failure(sqlite_store *store) {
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
    if (sqlite3_extended_errcode(store->database) == SQLITE_READONLY_DBMOVED)
      return eddy_fail(-EIO, "%s was moved or deleted, or its disk has failed a read", name);
    return eddy_fail(-EACCES, "cannot write to %s: it, its folder or its disk is read-only", name);
  case SQLITE_CANTOPEN:
    /* SQLite tries to read a side file that it could not create, and tells only of that. */
    if (system == ENOENT && has_no_inodes(store))
      return eddy__sqlite_full(store);
    return eddy_fail(-(system ?: EIO), "cannot open the job store %s: %s", name,
                     system ? strerror(system) : message);
  case SQLITE_IOERR:
    if (system != ENOSPC && system != EDQUOT && system != EFBIG)
      return eddy_fail(-EIO, "%s: %s: %s", name, message, strerror(system));
    /* fall through */
  case SQLITE_FULL:
    return eddy__sqlite_full(store);
  default:
    return eddy_fail(-EIO, "%s: %s", name, message);
  }
}

static void check(transaction *t, int status) {
  if (status != SQLITE_OK && !t->error)
    t->error = eddy__sqlite_failure(t->store);
}

/* SQLite's own handler backs off to 100 ms, at which a busy worker would starve the others. */
int eddy__sqlite_wait_for_lock(void *data, int tries) {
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

void eddy__sqlite_execute(transaction *t, const char *sql) {
  if (!t->error)
    check(t, sqlite3_exec(t->store->database, sql, NULL, NULL, NULL));
}

void eddy__sqlite_start(transaction *t, bool write) {
  eddy__sqlite_run(t, write ? SQL(t, "BEGIN IMMEDIATE") : SQL(t, "BEGIN"));
}

int eddy__sqlite_finish(transaction *t) {
  sqlite_store *store = t->store;
  for (size_t i = 0; store->statements[i].sql; i++)
    sqlite3_reset(store->statements[i].statement);
  eddy__sqlite_run(t, SQL(t, "COMMIT"));
  if (store->database && !sqlite3_get_autocommit(store->database))
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
  return t->error;
}
