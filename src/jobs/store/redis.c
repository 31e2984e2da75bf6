/* The Redis store: finding the node that has a key, and trying again until it answers. */
#include "redis.h"

#include "redis_add_script.h"
#include "redis_script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FORMAT 1
#define STORE_KEY "eddy:store"
#define QUEUE_FIELD "queue:"
#define LONGEST_PAUSE EDDY_MS(200)

enum { MOST_REDIRECTS = 5 };

/* Commands on one connection. It may be run again, there or on another node. */
typedef int conversation(redis_connection *connection, void *data);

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

static int try_once(redis_store *store, route *route, conversation *talk, void *data) {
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
static int converse(redis_store *store, size_t *home, conversation *talk, void *data) {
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

static int ask_if_told(redis_connection *connection) {
  return connection->asking ? REDIS(connection, "ASKING") : 0;
}

static int load_script(redis_connection *connection, script_kind kind) {
  static const char *const flags[] = {"no-writes", "allow-oom", "", ""};
  if (*connection->scripts[kind])
    return 0;
  const char *script = kind == SCRIPT_ADDS ? redis_add_script : redis_script;
  char *source;
  if (asprintf(&source, "#!lua flags=%s\n%s", flags[kind], script) < 0)
    return -ENOMEM;
  int result = REDIS(connection, "SCRIPT", "LOAD", source);
  free(source);
  if (result == 0)
    snprintf(connection->scripts[kind], sizeof *connection->scripts, "%s",
             connection->reply->str ?: "");
  return result;
}

/* At its memory limit a server still renews leases, takes jobs back, and deletes them. */
static script_kind script_for(const jobs_request *request) {
  if (!request_writes(request->kind))
    return SCRIPT_READS;
  if (request->kind != REQUEST_EXCHANGE || !request->exchange.worker)
    return request->kind == REQUEST_ADD ? SCRIPT_ADDS : SCRIPT_MANAGES;
  bool grows = request->exchange.wanted > 0;
  for (size_t i = 0; i < request->exchange.count; i++)
    grows |= request->exchange.changes[i].kind == CHANGE_SET_RESULT;
  return grows ? SCRIPT_GROWS : SCRIPT_MANAGES;
}

/* A lost renewal is made good by the next. A lost claim would void the job's result. */
static bool must_be_logged(const jobs_request *request, const jobs_reply *reply) {
  if (request->kind == REQUEST_EXCHANGE)
    return request->exchange.count || reply->job_count;
  return request_writes(request->kind) && request->kind != REQUEST_RENEW;
}

typedef struct {
  jobs_request *request;
  jobs_reply *reply;
  int count;
  const char **arguments;
  size_t *sizes;
} script_call;

static int run_script(redis_connection *connection, void *data) {
  script_call *call = data;
  script_kind kind = script_for(call->request);
  EDDY_TRY(load_script(connection, kind));
  call->arguments[1] = connection->scripts[kind];
  call->sizes[1] = strlen(connection->scripts[kind]);
  EDDY_TRY(ask_if_told(connection));
  eddy__reply_clear(call->reply);
  redis_sending how = {.ask_ahead = must_be_logged(call->request, call->reply)};
  EDDY_TRY(eddy__redis_send(connection, call->count, call->arguments, call->sizes, how));
  EDDY_TRY(eddy__redis_decode(connection->reply, call->request, call->reply));
  return must_be_logged(call->request, call->reply) ? eddy__redis_confirm(connection) : 0;
}

static int register_queue(redis_connection *connection, void *data) {
  static const char script[] =
      "#!lua flags=allow-oom\n"
      "redis.call('HSETNX', KEYS[1], 'format', " EDDY_QUOTE(
          FORMAT) ")\n"
                  "return redis.call('HSETNX', KEYS[1], '" QUEUE_FIELD "' .. ARGV[1], '')";
  eddy_jobs_queue *queue = data;
  EDDY_TRY(ask_if_told(connection));
  EDDY_TRY(REDIS(connection, "EVAL", script, "1", STORE_KEY, queue->name));
  EDDY_TRY(eddy__redis_confirm(connection));
  queue->registered = true;
  return 0;
}

static int call(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply) {
  redis_store *store = (redis_store *)queue->store;
  if (request_writes(request->kind) && !queue->registered)
    EDDY_TRY(converse(store, &store->list_node, register_queue, queue));
  redis_command command __attribute__((cleanup(eddy__redis_command_free))) = {0};
  EDDY_TRY(eddy__redis_encode(queue, request, &command));
  script_call call = {request, reply, (int)(command.sizes.size / sizeof(size_t)),
                      .sizes = (size_t *)command.sizes.bytes};
  call.arguments = calloc(call.count, sizeof *call.arguments);
  if (!call.arguments)
    return -ENOMEM;
  const char *next = command.bytes.bytes;
  for (int i = 0; i < call.count; next += call.sizes[i++])
    call.arguments[i] = next;
  int result = converse(store, &queue->node, run_script, &call);
  free(call.arguments);
  return result;
}

typedef struct {
  char key[REDIS_KEY_MAX], after[32];
  eddy_time timeout;
  uint64_t breaks;
} signal_wait;

/* The signal is a stream of one entry, whose id is the stamp. Reading it wakes every waiter, and
 * misses no change that came before the read. A restart may have taken the stamp back. */
static int read_signal(redis_connection *connection, void *data) {
  signal_wait *wait = data;
  if (wait->breaks != connection->store->store.breaks)
    return 1;
  char milliseconds[24];
  snprintf(milliseconds, sizeof milliseconds, "%" PRId64, MAX(wait->timeout / EDDY_MS(1), 1));
  const char *arguments[] = {"XREAD", "BLOCK", milliseconds, "STREAMS", wait->key, wait->after};
  EDDY_TRY(ask_if_told(connection));
  EDDY_TRY(eddy__redis_send(connection, sizeof arguments / sizeof *arguments, arguments, NULL,
                            (redis_sending){.blocking = wait->timeout}));
  return connection->reply->type != REDIS_REPLY_NIL;
}

static int wait_for_stamp(eddy_jobs_queue *queue, int64_t stamp, eddy_time timeout) {
  signal_wait wait = {.timeout = timeout, .breaks = queue->store->breaks};
  eddy__redis_key(queue, "signal", wait.key);
  snprintf(wait.after, sizeof wait.after, "%" PRId64 "-0", stamp);
  return converse((redis_store *)queue->store, &queue->node, read_signal, &wait);
}

static int read_names(redis_connection *connection, void *data) {
  const size_t prefix = strlen(QUEUE_FIELD);
  EDDY_TRY(ask_if_told(connection));
  EDDY_TRY(REDIS(connection, "HKEYS", STORE_KEY));
  for (size_t i = 0; i < connection->reply->elements; i++) {
    const redisReply *field = connection->reply->element[i];
    size_t size = field->str ? strlen(field->str) : 0;
    if (size <= prefix || size > prefix + EDDY_JOBS_NAME_MAX ||
        strncmp(field->str, QUEUE_FIELD, prefix) != 0)
      continue;
    queue_name *name = eddy__reply_add_name(data);
    if (!name)
      return -ENOMEM;
    name->name = (eddy_bytes){field->str + prefix, size - prefix};
    EDDY_TRY(eddy__reply_keep(data, &name->name));
  }
  return 0;
}

static int list(eddy_jobs_store *base, jobs_reply *reply) {
  redis_store *store = (redis_store *)base;
  EDDY_TRY(converse(store, &store->list_node, read_names, reply));
  for (size_t i = 0; i < reply->name_count; i++) {
    JOBS_REPLY(state);
    eddy_jobs_queue *queue;
    EDDY_TRY(eddy_jobs_queue_get(base, reply->names[i].name.data, &queue));
    EDDY_TRY(call(queue, &(jobs_request){.kind = REQUEST_SUMMARY}, &state));
    reply->names[i].added_at = state.summary.added_at;
  }
  return 0;
}

static int check_format(redis_connection *connection, void *data) {
  EDDY_TRY(ask_if_told(connection));
  EDDY_TRY(REDIS(connection, "HGET", STORE_KEY, "format"));
  long format = strtol(connection->reply->str ?: "", NULL, 10);
  if (format <= FORMAT)
    return 0;
  return eddy_fail(-EPROTO, "%s has format %ld, and this eddy knows only up to %d: upgrade eddy",
                   connection->store->store.name, format, FORMAT);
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

static int open_store(eddy_jobs_store *base, bool must_exist) {
  redis_store *store = (redis_store *)base;
  eddy_list_init(&store->idle);
  eddy_list_init(&store->streams);
  store->client = eddy__jobs_random();
  EDDY_TRY(eddy__redis_parse_url(base, &store->url));
  const char *address = store->url.address;
  EDDY_TRY(find_node(store, address, (eddy_bytes){0}, strtol(strrchr(address, ':') + 1, NULL, 10)));
  eddy_tls_context_options tls = {.certificate.file = store->url.cert,
                                  .key.file = store->url.key,
                                  .authorities.file = store->url.ca};
  if (store->url.tls)
    EDDY_TRY(eddy_tls_context_new(&tls, &store->tls));
  EDDY_TRY(converse(store, &store->list_node, learn_nodes, NULL));
  return converse(store, &store->list_node, check_format, NULL);
}

static void close_store(eddy_jobs_store *base) {
  redis_store *store = (redis_store *)base;
  for (eddy_link *link; (link = eddy_list_pop(&store->idle));)
    eddy__redis_disconnect(EDDY_CONTAINER(link, redis_connection, link));
  for (size_t i = 0; i < store->node_count; i++)
    free(store->nodes[i]);
  free(store->nodes);
  eddy_tls_context_release(store->tls);
  free(store->url.text);
  free(store->url.address);
}

const store_type eddy__redis_store = {
    sizeof(redis_store), open_store, close_store, call, list, wait_for_stamp,
};
