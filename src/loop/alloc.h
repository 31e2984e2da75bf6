/* The allocator behind eddy_alloc().
 *
 * Small blocks come from slabs. A slab is 8 KiB of blocks of one size, with a free list of its own,
 * so it can tell when all of them are back. It then serves any size, or returns to the system.
 * Slabs lie in segments, each a huge page long and aligned to that. A segment begins with the
 * descriptors of its slabs, which is how a block's address leads to its free list.
 *
 * A slab goes round the states of slab_state in their order, and from SLAB_PARTIAL back to current
 * when its size needs a slab, or to SLAB_WARM when all its blocks are back. Only a current slab
 * gives blocks. It stays current until it has none, so the countdown of a full one is exact.
 *
 * Larger blocks come from malloc(). Some with the sizes of streams' buffers are kept when they come
 * back, since glibc would give each turn's buffers back to the system, and fault them in again. */
#ifndef EDDY_LOOP_ALLOC_H
#define EDDY_LOOP_ALLOC_H

#include "sys/pages.h"

#include <eddy/lowlevel/runnable.h>

enum { BLOCK_STEP = 16, BLOCK_LARGEST = 512, CLASS_COUNT = BLOCK_LARGEST / BLOCK_STEP + 1 };
enum { SLAB_SIZE = 8 << 10, SEGMENT_SIZE = SYS_HUGE_PAGE };
enum { LARGEST_KEPT_LOG2 = 17 };

typedef struct block {
  struct block *next;
} block;

typedef enum slab_state {
  SLAB_COLD,    /* empty, and without pages */
  SLAB_WARM,    /* empty */
  SLAB_CURRENT, /* blocks of its size are taken from it */
  SLAB_FULL,    /* or nearly so */
  SLAB_PARTIAL, /* waits to be current again */
} slab_state;

typedef struct slab {
  block *free;
  uint32_t countdown; /* blocks to be returned until its state changes */
  uint16_t block_size;
  uint8_t state;
  eddy_link link; /* in the list for its state, if there is one */
} slab;

typedef struct allocator {
  size_t largest_pooled; /* 0 if a checker watches malloc() */
  slab *current[CLASS_COUNT];
  slab exhausted; /* is current for sizes that have no slab yet */
  eddy_link partial[CLASS_COUNT];
  eddy_link warm, cold, segments;
  size_t warm_count;
  bool huge_pages_are_slow;
  size_t large_size, large_peak; /* bytes in large blocks */
  block
      *kept[LARGEST_KEPT_LOG2 + 1]; /* large blocks that are free, by the logarithm of their size */
  size_t kept_size;

  /* Bytes of slabs that are not empty, and of large blocks. trim.c explains the other two. */
  size_t in_use, peak, earlier_peak;
  eddy_runnable trimmer;
} allocator;

/* Sets up a zeroed allocator. Without `pooled`, every block comes from malloc(). */
void eddy__allocator_init(allocator *memory, bool pooled);
void eddy__allocator_free(allocator *memory);

/* Gives empty slabs and kept blocks back to the system. Returns false if the real clock passed
 * `deadline` first. */
bool eddy__allocator_trim(allocator *memory, eddy_time deadline);

/* Sees to it that memory goes back later, if `in_use` has fallen far enough. */
void eddy__consider_trim(allocator *memory);

/* Inlined, these would make the fast paths below save registers. */
#define SLOW_PATH __attribute__((noinline))
SLOW_PATH void *eddy__take_from_next_slab(allocator *memory, size_t size);
SLOW_PATH void eddy__slab_advance(allocator *memory, slab *changed);
SLOW_PATH void *eddy__take_large(allocator *memory, size_t size);
SLOW_PATH void eddy__return_large(allocator *memory, void *freed, size_t size);

static inline size_t size_class(size_t size) { return (size + BLOCK_STEP - 1) / BLOCK_STEP; }

static inline bool is_pooled(const allocator *memory, size_t size) {
  return __builtin_expect(size - 1 < memory->largest_pooled, true);
}

static inline slab *slab_of(void *address) {
  size_t offset = (uintptr_t)address % SEGMENT_SIZE;
  return (slab *)((char *)address - offset) + offset / SLAB_SIZE;
}

static inline void *take_block(allocator *memory, size_t size) {
  if (!is_pooled(memory, size))
    return eddy__take_large(memory, size);
  slab *source = memory->current[size_class(size)];
  block *taken = source->free;
  if (__builtin_expect(!taken, false))
    return eddy__take_from_next_slab(memory, size);
  source->free = taken->next;
  return taken;
}

static inline void return_block(allocator *memory, void *freed, size_t size) {
  if (!is_pooled(memory, size)) {
    eddy__return_large(memory, freed, size);
    return;
  }
  slab *home = slab_of(freed);
  ((block *)freed)->next = home->free;
  home->free = freed;
  if (__builtin_expect(--home->countdown == 0, false))
    eddy__slab_advance(memory, home);
}

#endif
