#include "bench.h"

#include <eddy/eddy.h>

static long count, started, done;

static int run_commands(void *data) {
  while (started++ < count) {
    eddy_process *process;
    EDDY_TRY(eddy_process_start((const char *[]){"/bin/true", NULL}, NULL, &process));
    BENCH_CHECK(eddy_process_wait(process) == 0);
    eddy_process_close(process);
    done++;
  }
  return 0;
}

static int app(void *at_once) {
  double start = bench_now();
  EDDY_SCOPE(scope);
  for (long i = 0; i < *(long *)at_once; i++)
    EDDY_TRY(eddy_spawn(scope, run_commands, NULL));
  EDDY_TRY(eddy_scope_join(scope));
  BENCH_CHECK(done == count);
  return bench_report((bench_now() - start) / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  long at_once = bench_argument(argc, argv, 2);
  return eddy_main(app, &at_once);
}
