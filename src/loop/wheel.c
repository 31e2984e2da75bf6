#include "loop.h"

/* Levels, by the width of their slots. */
enum { MICROSECONDS_LEVEL = 2, SECONDS_LEVEL = 5 };

static void open_strands(wheel_slot *slot) {
  slot->has_strands = true;
  for (int i = 0; i < WHEEL_STRANDS; i++)
    eddy_list_init(&slot->strands[i]);
}

static inline void add(wheel *wheel, eddy_job *job) {
  eddy_time due = job->due > wheel->base ? job->due : wheel->base;
  unsigned level = (63U - __builtin_clzll((due ^ wheel->base) | 1)) / WHEEL_BITS;
  unsigned index = (due >> level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
  wheel_slot *slot = &wheel->slots[level][index];
  job->wheel_slot = level * WHEEL_SLOTS + index;
  if (!(wheel->marked_slots[level] >> index & 1)) {
    wheel->marked_levels |= 1U << level;
    wheel->marked_slots[level] |= 1ULL << index;
    eddy_list_init(&slot->jobs);
    slot->earliest = slot->latest = due;
    slot->has_strands = false;
  }
  /* Far timers are mostly stopped before they fire, and that is cheaper in one list. */
  if (due < slot->latest && !slot->has_strands && level < SECONDS_LEVEL)
    open_strands(slot);
  slot->latest = due < slot->latest ? EDDY_FOREVER : due;
  slot->earliest = due < slot->earliest ? due : slot->earliest;
  size_t strand = ((uint64_t)due * 0x9e3779b97f4a7c15U >> 32) % WHEEL_STRANDS;
  eddy_list_push(slot->has_strands ? &slot->strands[strand] : &slot->jobs, &job->link);
}

void eddy__wheel_add(wheel *wheel, eddy_job *job) { add(wheel, job); }

static bool is_empty(const wheel_slot *slot) {
  for (int i = 0; slot->has_strands && i < WHEEL_STRANDS; i++)
    if (!eddy_list_empty(&slot->strands[i]))
      return false;
  return eddy_list_empty(&slot->jobs);
}

/* Returns the first slot that holds a timer, or NULL, and unmarks the empty ones before it. */
static wheel_slot *first_slot(wheel *wheel) {
  while (wheel->marked_levels) {
    unsigned level = __builtin_ctz(wheel->marked_levels);
    uint64_t *marked = &wheel->marked_slots[level];
    for (; *marked; *marked &= *marked - 1) {
      wheel_slot *slot = &wheel->slots[level][__builtin_ctzll(*marked)];
      if (!is_empty(slot))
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

/* Returns the first link of a chain that ends in NULL. */
static eddy_link *cut_loose(eddy_link *list) {
  list->previous->next = NULL;
  return list->next;
}

/* Spreads the first slot over the lower levels, which are empty. Ties keep their order. */
static void cascade(wheel *wheel, wheel_slot *slot, unsigned level) {
  eddy_link *strands[WHEEL_STRANDS];
  size_t count = 0;
  for (int i = 0; slot->has_strands && i < WHEEL_STRANDS; i++)
    count += (strands[count] = cut_loose(&slot->strands[i])) != NULL;
  for (eddy_link *link = cut_loose(&slot->jobs), *next; link; link = next) {
    next = link->next;
    add(wheel, EDDY_JOB_OF(link));
  }
  for (size_t i = 0; count; i = i + 1 < count ? i + 1 : 0) {
    eddy_job *job = EDDY_JOB_OF(strands[i]);
    strands[i] = job->link.next ?: strands[--count];
    __builtin_prefetch(strands[i]);
    __builtin_prefetch((char *)strands[i] + offsetof(eddy_job, due));
    /* It runs soon, so fetch what running and closing it will touch. */
    if (level == MICROSECONDS_LEVEL + 1)
      __builtin_prefetch((char *)(job + 1) + 2 * sizeof(void *));
    if (level == MICROSECONDS_LEVEL) {
      __builtin_prefetch(job->member.next, 1);
      __builtin_prefetch(job->member.previous, 1);
      if (job->slot)
        __builtin_prefetch(&eddy__loop->ids.slots[job->slot], 1);
    }
    add(wheel, job);
  }
}

void eddy__wheel_expire(wheel *wheel, eddy_time now, eddy_link *due) {
  for (wheel_slot *slot; (slot = first_slot(wheel)) && slot->earliest <= now;) {
    unsigned level = __builtin_ctz(wheel->marked_levels);
    if (level >= MICROSECONDS_LEVEL && !eddy_list_empty(due))
      return;
    wheel->marked_slots[level] &= wheel->marked_slots[level] - 1;
    wheel->base = slot->earliest;
    if (slot->latest <= now)
      eddy_list_splice(due, &slot->jobs);
    else
      cascade(wheel, slot, level);
  }
}

bool eddy__wheel_any_referenced(const wheel *wheel) {
  for (unsigned level = 0; level < WHEEL_LEVELS; level++)
    for (uint64_t marked = wheel->marked_slots[level]; marked; marked &= marked - 1) {
      const wheel_slot *slot = &wheel->slots[level][__builtin_ctzll(marked)];
      for (int i = 0; slot->has_strands && i < WHEEL_STRANDS; i++)
        if (any_referenced(&slot->strands[i]))
          return true;
      if (any_referenced(&slot->jobs))
        return true;
    }
  return false;
}
