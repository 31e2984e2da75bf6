/* Prints its port, and sends its first client BYTES. Usage: send PEM_FILE BYTES */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/tls.h>
#include <string.h>

static char block[1000 * 1000];
static long total;

static int app(void *pem) {
  eddy_tls_options tls = {0};
  eddy_listener *listener;
  eddy_stream *peer;
  EDDY_TRY(
      eddy_tls_context_new(&(eddy_tls_context_options){.certificate.file = pem}, &tls.context));
  EDDY_TRY(eddy_listen("127.0.0.1:0", NULL, &listener));
  printf("%d\n", eddy_listener_address(listener)->port);
  fflush(stdout);
  EDDY_TRY(eddy_accept(listener, &peer));
  EDDY_TRY(eddy_tls_accept(peer, &tls, &peer));
  for (long sent = 0; sent < total; sent += sizeof block)
    EDDY_TRY(eddy_write(peer, block, sizeof block));
  EDDY_TRY(eddy_close(peer));
  return eddy_accept(listener, &peer); /* stays, to be measured */
}

int main(int argc, char **argv) {
  total = bench_argument(argc, argv, 2);
  memset(block, 'x', sizeof block);
  return eddy_main(app, argv[1]);
}
