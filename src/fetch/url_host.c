/* Hosts, by uriparser and libidn2. Those take longer than all the rest of a request, and programs
 * call the same few hosts again and again, so each loop remembers its latest results. */
#include "url_host.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <eddy/address.h>
#include <eddy/error.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/scope.h>
#include <idn2.h>
#include <stdlib.h>
#include <string.h>
#include <uriparser/Uri.h>

enum {
  REMEMBERED = 8,
  MAX_TEXT = 1024, /* a name shrinks as it is decoded */
};

typedef struct {
  struct recent_host {
    size_t size; /* of `text`; 0 if the slot is free */
    char text[MAX_TEXT];
    url_host host;
  } slots[REMEMBERED];
  size_t next;
} recent_hosts;

static int bad_host(const char *why) { return eddy_fail(-EINVAL, "bad URL: its host %s", why); }

int eddy__url_decode(char *text) {
  const char *end = uriUnescapeInPlaceExA(text, URI_FALSE, URI_BR_DONT_TOUCH);
  return end == text + strlen(text) ? 0 : eddy_fail(-EINVAL, "bad URL: %%00 before its path");
}

static int set_name(url_host *host, const char *name, const char *zone) {
  host->zone = strlen(name);
  host->size = snprintf(host->name, sizeof host->name, "%s%s%s", name, *zone ? "%" : "", zone);
  return host->size < sizeof host->name ? 0 : bad_host("is longer than 255 bytes");
}

static bool is_ascii(const char *text) {
  while (*text && (unsigned char)*text < 0x80)
    text++;
  return !*text;
}

static int set_international_name(url_host *host, const char *name) {
  char *ascii;
  int result = idn2_to_ascii_8z(name, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
  /* Only the older rules allow symbols, which some registered names have. */
  if (result == IDN2_DISALLOWED)
    result = idn2_to_ascii_8z(name, &ascii, IDN2_NFC_INPUT | IDN2_TRANSITIONAL);
  if (result == IDN2_MALLOC)
    return -ENOMEM;
  if (result != IDN2_OK)
    return eddy_fail(-EINVAL, "bad URL: its host is not a valid name: %s", idn2_strerror(result));
  int status = set_name(host, ascii, "");
  idn2_free(ascii);
  return status;
}

/* A name whose last label is a number is an IPv4 address, perhaps as "127.1" or "0x7f000001". */
static int normalize_ipv4(url_host *host) {
  char name[sizeof host->name];
  snprintf(name, sizeof name, "%.*s", (int)host->size - (host->name[host->size - 1] == '.'),
           host->name);
  const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
  bool hexadecimal = strncmp(last, "0x", 2) == 0;
  const char *digits = hexadecimal ? last + 2 : last;
  if (!*last || digits[strspn(digits, hexadecimal ? "0123456789abcdef" : "0123456789")])
    return 0;
  struct in_addr address;
  if (!inet_aton(name, &address))
    return bad_host("is not a valid IPv4 address");
  return set_name(host, inet_ntop(AF_INET, &address, name, sizeof name), "");
}

static int take_name(url_host *host, char *name) {
  EDDY_TRY(eddy__url_decode(name));
  EDDY_TRY(is_ascii(name) ? set_name(host, name, "") : set_international_name(host, name));
  if (host->size == 0)
    return bad_host("is missing");
  for (char *next = host->name; *next; next++) {
    if (*next <= ' ' || strchr("#%/:<>?@[\\]^|\x7f", *next))
      return bad_host("has a character that no name may have");
    if (*next >= 'A' && *next <= 'Z')
      *next += 'a' - 'A';
  }
  return normalize_ipv4(host);
}

static int take_ipv6(url_host *host, const UriIp6 *ip, const char *zone) {
  eddy_address address = {.family = EDDY_IPV6};
  memcpy(address.ip, ip->data, sizeof address.ip);
  host->ipv6 = true;
  return set_name(host, eddy_address_host(&address).text, zone);
}

static int take_port(url_host *host, UriTextRangeA digits) {
  long port = digits.first == digits.afterLast ? URL_NO_PORT : strtol(digits.first, NULL, 10);
  host->port = (int)port;
  return port <= UINT16_MAX ? 0 : eddy_fail(-EINVAL, "bad URL: its port is above 65535");
}

/* uriparser knows no zones. The standard spells one "%25eth0", and people type "%eth0". */
static int cut_zone(char *text, char *zone) {
  char *start = text[0] == '[' ? strchr(text, '%') : NULL, *end = start ? strchr(start, ']') : NULL;
  if (!end)
    return 0;
  const char *name = start + (strncmp(start, "%25", 3) == 0 && start + 3 < end ? 3 : 1);
  memcpy(zone, name, end - name);
  zone[end - name] = '\0';
  memmove(start, end, strlen(end) + 1);
  for (const char *next = zone; *next; next++)
    if (!isalnum((unsigned char)*next) && !strchr("-._~", *next))
      return bad_host("has a bad zone");
  return *zone ? 0 : bad_host("has an empty zone");
}

static int parse_host(eddy_bytes given, url_host *host) {
  char text[MAX_TEXT + 1], zone[MAX_TEXT] = "", escaped[sizeof "//" + 3 * (size_t)MAX_TEXT] = "//";
  snprintf(text, sizeof text, "%.*s", (int)given.size, given.data);
  EDDY_TRY(cut_zone(text, zone));
  /* What a name may hold, but uriparser takes only as an escape. */
  char *end = escaped + strlen(escaped);
  for (const unsigned char *next = (unsigned char *)text; *next; next++)
    end += snprintf(end, sizeof "%XX", *next < 0x80 && !strchr("\"`{}", *next) ? "%c" : "%%%02X",
                    *next);

  UriUriA uri;
  int result = uriParseSingleUriA(&uri, escaped, NULL);
  if (result != URI_SUCCESS)
    return result == URI_ERROR_MALLOC ? -ENOMEM : bad_host("or port is malformed");
  *host = (url_host){0};
  int status = take_port(host, uri.portText);
  if (status == 0 && uri.hostData.ip6) {
    status = take_ipv6(host, uri.hostData.ip6, zone);
  } else if (status == 0) {
    char *name = escaped + strlen("//");
    name[uri.hostText.afterLast - uri.hostText.first] = '\0';
    status = uri.hostData.ipFuture.first ? bad_host("is malformed") : take_name(host, name);
  }
  uriFreeUriMembersA(&uri);
  return status;
}

int eddy__url_host(eddy_bytes text, const url_host **host) {
  static const eddy_loop_state_type type = {.size = sizeof(recent_hosts)};
  if (text.size == 0 || text.size > MAX_TEXT)
    return bad_host(text.size ? "is longer than 255 bytes" : "is missing");
  recent_hosts *recent = eddy_loop_state(&type);
  if (!recent)
    return -ENOMEM;
  for (struct recent_host *slot = recent->slots; slot < recent->slots + REMEMBERED; slot++) {
    *host = &slot->host;
    if (slot->size == text.size && memcmp(slot->text, text.data, text.size) == 0)
      return 0;
  }
  struct recent_host *slot = &recent->slots[recent->next++ % REMEMBERED];
  slot->size = 0;
  EDDY_TRY(parse_host(text, &slot->host));
  memcpy(slot->text, text.data, text.size);
  slot->size = text.size;
  *host = &slot->host;
  return 0;
}
