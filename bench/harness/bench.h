/* What every C contestant needs, whichever library it measures. */
#ifndef BENCH_H
#define BENCH_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Ends the program, and so fails the row, unless `condition` holds. */
#define BENCH_CHECK(condition)                                                                     \
  do {                                                                                             \
    if (__builtin_expect(!(condition), 0)) {                                                       \
      fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, __LINE__, #condition);                \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

static inline double bench_clock(clockid_t clock) {
  struct timespec now;
  BENCH_CHECK(clock_gettime(clock, &now) == 0);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Nanoseconds on the monotonic clock. */
static inline double bench_now(void) { return bench_clock(CLOCK_MONOTONIC); }

/* Nanoseconds of CPU that all of this process's threads have used. */
static inline double bench_cpu(void) { return bench_clock(CLOCK_PROCESS_CPUTIME_ID); }

/* Bytes of this process that are resident now. */
static inline double bench_resident(void) {
  char line[128];
  FILE *statm = fopen("/proc/self/statm", "re");
  BENCH_CHECK(statm && fgets(line, sizeof line, statm));
  fclose(statm);
  char *second_field;
  strtol(line, &second_field, 10);
  return strtod(second_field, NULL) * (double)sysconf(_SC_PAGESIZE);
}

/* Returns the argument at `index`, which must be a positive number. */
static inline long bench_argument(int argc, char **argv, int index) {
  BENCH_CHECK(index < argc);
  long number = strtol(argv[index], NULL, 10);
  BENCH_CHECK(number > 0);
  return number;
}

/* Prints the figure for the harness. Returns 0, for main() to return. */
static inline int bench_report(double figure) {
  printf("%.3f\n", figure);
  return 0;
}

#endif
