/* The input of the file rows, which each contestant makes for itself and so leaves cached. */
#ifndef BENCH_FILES_H
#define BENCH_FILES_H

#include "bench.h"

#include <fcntl.h>
#include <string.h>

enum { BLOCK = 4096, BLOCKS = 1024, SMALL_FILES = 256, IN_FLIGHT = 64 };

static char small_paths[SMALL_FILES][16];

/* Each block is filled with the low byte of its number, counted from `first`. */
static inline void make_file(const char *path, long first, long blocks) {
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (long number = first; number < first + blocks; number++) {
    char block[BLOCK];
    memset(block, (char)number, sizeof block);
    BENCH_CHECK(write(fd, block, sizeof block) == BLOCK);
  }
  BENCH_CHECK(close(fd) == 0);
}

static inline void make_small_files(void) {
  for (int i = 0; i < SMALL_FILES; i++) {
    snprintf(small_paths[i], sizeof *small_paths, "small-%d", i);
    make_file(small_paths[i], i, 1);
  }
}

static inline void check_block(const char *block, long size, long number) {
  BENCH_CHECK(size == BLOCK && block[0] == (char)number && block[BLOCK - 1] == (char)number);
}

#endif
