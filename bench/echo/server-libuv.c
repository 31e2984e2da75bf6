/* libuv at its cheapest: one shared read buffer, the copies gathered by hand, and uv_try_write(),
 * which needs no request. Usage: server PORT COPIES */
#include "bench.h"
#include "echo.h"

#include <string.h>
#include <uv.h>

static long copies;

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  static char shared[64 * 1024];
  *buffer = uv_buf_init(shared, sizeof shared);
}

static void free_handle(uv_handle_t *handle) { free(handle); }

static void answer(uv_stream_t *peer, ssize_t count, const uv_buf_t *buffer) {
  if (count < 0)
    uv_close((uv_handle_t *)peer, free_handle);
  if (count <= 0)
    return;
  char gathered[MESSAGE_SIZE * MOST_COPIES];
  BENCH_CHECK(count <= MESSAGE_SIZE && copies <= MOST_COPIES);
  for (long i = 0; i < copies; i++)
    memcpy(gathered + i * count, buffer->base, count);
  uv_buf_t output = uv_buf_init(gathered, copies * count);
  BENCH_CHECK(uv_try_write(peer, &output, 1) == (int)output.len);
}

static void accept_client(uv_stream_t *listener, int status) {
  uv_tcp_t *peer = malloc(sizeof *peer);
  BENCH_CHECK(status == 0 && peer && uv_tcp_init(listener->loop, peer) == 0);
  BENCH_CHECK(uv_accept(listener, (uv_stream_t *)peer) == 0);
  uv_tcp_nodelay(peer, 1);
  uv_read_start((uv_stream_t *)peer, lend_buffer, answer);
}

int main(int argc, char **argv) {
  struct sockaddr_in address;
  uv_tcp_t listener;
  uv_ip4_addr("127.0.0.1", (int)bench_argument(argc, argv, 1), &address);
  copies = bench_argument(argc, argv, 2);
  uv_tcp_init(uv_default_loop(), &listener);
  BENCH_CHECK(uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) == 0);
  BENCH_CHECK(uv_listen((uv_stream_t *)&listener, SOMAXCONN, accept_client) == 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
