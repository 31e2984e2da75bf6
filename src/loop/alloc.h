/* The free lists behind eddy_alloc(). Memory returns to the system when the loop is freed. */
#ifndef EDDY_LOOP_ALLOC_H
#define EDDY_LOOP_ALLOC_H

#include <stdbool.h>
#include <stdlib.h>

/* ASan and Valgrind can only watch blocks that come from malloc(). */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer) || defined(EDDY_VALGRIND)
#define POOLED(size) false
#else
#define POOLED(size) ((size)-1 < BLOCK_LARGEST)
#endif

enum { BLOCK_STEP = 16, BLOCK_LARGEST = 512 };

typedef struct block {
  struct block *next;
} block;

/* Starts out zeroed. */
typedef struct allocator {
  char *fresh; /* the unused end of the newest chunk */
  size_t fresh_size;
  size_t total_size;
  bool huge_pages_are_slow;
  struct block *chunks;
  struct block *free[BLOCK_LARGEST / BLOCK_STEP + 1];
} allocator;

void *eddy__allocate_fresh(allocator *memory, size_t size);
void eddy__allocator_free(allocator *memory);

static inline size_t size_class(size_t size) { return (size + BLOCK_STEP - 1) / BLOCK_STEP; }

static inline void *take_block(allocator *memory, size_t size) {
  if (!POOLED(size))
    return malloc(size);
  block **list = &memory->free[size_class(size)], *reused = *list;
  if (!reused)
    return eddy__allocate_fresh(memory, size);
  *list = reused->next;
  return reused;
}

static inline void return_block(allocator *memory, void *freed, size_t size) {
  if (!POOLED(size)) {
    free(freed);
    return;
  }
  block **list = &memory->free[size_class(size)];
  ((block *)freed)->next = *list;
  *list = freed;
}

#endif
