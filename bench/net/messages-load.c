/* In each wave, opens its connections, exchanges MESSAGES on each, and closes them. Prints the
 * server's CPU for a message. Usage: load PORT SERVER_PID SIZE CONNECTIONS MESSAGES WAVES */
#include "loopback.h"

#include <string.h>

enum { MOST_CONNECTIONS = 256, LARGEST = 16 << 20 };

static char message[LARGEST], answer[LARGEST];
static long port, size, connections, messages;

static void run_wave(void) {
  static int fds[MOST_CONNECTIONS];
  for (long i = 0; i < connections; i++)
    fds[i] = connect_to_port(SOCK_STREAM, port);
  for (long round = 0; round < messages; round++) {
    message[0]++;
    for (long i = 0; i < connections; i++)
      BENCH_CHECK(send(fds[i], message, size, 0) == size);
    for (long i = 0; i < connections; i++)
      BENCH_CHECK(recv(fds[i], answer, size, MSG_WAITALL) == size &&
                  memcmp(answer, message, size) == 0);
  }
  for (long i = 0; i < connections; i++)
    BENCH_CHECK(shutdown(fds[i], SHUT_WR) == 0);
  for (long i = 0; i < connections; i++)
    BENCH_CHECK(recv(fds[i], answer, 1, 0) == 0 && close(fds[i]) == 0);
}

int main(int argc, char **argv) {
  port = bench_argument(argc, argv, 1);
  clockid_t server_cpu = cpu_clock_argument(argc, argv, 2);
  size = bench_argument(argc, argv, 3);
  connections = bench_argument(argc, argv, 4);
  messages = bench_argument(argc, argv, 5);
  long waves = bench_argument(argc, argv, 6);
  BENCH_CHECK(size <= LARGEST && connections <= MOST_CONNECTIONS);
  for (long i = 0; i < size; i++)
    message[i] = (char)(i % 251);

  double before = bench_clock(server_cpu);
  for (long wave = 0; wave < waves; wave++)
    run_wave();
  return bench_report((bench_clock(server_cpu) - before) /
                      (double)(waves * connections * messages));
}
