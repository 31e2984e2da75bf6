/* Shared and state flows.
 *
 * An emitted item is stored once, in an entry. Each collector has an inbox, a channel that carries
 * references to entries, and copies the item out when it gets to it. `readers` counts those
 * references. An entry is freed once it has none and has left the replay list.
 *
 * The inboxes have no bound, so an emit reaches every collector or none. Back-pressure comes from a
 * semaphore instead: an emitter takes a permit, and the entry gives it back when the slowest
 * collector has read it. A state flow takes no permits, since its inboxes keep only the latest
 * entry. */
#include <eddy/hot_flow.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/steps.h>

#include "flow.h"
#include "loop/private.h"

#include <eddy/list.h>
#include <eddy/sync.h>
#include <stdlib.h>

enum { DEFAULT_BUFFER = 64 };

struct eddy_shared {
  size_t references; /* the owner, each flow, and each emitter that waits */
  eddy_loop *loop;
  const eddy_item_type *type;
  eddy_channel_options inbox_options;
  eddy_semaphore *permits; /* a permit for each item that a collector has yet to read */
  eddy_link collectors;
  size_t collector_count;
  eddy_link replay;
  size_t replay_count, replay_limit;
  bool closed;
  eddy_error *error;
};

/* A shared flow that replays one item, and whose collectors keep only the latest. */
struct eddy_state {
  eddy_shared shared;
};

typedef struct {
  eddy_link link; /* in the replay, or in no list */
  eddy_shared *shared;
  eddy_value item;
  size_t readers;
  bool has_permit;
} entry;

typedef struct {
  eddy__sink sink;
  eddy_link link;
  eddy_channel *inbox;
} collector;

/* ---- Entries ---- */

static entry *oldest_entry(const eddy_shared *shared) {
  return EDDY_CONTAINER(shared->replay.next, entry, link);
}

static void entry_free_if_unused(entry *self) {
  if (self->readers)
    return;
  if (self->has_permit)
    eddy_semaphore_release(self->shared->permits);
  self->has_permit = false;
  if (eddy_list_empty(&self->link)) {
    eddy_value_drop(self->item);
    free(self);
  }
}

static void entry_release(void *data) {
  entry *self = data;
  assert(self->readers > 0);
  self->readers--;
  entry_free_if_unused(self);
}

/* A collector whose inbox cannot grow fails, instead of missing the item in silence. */
static void entry_send(entry *self, collector *to) {
  self->readers++;
  if (eddy_channel_try_send(to->inbox, eddy_pointer(self, entry_release)) == -ENOMEM)
    eddy_channel_close(to->inbox, eddy_error_take(-ENOMEM));
}

static void trim_replay(eddy_shared *shared, size_t limit) {
  for (; shared->replay_count > limit; shared->replay_count--) {
    entry *oldest = oldest_entry(shared);
    eddy_list_remove(&oldest->link);
    entry_free_if_unused(oldest);
  }
}

static int check_open(const eddy_shared *shared) {
  EDDY_TRY(eddy__loop_check(EDDY_ALIVE(shared)->loop));
  if (!shared->closed)
    return 0;
  return eddy_rethrow(
      eddy_error_new(-EPIPE, eddy_error_retain(shared->error), "the shared flow is closed"));
}

/* Gives `item` to every collector. Takes over it, and the permit if the caller `has_permit`. */
static int publish(eddy_shared *shared, eddy_value item, bool has_permit) {
  int result = check_open(shared);
  if (result == 0)
    result = eddy__item_check(shared->type, item);
  entry *added = result == 0 ? malloc(sizeof *added) : NULL;
  if (!added) {
    eddy_value_drop(item);
    if (has_permit)
      eddy_semaphore_release(shared->permits);
    return result < 0 ? result : -ENOMEM;
  }
  *added = (entry){.shared = shared, .item = item, .readers = 1, .has_permit = has_permit};
  eddy_list_push(&shared->replay, &added->link);
  shared->replay_count++;
  EDDY_LIST_EACH (link, &shared->collectors)
    entry_send(added, EDDY_CONTAINER(link, collector, link));
  trim_replay(shared, shared->replay_limit);
  entry_release(added);
  return 0;
}

/* ---- Collecting ---- */

static int accept_entry(eddy__sink *sink, eddy_value reference) {
  const entry *next = reference.pointer;
  eddy_value copy = {0};
  int status = eddy__item_copy(next->shared->type, next->item, &copy);
  eddy_value_drop(reference);
  return eddy__push_result(sink->next, status, copy);
}

static int run_shared(const eddy_flow *flow, eddy__sink *out) {
  eddy_shared *shared = flow->owned.pointer;
  collector self = {.sink = {accept_entry, flow, .next = out}};
  EDDY_TRY(eddy_channel_new(&shared->inbox_options, &self.inbox));
  EDDY_LIST_EACH (link, &shared->replay)
    entry_send(EDDY_CONTAINER(link, entry, link), &self);
  if (shared->closed)
    eddy_channel_close(self.inbox, eddy_error_retain(shared->error));
  eddy_list_push(&shared->collectors, &self.link);
  shared->collector_count++;
  int result = eddy__drain(self.inbox, &self.sink);
  shared->collector_count--;
  eddy_list_remove(&self.link);
  eddy_channel_release(self.inbox);
  return result;
}

/* ---- Shared flows ---- */

