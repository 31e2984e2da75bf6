#include "loop.h"

#include <stdlib.h>
#include <sys/mman.h>

/* The address sanitizer can only watch blocks that come from malloc(). */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define POOLED(size) false
#else
#define POOLED(size) ((size)-1 < BLOCK_LARGEST)
#endif

enum { FIRST_CHUNK = 16 << 10, HUGE_PAGE = 2 << 20 };

typedef struct block {
  struct block *next;
} block;

/* Chunks double up to a huge page: with a million timers, page faults cost more than the timers. */
static bool add_chunk(allocator *memory) {
  size_t size = memory->total_size ? memory->total_size : FIRST_CHUNK;
  bool huge = size >= HUGE_PAGE;
  if (huge)
    size = HUGE_PAGE;
  block *chunk = aligned_alloc(huge ? HUGE_PAGE : BLOCK_STEP, size);
  if (!chunk)
    return false;
  if (huge)
    madvise(chunk, size, MADV_HUGEPAGE);
  chunk->next = memory->chunks;
  memory->chunks = chunk;
  memory->total_size += size;
  memory->fresh = (char *)chunk + BLOCK_STEP;
  memory->fresh_size = size - BLOCK_STEP;
  return true;
}

static size_t size_class(size_t size) { return (size + BLOCK_STEP - 1) / BLOCK_STEP; }

void *eddy_alloc(size_t size) {
  if (!POOLED(size))
    return malloc(size);
  allocator *memory = &eddy__loop->memory;
  block **list = &memory->free[size_class(size)], *reused = *list;
  if (reused) {
    *list = reused->next;
    return reused;
  }
  size = size_class(size) * BLOCK_STEP;
  if (UNLIKELY(memory->fresh_size < size) && !add_chunk(memory))
    return NULL;
  memory->fresh += size;
  memory->fresh_size -= size;
  return memory->fresh - size;
}

void eddy_dealloc(void *memory, size_t size) {
  if (!POOLED(size) || !memory) {
    free(memory);
    return;
  }
  block **list = &eddy__loop->memory.free[size_class(size)], *freed = memory;
  freed->next = *list;
  *list = freed;
}

void eddy__allocator_free(allocator *memory) {
  for (block *chunk = memory->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
}
