/* Reads each message straight into its place, and makes a write request only for what
 * uv_try_write() leaves. A client sends nothing until it has its answer. Usage: server PORT SIZE */
#include "messages.h"

#include <uv.h>

typedef struct {
  uv_tcp_t handle;
  uv_write_t write;
  size_t received;
  char *message;
} client;

static size_t size;

static void lend_rest(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  client *self = (client *)handle;
  *buffer = uv_buf_init(self->message + self->received, size - self->received);
}

static void free_client(uv_handle_t *handle) {
  free(((client *)handle)->message);
  free(handle);
}

static void check_write(uv_write_t *write, int status) { BENCH_CHECK(status == 0); }

static void answer(uv_stream_t *peer, ssize_t count, const uv_buf_t *buffer) {
  client *self = (client *)peer;
  if (count < 0)
    uv_close((uv_handle_t *)peer, free_client);
  if (count <= 0 || (self->received += count) < size)
    return;
  self->received = 0;
  uv_buf_t output = uv_buf_init(self->message, size);
  int sent = uv_try_write(peer, &output, 1);
  if (sent > 0)
    output = uv_buf_init(self->message + sent, size - sent);
  if (output.len > 0)
    BENCH_CHECK(uv_write(&self->write, peer, &output, 1, check_write) == 0);
}

static void accept_client(uv_stream_t *listener, int status) {
  client *self = malloc(sizeof *self);
  BENCH_CHECK(status == 0 && self && uv_tcp_init(listener->loop, &self->handle) == 0);
  self->received = 0;
  self->message = new_message(size);
  BENCH_CHECK(self->message && uv_accept(listener, (uv_stream_t *)self) == 0);
  uv_read_start((uv_stream_t *)self, lend_rest, answer);
}

int main(int argc, char **argv) {
  struct sockaddr_in address;
  uv_tcp_t listener;
  uv_ip4_addr("127.0.0.1", (int)bench_argument(argc, argv, 1), &address);
  size = bench_argument(argc, argv, 2);
  uv_tcp_init(uv_default_loop(), &listener);
  BENCH_CHECK(uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) == 0);
  uv_tcp_nodelay(&listener, 1); /* clients inherit it */
  BENCH_CHECK(uv_listen((uv_stream_t *)&listener, SOMAXCONN, accept_client) == 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
