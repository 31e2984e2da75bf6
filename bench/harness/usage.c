/* Reads what processes cost, which Node cannot ask the kernel.
 *
 *   usage run COMMAND...   runs it; writes "WALL_NS CPU_NS PEAK_BYTES" to descriptor 3
 *   usage cpu PID...       prints the CPU nanoseconds that they have used, ended threads included
 */
#include "bench.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { REPORT_FD = 3 };

static double nanoseconds(struct timeval time) {
  return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static int run(char **command) {
  BENCH_CHECK(fcntl(REPORT_FD, F_SETFD, FD_CLOEXEC) == 0);
  double start = bench_now();
  pid_t child;
  int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
  if (error) {
    fprintf(stderr, "%s: %s\n", command[0], strerror(error));
    return 127;
  }
  int status;
  struct rusage usage;
  BENCH_CHECK(wait4(child, &status, 0, &usage) == child);
  dprintf(REPORT_FD, "%.0f %.0f %ld\n", bench_now() - start,
          nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime), usage.ru_maxrss * 1024);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv) {
  BENCH_CHECK(argc > 2);
  if (strcmp(argv[1], "run") == 0)
    return run(argv + 2);
  double total = 0;
  for (int i = 2; i < argc; i++) {
    clockid_t clock;
    BENCH_CHECK(clock_getcpuclockid((pid_t)bench_argument(argc, argv, i), &clock) == 0);
    total += bench_clock(clock);
  }
  return bench_report(total);
}
