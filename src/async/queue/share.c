/* One result has many owners: the queue and each waiter. A drop is told only the pointer, so the
 * counts are kept in a table, by pointer. Numbers and borrowed pointers never come here. */
#include "internal.h"

#include <eddy/lowlevel/memory.h>

typedef struct {
  eddy_value value;
  size_t owners;
  eddy__stored_key key;
} shared_value;

#define SHARED_SIZE (offsetof(shared_value, key.data) + sizeof(void *))

typedef struct {
  eddy__table table;
  bool loop_is_ending;
} share_state;

/* Other state of the loop may drop its values after this one has finished. */
static void free_when_empty(void *data) {
  share_state *state = data;
  state->loop_is_ending = true;
  if (!state->table.count)
    eddy__table_free(&state->table);
}

static const eddy_loop_state_type state_type = {sizeof(share_state), free_when_empty};

static eddy_key key_of(void *const *pointer) {
  return (eddy_key){(const char *)pointer, sizeof *pointer};
}

static shared_value *find(const eddy__table *table, void *pointer) {
  eddy__stored_key *stored = eddy__table_get(table, key_of(&pointer));
  return stored ? EDDY_CONTAINER(stored, shared_value, key) : NULL;
}

static void drop_share(void *pointer) {
  share_state *state = eddy_loop_state(&state_type);
  shared_value *shared = find(&state->table, pointer);
  if (--shared->owners)
    return;
  eddy_value value = shared->value;
  eddy__table_remove(&state->table, &shared->key);
  eddy_dealloc(shared, SHARED_SIZE);
  if (state->loop_is_ending)
    free_when_empty(state);
  eddy_value_drop(value);
}

static int add(eddy__table *table, eddy_value value) {
  shared_value *shared = eddy_alloc(SHARED_SIZE);
  if (!shared)
    return -ENOMEM;
  eddy_value_park(value);
  shared->value = value;
  shared->owners = 1;
  shared->key.size = sizeof value.pointer;
  memcpy(shared->key.data, &value.pointer, sizeof value.pointer);
  int result =
      eddy__table_insert(table, &shared->key, eddy__table_hash(table, eddy__key_of(&shared->key)));
  if (result < 0)
    eddy_dealloc(shared, SHARED_SIZE);
  return result;
}

int eddy__share(eddy_value *value) {
  if (!value->drop)
    return 0;
  share_state *state = eddy_loop_state(&state_type);
  if (!state)
    return -ENOMEM;
  eddy__table *table = &state->table;
  int result = table->capacity ? 0 : eddy__table_init(table);
  if (result < 0)
    return result;

  shared_value *shared = find(table, value->pointer);
  if (shared) {
    /* A second owner of the same object: it counts references, and one of them is enough. */
    shared->owners++;
    eddy_value_drop(*value);
  } else if (add(table, *value) < 0) {
    return -ENOMEM;
  }
  value->drop = drop_share;
  return 0;
}

eddy_value eddy__share_copy(eddy_value value) {
  if (value.drop) {
    share_state *state = eddy_loop_state(&state_type);
    find(&state->table, value.pointer)->owners++;
  }
  return value;
}
