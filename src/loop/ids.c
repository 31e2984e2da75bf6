#include "loop.h"

#include <stdlib.h>

bool eddy__ids_grow(id_table *table) {
  if (table->capacity > UINT32_MAX / 2)
    return false;
  uint32_t capacity = table->capacity ? table->capacity * 2 : 64;
  id_slot *slots = reallocarray(table->slots, capacity, sizeof *slots);
  if (!slots)
    return false;
  if (!table->slots) {
    slots[table->used++] = (id_slot){0};
    /* Loops start at different generations, so that another loop's id names nothing here. */
    table->first_generation = (uint32_t)((uintptr_t)table * 0x9e3779b97f4a7c15U >> 34);
  }
  table->slots = slots;
  table->capacity = capacity;
  return true;
}

eddy_id eddy_job_id(eddy_job *job) { return id_of(&eddy__loop->ids, job); }

eddy_job *eddy_job_find(eddy_id id) { return eddy__loop ? job_of(&eddy__loop->ids, id) : NULL; }

static int no_such_job(void) { return eddy__loop ? -ENOENT : eddy__no_loop(); }

int eddy_cancel(eddy_id id) {
  eddy_job *job = eddy_job_find(id);
  if (!job)
    return no_such_job();
  eddy_job_cancel(job);
  return 0;
}

static int set_referenced(eddy_id id, bool referenced) {
  eddy_job *job = eddy_job_find(id);
  if (!job)
    return no_such_job();
  eddy_job_set_referenced(job, referenced);
  return 0;
}

int eddy_ref(eddy_id id) { return set_referenced(id, true); }

int eddy_unref(eddy_id id) { return set_referenced(id, false); }
