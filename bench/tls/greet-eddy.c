/* Prints its port, and greets each client and closes. Usage: greet PEM_FILE */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/tls.h>

static eddy_tls_options tls;

static int greet(void *client) {
  eddy_stream *peer;
  EDDY_TRY(eddy_tls_accept(client, &tls, &peer));
  EDDY_TRY(eddy_write(peer, "hello", 5));
  return eddy_close(peer);
}

static int app(void *pem) {
  eddy_listener *listener;
  EDDY_TRY(
      eddy_tls_context_new(&(eddy_tls_context_options){.certificate.file = pem}, &tls.context));
  EDDY_TRY(eddy_listen("127.0.0.1:0", NULL, &listener));
  printf("%d\n", eddy_listener_address(listener)->port);
  fflush(stdout);
  for (;;) {
    eddy_stream *client;
    EDDY_TRY(eddy_accept(listener, &client));
    EDDY_TRY(eddy_spawn(NULL, greet, client));
  }
}

int main(int argc, char **argv) {
  BENCH_CHECK(argc == 2);
  return eddy_main(app, argv[1]);
}
