/* Reference counts for results, which have many owners: the queue and each waiter. A value's drop
 * function gets only the pointer, so the counts are kept in a table, by pointer. Numbers and
 * borrowed pointers never come here. */
#include "internal.h"

#include <eddy/lowlevel/memory.h>

typedef struct {
  eddy_value value;
  size_t owners;
  eddy__stored_key key;
} counted_result;

#define COUNTED_SIZE (offsetof(counted_result, key.data) + sizeof(void *))

typedef struct {
  eddy__table table;
  bool loop_is_ending;
} count_table;

/* Other state of the loop may drop its values after this one has finished. */
static void free_when_empty(void *data) {
  count_table *state = data;
  state->loop_is_ending = true;
  if (!state->table.count)
    eddy__table_free(&state->table);
}

static const eddy_loop_state_type state_type = {sizeof(count_table), free_when_empty};

static eddy_key key_of(void *const *pointer) {
  return (eddy_key){(const char *)pointer, sizeof *pointer};
}

static counted_result *find(const eddy__table *table, void *pointer) {
  eddy__stored_key *stored = eddy__table_get(table, key_of(&pointer));
  return stored ? EDDY_CONTAINER(stored, counted_result, key) : NULL;
}

static void release_result(void *pointer) {
  count_table *state = eddy_loop_state(&state_type);
  counted_result *counted = find(&state->table, pointer);
  if (--counted->owners)
    return;
  eddy_value value = counted->value;
  eddy__table_remove(&state->table, &counted->key);
  eddy_dealloc(counted, COUNTED_SIZE);
  if (state->loop_is_ending)
    free_when_empty(state);
  eddy_value_drop(value);
}

static int add(eddy__table *table, eddy_value value) {
  counted_result *counted = eddy_alloc(COUNTED_SIZE);
  if (!counted)
    return -ENOMEM;
  eddy_value_park(value);
  counted->value = value;
  counted->owners = 1;
  counted->key.size = sizeof value.pointer;
  memcpy(counted->key.data, &value.pointer, sizeof value.pointer);
  int result = eddy__table_insert(table, &counted->key,
                                  eddy__table_hash(table, eddy__key_of(&counted->key)));
  if (result < 0)
    eddy_dealloc(counted, COUNTED_SIZE);
  return result;
}

int eddy__result_make_counted(eddy_value *value) {
  if (!value->drop)
    return 0;
  count_table *state = eddy_loop_state(&state_type);
  if (!state)
    return -ENOMEM;
  eddy__table *table = &state->table;
  int result = table->capacity ? 0 : eddy__table_init(table);
  if (result < 0)
    return result;

  counted_result *counted = find(table, value->pointer);
  if (counted) {
    /* Another entry gave the same object, so the object has a count of its own. One of its
     * references is enough for all the owners here. */
    counted->owners++;
    eddy_value_drop(*value);
  } else if (add(table, *value) < 0) {
    return -ENOMEM;
  }
  value->drop = release_result;
  return 0;
}

eddy_value eddy__result_retain(eddy_value value) {
  if (value.drop) {
    count_table *state = eddy_loop_state(&state_type);
    find(&state->table, value.pointer)->owners++;
  }
  return value;
}
