#ifndef BENCH_MESSAGES_H
#define BENCH_MESSAGES_H

#include "bench.h"

/* The speed of the kernel's copies depends on alignment, so every server gets the best. */
static inline char *new_message(size_t size) {
  enum { PAGE = 4096 };
  return size % PAGE == 0 ? aligned_alloc(PAGE, size) : malloc(size);
}

#endif
