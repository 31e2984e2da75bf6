/* A request's options, and its redirects. libcurl could follow those, but would keep a custom
 * method across a 303, and show the client's certificate to any origin. */
#include "transfer.h"

#include <eddy/lowlevel/steps.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
  MAX_REDIRECTS = 20,
  CONNECT_SECONDS = 30,
  STALL_SECONDS = 300,
  READ_SIZE = 32 * 1024,
};

typedef struct {
  eddy_response *response;
  eddy_time deadline;
  eddy_redirect_mode redirect;
  bool is_post, is_head, has_body, streams;
} request;

/* With constant options, the only failure is that a string cannot be copied. */
#define SET(easy, option, value)                                                                   \
  EDDY_TRY(curl_easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK ? 0 : -ENOMEM)

static int set_pem(CURL *easy, CURLoption file_option, CURLoption text_option, eddy_pem pem) {
  struct curl_blob blob = {(void *)pem.text, pem.text ? strlen(pem.text) : 0, CURL_BLOB_COPY};
  bool failed = curl_easy_setopt(easy, file_option, pem.file) ||
                curl_easy_setopt(easy, text_option, pem.text ? &blob : NULL);
  return failed ? -ENOMEM : 0;
}

static int set_identity(CURL *easy, eddy_pem certificate, eddy_pem key) {
  return set_pem(easy, CURLOPT_SSLCERT, CURLOPT_SSLCERT_BLOB, certificate)
             ?: set_pem(easy, CURLOPT_SSLKEY, CURLOPT_SSLKEY_BLOB, key);
}

/* libcurl, unlike OpenSSL and the curl command, does not look at these variables. */
static int set_authorities(CURL *easy, eddy_pem given) {
  bool system = !given.file && !given.text;
  const char *folder = system ? secure_getenv("SSL_CERT_DIR") : NULL;
  given.file = system ? secure_getenv("SSL_CERT_FILE") : given.file;
  if (given.file || given.text)
    EDDY_TRY(set_pem(easy, CURLOPT_CAINFO, CURLOPT_CAINFO_BLOB, given));
  /* Without a folder, libcurl loads the file once rather than for each connection. But on some
   * systems its own folder is all that it has. */
  const char *own_file = NULL;
  curl_easy_getinfo(easy, CURLINFO_CAINFO, &own_file);
  if (folder || own_file || !system)
    SET(easy, CAPATH, folder);
  return 0;
}

