#include "sockets.h"

#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

bool has_ipv6(void) {
  struct sockaddr_in6 loopback = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
  int fd = socket(AF_INET6, SOCK_DGRAM, 0);
  if (fd < 0)
    return false;
  bool bound = bind(fd, (struct sockaddr *)&loopback, sizeof loopback) == 0;
  close(fd);
  return bound;
}

eddy_listener *listen_locally(void) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  return listener;
}

eddy_stream *connect_to_listener(const eddy_listener *listener) {
  eddy_stream *client;
  assert_ok(eddy_connect(eddy_address_format(eddy_listener_address(listener)).text, NULL, &client));
  return client;
}

stream_pair tcp_pair(void) {
  enum { KERNEL_BUFFER = 128 * 1024 };
  eddy_listener *listener = listen_locally();
  stream_pair pair = {.client = connect_to_listener(listener)};
  assert_ok(eddy_accept(listener, &pair.server));
  eddy_listener_close(listener);
  assert_ok(eddy_stream_set_buffer_sizes(pair.client, KERNEL_BUFFER, KERNEL_BUFFER));
  assert_ok(eddy_stream_set_buffer_sizes(pair.server, KERNEL_BUFFER, KERNEL_BUFFER));
  return pair;
}

stream_pair unix_pair(void) {
  stream_pair pair;
  assert_ok(eddy_socket_pair(&pair.client, &pair.server));
  return pair;
}

stream_pair pipe_pair(void) {
  stream_pair pair;
  assert_ok(eddy_pipe(&pair.server, &pair.client));
  return pair;
}

const char *pattern(void) {
  static char bytes[STALLING_SIZE];
  static uint64_t seed;
  if (seed == 0)
    for (size_t i = 0; i < sizeof bytes; i++)
      bytes[i] = (char)random_below(&seed, 256);
  return bytes;
}

void write_text(eddy_stream *stream, const char *text) {
  assert_ok(eddy_write(stream, text, strlen(text)));
}

void assert_reads(eddy_stream *stream, const char *text) {
  char buffer[256] = "";
  assert_int_equal(eddy_read_exact(stream, buffer, strlen(text)), strlen(text));
  assert_string_equal(buffer, text);
}

int read_pattern(eddy_stream *stream, size_t *count) {
  char buffer[20000];
  ssize_t size;
  for (*count = 0; (size = eddy_read(stream, buffer, sizeof buffer)) > 0; *count += size)
    assert_true(memcmp(buffer, pattern() + *count, size) == 0);
  return (int)size;
}

int record(int error, eddy_value value, void *result) {
  assert_false(((outcome *)result)->done);
  *(outcome *)result = (outcome){true, error, value};
  return 0;
}

int64_t await_outcome(const outcome *result) {
  while (!result->done)
    assert_ok(eddy_sleep(EDDY_US(50)));
  return result->error ?: result->value.number;
}

void await_descriptors(int count) {
  for (int i = 0; i < 10000 && count_descriptors() != count; i++)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(count_descriptors(), count);
}
