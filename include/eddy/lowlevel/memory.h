/* A loop's own memory: a fast allocator, and state that a library keeps for each loop. Everything
 * here needs a loop on the calling thread. */
#ifndef EDDY_LOWLEVEL_MEMORY_H
#define EDDY_LOWLEVEL_MEMORY_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* Returns uninitialised memory of the loop's, aligned to 16 bytes, or NULL. It is several times
 * cheaper than malloc(), for small objects that stay on the loop's thread. */
void *eddy_alloc(size_t size) __attribute__((malloc, alloc_size(1)));

/* Frees memory from eddy_alloc(), before the loop is freed. `size` must be the same. */
void eddy_dealloc(void *memory, size_t size);

/* Resizes memory from eddy_alloc(), as realloc() does. `old` is not NULL, and `size` is not 0. */
void *eddy_realloc(void *old, size_t old_size, size_t size) __attribute__((alloc_size(3)));

/* Describes state that a library keeps once for each loop. Its address is the key. */
typedef struct eddy_loop_state_type {
  size_t size;
  eddy_drop *finish; /* called as the loop is freed, after all runnables have ended; may be NULL */
} eddy_loop_state_type;

/* Returns the loop's state of that type, zeroed on first use, or NULL without memory. */
void *eddy_loop_state(const eddy_loop_state_type *type);

EDDY_END_DECLS

#endif
