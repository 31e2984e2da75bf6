/* What a server says about itself in INFO, which answers even where CONFIG is turned off: whether
 * it is fit to hold jobs, whether it is still the same primary, and how far it has written its log.
 */
#include "redis.h"

#include <stdlib.h>

#define RECHECK_PERIOD EDDY_SECONDS(2)

enum { OLDEST_REDIS = 7 };

/* Returns the value of a line of the latest INFO, up to the end of the text. */
static const char *info(const redis_connection *connection, const char *name) {
  char label[64];
  snprintf(label, sizeof label, "\n%s:", name);
  const char *line = strstr(connection->reply->str ?: "", label);
  return line ? line + strlen(label) : "";
}

int64_t eddy__redis_info_number(const redis_connection *connection, const char *name) {
  return strtoll(info(connection, name), NULL, 10);
}

static bool lacks_needed_log(const redis_connection *connection) {
  return !connection->store->url.log_optional &&
         !eddy__redis_info_number(connection, "aof_enabled");
}

static int check_log(const redis_connection *connection) {
  if (!lacks_needed_log(connection))
    return 0;
  return eddy_fail(-ENOTSUP,
                   "Redis at %s keeps no log (appendonly is no), so a restart would lose "
                   "jobs: set \"appendonly yes\" in its configuration, or accept that risk by "
                   "adding %cappendonly=no to the URL",
                   redis_address_of(connection), connection->store->url.has_query ? '&' : '?');
}

static int check_eviction(const redis_connection *connection) {
  const char *policy = info(connection, "maxmemory_policy");
  if (redis_starts_with(policy, "noeviction"))
    return 0;
  policy = *policy ? policy : "unknown";
  return eddy_fail(-ENOTSUP,
                   "Redis at %s may evict keys (maxmemory-policy is %.*s), which would lose jobs: "
                   "set \"maxmemory-policy noeviction\"%s in its configuration",
                   redis_address_of(connection), (int)strcspn(policy, "\r"), policy,
                   lacks_needed_log(connection) ? " and \"appendonly yes\"" : "");
}

/* Outside a Cluster nothing says which of several servers has the jobs, and clients that chose
 * differently would each see a part of them. */
static int check_cluster(const redis_connection *connection) {
  bool cluster = eddy__redis_info_number(connection, "cluster_enabled");
  if (!cluster && connection->store->node_count > 1)
    return eddy_fail(-ENOTSUP,
                     "Redis at %s is not in a Cluster, and jobs would be split between several "
                     "such servers: name one address, which always leads to the primary",
                     redis_address_of(connection));
  connection->store->cluster = cluster;
  return 0;
}

/* After a failover an address may lead to a replica for a while. One in a Cluster redirects us, but
 * any other would answer reads from data that may be old. */
static int check_role(redis_connection *connection) {
  redis_store *store = connection->store;
  if (!store->cluster && redis_starts_with(info(connection, "role"), "slave"))
    return eddy__redis_lost(connection,
                            eddy_fail(-EAGAIN, "it is a replica, and jobs need the primary"));
  redis_node *node = redis_node_of(connection);
  const char *id = info(connection, "master_replid");
  char history[sizeof node->history];
  snprintf(history, sizeof history, "%.*s", (int)strcspn(id, "\r"), id);
  if (*node->history && strcmp(node->history, history) != 0) {
    store->store.disconnects++;
    eddy__redis_outdate_connections(store, connection->node);
  }
  memcpy(node->history, history, sizeof history);
  connection->generation = node->generation;
  connection->checked_at = eddy_now();
  return 0;
}

/* A server that is demoted keeps its connections, and only writes would show the change. */
int eddy__redis_recheck(redis_connection *connection) {
  if (eddy_now() - connection->checked_at < RECHECK_PERIOD)
    return 0;
  EDDY_TRY(REDIS(connection, "INFO", "replication"));
  return check_role(connection);
}

static int refuse_version(const redis_connection *connection, const char *version) {
  version = *version ? version : "unknown";
  return eddy_fail(-ENOTSUP, "Redis at %s is version %.*s, and jobs need %d or later: upgrade it",
                   redis_address_of(connection), (int)strcspn(version, "\r"), version,
                   OLDEST_REDIS);
}

static int check_server(redis_connection *connection) {
  EDDY_TRY(REDIS(connection, "INFO"));
  if (eddy__redis_info_number(connection, "redis_version") < OLDEST_REDIS)
    return refuse_version(connection, info(connection, "redis_version"));
  if (redis_starts_with(info(connection, "redis_mode"), "sentinel"))
    return eddy_fail(-ENOTSUP, "Redis at %s is a Sentinel: name the server that it watches",
                     redis_address_of(connection));
  EDDY_TRY(check_cluster(connection));
  connection->store->answered = true;
  /* Until it has read its log, a server says that it keeps none. */
  if (eddy__redis_info_number(connection, "loading"))
    return eddy__redis_lost(connection, eddy_fail(-EAGAIN, "it is loading its data"));
  EDDY_TRY(check_role(connection));
  EDDY_TRY(check_eviction(connection));
  return check_log(connection);
}

/* The server's words are not passed on, since some servers quote the command. */
static int authenticate(redis_connection *connection) {
  const redis_url *url = &connection->store->url;
  int result = url->user ? REDIS(connection, "AUTH", url->user, url->password ?: "")
                         : REDIS(connection, "AUTH", url->password);
  if (result == 0 || connection->broken)
    return result;
  /* User names came with version 6. */
  if (url->user && redis_starts_with(connection->reply->str ?: "", "ERR wrong number of arguments"))
    return refuse_version(connection, "5 or older");
  return eddy_fail(-EACCES, "Redis at %s refused the user name or password",
                   redis_address_of(connection));
}

int eddy__redis_greet(redis_connection *connection) {
  const redis_url *url = &connection->store->url;
  if (url->user || url->password)
    EDDY_TRY(authenticate(connection));
  EDDY_TRY(check_server(connection));
  return url->database ? REDIS(connection, "SELECT", url->database) : 0;
}

/* With "appendfsync everysec", Redis puts off writing its log for up to 2 s while a sync is under
 * way, and answers clients all the same. Killed then, it would lose what it had acknowledged. */
int eddy__redis_confirm(redis_connection *connection) {
  int64_t first_size = INT64_MAX, goal = 0;
  for (;;) {
    bool ahead = connection->asked_ahead;
    EDDY_TRY(ahead ? eddy__redis_receive_ahead(connection)
                   : REDIS(connection, "INFO", "persistence"));
    EDDY_TRY(check_log(connection));
    int64_t size = eddy__redis_info_number(connection, "aof_current_size");
    int64_t unwritten = eddy__redis_info_number(connection, "aof_buffer_length");
    if (size < first_size) { /* at first, and after a rewrite of the log */
      first_size = size;
      goal = size + unwritten;
    }
    if (!unwritten || size >= goal)
      return 0;
    if (redis_starts_with(info(connection, "aof_last_write_status"), "err"))
      return eddy_fail(-ENOSPC, "Redis at %s cannot write its log; its disk may be full",
                       redis_address_of(connection));
    if (!ahead)
      EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  }
}
