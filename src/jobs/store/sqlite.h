/* The SQLite store. Each request is one transaction, on a pool thread. */
#ifndef EDDY_JOBS_SQLITE_H
#define EDDY_JOBS_SQLITE_H

#include "store.h"

#include <sqlite3.h>

/* More than the SQL texts in these files, so that an empty slot ends the cache. */
enum { MOST_STATEMENTS = 80 };

/* SQLite shares a file through a side file, which a full or read-only disk may have no room for.
 * The other two ways are for such a disk, and last for one transaction. */
typedef enum {
  ACCESS_SHARED,
  ACCESS_EXCLUSIVE, /* under a lock on the whole file */
  ACCESS_UNLOCKED,  /* only reading, and checking afterwards that nobody wrote */
} file_access;

typedef struct {
  eddy_jobs_store store;
  sqlite3 *database; /* may be NULL between transactions */
  file_access access;
  uint64_t times_before; /* of the files, when unlocked access began */
  bool gave_up_spare;
  _Atomic int64_t holders; /* of all its queues, as of `counted_at` */
  eddy_time counted_at;
  bool must_exist;
  bool log_is_long;
  bool skips_sync;         /* as the connection is set at present */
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
  int64_t format;
  const char *queue_name;
  int64_t queue; /* its row, or 0 if it has none */
  jobs_request *request;
  jobs_reply *reply;
  queue_summary *summary;
  bool signal;        /* the stamp should move */
  bool needs_no_sync; /* it writes nothing that matters after a power cut */
} transaction;

/* Whatever takes a store or a transaction is for a pool thread. */

/* sqlite_open.c */

/* Opens the file, and makes or checks its tables. */
int eddy__sqlite_open(void *store);

void eddy__sqlite_close(sqlite_store *store);

/* Starts a transaction, and checks the format. */
void eddy__sqlite_begin(transaction *t, bool write);

/* Commits or, after a failure, rolls back. Returns 0 or the failure. */
int eddy__sqlite_end(transaction *t);

/* Moves the file to format 2, which has `keep_failed`. */
void eddy__sqlite_upgrade(transaction *t);

/* sqlite_host.c */

/* Fails with -EBUSY if the file is on a network file system, and belongs to another host. */
int eddy__sqlite_claim_host(const eddy_jobs_store *store);

/* sqlite_space.c */

/* Opens a connection whose checkpoints leave the file its spare room. Returns SQLite's status. */
int eddy__sqlite_connect(const char *path, sqlite3 **database);

/* Returns the bytes in the database's pages, which leaves out the spare room. */
int64_t eddy__sqlite_size(transaction *t);

/* Goes before a commit. If the disk is full, a request that grows the store fails. */
void eddy__sqlite_reserve(transaction *t, bool grows);

/* Moves the log into the file, between transactions. Its failure only leaves things as they were.
 */
void eddy__sqlite_checkpoint(sqlite_store *store, bool give_up_spare);

/* Closes the connection, which deletes the log, and then takes back as much spare room as the disk
 * has. */
void eddy__sqlite_regain_spare(sqlite_store *store);

/* Gives the file system back the pages that are free, as far as it has room for doing so. */
int eddy__sqlite_shrink(void *store);
int eddy__sqlite_shrink_if_cheap(void *store);

/* sqlite_statements.c */

/* Returns the connection's latest failure, with a message. */
int eddy__sqlite_failure(sqlite_store *store);

/* Returns -ENOSPC, with a message. */
int eddy__sqlite_full(const sqlite_store *store);

/* A busy handler: pauses and returns 1, or returns 0 once the store's patience is used up. */
int eddy__sqlite_wait_for_lock(void *store, int tries);

/* Runs SQL that is not worth caching. */
void eddy__sqlite_execute(transaction *t, const char *sql);

/* Like eddy__sqlite_begin() and eddy__sqlite_end(), on a connection that is open and stays so. */
void eddy__sqlite_start(transaction *t, bool write);
int eddy__sqlite_finish(transaction *t);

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
void eddy__sqlite_earliest(transaction *t);
void eddy__sqlite_remove_jobs(transaction *t);

#endif
