/* The free lists behind eddy_alloc(). Memory returns to the system when the loop is freed. */
#ifndef EDDY_LOOP_ALLOC_H
#define EDDY_LOOP_ALLOC_H

#include <stddef.h>

enum { BLOCK_STEP = 16, BLOCK_LARGEST = 512 };

/* Starts out zeroed. */
typedef struct allocator {
  char *fresh; /* the unused end of the newest chunk */
  size_t fresh_size;
  size_t total_size;
  struct block *chunks;
  struct block *free[BLOCK_LARGEST / BLOCK_STEP + 1];
} allocator;

void eddy__allocator_free(allocator *memory);

#endif
