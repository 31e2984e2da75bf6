/* Ids: a slot in a table and the slot's generation, so that a stale id never names a newer job. */
#ifndef EDDY_LOOP_IDS_H
#define EDDY_LOOP_IDS_H

#include <eddy/job.h>

typedef struct id_slot {
  eddy_job *job; /* NULL if free */
  uint32_t generation;
  uint32_t next_free;
} id_slot;

/* Starts out zeroed. Slot 0 is never used: it stands for none. */
typedef struct id_table {
  id_slot *slots;
  uint32_t used, capacity;
  uint32_t first_free;
  uint32_t first_generation;
} id_table;

bool eddy__ids_grow(id_table *table);

static inline eddy_id id_of(id_table *table, eddy_job *job) {
  uint32_t index = job->slot;
  if (!index && table->first_free) {
    index = table->first_free;
    table->first_free = table->slots[index].next_free;
  } else if (!index) {
    if (table->used == table->capacity && !eddy__ids_grow(table))
      return -ENOMEM;
    index = table->used++;
    table->slots[index].generation = table->first_generation;
  }
  job->slot = index;
  table->slots[index].job = job;
  return (eddy_id)table->slots[index].generation << 32 | index;
}

static inline eddy_job *job_of(const id_table *table, eddy_id id) {
  uint32_t index = (uint32_t)id;
  bool current = index < table->used && table->slots[index].generation == id >> 32;
  return current ? table->slots[index].job : NULL;
}

static inline void retire_id(id_table *table, uint32_t index) {
  id_slot *slot = &table->slots[index];
  slot->job = NULL;
  /* A slot that has run out of generations stays empty for good. */
  if (++slot->generation == INT32_MAX)
    return;
  slot->next_free = table->first_free;
  table->first_free = index;
}

#endif
