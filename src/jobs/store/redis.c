/* The Redis store: requests as calls of its scripts, and the list of queues. */
#include "redis_codec.h"

#include "redis_add_script.h"
#include "redis_renew_script.h"
#include "redis_script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define STORE_KEY "eddy:store"
#define QUEUE_FIELD "queue:"

static int load_script(redis_connection *connection, script_kind kind) {
  static const struct {
    const char *flags, *text;
  } scripts[] = {
      [SCRIPT_READS] = {"no-writes", redis_script},
      [SCRIPT_MANAGES] = {"allow-oom", redis_script},
      [SCRIPT_GROWS] = {"", redis_script},
      [SCRIPT_ADDS] = {"", redis_add_script},
      [SCRIPT_RENEWS] = {"allow-oom", redis_renew_script},
  };
  if (*connection->scripts[kind])
    return 0;
  char *source;
  if (asprintf(&source, "#!lua flags=%s\n%s", scripts[kind].flags, scripts[kind].text) < 0)
    return -ENOMEM;
  int result = REDIS(connection, "SCRIPT", "LOAD", source);
  free(source);
  if (result == 0)
    snprintf(connection->scripts[kind], sizeof *connection->scripts, "%s",
             connection->reply->str ?: "");
  return result;
}

static script_kind script_for(const jobs_request *request) {
  if (!request_writes(request->kind))
    return SCRIPT_READS;
  if (request->kind == REQUEST_ADD)
    return SCRIPT_ADDS;
  if (request->kind == REQUEST_RENEW)
    return SCRIPT_RENEWS;
  return request_grows(request) ? SCRIPT_GROWS : SCRIPT_MANAGES;
}

/* True if we must wait until Redis has the request in its log. A renewal that is lost is replaced
 * by the next, but if a claim were lost, the job's result would be refused. */
static bool must_be_logged(const jobs_request *request, const jobs_reply *reply) {
  if (request->kind == REQUEST_EXCHANGE)
    return request->exchange.count || reply->job_count;
  return request_writes(request->kind) && request->kind != REQUEST_RENEW &&
         request->kind != REQUEST_EARLIEST;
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
  EDDY_TRY(eddy__redis_ask_if_told(connection));
  eddy__reply_clear(call->reply);
  redis_sending how = {.ask_ahead = must_be_logged(call->request, call->reply)};
  EDDY_TRY(eddy__redis_send(connection, call->count, call->arguments, call->sizes, how));
  EDDY_TRY(eddy__redis_decode(connection->reply, call->request, call->reply));
  return must_be_logged(call->request, call->reply) ? eddy__redis_confirm(connection) : 0;
}

static int register_queue(redis_connection *connection, void *data) {
  static const char script[] =
      "#!lua flags=allow-oom\n"
      "redis.call('HSETNX', KEYS[1], 'format', 1)\n"
      "return redis.call('HSETNX', KEYS[1], '" QUEUE_FIELD "' .. ARGV[1], '')";
  eddy_jobs_queue *queue = data;
  EDDY_TRY(eddy__redis_ask_if_told(connection));
  EDDY_TRY(REDIS(connection, "EVAL", script, "1", STORE_KEY, queue->name));
  EDDY_TRY(eddy__redis_confirm(connection));
  queue->registered = true;
  queue->registered_at = queue->store->disconnects;
  return 0;
}

static int unregister_queue(redis_connection *connection, void *data) {
  eddy_jobs_queue *queue = data;
  char field[sizeof QUEUE_FIELD + EDDY_JOBS_NAME_MAX];
  snprintf(field, sizeof field, QUEUE_FIELD "%s", queue->name);
  queue->registered = false;
  EDDY_TRY(eddy__redis_ask_if_told(connection));
  return REDIS(connection, "HDEL", STORE_KEY, field);
}

static int send_request(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply) {
  redis_store *store = (redis_store *)queue->store;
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
  int result = eddy__redis_converse(store, &queue->node, run_script, &call);
  free(call.arguments);
  return result;
}

/* A lost connection may have lost the queue's entry in the list too, so it is made again. */
static int keep_registered(eddy_jobs_queue *queue) {
  redis_store *store = (redis_store *)queue->store;
  if (queue->registered && queue->registered_at == store->store.disconnects)
    return 0;
  return eddy__redis_converse(store, &store->list_node, register_queue, queue);
}

