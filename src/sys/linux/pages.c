#include "sys/pages.h"
#include "sys/clocks.h"
#include "valgrind.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE /* from Linux 5.14; older kernels refuse it, which does no harm */
#define MADV_POPULATE_WRITE 23
#endif

enum { HUGE_PAGE = SYS_HUGE_PAGE };

static char *map(size_t size) {
  char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

void *eddy__sys_segment_map(void) {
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

void eddy__sys_segment_unmap(void *segment) { munmap(segment, HUGE_PAGE); }

void eddy__sys_segment_keep_small(void *segment) { madvise(segment, HUGE_PAGE, MADV_NOHUGEPAGE); }

/* A huge page is normally ten times cheaper than its small ones. In a virtual machine that hands
 * free memory back to its host it can be eight times dearer, so one slow fault ends their use. */
void eddy__sys_fault_in(void *memory, bool *huge_pages_are_slow) {
  eddy_time start = eddy__sys_now();
  if (!*huge_pages_are_slow)
    madvise(memory, HUGE_PAGE, MADV_HUGEPAGE);
  madvise(memory, HUGE_PAGE, MADV_POPULATE_WRITE);
  *huge_pages_are_slow |= eddy__sys_now() - start > EDDY_MS(2);
}

void eddy__sys_pages_populate(void *start, size_t size) {
  size_t offset = (uintptr_t)start % (size_t)getpagesize();
  madvise((char *)start - offset, size + offset, MADV_POPULATE_WRITE);
}

void eddy__sys_pages_discard(void *start, size_t size) {
  size_t page = (size_t)getpagesize(), lead = -(uintptr_t)start % page;
  if (size >= lead + page)
    madvise((char *)start + lead, (size - lead) / page * page, MADV_DONTNEED);
}

void eddy__sys_heap_trim(void) {
#ifdef __GLIBC__
  malloc_trim(0); /* by itself, its free() gives back only the end of the heap */
#endif
}

/* A checker shows itself by not rounding a block's size up, so as to catch every overrun. musl does
 * not round either, but there the only checker is Valgrind. */
bool eddy__sys_heap_is_checked(void) {
#ifdef __GLIBC__
  void *probe = malloc(1);
  bool exact = probe && malloc_usable_size(probe) == 1;
  free(probe);
  return exact;
#else
  return RUNNING_ON_VALGRIND;
#endif
}
