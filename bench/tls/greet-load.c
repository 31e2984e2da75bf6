/* Makes full TLS 1.3 handshakes, reads each greeting to its clean end, and prints the server's CPU
 * for each. Usage: load PORT SERVER_PID COUNT */
#include "../net/loopback.h"

#include <openssl/ssl.h>
#include <string.h>

static void visit(SSL_CTX *context, long port) {
  int fd = connect_to_port(SOCK_STREAM, port);
  SSL *ssl = SSL_new(context);
  char greeting[16];
  BENCH_CHECK(ssl && SSL_set_fd(ssl, fd) && SSL_connect(ssl) == 1);
  BENCH_CHECK(SSL_read(ssl, greeting, sizeof greeting) == 5 && memcmp(greeting, "hello", 5) == 0);
  BENCH_CHECK(SSL_read(ssl, greeting, sizeof greeting) == 0);
  SSL_free(ssl);
  close(fd);
}

int main(int argc, char **argv) {
  long port = bench_argument(argc, argv, 1), count = bench_argument(argc, argv, 3);
  clockid_t server_cpu = cpu_clock_argument(argc, argv, 2);
  SSL_CTX *context = SSL_CTX_new(TLS_client_method());
  /* The same work for all. */
  BENCH_CHECK(context && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
              SSL_CTX_set1_groups_list(context, "X25519") &&
              SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"));
  for (long i = 0; i < count / 5; i++) /* to warm up */
    visit(context, port);
  double before = bench_clock(server_cpu);
  for (long i = 0; i < count; i++)
    visit(context, port);
  SSL_CTX_free(context);
  return bench_report((bench_clock(server_cpu) - before) / (double)count);
}
