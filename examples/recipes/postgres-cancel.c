/* PostgreSQL through libpq. Runs each statement on one connection, with a deadline that stops it on
 * the server. Meanwhile a timer prints "tick" to standard error, to show that the loop is free.
 * Usage: postgres-cancel CONNINFO [MILLISECONDS SQL]... */
#include <eddy/eddy.h>
#include <libpq-fe.h>
#include <stdlib.h>

typedef struct database {
  const char *conninfo;
  PGconn *connection;
} database;

static void disconnect(database *db) { PQfinish(db->connection); }

static int connection_error(const PGconn *connection) {
  return eddy_fail(-EIO, "%s", PQerrorMessage(connection));
}

/* --- Connecting --- */

/* Any step may look a name up or read a file, which blocks. So the steps run on the pool, and the
 * waits between them, which a deadline can end, on the loop. */
static int connect_step(void *data) {
  database *db = data;
  if (db->connection)
    return PQconnectPoll(db->connection);
  db->connection = PQconnectStart(db->conninfo);
  return PQstatus(db->connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
}

static int connect_to(database *db) {
  EDDY_SCOPE(scope, .name = "connecting", .timeout = EDDY_SECONDS(60));
  int step;
  while ((step = eddy_work(EDDY_LANE_BLOCKING, connect_step, db)) != PGRES_POLLING_OK) {
    EDDY_TRY(step);
    if (step == PGRES_POLLING_FAILED)
      return connection_error(db->connection);
    unsigned events = step == PGRES_POLLING_READING ? EDDY_READABLE : EDDY_WRITABLE;
    EDDY_TRY(eddy_wait_ready(PQsocket(db->connection), events)); /* a step may change the socket */
  }
  return PQsetnonblocking(db->connection, 1) == 0 ? 0 : connection_error(db->connection);
}

/* --- Querying --- */

/* Sends and receives until PQgetResult() would not block. It reads while it sends, since the server
 * may take no more until its own output has been read. */
static int wait_for_result(PGconn *connection) {
  int unsent;
  while ((unsent = PQflush(connection)) > 0 || (unsent == 0 && PQisBusy(connection))) {
    EDDY_TRY(eddy_wait_ready(PQsocket(connection), EDDY_READABLE | (unsent ? EDDY_WRITABLE : 0)));
    if (!PQconsumeInput(connection))
      return connection_error(connection);
  }
  return unsent < 0 ? connection_error(connection) : 0;
}

/* Reads results until the connection is idle, and keeps the last. It can be called again after it
 * was cancelled. */
static int read_results(PGconn *connection, PGresult **last) {
  for (;;) {
    EDDY_TRY(wait_for_result(connection));
    PGresult *result = PQgetResult(connection);
    if (!result)
      return 0;
    ExecStatusType kind = PQresultStatus(result);
    PQclear(*last);
    *last = result;
    if (kind == PGRES_COPY_IN || kind == PGRES_COPY_OUT || kind == PGRES_COPY_BOTH)
      return eddy_fail(-ENOTSUP, "COPY needs libpq's own calls");
  }
}

static int read_results_within(eddy_time timeout, PGconn *connection, PGresult **last) {
  EDDY_SCOPE(scope, .timeout = timeout);
  return read_results(connection, last);
}

/* PQcancel() makes a connection of its own, and blocks until the server has taken the request. */
static int send_cancel(void *request) {
  char reason[256];
  return PQcancel(request, reason, sizeof reason) ? 0 : eddy_fail(-EIO, "%s", reason);
}

/* The caller is cancelled, so only a shield lets this await. The server ignores a request that
 * arrives ahead of its query, so it is asked until it has answered. */
static int cancel_query(PGconn *connection, PGresult **last) {
  EDDY_SCOPE(shield, .name = "cancelling", .shield = true, .timeout = EDDY_SECONDS(60));
  PGcancel *request = PQgetCancel(connection);
  EDDY_DEFER(PQfreeCancel, request);
  int status;
  do {
    EDDY_TRY(eddy_work(EDDY_LANE_BLOCKING, send_cancel, request));
    status = read_results_within(EDDY_SECONDS(1), connection, last);
  } while (status == -ETIMEDOUT);
  return status;
}

/* Gives the server's answer, which may be an error, for PQclear(). If the caller is cancelled, the
 * query is stopped, and this fails as an await does. After -EIO or -ENOTSUP, close the connection.
 */
static int query(PGconn *connection, const char *sql, PGresult **result) {
  EDDY_TRY(eddy_cancelled() ? -ECANCELED : 0);
  if (!PQsendQuery(connection, sql))
    return connection_error(connection);
  int status = read_results(connection, result);
  if (status == 0 || !eddy_cancelled())
    return status;
  if (cancel_query(connection, result) < 0)
    return eddy_fail(-EIO, "the query could not be cancelled");
  /* It may have finished first, and the caller must then learn that it took effect. */
  return PQresultStatus(*result) == PGRES_FATAL_ERROR ? status : 0;
}

/* --- The program --- */

static void clear_result(PGresult **result) { PQclear(*result); }

static int run_statement(PGconn *connection, eddy_time timeout, const char *sql) {
  EDDY_SCOPE(scope, .timeout = timeout);
  PGresult *result = NULL;
  EDDY_DEFER(clear_result, &result);
  int status = query(connection, sql, &result);
  if (status == -ETIMEDOUT)
    puts("timed out");
  else if (status < 0)
    return status;
  else if (PQresultStatus(result) == PGRES_FATAL_ERROR)
    printf("failed: %s\n", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) ?: "no answer");
  else
    puts(PQntuples(result) && PQnfields(result) ? PQgetvalue(result, 0, 0) : "ok");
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
  EDDY_DEFER(disconnect, &db);
  EDDY_TRY(connect_to(&db));
  for (char **pair = argv + 2; *pair; pair += 2)
    EDDY_TRY(run_statement(db.connection, EDDY_MS(strtol(pair[0], NULL, 10)), pair[1]));
  return 0;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc % 2 != 0) {
    fprintf(stderr, "usage: %s CONNINFO [MILLISECONDS SQL]...\n", argv[0]);
    return 2;
  }
  setlinebuf(stdout);
  return eddy_main(app, argv);
}
