/* A UDP socket's addresses, options and multicast groups. */
#include "net.h"

#include <eddy/scope.h>
#include <eddy/udp.h>
#include <net/if.h>

int eddy_udp_connect(eddy_udp *udp, const eddy_address *peer) {
  system_address system = eddy__address_to_system(peer ?: &(eddy_address){0});
  return connect(eddy_udp_descriptor(udp), &system.any, system.size) < 0 ? -errno : 0;
}

int eddy_udp_local_address(const eddy_udp *udp, eddy_address *address) {
  return eddy__socket_address(eddy_udp_descriptor(udp), false, address);
}

int eddy_udp_peer_address(const eddy_udp *udp, eddy_address *address) {
  return eddy__socket_address(eddy_udp_descriptor(udp), true, address);
}

int eddy_udp_set_broadcast(eddy_udp *udp, bool allowed) {
  return eddy__set_option(eddy_udp_descriptor(udp), SOL_SOCKET, SO_BROADCAST, allowed);
}

static bool is_ipv6(int fd) { return eddy__get_option(fd, SO_DOMAIN) == AF_INET6; }

/* An IPv6 socket may carry IPv4 too, so it gets both options. */
static int set_ip_option(eddy_udp *udp, int ipv4_name, int ipv6_name, int value) {
  int fd = eddy_udp_descriptor(udp);
  EDDY_TRY(eddy__set_option(fd, IPPROTO_IP, ipv4_name, value));
  return is_ipv6(fd) ? eddy__set_option(fd, IPPROTO_IPV6, ipv6_name, value) : 0;
}

int eddy_udp_set_hops(eddy_udp *udp, int hops) {
  return set_ip_option(udp, IP_TTL, IPV6_UNICAST_HOPS, hops);
}

int eddy_udp_set_multicast_hops(eddy_udp *udp, int hops) {
  return set_ip_option(udp, IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, hops);
}

int eddy_udp_set_multicast_loop(eddy_udp *udp, bool loop) {
  return set_ip_option(udp, IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP, loop);
}

static int interface_index(const char *name) {
  if (!name)
    return 0;
  return (int)if_nametoindex(name) ?: eddy_fail(-ENODEV, "there is no interface \"%s\"", name);
}

int eddy_udp_set_multicast_interface(eddy_udp *udp, const char *interface) {
  int fd = eddy_udp_descriptor(udp);
  struct ip_mreqn request = {.imr_ifindex = interface_index(interface)};
  EDDY_TRY(request.imr_ifindex);
  if (setsockopt(fd, IPPROTO_IP, IP_MULTICAST_IF, &request, sizeof request) < 0)
    return -errno;
  return is_ipv6(fd) ? eddy__set_option(fd, IPPROTO_IPV6, IPV6_MULTICAST_IF, request.imr_ifindex)
                     : 0;
}

static int parse_ip(const char *text, struct sockaddr_storage *storage) {
  eddy_address address;
  EDDY_TRY(eddy_address_of_ip(text, 0, &address));
  *storage = eddy__address_to_system(&address).storage;
  return 0;
}

static int change_membership(eddy_udp *udp, bool join, const char *group, const char *interface,
                             const char *source) {
  int index = interface_index(interface);
  EDDY_TRY(index);
  struct group_req any = {.gr_interface = index};
  EDDY_TRY(parse_ip(group, &any.gr_group));
  int fd = eddy_udp_descriptor(udp);
  int level = any.gr_group.ss_family == AF_INET6 ? IPPROTO_IPV6 : IPPROTO_IP;
  if (!source) {
    int name = join ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP;
    return setsockopt(fd, level, name, &any, sizeof any) < 0 ? -errno : 0;
  }
  struct group_source_req one = {.gsr_interface = index, .gsr_group = any.gr_group};
  EDDY_TRY(parse_ip(source, &one.gsr_source));
  int name = join ? MCAST_JOIN_SOURCE_GROUP : MCAST_LEAVE_SOURCE_GROUP;
  return setsockopt(fd, level, name, &one, sizeof one) < 0 ? -errno : 0;
}

int eddy_udp_join(eddy_udp *udp, const char *group, const char *interface, const char *source) {
  return change_membership(udp, true, group, interface, source);
}

int eddy_udp_leave(eddy_udp *udp, const char *group, const char *interface, const char *source) {
  return change_membership(udp, false, group, interface, source);
}
