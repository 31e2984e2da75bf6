/* An HTTP server on the test's own loop, and a raw client for it. */
#ifndef EDDY_TESTS_WEB_SITE_H
#define EDDY_TESTS_WEB_SITE_H

#include "contexts.h"

#include <eddy/http.h>
#include <string.h>

typedef struct {
  eddy_http_server *server;
  eddy_task *task;
  eddy_address_text address;
  int failures, last_failure;
} site;

static inline int count_failure(eddy_error *error, void *data) {
  site *self = data;
  self->failures++;
  self->last_failure = eddy_error_code(error);
  return 0;
}

static inline int run_site(void *server) { return eddy_http_server_run(server); }

/* The handler's data is the site. */
static inline void open_site(site *self, eddy_http_options options, eddy_http_handler *handler) {
  *self = (site){0};
  options.on_error = count_failure;
  assert_ok(eddy_http_server_new("127.0.0.1:0", handler, self, &options, &self->server));
  self->address = eddy_address_format(eddy_http_server_address(self->server));
  assert_ok(eddy_task_start(NULL, run_site, self->server, &(eddy_task_options){.eager = true},
                            &self->task));
}

static inline void close_site(site *self) {
  eddy_http_server_free(self->server);
  assert_ok(eddy_task_join(self->task));
}

/* Connects and sends `text`. */
static inline eddy_stream *visit(const site *self, const char *text) {
  eddy_stream *stream;
  assert_ok(eddy_connect(self->address.text, NULL, &stream));
  assert_ok(eddy_write(stream, text, strlen(text)));
  return stream;
}

/* Reads to the end, and lends what came, less its Date lines and with "|" for each CRLF. A failure
 * adds its name. */
static inline const char *read_rest(eddy_stream *stream) {
  static char rest[4096];
  char line[1024], *end = rest;
  ssize_t size;
  while ((size = eddy_read_line(stream, line, sizeof line)) > 0) {
    if (strstr(line, "\r\n"))
      memcpy(line + size - 2, "|", 2);
    if (strncmp(line, "Date: ", 6) != 0)
      end = stpcpy(end, line);
  }
  stpcpy(end, size < 0 ? eddy_code_name((int)size) : "");
  eddy_stream_release(stream);
  return rest;
}

#endif
