#include "loop.h"
#include "sys/pages.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 64, WORTH_TRIMMING = 16 << 10 }; /* slots */

static bool add_batch(id_table *table) {
  if (table->used == table->capacity) {
    if (table->capacity > UINT32_MAX / 2)
      return false;
    uint32_t capacity = table->capacity ? table->capacity * 2 : BATCH;
    id_slot *slots = reallocarray(table->slots, capacity, sizeof *slots);
    if (!slots)
      return false;
    /* Loops start at different generations, so that another loop's id names nothing here. */
    if (!table->slots)
      table->least_generation = (uint32_t)((uintptr_t)table * 0x9e3779b97f4a7c15U >> 34);
    table->slots = slots;
    table->capacity = capacity;
  }
  memset(table->slots + table->used, 0, BATCH * sizeof(id_slot));
  table->used += BATCH;
  return true;
}

bool eddy__ids_refill(id_table *table) {
  uint32_t first_free = 0;
  for (; !first_free; table->listed += BATCH) {
    if (table->listed == table->used && !add_batch(table))
      return false;
    uint32_t lowest = MAX(table->listed, 1U), least_generation = table->least_generation;
    for (uint32_t index = table->listed + BATCH - 1; index >= lowest; index--) {
      id_slot *slot = &table->slots[index];
      if (slot->runnable || slot->generation == INT32_MAX)
        continue;
      slot->generation = MAX(slot->generation, least_generation);
      slot->next_free = first_free;
      first_free = index;
    }
  }
  table->first_free = first_free;
  return true;
}

/* A slot that loses its page loses its generation, so all must then start above that one. A slot
 * that was used very often keeps its page: it would leave the others too few generations. */
void eddy__ids_trim(id_table *table) {
  enum { MOST_SKIPPED = 1 << 16, LAST_START = 3 << 29 };
  if (table->used < WORTH_TRIMMING || table->least_generation > LAST_START)
    return;
  uint32_t too_old = table->least_generation + MOST_SKIPPED;
  for (uint32_t start = 0, end; start < table->used; start = end + 1) {
    for (end = start; end < table->used; end++) {
      const id_slot *slot = &table->slots[end];
      if (slot->runnable || slot->generation > too_old)
        break;
      table->least_generation = MAX(table->least_generation, slot->generation);
    }
    eddy__sys_pages_discard(table->slots + start, (end - start) * sizeof(id_slot));
  }
  table->first_free = table->listed = 0;
}

eddy_id eddy_runnable_id(eddy_runnable *runnable) { return id_of(&eddy__loop->ids, runnable); }

eddy_runnable *eddy_runnable_find(eddy_id id) {
  return eddy__loop ? runnable_of(&eddy__loop->ids, id) : NULL;
}

static int no_such_runnable(void) { return eddy__loop ? -ENOENT : eddy__no_loop(); }

int eddy_cancel(eddy_id id) {
  eddy_runnable *runnable = eddy_runnable_find(id);
  if (!runnable)
    return no_such_runnable();
  eddy_runnable_cancel(runnable);
  return 0;
}

static int set_referenced(eddy_id id, bool referenced) {
  eddy_runnable *runnable = eddy_runnable_find(id);
  if (!runnable)
    return no_such_runnable();
  eddy_runnable_set_referenced(runnable, referenced);
  return 0;
}

int eddy_ref(eddy_id id) { return set_referenced(id, true); }

int eddy_unref(eddy_id id) { return set_referenced(id, false); }
