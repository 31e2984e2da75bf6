/* eddy jobs dashboard: one page, and the JSON that it polls. */
#include "command.h"
#include "console.h"
#include "dashboard_page.h"
#include "record.h"
#include "report.h"

#include <eddy/cleanup.h>
#include <eddy/routes.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/random.h>

enum { TOKEN_BYTES = 16, FAILURES_A_PAGE = 50, SHOWN_BYTES = 8 << 10 };

typedef struct dashboard {
  const invocation *call;
  eddy_address_text host;
  char credential[sizeof "token=" + (size_t)2 * TOKEN_BYTES];
  char policy[256];
} dashboard;

static int send_text(eddy_http_request *request, int status, const char *text) {
  return eddy_http_respond(request, status, text, strlen(text));
}

/* Takes over `value`. */
static int send_json(eddy_http_request *request, json_t *value) {
  OWNED char *line = cli_json_line(value);
  if (!line)
    return -ENOMEM;
  EDDY_TRY(eddy_http_add_header(request, "Content-Type", "application/json"));
  return send_text(request, 200, line);
}

static int send_page(eddy_http_request *request, void *data) {
  char page[sizeof page_html + sizeof page_js + sizeof "<script type=module></script>"];
  sprintf(page, "%s<script type=module>%s</script>", page_html, page_js);
  EDDY_TRY(eddy_http_add_header(request, "Content-Type", "text/html; charset=utf-8"));
  return send_text(request, 200, page);
}

static int send_trouble(eddy_http_request *request, int result) {
  eddy_error *error = eddy_error_take(result);
  phrase message = cli_phrase_error(error);
  eddy_error_release(error);
  return send_text(request, 503, message.text);
}

static int send_status(eddy_http_request *request, void *data) {
  const dashboard *self = data;
  OWNED eddy_jobs_status *status = NULL;
  int result = eddy_jobs_get_status(self->call->queue, &status);
  return result < 0 ? send_trouble(request, result)
                    : send_json(request, cli_json_status(self->call, status));
}

/* The end of an output is where the reason for a failure is. */
static bool keep_end(const char **bytes, size_t *size) {
  size_t cut = *size - MIN(*size, SHOWN_BYTES);
  *bytes += cut;
  *size -= cut;
  return cut > 0;
}

static json_t *describe_failure(eddy_jobs_job job) {
  bool output_cut = keep_end(&job.output, &job.output_size);
  bool log_cut = keep_end(&job.log, &job.log_size);
  OWNED char *item = cli_item_text(&job, &job.item_size);
  if (!item)
    return NULL;
  job.item = item;
  job.item_size = MIN(job.item_size, SHOWN_BYTES);
  json_t *object = cli_json_job(&job);
  json_object_set_new(object, "cut", json_boolean(output_cut || log_cut));
  return object;
}

static int send_failures(eddy_http_request *request, void *data) {
  const dashboard *self = data;
  const char *cursor = eddy_http_query_value(request, "cursor");
  eddy_jobs_query query = {.filter.states = EDDY_JOBS_FAILED, .limit = FAILURES_A_PAGE};
  if (cursor)
    query.cursor = MAX(strtoll(cursor, NULL, 10), 0);
  OWNED eddy_jobs_page *page = NULL;
  int result = eddy_jobs_read(self->call->queue, &query, &page);
  if (result < 0)
    return send_trouble(request, result);
  json_t *jobs = json_array();
  for (size_t i = 0; i < page->count; i++)
    json_array_append_new(jobs, describe_failure(page->jobs[i]));
  return send_json(request, json_pack("{so sI}", "jobs", jobs, "cursor", (json_int_t)page->cursor));
}

static bool has_token(const dashboard *self, const char *query) {
  size_t size = strlen(self->credential);
  return strcspn(query, "&") == size && CRYPTO_memcmp(query, self->credential, size) == 0;
}

static int guard(eddy_http_request *request, void *data) {
  const dashboard *self = data;
  EDDY_TRY(eddy_http_add_header(request, "Content-Security-Policy", self->policy));
  EDDY_TRY(eddy_http_add_header(request, "Referrer-Policy", "no-referrer"));
  EDDY_TRY(eddy_http_add_header(request, "X-Content-Type-Options", "nosniff"));
  EDDY_TRY(eddy_http_add_header(request, "Cache-Control", "no-store"));
  /* Another site could point its own name at loopback, and then read the answers. */
  if (strcmp(eddy_http_header(request, "Host") ?: "", self->host.text) != 0)
    return send_text(request, 403, "Wrong Host: use the URL that the dashboard printed.\n");
  if (!has_token(self, eddy_http_query(request)))
    return send_text(request, 403, "Wrong token: use the URL that the dashboard printed.\n");
  return eddy_http_next(request);
}

static int make_token(dashboard *self) {
  unsigned char bytes[TOKEN_BYTES];
  if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
    return eddy_fail(-errno, "cannot make a token: %m");
  char *end = stpcpy(self->credential, "token=");
  for (size_t i = 0; i < sizeof bytes; i++)
    end += sprintf(end, "%02x", bytes[i]);
  return 0;
}

/* Only the page's own script may run, whatever a job has printed. */
static void make_policy(dashboard *self) {
  unsigned char digest[SHA256_DIGEST_LENGTH], text[2 * SHA256_DIGEST_LENGTH];
  SHA256((const unsigned char *)page_js, strlen(page_js), digest);
  EVP_EncodeBlock(text, digest, sizeof digest);
  sprintf(self->policy,
          "default-src 'none'; script-src 'sha256-%s'; style-src 'unsafe-inline'; "
          "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'",
          text);
}

int cli_command_dashboard(invocation *call) {
  dashboard self = {.call = call};
  EDDY_TRY(make_token(&self));
  make_policy(&self);
  sprintf(self.host.text, "127.0.0.1:%d", (int)call->port);
  const eddy_route routes[] = {
      {"/*", guard, &self},
      {"GET /", send_page},
      {"GET /status", send_status, &self},
      {"GET /failures", send_failures, &self},
      {0},
  };
  eddy_router *router;
  EDDY_TRY(eddy_router_new(routes, &router));
  EDDY_DEFER(eddy_router_free, router);
  eddy_http_server *server;
  EDDY_TRY(eddy_http_server_new(self.host.text, eddy_http_route, router, NULL, &server));
  self.host = eddy_address_format(eddy_http_server_address(server));
  printf("http://%s/?%s\n", self.host.text, self.credential);
  fflush(stdout);
  int result = eddy_http_server_run(server);
  eddy_http_server_free(server);
  return result;
}
