/* Patterns, paths, queries, cookies and forms. The input is a line each for a pattern, a target, a
 * Cookie header and a Content-Type, and then a body. */
#include "fuzz.h"

#include "web/push/utf8.h"

#include <eddy/routes.h>

/* Each piece of the request's memory is a block of its own here, so that ASan sees past its end. */
static buffer blocks;

void *__wrap_eddy__http_allocate(const eddy_http_request *request, size_t size) {
  void *block = malloc(size);
  append(&blocks, &block, sizeof block);
  return block;
}

static void free_blocks(void) {
  for (size_t i = 0; i < blocks.size / sizeof(void *); i++)
    free(((void **)blocks.data)[i]);
  blocks.size = 0;
}

static void check_text(const char *text) { CHECK(!text || eddy__is_utf8(text, strlen(text))); }

static void check_form(eddy_form form) {
  for (size_t i = 0; i < form.count; i++) {
    const eddy_form_field *field = &form.items[i];
    check_text(field->name);
    check_text(field->filename);
    check_text(field->type);
    CHECK(field->value[field->size] == '\0');
    if (field->filename) {
      CHECK(!strpbrk(field->filename, "/\\") && strcmp(field->filename, "..") != 0);
    } else {
      check_text(field->value);
      CHECK(strlen(field->value) == field->size && eddy_form_value(form, field->name));
    }
  }
}

static int check_route(eddy_http_request *request, void *data) {
  const char *path = eddy_http_decoded_path(request), *rest = eddy_http_parameter(request, "*");
  CHECK(path && *path == '/' && !strstr(path, "//") && !strstr(path, "/./") &&
        !strstr(path, "/../"));
  CHECK(!rest || (*rest != '/' && !strcmp(path + strlen(path) - strlen(rest), rest)));
  check_text(path);
  check_text(eddy_http_parameter(request, "a"));
  return eddy_http_next(request);
}

static int read_form(eddy_http_request *request, void *data) {
  eddy_form form;
  EDDY_TRY(eddy_http_read_form(request, &form));
  check_form(form);
  return eddy_http_next(request);
}

static int handle(eddy_http_request *request, void *router) {
  check_form(eddy_http_query_fields(request));
  check_form(eddy_http_cookies(request));
  int status = eddy_http_set_cookie(request, "a", eddy_http_query_value(request, "a"), NULL);
  CHECK(status == 0 || status == -EMSGSIZE);
  return eddy_http_route(request, router);
}

static int blame_server(eddy_error *error, void *data) {
  eddy_error_print(error, stderr);
  CHECK(!"no input is the server's own failure");
}

static void append_line(buffer *text, const char *before, eddy_bytes *input) {
  eddy_bytes line = take_until(input, '\n');
  append_format(text, "%s%.*s", before, (int)line.size, line.data);
}

static int converse(const char *address, eddy_bytes input) {
  BUFFER(request);
  append_line(&request, "POST /", &input);
  append_line(&request, " HTTP/1.1\r\nHost: a\r\nCookie: ", &input);
  append_line(&request, "\r\nContent-Type: ", &input);
  append_format(&request, "\r\nContent-Length: %zu\r\n\r\n", input.size);
  append(&request, input.data, input.size);
  EDDY_AUTO eddy_stream *client = NULL;
  EDDY_TRY(eddy_connect(address, NULL, &client));
  EDDY_TRY(eddy_write(client, request.data, request.size));
  const char *answer;
  CHECK(eddy_peek(client, 10, &answer) >= 10 && !memcmp(answer, "HTTP/1.1 4", 10));
  return 0;
}

static int serve(void *server) { return eddy_http_server_run(server); }

static int check(void *data) {
  eddy_bytes input = take(data, 4096);
  BUFFER(pattern);
  append_line(&pattern, "", &input);
  eddy_route routes[] = {{pattern.data, check_route},
                         {"/:a/*", check_route},
                         {"GET /a/:a", check_route},
                         {"/*", read_form},
                         {0}};
  eddy_router *router;
  int status = eddy_router_new(routes, &router);
  CHECK(status == 0 || (status == -EINVAL && is_explained(status)));
  if (status < 0)
    EDDY_TRY(eddy_router_new(routes + 1, &router));
  EDDY_DEFER(eddy_router_free, router);
  BUFFER(address);
  append_format(&address, "unix:%s/socket", own_folder());
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new(address.data, handle, router,
                                &(eddy_http_options){.on_error = blame_server}, &server));
  EDDY_SCOPE(scope, .name = "server");
  EDDY_TRY(eddy_spawn(scope, serve, server));
  EDDY_TRY(converse(address.data, input));
  eddy_http_server_stop(server, EDDY_FOREVER);
  return eddy_scope_join(scope);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_input(data, size, false, check);
  free_blocks();
  return 0;
}
