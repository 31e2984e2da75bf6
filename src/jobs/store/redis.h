/* The Redis store. Each request is one call of a script from lua/, on keys of one slot. Redis runs
 * a script without interruption, which makes the request atomic. */
#ifndef EDDY_JOBS_REDIS_H
#define EDDY_JOBS_REDIS_H

#include "store.h"

#include <eddy/list.h>
#include <eddy/tls.h>
#include <hiredis/hiredis.h>
#include <string.h>

/* Each kind is loaded with its own flags, which say whether it may run on a server that is out of
 * memory or cannot write its log. */
typedef enum {
  SCRIPT_READS,
  SCRIPT_MANAGES,
  SCRIPT_GROWS,
  SCRIPT_ADDS,
  SCRIPT_RENEWS,
  SCRIPT_KINDS
} script_kind;

/* Parts that are absent are NULL. */
typedef struct {
  char *given; /* the whole URL */
  char *text;  /* holds the constant parts */
  bool tls;
  bool log_optional; /* appendonly=no */
  bool has_query;
  const char *user, *password, *database, *ca, *cert, *key;
  char *hosts;  /* "host:port", with commas between several */
  char *learnt; /* the same, for the nodes that an earlier store had learnt of */
} redis_url;

/* An address at which a server may answer. One server may have several. */
typedef struct {
  char *address;       /* host:port */
  bool listed;         /* in the Cluster's latest list of its nodes */
  bool alive;          /* it answered the last time that it was asked */
  size_t tls_name;     /* which of the names that its certificate may have is tried first */
  char history[41];    /* its replication id, which changes when it restarts or is promoted */
  uint64_t generation; /* goes up when its open connections may lead to the wrong server */
} redis_node;

typedef struct {
  eddy_jobs_store store;
  redis_url url;
  eddy_tls_context *tls;
  bool answered; /* ever; until then, a server that is away is not waited for */
  bool cluster;
  redis_node *nodes; /* only grows, so an index stays valid while a pointer does not */
  size_t node_count;
  size_t url_node_count;  /* the first nodes are the URL's hosts */
  size_t seed;            /* the node that answered the latest search */
  bool seed_trusted;      /* no node has failed since */
  size_t search_from;     /* the node that the next search asks first */
  eddy_time learnt_at;    /* when the Cluster last listed its nodes */
  size_t list_node;       /* the home of the list of queues: see eddy__redis_converse() */
  eddy_link idle;         /* connections */
  eddy_link streams;      /* owns them as resources, so that no domain closes one under us */
  int64_t client, serial; /* name each addition, so that it can be sent twice */
} redis_store;

typedef struct {
  eddy_link link;
  redis_store *store;
  size_t node;
  uint64_t generation;  /* the node's, when this was made */
  eddy_time checked_at; /* when the server last told its role */
  eddy_stream *stream;
  redisReader *reader;
  redisReply *reply;              /* the latest */
  bool asking;                    /* the next keyed command follows an ASK */
  bool asked_ahead;               /* an INFO about the log has been sent, and its reply is unread */
  bool blocking;                  /* the latest command waits for something to happen */
  bool broken;                    /* requests and replies are out of step */
  char scripts[SCRIPT_KINDS][41]; /* digests, once loaded */
} redis_connection;

/* A server that shows no progress for this long is taken to be out of reach. */
#define REDIS_LONGEST_SILENCE EDDY_SECONDS(5)

static inline redis_node *redis_node_of(const redis_connection *connection) {
  return &connection->store->nodes[connection->node];
}

static inline const char *redis_address_of(const redis_connection *connection) {
  return redis_node_of(connection)->address;
}

static inline bool redis_starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* redis_url.c */

/* Fills in `url`, and the store's `name`. Fails with a message that does not quote the URL. Free
 * `url` even then. */
int eddy__redis_parse_url(eddy_jobs_store *store, redis_url *url);
void eddy__redis_free_url(redis_url *url);

/* Makes the store's `location` its URL with `learnt` added, so that it can be opened again when the
 * URL's own hosts are gone. Fails with -ENOMEM. */
int eddy__redis_set_location(eddy_jobs_store *store, const redis_url *url, const char *learnt);

