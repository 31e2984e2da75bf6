/* IP addresses as text, and the names of hosts and interfaces. Any thread. */
#ifndef EDDY_SYS_ADDRESSES_H
#define EDDY_SYS_ADDRESSES_H

#include "sys.h"

#include <eddy/dns.h>

/* Both sizes count the NUL. */
enum { SYS_IP_TEXT_SIZE = 46, SYS_INTERFACE_NAME_SIZE = 16 };

/* Convert between text, without a zone, and the `ip` of an address whose family is IPv4 or IPv6. */
bool eddy__sys_ip_parse(const char *text, eddy_address *address);
void eddy__sys_ip_format(const eddy_address *address, char text[SYS_IP_TEXT_SIZE]);

/* These give 0 and false if there is no such interface. */
uint32_t eddy__sys_interface_index(const char *name);
bool eddy__sys_interface_name(uint32_t index, char name[SYS_INTERFACE_NAME_SIZE]);

/* Ask the system's resolver, which may block the thread for long and cannot be interrupted. They
 * fail with the codes that eddy/dns.h lists, and then `reason` gets static text that says why. The
 * caller frees `found`, whose ports are 0. */
int eddy__sys_lookup(const char *host, eddy_family family, eddy_addresses **found,
                     const char **reason);
int eddy__sys_lookup_name(const eddy_address *address, eddy_name *name, const char **reason);

#endif
