/* How a redirect changes a request: its URL, its method, and what it may still tell the server. */
#include "request.h"

#include <eddy/scope.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REDIRECTS = 20 };

static bool is_among(const char *name, const char *const *names) {
  while (*names && strcasecmp(*names, name) != 0)
    names++;
  return *names;
}

static bool describes_body(const char *name) {
  static const char *const names[] = {"Content-Type", "Content-Encoding", "Content-Language",
                                      "Content-Location", NULL};
  return is_among(name, names);
}

static bool is_standard_credential(const char *name) {
  static const char *const names[] = {"Authorization", "Proxy-Authorization", "Cookie", "Host",
                                      NULL};
  return is_among(name, names);
}

/* An API key can go by any name, so only headers that are known to hold none are let through. */
static bool may_be_credential(const char *name) {
  static const char *const harmless[] = {"Accept",
                                         "Accept-Encoding",
                                         "Accept-Language",
                                         "Cache-Control",
                                         "Expect",
                                         "If-Match",
                                         "If-None-Match",
                                         "If-Modified-Since",
                                         "If-Unmodified-Since",
                                         "If-Range",
                                         "Range",
                                         "User-Agent",
                                         NULL};
  return !is_among(name, harmless) && !describes_body(name);
}

static void drop_headers(fetch_request *self, bool (*unwanted)(const char *name)) {
  size_t kept = 0;
  for (size_t i = 0; i < self->header_count; i++)
    if (!unwanted(self->headers[i].name))
      self->headers[kept++] = self->headers[i];
  self->header_count = kept;
}

static bool is_same_origin(const fetch_url *a, const fetch_url *b) {
  return a->secure == b->secure && a->port == b->port && strcmp(a->host, b->host) == 0;
}

/* A relative Location inherits the user of the URL that it came from. */
static bool brings_credentials(const fetch_url *from, const fetch_url *to) {
  return to->user && !(from->user && is_same_origin(from, to));
}

static int resolve(const fetch_request *self, const char *location, fetch_url **url) {
  int status = eddy__url_parse(location, self->url, url);
  if (status != -EINVAL)
    return status;
  return eddy_rethrow(eddy_error_new(-EPROTO, eddy_error_take(status), "fetch: bad redirect"));
}

static int move_to(fetch_request *self, const char *location) {
  fetch_url *from = self->url, *to;
  EDDY_TRY(resolve(self, location, &to));
  bool as_browsers = self->redirect == EDDY_REDIRECT_FOLLOW_WITH_HEADERS;
  bool refused = as_browsers && brings_credentials(from, to), stays = is_same_origin(from, to);
  self->url = to;
  free(from);
  EDDY_TRY(eddy__request_check_scheme(self));
  if (refused)
    return eddy_fail(-EPROTO, "fetch: a redirect names a user or a password");
  if (stays)
    return 0;
  drop_headers(self, as_browsers ? is_standard_credential : may_be_credential);
  /* What the caller knows of one server says nothing about another. */
  if (self->protocol == EDDY_FETCH_HTTP2_ONLY)
    self->protocol = EDDY_FETCH_HTTP2;
  return eddy__request_drop_identity(self);
}

const char *eddy__redirect_location(const fetch_request *self, int status,
                                    eddy_http_fields headers) {
  bool redirects = (status >= 301 && status <= 303) || status == 307 || status == 308;
  if (!redirects || self->redirect == EDDY_REDIRECT_MANUAL)
    return NULL;
  return eddy_http_find(headers, "Location");
}

int eddy__redirect(fetch_request *self, int status, const char *location) {
  if (self->redirects == MAX_REDIRECTS)
    return eddy_fail(-ELOOP, "fetch: more than %d redirects", MAX_REDIRECTS);
  self->redirects++;
  if (status == 303 ? strcmp(self->method, "HEAD") != 0
                    : status < 303 && strcmp(self->method, "POST") == 0) {
    self->method = "GET";
    self->length = NO_BODY;
    self->streams = false;
    drop_headers(self, describes_body);
  }
  if (self->streams)
    return eddy_fail(-ESPIPE, "fetch: a %d asks for a streamed body to be sent again", status);
  return move_to(self, location);
}
