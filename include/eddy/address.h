/* Socket addresses. As text they are "127.0.0.1:80", "[::1]:80", "[fe80::1%eth0]:80",
 * "unix:/run/app.sock", or "unix:@name" in the abstract namespace. These work on any thread. */
#ifndef EDDY_ADDRESS_H
#define EDDY_ADDRESS_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

typedef enum eddy_family { EDDY_FAMILY_ANY, EDDY_IPV4, EDDY_IPV6, EDDY_UNIX } eddy_family;

typedef struct eddy_address {
  eddy_family family;
  uint16_t port; /* in the host's byte order */
  bool abstract; /* `path` is a name in the abstract namespace */
  uint32_t zone; /* the interface of a link-local IPv6 address */
  union {
    uint8_t ip[16]; /* the first 4 for IPv4 */
    char path[108]; /* ends with a NUL; empty for an unnamed socket */
  };
} eddy_address;

/* Room for any address as text. */
typedef struct eddy_address_text {
  char text[120];
} eddy_address_text;

/* Parses a whole address, without looking names up. Fails with -EINVAL or -ENAMETOOLONG. */
int eddy_address_parse(const char *text, eddy_address *address);

/* The same from parts. `host` is an IP address without brackets. */
int eddy_address_of_ip(const char *host, uint16_t port, eddy_address *address);
int eddy_address_of_path(const char *path, eddy_address *address);

/* Return the whole address as text, or only its IP address or path:
 *
 *     printf("%s\n", eddy_address_format(&address).text); */
eddy_address_text eddy_address_format(const eddy_address *address);
eddy_address_text eddy_address_host(const eddy_address *address);

EDDY_END_DECLS

#endif
