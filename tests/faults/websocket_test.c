/* Faults in both sides of a WebSocket. */
#include "faults.h"

#include <eddy/fetch_websocket.h>
#include <eddy/lowlevel/websocket_handshake.h>
#include <string.h>

/* More than a socket buffers in either direction. */
static char text[100000];

static const eddy_websocket_options options = {.protocols = "chat"};

static int chat(eddy_http_request *request, void *room) {
  eddy_websocket *socket;
  EDDY_TRY(eddy_websocket_accept(request, &options, &socket));
  EDDY_TRY(eddy_websocket_subscribe(socket, room));
  eddy_message message;
  int status;
  while ((status = eddy_websocket_receive(socket, &message)) > 0)
    EDDY_TRY(message.binary ? eddy_websocket_send(socket, message)
                            : eddy_broadcast_send(room, message));
  return status;
}

static int exchange(eddy_websocket *socket, eddy_message sent) {
  eddy_message back;
  EDDY_TRY(eddy_websocket_send(socket, sent));
  int status = eddy_websocket_receive(socket, &back);
  EDDY_TRY(status);
  if (status == 0)
    return eddy_fail(-ECONNRESET, "the server has closed");
  EXPECT(back.size == sent.size && back.binary == sent.binary &&
         memcmp(back.data, sent.data, sent.size) == 0);
  return 0;
}

static int visit(const char *address) {
  char url[160];
  snprintf(url, sizeof url, "ws://%s/", address);
  EDDY_AUTO eddy_websocket *socket = NULL;
  EDDY_TRY(eddy_websocket_connect(url, NULL, &options, &socket));
  EXPECT(strcmp(eddy_websocket_protocol(socket), "chat") == 0);
  EDDY_TRY(exchange(socket, (eddy_message){text, 5, false}));
  EDDY_TRY(exchange(socket, (eddy_message){text, sizeof text, false}));
  EDDY_TRY(exchange(socket, (eddy_message){text, sizeof text, true}));
  EDDY_TRY(eddy_websocket_ping(socket));
  return eddy_websocket_close(socket, 4000, "done");
}

static int run_server(void *server) { return eddy_http_server_run(server); }

static int conversation(void *data) {
  eddy_broadcast *room;
  EDDY_TRY(eddy_broadcast_new(NULL, &room));
  EDDY_DEFER(eddy_broadcast_free, room);
  EDDY_AUTO eddy_http_server *server = NULL;
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", chat, room,
                                &(eddy_http_options){.on_error = note_failure}, &server));
  eddy_address_text address = eddy_address_format(eddy_http_server_address(server));
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, server));
  int status = note_result(visit(address.text));
  eddy_http_server_stop(server, EDDY_SECONDS(1000));
  return eddy_scope_join(scope) ?: status;
}

int main(int argc, char **argv) {
  /* EPROTO is for a server that answers with a 500. */
  static const scenario scenarios[] = {
      {"conversation", conversation, .consequences = {ECONNRESET, EPIPE, EPROTO}},
  };
  memset(text, 'a', sizeof text);
  /* OpenSSL sets itself up at its first use, which is not what is tested here. */
  assert_ok(eddy_websocket_make_offer(NULL, &(eddy_websocket_offer){0}));
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
