#include "loop.h"

void eddy__wheel_add(wheel *wheel, eddy_job *job) {
  eddy_time due = job->due > wheel->base ? job->due : wheel->base;
  unsigned level = (63U - __builtin_clzll((due ^ wheel->base) | 1)) / WHEEL_BITS;
  unsigned index = (due >> level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
  wheel_slot *slot = &wheel->slots[level][index];
  if (!(wheel->marked_slots[level] >> index & 1) || eddy_list_empty(&slot->jobs)) {
    wheel->marked_levels |= 1U << level;
    wheel->marked_slots[level] |= 1ULL << index;
    eddy_list_init(&slot->jobs);
    slot->earliest = slot->latest = due;
  } else {
    slot->earliest = due < slot->earliest ? due : slot->earliest;
    slot->latest = due < slot->latest ? EDDY_FOREVER : due;
  }
  eddy_list_push(&slot->jobs, &job->link);
}

/* Returns the first slot that holds a timer, or NULL, and unmarks the empty ones before it. */
static wheel_slot *first_slot(wheel *wheel) {
  while (wheel->marked_levels) {
    unsigned level = __builtin_ctz(wheel->marked_levels);
    uint64_t *marked = &wheel->marked_slots[level];
    for (; *marked; *marked &= *marked - 1) {
      wheel_slot *slot = &wheel->slots[level][__builtin_ctzll(*marked)];
      if (!eddy_list_empty(&slot->jobs))
        return slot;
    }
    wheel->marked_levels &= ~(1U << level);
  }
  return NULL;
}

eddy_time eddy__wheel_next(wheel *wheel) {
  const wheel_slot *slot = first_slot(wheel);
  return slot ? slot->earliest : EDDY_FOREVER;
}

/* Spreads a slot over the lower levels, which are empty. Ties keep their order. */
static void cascade(wheel *wheel, wheel_slot *slot) {
  enum { SUB_MILLISECOND_LEVEL = 3 };
  bool fires_soon = (slot - wheel->slots[0]) / WHEEL_SLOTS == SUB_MILLISECOND_LEVEL;
  eddy_link *link = slot->jobs.next;
  slot->jobs.previous->next = NULL;
  eddy_list_init(&slot->jobs);
  for (eddy_link *next; link; link = next) {
    next = link->next;
    eddy_job *job = EDDY_JOB_OF(link);
    /* What closing the job will touch can load while this walk waits for its own misses. */
    if (fires_soon) {
      __builtin_prefetch(job->member.next, 1);
      __builtin_prefetch(job->member.previous, 1);
      __builtin_prefetch(&eddy__loop->ids.slots[job->slot], 1);
    }
    eddy__wheel_add(wheel, job);
  }
}

void eddy__wheel_expire(wheel *wheel, eddy_time now, eddy_link *due) {
  for (wheel_slot *slot; (slot = first_slot(wheel)) && slot->earliest <= now;) {
    wheel->base = slot->earliest;
    if (slot->latest <= now)
      eddy_list_splice(due, &slot->jobs);
    else
      cascade(wheel, slot);
  }
}

bool eddy__wheel_any_referenced(const wheel *wheel) {
  for (unsigned level = 0; level < WHEEL_LEVELS; level++)
    for (uint64_t marked = wheel->marked_slots[level]; marked; marked &= marked - 1)
      if (any_referenced(&wheel->slots[level][__builtin_ctzll(marked)].jobs))
        return true;
  return false;
}
