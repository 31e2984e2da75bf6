/* One connection to one Redis server: greeting it, checking that it is fit to hold jobs, and
 * trading a command for its answer. */
#include "redis.h"

#include <eddy/context.h>
#include <stdlib.h>
#include <string.h>

/* A server that says nothing for this long is taken to be out of reach. */
#define LONGEST_SILENCE EDDY_SECONDS(5)
#define SLOWEST_BYTE EDDY_US(1)

/* Redis writes its log after all the commands that it has read together. A question about the log
 * that comes this much later mostly finds it written, and has not cost a round trip of its own. */
#define HEAD_START EDDY_US(40)

enum { OLDEST_REDIS = 7 };

static const char *address_of(const redis_connection *connection) {
  return connection->store->nodes[connection->node];
}

static int lost(redis_connection *connection, int cause) {
  connection->broken = true;
  if (cause == -ECANCELED || cause == -ENOMEM)
    return cause;
  return eddy_rethrow(eddy_error_new(-ENOTCONN, eddy_error_take(cause), "cannot reach Redis at %s",
                                     address_of(connection)));
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool starts_with_any(const char *text, const char *const *starts) {
  while (*starts && !starts_with(text, *starts))
    starts++;
  return *starts != NULL;
}

static int refusal(redis_connection *connection) {
  static const char *const redirects[] = {"MOVED ", "ASK ", NULL};
  static const char *const passing[] = {
      "LOADING",  "BUSY",     "TRYAGAIN",  "CLUSTERDOWN", "MASTERDOWN",
      "READONLY", "NOSCRIPT", "UNBLOCKED", "NOREPLICAS",  "ERR max number of clients",
      NULL};
  const char *text = connection->reply->str, *address = address_of(connection);
  if (starts_with_any(text, redirects))
    return -EREMOTE;
  if (starts_with_any(text, passing))
    return lost(connection, eddy_fail(-EAGAIN, "%s", text));
  if (starts_with(text, "EDDYSTALE"))
    return -ESTALE;
  if (starts_with(text, "EDDYFORMAT"))
    return eddy_fail(-EPROTO,
                     "Redis at %s holds jobs in format%s, which is newer than this eddy: "
                     "upgrade eddy",
                     address, text + strlen("EDDYFORMAT"));
  if (starts_with(text, "OOM"))
    return eddy_fail(-ENOSPC,
                     "Redis at %s is at its memory limit: raise maxmemory, or clean "
                     "finished jobs",
                     address);
  if (starts_with(text, "MISCONF"))
    return eddy_fail(-ENOSPC, "Redis at %s cannot write to its disk: %s", address, text);
  if (starts_with(text, "NOAUTH"))
    return eddy_fail(-EACCES, "Redis at %s needs a password: use redis://:PASSWORD@HOST", address);
  return eddy_fail(starts_with(text, "NOPERM") ? -EACCES : -EIO, "Redis at %s said: %s", address,
                   text);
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
    eddy_scope_set_deadline(scope, eddy_deadline(LONGEST_SILENCE));
  }
}

/* An empty command stands for the question that was asked ahead. */
static int trade(redis_connection *connection, eddy_bytes command, redis_sending how) {
  static const char question[] = "*2\r\n$4\r\nINFO\r\n$11\r\npersistence\r\n";
  eddy_time slack = how.blocking + (eddy_time)command.size * SLOWEST_BYTE;
  EDDY_SCOPE(scope, .timeout = LONGEST_SILENCE + slack);
  if (connection->asked_ahead)
    EDDY_TRY(receive(connection, scope));
  connection->asked_ahead = how.ask_ahead;
  if (!command.size)
    return 0;
  EDDY_TRY(eddy_write(connection->stream, command.data, command.size));
  if (how.ask_ahead) {
    EDDY_TRY(eddy_sleep(HEAD_START));
    EDDY_TRY(eddy_write(connection->stream, question, sizeof question - 1));
  }
  EDDY_TRY(receive(connection, scope)); /* not a plain return: a timeout must come out as one */
  return 0;
}

static int judge(redis_connection *connection, int result) {
  if (result < 0)
    return lost(connection, result);
  return connection->reply->type == REDIS_REPLY_ERROR ? refusal(connection) : 0;
}

int eddy__redis_send(redis_connection *connection, int count, const char **arguments,
                     const size_t *sizes, redis_sending how) {
  char *command;
  int size = redisFormatCommandArgv(&command, count, arguments, sizes);
  if (size < 0)
    return -ENOMEM;
  int result = trade(connection, (eddy_bytes){command, size}, how);
  redisFreeCommand(command);
  return judge(connection, result);
}

/* Returns the value of a line of the latest INFO, up to the end of the text. */
static const char *info(const redis_connection *connection, const char *name) {
  char label[64];
  snprintf(label, sizeof label, "\n%s:", name);
  const char *line = strstr(connection->reply->str ?: "", label);
  return line ? line + strlen(label) : "";
}

static int64_t info_number(const redis_connection *connection, const char *name) {
  return strtoll(info(connection, name), NULL, 10);
}

static int check_log(const redis_connection *connection) {
  if (info_number(connection, "aof_enabled"))
    return 0;
  return eddy_fail(-ENOTSUP,
                   "Redis at %s keeps no log (appendonly is no), so a restart would lose "
                   "jobs: set \"appendonly yes\" in its configuration",
                   address_of(connection));
}

