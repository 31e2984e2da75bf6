/* The Redis store. Each request is one call of a script from lua/, on keys of one slot. */
#ifndef EDDY_JOBS_REDIS_H
#define EDDY_JOBS_REDIS_H

#include "store.h"

#include <eddy/tls.h>
#include <hiredis/hiredis.h>

/* What the script may do on a server that is out of memory or cannot write its log. */
typedef enum {
  SCRIPT_READS,
  SCRIPT_MANAGES,
  SCRIPT_GROWS,
  SCRIPT_ADDS,
  SCRIPT_RENEWS,
  SCRIPT_KINDS
} script_kind;

/* The parts point into `text`, and are NULL if absent. */
typedef struct {
  char *text;
  bool tls;
  const char *user, *password, *database, *ca, *cert, *key;
  char *address; /* host:port */
} redis_url;

typedef struct {
  eddy_jobs_store store;
  redis_url url;
  eddy_tls_context *tls;
  bool answered; /* ever; until then, a server that is away is not waited for */
  bool cluster;
  char **nodes; /* addresses; the first is the URL's */
  size_t node_count;
  size_t list_node;       /* where the list of queues was last found */
  eddy_link idle;         /* connections */
  eddy_link streams;      /* owns them as resources, so that no domain closes one under us */
  int64_t client, serial; /* name each addition, so that it can be sent twice */
} redis_store;

typedef struct {
  eddy_link link;
  redis_store *store;
  size_t node;
  eddy_stream *stream;
  redisReader *reader;
  redisReply *reply;              /* the latest */
  bool asking;                    /* the next keyed command follows an ASK */
  bool asked_ahead;               /* the next reply tells of the log */
  bool broken;                    /* requests and replies are out of step */
  char scripts[SCRIPT_KINDS][41]; /* digests, once loaded */
} redis_connection;

/* redis_url.c */

/* Fills in `url`, and the store's `name`. Fails with a message that does not quote the URL. */
int eddy__redis_parse_url(eddy_jobs_store *store, redis_url *url);

/* redis_connection.c. Whatever a new try might cure fails with -ENOTCONN. */

/* Yields an idle connection to a node, or a new one to a server that is fit to hold jobs. */
int eddy__redis_take(redis_store *store, size_t node, redis_connection **connection);

/* Keeps the connection for later, unless it is broken. */
void eddy__redis_give_back(redis_connection *connection);

void eddy__redis_disconnect(redis_connection *connection);

typedef struct {
  eddy_time blocking; /* how much longer than usual the server may take */
  bool ask_ahead;     /* eddy__redis_confirm() will follow, if the command succeeds */
} redis_sending;

/* Sends a command and leaves its answer in `connection->reply`. An error reply is a failure:
 * -EREMOTE for MOVED and ASK. */
int eddy__redis_send(redis_connection *connection, int count, const char **arguments,
                     const size_t *sizes, redis_sending how);

#define REDIS(connection, ...)                                                                     \
  eddy__redis_send(connection, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *),             \
                   (const char *[]){__VA_ARGS__}, NULL, (redis_sending){0})

/* Waits until the server has written all that it has acknowledged to its log. */
int eddy__redis_confirm(redis_connection *connection);

/* redis_nodes.c */

/* Reads the store's URL, and finds its nodes. Close them even after a failure. */
int eddy__redis_open_nodes(redis_store *store);
void eddy__redis_close_nodes(redis_store *store);

/* Commands on one connection. It may be run again, there or on another node. */
typedef int redis_conversation(redis_connection *connection, void *data);

/* Runs `talk` on the node that has its key, which was last found at `home`. */
int eddy__redis_converse(redis_store *store, size_t *home, redis_conversation *talk, void *data);

/* Goes before each command of a conversation that has a key. */
int eddy__redis_ask_if_told(redis_connection *connection);

#endif
