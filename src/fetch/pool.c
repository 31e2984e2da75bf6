/* A loop's connections, by origin, and the requests that wait for one.
 *
 * A request that is safe to repeat takes the connection that was used last, at once. Any other
 * joins its origin's queue, which is served only after the loop has polled: by then we know of a
 * server that has closed its connection meanwhile, so that a POST is not lost on a dead one.
 *
 * If no connection has room, the first in the queue gets a *dial*: a task that makes a new one. If
 * that request leaves, the dial passes to the next in the queue, or else is cancelled. Where HTTP/2
 * is likely, one dial stands for many requests, and the others stay queued. Only a few dials start
 * in each turn, so that a burst of requests to a near server needs few stacks at a time.
 *
 * Invariants:
 * - An origin is freed only by its own runnable, once it has no connections, dials or requests.
 * - `dials` plus `connections` is within the origin's limit. */
#include "connection.h"
#include "dial.h"
#include "idle.h"

#include <eddy/lowlevel/steps.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { DIALS_A_TURN = 128 };
enum {
  HTTP2_USUAL_CAPACITY = 100
}; /* streams that a server is taken to allow, until it has said */

typedef struct {
  void *origins; /* a tree of tsearch() */
  idle_list idle;
} pool;

/* Requests share a connection only if all of this is equal. */
typedef struct {
  struct {
    uintptr_t context, limit, port, protocol, secure, insecure, upgrades;
  } numbers;
  const char *host, *proxy;
} origin_key;

struct origin {
  origin_key key; /* first, for the tree */
  pool *pool;
  fetch_url *url, *proxy;
  eddy_tls_context *context;
  eddy_link available; /* connections with room; the best is last */
  eddy_link queue;
  size_t connections, dials, queued;
  uint32_t likely_capacity; /* of a new connection */
  eddy_runnable runnable;   /* open while it is scheduled or running */
  bool polled;              /* the loop has polled since that was opened */
  char proxy_text[];
};

typedef struct dial {
  origin *origin;
  transfer *request; /* NULL once it is withdrawn */
  eddy_id id;
  /* Its task's own. A loop that ends closes its resources without waiting for background work, so
   * it must not know of a stream that the task is still using. */
  eddy_context context;
  eddy_link resources;
} dial;

static int compare_keys(const void *first, const void *second) {
  const origin_key *a = first, *b = second;
  return memcmp(&a->numbers, &b->numbers, sizeof a->numbers)
             ?: strcmp(a->host, b->host)
             ?: strcmp(a->proxy, b->proxy);
}

static void free_origin(origin *self) {
  free(self->url);
  free(self->proxy);
  eddy_tls_context_release(self->context);
  free(self);
}

static int add_origin(pool *all, const origin_key *key, const fetch_request *request,
                      origin **made) {
  size_t proxy_size = strlen(key->proxy) + 1;
  origin *self = calloc(1, sizeof *self + proxy_size);
  if (!self)
    return -ENOMEM;
  int status = eddy__url_parse(request->url->text, NULL, &self->url)
                   ?: eddy__url_parse_proxy(request->proxy, &self->proxy);
  if (status == 0) {
    self->key = *key;
    self->key.host = self->url->host;
    self->key.proxy = memcpy(self->proxy_text, key->proxy, proxy_size);
    status = tsearch(self, &all->origins, compare_keys) ? 0 : -ENOMEM;
  }
  if (status < 0) {
    free_origin(self);
    return status;
  }
  self->pool = all;
  self->context = eddy_tls_context_retain(request->context);
  self->likely_capacity = key->numbers.protocol == EDDY_FETCH_HTTP1 ? 1 : HTTP2_USUAL_CAPACITY;
  eddy_list_init(&self->available);
  eddy_list_init(&self->queue);
  *made = self;
  return 0;
}

static void finish_pool(void *state) {
  pool *self = state;
  assert(!self->origins);
  eddy__idle_finish(&self->idle);
}

static int find_origin(const fetch_request *request, origin **found) {
  static const eddy_loop_state_type type = {sizeof(pool), finish_pool};
  pool *all = eddy_loop_state(&type);
  if (!all)
    return -ENOMEM;
  const fetch_url *url = request->url;
  bool negotiates_without_tls = request->protocol == EDDY_FETCH_HTTP2 && !url->secure;
  origin_key key = {
      .numbers = {.context = (uintptr_t)request->context,
                  .limit = request->max_connections ?: SIZE_MAX,
                  .port = url->port,
                  .protocol = negotiates_without_tls ? EDDY_FETCH_HTTP1 : request->protocol,
                  .secure = url->secure,
                  .insecure = request->insecure,
                  .upgrades = request->upgrades},
      .host = url->host,
      .proxy = request->proxy ?: "",
  };
  origin **node = tfind(&key, &all->origins, compare_keys);
  if (!node)
    return add_origin(all, &key, request, found);
  *found = *node;
  return 0;
}

