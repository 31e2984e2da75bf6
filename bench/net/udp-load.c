/* Sends bursts of datagrams, checks their echoes, and prints the server's CPU for each.
 * Usage: load PORT SERVER_PID BURSTS */
#include "loopback.h"

enum { BURST = 32, WORDS = 8 };

int main(int argc, char **argv) {
  int fd = connect_to_port(SOCK_DGRAM, bench_argument(argc, argv, 1));
  clockid_t server_cpu = cpu_clock_argument(argc, argv, 2);
  long total = bench_argument(argc, argv, 3) * BURST;
  /* A lost datagram fails the row. */
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5}, sizeof(struct timeval));

  double before = bench_clock(server_cpu);
  long message[WORDS] = {0}, sent = 0;
  for (long received = 0; received < total; received++) {
    /* Two bursts are in flight, so that the server need not sleep between them. */
    while (received % BURST == 0 && sent < total && sent < received + 2L * BURST) {
      message[0] = sent++;
      BENCH_CHECK(send(fd, message, sizeof message, 0) == sizeof message);
    }
    BENCH_CHECK(recv(fd, message, sizeof message, 0) == sizeof message && message[0] < sent);
  }
  return bench_report((bench_clock(server_cpu) - before) / (double)total);
}
