/* Ids: a slot in a table and the slot's generation, so that a stale id never names a newer
 * runnable. */
#ifndef EDDY_LOOP_IDS_H
#define EDDY_LOOP_IDS_H

#include <eddy/lowlevel/runnable.h>

typedef struct id_slot {
  eddy_runnable *runnable; /* NULL if free */
  uint32_t generation;
  uint32_t next_free;
} id_slot;

/* Starts out zeroed. Slot 0 is never used: it stands for none. */
typedef struct id_table {
  id_slot *slots;
  uint32_t used, capacity; /* slots past `used` are uninitialised */
  uint32_t first_free;
  uint32_t listed;           /* free slots from here on may be missing from the free list */
  uint32_t least_generation; /* for such a slot, which may have lost its own */
} id_table;

/* Puts more slots on the empty free list. Returns false without memory. */
bool eddy__ids_refill(id_table *table);

/* Gives back the pages that have only free slots. */
void eddy__ids_trim(id_table *table);

static inline eddy_id id_of(id_table *table, eddy_runnable *runnable) {
  uint32_t index = runnable->slot;
  if (!index) {
    if (!table->first_free && !eddy__ids_refill(table))
      return -ENOMEM;
    index = table->first_free;
    table->first_free = table->slots[index].next_free;
  }
  runnable->slot = index;
  table->slots[index].runnable = runnable;
  return (eddy_id)table->slots[index].generation << 32 | index;
}

static inline eddy_runnable *runnable_of(const id_table *table, eddy_id id) {
  uint32_t index = (uint32_t)id;
  bool current = index < table->used && table->slots[index].generation == id >> 32;
  return current ? table->slots[index].runnable : NULL;
}

static inline void release_id(id_table *table, uint32_t index) {
  id_slot *slot = &table->slots[index];
  slot->runnable = NULL;
  /* A slot that has run out of generations stays empty for good. */
  if (++slot->generation == INT32_MAX)
    return;
  slot->next_free = table->first_free;
  table->first_free = index;
}

#endif
