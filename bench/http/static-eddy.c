#include "bench.h"

#include <eddy/http_files.h>
#include <eddy/task.h>

static int app(void *address) { return eddy_http_serve(address, eddy_http_files, "public", NULL); }

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  return eddy_main(app, address);
}
