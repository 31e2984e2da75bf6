/* redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][?ca=FILE&cert=FILE&key=FILE] */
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

static int parse_query(char *query, redis_url *url) {
  for (char *value; (value = strsep(&query, "&"));) {
    const char *name = strsep(&value, "=");
    const char **option = strcmp(name, "ca") == 0     ? &url->ca
                          : strcmp(name, "cert") == 0 ? &url->cert
                          : strcmp(name, "key") == 0  ? &url->key
                                                      : NULL;
    if (!option || !value || !url->tls)
      return refuse("only rediss:// takes options, and they are ca=, cert= and key=");
    *option = decode(value);
  }
  return 0;
}

static int parse_address(char *host, redis_url *url) {
  char *end = *host == '[' ? strchr(host, ']') : host;
  if (!end)
    return refuse("its IPv6 address lacks the closing bracket");
  char *port = strchr(end, ':');
  if (port)
    *port++ = '\0';
  if (port && !is_number(port, 1, UINT16_MAX))
    return refuse("the port is not a number from 1 to 65535");
  if (!*host)
    return refuse("it names no host");
  if (asprintf(&url->address, "%s:%s", host, port ?: "6379") >= 0)
    return 0;
  url->address = NULL;
  return -ENOMEM;
}

int eddy__redis_parse_url(eddy_jobs_store *store, redis_url *url) {
  url->tls = strncasecmp(store->location, "rediss://", strlen("rediss://")) == 0;
  const char *scheme = url->tls ? "rediss://" : "redis://";
  if (strncasecmp(store->location, scheme, strlen(scheme)) != 0)
    return eddy_fail(-EINVAL, "a store is a path, or a URL that starts with redis:// or rediss://");
  char *rest = url->text = strdup(store->location + strlen(scheme));
  if (!rest)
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
  EDDY_TRY(parse_address(strsep(&path, "/"), url));
  url->database = path && *path ? path : NULL;
  if (url->database && !is_number(url->database, 0, INT32_MAX))
    return refuse("the database is not a number");
  if (asprintf(&store->name, "%s%s%s%s", scheme, url->address, url->database ? "/" : "",
               url->database ?: "") >= 0)
    return 0;
  store->name = NULL;
  return -ENOMEM;
}
