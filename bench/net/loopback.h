/* What the load generators share: blocking sockets to a server on loopback. */
#ifndef BENCH_LOOPBACK_H
#define BENCH_LOOPBACK_H

#include "bench.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>

static inline int connect_to_port(int type, long port) {
  struct sockaddr_in server = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  int fd = socket(AF_INET, type, 0);
  BENCH_CHECK(fd >= 0 && connect(fd, (struct sockaddr *)&server, sizeof server) == 0);
  if (type == SOCK_STREAM)
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return fd;
}

/* Returns the CPU clock of the process whose id is the argument at `index`. */
static inline clockid_t cpu_clock_argument(int argc, char **argv, int index) {
  clockid_t clock;
  BENCH_CHECK(clock_getcpuclockid((pid_t)bench_argument(argc, argv, index), &clock) == 0);
  return clock;
}

#endif