static void shared_release(void *data) {
  eddy_shared *shared = data;
  if (--shared->references)
    return;
  assert(shared->collector_count == 0);
  trim_replay(shared, 0);
  eddy_semaphore_free(shared->permits);
  eddy_error_release(shared->error);
  free(shared);
}

int eddy_shared_new(const eddy_shared_options *options, eddy_shared **made) {
  eddy_shared_options chosen = options ? *options : (eddy_shared_options){0};
  eddy_shared *shared = malloc(sizeof *shared);
  if (!shared)
    return -ENOMEM;
  *shared = (eddy_shared){.references = 1,
                          .loop = eddy_loop_current(),
                          .type = chosen.type,
                          .inbox_options.capacity = EDDY_UNLIMITED,
                          .replay_limit = chosen.replay};
  eddy_list_init(&shared->collectors);
  eddy_list_init(&shared->replay);
  int result =
      eddy_semaphore_new(chosen.capacity ? chosen.capacity : DEFAULT_BUFFER, &shared->permits);
  if (result < 0)
    free(shared);
  else
    *made = shared;
  return result;
}

void eddy_shared_close(eddy_shared *shared, eddy_error *error) {
  eddy_check_alive(shared);
  if (shared->closed) {
    eddy_error_release(error);
    return;
  }
  shared->closed = true;
  shared->error = error;
  EDDY_LIST_EACH (link, &shared->collectors)
    eddy_channel_close(EDDY_CONTAINER(link, collector, link)->inbox, eddy_error_retain(error));
  /* Each emitter that waits finds the flow closed, and passes this permit on to the next. */
  eddy_semaphore_release(shared->permits);
}

void eddy_shared_free(eddy_shared *shared) {
  if (!shared)
    return;
  eddy_shared_close(shared, NULL);
  shared_release(shared);
}

eddy_flow *eddy_shared_flow(eddy_shared *shared) {
  shared->references++;
  return eddy__flow_source((eddy_flow){run_shared, .owned = eddy_pointer(shared, shared_release)});
}

int eddy_shared_emit(eddy_shared *shared, eddy_value item) {
  if (eddy__loop_check(EDDY_ALIVE(shared)->loop) < 0) {
    eddy_value_drop(item);
    return -EPERM;
  }
  shared->references++;
  int result = eddy_semaphore_acquire(shared->permits);
  if (result == 0)
    result = publish(shared, item, true);
  else
    eddy_value_drop(item);
  shared_release(shared);
  return result;
}

typedef struct {
  eddy_shared *shared;
  eddy_value item;
} emission;

static int64_t emit_steps(void *arguments, eddy_value *result) {
  const emission *call = arguments;
  return eddy_shared_emit(call->shared, call->item);
}

eddy_id eddy_shared_emit_cb(eddy_shared *shared, eddy_value item, eddy_callback *callback,
                            void *data) {
  emission call = {shared, item};
  eddy_id id = eddy_task_submit("emit", emit_steps, &call, sizeof call, callback, data);
  if (id < 0)
    eddy_value_drop(item);
  return id;
}

int eddy_shared_try_emit(eddy_shared *shared, eddy_value item) {
  int result = check_open(shared);
  if (result == 0)
    result = eddy_semaphore_try_acquire(shared->permits);
  if (result == 0)
    return publish(shared, item, true);
  if (result != -EAGAIN)
    eddy_value_drop(item);
  return result;
}

size_t eddy_shared_collectors(const eddy_shared *shared) { return shared->collector_count; }

static int emit_item(eddy_value *item, void *shared) {
  return eddy_shared_emit(shared, eddy_value_take(item));
}

int eddy_flow_to_shared(eddy_flow *flow, eddy_shared *shared) {
  shared->references++;
  eddy_error *failure = eddy__failure_add(NULL, eddy_flow_collect(flow, emit_item, shared));
  eddy_shared_close(shared, eddy_error_retain(failure));
  shared_release(shared);
  return eddy__failure_throw(failure);
}

/* ---- State flows ---- */

int eddy_state_new(eddy_value initial, const eddy_item_type *type, eddy_state **state) {
  eddy_shared *shared;
  int result = eddy_shared_new(&(eddy_shared_options){.replay = 1, .type = type}, &shared);
  if (result < 0) {
    eddy_value_drop(initial);
    return result;
  }
  shared->inbox_options = (eddy_channel_options){.conflate = true};
  result = publish(shared, initial, false);
  if (result < 0)
    eddy_shared_free(shared);
  else
    *state = (eddy_state *)shared;
  return result;
}

void eddy_state_free(eddy_state *state) { eddy_shared_free((eddy_shared *)state); }

/* A slow collector can miss the middle of A, B, A, so setting alone cannot rule out repeats. */
eddy_flow *eddy_state_flow(eddy_state *state) {
  return eddy_flow_distinct_until_changed(eddy_shared_flow(&state->shared), state->shared.type);
}

eddy_value eddy_state_get(const eddy_state *state) {
  return eddy_number(oldest_entry(&state->shared)->item.number);
}

int eddy_state_set(eddy_state *state, eddy_value value) {
  int result = check_open(&state->shared);
  if (result == 0 && !eddy__item_equal(state->shared.type, eddy_state_get(state), value))
    return publish(&state->shared, value, false);
  eddy_value_drop(value);
  return result;
}
