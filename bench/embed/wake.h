/* A sender that writes the time to a socket, with pauses in which the host falls asleep, and the
 * record of how long each message took to reach its callback. */
#ifndef BENCH_WAKE_H
#define BENCH_WAKE_H

#include "bench.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/socket.h>

enum { WARM_UP = 100, PAUSE_US = 200 };

static struct {
  int ends[2];
  long count, received;
  double *delays;
  pthread_t sender, host;
  sem_t handled;
} wake;

/* One message at a time, so that each finds the host asleep. */
static void *send_times(void *data) {
  for (long i = 0; i < wake.count; i++) {
    usleep(PAUSE_US);
    double now = bench_now();
    BENCH_CHECK(write(wake.ends[1], &now, sizeof now) == sizeof now);
    BENCH_CHECK(sem_wait(&wake.handled) == 0);
  }
  return NULL;
}

/* Returns the descriptor to read. */
static int wake_start(int argc, char **argv) {
  wake.count = WARM_UP + bench_argument(argc, argv, 1);
  wake.delays = calloc(wake.count, sizeof(double));
  wake.host = pthread_self();
  BENCH_CHECK(wake.delays && sem_init(&wake.handled, 0, 0) == 0);
  BENCH_CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, wake.ends) == 0);
  BENCH_CHECK(pthread_create(&wake.sender, NULL, send_times, NULL) == 0);
  return wake.ends[0];
}

static void wake_record(double sent) {
  wake.delays[wake.received++] = bench_now() - sent;
  BENCH_CHECK(pthread_equal(pthread_self(), wake.host) && sem_post(&wake.handled) == 0);
}

/* The host's own poll. */
static void wake_wait(int fd) {
  BENCH_CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1) == 1 || errno == EINTR);
}

static int by_size(const void *first, const void *second) {
  double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static int wake_report(void) {
  BENCH_CHECK(pthread_join(wake.sender, NULL) == 0);
  long count = wake.count - WARM_UP;
  double *delays = wake.delays + WARM_UP;
  qsort(delays, count, sizeof *delays, by_size);
  printf("median %.0f\n", delays[count / 2]);
  return bench_report(delays[count * 99 / 100]);
}

#endif