/* redis_connection.c. Whatever a new try might cure fails with -ENOTCONN. */

/* Yields an idle connection to a node, or a new one to a server that is fit to hold jobs. */
int eddy__redis_take(redis_store *store, size_t node, redis_connection **connection);

/* Keeps the connection for later, unless it is broken or outdated. */
void eddy__redis_give_back(redis_connection *connection);

void eddy__redis_disconnect(redis_connection *connection);

/* Closes a node's idle connections, and the others as they are given back. */
void eddy__redis_outdate_connections(redis_store *store, size_t node);

/* Marks the connection as broken, and turns the failure `cause` into -ENOTCONN. Cancellation and
 * a lack of memory stay as they are. */
int eddy__redis_lost(redis_connection *connection, int cause);

typedef struct {
  eddy_time blocking; /* how much longer than usual the server may take */
  bool ask_ahead;     /* also sends the INFO that eddy__redis_confirm() will need */
} redis_sending;

/* Sends a command and leaves its answer in `connection->reply`. An error reply is a failure:
 * -EREMOTE for MOVED and ASK, and -EAGAIN for TRYAGAIN. */
int eddy__redis_send(redis_connection *connection, int count, const char **arguments,
                     const size_t *sizes, redis_sending how);

#define REDIS(connection, ...)                                                                     \
  eddy__redis_send(connection, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *),             \
                   (const char *[]){__VA_ARGS__}, NULL, (redis_sending){0})

/* Leaves the reply to the INFO that `ask_ahead` sent in `connection->reply`. */
int eddy__redis_receive_ahead(redis_connection *connection);

/* redis_upload.c */

typedef struct {
  redis_connection *connection;
  eddy_scope *scope;
  size_t size;        /* of the command */
  size_t undelivered; /* bytes that were still on this machine at the last look */
} redis_upload;

/* Puts off the deadline of `upload->scope`, which must be the current one, for as long as
 * the command is seen to be on its way to the server. `upload` must outlive the scope. */
int eddy__redis_watch_upload(redis_upload *upload);

/* redis_dial.c */

/* Opens `connection->stream`, with TLS if the URL says so. */
int eddy__redis_dial(redis_connection *connection);

/* redis_checks.c */

/* Logs in on a new connection, checks that the server is fit to hold jobs, and picks the database.
 */
int eddy__redis_greet(redis_connection *connection);

/* Looks whether the server has been demoted or promoted, unless that was done lately. */
int eddy__redis_recheck(redis_connection *connection);

/* Waits until the server has written all that it has acknowledged to its log, if it keeps one. */
int eddy__redis_confirm(redis_connection *connection);

/* Returns a field of the INFO in `connection->reply`, or 0 if it is missing. */
int64_t eddy__redis_info_number(const redis_connection *connection, const char *name);

/* redis_nodes.c */

/* Reads the store's URL, without connecting. Close the nodes even after a failure. */
int eddy__redis_open_nodes(redis_store *store);
void eddy__redis_close_nodes(redis_store *store);

/* Returns the index of a node that the server on `speaker` named, and adds it if it is new. Fails
 * with -EIO if that is no address. */
int64_t eddy__redis_find_node(const redis_connection *speaker, eddy_bytes host, long long port);

/* Asks a node of a Cluster for the others, and notes them in the store's `location`. */
int eddy__redis_learn_nodes(redis_connection *connection);

/* redis_search.c */

/* Returns the index of a node that answers. */
int64_t eddy__redis_search(redis_store *store);

/* redis_routing.c */

/* Commands on one connection. It may be run again, there or on another node. */
typedef int redis_conversation(redis_connection *connection, void *data);

/* Runs `talk` on the node that has its key, and tries again for as long as the store's patience
 * lasts. `home` remembers that node between calls, and starts as 0. The store's `disconnects` goes
 * up whenever writes may have been lost: with a connection, or because another server now answers.
 */
int eddy__redis_converse(redis_store *store, size_t *home, redis_conversation *talk, void *data);

/* Goes before each command of a conversation that has a key. */
int eddy__redis_ask_if_told(redis_connection *connection);

#endif
