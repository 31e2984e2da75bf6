/* Returns each message, or on /room sends it to all who are there. */
#include "bench.h"

#include <eddy/task.h>
#include <eddy/websocket.h>
#include <string.h>

static int serve(eddy_http_request *request, void *room) {
  eddy_websocket *socket;
  EDDY_TRY(eddy_websocket_accept(request, NULL, &socket));
  bool in_room = strcmp(eddy_http_path(request), "/room") == 0;
  if (in_room)
    EDDY_TRY(eddy_websocket_subscribe(socket, room));
  eddy_message message;
  int status;
  while ((status = eddy_websocket_receive(socket, &message)) > 0)
    EDDY_TRY(in_room ? eddy_broadcast_send(room, message) : eddy_websocket_send(socket, message));
  return status;
}

static int app(void *address) {
  eddy_broadcast *room;
  EDDY_TRY(eddy_broadcast_new(NULL, &room));
  return eddy_http_serve(address, serve, room, NULL);
}

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  return eddy_main(app, address);
}
