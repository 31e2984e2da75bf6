/* SOCKS 5 (RFC 1928, with RFC 1929's passwords) and SOCKS 4. With the schemes socks5h and socks4a
 * the proxy looks the host up. With the others we do, and give it an address. */
#include "proxy.h"

#include "dial_lookup.h"

#include <assert.h>
#include <eddy/scope.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELD = 255, CONNECT = 1 };
enum { METHOD_NONE = 0, METHOD_PASSWORD = 2, METHOD_REFUSED = 0xff, PASSWORD_VERSION = 1 };
enum { TYPE_IPV4 = 1, TYPE_NAME = 3, TYPE_IPV6 = 4 };
enum { SOCKS4_GRANTED = 90, SOCKS4_FAILED = 91, SOCKS4_WRONG_USER = 93 };

typedef struct {
  uint8_t bytes[2 * MAX_FIELD + 16];
  size_t size;
} packet;

static void add(packet *self, const void *bytes, size_t size) {
  assert(size <= sizeof self->bytes - self->size);
  memcpy(self->bytes + self->size, bytes, size);
  self->size += size;
}

static void add_byte(packet *self, uint8_t byte) { add(self, &byte, 1); }

static void add_port(packet *self, uint16_t port) {
  add_byte(self, port >> 8);
  add_byte(self, port & 0xff);
}

static void add_counted(packet *self, const char *text) {
  add_byte(self, strlen(text));
  add(self, text, strlen(text));
}

static int receive(eddy_stream *stream, uint8_t *bytes, size_t size) {
  ssize_t count = eddy_read_exact(stream, bytes, size);
  if (count == 0 || count == -ENODATA)
    return eddy_fail(-ECONNRESET, "the proxy hung up");
  return count < 0 ? (int)count : 0;
}

static int ask(eddy_stream *stream, const packet *question, uint8_t *answer, size_t size) {
  return eddy_write(stream, question->bytes, question->size) ?: receive(stream, answer, size);
}

static int malformed(void) { return eddy_fail(-EPROTO, "the proxy's answer is not SOCKS"); }

/* Gives the host's address, or one of no family if the proxy is to look the name up. IPv4 comes
 * first, since there is only one try, and more proxies can reach it. */
static int choose_address(const fetch_url *url, bool by_name, eddy_address *address) {
  if (by_name) {
    if (eddy_address_of_ip(url->host, url->port, address) < 0) {
      eddy_error_release(eddy_error_take(-EINVAL));
      *address = (eddy_address){0};
    }
    return 0;
  }
  eddy_addresses *found;
  EDDY_TRY(eddy__dial_lookup(url, &found));
  *address = found->items[0];
  for (size_t i = 1; i < found->count && address->family != EDDY_IPV4; i++)
    if (found->items[i].family == EDDY_IPV4)
      *address = found->items[i];
  free(found);
  return 0;
}

static int log_in(eddy_stream *stream, const fetch_url *proxy) {
  packet offer = proxy->user ? (packet){{5, 2, METHOD_NONE, METHOD_PASSWORD}, 4}
                             : (packet){{5, 1, METHOD_NONE}, 3};
  uint8_t answer[2];
  EDDY_TRY(ask(stream, &offer, answer, sizeof answer));
  uint8_t method = answer[1];
  if (answer[0] != 5 ||
      (method != METHOD_NONE && method != METHOD_PASSWORD && method != METHOD_REFUSED))
    return malformed();
  if (method == METHOD_NONE)
    return 0;
  if (method == METHOD_REFUSED || !proxy->user)
    return eddy_fail(-EACCES, "the proxy wants %scredentials",
                     proxy->user ? "another kind of " : "");
  packet login = {{PASSWORD_VERSION}, 1};
  add_counted(&login, proxy->user);
  add_counted(&login, proxy->password);
  /* Proxies differ about the version in this answer. */
  EDDY_TRY(ask(stream, &login, answer, sizeof answer));
  return answer[1] == 0 ? 0 : eddy_fail(-EACCES, "the proxy refused the credentials");
}

