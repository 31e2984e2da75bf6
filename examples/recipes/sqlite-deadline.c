/* SQLite on the pool. Runs each statement with a deadline that interrupts it, whether it computes
 * or waits for a lock. Meanwhile a timer prints "tick" to standard error, to show that the loop is
 * free. Usage: sqlite-deadline FILE [MILLISECONDS SQL]... */
#include <eddy/eddy.h>
#include <sqlite3.h>
#include <stdlib.h>

enum { STEPS_BETWEEN_CHECKS = 1000, LOCK_RETRY_MS = 10 };

typedef struct database {
  const char *path;
  sqlite3 *connection;
} database;

typedef struct query {
  sqlite3 *connection;
  const char *sql;
  char value[256]; /* the first column of the last row */
} query;

/* --- On a pool thread, where eddy_cancelled() tells whether the awaiting task was cancelled --- */

static int should_interrupt(void *unused) { return eddy_cancelled(); }

/* sqlite3_busy_timeout() would sleep through the deadline. */
static int should_wait_for_lock(void *unused, int attempts) {
  sqlite3_sleep(LOCK_RETRY_MS);
  return !eddy_cancelled();
}

static int open_database(void *data) {
  database *db = data;
  if (sqlite3_open(db->path, &db->connection) != SQLITE_OK)
    return eddy_fail(-EIO, "%s: %s", db->path, sqlite3_errmsg(db->connection));
  sqlite3_progress_handler(db->connection, STEPS_BETWEEN_CHECKS, should_interrupt, NULL);
  sqlite3_busy_handler(db->connection, should_wait_for_lock, NULL);
  return 0;
}

static int keep_value(void *data, int count, char **values, char **names) {
  query *self = data;
  snprintf(self->value, sizeof self->value, "%s", values[0] ?: "NULL");
  return 0;
}

static int execute(void *data) {
  query *self = data;
  int outcome = sqlite3_exec(self->connection, self->sql, keep_value, self, NULL);
  if ((outcome == SQLITE_INTERRUPT || outcome == SQLITE_BUSY) && eddy_cancelled())
    return -ECANCELED;
  return outcome == SQLITE_OK ? 0 : eddy_fail(-EIO, "%s", sqlite3_errmsg(self->connection));
}

static int close_connection(void *connection) {
  return sqlite3_close(connection) == SQLITE_OK ? 0 : -EBUSY;
}

/* --- On the loop --- */

/* Closing may write to the disk too. Without the shield, a cancelled task would skip it. */
static void close_database(database *db) {
  EDDY_SCOPE(shield, .shield = true);
  eddy_work(EDDY_LANE_BLOCKING, close_connection, db->connection);
}

/* Work that has started is always waited for, so it can use this task's variables. */
static int run_statement(sqlite3 *connection, eddy_time timeout, const char *sql) {
  EDDY_SCOPE(scope, .timeout = timeout);
  query statement = {connection, sql, "ok"};
  int status = eddy_work(EDDY_LANE_BLOCKING, execute, &statement);
  if (status < 0 && status != -ETIMEDOUT)
    return status;
  puts(status < 0 ? "timed out" : statement.value);
  return 0;
}

static int tick(void *unused) {
  fputs("tick\n", stderr);
  return 0;
}

static int app(void *data) {
  char **argv = data;
  EDDY_TRY(eddy_unref(eddy_interval(EDDY_MS(100), tick, NULL)));
  database db = {argv[1], NULL};
  EDDY_DEFER(close_database, &db);
  EDDY_TRY(eddy_work(EDDY_LANE_BLOCKING, open_database, &db));
  for (char **pair = argv + 2; *pair; pair += 2)
    EDDY_TRY(run_statement(db.connection, EDDY_MS(strtol(pair[0], NULL, 10)), pair[1]));
  return 0;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc % 2 != 0) {
    fprintf(stderr, "usage: %s FILE [MILLISECONDS SQL]...\n", argv[0]);
    return 2;
  }
  setlinebuf(stdout);
  return eddy_main(app, argv);
}
