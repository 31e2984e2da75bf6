/* A UDP socket's addresses, options and multicast groups. */
#include "net.h"
#include "sys/addresses.h"
#include "sys/datagrams.h"

#include <eddy/scope.h>

/* For a socket that is closed this is no handle, so that each call fails with -EBADF. */
static sys_handle handle_of(const eddy_udp *udp) {
  int fd = eddy_udp_descriptor(udp);
  return fd < 0 ? SYS_NO_HANDLE : sys_handle_of_descriptor(fd);
}

int eddy_udp_connect(eddy_udp *udp, const eddy_address *peer) {
  return eddy__sys_datagram_connect(handle_of(udp), peer ?: &(eddy_address){0});
}

int eddy_udp_local_address(const eddy_udp *udp, eddy_address *address) {
  return eddy__sys_socket_address(handle_of(udp), false, address);
}

int eddy_udp_peer_address(const eddy_udp *udp, eddy_address *address) {
  return eddy__sys_socket_address(handle_of(udp), true, address);
}

int eddy_udp_set_broadcast(eddy_udp *udp, bool allowed) {
  return eddy__sys_socket_set(handle_of(udp), SYS_OPTION_BROADCAST, allowed);
}

int eddy_udp_set_hops(eddy_udp *udp, int hops) {
  return eddy__sys_socket_set(handle_of(udp), SYS_OPTION_HOPS, hops);
}

int eddy_udp_set_multicast_hops(eddy_udp *udp, int hops) {
  return eddy__sys_socket_set(handle_of(udp), SYS_OPTION_MULTICAST_HOPS, hops);
}

int eddy_udp_set_multicast_loop(eddy_udp *udp, bool loop) {
  return eddy__sys_socket_set(handle_of(udp), SYS_OPTION_MULTICAST_LOOP, loop);
}

static int interface_index(const char *name) {
  if (!name)
    return 0;
  return (int)eddy__sys_interface_index(name)
             ?: eddy_fail(-ENODEV, "there is no interface \"%s\"", name);
}

int eddy_udp_set_multicast_interface(eddy_udp *udp, const char *interface) {
  int index = interface_index(interface);
  EDDY_TRY(index);
  return eddy__sys_socket_set(handle_of(udp), SYS_OPTION_MULTICAST_INTERFACE, index);
}

static int change_membership(eddy_udp *udp, bool join, const char *group, const char *interface,
                             const char *source) {
  int index = interface_index(interface);
  EDDY_TRY(index);
  eddy_address group_address, source_address;
  EDDY_TRY(eddy_address_of_ip(group, 0, &group_address));
  if (source)
    EDDY_TRY(eddy_address_of_ip(source, 0, &source_address));
  return eddy__sys_datagram_membership(handle_of(udp), join, &group_address, index,
                                       source ? &source_address : NULL);
}

int eddy_udp_join(eddy_udp *udp, const char *group, const char *interface, const char *source) {
  return change_membership(udp, true, group, interface, source);
}

int eddy_udp_leave(eddy_udp *udp, const char *group, const char *interface, const char *source) {
  return change_membership(udp, false, group, interface, source);
}
