/* A server of events for event-clients.test.mjs. It prints its address. An argument turns TLS on.
 *
 *     GET /        an empty page, on which the browser runs the script in its query
 *     GET /events  a relay            POST /events  broadcasts the body
 *     GET /fields  one event with every field, whose data is the Last-Event-ID
 *     GET /beats   only heartbeats    GET /open     how many streams are open
 *     POST /stop   broadcasts the body, and stops the server */
#include "contexts.h"

#include <eddy/eddy.h>
#include <eddy/events.h>
#include <string.h>

static eddy_broadcast *news;
static eddy_http_server *server;
static int open_streams;

static int publish(eddy_http_request *request) {
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  EDDY_TRY(eddy_broadcast_send(news, (eddy_message){.data = body.data, .size = body.size}));
  if (strcmp(eddy_http_path(request), "/stop") == 0)
    eddy_http_server_stop(server, EDDY_FOREVER);
  return eddy_http_respond(request, 204, "", 0);
}

static int send_fields(eddy_http_request *request) {
  const char *last = eddy_http_header(request, "Last-Event-ID") ?: "";
  EDDY_TRY(eddy_events_begin(request, NULL));
  eddy_server_event event = {{last, strlen(last)}, " a: b", "id: é", .retry = EDDY_MS(1)};
  return eddy_events_send(request, &event);
}

static int only_beat(eddy_http_request *request) {
  EDDY_TRY(eddy_events_begin(request, &(eddy_events_options){.heartbeat = EDDY_MS(5)}));
  return eddy_sleep(EDDY_SECONDS(10000));
}

static int answer(eddy_http_request *request, void *data) {
  static const char page[] = "<script>eval(decodeURIComponent(location.search.slice(1)))</script>";
  const char *path = eddy_http_path(request);
  if (strcmp(eddy_http_method(request), "POST") == 0)
    return publish(request);
  if (strcmp(path, "/fields") == 0)
    return send_fields(request);
  if (strcmp(path, "/events") == 0 || strcmp(path, "/beats") == 0) {
    open_streams++;
    int status = path[1] == 'e' ? eddy_events_relay(request, news) : only_beat(request);
    open_streams--;
    return status;
  }
  if (strcmp(path, "/open") == 0) {
    char count[16];
    return eddy_http_respond(request, 200, count, (size_t)sprintf(count, "%d", open_streams));
  }
  EDDY_TRY(eddy_http_add_header(request, "Content-Type", "text/html"));
  return eddy_http_respond(request, 200, page, strlen(page));
}

static int serve(void *secure) {
  eddy_tls_options tls = {.context = secure ? new_context("server") : NULL};
  EDDY_DEFER(eddy_tls_context_release, tls.context);
  EDDY_TRY(eddy_broadcast_new(NULL, &news));
  EDDY_DEFER(eddy_broadcast_free, news);
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", answer, NULL,
                                &(eddy_http_options){.tls = secure ? &tls : NULL}, &server));
  EDDY_DEFER(eddy_http_server_free, server);
  puts(eddy_address_format(eddy_http_server_address(server)).text);
  fflush(stdout);
  return eddy_http_server_run(server);
}

int main(int argc, char **argv) { return eddy_main(serve, argv[1]); }
