/* Reads a TLS stream to its clean end, and prints the count. Usage: receive PEM_FILE PORT */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/tls.h>
#include <string.h>

static char address[32];

static int app(void *pem) {
  eddy_tls_options tls = {0};
  eddy_stream *peer;
  EDDY_TRY(
      eddy_tls_context_new(&(eddy_tls_context_options){.authorities.file = pem}, &tls.context));
  EDDY_TRY(eddy_tls_connect(address, &tls, &peer));
  eddy_tls_session session;
  EDDY_TRY(eddy_tls_describe(peer, &session));
  BENCH_CHECK(strcmp(session.cipher, "TLS_AES_256_GCM_SHA384") == 0); /* the same work for all */
  char buffer[EDDY_STREAM_BUFFER];
  ssize_t count, total = 0;
  for (; (count = eddy_read(peer, buffer, sizeof buffer)) > 0; total += count)
    BENCH_CHECK(buffer[0] == 'x' && buffer[count - 1] == 'x');
  EDDY_TRY(count);
  return bench_report((double)total);
}

int main(int argc, char **argv) {
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 2));
  return eddy_main(app, argv[1]);
}
