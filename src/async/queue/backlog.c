/* The order in which entries start: by priority, and then by arrival. */
#include "internal.h"

#include <stdlib.h>

/* Each level of the heap costs a cache miss or two, so it is wider than binary. */
enum { CHILDREN = 4 };

enum { KEPT_CAPACITY = 4 << 10 };

typedef struct ranked_entry {
  int priority;
  uint64_t arrival;
  queue_entry *entry;
} ranked_entry;

static bool precedes(const ranked_entry *a, const ranked_entry *b) {
  return a->priority != b->priority ? a->priority > b->priority : a->arrival < b->arrival;
}

static void put(queue_backlog *backlog, size_t index, ranked_entry ranked) {
  backlog->heap[index] = ranked;
  ranked.entry->heap_index = index;
}

static size_t parent_of(size_t index) { return (index - 1) / CHILDREN; }

/* Returns the child of `index` that starts first, or 0 if it has none. */
static size_t best_child(const queue_backlog *backlog, size_t index) {
  size_t first = index * CHILDREN + 1, best = 0;
  for (size_t child = first; child < first + CHILDREN && child < backlog->heap_count; child++)
    if (!best || precedes(&backlog->heap[child], &backlog->heap[best]))
      best = child;
  return best;
}

/* Fills the hole at `index` with `ranked`, after moving the hole to where that belongs. */
static void sift(queue_backlog *backlog, size_t index, ranked_entry ranked) {
  const ranked_entry *heap = backlog->heap;
  for (; index && precedes(&ranked, &heap[parent_of(index)]); index = parent_of(index))
    put(backlog, index, heap[parent_of(index)]);
  for (size_t child; (child = best_child(backlog, index)) && precedes(&heap[child], &ranked);
       index = child)
    put(backlog, index, heap[child]);
  put(backlog, index, ranked);
}

static int resize(queue_backlog *backlog, size_t capacity) {
  ranked_entry *heap = reallocarray(backlog->heap, capacity, sizeof *heap);
  if (!heap)
    return -ENOMEM;
  backlog->heap = heap;
  backlog->heap_capacity = capacity;
  return 0;
}

static int reserve(queue_backlog *backlog) {
  if (backlog->heap_count < backlog->heap_capacity)
    return 0;
  return resize(backlog, backlog->heap_capacity ? 2 * backlog->heap_capacity : 16);
}

int eddy__backlog_push(queue_backlog *backlog, queue_entry *entry) {
  if (!entry->priority) {
    eddy_list_push(&backlog->plain, &entry->link);
    return 0;
  }
  if (reserve(backlog) < 0)
    return -ENOMEM;
  sift(backlog, backlog->heap_count++, (ranked_entry){entry->priority, backlog->arrivals++, entry});
  return 0;
}

void eddy__backlog_remove(queue_backlog *backlog, queue_entry *entry) {
  if (!entry->priority)
    eddy_list_remove(&entry->link);
  else if (entry->heap_index != --backlog->heap_count)
    sift(backlog, entry->heap_index, backlog->heap[backlog->heap_count]);
  /* If this fails, the heap only stays large. */
  if (backlog->heap_capacity > KEPT_CAPACITY && backlog->heap_count < backlog->heap_capacity / 8)
    resize(backlog, backlog->heap_capacity / 4);
}

int eddy__backlog_move(queue_backlog *backlog, queue_entry *entry, int priority) {
  if (reserve(backlog) < 0)
    return -ENOMEM;
  eddy__backlog_remove(backlog, entry);
  entry->priority = priority;
  return eddy__backlog_push(backlog, entry);
}

queue_entry *eddy__backlog_first(const queue_backlog *backlog) {
  bool has_plain = !eddy_list_empty(&backlog->plain);
  if (backlog->heap_count && (!has_plain || backlog->heap[0].priority > 0))
    return backlog->heap[0].entry;
  return has_plain ? EDDY_CONTAINER(backlog->plain.next, queue_entry, link) : NULL;
}
