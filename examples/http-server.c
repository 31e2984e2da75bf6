/* Serves HTTP on 127.0.0.1, or HTTPS if it is given a certificate with its key.
 *
 *     build/examples/http-server 8080 [PEM_FILE]
 *     curl -d hello http://127.0.0.1:8080/echo */
#include <eddy/service.h>

static int hello(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 200, "Hello from eddy\n", 16);
}

static int echo(eddy_http_request *request, void *data) {
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  EDDY_TRY(eddy_http_add_header(request, "Content-Type", "application/octet-stream"));
  return eddy_http_respond(request, 200, body.data, body.size);
}

static const eddy_route ROUTES[] = {{"GET /", hello}, {"POST /echo", echo}, {0}};

static int announce(const eddy_address *address, void *data) {
  printf("%s\n", eddy_address_format(address).text);
  fflush(stdout);
  return 0;
}

static int print_failure(int status) {
  eddy_error *error = eddy_error_take(status);
  eddy_error_print(error, stderr);
  eddy_error_release(error);
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3) {
    fprintf(stderr, "usage: %s PORT [PEM_FILE]\n", argv[0]);
    return 2;
  }
  char address[64];
  snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
  eddy_tls_options tls = {0};
  eddy_tls_context_options identity = {.certificate.file = argv[2]};
  int status = argv[2] ? eddy_tls_context_new(&identity, &tls.context) : 0;
  if (status < 0)
    return print_failure(status);
  EDDY_DEFER(eddy_tls_context_release, tls.context);
  eddy_http_main_options options = {.http.tls = argv[2] ? &tls : NULL, .on_ready = announce};
  return eddy_http_main(address, ROUTES, &options);
}
