/* Names, through the system's resolver. Lookups have threads of their own, so stalled ones hold up
 * no other work, and one that is cancelled returns at once.
 *
 * They fail with -ENOENT if there is no such name, -ENODATA if it has no address of that family,
 * -EAGAIN if the resolver failed for now, and -EIO if it failed for good. */
#ifndef EDDY_DNS_H
#define EDDY_DNS_H

#include <eddy/address.h>

EDDY_BEGIN_DECLS

__extension__ typedef struct eddy_addresses {
  size_t count; /* at least 1 */
  eddy_address items[];
} eddy_addresses;

/* Finds the addresses of `host`, in the resolver's order, each with `port`. The caller passes them
 * to free(); a callback gets them as its result. */
int eddy_lookup(const char *host, uint16_t port, eddy_family family, eddy_addresses **addresses);
#define eddy_lookup(...) EDDY_SITED(eddy_lookup, __VA_ARGS__)
eddy_id eddy_lookup_cb(const char *host, uint16_t port, eddy_family family, eddy_callback *callback,
                       void *data);
#define eddy_lookup_cb(...) EDDY_SITED(eddy_lookup_cb, __VA_ARGS__)

typedef struct eddy_name {
  char host[256];
  char service[32]; /* the port's name, or else its number */
} eddy_name;

/* Finds the name of an IP address. The caller passes it to free(); a callback gets it as its
 * result. */
int eddy_lookup_name(const eddy_address *address, eddy_name **name);
#define eddy_lookup_name(...) EDDY_SITED(eddy_lookup_name, __VA_ARGS__)
eddy_id eddy_lookup_name_cb(const eddy_address *address, eddy_callback *callback, void *data);
#define eddy_lookup_name_cb(...) EDDY_SITED(eddy_lookup_name_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif
