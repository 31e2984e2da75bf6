#include "pages.h"

#include <eddy/job.h>
#include <eddy/stats.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = EDDY_HUGE_PAGE };

static char *map(size_t size) {
  char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

void *eddy__map_huge_page(void) {
  char *start = map(HUGE_PAGE);
  if ((uintptr_t)start % HUGE_PAGE == 0) /* Linux aligns such a mapping since 6.7 */
    return start;
  munmap(start, HUGE_PAGE);
  start = map((size_t)2 * HUGE_PAGE);
  if (!start)
    return NULL;
  size_t lead = HUGE_PAGE - (uintptr_t)start % HUGE_PAGE;
  munmap(start, lead);
  if (lead < HUGE_PAGE)
    munmap(start + lead + HUGE_PAGE, HUGE_PAGE - lead);
  return start + lead;
}

/* A huge page is normally ten times cheaper than its small ones. In a virtual machine that hands
 * free memory back to its host it can be eight times dearer, so one slow fault ends their use. */
void eddy_fault_in(void *memory, bool *huge_pages_are_slow) {
  eddy_time start = eddy_real_now();
  if (!*huge_pages_are_slow)
    madvise(memory, HUGE_PAGE, MADV_HUGEPAGE);
  madvise(memory, HUGE_PAGE, MADV_POPULATE_WRITE);
  *huge_pages_are_slow |= eddy_real_now() - start > EDDY_MS(2);
}

void eddy__populate_pages(void *start, size_t size) {
  size_t offset = (uintptr_t)start % (size_t)getpagesize();
  madvise((char *)start - offset, size + offset, MADV_POPULATE_WRITE);
}

void eddy__discard_pages(void *start, size_t size) {
  size_t page = (size_t)getpagesize(), lead = -(uintptr_t)start % page;
  if (size >= lead + page)
    madvise((char *)start + lead, (size - lead) / page * page, MADV_DONTNEED);
}