static int set_tls(CURL *easy, const eddy_fetch_options *options) {
  SET(easy, SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
  SET(easy, SSL_VERIFYPEER, options->insecure ? 0L : 1L);
  SET(easy, SSL_VERIFYHOST, options->insecure ? 0L : 2L);
  /* Or else OpenSSL would ask on the terminal. */
  SET(easy, KEYPASSWD, "");
  EDDY_TRY(set_authorities(easy, options->authorities));
  return set_identity(easy, options->certificate, options->key);
}

/* Rounds up, and gives at least 1, since libcurl takes 0 for no limit. */
static long in_units(eddy_time duration, eddy_time unit) {
  return MIN(MAX(duration - 1, 0) / unit + 1, INT32_MAX / (unit / EDDY_MS(1)));
}

static int set_transport(CURL *easy, const eddy_fetch_options *options) {
  eddy_time stall = options->stall_timeout ?: EDDY_SECONDS(STALL_SECONDS);
  SET(easy, PROTOCOLS_STR, "http,https");
  SET(easy, HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
  SET(easy, PROXY, options->proxy ?: "");
  SET(easy, NOPROXY, "");
  SET(easy, SUPPRESS_CONNECT_HEADERS, 1L);
  SET(easy, NOSIGNAL, 1L);
  /* Otherwise cancelling would block until a name lookup's thread has ended. */
  SET(easy, QUICK_EXIT, 1L);
  SET(easy, BUFFERSIZE, (long)READ_SIZE);
  SET(easy, CONNECTTIMEOUT, (long)CONNECT_SECONDS);
  SET(easy, LOW_SPEED_LIMIT, 1L);
  SET(easy, LOW_SPEED_TIME, in_units(stall, EDDY_SECONDS(1)));
  SET(easy, USERAGENT, "eddy");
  return 0;
}

/* RFC 9110, section 9.2.2. */
static bool is_idempotent(const char *method) {
  static const char *const methods[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"};
  for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
    if (strcmp(method, methods[i]) == 0)
      return true;
  return false;
}

static int set_body(request *self, const eddy_fetch_options *options) {
  CURL *easy = self->response->easy;
  bool has_body = options->body.data || options->body_stream;
  const char *method = options->method ?: has_body ? "POST" : "GET";
  EDDY_TRY(eddy_http_check_token(method));
  self->is_post = strcmp(method, "POST") == 0;
  self->is_head = strcmp(method, "HEAD") == 0;
  self->streams = options->body_stream;
  self->response->repeatable = is_idempotent(method);
  if (strcmp(method, "CONNECT") == 0 || (self->is_head && has_body))
    return eddy_fail(-EINVAL, "fetch: cannot send a CONNECT, or a HEAD with a body");
  SET(easy, CUSTOMREQUEST, options->method || has_body ? method : NULL);
  self->has_body = has_body || self->is_post || !strcmp(method, "PUT") || !strcmp(method, "PATCH");
  if (self->is_head) {
    SET(easy, NOBODY, 1L);
  } else if (self->streams) {
    self->response->upload_left = options->body_stream_size > 0 ? options->body_stream_size : -1;
    SET(easy, UPLOAD, 1L);
    SET(easy, INFILESIZE_LARGE, (curl_off_t)self->response->upload_left);
    /* A kept connection may turn out to be dead, and the body cannot be sent again. */
    SET(easy, FRESH_CONNECT, 1L);
  } else if (self->has_body) {
    SET(easy, POSTFIELDSIZE_LARGE, (curl_off_t)options->body.size);
    SET(easy, COPYPOSTFIELDS, options->body.data ?: "");
  }
  return 0;
}

static int add_line(struct curl_slist **list, const char *line) {
  struct curl_slist *longer = curl_slist_append(*list, line);
  *list = longer ?: *list;
  return longer ? 0 : -ENOMEM;
}

static int add_header(struct curl_slist **list, eddy_http_field header) {
  EDDY_TRY(eddy_http_check_field(header.name, header.value));
  if (!strcasecmp(header.name, "Content-Length") || !strcasecmp(header.name, "Transfer-Encoding"))
    return eddy_fail(-EINVAL, "fetch: the header %s follows from the body", header.name);
  /* To libcurl, "Name:" removes a header, and "Name;" sends an empty one. */
  const char *value = header.value + strspn(header.value, " \t");
  char *line;
  if (asprintf(&line, "%s%s%s", header.name, *value ? ": " : ";", value) < 0)
    return -ENOMEM;
  int status = add_line(list, line);
  free(line);
  return status;
}

static int set_headers(const request *self, eddy_http_fields headers) {
  struct curl_slist **list = &self->response->request_headers;
  for (size_t i = 0; i < headers.count; i++)
    EDDY_TRY(add_header(list, headers.items[i]));
  if (!self->response->keep_encoding && !eddy_http_find(headers, "Accept-Encoding"))
    EDDY_TRY(add_line(list, "Accept-Encoding: gzip, deflate"));
  /* libcurl would call any body a form, and wait a second for "100 Continue" before a large one. */
  return self->has_body ? add_line(list, "Content-Type:") ?: add_line(list, "Expect:") : 0;
}

static bool is_among(const char *line, const char *const *names) {
  size_t length = strcspn(line, ":;");
  while (*names && (strlen(*names) != length || strncasecmp(*names, line, length) != 0))
    names++;
  return *names;
}

static bool describes_body(const char *line) {
  static const char *const names[] = {"Content-Type", "Content-Encoding", "Content-Language",
                                      "Content-Location", NULL};
  return is_among(line, names);
}

static bool is_standard_credential(const char *line) {
  static const char *const names[] = {"Authorization", "Proxy-Authorization", "Cookie", "Host",
                                      NULL};
  return is_among(line, names);
}

/* An API key can go by any name, so only headers that are known to hold none are let through. */
static bool may_be_credential(const char *line) {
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
  return !is_among(line, harmless) && !describes_body(line);
}

static void drop_headers(eddy_response *response, bool (*unwanted)(const char *line)) {
  for (struct curl_slist **link = &response->request_headers, *header; (header = *link);) {
    if (!unwanted(header->data)) {
      link = &header->next;
      continue;
    }
    *link = header->next;
    header->next = NULL;
    curl_slist_free_all(header);
  }
}

/* Returns text for free(), or NULL. */
static char *origin_of(CURLU *url) {
  char *scheme = NULL, *host = NULL, *port = NULL, *origin;
  curl_url_get(url, CURLUPART_SCHEME, &scheme, 0);
  curl_url_get(url, CURLUPART_HOST, &host, 0);
  curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
  if (!scheme || !host || !port || asprintf(&origin, "%s://%s:%s", scheme, host, port) < 0)
    origin = NULL;
  curl_free(scheme);
  curl_free(host);
  curl_free(port);
  return origin;
}

static int check_scheme(CURLU *url) {
  char *scheme;
  if (curl_url_get(url, CURLUPART_SCHEME, &scheme, 0))
    return -ENOMEM;
  int status = 0;
  if (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0)
    status = eddy_fail(-EPROTONOSUPPORT, "fetch: the scheme %s is not http or https", scheme);
  curl_free(scheme);
  return status;
}

/* A parsed URL spares libcurl a tenth of a request's work. But before 8.4 its copy of one loses an
 * IPv6 zone, so such a URL goes as text. */
static int hand_url_over(eddy_response *response) {
  char *zone = NULL, *text = NULL;
  bool zoned = curl_url_get(response->url, CURLUPART_ZONEID, &zone, 0) != CURLUE_NO_ZONEID;
  bool failed = (zoned && curl_url_get(response->url, CURLUPART_URL, &text, 0)) ||
                curl_easy_setopt(response->easy, CURLOPT_CURLU, zoned ? NULL : response->url) ||
                curl_easy_setopt(response->easy, CURLOPT_URL, text);
  curl_free(zone);
  curl_free(text);
  return failed ? -ENOMEM : 0;
}

/* `reference` may be relative to the present URL. */
static int move_to(eddy_response *response, const char *reference) {
  CURLUcode fault = curl_url_set(response->url, CURLUPART_URL, reference,
                                 CURLU_NON_SUPPORT_SCHEME | CURLU_URLENCODE | CURLU_ALLOW_SPACE);
  if (fault == CURLUE_OUT_OF_MEMORY)
    return -ENOMEM;
  if (fault)
    return eddy_fail(response->redirected ? -EPROTO : -EINVAL, "fetch: bad %s: %s",
                     response->redirected ? "redirect" : "URL", curl_url_strerror(fault));
  return check_scheme(response->url) ?: hand_url_over(response);
}

static int redirect_to(request *self, const char *location) {
  eddy_response *response = self->response;
  char *before = origin_of(response->url);
  int status = move_to(response, location);
  char *after = origin_of(response->url);
  if (status == 0 && (!before || !after))
    status = -ENOMEM;
  if (status == 0 && strcasecmp(before, after) != 0) {
    bool trusting = self->redirect == EDDY_REDIRECT_FOLLOW_WITH_HEADERS;
    drop_headers(response, trusting ? is_standard_credential : may_be_credential);
    status = set_identity(response->easy, (eddy_pem){0}, (eddy_pem){0});
  }
  free(before);
  free(after);
  return status;
}

static int follow(request *self, const char *location) {
  eddy_response *response = self->response;
  int status = response->head->status;
  eddy__transfer_stop(response);
  response->redirected = true;
  if ((status == 303 && !self->is_head) || (status < 303 && self->is_post)) {
    self->is_post = self->streams = false;
    response->repeatable = true;
    drop_headers(response, describes_body);
    SET(response->easy, CUSTOMREQUEST, NULL);
    SET(response->easy, UPLOAD, 0L);
    SET(response->easy, HTTPGET, 1L);
  }
  if (self->streams)
    return eddy_fail(-ESPIPE, "fetch: a %d asks for a streamed body to be sent again", status);
  return redirect_to(self, location);
}

static const char *redirection(const eddy_response *response) {
  int status = response->head->status;
  bool redirects = (status >= 301 && status <= 303) || status == 307 || status == 308;
  return redirects ? eddy_response_header(response, "Location") : NULL;
}

static int exchange(request *self) {
  eddy_response *response = self->response;
  for (int redirects = 0;; redirects++) {
    SET(response->easy, HTTPHEADER, response->request_headers);
    if (self->deadline != EDDY_FOREVER)
      SET(response->easy, TIMEOUT_MS, in_units(self->deadline - eddy_now(), EDDY_MS(1)));
    EDDY_TRY(eddy__response_await_head(response));
    const char *location = self->redirect == EDDY_REDIRECT_MANUAL ? NULL : redirection(response);
    if (!location)
      return 0;
    if (redirects == MAX_REDIRECTS)
      return eddy_fail(-ELOOP, "fetch: more than %d redirects", MAX_REDIRECTS);
    EDDY_TRY(follow(self, location));
  }
}

static int prepare(request *self, const char *url, const eddy_fetch_options *options) {
  eddy_response *response = self->response;
  self->redirect = options->redirect;
  response->keep_encoding = options->keep_encoding;
  self->deadline = options->timeout ? eddy_deadline(options->timeout) : EDDY_FOREVER;
  response->url = curl_url();
  EDDY_TRY(response->url ? move_to(response, url) : -ENOMEM);
  EDDY_TRY(set_transport(response->easy, options));
  EDDY_TRY(set_tls(response->easy, options));
  EDDY_TRY(set_body(self, options));
  return set_headers(self, options->headers);
}

int(eddy_fetch)(const char *url, const eddy_fetch_options *options, eddy_response **response) {
  static const eddy_fetch_options defaults;
  options = options ?: &defaults;
  request self = {0};
  EDDY_TRY(eddy__response_new(options->body_stream, &self.response));
  int status = prepare(&self, url, options) ?: (int)EDDY_ONE_AWAIT(exchange(&self));
  if (status < 0)
    eddy_response_close(self.response);
  else
    *response = self.response;
  return status;
}

typedef struct {
  const char *url;
  const eddy_fetch_options *options;
} fetch_call;

static int64_t fetch_steps(void *arguments, eddy_value *result) {
  const fetch_call *call = arguments;
  eddy_response *response;
  EDDY_TRY(eddy_fetch(call->url, call->options, &response));
  *result = eddy_resource_value(&response->resource);
  return 0;
}

eddy_id(eddy_fetch_cb)(const char *url, const eddy_fetch_options *options, eddy_callback *callback,
                       void *data) {
  fetch_call call = {url, options};
  eddy_id id = eddy_task_submit("fetch", fetch_steps, &call, sizeof call, callback, data);
  if (id < 0 && options)
    eddy_stream_release(options->body_stream);
  return id;
}
