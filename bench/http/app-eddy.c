/* The /users/:name route of examples/web-service.c, as the last of 50, on one core. */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/routes.h>
#include <jansson.h>
#include <string.h>

enum { OTHER_ROUTES = 49 };

static int get_user(eddy_http_request *request, void *data) {
  const char *name = eddy_http_parameter(request, "name");
  const char *greeting = eddy_http_query_value(request, "greeting");
  json_t *user = json_pack("{s:s, s:s}", "name", name, "greeting", greeting ? greeting : "Hello");
  char *json = json_dumps(user, JSON_COMPACT);
  json_decref(user);
  if (!json)
    return -ENOMEM;
  EDDY_DEFER(free, json);
  EDDY_TRY(eddy_http_add_header(request, "Content-Type", "application/json"));
  return eddy_http_respond(request, 200, json, strlen(json));
}

static int get_other(eddy_http_request *request, void *data) {
  const char *id = eddy_http_parameter(request, "id");
  return eddy_http_respond(request, 200, id, strlen(id));
}

static int app(void *address) {
  char patterns[OTHER_ROUTES][32];
  eddy_route routes[OTHER_ROUTES + 2] = {[OTHER_ROUTES] = {"GET /users/:name", get_user}};
  for (int i = 0; i < OTHER_ROUTES; i++) {
    snprintf(patterns[i], sizeof patterns[i], "GET /part%d/:id", i);
    routes[i] = (eddy_route){patterns[i], get_other};
  }
  eddy_router *router;
  EDDY_TRY(eddy_router_new(routes, &router));
  EDDY_DEFER(eddy_router_free, router);
  return eddy_http_serve(address, eddy_http_route, router, NULL);
}

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  return eddy_main(app, address);
}
