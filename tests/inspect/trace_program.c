/* Traces tasks and pool work to the file argv[1], and then argv[2] immediates. Prints by how many
 * bytes the heap grew during those. */
#include "support.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

static int compute(void *data) {
  burn(EDDY_MS(1));
  return 0;
}

static int worker(void *data) { return eddy_work(EDDY_LANE_CPU, compute, NULL); }

static int count_down(void *left) {
  return --*(long *)left > 0 && eddy_immediate(count_down, left) < 0 ? -ENOMEM : 0;
}

static size_t heap_size(void) {
#if ON_MUSL /* which keeps no count, so the resident pages that are not shared stand in */
  size_t resident = 0, shared = 0;
  FILE *sizes = fopen("/proc/self/statm", "re");
  assert_int_equal(fscanf(sizes, "%*u %zu %zu", &resident, &shared), 2);
  fclose(sizes);
  return (resident - shared) * (size_t)getpagesize();
#else
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#endif
}

static int app(void *data) {
  char **argv = data;
  EDDY_TRY(eddy_trace_start(argv[1]));
  EDDY_TRY(eddy_yield());
  EDDY_SCOPE(scope, .name = NULL);
  EDDY_TRY(eddy_task_start(scope, worker, NULL, &(eddy_task_options){.name = "a \"b\"\n"}, NULL));
  size_t before = heap_size();
  long left = strtol(argv[2], NULL, 10);
  EDDY_TRY(eddy_immediate(count_down, &left));
  EDDY_TRY(eddy_scope_join(scope));
  printf("%zd\n", (ssize_t)(heap_size() - before));
  return 0;
}

int main(int argc, char **argv) { return argc == 3 ? eddy_main(app, argv) : 2; }
