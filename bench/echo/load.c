/* Keeps one request in flight on each connection, checks every answer, and prints the server's CPU
 * for each message that it wrote. Usage: load PORT SERVER_PID CONNECTIONS COPIES REQUESTS */
#include "bench.h"
#include "echo.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>

enum { MOST_EVENTS = 256 };

typedef struct {
  int fd;
  size_t received;
  long message[MESSAGE_SIZE / sizeof(long)];
} connection;

static void send_request(connection *self, long serial) {
  self->received = 0;
  self->message[0] = serial;
  BENCH_CHECK(send(self->fd, self->message, MESSAGE_SIZE, 0) == MESSAGE_SIZE);
}

/* Returns whether the answer is complete. */
static int receive_answer(connection *self, size_t size) {
  char answer[MESSAGE_SIZE * MOST_COPIES];
  ssize_t count = recv(self->fd, answer, sizeof answer, 0);
  BENCH_CHECK(count > 0 && count % MESSAGE_SIZE == 0 && self->received + count <= size);
  for (ssize_t at = 0; at < count; at += MESSAGE_SIZE)
    BENCH_CHECK(memcmp(answer + at, self->message, MESSAGE_SIZE) == 0);
  self->received += count;
  return self->received == size;
}

static void exchange(int poller, connection *all, long count, long copies, long requests) {
  long sent = 0;
  while (sent < count) {
    send_request(&all[sent], sent);
    sent++;
  }
  for (long answered = 0; answered < sent;) {
    struct epoll_event events[MOST_EVENTS];
    int ready = epoll_wait(poller, events, MOST_EVENTS, -1);
    for (int i = 0; i < ready; i++) {
      if (!receive_answer(events[i].data.ptr, copies * MESSAGE_SIZE))
        continue;
      answered++;
      if (sent < requests)
        send_request(events[i].data.ptr, sent++);
    }
  }
}

static void open_connection(connection *self, int poller, long port) {
  struct sockaddr_in server = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  self->fd = socket(AF_INET, SOCK_STREAM, 0);
  BENCH_CHECK(connect(self->fd, (struct sockaddr *)&server, sizeof server) == 0);
  setsockopt(self->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  /* A reset leaves no socket waiting out its time, to slow the next contestant. */
  setsockopt(self->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = self};
  BENCH_CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, self->fd, &event) == 0);
}

int main(int argc, char **argv) {
  long port = bench_argument(argc, argv, 1), count = bench_argument(argc, argv, 3);
  long copies = bench_argument(argc, argv, 4), requests = bench_argument(argc, argv, 5);
  clockid_t server_cpu;
  BENCH_CHECK(clock_getcpuclockid((pid_t)bench_argument(argc, argv, 2), &server_cpu) == 0);
  connection *all = calloc(count, sizeof *all);
  int poller = epoll_create1(0);
  BENCH_CHECK(all && poller >= 0 && requests >= count);
  for (long i = 0; i < count; i++)
    open_connection(&all[i], poller, port);

  exchange(poller, all, count, copies, 2 * count); /* to warm up */
  double before = bench_clock(server_cpu);
  exchange(poller, all, count, copies, requests);
  double used = bench_clock(server_cpu) - before;
  free(all);
  return bench_report(used / (double)(requests * copies));
}
