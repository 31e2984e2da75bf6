/* Tells each client what it sent, decoded, for forms.test.mjs. Prints its port, and ends with its
 * standard input. A field is a line of hex strings: name, value and, for a file, filename and type.
 */
#include <eddy/eddy.h>
#include <eddy/routes.h>
#include <stdlib.h>
#include <string.h>

static void print_hex(FILE *out, const char *bytes, size_t size, char after) {
  for (size_t i = 0; i < size; i++)
    fprintf(out, "%02x", (unsigned char)bytes[i]);
  fputc(after, out);
}

static int tell(eddy_http_request *request, eddy_form form) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  for (size_t i = 0; i < form.count; i++) {
    const eddy_form_field *field = &form.items[i];
    print_hex(out, field->name, strlen(field->name), ' ');
    print_hex(out, field->value, field->size, field->filename ? ' ' : '\n');
    if (field->filename) {
      print_hex(out, field->filename, strlen(field->filename), ' ');
      print_hex(out, field->type, strlen(field->type), '\n');
    }
  }
  fclose(out);
  EDDY_DEFER(free, text);
  return eddy_http_respond(request, 200, text, size);
}

static int query(eddy_http_request *request, void *data) {
  return tell(request, eddy_http_query_fields(request));
}

static int cookies(eddy_http_request *request, void *data) {
  const char *value = eddy_http_query_value(request, "set");
  if (value)
    EDDY_TRY(eddy_http_set_cookie(request, "kept", value, NULL));
  return tell(request, eddy_http_cookies(request));
}

static int form(eddy_http_request *request, void *data) {
  eddy_form first, second;
  EDDY_TRY(eddy_http_read_form(request, &first));
  EDDY_TRY(eddy_http_read_form(request, &second));
  return tell(request, second);
}

typedef struct {
  eddy_http_request *request;
  eddy_form form;
} pick_call;

static int tell_picked(int error, eddy_value unused, void *data) {
  pick_call *call = data;
  EDDY_DEFER(free, call);
  EDDY_TRY(error);
  const eddy_form_field *file = eddy_form_file(call->form, "x");
  EDDY_TRY(eddy_http_add_header(call->request, "Text", eddy_form_value(call->form, "x") ?: "none"));
  EDDY_TRY(eddy_http_add_header(call->request, "File", file ? file->value : "none"));
  return eddy_http_begin(call->request, 200, 0);
}

/* Looks up the name x, in the callback form. */
static int pick(eddy_http_request *request, void *data) {
  pick_call *call = malloc(sizeof *call);
  call->request = request;
  EDDY_TRY(eddy_http_read_form_cb(request, &call->form, tell_picked, call));
  return 0;
}

static int serve(void *server) { return eddy_http_server_run(server); }

static int app(void *router) {
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", eddy_http_route, router, NULL, &server));
  puts(strrchr(eddy_address_format(eddy_http_server_address(server)).text, ':') + 1);
  fflush(stdout);
  EDDY_SCOPE(scope, .name = "server");
  EDDY_TRY(eddy_spawn(scope, serve, server));
  EDDY_AUTO eddy_stream *input = NULL;
  EDDY_TRY(eddy_stream_open(0, &input));
  EDDY_TRY(eddy_peek(input, 1, NULL));
  eddy_http_server_stop(server, 0);
  return eddy_scope_join(scope);
}

int main(void) {
  static const eddy_route routes[] = {
      {"GET /query", query}, {"GET /cookies", cookies}, {"POST /form", form}, {"/pick", pick}, {0}};
  eddy_router *router;
  if (eddy_router_new(routes, &router) < 0)
    return 1;
  EDDY_DEFER(eddy_router_free, router);
  return eddy_main(app, router);
}
