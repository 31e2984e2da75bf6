#include "bench.h"

#include <eddy/http.h>
#include <eddy/task.h>

static int hello(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 200, "Hello, World!", 13);
}

static int app(void *address) { return eddy_http_serve(address, hello, NULL, NULL); }

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  return eddy_main(app, address);
}