static int run_origin(eddy_runnable *runnable);

static void serve_soon(origin *self) {
  static const eddy_runnable_type type = {.name = "fetch queue", .run = run_origin};
  if (self->runnable.context)
    return;
  eddy_runnable_open(&self->runnable, &type, eddy_context_background());
  self->runnable.internal = true;
  self->polled = false;
  eddy_runnable_schedule(&self->runnable, EDDY_PHASE_IDLE);
}

static transfer *first_queued(const origin *self) {
  return self->queued ? EDDY_CONTAINER(self->queue.next, transfer, link) : NULL;
}

static void dequeue(origin *self, transfer *request) {
  eddy_list_remove(&request->link);
  self->queued--;
}

static void start_on(connection *chosen, transfer *request) {
  assert(chosen->load < chosen->capacity);
  request->origin = NULL;
  request->connection = chosen;
  eddy__transfer_begin(request);
  chosen->type->start(chosen, request);
}

static dial_request dial_request_of(const origin *self) {
  static const char *const offers[] = {
      [EDDY_FETCH_HTTP1] = "http/1.1",
      [EDDY_FETCH_HTTP2] = "h2,http/1.1",
      [EDDY_FETCH_HTTP2_ONLY] = "h2",
  };
  bool insecure = self->key.numbers.insecure;
  return (dial_request){
      .url = self->url,
      .proxy = self->proxy,
      .tls = {.context = self->context,
              .protocols = offers[self->key.numbers.protocol],
              .verify = insecure ? EDDY_TLS_INSECURE_REPORT_ONLY : EDDY_TLS_VERIFY_DEFAULT},
      .tunnel = self->key.numbers.upgrades || self->key.numbers.protocol == EDDY_FETCH_HTTP2_ONLY,
  };
}

static int64_t dial_steps(void *request, eddy_value *result) {
  eddy_stream *stream;
  EDDY_TRY(eddy__dial(request, &stream));
  *result = eddy_stream_value(stream);
  return 0;
}

static bool speaks_http2(const origin *self, const eddy_stream *stream) {
  eddy_tls_session session;
  if (!self->url->secure)
    return self->key.numbers.protocol == EDDY_FETCH_HTTP2_ONLY;
  return eddy_tls_describe(stream, &session) == 0 && session.protocol &&
         strcmp(session.protocol, "h2") == 0;
}

/* Takes over `stream`. */
static int add_connection(origin *self, eddy_stream *stream, connection **made) {
  bool http2 = speaks_http2(self, stream);
  if (!http2 && self->key.numbers.protocol == EDDY_FETCH_HTTP2_ONLY) {
    eddy_stream_release(stream);
    return eddy_fail(-EPROTO, "fetch: the server does not speak HTTP/2");
  }
  EDDY_TRY(eddy__connection_new(http2 ? &eddy__http2 : &eddy__http1, stream, self->likely_capacity,
                                made));
  dial_request request = dial_request_of(self);
  (*made)->origin = self;
  (*made)->forwarder = eddy__dial_forwards(&request) ? self->proxy : NULL;
  self->connections++;
  eddy__idle_add(&self->pool->idle);
  return 0;
}

/* Those that counted on the dial fail with it. Or each would wait for its own dial in turn. */
static void fail_dial(origin *self, transfer *request, int status) {
  eddy_error *error = eddy_error_take(status);
  size_t sharers = status == -ECANCELED ? 0 : self->likely_capacity - 1;
  eddy__transfer_end(request, eddy_rethrow(eddy_error_retain(error)));
  for (; sharers > 0 && self->queued > 0; sharers--)
    eddy__transfer_end(first_queued(self), eddy_rethrow(eddy_error_retain(error)));
  eddy_error_release(error);
}

static int on_dialed(int error, eddy_value stream, void *data) {
  origin *self = ((dial *)data)->origin;
  transfer *request = ((dial *)data)->request;
  self->dials--;
  serve_soon(self);
  if (request) {
    request->dial = NULL;
    request->origin = NULL;
  }
  eddy_context *own = eddy_context_enter(eddy_context_background());
  eddy_value_unpark(stream); /* from the dial's resources to the loop's */
  connection *made = NULL;
  int status = error ?: add_connection(self, stream.pointer, &made);
  if (made && request)
    start_on(made, request);
  else if (made)
    eddy__pool_update(made);
  else if (request)
    fail_dial(self, request, status);
  eddy_context_enter(own);
  return 0;
}

static void assign_dial(dial *self, transfer *request) {
  dequeue(self->origin, request);
  request->dial = self;
  self->request = request;
}

static void free_dial(eddy_context *context) {
  eddy_context_close(context);
  eddy_dealloc(EDDY_CONTAINER(context, dial, context), sizeof(dial));
}

