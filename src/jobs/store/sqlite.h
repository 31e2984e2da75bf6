/* The SQLite store. Each request is one transaction, on a pool thread. */
#ifndef EDDY_JOBS_SQLITE_H
#define EDDY_JOBS_SQLITE_H

#include "store.h"

#include <sqlite3.h>

/* More than the SQL texts in these files, so that an empty slot ends the cache. */
enum { MOST_STATEMENTS = 64 };

typedef struct {
  eddy_jobs_store store;
  sqlite3 *database;
  bool must_exist;
  bool log_is_long;
  eddy_time blocked_since; /* by another connection's lock */
  eddy_event *changed;     /* pulsed when this connection moves a stamp */
  struct {
    const char *sql;
    sqlite3_stmt *statement;
  } statements[MOST_STATEMENTS];
} sqlite_store;

/* A request under way. After its first failure, statements do nothing and give no rows, so the
 * code that runs them needs no checks of its own. */
typedef struct {
  sqlite_store *store;
  int error;
  const char *queue_name;
  int64_t queue; /* its row, or 0 if it has none */
  jobs_request *request;
  jobs_reply *reply;
  queue_summary *summary;
  bool signal; /* the stamp should move */
} transaction;

/* sqlite_database.c */

/* Opens the file, and makes or checks its tables. For a pool thread. */
int eddy__sqlite_open(void *store);

void eddy__sqlite_close(sqlite_store *store);

/* Starts a transaction, and checks the format. */
void eddy__sqlite_begin(transaction *t, bool write);

/* Commits or, after a failure, rolls back. Returns 0 or the failure. */
int eddy__sqlite_end(transaction *t);

/* Returns the cached statement for `sql`, a string literal, with `numbers` as its first parameters.
 * Returns NULL after a failure. */
sqlite3_stmt *eddy__sqlite_bind(transaction *t, const char *sql, const int64_t *numbers,
                                size_t count);

#define NUMBERS_(...) ((const int64_t[]){0, ##__VA_ARGS__})
#define SQL(t, sql, ...)                                                                           \
  eddy__sqlite_bind(t, sql, NUMBERS_(__VA_ARGS__) + 1,                                             \
                    sizeof NUMBERS_(__VA_ARGS__) / sizeof(int64_t) - 1)

/* Binds a further parameter, borrowed, and returns the statement. */
sqlite3_stmt *eddy__sqlite_blob(sqlite3_stmt *statement, int index, eddy_bytes bytes);
sqlite3_stmt *eddy__sqlite_text(sqlite3_stmt *statement, int index, eddy_bytes bytes);

/* Steps to the next row. Returns false at the end or on a failure. */
bool eddy__sqlite_row(transaction *t, sqlite3_stmt *statement);

/* Runs a statement that gives no rows. Returns whether it changed any. */
bool eddy__sqlite_run(transaction *t, sqlite3_stmt *statement);

/* Returns the first column of the first row, or `otherwise` if there is none. */
int64_t eddy__sqlite_number(transaction *t, sqlite3_stmt *statement, int64_t otherwise);

/* Returns a column's bytes, copied into the reply. */
eddy_bytes eddy__sqlite_keep(transaction *t, sqlite3_stmt *statement, int column);

static inline void fail_transaction(transaction *t, int error) { t->error = t->error ?: error; }

/* sqlite_jobs.c: the requests that touch jobs. */

void eddy__sqlite_add(transaction *t);
void eddy__sqlite_exchange(transaction *t);
void eddy__sqlite_scan(transaction *t);
void eddy__sqlite_find(transaction *t);
void eddy__sqlite_held(transaction *t);

#endif
