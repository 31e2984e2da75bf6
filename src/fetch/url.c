/* A URL is cut at its delimiters into `url_parts`, which are then written out as a fetch_url.
 *
 * Only the host and port have a grammar, and url_host.c gives them to libraries. The path and query
 * are bytes to pass on: a library would refuse those that people type, such as "?a[]=1|2", or would
 * change the spelling of an escape, which breaks a signed URL. */
#include "url.h"

#include "url_host.h"

#include <assert.h>
#include <eddy/error.h>
#include <eddy/scope.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
  const char *name;
  uint16_t port;
  bool secure;
} url_scheme;

static const url_scheme WEB_SCHEMES[] = {
    {"http", 80, false}, {"https", 443, true}, {"ws", 80, false}, {"wss", 443, true}, {0}};

/* With the ports that curl assumes, since proxies' addresses are written for it. */
static const url_scheme PROXY_SCHEMES[] = {{"http", 1080, false},   {"https", 443, true},
                                           {"socks5", 1080, false}, {"socks5h", 1080, false},
                                           {"socks4", 1080, false}, {"socks4a", 1080, false},
                                           {"socks", 1080, false},  {0}};

/* The sets of bytes that are percent-encoded. All but the first are the URL Standard's. */
enum { TYPED = 1, FRAGMENT = 2, QUERY = 4, PATH = 8, CREDENTIAL = 16, ALWAYS = 31 };

static const uint8_t ENCODED_IN[256] = {
    [0 ... ' '] = ALWAYS,
    [0x7f ... 0xff] = ALWAYS,
    ['"'] = ALWAYS & ~TYPED,
    ['<'] = ALWAYS & ~TYPED,
    ['>'] = ALWAYS & ~TYPED,
    ['`'] = FRAGMENT | PATH | CREDENTIAL,
    ['\''] = QUERY,
    ['{'] = PATH | CREDENTIAL,
    ['}'] = PATH | CREDENTIAL,
    [':' ... ';'] = CREDENTIAL,
    ['='] = CREDENTIAL,
    ['@'] = CREDENTIAL,
    ['[' ... '^'] = CREDENTIAL,
    ['|'] = CREDENTIAL,
};

/* All borrowed, and not yet encoded. */
typedef struct {
  bool is_location;
  const url_scheme *scheme;
  eddy_bytes user, password;
  const url_host *host;
  eddy_bytes base_path; /* goes before `path`, and is already encoded */
  eddy_bytes path;      /* its segments, without the first slash; no `data` if there are none */
  eddy_bytes query;     /* with its "?" */
  eddy_bytes fragment;  /* with its "#" */
  bool base_query;      /* `query` is the base's, and so already encoded */
} url_parts;

static eddy_bytes between(const char *start, const char *end) {
  return (eddy_bytes){start, end - start};
}

static char *put(char *out, eddy_bytes bytes) {
  return bytes.size ? (char *)memcpy(out, bytes.data, bytes.size) + bytes.size : out;
}

static char *put_encoded(char *out, eddy_bytes bytes, int set) {
  for (size_t i = 0; i < bytes.size; i++) {
    unsigned char byte = bytes.data[i];
    if (ENCODED_IN[byte] & set) {
      *out++ = '%';
      *out++ = "0123456789ABCDEF"[byte >> 4];
      *out++ = "0123456789ABCDEF"[byte & 15];
    } else {
      *out++ = (char)byte;
    }
  }
  return out;
}

/* Returns 1 for ".", 2 for "..", and otherwise 0. In a Location, "%2e" is a dot too. */
static int count_dots(eddy_bytes segment, bool is_location) {
  int dots = 0;
  for (size_t i = 0; i < segment.size; i++, dots++) {
    if (is_location && segment.size - i >= 3 && strncasecmp(segment.data + i, "%2e", 3) == 0)
      i += 2;
    else if (segment.data[i] != '.')
      return 0;
  }
  return dots <= 2 ? dots : 0;
}

static char *put_path(char *start, const url_parts *parts) {
  char *out = put(start, parts->base_path);
  if (!parts->path.data)
    return out;
  for (const char *next = parts->path.data, *end = next + parts->path.size; next <= end;) {
    const char *slash = memchr(next, '/', end - next) ?: end;
    eddy_bytes segment = between(next, slash);
    int dots = count_dots(segment, parts->is_location);
    while (dots == 2 && out > start && *--out != '/')
      continue;
    if (dots == 0 || slash == end)
      *out++ = '/';
    if (dots == 0)
      out = put_encoded(out, segment, parts->is_location ? PATH : TYPED);
    next = slash + 1;
  }
  return out;
}