/* From here on `self` frees itself: after the task's callback, or at once on failure. */
static eddy_id start_task(dial *self) {
  static const eddy_context_type type = {.name = "fetch", .drained = free_dial};
  dial_request arguments = dial_request_of(self->origin);
  eddy_list_init(&self->resources);
  eddy_context_open(&self->context, &type, eddy_context_background(),
                    (eddy_context_options){.resources = &self->resources});
  eddy_context *caller = eddy_context_enter(&self->context);
  eddy_id id = self->id =
      eddy_task_submit("connect", dial_steps, &arguments, sizeof arguments, on_dialed, self);
  eddy_context_enter(caller);
  eddy_context_release(&self->context);
  return id;
}

static void start_dial(origin *self, transfer *request) {
  dial *made = eddy_alloc(sizeof *made);
  if (made)
    *made = (dial){.origin = self};
  eddy_id id = made ? start_task(made) : -ENOMEM;
  if (id < 0) {
    eddy__transfer_end(request, (int)id);
    return;
  }
  assign_dial(made, request);
  self->dials++;
}

static connection *best_available(const origin *self) {
  if (eddy_list_empty(&self->available))
    return NULL;
  return EDDY_CONTAINER(self->available.previous, connection, available_link);
}

/* A kept HTTP/1.1 connection may turn out to be dead, and a stream cannot be sent again. */
static bool suits(const connection *kept, const transfer *request) {
  return kept->type == &eddy__http2 || !(request->needs_new_connection || request->request.streams);
}

/* Returns true if it has left work for the next turn. */
static bool serve_queue(origin *self) {
  size_t started = 0;
  for (transfer *request; (request = first_queued(self));) {
    connection *kept = best_available(self);
    bool at_limit = self->connections + self->dials >= self->key.numbers.limit;
    if (kept && suits(kept, request)) {
      dequeue(self, request);
      start_on(kept, request);
    } else if (kept && at_limit) {
      eddy__connection_close(kept, false);
    } else if (at_limit || self->queued <= self->dials * (self->likely_capacity - 1)) {
      return false;
    } else if (started++ == DIALS_A_TURN) {
      return true;
    } else {
      start_dial(self, request);
    }
  }
  return false;
}

static int run_origin(eddy_runnable *runnable) {
  origin *self = EDDY_CONTAINER(runnable, origin, runnable);
  if (!self->polled) {
    self->polled = true;
    eddy_runnable_schedule(runnable, EDDY_PHASE_IMMEDIATES);
    return 0;
  }
  bool unfinished = serve_queue(self);
  eddy_runnable_close(runnable);
  if (unfinished) {
    serve_soon(self);
  } else if (self->connections + self->dials + self->queued == 0) {
    tdelete(self, &self->pool->origins, compare_keys);
    free_origin(self);
  }
  return 0;
}

/* Input that an idle HTTP/1.1 connection has yet to look at would pass for the next answer. */
static bool has_stray_input(const connection *kept) {
  return kept->type == &eddy__http1 && eddy_stream_unread(kept->stream).size > 0;
}

int eddy__pool_submit(transfer *request) {
  assert(!request->origin && !request->connection);
  origin *self;
  EDDY_TRY(find_origin(&request->request, &self));
  connection *kept = self->queued == 0 ? best_available(self) : NULL;
  if (kept && suits(kept, request) && eddy__request_is_repeatable(&request->request) &&
      !has_stray_input(kept)) {
    start_on(kept, request);
    return 0;
  }
  request->origin = self;
  eddy_list_push(&self->queue, &request->link);
  self->queued++;
  serve_soon(self);
  return 0;
}

void eddy__pool_withdraw(transfer *request) {
  if (!request->dial) {
    dequeue(request->origin, request);
  } else if (request->origin->queued > 0) {
    assign_dial(request->dial, first_queued(request->origin));
  } else {
    request->dial->request = NULL;
    eddy_cancel(request->dial->id);
  }
  request->dial = NULL;
  request->origin = NULL;
}

void eddy__pool_update(connection *self) {
  origin *home = self->origin;
  if (self->capacity > 0)
    home->likely_capacity = self->capacity;
  if (self->load >= self->capacity)
    eddy_list_remove(&self->available_link);
  else if (eddy_list_empty(&self->available_link))
    eddy_list_push(&home->available, &self->available_link);
  if (home->queued > 0)
    serve_soon(home);
  eddy__idle_update(&home->pool->idle, self);
}

void eddy__pool_remove(connection *self) {
  origin *home = self->origin;
  self->origin = NULL;
  eddy_list_remove(&self->available_link);
  eddy__idle_remove(&home->pool->idle, self);
  home->connections--;
  if (home->queued > 0 || home->connections == 0)
    serve_soon(home);
}
