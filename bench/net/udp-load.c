/* Sends bursts of datagrams, checks their echoes, and prints the server's CPU for each.
 * Usage: load PORT SERVER_PID BURSTS SOCKETS */
#include "loopback.h"

enum { BURST = 32, WORDS = 8, MOST_SOCKETS = 64 };

int main(int argc, char **argv) {
  clockid_t server_cpu = cpu_clock_argument(argc, argv, 2);
  long total = bench_argument(argc, argv, 3) * BURST, sockets = bench_argument(argc, argv, 4);
  int fds[MOST_SOCKETS];
  BENCH_CHECK(sockets <= MOST_SOCKETS);
  for (long i = 0; i < sockets; i++) {
    fds[i] = connect_to_port(SOCK_DGRAM, bench_argument(argc, argv, 1));
    /* A lost datagram fails the row. */
    struct timeval patience = {.tv_sec = 5};
    setsockopt(fds[i], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }

  double before = bench_clock(server_cpu);
  long message[WORDS] = {0}, sent = 0;
  for (long received = 0; received < total; received++) {
    /* Two bursts are in flight, so that the server need not sleep between them. */
    while (received % BURST == 0 && sent < total && sent < received + 2L * BURST) {
      message[0] = sent;
      BENCH_CHECK(send(fds[sent++ % sockets], message, sizeof message, 0) == sizeof message);
    }
    BENCH_CHECK(recv(fds[received % sockets], message, sizeof message, 0) == sizeof message &&
                message[0] == received);
  }
  return bench_report((bench_clock(server_cpu) - before) / (double)total);
}
