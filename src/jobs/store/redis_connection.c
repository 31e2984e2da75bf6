/* Connections to Redis servers: keeping them for reuse, and trading a command for its answer. */
#include "redis.h"

#include <stdlib.h>

/* Redis writes its log after all the commands that it has read together. An INFO that is sent this
 * much later than a command mostly finds the log written, and needs no round trip of its own. */
#define HEAD_START EDDY_US(40)

int eddy__redis_lost(redis_connection *connection, int cause) {
  connection->broken = true;
  if (cause == -ECANCELED || cause == -ENOMEM)
    return cause;
  if (cause == -ETIMEDOUT) /* the error would speak of a scope, which tells a user nothing */
    eddy_fail(cause, "it does not answer");
  return eddy_rethrow(eddy_error_new(-ENOTCONN, eddy_error_take(cause), "cannot reach Redis at %s",
                                     redis_address_of(connection)));
}

static bool starts_with_any(const char *text, const char *const *starts) {
  while (*starts && !redis_starts_with(text, *starts))
    starts++;
  return *starts != NULL;
}

static int translate_error(redis_connection *connection) {
  static const char *const redirects[] = {"MOVED ", "ASK ", NULL};
  static const char *const transient[] = {"LOADING",    "BUSY",       "CLUSTERDOWN",
                                          "MASTERDOWN", "READONLY",   "NOSCRIPT",
                                          "UNBLOCKED",  "NOREPLICAS", "ERR max number of clients",
                                          NULL};
  /* From inside a script, Redis words it in one of the last two ways, by version. */
  static const char *const denials[] = {"NOPERM", "ERR The user executing the script",
                                        "ERR ACL failure", NULL};
  const char *text = connection->reply->str, *address = redis_address_of(connection);
  if (starts_with_any(text, redirects))
    return -EREMOTE;
  if (redis_starts_with(text, "TRYAGAIN"))
    return eddy_fail(-EAGAIN, "Redis at %s said: %s", address, text);
  if (starts_with_any(text, transient))
    return eddy__redis_lost(connection, eddy_fail(-EAGAIN, "%s", text));
  if (redis_starts_with(text, "EDDYSTALE"))
    return -ESTALE;
  if (redis_starts_with(text, "EDDYFORMAT"))
    return eddy_fail(-EPROTO,
                     "Redis at %s holds jobs in format%s, which is newer than this eddy: "
                     "upgrade eddy",
                     address, text + strlen("EDDYFORMAT"));
  if (redis_starts_with(text, "OOM"))
    return eddy_fail(-ENOSPC,
                     "Redis at %s is at its memory limit: raise maxmemory, or clean "
                     "finished jobs",
                     address);
  if (redis_starts_with(text, "MISCONF"))
    return eddy_fail(-ENOSPC, "Redis at %s cannot write to its disk: %s", address, text);
  if (redis_starts_with(text, "NOAUTH"))
    return eddy_fail(-EACCES, "Redis at %s needs a password: use redis://:PASSWORD@HOST", address);
  if (starts_with_any(text, denials))
    return eddy_fail(-EACCES, "Redis at %s denies this user a permission that jobs need: %s",
                     address, text);
  return eddy_fail(-EIO, "Redis at %s said: %s", address, text);
}

static void drop_reply(redis_connection *connection) {
  freeReplyObject(connection->reply);
  connection->reply = NULL;
}

static int receive(redis_connection *connection, eddy_scope *scope) {
  drop_reply(connection);
  for (;;) {
    void *reply;
    if (redisReaderGetReply(connection->reader, &reply) != REDIS_OK)
      return eddy_fail(-EBADMSG, "the server does not speak Redis's protocol");
    if ((connection->reply = reply))
      return 0;
    const char *bytes;
    ssize_t size;
    EDDY_TRY(size = eddy_peek(connection->stream, 1, &bytes));
    if (size == 0)
      return eddy_fail(-ECONNRESET, "the server closed the connection");
    if (redisReaderFeed(connection->reader, bytes, size) != REDIS_OK)
      return -ENOMEM;
    eddy_stream_consume(connection->stream, size);
    eddy_scope_set_deadline(scope, eddy_deadline(REDIS_LONGEST_SILENCE));
  }
}