static int refuse_version(const redis_connection *connection, const char *version) {
  version = *version ? version : "unknown";
  return eddy_fail(-ENOTSUP, "Redis at %s is version %.*s, and jobs need %d or later: upgrade it",
                   address_of(connection), (int)strcspn(version, "\r"), version, OLDEST_REDIS);
}

/* INFO answers even where CONFIG is turned off. */
static int check_server(redis_connection *connection) {
  EDDY_TRY(REDIS(connection, "INFO"));
  if (info_number(connection, "redis_version") < OLDEST_REDIS)
    return refuse_version(connection, info(connection, "redis_version"));
  if (starts_with(info(connection, "redis_mode"), "sentinel"))
    return eddy_fail(-ENOTSUP, "Redis at %s is a Sentinel: name the server that it watches",
                     address_of(connection));
  connection->store->answered = true;
  /* Until it has read its log, a server says that it keeps none. */
  if (info_number(connection, "loading"))
    return lost(connection, eddy_fail(-EAGAIN, "it is loading its data"));
  connection->store->cluster = info_number(connection, "cluster_enabled");
  const char *policy = info(connection, "maxmemory_policy");
  if (starts_with(policy, "noeviction"))
    return check_log(connection);
  return eddy_fail(-ENOTSUP,
                   "Redis at %s may evict keys (maxmemory-policy is %.*s), which would lose jobs: "
                   "set \"maxmemory-policy noeviction\"%s in its configuration",
                   address_of(connection), (int)strcspn(policy, "\r"), policy,
                   info_number(connection, "aof_enabled") ? "" : " and \"appendonly yes\"");
}

/* With "appendfsync everysec", Redis puts off writing its log for up to 2 s while a sync is under
 * way, and answers clients all the same. Killed then, it would lose what it had acknowledged. */
int eddy__redis_confirm(redis_connection *connection) {
  int64_t first_size = INT64_MAX, goal = 0;
  for (;;) {
    bool ahead = connection->asked_ahead;
    EDDY_TRY(ahead ? judge(connection, trade(connection, (eddy_bytes){0}, (redis_sending){0}))
                   : REDIS(connection, "INFO", "persistence"));
    EDDY_TRY(check_log(connection));
    int64_t size = info_number(connection, "aof_current_size");
    int64_t unwritten = info_number(connection, "aof_buffer_length");
    if (size < first_size) { /* at first, and after a rewrite of the log */
      first_size = size;
      goal = size + unwritten;
    }
    if (!unwritten || size >= goal)
      return 0;
    if (starts_with(info(connection, "aof_last_write_status"), "err"))
      return eddy_fail(-ENOSPC, "Redis at %s cannot write its log; its disk may be full",
                       address_of(connection));
    if (!ahead)
      EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  }
}

/* The server's words are not passed on, since some servers quote the command. */
static int authenticate(redis_connection *connection) {
  const redis_url *url = &connection->store->url;
  int result = url->user ? REDIS(connection, "AUTH", url->user, url->password ?: "")
                         : REDIS(connection, "AUTH", url->password);
  if (result == 0 || connection->broken)
    return result;
  /* User names came with version 6. */
  if (url->user && starts_with(connection->reply->str ?: "", "ERR wrong number of arguments"))
    return refuse_version(connection, "5 or older");
  return eddy_fail(-EACCES, "Redis at %s refused the user name or password",
                   address_of(connection));
}

static int dial(redis_connection *connection) {
  EDDY_SCOPE(scope, .timeout = LONGEST_SILENCE);
  eddy_tls_options tls = {.context = connection->store->tls};
  EDDY_TRY(tls.context ? eddy_tls_connect(address_of(connection), &tls, &connection->stream)
                       : eddy_connect(address_of(connection), NULL, &connection->stream));
  return 0;
}

/* A stream belongs to the domain that opens it, but a connection must last as long as its store.
 * So it is opened in a context whose resources are then moved to the store. */
static int dial_for_store(redis_connection *connection) {
  static const eddy_context_type type = {.name = "redis", .drained = eddy_context_close};
  eddy_link opened;
  eddy_context context;
  eddy_list_init(&opened);
  eddy_context_open(&context, &type, eddy_context_current(),
                    (eddy_context_options){.resources = &opened});
  eddy_context *outer = eddy_context_enter(&context);
  int result = dial(connection);
  eddy_context_enter(outer);
  eddy_list_splice(&connection->store->streams, &opened);
  eddy_context_release(&context);
  return result < 0 ? lost(connection, result) : 0;
}

static int greet(redis_connection *connection) {
  const redis_url *url = &connection->store->url;
  connection->reader = redisReaderCreate();
  if (!connection->reader)
    return -ENOMEM;
  EDDY_TRY(dial_for_store(connection));
  if (url->user || url->password)
    EDDY_TRY(authenticate(connection));
  EDDY_TRY(check_server(connection));
  return url->database ? REDIS(connection, "SELECT", url->database) : 0;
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
  int result = greet(connection);
  if (result < 0)
    eddy__redis_disconnect(connection);
  else
    *taken = connection;
  return result;
}

void eddy__redis_give_back(redis_connection *connection) {
  drop_reply(connection);
  if (connection->broken)
    eddy__redis_disconnect(connection);
  else
    eddy_list_push(&connection->store->idle, &connection->link);
}
