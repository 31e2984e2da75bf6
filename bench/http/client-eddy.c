/* Prints its CPU for a request, after a warm-up. Usage: client URL AT_ONCE REQUESTS */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/fetch.h>
#include <string.h>

static long at_once, requests, left;

static int fetch_rest(void *url) {
  while (left-- > 0) {
    eddy_response *response;
    eddy_bytes body;
    EDDY_TRY(eddy_fetch(url, NULL, &response));
    BENCH_CHECK(eddy_response_read(response, 1024, &body) == 0 && body.size == 13 &&
                memcmp(body.data, "Hello, World!", 13) == 0);
    eddy_response_close(response);
  }
  return 0;
}

static int fetch_all(char *url, long count) {
  EDDY_SCOPE(clients);
  left = count;
  for (long i = 0; i < at_once; i++)
    EDDY_TRY(eddy_spawn(clients, fetch_rest, url));
  return eddy_scope_join(clients);
}

static int app(void *url) {
  EDDY_TRY(fetch_all(url, requests / 2));
  double before = bench_cpu();
  EDDY_TRY(fetch_all(url, requests));
  return bench_report((bench_cpu() - before) / (double)requests);
}

int main(int argc, char **argv) {
  at_once = bench_argument(argc, argv, 2);
  requests = bench_argument(argc, argv, 3);
  return eddy_main(app, argv[1]);
}
