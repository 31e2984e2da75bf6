/* Serves HTTP on 127.0.0.1 until it is interrupted, and then lets running requests finish.
 *
 *     build/examples/http-server 8080 [PEM_FILE]
 *     curl -d hello http://127.0.0.1:8080/echo */
#include <eddy/eddy.h>
#include <eddy/http.h>
#include <string.h>

static int route(eddy_http_request *request, void *data) {
  const char *method = eddy_http_method(request), *path = eddy_http_path(request);
  if (!strcmp(path, "/") && (!strcmp(method, "GET") || !strcmp(method, "HEAD")))
    return eddy_http_respond(request, 200, "Hello from eddy\n", 16);
  if (!strcmp(path, "/echo") && !strcmp(method, "POST")) {
    eddy_bytes body;
    EDDY_TRY(eddy_http_read_body(request, &body));
    EDDY_TRY(eddy_http_add_header(request, "Content-Type", "application/octet-stream"));
    return eddy_http_respond(request, 200, body.data, body.size);
  }
  return eddy_http_respond(request, 404, "Not found\n", 10);
}

static int stop(void *server) {
  eddy_http_server_stop(server, EDDY_SECONDS(5));
  return 0;
}

static int app(void *data) {
  char **argv = data, address[64];
  snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
  eddy_tls_options tls = {0};
  if (argv[2])
    EDDY_TRY(eddy_tls_context_new(&(eddy_tls_context_options){.certificate.file = argv[2]},
                                  &tls.context));
  EDDY_DEFER(eddy_tls_context_release, tls.context);
  eddy_http_options options = {.tls = tls.context ? &tls : NULL};
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new(address, route, NULL, &options, &server));
  EDDY_SCOPE(scope); /* ends the two watchers before the server is freed */
  eddy_unref(eddy_watch_signal(SIGINT, stop, server));
  eddy_unref(eddy_watch_signal(SIGTERM, stop, server));
  printf("%s\n", eddy_address_format(eddy_http_server_address(server)).text);
  fflush(stdout);
  return eddy_http_server_run(server);
}

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3) {
    fprintf(stderr, "usage: %s PORT [PEM_FILE]\n", argv[0]);
    return 2;
  }
  return eddy_main(app, argv);
}
