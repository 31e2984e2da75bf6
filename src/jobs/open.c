/* Opening a store, finding its queues, and sending it one request at a time. */
#include "internal.h"

#include <eddy/lowlevel/context.h>
#include <eddy/lowlevel/steps.h>
#include <sys/random.h>

#define DEFAULT_PATIENCE EDDY_SECONDS(30)

void eddy__jobs_release(eddy_jobs_store *const *held) {
  eddy_jobs_store *store = *held;
  if (!store || --store->holds)
    return;
  if (store->type) /* its opening has begun */
    store->type->close(store);
  for (eddy_link *link; (link = eddy_list_pop(&store->queues));)
    free(EDDY_CONTAINER(link, eddy_jobs_queue, link));
  eddy_mutex_free(store->mutex);
  free(store->location);
  free(store->name);
  free(store->self);
  free(store);
}

void eddy_jobs_close(eddy_jobs_store *store) {
  if (store)
    eddy_resource_forget(&store->resource);
  eddy__jobs_release(&store);
}

/* A mistyped URL, or a bare HOST:PORT or list of them, must not become the name of a file, least of
 * all one that holds a password. */
static bool is_url(const char *location) {
  const char *colon = location + strcspn(location, ":/");
  if (*colon != ':')
    return false;
  size_t digits = strspn(colon + 1, "0123456789");
  bool has_port = digits && (!colon[1 + digits] || strchr("/,?", colon[1 + digits]));
  return colon[1] == '/' || has_port || strchr(colon, '@') || !strncasecmp(location, "redis", 5);
}

int eddy__jobs_open(const char *location, const eddy_jobs_store_options *options,
                    eddy_jobs_store **opened) {
  if (!location || !*location)
    return eddy_fail(-EINVAL, "a job store needs a path or a URL");
  const store_type *type = is_url(location) ? &eddy__redis_store : &eddy__sqlite_store;
  eddy_jobs_store *store = calloc(1, type->size);
  if (!store)
    return -ENOMEM;
  store->patience = options && options->patience > 0 ? options->patience : DEFAULT_PATIENCE;
  eddy_list_init(&store->queues);
  HOLD_STORE(store);
  store->location = strdup(location);
  if (!store->location)
    return -ENOMEM;
  EDDY_TRY(eddy_mutex_new(&store->mutex));
  store->type = type;
  EDDY_TRY(EDDY_ONE_AWAIT(type->open(store, options && options->must_exist)));
  *opened = hold_store(store);
  return 0;
}

static void close_resource(eddy_resource *resource) {
  eddy_jobs_close(EDDY_CONTAINER(resource, eddy_jobs_store, resource));
}

int eddy_jobs_open(const char *location, const eddy_jobs_store_options *options,
                   eddy_jobs_store **store) {
  EDDY_TRY(eddy__jobs_open(location, options, store));
  eddy_resource_open(&(*store)->resource, "job store", close_resource);
  return 0;
}

const char *eddy_jobs_store_name(const eddy_jobs_store *store) { return store->name; }

int eddy_jobs_queue_get(eddy_jobs_store *store, const char *name, eddy_jobs_queue **found) {
  size_t size = name ? strlen(name) : 0;
  if (!size || size > EDDY_JOBS_NAME_MAX)
    return eddy_fail(-EINVAL, "a queue's name has 1 to %d bytes", EDDY_JOBS_NAME_MAX);
  EDDY_LIST_EACH (link, &store->queues) {
    *found = EDDY_CONTAINER(link, eddy_jobs_queue, link);
    if (strcmp((*found)->name, name) == 0)
      return 0;
  }
  eddy_jobs_queue *queue = calloc(1, sizeof *queue + size + 1);
  if (!queue)
    return -ENOMEM;
  queue->store = store;
  memcpy(queue->name, name, size + 1);
  eddy_list_init(&queue->additions);
  eddy_list_push(&store->queues, &queue->link);
  *found = queue;
  return 0;
}

const char *eddy_jobs_queue_name(const eddy_jobs_queue *queue) { return queue->name; }

/* policy.c states these. */
static void assert_valid_change(const job_change *change) {
  assert(change->state.stage != STAGE_RUNNING || change->kind == CHANGE_DELETE);
  assert(change->kind != CHANGE_SET_RESULT || (change->result && change->state.has_result));
  assert(change->kind != CHANGE_DROP_RESULT || !change->state.has_result);
}

int eddy__jobs_call(eddy_jobs_queue *queue, jobs_request *request, jobs_reply *reply) {
  assert(queue->store->holds > 0);
  for (size_t i = 0; request->kind == REQUEST_EXCHANGE && i < request->exchange.count; i++)
    assert_valid_change(&request->exchange.changes[i]);
  JOBS_REPLY(unwanted);
  reply = reply ?: &unwanted;
  eddy__reply_clear(reply);
  EDDY_LOCK(queue->store->mutex);
  EDDY_TRY(EDDY_ONE_AWAIT(queue->store->type->call(queue, request, reply)));
  eddy__numbers_note(queue, reply);
  queue->store->away = false;
  return 0;
}

int eddy__jobs_wait_event(eddy_event *event, eddy_time timeout) {
  EDDY_SCOPE(scope, .deadline = eddy_deadline(timeout));
  bool set = eddy_event_wait(event) == 0;
  int result = eddy_scope_join(scope);
  return result < 0 && eddy_cancelled() ? eddy_checkpoint() : set;
}

int eddy__jobs_background(const char *name, eddy_fn *fn, void *data) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  int result = eddy_task_start(NULL, fn, data, &(eddy_task_options){.name = name}, NULL);
  eddy_context_enter(caller);
  return result;
}

int64_t eddy__jobs_random(void) {
  uint64_t bits;
  while (getrandom(&bits, sizeof bits, 0) != sizeof bits)
    continue;
  return (int64_t)(bits >> 16 | 2);
}