/* The list may be on another node of a Cluster, which must not hold up what a worker does. */
static int call(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply) {
  redis_store *store = (redis_store *)queue->store;
  jobs_request_kind kind = request->kind;
  bool may_create =
      kind == REQUEST_ADD || kind == REQUEST_JOIN || kind == REQUEST_PAUSE || kind == REQUEST_LIMIT;
  if (may_create)
    EDDY_TRY(keep_registered(queue));
  EDDY_TRY(send_request(queue, request, reply));
  if (kind == REQUEST_REMOVE)
    return eddy__redis_converse(store, &store->list_node, unregister_queue, queue);
  return may_create ? keep_registered(queue) : 0;
}

typedef struct {
  char key[REDIS_KEY_MAX], after[32];
  eddy_time timeout;
  uint64_t disconnects;
} signal_wait;

/* The signal is a stream of one entry, whose id is the stamp. Reading it wakes every waiter, and
 * misses no change that came before the read. A restart may have taken the stamp back. */
static int read_signal(redis_connection *connection, void *data) {
  signal_wait *wait = data;
  if (wait->disconnects != connection->store->store.disconnects)
    return 1;
  char milliseconds[24];
  snprintf(milliseconds, sizeof milliseconds, "%" PRId64, MAX(wait->timeout / EDDY_MS(1), 1));
  const char *arguments[] = {"XREAD", "BLOCK", milliseconds, "STREAMS", wait->key, wait->after};
  EDDY_TRY(eddy__redis_ask_if_told(connection));
  EDDY_TRY(eddy__redis_send(connection, sizeof arguments / sizeof *arguments, arguments, NULL,
                            (redis_sending){.blocking = wait->timeout}));
  return connection->reply->type != REDIS_REPLY_NIL;
}

static int wait_for_stamp(eddy_jobs_queue *queue, int64_t stamp, eddy_time timeout) {
  signal_wait wait = {.timeout = timeout, .disconnects = queue->store->disconnects};
  eddy__redis_key(queue, "signal", wait.key);
  snprintf(wait.after, sizeof wait.after, "%" PRId64 "-0", stamp);
  return eddy__redis_converse((redis_store *)queue->store, &queue->node, read_signal, &wait);
}

static int read_names(redis_connection *connection, void *data) {
  const size_t prefix = strlen(QUEUE_FIELD);
  EDDY_TRY(eddy__redis_ask_if_told(connection));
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

static int list(eddy_jobs_store *base, bool with_times, jobs_reply *reply) {
  redis_store *store = (redis_store *)base;
  EDDY_TRY(eddy__redis_converse(store, &store->list_node, read_names, reply));
  for (size_t i = 0; with_times && i < reply->name_count; i++) {
    JOBS_REPLY(state);
    eddy_jobs_queue *queue;
    EDDY_TRY(eddy_jobs_queue_get(base, reply->names[i].name.data, &queue));
    EDDY_TRY(call(queue, &(jobs_request){.kind = REQUEST_SUMMARY}, &state));
    reply->names[i].added_at = state.summary.added_at;
  }
  return 0;
}

static int check_format(redis_connection *connection, void *data) {
  EDDY_TRY(eddy__redis_ask_if_told(connection));
  EDDY_TRY(REDIS(connection, "HGET", STORE_KEY, "format"));
  long format = strtol(connection->reply->str ?: "", NULL, 10);
  if (format <= JOBS_FORMAT)
    return 0;
  return eddy_fail(-EPROTO, "%s has format %ld, and this eddy knows only up to %d: upgrade eddy",
                   connection->store->store.name, format, JOBS_FORMAT);
}

static int open_store(eddy_jobs_store *base, bool must_exist) {
  redis_store *store = (redis_store *)base;
  store->client = eddy__jobs_random();
  EDDY_TRY(eddy__redis_open_nodes(store));
  return eddy__redis_converse(store, &store->list_node, check_format, NULL);
}

static void close_store(eddy_jobs_store *base) { eddy__redis_close_nodes((redis_store *)base); }

const store_type eddy__redis_store = {
    sizeof(redis_store), true, open_store, close_store, call, list, NULL, wait_for_stamp,
};
