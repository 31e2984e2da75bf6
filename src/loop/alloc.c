#include "loop.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_CHUNK = 16 << 10, HUGE_PAGE = EDDY_HUGE_PAGE, FETCH_AHEAD = 1024 };
enum { SOON_USED = 128 << 10 };

/* A huge page is normally ten times cheaper than its small ones. In a virtual machine that hands
 * free memory back to its host it can be eight times dearer, so one slow fault ends their use. */
void eddy_fault_in(void *memory, bool *huge_pages_are_slow) {
  eddy_time start = eddy_real_now();
  if (!*huge_pages_are_slow)
    madvise(memory, HUGE_PAGE, MADV_HUGEPAGE);
  madvise(memory, HUGE_PAGE, MADV_POPULATE_WRITE);
  *huge_pages_are_slow |= eddy_real_now() - start > EDDY_MS(2);
}

/* One call is about twice as fast as a fault for each page. */
static void fault_in_small(void *chunk, size_t size) {
  size_t offset = (uintptr_t)chunk % (size_t)getpagesize();
  madvise((char *)chunk - offset, size + offset, MADV_POPULATE_WRITE);
}

/* Chunks double up to a huge page: with a million timers, page faults cost more than the timers. */
__attribute__((noinline)) static bool add_chunk(allocator *memory) {
  size_t size = memory->total_size ? memory->total_size : FIRST_CHUNK;
  bool huge = size >= HUGE_PAGE;
  if (huge)
    size = HUGE_PAGE;
  block *chunk = aligned_alloc(huge ? HUGE_PAGE : BLOCK_STEP, size);
  if (!chunk)
    return false;
  if (huge)
    eddy_fault_in(chunk, &memory->huge_pages_are_slow);
  else if (size <= SOON_USED)
    fault_in_small(chunk, size);
  chunk->next = memory->chunks;
  memory->chunks = chunk;
  memory->total_size += size;
  memory->fresh = (char *)chunk + BLOCK_STEP;
  memory->fresh_size = size - BLOCK_STEP;
  return true;
}

void *eddy__allocate_fresh(allocator *memory, size_t size) {
  size = size_class(size) * BLOCK_STEP;
  if (UNLIKELY(memory->fresh_size < size) && !add_chunk(memory))
    return NULL;
  memory->fresh += size;
  memory->fresh_size -= size;
  /* Most of a chunk has left the cache since the kernel cleared it. */
  __builtin_prefetch(memory->fresh + FETCH_AHEAD, 1);
  __builtin_prefetch(memory->fresh + FETCH_AHEAD + CACHE_LINE, 1);
  return memory->fresh - size;
}

void *eddy_alloc(size_t size) { return take_block(&eddy__loop->memory, size); }

void eddy_dealloc(void *memory, size_t size) {
  if (memory)
    return_block(&eddy__loop->memory, memory, size);
}

void eddy__allocator_free(allocator *memory) {
  for (block *chunk = memory->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
}
