/* libuv as hosts embed it: a thread polls its descriptor, wakes the host, and waits until the host
 * has run the loop. */
#include "wake.h"

#include <sys/eventfd.h>
#include <uv.h>

static int host_fd, timeout;
static uv_sem_t has_run;

static void *poll_loop(void *loop) {
  struct pollfd backend = {.fd = uv_backend_fd(loop), .events = POLLIN};
  for (;;) {
    uv_sem_wait(&has_run);
    poll(&backend, 1, timeout);
    eventfd_write(host_fd, 1);
  }
  return NULL;
}

static void lend(uv_handle_t *handle, size_t size, uv_buf_t *buffer) {
  static double room[2]; /* more than a message, which spares libuv a second read */
  *buffer = uv_buf_init((char *)room, sizeof room);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
  BENCH_CHECK(size == sizeof(double));
  wake_record(*(double *)buffer->base);
}

int main(int argc, char **argv) {
  uv_loop_t *loop = uv_default_loop();
  uv_pipe_t stream;
  pthread_t poller;
  host_fd = eventfd(0, 0);
  BENCH_CHECK(host_fd >= 0 && uv_sem_init(&has_run, 0) == 0);
  BENCH_CHECK(pthread_create(&poller, NULL, poll_loop, loop) == 0);
  BENCH_CHECK(uv_pipe_init(loop, &stream, 0) == 0);
  BENCH_CHECK(uv_pipe_open(&stream, wake_start(argc, argv)) == 0);
  BENCH_CHECK(uv_read_start((uv_stream_t *)&stream, lend, on_read) == 0);
  for (;;) {
    uv_run(loop, UV_RUN_NOWAIT);
    if (wake.received == wake.count)
      return wake_report();
    timeout = uv_backend_timeout(loop);
    uv_sem_post(&has_run);
    wake_wait(host_fd);
    eventfd_read(host_fd, &(eventfd_t){0});
  }
}
