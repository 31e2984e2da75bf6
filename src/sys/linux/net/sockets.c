#include "sys/sockets.h"
#include "../requests.h"
#include "sockaddr.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int set_option(int fd, int level, int name, int value) {
  return (int)or_errno(setsockopt(fd, level, name, &value, sizeof value));
}

/* Returns an option at the socket level that is a non-negative int, or a failure. */
static int get_option(int fd, int name) {
  int value;
  return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) < 0 ? -errno : value;
}

int eddy__sys_socket_open(eddy_family family, sys_socket_type type, sys_handle *opened) {
  bool is_stream = type == SYS_SOCKET_STREAM;
  int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
  opened->os = socket(domain_of(family), (is_stream ? SOCK_STREAM : SOCK_DGRAM) | flags, 0);
  if (opened->os < 0)
    return -errno;
  /* Accepted sockets inherit this from their listener. */
  if (is_stream && family != EDDY_UNIX)
    set_option(opened->os, IPPROTO_TCP, TCP_NODELAY, true);
  return 0;
}

int eddy__sys_socket_pair(sys_handle *first, sys_handle *second) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
    return -errno;
  first->os = ends[0];
  second->os = ends[1];
  return 0;
}

int eddy__sys_socket_type(sys_handle handle) {
  int type = get_option(handle.os, SO_TYPE);
  if (type == SOCK_STREAM)
    return SYS_SOCKET_STREAM;
  if (type == SOCK_DGRAM)
    return SYS_SOCKET_DATAGRAM;
  return type < 0 ? type : SYS_SOCKET_OTHER;
}

int eddy__sys_bind(sys_handle handle, const eddy_address *address, sys_bind_options options) {
  int result = 0;
  if (options.reuse_address)
    result = set_option(handle.os, SOL_SOCKET, SO_REUSEADDR, true);
  if (result == 0 && options.reuse_port)
    result = set_option(handle.os, SOL_SOCKET, SO_REUSEPORT, true);
  if (result == 0 && address->family == EDDY_IPV6)
    result = set_option(handle.os, IPPROTO_IPV6, IPV6_V6ONLY, options.ipv6_only);
  system_address system = eddy__linux_to_sockaddr(address);
  return result ?: (int)or_errno(bind(handle.os, &system.any, system.size));
}

int eddy__sys_socket_address(sys_handle handle, bool peer, eddy_address *address) {
  system_address system = {.size = sizeof system.storage};
  if ((peer ? getpeername : getsockname)(handle.os, &system.any, &system.size) < 0)
    return -errno;
  *address = eddy__linux_from_sockaddr(&system.any, system.size);
  return 0;
}

/* The kernel goes on with a handshake whether or not anyone waits for it. One that has succeeded by
 * the time of a cancellation counts, since -ECANCELED would mean that nothing happened. */
static int64_t handshake_outcome(sys_request *request) {
  if (!request->os.cancelled)
    return -abs(get_option(request->os.fd, SO_ERROR));
  eddy_address peer;
  return eddy__sys_socket_address((sys_handle){request->os.fd}, true, &peer) == 0 ? 0 : -ECANCELED;
}

int64_t eddy__sys_connect(sys_backend *backend, sys_request *request, sys_handle handle,
                          const eddy_address *address) {
  system_address system = eddy__linux_to_sockaddr(address);
  int64_t result = or_errno(connect(handle.os, &system.any, system.size));
  if (result != -EINPROGRESS)
    return result;
  request->os = (sys_request_state){.fd = handle.os,
                                    .events = EDDY_WRITABLE,
                                    .attempt = handshake_outcome,
                                    .attempts_when_cancelled = true};
  return eddy__linux_attempt_when_ready(backend, request);
}

int eddy__sys_shutdown(sys_handle handle) { return (int)or_errno(shutdown(handle.os, SHUT_WR)); }

/* On a socket, TIOCOUTQ counts the bytes that the peer has not acknowledged. A unix socket counts
 * those that it has not read, but they are in its queue already. */
