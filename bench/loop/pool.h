/* The work of the pool rows, whose arguments are COUNT STEPS. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include "bench.h"

#include <stdint.h>

enum { IN_FLIGHT = 64 };

static long unstarted, finished;

/* The threads read it, so it shares no cache line with the counts. */
static struct { _Alignas(64) long steps; } workload;

/* Returns COUNT. */
static long read_arguments(int argc, char **argv) {
  BENCH_CHECK(argc == 3);
  workload.steps = strtol(argv[2], NULL, 10);
  return unstarted = bench_argument(argc, argv, 1);
}

static void compute(void) {
  uint64_t state = 1;
  for (long left = workload.steps; left > 0; left--) {
    state ^= state << 7;
    state ^= state >> 9;
  }
  BENCH_CHECK(state != 0);
}

#endif
