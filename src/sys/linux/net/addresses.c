#include "sys/addresses.h"
#include "sockaddr.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(SYS_IP_TEXT_SIZE >= INET6_ADDRSTRLEN && SYS_INTERFACE_NAME_SIZE >= IF_NAMESIZE,
               "the sizes in sys/addresses.h are too small");

enum { PATH_OFFSET = offsetof(struct sockaddr_un, sun_path) };

system_address eddy__linux_to_sockaddr(const eddy_address *address) {
  system_address system = {.storage = {0}, .size = sizeof(struct sockaddr)};
  if (address->family == EDDY_IPV4) {
    system.ipv4.sin_family = AF_INET;
    system.ipv4.sin_port = htons(address->port);
    memcpy(&system.ipv4.sin_addr, address->ip, sizeof system.ipv4.sin_addr);
  } else if (address->family == EDDY_IPV6) {
    system.ipv6.sin6_family = AF_INET6;
    system.ipv6.sin6_port = htons(address->port);
    system.ipv6.sin6_scope_id = address->zone;
    memcpy(&system.ipv6.sin6_addr, address->ip, sizeof system.ipv6.sin6_addr);
    system.size = sizeof system.ipv6;
  } else if (address->family == EDDY_UNIX) {
    /* The one NUL comes before an abstract name, and after a path. */
    size_t size = strnlen(address->path, sizeof address->path - 1);
    system.local.sun_family = AF_UNIX;
    memcpy(system.local.sun_path + address->abstract, address->path, size);
    system.size = PATH_OFFSET + size + 1;
  }
  return system;
}

eddy_address eddy__linux_from_sockaddr(const struct sockaddr *any, socklen_t size) {
  eddy_address address = {.path = ""};
  system_address system = {.storage = {0}};
  memcpy(&system.storage, any, size < sizeof system.storage ? size : sizeof system.storage);
  if (system.any.sa_family == AF_INET) {
    address.family = EDDY_IPV4;
    address.port = ntohs(system.ipv4.sin_port);
    memcpy(address.ip, &system.ipv4.sin_addr, sizeof system.ipv4.sin_addr);
  } else if (system.any.sa_family == AF_INET6) {
    address.family = EDDY_IPV6;
    address.port = ntohs(system.ipv6.sin6_port);
    address.zone = system.ipv6.sin6_scope_id;
    memcpy(address.ip, &system.ipv6.sin6_addr, sizeof system.ipv6.sin6_addr);
  } else if (system.any.sa_family == AF_UNIX) {
    address.family = EDDY_UNIX;
    address.abstract = size > PATH_OFFSET && !system.local.sun_path[0];
    memcpy(address.path, system.local.sun_path + address.abstract, sizeof address.path - 1);
  }
  return address;
}

bool eddy__sys_ip_parse(const char *text, eddy_address *address) {
  return inet_pton(domain_of(address->family), text, address->ip) == 1;
}

void eddy__sys_ip_format(const eddy_address *address, char text[SYS_IP_TEXT_SIZE]) {
  inet_ntop(domain_of(address->family), address->ip, text, SYS_IP_TEXT_SIZE);
}

uint32_t eddy__sys_interface_index(const char *name) { return if_nametoindex(name); }

bool eddy__sys_interface_name(uint32_t index, char name[SYS_INTERFACE_NAME_SIZE]) {
  return if_indextoname(index, name) != NULL;
}

static int resolver_failure(int status, const char **reason) {
  int code = -EIO;
  if (status == EAI_NONAME)
    code = -ENOENT;
  else if (status == EAI_NODATA || status == EAI_ADDRFAMILY)
    code = -ENODATA;
  else if (status == EAI_AGAIN)
    code = -EAGAIN;
  else if (status == EAI_MEMORY)
    code = -ENOMEM;
  else if (status == EAI_SYSTEM && errno)
    code = -errno;
  *reason = status == EAI_SYSTEM ? eddy__sys_error_text(code) : gai_strerror(status);
  return code;
}

static eddy_addresses *list_addresses(const struct addrinfo *first) {
  size_t count = 0;
  for (const struct addrinfo *entry = first; entry; entry = entry->ai_next)
    count++;
  eddy_addresses *list = malloc(sizeof *list + count * sizeof *list->items);
  if (!list)
    return NULL;
  list->count = 0;
  for (const struct addrinfo *entry = first; entry; entry = entry->ai_next)
    list->items[list->count++] = eddy__linux_from_sockaddr(entry->ai_addr, entry->ai_addrlen);
  return list;
}

int eddy__sys_lookup(const char *host, eddy_family family, eddy_addresses **found,
                     const char **reason) {
  struct addrinfo *entries, hints = {.ai_family = domain_of(family), .ai_socktype = SOCK_STREAM};
  int status = getaddrinfo(host, NULL, &hints, &entries);
  if (status != 0)
    return resolver_failure(status, reason);
  *found = list_addresses(entries);
  freeaddrinfo(entries);
  return *found ? 0 : resolver_failure(EAI_MEMORY, reason);
}

int eddy__sys_lookup_name(const eddy_address *address, eddy_name *name, const char **reason) {
  system_address system = eddy__linux_to_sockaddr(address);
  int status = getnameinfo(&system.any, system.size, name->host, sizeof name->host, name->service,
                           sizeof name->service, NI_NAMEREQD);
  return status == 0 ? 0 : resolver_failure(status, reason);
}
