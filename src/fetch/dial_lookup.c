/* A lookup takes a thread and often a trip to a name server, so a burst of connections shares one,
 * and each loop keeps the answer for a minute, or until none of its addresses can be reached.
 *
 * Those who want a name queue at its mutex. The first looks it up, and the others find the answer.
 * If the first is cancelled, the next one takes its place. A failure is given to those who were
 * already waiting, and to nobody who comes later. */
#include "dial_lookup.h"

#include <assert.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/net.h>
#include <eddy/sync.h>
#include <stdlib.h>
#include <string.h>

#define LIFETIME EDDY_SECONDS(60)

enum { KEPT = 64 };

typedef struct {
  char host[256];
  eddy_mutex *mutex;
  size_t users; /* while it has any, the slot keeps its host */
  eddy_addresses *addresses;
  eddy_time expiry;
  unsigned failures;
} known_name;

typedef struct {
  known_name slots[KEPT];
} known_names;

static void forget(known_name *name) {
  free(name->addresses);
  name->addresses = NULL;
  name->expiry = 0;
}

static void free_names(void *state) {
  known_names *names = state;
  for (known_name *name = names->slots; name < names->slots + KEPT; name++) {
    assert(name->users == 0);
    forget(name);
    eddy_mutex_free(name->mutex);
  }
}

/* Returns the slot of `host`, which may be a new one, or NULL if there is none to be had. */
static known_name *slot_of(const char *host) {
  static const eddy_loop_state_type type = {sizeof(known_names), free_names};
  known_names *names = eddy_loop_state(&type);
  known_name *oldest = NULL;
  for (size_t i = 0; names && i < KEPT; i++) {
    known_name *name = &names->slots[i];
    if (strcmp(name->host, host) == 0)
      return name;
    if (name->users == 0 && (!oldest || name->expiry < oldest->expiry))
      oldest = name;
  }
  if (!oldest || (!oldest->mutex && eddy_mutex_new(&oldest->mutex) < 0))
    return NULL;
  forget(oldest);
  snprintf(oldest->host, sizeof oldest->host, "%s", host);
  return oldest;
}

static int copy_addresses(const eddy_address *items, size_t count, uint16_t port,
                          eddy_addresses **copy) {
  if (!(*copy = malloc(sizeof **copy + count * sizeof *items)))
    return -ENOMEM;
  (*copy)->count = count;
  for (size_t i = 0; i < count; i++) {
    (*copy)->items[i] = items[i];
    (*copy)->items[i].port = port;
  }
  return 0;
}

static int ask_resolver(const fetch_url *url, eddy_addresses **addresses) {
  int status = eddy_lookup(url->host, url->port, EDDY_FAMILY_ANY, addresses);
  if (status != -ENOENT && status != -ENODATA && status != -EAGAIN && status != -EIO)
    return status;
  eddy_error *cause = eddy_error_take(status);
  return eddy_rethrow(eddy_error_new(-ENXIO, cause, "cannot find the host %s", url->host));
}

static int share_lookup(known_name *name, const fetch_url *url, eddy_addresses **addresses) {
  unsigned failures = name->failures;
  EDDY_LOCK(name->mutex);
  if (eddy_now() >= name->expiry) {
    if (name->failures != failures)
      return eddy_fail(-ENXIO, "cannot find the host %s", url->host);
    eddy_addresses *found;
    int status = ask_resolver(url, &found);
    name->failures += status == -ENXIO;
    EDDY_TRY(status);
    forget(name);
    name->addresses = found;
    name->expiry = eddy_deadline(LIFETIME);
  }
  return copy_addresses(name->addresses->items, name->addresses->count, url->port, addresses);
}

/* RFC 6761 keeps these names on this machine, whatever a name server says. */
static bool is_localhost(const char *host) {
  size_t size = strlen(host), suffix = strlen(".localhost");
  return strcmp(host, "localhost") == 0 ||
         (size > suffix && strcmp(host + size - suffix, ".localhost") == 0);
}

/* url_host.c has refused names that end in a number. */
static bool is_ip_address(const char *host) {
  return strchr(host, ':') || !host[strspn(host, "0123456789.")];
}

int eddy__dial_lookup(const fetch_url *url, eddy_addresses **addresses) {
  static const eddy_address loopback[] = {{EDDY_IPV4, .ip = {127, 0, 0, 1}},
                                          {EDDY_IPV6, .ip = {[15] = 1}}};
  if (is_localhost(url->host))
    return copy_addresses(loopback, 2, url->port, addresses);
  if (is_ip_address(url->host)) {
    eddy_address address;
    EDDY_TRY(eddy_address_of_ip(url->host, url->port, &address));
    return copy_addresses(&address, 1, url->port, addresses);
  }
  known_name *name = slot_of(url->host);
  if (!name)
    return ask_resolver(url, addresses);
  name->users++;
  int status = share_lookup(name, url, addresses);
  name->users--;
  return status;
}

int eddy__dial_host(const fetch_url *url, eddy_stream **stream) {
  eddy_addresses *addresses;
  EDDY_TRY(eddy__dial_lookup(url, &addresses));
  int status = eddy_connect_to(addresses->items, addresses->count, NULL, stream);
  free(addresses);
  bool was_looked_up = !is_localhost(url->host) && !is_ip_address(url->host);
  known_name *name = status < 0 && was_looked_up ? slot_of(url->host) : NULL;
  if (name)
    forget(name);
  return status;
}
