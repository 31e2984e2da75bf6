/* Checks and copies a request's options, and makes the headers that follow from them. */
#include "request.h"

#include "dial.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/scope.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct shared_authorities {
  size_t references;
  eddy_pem pem;
  char strings[];
};

/* A loop remembers the last ones, since a program mostly gives the same each time. */
typedef struct {
  shared_authorities *last;
} authorities_cache;

static void release_authorities(shared_authorities *self) {
  if (self && --self->references == 0)
    free(self);
}

static void clear_cache(void *cache) { release_authorities(((authorities_cache *)cache)->last); }

static bool is_same(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static size_t size_of(const char *text) { return text ? strlen(text) + 1 : 0; }

/* Copies `text`, which may be NULL, to `*end`, and moves that past it. */
static const char *append(char **end, const char *text) {
  if (!text)
    return NULL;
  char *copy = *end;
  *end = stpcpy(copy, text) + 1;
  return copy;
}

static int share_authorities(eddy_pem pem, shared_authorities **shared) {
  static const eddy_loop_state_type type = {sizeof(authorities_cache), clear_cache};
  if (!pem.file && !pem.text)
    return 0;
  authorities_cache *cache = eddy_loop_state(&type);
  if (!cache)
    return -ENOMEM;
  shared_authorities *last = cache->last;
  if (!last || !is_same(last->pem.file, pem.file) || !is_same(last->pem.text, pem.text)) {
    last = malloc(sizeof *last + size_of(pem.file) + size_of(pem.text));
    if (!last)
      return -ENOMEM;
    char *end = last->strings;
    last->references = 1;
    last->pem.file = append(&end, pem.file);
    last->pem.text = append(&end, pem.text);
    release_authorities(cache->last);
    cache->last = last;
  }
  last->references++;
  *shared = last;
  return 0;
}

size_t eddy__fields_text_size(eddy_http_fields fields) {
  size_t size = 0;
  for (size_t i = 0; i < fields.count; i++)
    size += size_of(fields.items[i].name) + size_of(fields.items[i].value);
  return size;
}

char *eddy__fields_copy(eddy_http_fields fields, eddy_http_field *copy, char *text) {
  for (size_t i = 0; i < fields.count; i++) {
    copy[i].name = append(&text, fields.items[i].name);
    copy[i].value = append(&text, fields.items[i].value + strspn(fields.items[i].value, " \t"));
  }
  return text;
}

static int check_headers(eddy_http_fields headers) {
  for (size_t i = 0; i < headers.count; i++) {
    const char *name = headers.items[i].name;
    EDDY_TRY(eddy_http_check_field(name, headers.items[i].value));
    if (strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0)
      return eddy_fail(-EINVAL, "fetch: the header %s follows from the body", name);
  }
  return 0;
}

static int copy_strings(fetch_request *self, const eddy_fetch_options *options) {
  const char *proxy = options->proxy && *options->proxy ? options->proxy : NULL;
  size_t count = options->headers.count;
  size_t size = count * sizeof(eddy_http_field) + eddy__fields_text_size(options->headers) +
                size_of(options->method) + size_of(proxy);
  if (size == 0)
    return 0;
  self->headers = self->strings = malloc(size);
  if (!self->strings)
    return -ENOMEM;
  self->header_count = count;
  char *end = eddy__fields_copy(options->headers, self->headers, (char *)(self->headers + count));
  self->method = append(&end, options->method);
  self->proxy = append(&end, proxy);
  return 0;
}

static bool has_method(const fetch_request *self, const char *method) {
  return strcmp(self->method, method) == 0;
}

static int choose_method_and_length(fetch_request *self, const eddy_fetch_options *options) {
  bool has_body = options->body.data || options->body_stream;
  if (self->method)
    EDDY_TRY(eddy_http_check_token(self->method));
  else
    self->method = has_body ? "POST" : "GET";
  if (has_method(self, "CONNECT") || (has_body && has_method(self, "HEAD")))
    return eddy_fail(-EINVAL, "fetch: cannot send a CONNECT, or a HEAD with a body");
  self->streams = options->body_stream;
  if (self->streams)
    self->length =
        options->body_stream_size > 0 ? options->body_stream_size : EDDY_HTTP_UNKNOWN_LENGTH;
  else if (has_body)
    self->length = (int64_t)options->body.size;
  else if (!has_method(self, "POST") && !has_method(self, "PUT") && !has_method(self, "PATCH"))
    self->length = NO_BODY;
  return 0;
}

static bool needs_tls(const fetch_request *self) {
  return self->url->secure || (self->proxy && strncasecmp(self->proxy, "https:", 6) == 0);
}

int eddy__request_check_scheme(const fetch_request *self) {
  if (self->upgrades || self->url->scheme[0] == 'h')
    return 0;
  return eddy_fail(-EPROTONOSUPPORT, "fetch: the scheme %s is not http or https",
                   self->url->scheme);
}

int eddy__request_init(fetch_request *self, const char *url, const eddy_fetch_options *options) {
  self->max_connections = options->max_connections;
  self->protocol = self->upgrades ? EDDY_FETCH_HTTP1 : options->protocol;
  self->redirect = options->redirect;
  self->system_authorities = options->system_authorities;
  self->insecure = options->insecure;
  self->keep_encoding = options->keep_encoding;
  EDDY_TRY(eddy__url_parse(url, NULL, &self->url));
  EDDY_TRY(eddy__request_check_scheme(self));
  if ((unsigned)options->protocol > EDDY_FETCH_HTTP2_ONLY)
    return eddy_fail(-EINVAL, "fetch: the option protocol has an unknown value");
  EDDY_TRY(check_headers(options->headers));
  EDDY_TRY(copy_strings(self, options));
  EDDY_TRY(choose_method_and_length(self, options));
  EDDY_TRY(share_authorities(options->authorities, &self->authorities));
  return needs_tls(self) ? eddy__dial_context(options, self->url->secure, &self->context) : 0;
}

int eddy__request_drop_identity(fetch_request *self) {
  eddy_fetch_options options = {.system_authorities = self->system_authorities,
                                .insecure = self->insecure};
  if (self->authorities)
    options.authorities = self->authorities->pem;
  eddy_tls_context_release(self->context);
  self->context = NULL;
  return needs_tls(self) ? eddy__dial_context(&options, false, &self->context) : 0;
}

void eddy__request_free(fetch_request *self) {
  free(self->url);
  free(self->strings);
  release_authorities(self->authorities);
  eddy_tls_context_release(self->context);
}

/* RFC 9110, section 9.2.2. */
bool eddy__request_is_repeatable(const fetch_request *self) {
  static const char *const methods[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"};
  for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
    if (has_method(self, methods[i]))
      return !self->streams;
  return false;
}

const char *eddy__request_header(const fetch_request *self, const char *name) {
  if (self->header_count == 0)
    return NULL;
  return eddy_http_find((eddy_http_fields){self->headers, self->header_count}, name);
}

bool eddy__request_says(const fetch_request *self, const char *name, const char *value) {
  const char *given = eddy__request_header(self, name);
  return given && strcasecmp(given, value) == 0;
}

static void add_default(added_headers *self, const fetch_request *request, const char *name,
                        const char *value) {
  if (!eddy__request_header(request, name))
    self->items[self->count++] = (eddy_http_field){name, value};
}

static int add_credentials(added_headers *self, const fetch_request *request, const char *name,
                           const fetch_url *url, char **credentials) {
  if (!url || !url->user)
    return 0;
  *credentials = eddy__basic_credentials(url);
  if (!*credentials)
    return -ENOMEM;
  add_default(self, request, name, *credentials);
  return 0;
}

int eddy__added_headers_init(added_headers *self, const fetch_request *request,
                             const fetch_url *proxy) {
  self->count = 0;
  self->credentials = self->proxy_credentials = NULL;
  int status =
      add_credentials(self, request, "Authorization", request->url, &self->credentials)
          ?: add_credentials(self, request, "Proxy-Authorization", proxy, &self->proxy_credentials);
  if (status < 0) {
    eddy__added_headers_free(self);
    return status;
  }
  add_default(self, request, "User-Agent", "eddy");
  add_default(self, request, "Accept", "*/*");
  if (!request->keep_encoding)
    add_default(self, request, "Accept-Encoding", "gzip, deflate");
  if (request->length >= 0) {
    (void)snprintf(self->length, sizeof self->length, "%" PRId64, request->length);
    self->items[self->count++] = (eddy_http_field){"Content-Length", self->length};
  }
  return 0;
}

void eddy__added_headers_free(added_headers *self) {
  free(self->credentials);
  free(self->proxy_credentials);
}