bool eddy__sys_output_is_delivered(sys_handle handle) {
  int unacknowledged = 0;
  return ioctl(handle.os, TIOCOUTQ, &unacknowledged) < 0 || unacknowledged == 0 ||
         get_option(handle.os, SO_DOMAIN) == AF_UNIX;
}

void eddy__sys_reset_on_close(sys_handle handle) {
  struct linger no_time = {.l_onoff = 1};
  setsockopt(handle.os, SOL_SOCKET, SO_LINGER, &no_time, sizeof no_time);
}

int eddy__sys_listen(sys_handle handle, int backlog) {
  return (int)or_errno(listen(handle.os, backlog ?: INT_MAX));
}

int eddy__sys_listener_adopt(sys_handle handle) {
  int listening = get_option(handle.os, SO_ACCEPTCONN);
  if (listening <= 0)
    return listening ?: -EINVAL;
  set_option(handle.os, IPPROTO_TCP, TCP_NODELAY, true); /* which a unix socket refuses */
  return (int)or_errno(fcntl(handle.os, F_SETFL, fcntl(handle.os, F_GETFL) | O_NONBLOCK));
}

int64_t eddy__sys_accept(sys_backend *backend, sys_request *request, sys_handle handle) {
  request->os = (sys_request_state){.kind = REQUEST_ACCEPT, .fd = handle.os};
  return eddy__linux_start(backend, request);
}

sys_handle eddy__sys_accepted(int64_t result) { return (sys_handle){(int)result}; }

int eddy__sys_accept_now(sys_handle handle, sys_handle *client) {
  do
    client->os = accept4(handle.os, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  while (client->os < 0 && errno == ECONNABORTED);
  return client->os < 0 ? -errno : 0;
}

uint64_t eddy__sys_socket_file(const eddy_address *address) {
  struct stat status;
  bool has_file = address->family == EDDY_UNIX && !address->abstract &&
                  lstat(address->path, &status) == 0 && S_ISSOCK(status.st_mode);
  return has_file ? status.st_ino : 0;
}

void eddy__sys_socket_file_remove(const eddy_address *address) { unlink(address->path); }

int eddy__sys_socket_set(sys_handle handle, sys_socket_option option, int value) {
  static const struct {
    int level, name, ipv6_name;
  } options[] = {
      [SYS_OPTION_NO_DELAY] = {IPPROTO_TCP, TCP_NODELAY, 0},
      [SYS_OPTION_KEEP_ALIVE] = {SOL_SOCKET, SO_KEEPALIVE, 0},
      [SYS_OPTION_KEEP_ALIVE_IDLE] = {IPPROTO_TCP, TCP_KEEPIDLE, 0},
      [SYS_OPTION_RECEIVE_BUFFER] = {SOL_SOCKET, SO_RCVBUF, 0},
      [SYS_OPTION_SEND_BUFFER] = {SOL_SOCKET, SO_SNDBUF, 0},
      [SYS_OPTION_BROADCAST] = {SOL_SOCKET, SO_BROADCAST, 0},
      [SYS_OPTION_HOPS] = {IPPROTO_IP, IP_TTL, IPV6_UNICAST_HOPS},
      [SYS_OPTION_MULTICAST_HOPS] = {IPPROTO_IP, IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS},
      [SYS_OPTION_MULTICAST_LOOP] = {IPPROTO_IP, IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP},
      [SYS_OPTION_MULTICAST_INTERFACE] = {IPPROTO_IP, IP_MULTICAST_IF, IPV6_MULTICAST_IF},
  };
  int fd = handle.os, level = options[option].level, name = options[option].name;
  struct ip_mreqn by_index = {.imr_ifindex = value};
  int result = option == SYS_OPTION_MULTICAST_INTERFACE
                   ? (int)or_errno(setsockopt(fd, level, name, &by_index, sizeof by_index))
                   : set_option(fd, level, name, value);
  if (result < 0 || !options[option].ipv6_name || get_option(fd, SO_DOMAIN) != AF_INET6)
    return result;
  return set_option(fd, IPPROTO_IPV6, options[option].ipv6_name, value);
}
