#include "bench.h"

#include <eddy/eddy.h>

static long rounds;
static eddy_channel *ping, *pong;

static int answer(void *data) {
  eddy_value ball;
  int more;
  while ((more = eddy_channel_receive(ping, &ball)) > 0)
    EDDY_TRY(eddy_channel_send(pong, eddy_number(ball.number + 1)));
  return more;
}

static int app(void *data) {
  EDDY_TRY(eddy_channel_new(NULL, &ping));
  EDDY_TRY(eddy_channel_new(NULL, &pong));
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, answer, NULL));

  eddy_value ball = eddy_number(0);
  double start = bench_now();
  for (long i = 0; i < rounds; i++) {
    EDDY_TRY(eddy_channel_send(ping, ball));
    EDDY_TRY(eddy_channel_receive(pong, &ball));
  }
  double elapsed = bench_now() - start;

  EDDY_TRY(eddy_channel_close(ping, NULL));
  EDDY_TRY(eddy_scope_join(scope));
  eddy_channel_release(ping);
  eddy_channel_release(pong);
  BENCH_CHECK(ball.number == rounds);
  return bench_report(elapsed / (double)(2 * rounds));
}

int main(int argc, char **argv) {
  rounds = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}