static char *put_port(char *out, unsigned port) {
  char digits[sizeof ":65535"], *end = digits + sizeof digits, *start = end;
  do
    *--start = (char)('0' + port % 10);
  while (port /= 10);
  *--start = ':';
  return put(out, between(start, end));
}

static char *put_authority(char *out, const url_parts *parts, bool with_zone) {
  const url_host *host = parts->host;
  if (host->ipv6)
    *out++ = '[';
  out = put(out, (eddy_bytes){host->name, host->zone});
  if (with_zone && host->zone < host->size)
    out = stpcpy(stpcpy(out, "%25"), host->name + host->zone + 1);
  if (host->ipv6)
    *out++ = ']';
  bool is_default = host->port == URL_NO_PORT || host->port == parts->scheme->port;
  return is_default ? out : put_port(out, host->port);
}

/* Writes the whole URL, and says where in it the target is. */
static char *put_text(char *out, const url_parts *parts, eddy_bytes *target) {
  out = stpcpy(stpcpy(out, parts->scheme->name), "://");
  out = put_encoded(out, parts->user, CREDENTIAL);
  if (parts->password.size)
    out = put_encoded(stpcpy(out, ":"), parts->password, CREDENTIAL);
  if (parts->user.size || parts->password.size)
    *out++ = '@';
  char *path = put_authority(out, parts, true);
  bool as_node = parts->is_location;
  out = put_path(path, parts);
  out = put_encoded(out, parts->query, as_node && !parts->base_query ? QUERY : TYPED);
  *target = between(path, out);
  return put_encoded(out, parts->fragment, as_node ? FRAGMENT : TYPED);
}

/* Ends the string that was written from `*cursor` to `end`, moves past it, and returns it. */
static char *end_string(char **cursor, char *end) {
  char *start = *cursor;
  *end = '\0';
  *cursor = end + 1;
  return start;
}

static int assemble(const url_parts *parts, fetch_url **made) {
  /* Each byte stands in two strings, and encoding may triple it. The host stands in three. */
  enum { PUNCTUATION = 64 };
  size_t given = parts->user.size + parts->password.size + parts->base_path.size +
                 parts->path.size + parts->query.size + parts->fragment.size;
  size_t room = 6 * given + 3 * parts->host->size + PUNCTUATION;
  fetch_url *url = malloc(sizeof *url + room);
  if (!url)
    return -ENOMEM;
  const url_host *host = parts->host;
  *url = (fetch_url){.scheme = parts->scheme->name,
                     .port = host->port == URL_NO_PORT ? parts->scheme->port : host->port,
                     .secure = parts->scheme->secure};
  char *out = (char *)(url + 1);
  eddy_bytes target;
  url->text = end_string(&out, put_text(out, parts, &target));
  url->target = parts->fragment.size ? end_string(&out, put(out, target)) : target.data;
  url->host = end_string(&out, put(out, (eddy_bytes){host->name, host->size}));
  url->authority = end_string(&out, put_authority(out, parts, false));
  int status = 0;
  if (parts->user.size || parts->password.size) {
    char *user = end_string(&out, put(out, parts->user));
    char *password = end_string(&out, put(out, parts->password));
    status = eddy__url_decode(user) ?: eddy__url_decode(password);
    url->user = user;
    url->password = password;
  }
  assert(out <= (char *)(url + 1) + room);
  if (status < 0)
    free(url);
  else
    *made = url;
  return status;
}

static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/* Returns the length of the scheme that `text` starts with, without its colon, or 0. */
static size_t measure_scheme(const char *text) {
  size_t size = 0;
  while (is_letter(text[size]) ||
         (size > 0 && text[size] && text[size] != ':' && strchr("0123456789+-.", text[size])))
    size++;
  return text[size] == ':' ? size : 0;
}

static int find_scheme(const url_scheme *known, eddy_bytes name, url_parts *parts) {
  for (parts->scheme = known; parts->scheme->name; parts->scheme++)
    if (strncasecmp(parts->scheme->name, name.data, name.size) == 0 &&
        !parts->scheme->name[name.size])
      return 0;
  return eddy_fail(-EPROTONOSUPPORT, "the scheme %.*s is not %s", (int)name.size, name.data,
                   known == WEB_SCHEMES ? "http or https" : "that of a proxy");
}

/* Cuts up what follows the authority. */
static void cut_path(const char *text, url_parts *parts) {
  const char *query = text + strcspn(text, "?#"), *fragment = query + strcspn(query, "#");
  parts->path = between(text + (*text == '/'), query);
  parts->query = between(query, fragment);
  parts->fragment = (eddy_bytes){fragment, strlen(fragment)};
}

