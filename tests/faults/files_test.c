/* Faults in serving static files. */
#include "faults.h"

#include <eddy/http_files.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Large enough to be sent without a copy. */
static char text[100000];

static void make_site(void) {
  EXPECT(mkdir("site", 0700) == 0 && mkdir("site/sub", 0700) == 0);
  int large = creat("site/large", 0600), small = creat("site/sub/index.html", 0600);
  EXPECT(write(large, text, sizeof text) == sizeof text && write(small, text, 10) == 10);
  EXPECT(close(large) == 0 && close(small) == 0 && symlink("sub", "site/link") == 0);
}

typedef struct {
  const char *target, *header, *status;
  eddy_bytes within; /* the body */
} exchange;

static const exchange *wanted;
static eddy_address_text address;

static int check_answer(const char *bytes, size_t size) {
  const char *body = memmem(bytes, size, "\r\n\r\n", 4);
  if (!body || memcmp(bytes, "HTTP/1.1 500", 12) == 0)
    return eddy_fail(-ECONNRESET, "the server has failed");
  EXPECT(memcmp(bytes + 9, wanted->status, 3) == 0);
  const char *length = memmem(bytes, size, "Content-Length: ", 16);
  EXPECT(length);
  size -= (size_t)(body + 4 - bytes);
  if (size < strtoul(length + 16, NULL, 10))
    return eddy_fail(-ECONNRESET, "the answer is cut short");
  EXPECT(memmem(body + 4, size, wanted->within.data, wanted->within.size));
  return 0;
}

static int ask(void *data) {
  char request[200];
  int size =
      snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: a\r\nConnection: close\r\n%s\r\n",
               wanted->target, wanted->header);
  eddy_stream *stream;
  const char *bytes;
  EDDY_TRY(eddy_connect(address.text, NULL, &stream));
  EDDY_TRY(eddy_write(stream, request, size));
  EDDY_TRY(eddy_flush(stream));
  ssize_t count = eddy_peek(stream, 2 * sizeof text, &bytes);
  EDDY_TRY(count);
  EDDY_TRY(count > 0 ? check_answer(bytes, count) : -ECONNRESET);
  return eddy_close(stream);
}

static int run_server(void *server) { return eddy_http_server_run(server); }

static int ask_together(int clients) {
  EDDY_SCOPE(scope, .name = "clients");
  while (clients-- > 0)
    EDDY_TRY(eddy_spawn(scope, ask, NULL));
  return eddy_scope_join(scope);
}

static int try_exchange(const exchange *next, int clients) {
  eddy_http_server *server;
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", eddy_http_files, "site",
                                &(eddy_http_options){.on_error = note_failure}, &server));
  EDDY_DEFER(eddy_http_server_free, server);
  wanted = next;
  address = eddy_address_format(eddy_http_server_address(server));
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, server));
  EDDY_TRY(ask_together(clients));
  eddy_http_server_stop(server, EDDY_SECONDS(1000));
  return eddy_scope_join(scope);
}

static int small(void *data) {
  return try_exchange(&(exchange){"/sub/", "", "200", {text, 10}}, 2);
}

static int redirect(void *data) {
  return try_exchange(&(exchange){"/link", "", "301", {"Moved", 5}}, 1);
}

static int ranges(void *data) {
  return try_exchange(
      &(exchange){"/large", "Range: bytes=0-3,10-\r\n", "206", {text + 10, sizeof text - 10}}, 1);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"small", small, .before = make_site, .consequences = {ECONNRESET, EPIPE}},
      {"redirect", redirect, .before = make_site, .consequences = {ECONNRESET, EPIPE}},
      {"ranges", ranges, .before = make_site, .consequences = {ECONNRESET, EPIPE}},
  };
  for (size_t i = 0; i < sizeof text; i++)
    text[i] = (char)('a' + i % 23);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
