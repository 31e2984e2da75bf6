/* Addresses in the form that the kernel takes and gives. */
#ifndef EDDY_SYS_LINUX_SOCKADDR_H
#define EDDY_SYS_LINUX_SOCKADDR_H

#include <eddy/address.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
  union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
    struct sockaddr_storage storage;
  };
  socklen_t size;
} system_address;

system_address eddy__linux_to_sockaddr(const eddy_address *address);
eddy_address eddy__linux_from_sockaddr(const struct sockaddr *address, socklen_t size);

static inline int domain_of(eddy_family family) {
  return eddy__linux_to_sockaddr(&(eddy_address){.family = family}).any.sa_family;
}

#endif
