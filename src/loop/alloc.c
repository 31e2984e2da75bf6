#include "loop.h"
#include "sys/pages.h"

#include <eddy/lowlevel/memory.h>
#include <stdlib.h>
#include <string.h>

enum { SLAB_COUNT = SEGMENT_SIZE / SLAB_SIZE, WARMED_AT_ONCE = 8 };

/* Slabs and malloc() cannot use each other's free memory. So before one of them grows, the other
 * gives back what it has if that is more than this, even if the loop has no time for its trimmer.
 */
enum { MOST_SPARE = 16 << 20 };

enum { MOST_KEPT = 4 << 20 };

/* The descriptors take the room of slab 0, so that one's link lists the segment instead. */
typedef struct segment {
  slab slabs[SLAB_COUNT];
} segment;

_Static_assert(sizeof(segment) == SLAB_SIZE, "the descriptors fill one slab");

static slab *linked_slab(eddy_link *link) { return EDDY_CONTAINER(link, slab, link); }

static char *memory_of(slab *described) {
  size_t offset = (uintptr_t)described % SEGMENT_SIZE;
  return (char *)described - offset + offset / sizeof(slab) * SLAB_SIZE;
}

static void count_growth(allocator *memory, size_t size) {
  memory->in_use += size;
  memory->peak = MAX(memory->peak, memory->in_use);
}

static void count_shrinking(allocator *memory, size_t size) {
  memory->in_use -= size;
  eddy__consider_trim(memory);
}

void eddy__allocator_init(allocator *memory, bool pooled) {
  memory->largest_pooled = pooled ? BLOCK_LARGEST : 0;
  for (size_t i = 0; i < CLASS_COUNT; i++) {
    memory->current[i] = &memory->exhausted;
    eddy_list_init(&memory->partial[i]);
  }
  eddy_list_init(&memory->warm);
  eddy_list_init(&memory->cold);
  eddy_list_init(&memory->segments);
}

static void free_kept(allocator *memory) {
  for (size_t i = 0; i <= LARGEST_KEPT_LOG2; i++)
    for (block *kept; (kept = memory->kept[i]); free(kept))
      memory->kept[i] = kept->next;
  memory->kept_size = 0;
}

void eddy__allocator_free(allocator *memory) {
  free_kept(memory);
  for (eddy_link *link; (link = eddy_list_pop(&memory->segments));)
    eddy__sys_segment_unmap(linked_slab(link));
}

/* With a million timers, page faults cost more than the timers. So all segments are huge pages,
 * except the first, of which a small program touches little. */
static bool add_segment(allocator *memory) {
  if (memory->large_peak - memory->large_size > MOST_SPARE) {
    eddy__sys_heap_trim();
    memory->large_peak = memory->large_size;
  }
  segment *added = eddy__sys_segment_map();
  if (!added)
    return false;
  bool huge = !eddy_list_empty(&memory->segments);
  if (huge)
    eddy__sys_fault_in(added, &memory->huge_pages_are_slow);
  else
    eddy__sys_segment_keep_small(added);
  eddy_list_push(&memory->segments, &added->slabs[0].link);
  for (slab *each = added->slabs + 1; each < added->slabs + SLAB_COUNT; each++) {
    each->state = huge ? SLAB_WARM : SLAB_COLD;
    eddy_list_push(huge ? &memory->warm : &memory->cold, &each->link);
  }
  memory->warm_count += huge ? SLAB_COUNT - 1 : 0;
  return true;
}

/* Gets the pages of the first cold slab, and of a few that follow it in memory. */
static void warm_some(allocator *memory) {
  slab *first = linked_slab(memory->cold.next);
  size_t count = 0;
  for (; count < WARMED_AT_ONCE && linked_slab(memory->cold.next) == first + count; count++) {
    first[count].state = SLAB_WARM;
    eddy_list_push(&memory->warm, eddy_list_pop(&memory->cold));
  }
  memory->warm_count += count;
  eddy__sys_pages_populate(memory_of(first), count * SLAB_SIZE);
}

static slab *take_empty_slab(allocator *memory, size_t block_size) {
  if (eddy_list_empty(&memory->warm) && eddy_list_empty(&memory->cold) && !add_segment(memory))
    return NULL;
  if (eddy_list_empty(&memory->warm))
    warm_some(memory);
  slab *empty = linked_slab(eddy_list_pop(&memory->warm));
  assert(empty->state == SLAB_WARM && memory->warm_count > 0);
  memory->warm_count--;
  char *at = memory_of(empty), *last = at + (SLAB_SIZE / block_size - 1) * block_size;
  empty->block_size = (uint16_t)block_size;
  empty->free = (block *)at;
  for (; at < last; at += block_size)
    ((block *)at)->next = (block *)(at + block_size);
  ((block *)last)->next = NULL;
  count_growth(memory, SLAB_SIZE);
  return empty;
}

static uint32_t capacity_of(const slab *described) { return SLAB_SIZE / described->block_size; }

/* A full slab is used again only once this many blocks are back. If one were enough, a program that
 * frees and allocates in turn would take the slow path every time. */
static uint32_t worth_reusing(const slab *described) { return capacity_of(described) / 8; }

