/* Serves the folder argv[1] for files.test.mjs. Prints three addresses: that of a plain server, of
 * one with routes, and of one with TLS. */
#include "contexts.h"

#include <eddy/http_files.h>
#include <eddy/routes.h>

static int forbid(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 401, "", 0);
}

static int as_download(eddy_http_request *request, void *folder) {
  EDDY_TRY(eddy_http_add_header(request, "Content-Type", "application/x-download"));
  return eddy_http_files(request, folder);
}

static int run(void *server) { return eddy_http_server_run(server); }

static int start(eddy_http_handler *handler, void *data, const eddy_tls_options *tls) {
  eddy_http_server *server;
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", handler, data, &(eddy_http_options){.tls = tls},
                                &server));
  printf("%s ", eddy_address_format(eddy_http_server_address(server)).text);
  return eddy_spawn(NULL, run, server);
}

static int app(void *folder) {
  static eddy_http_files_options custom = {.index = "start.txt",
                                           .cache_control = "max-age=60",
                                           .dot_files = true,
                                           .always_copy = true},
                                 bare = {.index = "", .cache_control = ""};
  custom.folder = bare.folder = folder;
  const eddy_route routes[] = {
      {.pattern = "/static/private/*", .handler = forbid},
      {.pattern = "/static/*", .handler = eddy_http_files, .data = folder},
      {.pattern = "/custom/*", .handler = eddy_http_files_with, .data = &custom},
      {.pattern = "/bare/*", .handler = eddy_http_files_with, .data = &bare},
      {.pattern = "/download/*", .handler = as_download, .data = folder},
      {.pattern = "/:language/docs/*", .handler = eddy_http_files, .data = folder},
      {0},
  };
  static eddy_router *router;
  static eddy_tls_options tls;
  EDDY_TRY(eddy_router_new(routes, &router));
  EDDY_TRY(eddy_tls_context_new(
      &(eddy_tls_context_options){.certificate.file = CERTIFICATES "server.pem"}, &tls.context));
  EDDY_TRY(start(eddy_http_files, folder, NULL));
  EDDY_TRY(start(eddy_http_route, router, NULL));
  EDDY_TRY(start(eddy_http_files, folder, &tls));
  printf("\n");
  return fflush(stdout);
}

int main(int argc, char **argv) { return eddy_main(app, argv[1]); }
