/* eddy's two sides of a WebSocket, for websocket-peers.test.mjs.
 *
 *     serve [tls]  prints its address, and echoes until a message says "stop"; /room broadcasts
 *     URL [PROXY]  checks an echo server, and prints the subprotocol and the close code */
#include "../web/contexts.h"

#include <eddy/fetch_websocket.h>
#include <stdlib.h>
#include <string.h>

static const char PAGE[] = "<!doctype html><script type=module src=/script></script>";

static const eddy_websocket_options options = {.protocols = "v2, v1",
                                               .close_timeout = EDDY_SECONDS(60)};
static eddy_http_server *server;
static eddy_broadcast *room;

static int echo(eddy_http_request *request, void *data) {
  if (!strcmp(eddy_http_path(request), "/page")) {
    EDDY_TRY(eddy_http_add_header(request, "Content-Type", "text/html"));
    return eddy_http_respond(request, 200, PAGE, strlen(PAGE));
  }
  if (!strcmp(eddy_http_path(request), "/script")) {
    const char *script = getenv("SCRIPT") ?: "";
    EDDY_TRY(eddy_http_add_header(request, "Content-Type", "text/javascript"));
    return eddy_http_respond(request, 200, script, strlen(script));
  }
  eddy_websocket *socket;
  EDDY_TRY(eddy_websocket_accept(request, &options, &socket));
  bool in_room = !strcmp(eddy_http_path(request), "/room");
  if (in_room)
    EDDY_TRY(eddy_websocket_subscribe(socket, room));
  eddy_message message;
  int status;
  while ((status = eddy_websocket_receive(socket, &message)) > 0) {
    if (!strcmp(message.data, "stop")) {
      eddy_http_server_stop(server, EDDY_FOREVER);
      return eddy_sleep(EDDY_FOREVER);
    }
    if (!strcmp(message.data, "fail"))
      return eddy_fail(-EIO, "asked to fail");
    if (!strcmp(message.data, "close"))
      return eddy_websocket_close(socket, 4000, "asked");
    if (!strcmp(message.data, "ping"))
      EDDY_TRY(eddy_websocket_ping(socket));
    EDDY_TRY(in_room ? eddy_broadcast_send(room, message) : eddy_websocket_send(socket, message));
  }
  return status;
}

static int serve(void *secure) {
  eddy_tls_options tls = {.context = secure ? new_context("server") : NULL};
  EDDY_DEFER(eddy_tls_context_release, tls.context);
  EDDY_TRY(eddy_broadcast_new(NULL, &room));
  EDDY_DEFER(eddy_broadcast_free, room);
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", echo, NULL,
                                &(eddy_http_options){.tls = secure ? &tls : NULL}, &server));
  EDDY_DEFER(eddy_http_server_free, server);
  puts(eddy_address_format(eddy_http_server_address(server)).text);
  fflush(stdout);
  return eddy_http_server_run(server);
}

static int check_echo(void *arguments) {
  const char *url = ((char **)arguments)[1], *proxy = ((char **)arguments)[2];
  static char bytes[1 << 20];
  static const size_t sizes[] = {0, 1, 125, 126, 2039, 2041, 65535, 65536, sizeof bytes};
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = (char)('a' + i % 23);
  EDDY_AUTO eddy_websocket *socket = NULL;
  eddy_fetch_options request = {.proxy = proxy, .authorities.file = CERTIFICATES "authority.crt"};
  EDDY_TRY(eddy_websocket_connect(url, &request, &options, &socket));
  for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
    eddy_message sent = {bytes, sizes[i / 2], i % 2}, back;
    EDDY_TRY(eddy_websocket_send(socket, sent));
    int status = eddy_websocket_receive(socket, &back);
    EDDY_TRY(status);
    if (status == 0 || back.size != sent.size || back.binary != sent.binary ||
        memcmp(back.data, bytes, back.size) != 0)
      return eddy_fail(-EBADMSG, "message %zu came back changed", i);
  }
  EDDY_TRY(eddy_websocket_ping(socket));
  EDDY_TRY(eddy_websocket_close(socket, 4001, "done"));
  printf("%s %d\n", eddy_websocket_protocol(socket) ?: "none",
         eddy_websocket_close_code(socket, NULL));
  return 0;
}

int main(int argc, char **argv) {
  return strcmp(argv[1], "serve") ? eddy_main(check_echo, argv) : eddy_main(serve, argv[2]);
}