void *eddy__take_from_next_slab(allocator *memory, size_t size) {
  size_t class = size_class(size);
  eddy_link *waiting = eddy_list_pop(&memory->partial[class]);
  slab *next = waiting ? linked_slab(waiting) : take_empty_slab(memory, class * BLOCK_STEP);
  if (!next)
    return NULL;
  slab *spent = memory->current[class];
  assert(!spent->free && next->free);
  if (spent != &memory->exhausted) {
    spent->state = SLAB_FULL;
    spent->countdown = worth_reusing(spent);
  }
  next->state = SLAB_CURRENT;
  memory->current[class] = next;
  block *taken = next->free;
  next->free = taken->next;
  return taken;
}

/* Taking a block counts nothing, so the countdown of a current slab has no meaning. */
void eddy__slab_advance(allocator *memory, slab *changed) {
  if (changed->state == SLAB_FULL) {
    changed->state = SLAB_PARTIAL;
    changed->countdown = capacity_of(changed) - worth_reusing(changed);
    eddy_list_push(&memory->partial[size_class(changed->block_size)], &changed->link);
  } else if (changed->state == SLAB_PARTIAL) {
    changed->state = SLAB_WARM;
    eddy_list_remove(&changed->link);
    eddy_list_push(memory->warm.next, &changed->link); /* in front: it may still be in the cache */
    memory->warm_count++;
    count_shrinking(memory, SLAB_SIZE);
  }
}

static bool is_empty(const slab *each) {
  return each->state == SLAB_COLD || each->state == SLAB_WARM;
}

static void trim_segment(allocator *memory, segment *trimmed) {
  slab *first = trimmed->slabs + 1, *end = trimmed->slabs + SLAB_COUNT;
  for (slab *run = first, *each; run < end; run = each + 1) {
    bool had_pages = false;
    for (each = run; each < end && is_empty(each); each++) {
      had_pages |= each->state == SLAB_WARM;
      memory->warm_count -= each->state == SLAB_WARM;
      each->state = SLAB_COLD;
      eddy_list_remove(&each->link);
    }
    if (run == first && each == end) {
      eddy_list_remove(&trimmed->slabs[0].link);
      eddy__sys_segment_unmap(trimmed);
      return;
    }
    for (slab *cooled = run; cooled < each; cooled++)
      eddy_list_push(&memory->cold, &cooled->link);
    if (had_pages)
      eddy__sys_pages_discard(memory_of(run), (size_t)(each - run) * SLAB_SIZE);
    if (each == end)
      break;
  }
  eddy__sys_segment_keep_small(trimmed); /* or the kernel would fill the holes again */
}

bool eddy__allocator_trim(allocator *memory, eddy_time deadline) {
  free_kept(memory);
  while (!eddy_list_empty(&memory->warm)) {
    char *inside = (char *)memory->warm.next;
    trim_segment(memory, (segment *)(inside - (uintptr_t)inside % SEGMENT_SIZE));
    if (eddy_real_now() > deadline)
      return false;
  }
  return true;
}

static void count_large(allocator *memory, size_t old_size, size_t size) {
  memory->large_size += size - old_size;
  if (size < old_size) {
    count_shrinking(memory, old_size - size);
    return;
  }
  count_growth(memory, size - old_size);
  if (memory->large_size <= memory->large_peak)
    return;
  memory->large_peak = memory->large_size;
  /* A little growth is not worth the faults that the next round of small blocks would pay. */
  if (memory->warm_count * SLAB_SIZE > MOST_SPARE && memory->large_size > MOST_SPARE)
    eddy__allocator_trim(memory, EDDY_FOREVER);
}

/* Returns the list for blocks of this size, or NULL if they are not kept. */
static block **kept_list(allocator *memory, size_t size) {
  bool is_kept = memory->largest_pooled && size > 0 && (size & (size - 1)) == 0 &&
                 size <= (size_t)1 << LARGEST_KEPT_LOG2;
  return is_kept ? &memory->kept[__builtin_ctzll(size)] : NULL;
}

void *eddy__take_large(allocator *memory, size_t size) {
  block **list = kept_list(memory, size);
  block *taken = list ? *list : NULL;
  if (taken) {
    *list = taken->next;
    memory->kept_size -= size;
  } else {
    taken = malloc(size);
  }
  if (taken)
    count_large(memory, 0, size);
  return taken;
}

void eddy__return_large(allocator *memory, void *freed, size_t size) {
  block **list = kept_list(memory, size);
  if (list && memory->kept_size + size <= MOST_KEPT) {
    ((block *)freed)->next = *list;
    *list = freed;
    memory->kept_size += size;
  } else {
    free(freed);
  }
  count_large(memory, size, 0);
}

void *eddy_alloc(size_t size) { return take_block(&eddy__loop->memory, size); }

void eddy_dealloc(void *memory, size_t size) {
  if (memory)
    return_block(&eddy__loop->memory, memory, size);
}

void *eddy_realloc(void *old, size_t old_size, size_t size) {
  allocator *memory = &eddy__loop->memory;
  if (is_pooled(memory, old_size) || is_pooled(memory, size)) {
    void *moved = take_block(memory, size);
    if (moved) {
      memcpy(moved, old, MIN(old_size, size));
      return_block(memory, old, old_size);
    }
    return moved;
  }
  void *moved = realloc(old, size);
  if (moved)
    count_large(memory, old_size, size);
  return moved;
}
