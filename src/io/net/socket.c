/* Making sockets, and their addresses and options. */
#include "net.h"

#include <netinet/tcp.h>
#include <string.h>

int eddy__fail_at(int code, const char *action, const eddy_address *address) {
  return eddy_fail(code, "cannot %s %s: %s", action, eddy_address_format(address).text,
                   strerror(-code));
}

int eddy__set_option(int fd, int level, int name, int value) {
  if (fd < 0)
    return fd;
  return setsockopt(fd, level, name, &value, sizeof value) < 0 ? -errno : 0;
}

int eddy__get_option(int fd, int name) {
  int value;
  return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) < 0 ? -errno : value;
}

int eddy__socket(eddy_family family, int type) {
  int domain = eddy__address_to_system(&(eddy_address){.family = family}).any.sa_family;
  int fd = socket(domain, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0)
    return -errno;
  /* Accepted sockets inherit this from their listener. */
  if (type == SOCK_STREAM && family != EDDY_UNIX)
    eddy__set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
  return fd;
}

int eddy__bind(int fd, const eddy_address *address, bind_options options) {
  int result = 0;
  if (options.reuse_address)
    result = eddy__set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
  if (result == 0 && options.reuse_port)
    result = eddy__set_option(fd, SOL_SOCKET, SO_REUSEPORT, true);
  if (result == 0 && address->family == EDDY_IPV6)
    result = eddy__set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, options.ipv6_only);
  system_address system = eddy__address_to_system(address);
  return result == 0 && bind(fd, &system.any, system.size) < 0 ? -errno : result;
}

int eddy__socket_address(int fd, bool peer, eddy_address *address) {
  if (fd < 0)
    return fd;
  system_address system = {.size = sizeof system.storage};
  if ((peer ? getpeername : getsockname)(fd, &system.any, &system.size) < 0)
    return -errno;
  *address = eddy__address_from_system(&system.any, system.size);
  return 0;
}

int eddy_stream_local_address(const eddy_stream *stream, eddy_address *address) {
  return eddy__socket_address(eddy_stream_descriptor(stream), false, address);
}

int eddy_stream_peer_address(const eddy_stream *stream, eddy_address *address) {
  return eddy__socket_address(eddy_stream_descriptor(stream), true, address);
}

int eddy_stream_set_no_delay(eddy_stream *stream, bool no_delay) {
  return eddy__set_option(eddy_stream_descriptor(stream), IPPROTO_TCP, TCP_NODELAY, no_delay);
}

int eddy_stream_set_keep_alive(eddy_stream *stream, eddy_time idle) {
  int fd = eddy_stream_descriptor(stream);
  if (idle < 0 || idle > EDDY_SECONDS(INT16_MAX))
    return eddy_fail(-EINVAL, "the idle time must be from 0 to %d s", INT16_MAX);
  int seconds = (int)((idle + EDDY_SECONDS(1) - 1) / EDDY_SECONDS(1));
  int result = idle ? eddy__set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, seconds) : 0;
  return result ?: eddy__set_option(fd, SOL_SOCKET, SO_KEEPALIVE, idle > 0);
}

int eddy_stream_set_buffer_sizes(eddy_stream *stream, int receive, int send) {
  int fd = eddy_stream_descriptor(stream);
  int result = receive ? eddy__set_option(fd, SOL_SOCKET, SO_RCVBUF, receive) : 0;
  return result == 0 && send ? eddy__set_option(fd, SOL_SOCKET, SO_SNDBUF, send) : result;
}
