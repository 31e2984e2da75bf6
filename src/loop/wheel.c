#include "loop.h"

/* The first level whose slots are microseconds wide. */
enum { MICROSECONDS_LEVEL = 2 };

void eddy__wheel_add(wheel *wheel, eddy_runnable *runnable) {
  eddy_time due = MAX(runnable->due, wheel->base);
  unsigned level = (63U - __builtin_clzll((due ^ wheel->base) | 1)) / WHEEL_BITS;
  unsigned index = (due >> level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
  wheel_slot *slot = &wheel->slots[level][index];
  runnable->wheel_slot = level * WHEEL_SLOTS + index;
  if (!(wheel->marked_slots[level] >> index & 1)) {
    wheel->marked_levels |= 1U << level;
    wheel->marked_slots[level] |= 1ULL << index;
    eddy_list_init(&slot->runnables);
    slot->earliest = slot->latest = due;
  }
  slot->latest = due < slot->latest ? EDDY_FOREVER : due;
  slot->earliest = MIN(due, slot->earliest);
  eddy_list_push(&slot->runnables, &runnable->link);
}

/* Returns the first slot that holds a timer, or NULL, and unmarks the empty ones before it. */
static wheel_slot *first_slot(wheel *wheel) {
  while (wheel->marked_levels) {
    unsigned level = __builtin_ctz(wheel->marked_levels);
    uint64_t *marked = &wheel->marked_slots[level];
    for (; *marked; *marked &= *marked - 1) {
      wheel_slot *slot = &wheel->slots[level][__builtin_ctzll(*marked)];
      if (!eddy_list_empty(&slot->runnables))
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

/* Spreads the first slot over the lower levels, which are empty. Ties keep their order. */
static void cascade(wheel *wheel, wheel_slot *slot) {
  eddy_link *first = slot->runnables.next;
  slot->runnables.previous->next = NULL;
  for (eddy_link *link = first, *next; link; link = next) {
    next = link->next;
    eddy__wheel_add(wheel, EDDY_RUNNABLE_OF(link));
  }
}

void eddy__wheel_expire(wheel *wheel, eddy_time now, eddy_link *due) {
  for (wheel_slot *slot; (slot = first_slot(wheel)) && slot->earliest <= now;) {
    unsigned level = __builtin_ctz(wheel->marked_levels);
    if (level >= MICROSECONDS_LEVEL && !eddy_list_empty(due))
      return;
    wheel->marked_slots[level] &= wheel->marked_slots[level] - 1;
    assert(slot->earliest >= wheel->base);
    wheel->base = slot->earliest;
    if (slot->latest <= now)
      eddy_list_splice(due, &slot->runnables);
    else
      cascade(wheel, slot);
  }
}

bool eddy__wheel_any_referenced(const wheel *wheel) {
  for (unsigned level = 0; level < WHEEL_LEVELS; level++)
    for (uint64_t marked = wheel->marked_slots[level]; marked; marked &= marked - 1)
      if (any_referenced(&wheel->slots[level][__builtin_ctzll(marked)].runnables))
        return true;
  return false;
}