/* Cuts up what follows the scheme. Any number of slashes may come first. */
static int cut_authority(const char *text, url_parts *parts) {
  while (*text == '/')
    text++;
  const char *end = text + strcspn(text, "/?#"), *host = text;
  for (const char *at; (at = memchr(host, '@', end - host));)
    host = at + 1;
  if (host > text) {
    const char *at = host - 1, *colon = memchr(text, ':', at - text);
    parts->user = between(text, colon ?: at);
    parts->password = between(colon ? colon + 1 : at, at);
  }
  cut_path(end, parts);
  return eddy__url_host(between(host, end), &parts->host);
}

static int cut_typed(const char *text, const url_scheme *schemes, url_parts *parts) {
  for (const char *next = text; *next; next++)
    if ((unsigned char)*next < ' ' || *next == 0x7f)
      return eddy_fail(-EINVAL, "bad URL: it has a control character");
  size_t size = measure_scheme(text);
  /* Without the slash, "localhost:8080" would pass for a scheme. */
  if (size > 0 && text[size + 1] == '/')
    return find_scheme(schemes, (eddy_bytes){text, size}, parts)
               ?: cut_authority(text + size + 1, parts);
  if (schemes == WEB_SCHEMES)
    return eddy_fail(-EINVAL, "bad URL: it does not start with http:// or https://");
  parts->scheme = schemes;
  return cut_authority(text, parts);
}

/* Changes the parts of the base into those of a reference that has no authority. */
static void cut_relative(const char *text, const fetch_url *base, url_parts *parts) {
  eddy_bytes query = parts->query;
  size_t path_size = strcspn(base->target, "?");
  cut_path(text, parts);
  if (*text == '/')
    return;
  if (parts->path.size > 0) {
    while (base->target[--path_size] != '/')
      continue;
  } else {
    parts->path.data = NULL;
    parts->base_query = parts->query.size == 0;
    parts->query = parts->base_query ? query : parts->query;
  }
  parts->base_path = (eddy_bytes){base->target, path_size};
}

static int cut_location(const char *text, const fetch_url *base, url_parts *parts) {
  size_t size = measure_scheme(text);
  eddy_bytes scheme = {size ? text : base->scheme, size ?: strlen(base->scheme)};
  EDDY_TRY(find_scheme(WEB_SCHEMES, scheme, parts));
  text += size ? size + 1 : 0;
  if (parts->scheme->name != base->scheme || strncmp(text, "//", 2) == 0)
    return cut_authority(text, parts);
  EDDY_TRY(cut_authority(base->text + strlen(base->scheme) + 1, parts));
  cut_relative(text, base, parts);
  return 0;
}

/* Returns a copy without the space around it, tabs and line ends, and with the backslashes before
 * its query turned into slashes. */
static char *tidy_location(const char *text) {
  char *tidy = malloc(strlen(text) + 1), *out = tidy;
  if (!tidy)
    return NULL;
  for (bool in_query = false; *text; text++) {
    in_query |= *text == '?' || *text == '#';
    if (!strchr("\t\r\n", *text) && (out > tidy || (unsigned char)*text > ' '))
      *out++ = (char)(*text == '\\' && !in_query ? '/' : *text);
  }
  while (out > tidy && (unsigned char)out[-1] <= ' ')
    out--;
  *out = '\0';
  return tidy;
}

int eddy__url_parse(const char *text, const fetch_url *base, fetch_url **url) {
  url_parts parts = {.is_location = base};
  if (!text)
    return eddy_fail(-EINVAL, "the URL is NULL");
  if (!base)
    return cut_typed(text, WEB_SCHEMES, &parts) ?: assemble(&parts, url);
  char *location = tidy_location(text);
  int status = location ? cut_location(location, base, &parts) ?: assemble(&parts, url) : -ENOMEM;
  free(location);
  return status;
}

int eddy__url_parse_proxy(const char *text, fetch_url **proxy) {
  url_parts parts = {0};
  *proxy = NULL;
  if (!text || !*text)
    return 0;
  return eddy_wrap(cut_typed(text, PROXY_SCHEMES, &parts) ?: assemble(&parts, proxy), "bad proxy");
}

char *eddy__basic_credentials(const fetch_url *url) {
  assert(url->user && url->password);
  size_t size = strlen(url->user) + 1 + strlen(url->password);
  char *plain = malloc(size + 1), *value = plain ? malloc(sizeof "Basic " + (size + 2) / 3 * 4) : 0;
  if (value) {
    snprintf(plain, size + 1, "%s:%s", url->user, url->password);
    EVP_EncodeBlock((unsigned char *)stpcpy(value, "Basic "), (unsigned char *)plain, (int)size);
  }
  free(plain);
  return value;
}
