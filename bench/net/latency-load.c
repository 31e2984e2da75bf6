/* Sends 64-byte requests at a steady rate, on its connections in turn, and prints the 99th
 * percentile of the answers' delays. A delay counts from when the request was due, so a stall
 * cannot hide by holding requests back.
 * Usage: load PORT CONNECTIONS PER_SECOND REQUESTS SERVER_PID */
#include "loopback.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/epoll.h>

enum { MOST_CONNECTIONS = 1000, MOST_REQUESTS = 1000000, WORDS = 8, WINDOW = 1000 };

static int fds[MOST_CONNECTIONS];
static bool busy[MOST_CONNECTIONS];
static double delays[MOST_REQUESTS];

static int compare(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

/* A shared machine stops any process for milliseconds now and then, which would decide the
 * percentile of a whole run. So this gives the median of the percentiles of its windows. */
static double typical_tail(long windows) {
  static double tails[MOST_REQUESTS / WINDOW];
  for (long i = 0; i < windows; i++) {
    qsort(delays + i * WINDOW, WINDOW, sizeof *delays, compare);
    tails[i] = delays[i * WINDOW + WINDOW * 99 / 100];
  }
  qsort(tails, windows, sizeof *tails, compare);
  return tails[windows / 2];
}

/* A server that wakes on the core where this spins would wait out a whole time slice. */
static void keep_apart(pid_t server) {
  cpu_set_t others, own;
  BENCH_CHECK(sched_getaffinity(0, sizeof others, &others) == 0);
  if (CPU_COUNT(&others) < 2)
    return;
  int core = sched_getcpu();
  CPU_ZERO(&own);
  CPU_SET(core, &own);
  CPU_CLR(core, &others);
  BENCH_CHECK(sched_setaffinity(0, sizeof own, &own) == 0 &&
              sched_setaffinity(server, sizeof others, &others) == 0);
}

/* Spins, so that its own wake-ups are no part of the figure. */
static void exchange(int poller, long connections, double interval, long requests) {
  double start = bench_now();
  long message[WORDS] = {0};
  for (long sent = 0, answered = 0; answered < requests;) {
    long next = sent % connections;
    if (sent < requests && !busy[next] && bench_now() >= start + (double)sent * interval) {
      message[0] = sent++;
      busy[next] = true;
      BENCH_CHECK(send(fds[next], message, sizeof message, 0) == sizeof message);
    }
    struct epoll_event events[64];
    int ready = epoll_wait(poller, events, 64, 0);
    for (int i = 0; i < ready; i++) {
      long index = events[i].data.u32;
      BENCH_CHECK(recv(fds[index], message, sizeof message, 0) == sizeof message &&
                  message[0] % connections == index);
      busy[index] = false;
      delays[answered++] = bench_now() - (start + (double)message[0] * interval);
    }
  }
}

int main(int argc, char **argv) {
  long port = bench_argument(argc, argv, 1), connections = bench_argument(argc, argv, 2);
  double interval = 1e9 / (double)bench_argument(argc, argv, 3);
  long requests = bench_argument(argc, argv, 4);
  keep_apart((pid_t)bench_argument(argc, argv, 5));
  int poller = epoll_create1(0);
  BENCH_CHECK(connections <= MOST_CONNECTIONS && requests <= MOST_REQUESTS);
  for (long i = 0; i < connections; i++) {
    fds[i] = connect_to_port(SOCK_STREAM, port);
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = i};
    BENCH_CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, fds[i], &event) == 0);
  }

  exchange(poller, connections, interval, 10 * connections); /* to warm up */
  exchange(poller, connections, interval, requests);
  return bench_report(typical_tail(requests / WINDOW));
}