static int refusal(uint8_t reply, const fetch_url *url) {
  static const struct {
    int code;
    const char *words;
  } replies[] = {
      {-EPROTO, "its reason is unknown"},
      {-ECONNREFUSED, "it failed"},
      {-EACCES, "its rules forbid that"},
      {-ENETUNREACH, "the network is unreachable"},
      {-EHOSTUNREACH, "the host is unreachable"},
      {-ECONNREFUSED, "the connection was refused"},
      {-ETIMEDOUT, "it timed out"},
      {-EPROTO, "it lacks the command"},
      {-EAFNOSUPPORT, "it lacks the kind of address"},
  };
  size_t index = reply < sizeof replies / sizeof *replies ? reply : 0;
  return eddy_fail(replies[index].code, "the proxy did not connect to %s: %s", url->authority,
                   replies[index].words);
}

/* The answer ends with the proxy's own address and port, for which we have no use. */
static int skip_bound_address(eddy_stream *stream, uint8_t type) {
  uint8_t size = type == TYPE_IPV4 ? 4 : 16, bytes[MAX_FIELD + sizeof(uint16_t)];
  if (type == TYPE_NAME)
    EDDY_TRY(receive(stream, &size, 1));
  else if (type != TYPE_IPV4 && type != TYPE_IPV6)
    return malformed();
  return receive(stream, bytes, size + sizeof(uint16_t));
}

static int connect5(eddy_stream *stream, const fetch_url *url, const eddy_address *address) {
  packet request = {{5, CONNECT, 0}, 3};
  if (address->family == EDDY_FAMILY_ANY) {
    add_byte(&request, TYPE_NAME);
    add_counted(&request, url->host);
  } else {
    add_byte(&request, address->family == EDDY_IPV4 ? TYPE_IPV4 : TYPE_IPV6);
    add(&request, address->ip, address->family == EDDY_IPV4 ? 4 : 16);
  }
  add_port(&request, url->port);
  uint8_t answer[4];
  EDDY_TRY(ask(stream, &request, answer, sizeof answer));
  if (answer[0] != 5)
    return malformed();
  return answer[1] ? refusal(answer[1], url) : skip_bound_address(stream, answer[3]);
}

static int connect4(eddy_stream *stream, const char *user, const fetch_url *url,
                    const eddy_address *address) {
  static const uint8_t name_follows[] = {0, 0, 0, 1};
  if (address->family == EDDY_IPV6)
    return eddy_fail(-EAFNOSUPPORT, "SOCKS 4 cannot reach %s, which has only IPv6", url->authority);
  packet request = {{4, CONNECT}, 2};
  add_port(&request, url->port);
  add(&request, address->family == EDDY_IPV4 ? address->ip : name_follows, 4);
  add(&request, user, strlen(user) + 1);
  if (address->family == EDDY_FAMILY_ANY)
    add(&request, url->host, strlen(url->host) + 1);
  uint8_t answer[8];
  EDDY_TRY(ask(stream, &request, answer, sizeof answer));
  if (answer[0] != 0 || answer[1] < SOCKS4_GRANTED || answer[1] > SOCKS4_WRONG_USER)
    return malformed();
  if (answer[1] == SOCKS4_GRANTED)
    return 0;
  return eddy_fail(answer[1] == SOCKS4_FAILED ? -ECONNREFUSED : -EACCES,
                   "the proxy did not connect to %s: SOCKS 4 reply %d", url->authority, answer[1]);
}

int eddy__proxy_socks(eddy_stream *stream, const fetch_url *proxy, const fetch_url *url) {
  if (proxy->user && (strlen(proxy->user) > MAX_FIELD || strlen(proxy->password) > MAX_FIELD))
    return eddy_fail(-EINVAL, "a SOCKS user or password is limited to %d bytes", MAX_FIELD);
  bool by_name = strcmp(proxy->scheme, "socks5h") == 0 || strcmp(proxy->scheme, "socks4a") == 0;
  eddy_address address;
  EDDY_TRY(choose_address(url, by_name, &address));
  if (strncmp(proxy->scheme, "socks5", strlen("socks5")) != 0)
    return connect4(stream, proxy->user ?: "", url, &address);
  return log_in(stream, proxy) ?: connect5(stream, url, &address);
}
