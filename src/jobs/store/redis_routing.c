/* Sending a conversation (a few commands on one connection) to the node that has its key, and
 * trying again until it answers.
 *
 * There is no table of slots. Each key has a home, the node at which it was last found. While the
 * home is unknown or has failed, the conversation goes to the seed node: any node that answers, and
 * that redirects us if the key is not its own. */
#include "redis.h"

#include <stdlib.h>
#include <sys/param.h>

#define LONGEST_PAUSE EDDY_MS(200)

/* Nodes that join must be learnt of while one of the old ones still answers. */
#define LEARNING_PERIOD EDDY_SECONDS(5)

enum { MOST_REDIRECTS = 5 };

/* Any other home is the index of a node, plus 1. */
enum { HOME_UNKNOWN = 0 };

typedef struct {
  size_t node;
  bool asking; /* for this try only, since the slot has not finished moving */
} route;

/* The new home may be a replica that took over without the last writes. */
static void move_home(redis_store *store, size_t *home, size_t new_home) {
  store->store.disconnects += *home != HOME_UNKNOWN && *home != new_home;
  *home = new_home;
}

/* Returns the node to try first. */
static int64_t choose_node(redis_store *store, size_t *home) {
  if (*home != HOME_UNKNOWN && store->nodes[*home - 1].alive)
    return (int64_t)*home - 1;
  if (store->node_count > 1)
    move_home(store, home, HOME_UNKNOWN);
  if (!store->seed_trusted) {
    int64_t found;
    EDDY_TRY(found = eddy__redis_search(store));
    store->seed = found;
    store->seed_trusted = true;
  }
  return (int64_t)store->seed;
}

/* Later calls go to the node only if another sends them there. The same holds for the server's
 * other addresses, such as "localhost" beside "127.0.0.1", which share its replication id. */
static void avoid_node(redis_store *store, size_t node) {
  const char *history = store->nodes[node].history;
  for (size_t i = 0; i < store->node_count; i++)
    if (i == node || (*history && strcmp(store->nodes[i].history, history) == 0))
      store->nodes[i].alive = false;
  store->seed_trusted = false;
}

/* Reads "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT". */
static int follow(redis_connection *connection, route *route) {
  const char *text = connection->reply->str;
  const char *host = strrchr(text, ' ') + 1, *colon = strrchr(host, ':');
  if (!colon)
    return eddy_fail(-EIO, "Redis gave a redirection without an address");
  int64_t node;
  EDDY_TRY(node = eddy__redis_find_node(connection, (eddy_bytes){host, colon - host},
                                        strtol(colon + 1, NULL, 10)));
  route->node = node;
  route->asking = *text == 'A';
  return -EREMOTE;
}

static int talk_on(redis_connection *connection, redis_conversation *talk, void *data) {
  const redis_store *store = connection->store;
  EDDY_TRY(eddy__redis_recheck(connection));
  if (store->cluster && eddy_now() - store->learnt_at >= LEARNING_PERIOD)
    EDDY_TRY(eddy__redis_learn_nodes(connection));
  return talk(connection, data);
}

/* Fails with -EREMOTE, and changes `route`, if the node redirects us. */
static int try_node(redis_store *store, route *route, redis_conversation *talk, void *data) {
  size_t node = route->node;
  bool blocking = false, broken = true;
  redis_connection *connection;
  int result = eddy__redis_take(store, node, &connection);
  if (result == 0) {
    connection->asking = route->asking;
    result = talk_on(connection, talk, data);
    if (result == -EREMOTE)
      result = follow(connection, route);
    blocking = connection->blocking;
    broken = connection->broken;
    eddy__redis_give_back(connection);
  }
  if (!broken) {
    store->nodes[node].alive = true;
  } else if (result != -ECANCELED) {
    store->store.disconnects++;
    eddy__redis_outdate_connections(store, node);
    avoid_node(store, node);
  } else if (!blocking) {
    /* Otherwise a caller whose time limit is short would meet a silent node again and again. */
    avoid_node(store, node);
  }
  return result;
}

static int try_once(redis_store *store, size_t *home, redis_conversation *talk, void *data) {
  int64_t first;
  EDDY_TRY(first = choose_node(store, home));
  route route = {first, false};
  for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    int result = try_node(store, &route, talk, data);
    bool moved = result == -EREMOTE, first_found = result >= 0 && *home == HOME_UNKNOWN;
    if ((moved || first_found) && !route.asking)
      move_home(store, home, route.node + 1);
    if (!moved)
      return result;
  }
  avoid_node(store, route.node);
  return eddy_fail(-ENOTCONN, "the nodes of %s disagree about a slot", store->store.name);
}

int eddy__redis_converse(redis_store *store, size_t *home, redis_conversation *talk, void *data) {
  eddy_time deadline = eddy_deadline(store->store.patience);
  for (eddy_time pause = 0;; pause = MIN(pause * 2 + EDDY_MS(5), LONGEST_PAUSE)) {
    int result = try_once(store, home, talk, data);
    if (result == -EAGAIN)
      result = eddy_rethrow(eddy_error_new(-ENOTCONN, eddy_error_take(result),
                                           "a slot of %s is still moving to another node",
                                           store->store.name));
    if (result != -ENOTCONN) {
      store->store.away &= result == -ECANCELED;
      return result;
    }
    /* The first failure may only be that of a connection that the server closed while idle. */
    store->store.away |= pause > 0;
    if (!store->answered || (pause > 0 && eddy_now() >= deadline))
      return result;
    EDDY_TRY(eddy_sleep(pause));
  }
}

int eddy__redis_ask_if_told(redis_connection *connection) {
  return connection->asking ? REDIS(connection, "ASKING") : 0;
}
