/* Finding a node that answers.
 *
 * It takes seconds to be sure that a node is silent, and several addresses may lead to the same
 * silent node. So the nodes are not asked strictly in turn: each gets a short head start over the
 * next, and the first to answer wins. */
#include "redis.h"

#include <stdlib.h>

#define HEAD_START EDDY_MS(250)

typedef struct {
  redis_store *store;
  eddy_scope *scope;
  eddy_event *failed;  /* ends a head start early */
  int64_t found;       /* or -1 */
  eddy_error *failure; /* the most telling so far */
} search;

typedef struct {
  search *search;
  size_t node;
} question;

static int ask(redis_store *store, size_t node) {
  redis_connection *connection;
  int result = eddy__redis_take(store, node, &connection);
  if (result == 0) {
    result = store->cluster ? eddy__redis_learn_nodes(connection) : 0;
    eddy__redis_give_back(connection);
  }
  if (result == -ENOTCONN)
    eddy__redis_outdate_connections(store, node);
  if (result == -EREMOTE)
    return eddy_fail(-EIO, "Redis at %s redirected a command that has no key",
                     store->nodes[node].address);
  return result;
}

/* While a store is being opened, a refusal such as a wrong password is what the user must hear.
 * Later, one unfit node must not end the wait for the others. */
static void note_failure(search *self, int result) {
  eddy_error *error = eddy_error_take(result);
  bool opened = self->store->learnt_at != 0;
  if (!self->failure || (opened ? result == -ENOTCONN : result != -ENOTCONN)) {
    eddy_error_release(self->failure);
    self->failure = eddy_error_retain(error);
  }
  eddy_error_release(error);
}

static int ask_in_race(void *data) {
  const question *asked = data;
  search *self = asked->search;
  int result = ask(self->store, asked->node);
  if (result == 0) {
    self->found = (int64_t)asked->node;
    eddy_scope_cancel(self->scope);
  } else {
    note_failure(self, result);
    eddy_event_set(self->failed);
  }
  return 0;
}

static int race(search *self, question *questions, size_t count) {
  const redis_store *store = self->store;
  size_t first = store->search_from;
  EDDY_SCOPE(scope, .name = "search for a Redis node");
  self->scope = scope;
  for (size_t i = 0; i < count; i++) {
    size_t node = (first + i) % count;
    if (node >= store->url_node_count && !store->nodes[node].listed)
      continue;
    questions[i] = (question){self, node};
    eddy_event_reset(self->failed);
    EDDY_TRY(eddy_spawn(scope, ask_in_race, &questions[i]));
    EDDY_TRY(eddy__jobs_wait_event(self->failed, HEAD_START));
  }
  return eddy_scope_join(scope);
}

int64_t eddy__redis_search(redis_store *store) {
  size_t count = store->node_count;
  if (count == 1)
    return ask(store, 0);
  search self = {store, .found = -1};
  question *questions = calloc(count, sizeof *questions);
  int result = questions ? eddy_event_new(&self.failed) : -ENOMEM;
  result = result ?: race(&self, questions, count);
  eddy_event_free(self.failed);
  free(questions);
  if (self.found < 0 && result == 0)
    return eddy_rethrow(self.failure);
  eddy_error_release(self.failure);
  if (self.found < 0)
    return result;
  /* A node that is cut off from the others still answers, with an outdated list. So the next search
   * starts at another. */
  store->search_from = self.found + 1;
  return self.found;
}
