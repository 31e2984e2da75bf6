/* Prints its port, and echoes datagrams with recvmmsg() and sendmmsg(), in libuv's largest batch.
 */
#include "bench.h"

#include <uv.h>

enum { BATCH = 20, SLOT = 64 * 1024 };

static uv_buf_t bodies[BATCH], *body_lists[BATCH];
static struct sockaddr peers[BATCH], *peer_list[BATCH];
static unsigned list_sizes[BATCH], gathered;

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  static char shared[BATCH * SLOT];
  *buffer = uv_buf_init(shared, sizeof shared);
}

static void answer(uv_udp_t *udp, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *peer,
                   unsigned flags) {
  BENCH_CHECK(size >= 0);
  if (peer) {
    bodies[gathered] = uv_buf_init(buffer->base, size);
    peers[gathered++] = *peer;
  } else if (gathered > 0) {
    BENCH_CHECK(uv_udp_try_send2(udp, gathered, body_lists, list_sizes, peer_list, 0) ==
                (int)gathered);
    gathered = 0;
  }
}

int main(void) {
  for (int i = 0; i < BATCH; i++) {
    body_lists[i] = &bodies[i];
    peer_list[i] = &peers[i];
    list_sizes[i] = 1;
  }
  struct sockaddr_in address;
  uv_udp_t udp;
  uv_ip4_addr("127.0.0.1", 0, &address);
  BENCH_CHECK(uv_udp_init_ex(uv_default_loop(), &udp, AF_INET | UV_UDP_RECVMMSG) == 0);
  BENCH_CHECK(uv_udp_bind(&udp, (struct sockaddr *)&address, 0) == 0);
  uv_udp_getsockname(&udp, (struct sockaddr *)&address, &(int){sizeof address});
  printf("%d\n", ntohs(address.sin_port));
  fflush(stdout);
  uv_udp_recv_start(&udp, lend_buffer, answer);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
