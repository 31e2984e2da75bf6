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

static void put(queue_line *line, size_t index, ranked_entry ranked) {
  line->heap[index] = ranked;
  ranked.entry->heap_index = index;
}

static size_t parent_of(size_t index) { return (index - 1) / CHILDREN; }

/* Returns the child of `index` that starts first, or 0 if it has none. */
static size_t best_child(const queue_line *line, size_t index) {
  size_t first = index * CHILDREN + 1, best = 0;
  for (size_t child = first; child < first + CHILDREN && child < line->heap_count; child++)
    if (!best || precedes(&line->heap[child], &line->heap[best]))
      best = child;
  return best;
}

/* Fills the hole at `index` with `ranked`, after moving the hole to where that belongs. */
static void sift(queue_line *line, size_t index, ranked_entry ranked) {
  const ranked_entry *heap = line->heap;
  for (; index && precedes(&ranked, &heap[parent_of(index)]); index = parent_of(index))
    put(line, index, heap[parent_of(index)]);
  for (size_t child; (child = best_child(line, index)) && precedes(&heap[child], &ranked);
       index = child)
    put(line, index, heap[child]);
  put(line, index, ranked);
}

static int resize(queue_line *line, size_t capacity) {
  ranked_entry *heap = reallocarray(line->heap, capacity, sizeof *heap);
  if (!heap)
    return -ENOMEM;
  line->heap = heap;
  line->heap_capacity = capacity;
  return 0;
}

static int reserve(queue_line *line) {
  if (line->heap_count < line->heap_capacity)
    return 0;
  return resize(line, line->heap_capacity ? 2 * line->heap_capacity : 16);
}

int eddy__line_push(queue_line *line, queue_entry *entry) {
  if (!entry->priority) {
    eddy_list_push(&line->plain, &entry->link);
    return 0;
  }
  if (reserve(line) < 0)
    return -ENOMEM;
  sift(line, line->heap_count++, (ranked_entry){entry->priority, line->arrivals++, entry});
  return 0;
}

void eddy__line_remove(queue_line *line, queue_entry *entry) {
  if (!entry->priority)
    eddy_list_remove(&entry->link);
  else if (entry->heap_index != --line->heap_count)
    sift(line, entry->heap_index, line->heap[line->heap_count]);
  /* If this fails, the heap only stays large. */
  if (line->heap_capacity > KEPT_CAPACITY && line->heap_count < line->heap_capacity / 8)
    resize(line, line->heap_capacity / 4);
}

int eddy__line_move(queue_line *line, queue_entry *entry, int priority) {
  if (reserve(line) < 0)
    return -ENOMEM;
  eddy__line_remove(line, entry);
  entry->priority = priority;
  return eddy__line_push(line, entry);
}

queue_entry *eddy__line_first(const queue_line *line) {
  bool has_plain = !eddy_list_empty(&line->plain);
  if (line->heap_count && (!has_plain || line->heap[0].priority > 0))
    return line->heap[0].entry;
  return has_plain ? EDDY_CONTAINER(line->plain.next, queue_entry, link) : NULL;
}
