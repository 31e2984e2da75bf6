/* Addresses as text. */
#include "net.h"
#include "sys/addresses.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char unix_prefix[] = "unix:";
enum { PREFIX_SIZE = sizeof unix_prefix - 1 };

static bool is_unix(const char *text) {
  return text && strncmp(text, unix_prefix, PREFIX_SIZE) == 0;
}

/* Returns -1 unless all of `text` is a decimal number up to `most`. */
static long parse_number(const char *text, long most) {
  if (!*text || text[strspn(text, "0123456789")])
    return -1;
  long number = strtol(text, NULL, 10);
  return number <= most ? number : -1;
}

static bool parse_ipv6(const char *host, eddy_address *address) {
  char ip[SYS_IP_TEXT_SIZE] = "";
  size_t size = strcspn(host, "%");
  if (size >= sizeof ip || !eddy__sys_ip_parse(memcpy(ip, host, size), address))
    return false;
  if (!host[size])
    return true;
  long number = parse_number(host + size + 1, INT32_MAX);
  address->zone = number >= 0 ? (uint32_t)number : eddy__sys_interface_index(host + size + 1);
  return number >= 0 || address->zone != 0;
}

static bool parse_ip(const char *host, uint16_t port, eddy_address *address) {
  memset(address, 0, sizeof *address);
  address->port = port;
  address->family = strchr(host, ':') ? EDDY_IPV6 : EDDY_IPV4;
  return address->family == EDDY_IPV6 ? parse_ipv6(host, address)
                                      : eddy__sys_ip_parse(host, address);
}

int eddy_address_of_ip(const char *host, uint16_t port, eddy_address *address) {
  return parse_ip(host, port, address) ? 0
                                       : eddy_fail(-EINVAL, "\"%s\" is not an IP address", host);
}

int eddy_address_of_path(const char *path, eddy_address *address) {
  size_t size = strlen(path);
  if (size == 0)
    return eddy_fail(-EINVAL, "a unix socket's path is empty");
  if (size >= sizeof address->path)
    return eddy_fail(-ENAMETOOLONG, "a unix socket's path is limited to %zu bytes: %s",
                     sizeof address->path - 1, path);
  memset(address, 0, sizeof *address);
  address->family = EDDY_UNIX;
  memcpy(address->path, path, size + 1);
  return 0;
}

int eddy__split_endpoint(const char *text, endpoint *parts) {
  if (!text)
    return eddy_fail(-EINVAL, "the address is NULL");
  const char *colon = strrchr(text, ':');
  long port = colon ? parse_number(colon + 1, UINT16_MAX) : -1;
  if (port < 0)
    return eddy_fail(-EINVAL, "\"%s\" does not end in a port from :0 to :65535", text);
  bool bracketed = text[0] == '[' && colon[-1] == ']';
  const char *host = text + bracketed;
  size_t size = colon - bracketed - host;
  if (size == 0)
    return eddy_fail(-EINVAL, "\"%s\" lacks a host, such as 127.0.0.1, or [::] for all", text);
  if (bracketed != (memchr(host, ':', size) != NULL))
    return eddy_fail(-EINVAL, "\"%s\": IPv6 addresses, and no others, go in brackets", text);
  if (size >= sizeof parts->host)
    return eddy_fail(-ENAMETOOLONG, "a host name is limited to %zu bytes", sizeof parts->host - 1);
  *parts = (endpoint){.port = (uint16_t)port};
  memcpy(parts->host, host, size);
  return 0;
}

int eddy_address_parse(const char *text, eddy_address *address) {
  if (is_unix(text)) {
    bool abstract = text[PREFIX_SIZE] == '@';
    int result = eddy_address_of_path(text + PREFIX_SIZE + abstract, address);
    address->abstract = abstract;
    return result;
  }
  endpoint parts;
  return eddy__split_endpoint(text, &parts) ?: eddy_address_of_ip(parts.host, parts.port, address);
}

bool eddy__names_host(const char *text, endpoint *parts) {
  eddy_address address;
  return text && !is_unix(text) && text[0] != '[' && eddy__split_endpoint(text, parts) == 0 &&
         !parse_ip(parts->host, 0, &address);
}

static bool is_localhost(const char *host) {
  const char *expected = "localhost";
  for (; *expected; expected++, host++)
    if (tolower((unsigned char)*host) != *expected)
      return false;
  return !*host;
}

int eddy__parse_local_address(const char *text, eddy_address *address) {
  endpoint parts;
  if (eddy__names_host(text, &parts) && is_localhost(parts.host))
    return eddy_address_of_ip("127.0.0.1", parts.port, address);
  return eddy_address_parse(text, address);
}

eddy_address_text eddy_address_host(const eddy_address *address) {
  eddy_address_text host = {""};
  if (address->family == EDDY_UNIX)
    snprintf(host.text, sizeof host.text, "%s%s", address->abstract ? "@" : "", address->path);
  else if (address->family != EDDY_FAMILY_ANY)
    eddy__sys_ip_format(address, host.text);
  if (address->family == EDDY_IPV6 && address->zone) {
    char zone[SYS_INTERFACE_NAME_SIZE];
    if (!eddy__sys_interface_name(address->zone, zone))
      snprintf(zone, sizeof zone, "%u", address->zone);
    size_t size = strlen(host.text);
    snprintf(host.text + size, sizeof host.text - size, "%%%s", zone);
  }
  return host;
}

eddy_address_text eddy_address_format(const eddy_address *address) {
  eddy_address_text host = eddy_address_host(address), whole = {""};
  if (address->family == EDDY_UNIX)
    snprintf(whole.text, sizeof whole.text, "%s%.108s", unix_prefix, host.text);
  else if (address->family != EDDY_FAMILY_ANY)
    snprintf(whole.text, sizeof whole.text,
             address->family == EDDY_IPV6 ? "[%.64s]:%u" : "%.64s:%u", host.text, address->port);
  return whole;
}

int eddy__fail_at(int code, const char *action, const eddy_address *address) {
  return eddy_fail(code, "cannot %s %s: %s", action, eddy_address_format(address).text,
                   eddy__sys_error_text(code));
}
