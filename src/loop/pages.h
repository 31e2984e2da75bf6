/* Memory as the kernel deals it out. */
#ifndef EDDY_LOOP_PAGES_H
#define EDDY_LOOP_PAGES_H

#include <stddef.h>

/* Maps EDDY_HUGE_PAGE bytes of zeros, aligned to that, for munmap(). Returns NULL on failure. */
void *eddy__map_huge_page(void);

/* Has the kernel provide a range's pages in one call, which is twice as fast as a fault for each.
 */
void eddy__populate_pages(void *start, size_t size);

/* Gives back the pages that lie wholly in a range. They read as zeros from then on. */
void eddy__discard_pages(void *start, size_t size);

#endif
