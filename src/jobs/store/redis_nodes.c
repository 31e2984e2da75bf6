/* Finding the node that has a key, and trying again until it answers. */
#include "redis.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_PAUSE EDDY_MS(200)

enum { MOST_REDIRECTS = 5 };

/* Returns the index of a node, adding it if it is new. A node that names no host shares that of
 * the node that spoke of it. */
static int64_t find_node(redis_store *store, const char *speaker, eddy_bytes host, long long port) {
  bool brackets = host.size && memchr(host.data, ':', host.size);
  if (!host.size || *host.data == '?')
    host = (eddy_bytes){speaker, strrchr(speaker, ':') - speaker};
  char address[300];
  snprintf(address, sizeof address, brackets ? "[%.*s]:%lld" : "%.*s:%lld", (int)host.size,
           host.data, port);
  for (size_t i = 0; i < store->node_count; i++)
    if (strcmp(store->nodes[i], address) == 0)
      return (int64_t)i;
  char **nodes = reallocarray(store->nodes, store->node_count + 1, sizeof *nodes);
  if (!nodes)
    return -ENOMEM;
  store->nodes = nodes;
  nodes[store->node_count] = strdup(address);
  return nodes[store->node_count] ? (int64_t)store->node_count++ : -ENOMEM;
}

typedef struct {
  size_t node;
  bool asking; /* for this try only, since the slot has not finished moving */
} route;

/* Reads "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT". */
static int follow(redis_connection *connection, route *route) {
  const char *text = connection->reply->str;
  const char *host = strrchr(text, ' ') + 1, *colon = strrchr(host, ':');
  if (!colon)
    return eddy_fail(-EIO, "Redis gave a redirection without an address");
  redis_store *store = connection->store;
  int64_t node;
  EDDY_TRY(node = find_node(store, store->nodes[connection->node], (eddy_bytes){host, colon - host},
                            strtol(colon + 1, NULL, 10)));
  route->node = node;
  route->asking = *text == 'A';
  return -EREMOTE;
}

static int try_once(redis_store *store, route *route, redis_conversation *talk, void *data) {
  redis_connection *connection;
  EDDY_TRY(eddy__redis_take(store, route->node, &connection));
  connection->asking = route->asking;
  int result = talk(connection, data);
  if (result == -EREMOTE)
    result = follow(connection, route);
  store->store.breaks += connection->broken && result != -ECANCELED;
  eddy__redis_give_back(connection);
  return result;
}

/* `home` is where the key was last found. If that node is away, another may know its successor. */
int eddy__redis_converse(redis_store *store, size_t *home, redis_conversation *talk, void *data) {
  eddy_time deadline = eddy_deadline(store->store.patience), pause = 0;
  route route = {*home, false};
  for (int redirects = 0;;) {
    int result = try_once(store, &route, talk, data);
    if (result == -EREMOTE && !route.asking)
      *home = route.node;
    if (result == -EREMOTE && redirects++ < MOST_REDIRECTS)
      continue;
    if (result == -EREMOTE)
      result = eddy_fail(-ENOTCONN, "the nodes of %s disagree about a slot", store->store.name);
    if (result != -ENOTCONN) {
      store->store.away &= result == -ECANCELED;
      return result;
    }
    /* The first failure may only be that of a connection that the server closed while idle. */
    store->store.away |= pause > 0;
    if (!store->answered || (pause > 0 && eddy_now() >= deadline))
      return result;
    EDDY_TRY(eddy_sleep(pause));
    pause = MIN(pause * 2 + EDDY_MS(5), LONGEST_PAUSE);
    route = (typeof(route)){(route.node + 1) % store->node_count, false};
    redirects = 0;
  }
}

int eddy__redis_ask_if_told(redis_connection *connection) {
  return connection->asking ? REDIS(connection, "ASKING") : 0;
}

/* Each range of slots lists its first and last, and then its nodes as host and port. */
static int learn_nodes(redis_connection *connection, void *data) {
  redis_store *store = connection->store;
  if (!store->cluster)
    return 0;
  EDDY_TRY(REDIS(connection, "CLUSTER", "SLOTS"));
  for (size_t i = 0; i < connection->reply->elements; i++) {
    const redisReply *range = connection->reply->element[i];
    for (size_t j = 2; j < range->elements && range->element[j]->elements >= 2; j++) {
      redisReply *const *node = range->element[j]->element;
      eddy_bytes host = {node[0]->str, node[0]->str ? node[0]->len : 0};
      EDDY_TRY(find_node(store, store->nodes[0], host, node[1]->integer));
    }
  }
  return 0;
}

int eddy__redis_open_nodes(redis_store *store) {
  eddy_list_init(&store->idle);
  eddy_list_init(&store->streams);
  EDDY_TRY(eddy__redis_parse_url(&store->store, &store->url));
  const char *address = store->url.address;
  EDDY_TRY(find_node(store, address, (eddy_bytes){0}, strtol(strrchr(address, ':') + 1, NULL, 10)));
  eddy_tls_context_options tls = {.certificate.file = store->url.cert,
                                  .key.file = store->url.key,
                                  .authorities.file = store->url.ca};
  if (store->url.tls)
    EDDY_TRY(eddy_tls_context_new(&tls, &store->tls));
  return eddy__redis_converse(store, &store->list_node, learn_nodes, NULL);
}

void eddy__redis_close_nodes(redis_store *store) {
  for (eddy_link *link; (link = eddy_list_pop(&store->idle));)
    eddy__redis_disconnect(EDDY_CONTAINER(link, redis_connection, link));
  for (size_t i = 0; i < store->node_count; i++)
    free(store->nodes[i]);
  free(store->nodes);
  eddy_tls_context_release(store->tls);
  free(store->url.text);
  free(store->url.address);
}
