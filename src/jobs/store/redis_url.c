/* redis[s]://[[USER]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...][/DATABASE][?OPTION[&OPTION...]]
 *
 * The options are appendonly=no and, with TLS, ca=FILE, cert=FILE and key=FILE. One more is not for
 * users: learnt=HOST:PORT,... hands the nodes of a Cluster on to the store that renews a lease.
 * They are kept apart from the hosts, since those name the store and decide which certificates
 * pass. */
#include "redis.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int refuse(const char *reason) { return eddy_fail(-EINVAL, "bad Redis URL: %s", reason); }

/* Decodes in place. A percent sign that starts no escape stands for itself. */
static const char *decode(char *text) {
  char *out = text;
  for (const char *in = text; *in; in++) {
    bool escape = *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
    *out++ = (char)(escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
    in += escape ? 2 : 0;
  }
  *out = '\0';
  return *text ? text : NULL;
}

static bool is_number(const char *text, long least, long most) {
  size_t digits = strspn(text, "0123456789");
  long number = strtol(text, NULL, 10);
  return digits && !text[digits] && number >= least && number <= most;
}

/* With no colon, redis-cli takes it all as the password. */
static void parse_credentials(char *text, redis_url *url) {
  if (strchr(text, ':'))
    url->user = decode(strsep(&text, ":"));
  url->password = decode(text);
}

/* Appends "host:port" to a list. */
static int parse_address(char *host, byte_buffer *list) {
  char *end = *host == '[' ? strchr(host, ']') : host;
  if (!end)
    return refuse("its IPv6 address lacks the closing bracket");
  char *port = strchr(end, ':');
  if (port)
    *port++ = '\0';
  if (port && !is_number(port, 1, UINT16_MAX))
    return refuse("the port is not a number from 1 to 65535");
  if (!*host)
    return refuse("a host is missing");
  const char *parts[] = {list->size ? "," : "", host, ":", port ?: "6379"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    EDDY_TRY(eddy__buffer_append(list, parts[i], strlen(parts[i])));
  return 0;
}

/* Replaces `*addresses` with a copy of `text` in which each host has a port. */
static int parse_addresses(char *text, char **addresses) {
  byte_buffer list = {0};
  int result = 0;
  /* People put a space after a comma. */
  for (char *host; result == 0 && (host = strsep(&text, ","));)
    result = parse_address(host + strspn(host, " "), &list);
  result = result ?: eddy__buffer_append(&list, "", 1);
  free(*addresses);
  *addresses = list.bytes;
  return result;
}

static int parse_option(const char *name, char *value, redis_url *url) {
  if (value && strcmp(name, "learnt") == 0)
    return parse_addresses(value, &url->learnt);
  if (value && strcmp(name, "appendonly") == 0) {
    url->log_optional = strcmp(value, "no") == 0;
    return url->log_optional || strcmp(value, "yes") == 0 ? 0 : refuse("appendonly= is yes or no");
  }
  const char **file = strcmp(name, "ca") == 0     ? &url->ca
                      : strcmp(name, "cert") == 0 ? &url->cert
                      : strcmp(name, "key") == 0  ? &url->key
                                                  : NULL;
  if (!file || !value || !url->tls)
    return refuse("the options are appendonly=no and, only for rediss://, ca=, cert= and key=");
  *file = decode(value);
  return 0;
}

static int parse_query(char *query, redis_url *url) {
  url->has_query = query != NULL;
  for (char *value; (value = strsep(&query, "&"));) {
    const char *name = strsep(&value, "=");
    EDDY_TRY(parse_option(name, value, url));
  }
  return 0;
}

int eddy__redis_parse_url(eddy_jobs_store *store, redis_url *url) {
  url->tls = strncasecmp(store->location, "rediss://", strlen("rediss://")) == 0;
  const char *scheme = url->tls ? "rediss://" : "redis://";
  if (strncasecmp(store->location, scheme, strlen(scheme)) != 0)
    return eddy_fail(-EINVAL, "a store is a path, or a URL that starts with redis:// or rediss://");
  char *rest = url->text = strdup(store->location + strlen(scheme));
  url->given = strdup(store->location);
  if (!rest || !url->given)
    return -ENOMEM;
  /* The last @ counts, so that no part of a password that was not encoded is taken for a host. */
  char *at = strrchr(rest, '@');
  if (at) {
    *at = '\0';
    parse_credentials(rest, url);
    rest = at + 1;
  }
  char *path = strsep(&rest, "?");
  EDDY_TRY(parse_query(rest, url));
  EDDY_TRY(parse_addresses(strsep(&path, "/"), &url->hosts));
  url->database = path && *path ? path : NULL;
  if (url->database && !is_number(url->database, 0, INT32_MAX))
    return refuse("the database is not a number");
  if (asprintf(&store->name, "%s%s%s%s", scheme, url->hosts, url->database ? "/" : "",
               url->database ?: "") >= 0)
    return 0;
  store->name = NULL;
  return -ENOMEM;
}

void eddy__redis_free_url(redis_url *url) {
  free(url->given);
  free(url->text);
  free(url->hosts);
  free(url->learnt);
}

int eddy__redis_set_location(eddy_jobs_store *store, const redis_url *url, const char *learnt) {
  char *location;
  if (asprintf(&location, "%s%clearnt=%s", url->given, url->has_query ? '&' : '?', learnt) < 0)
    return -ENOMEM;
  free(store->location);
  store->location = location;
  return 0;
}
