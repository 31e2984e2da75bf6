/* Memory as the OS deals it out. Any thread. */
#ifndef EDDY_SYS_PAGES_H
#define EDDY_SYS_PAGES_H

#include "sys.h"

enum { SYS_HUGE_PAGE = 2 << 20 };

/* Returns SYS_HUGE_PAGE bytes of zeros, aligned to that, or NULL. They take memory only as they are
 * touched. */
void *eddy__sys_segment_map(void);
void eddy__sys_segment_unmap(void *segment);

/* Keeps a segment on small pages, so that the parts that are not in use take no memory. */
void eddy__sys_segment_keep_small(void *segment);

/* Has the OS provide the SYS_HUGE_PAGE bytes at `memory`, which is aligned to that and about to be
 * filled. That is cheaper than a fault for each page. `huge_pages_are_slow` starts out false, and
 * remembers between calls. */
void eddy__sys_fault_in(void *memory, bool *huge_pages_are_slow);

/* Has the OS provide a range's pages in one call, which is twice as fast as a fault for each. */
void eddy__sys_pages_populate(void *start, size_t size);

/* Gives back the pages that lie wholly in a range. They read as zeros from then on. */
void eddy__sys_pages_discard(void *start, size_t size);

/* Gives the free memory of malloc() back, where the C library does not do that by itself. */
void eddy__sys_heap_trim(void);

/* True if a checker, such as ASan or Valgrind's Memcheck, has replaced malloc(). */
bool eddy__sys_heap_is_checked(void);

#endif