/* With an empty command, it only reads the reply to the INFO that was sent ahead. */
static int round_trip(redis_connection *connection, eddy_bytes command, redis_sending how) {
  static const char question[] = "*2\r\n$4\r\nINFO\r\n$11\r\npersistence\r\n";
  redis_upload upload = {connection, .size = command.size};
  EDDY_SCOPE(scope, .timeout = REDIS_LONGEST_SILENCE);
  connection->blocking = how.blocking > 0;
  if (connection->asked_ahead)
    EDDY_TRY(receive(connection, scope));
  connection->asked_ahead = how.ask_ahead;
  if (!command.size)
    return 0;
  upload.scope = scope;
  if (how.blocking)
    eddy_scope_set_deadline(scope, eddy_deadline(REDIS_LONGEST_SILENCE + how.blocking));
  else
    EDDY_TRY(eddy__redis_watch_upload(&upload));
  EDDY_TRY(eddy_write(connection->stream, command.data, command.size));
  if (how.ask_ahead) {
    EDDY_TRY(eddy_sleep(HEAD_START));
    EDDY_TRY(eddy_write(connection->stream, question, sizeof question - 1));
  }
  return receive(connection, scope);
}

static int check_reply(redis_connection *connection, int result) {
  if (result < 0)
    return eddy__redis_lost(connection, result);
  return connection->reply->type == REDIS_REPLY_ERROR ? translate_error(connection) : 0;
}

int eddy__redis_send(redis_connection *connection, int count, const char **arguments,
                     const size_t *sizes, redis_sending how) {
  char *command;
  int size = redisFormatCommandArgv(&command, count, arguments, sizes);
  if (size < 0)
    return -ENOMEM;
  int result = round_trip(connection, (eddy_bytes){command, size}, how);
  redisFreeCommand(command);
  return check_reply(connection, result);
}

int eddy__redis_receive_ahead(redis_connection *connection) {
  return check_reply(connection, round_trip(connection, (eddy_bytes){0}, (redis_sending){0}));
}

void eddy__redis_disconnect(redis_connection *connection) {
  eddy_list_remove(&connection->link);
  if (connection->broken)
    eddy_stream_reset(connection->stream);
  else
    eddy_stream_release(connection->stream);
  drop_reply(connection);
  if (connection->reader)
    redisReaderFree(connection->reader);
  free(connection);
}

void eddy__redis_outdate_connections(redis_store *store, size_t node) {
  store->nodes[node].generation++;
  for (eddy_link *link = store->idle.next, *next; link != &store->idle; link = next) {
    next = link->next;
    redis_connection *connection = EDDY_CONTAINER(link, redis_connection, link);
    if (connection->node != node)
      continue;
    connection->broken = true; /* an orderly close might wait for a server that is silent */
    eddy__redis_disconnect(connection);
  }
}

int eddy__redis_take(redis_store *store, size_t node, redis_connection **taken) {
  EDDY_LIST_EACH (link, &store->idle) {
    *taken = EDDY_CONTAINER(link, redis_connection, link);
    if ((*taken)->node == node) {
      eddy_list_remove(link);
      return 0;
    }
  }
  redis_connection *connection = calloc(1, sizeof *connection);
  if (!connection)
    return -ENOMEM;
  eddy_list_init(&connection->link);
  connection->store = store;
  connection->node = node;
  connection->reader = redisReaderCreate();
  int result = connection->reader ? eddy__redis_dial(connection) : -ENOMEM;
  result = result ?: eddy__redis_greet(connection);
  if (result < 0)
    eddy__redis_disconnect(connection);
  else
    *taken = connection;
  return result;
}

void eddy__redis_give_back(redis_connection *connection) {
  drop_reply(connection);
  connection->broken |= connection->generation != redis_node_of(connection)->generation;
  if (connection->broken)
    eddy__redis_disconnect(connection);
  else
    eddy_list_push(&connection->store->idle, &connection->link);
}
