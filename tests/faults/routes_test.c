/* Faults in routing, and in decoding a request's parts. No failure may pass for a missing value. */
#include "faults.h"

#include <eddy/routes.h>
#include <string.h>

/* Long enough that each needs memory of its own. */
static char padding[3000];

/* A value may be missing only if its failure has cancelled the handler. */
static int expect_start(const char *value, const char *start) {
  EDDY_TRY(value ? 0 : eddy_checkpoint());
  EXPECT(value && strncmp(value, start, strlen(start)) == 0);
  return 0;
}

static int answer(eddy_http_request *request, void *data) {
  EDDY_TRY(expect_start(eddy_http_parameter(request, "name"), "a/b"));
  EDDY_TRY(expect_start(eddy_http_query_value(request, "q"), "\xef\xbf\xbd x"));
  EDDY_TRY(expect_start(eddy_http_cookie(request, "id"), "7 x"));
  eddy_form form;
  EDDY_TRY(eddy_http_read_form(request, &form));
  const eddy_form_field *file = eddy_form_file(form, "f");
  EXPECT(form.count == 2 && strcmp(eddy_form_value(form, "t"), padding) == 0);
  EXPECT(file && strcmp(file->filename, "n") == 0 && strcmp(file->value, padding) == 0);
  EDDY_TRY(eddy_http_set_cookie(request, "id", padding, NULL));
  return eddy_http_next(request);
}

static int ask(const char *address) {
  static char body[8000], request[20000];
  int size = sprintf(body,
                     "--B\r\nContent-Disposition: form-data; name=t\r\n\r\n%s\r\n--B\r\n"
                     "Content-Disposition: form-data; name=f; filename=n\r\n\r\n%s\r\n--B--",
                     padding, padding);
  size = sprintf(request,
                 "POST /users/a%%2Fb%s?q=%%FF+%s HTTP/1.0\r\nCookie: id=7%%20%s\r\n"
                 "Content-Type: multipart/form-data; boundary=B\r\nContent-Length: %d\r\n\r\n%s",
                 padding, padding, padding, size, body);
  EDDY_AUTO eddy_stream *stream = NULL;
  EDDY_TRY(eddy_connect(address, NULL, &stream));
  EDDY_TRY(eddy_write(stream, request, size));
  EDDY_TRY(eddy_flush(stream));
  const char *bytes;
  ssize_t got = eddy_peek(stream, 8000, &bytes);
  EDDY_TRY(got);
  if (got < 12 || memcmp(bytes, "HTTP/1.1 500", 12) == 0 || !memmem(bytes, got, "Allowed\n", 8))
    return eddy_fail(-ECONNRESET, "the server has failed");
  EXPECT(memmem(bytes, got, "Allow: GET, HEAD\r\n", 18) && memmem(bytes, got, "Set-Cookie", 10));
  return 0;
}

static int run_server(void *server) { return eddy_http_server_run(server); }

static int routes(void *data) {
  static const eddy_route table[] = {{"POST /users/:name", answer}, {"GET /users/*", answer}, {0}};
  eddy_router *router;
  EDDY_TRY(eddy_router_new(table, &router));
  EDDY_DEFER(eddy_router_free, router);
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", eddy_http_route, router,
                                &(eddy_http_options){.on_error = note_failure}, &server));
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, server));
  EDDY_TRY(ask(eddy_address_format(eddy_http_server_address(server)).text));
  eddy_http_server_stop(server, EDDY_SECONDS(1000));
  return eddy_scope_join(scope);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"routes", routes, .consequences = {ECONNRESET, EPIPE}},
  };
  memset(padding, 'x', sizeof padding - 1);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
