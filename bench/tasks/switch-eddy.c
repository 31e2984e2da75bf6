#include "bench.h"

#include <eddy/eddy.h>

static long rounds, handovers;
static const void *last_runner;

static int player(void *self) {
  for (long i = 0; i < rounds; i++) {
    handovers += last_runner != self;
    last_runner = self;
    EDDY_TRY(eddy_yield());
  }
  return 0;
}

static int app(void *data) {
  double start = bench_now();
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, player, "ping"));
  EDDY_TRY(eddy_spawn(scope, player, "pong"));
  EDDY_TRY(eddy_scope_join(scope));
  double elapsed = bench_now() - start;

  BENCH_CHECK(handovers == 2 * rounds);
  return bench_report(elapsed / (double)handovers);
}

int main(int argc, char **argv) {
  rounds = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
