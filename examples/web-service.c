/* A whole web service, on every core: JSON, static files, a WebSocket and an event stream.
 * SIGTERM or Ctrl-C lets running requests finish. docs/services.md explains it.
 *
 *     build/examples/web-service 8080 public
 *     curl 'http://127.0.0.1:8080/users/Ada?greeting=Good+morning'
 *     curl http://127.0.0.1:8080/static/index.html
 *     curl -N http://127.0.0.1:8080/events &
 *     curl -d 'Tea is ready' http://127.0.0.1:8080/events */
#include <dirent.h>
#include <eddy/service.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Both texts come decoded, and as valid UTF-8. */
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

static int echo(eddy_http_request *request, void *data) {
  eddy_websocket *socket;
  EDDY_TRY(eddy_websocket_accept(request, NULL, &socket));
  eddy_message message;
  int status;
  while ((status = eddy_websocket_receive(socket, &message)) > 0)
    EDDY_TRY(eddy_websocket_send(socket, message));
  return status;
}

/* The broadcast reaches the streams of every loop, and waits for none of them. */
static int publish(eddy_http_request *request, void *news) {
  static const char NOT_TEXT[] = "An event must be UTF-8 text.\n";
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  int status = eddy_broadcast_send(news, (eddy_message){.data = body.data, .size = body.size});
  if (status == -EILSEQ)
    return eddy_http_respond(request, 400, NOT_TEXT, strlen(NOT_TEXT));
  EDDY_TRY(status);
  return eddy_http_respond(request, 204, NULL, 0);
}

static int announce(const eddy_address *address, void *data) {
  printf("Serving http://%s/\n", eddy_address_format(address).text);
  fflush(stdout);
  return 0;
}

int main(int argc, char **argv) {
  char address[64];
  if (argc != 3 || snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]) >= 64 ||
      eddy_address_parse(address, &(eddy_address){0}) < 0) {
    fprintf(stderr, "usage: %s PORT FOLDER\nPORT is at most 65535; 0 picks a free one.\n", argv[0]);
    return 2;
  }
  char *folder = argv[2];
  DIR *listing = opendir(folder);
  if (!listing) {
    fprintf(stderr, "cannot serve the folder %s: %s\n", folder, strerror(errno));
    return 1;
  }
  closedir(listing);

  eddy_broadcast *news;
  if (eddy_broadcast_new(NULL, &news) < 0) {
    fprintf(stderr, "out of memory\n");
    return 1;
  }
  EDDY_DEFER(eddy_broadcast_free, news);
  const eddy_route routes[] = {
      {"GET /users/:name", get_user},
      {"GET /static/*", eddy_http_files, folder},
      {"GET /echo", echo},
      {"GET /events", eddy_events_relay, news},
      {"POST /events", publish, news},
      {0},
  };
  return eddy_http_main(address, routes, &(eddy_http_main_options){.on_ready = announce});
}
