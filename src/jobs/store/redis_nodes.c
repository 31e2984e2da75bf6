/* The addresses at which a store's servers may be found: the URL's, and those that a Cluster names.
 */
#include "redis.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_HOST = 255 };

/* Returns the index of a node, adding it if it is new. */
static int64_t add_node(redis_store *store, eddy_bytes address) {
  for (size_t i = 0; i < store->node_count; i++) {
    const char *known = store->nodes[i].address;
    if (strlen(known) == address.size && memcmp(known, address.data, address.size) == 0)
      return (int64_t)i;
  }
  redis_node *nodes = reallocarray(store->nodes, store->node_count + 1, sizeof *nodes);
  if (!nodes)
    return -ENOMEM;
  store->nodes = nodes;
  nodes[store->node_count] = (redis_node){strndup(address.data, address.size), .listed = true};
  return nodes[store->node_count].address ? (int64_t)store->node_count++ : -ENOMEM;
}

/* Adds the addresses of a list with commas. The next search starts from the first of them. */
static int add_nodes(redis_store *store, const char *list) {
  for (const char *rest = list; *rest; rest += *rest == ',') {
    eddy_bytes address = {rest, strcspn(rest, ",")};
    int64_t node;
    EDDY_TRY(node = add_node(store, address));
    if (rest == list)
      store->search_from = node;
    rest += address.size;
  }
  return 0;
}

/* What a server names goes into the store's location, where it must stay a mere address. */
static bool is_address(eddy_bytes host, long long port) {
  for (size_t i = 0; i < host.size; i++)
    if (!isalnum((unsigned char)host.data[i]) && !(host.data[i] && strchr("-._:%?", host.data[i])))
      return false;
  return host.size <= LONGEST_HOST && port > 0 && port <= UINT16_MAX;
}

/* A node with no host, or with "?", shares that of the node that spoke of it. */
int64_t eddy__redis_find_node(const redis_connection *speaker, eddy_bytes host, long long port) {
  const char *speaker_address = redis_address_of(speaker);
  if (!is_address(host, port))
    return eddy_fail(-EIO, "Redis at %s named a node without a valid address", speaker_address);
  bool brackets = host.size && *host.data != '?' && memchr(host.data, ':', host.size);
  if (!host.size || *host.data == '?')
    host = (eddy_bytes){speaker_address, strrchr(speaker_address, ':') - speaker_address};
  char address[LONGEST_HOST + sizeof "[]:65535"];
  snprintf(address, sizeof address, brackets ? "[%.*s]:%lld" : "%.*s:%lld", (int)host.size,
           host.data, port);
  return add_node(speaker->store, (eddy_bytes){address, strlen(address)});
}

/* The node that has just answered comes first, since it is the likeliest to answer again. */
static int update_location(redis_store *store, size_t answering) {
  byte_buffer list = {0};
  int result = 0;
  for (size_t i = 0; i < store->node_count && result == 0; i++) {
    const redis_node *node = &store->nodes[(answering + i) % store->node_count];
    if (node->listed || i == 0)
      result = eddy__buffer_append(&list, node->address, strlen(node->address))
                   ?: eddy__buffer_append(&list, ",", 1);
  }
  if (result == 0 && list.size) {
    list.bytes[list.size - 1] = '\0';
    result = eddy__redis_set_location(&store->store, &store->url, list.bytes);
  }
  free(list.bytes);
  return result;
}

/* A range of slots lists its first and last, and then its nodes as host and port. */
static int learn_range(redis_connection *connection, const redisReply *range) {
  for (size_t i = 2; i < range->elements && range->element[i]->elements >= 2; i++) {
    redisReply *const *fields = range->element[i]->element;
    eddy_bytes host = {fields[0]->str, fields[0]->str ? fields[0]->len : 0};
    if (!is_address(host, fields[1]->integer))
      continue;
    int64_t node;
    EDDY_TRY(node = eddy__redis_find_node(connection, host, fields[1]->integer));
    connection->store->nodes[node].listed = true;
  }
  return 0;
}

int eddy__redis_learn_nodes(redis_connection *connection) {
  redis_store *store = connection->store;
  EDDY_TRY(REDIS(connection, "CLUSTER", "SLOTS"));
  store->learnt_at = eddy_now();
  const redisReply *ranges = connection->reply;
  if (!ranges->elements) /* the node has not joined yet, or has left */
    return 0;
  /* The address of a node that has left may be given to some other server. */
  for (size_t i = 0; i < store->node_count; i++)
    store->nodes[i].listed = false;
  for (size_t i = 0; i < ranges->elements; i++)
    EDDY_TRY(learn_range(connection, ranges->element[i]));
  return update_location(store, connection->node);
}

int eddy__redis_open_nodes(redis_store *store) {
  eddy_list_init(&store->idle);
  eddy_list_init(&store->streams);
  EDDY_TRY(eddy__redis_parse_url(&store->store, &store->url));
  EDDY_TRY(add_nodes(store, store->url.hosts));
  store->url_node_count = store->node_count;
  EDDY_TRY(add_nodes(store, store->url.learnt ?: ""));
  eddy_tls_context_options tls = {.certificate.file = store->url.cert,
                                  .key.file = store->url.key,
                                  .authorities.file = store->url.ca};
  return store->url.tls ? eddy_tls_context_new(&tls, &store->tls) : 0;
}

void eddy__redis_close_nodes(redis_store *store) {
  for (eddy_link *link; (link = eddy_list_pop(&store->idle));)
    eddy__redis_disconnect(EDDY_CONTAINER(link, redis_connection, link));
  for (size_t i = 0; i < store->node_count; i++)
    free(store->nodes[i].address);
  free(store->nodes);
  eddy_tls_context_release(store->tls);
  eddy__redis_free_url(&store->url);
}
