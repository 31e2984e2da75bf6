/* Prints its port, and echoes datagrams in batches. */
#include "bench.h"

#include <eddy/eddy.h>

enum { BATCH = 20, LARGEST = 2048 };

static int app(void *data) {
  static char bodies[BATCH][LARGEST];
  eddy_datagram datagrams[BATCH];
  for (int i = 0; i < BATCH; i++)
    datagrams[i] = (eddy_datagram){.data = bodies[i], .capacity = LARGEST};
  eddy_udp *udp;
  eddy_address address;
  EDDY_TRY(eddy_udp_open("127.0.0.1:0", NULL, &udp));
  EDDY_TRY(eddy_udp_local_address(udp, &address));
  printf("%d\n", address.port);
  fflush(stdout);
  ssize_t count;
  while ((count = eddy_udp_receive(udp, datagrams, BATCH)) > 0)
    BENCH_CHECK(eddy_udp_send(udp, datagrams, count) == count);
  return (int)count;
}

int main(void) { return eddy_main(app, NULL); }
