/* server-eddy.c over TLS. Usage: server-tls PORT PEM_FILE */
#include "bench.h"

#include <eddy/http.h>
#include <eddy/task.h>

static eddy_tls_options tls;

static int hello(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 200, "Hello, World!", 13);
}

static int app(void *address) {
  return eddy_http_serve(address, hello, NULL, &(eddy_http_options){.tls = &tls});
}

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  BENCH_CHECK(argc == 3);
  eddy_tls_context_options options = {.certificate.file = argv[2]};
  BENCH_CHECK(eddy_tls_context_new(&options, &tls.context) == 0);
  return eddy_main(app, address);
}
