/* Opening a stream to a node, and deciding which names its certificate may have. */
#include "redis.h"

#include <eddy/lowlevel/context.h>

static bool has_host_name(const char *address) {
  int result = eddy_address_parse(address, &(eddy_address){0});
  if (result < 0)
    eddy_error_release(eddy_error_take(result));
  return result < 0;
}

/* Connects to a node, and verifies it against the host in the address `verified`. */
static int shake_hands(redis_connection *connection, const char *verified) {
  const char *address = redis_address_of(connection);
  char host[300];
  snprintf(host, sizeof host, "%.*s", (int)(strrchr(verified, ':') - verified), verified);
  eddy_tls_options options = {connection->store->tls, .host = verified == address ? NULL : host};
  return eddy_tls_connect(address, &options, &connection->stream);
}

/* A Cluster gives its nodes by IP address unless told otherwise, while most certificates hold only
 * names. So such a node may prove either its address or a host name from the URL. Each takes a
 * handshake of its own, so the one that passed is tried first the next time. */
static int dial_tls(redis_connection *connection) {
  redis_store *store = connection->store;
  const char *own = redis_address_of(connection);
  size_t choices = has_host_name(own) ? 1 : 1 + store->url_node_count;
  size_t first = redis_node_of(connection)->tls_name;
  int result = -EKEYREJECTED;
  eddy_error *failure = NULL;
  for (size_t i = 0; i < choices && result == -EKEYREJECTED; i++) {
    size_t choice = (first + i) % choices;
    const char *verified = choice ? store->nodes[choice - 1].address : own;
    if (choice && !has_host_name(verified))
      continue;
    eddy_error_release(failure);
    result = shake_hands(connection, verified);
    if (result == 0) {
      redis_node_of(connection)->tls_name = choice;
      return 0;
    }
    failure = eddy_error_take(result);
  }
  return eddy_rethrow(failure);
}

static int dial(redis_connection *connection) {
  EDDY_SCOPE(scope, .timeout = REDIS_LONGEST_SILENCE);
  return connection->store->tls
             ? dial_tls(connection)
             : eddy_connect(redis_address_of(connection), NULL, &connection->stream);
}

/* A stream belongs to the domain that opens it, but a connection must last as long as its store.
 * So it is opened in a context whose resources are then moved to the store. */
int eddy__redis_dial(redis_connection *connection) {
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
  return result < 0 ? eddy__redis_lost(connection, result) : 0;
}
