/* Sends 64-byte texts, and checks all that come back. With a BURST of 1, each connection has one
 * under way to an echo. Otherwise all are in a room, and the first sends bursts, each once the last
 * has reached everyone. For each line of input it runs ROUNDS, and prints how many messages came.
 * Usage: websocket-load PORT CONNECTIONS BURST ROUNDS */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/fetch_websocket.h>
#include <string.h>

enum { SIZE = 64, MOST_CONNECTIONS = 1000 };

static eddy_websocket *sockets[MOST_CONNECTIONS];
static long connections, burst, rounds, received;

static eddy_message numbered(char text[SIZE], long number) {
  memset(text, (int)('a' + number % 26), SIZE);
  return (eddy_message){text, SIZE, false};
}

static void expect(eddy_websocket *socket, eddy_message expected) {
  eddy_message message;
  BENCH_CHECK(eddy_websocket_receive(socket, &message) == 1 && !message.binary);
  BENCH_CHECK(message.size == SIZE && memcmp(message.data, expected.data, SIZE) == 0);
  received++;
}

static int ask_echo(void *socket) {
  char text[SIZE];
  for (long round = 0; round < rounds; round++) {
    eddy_message message = numbered(text, round);
    EDDY_TRY(eddy_websocket_send(socket, message));
    expect(socket, message);
  }
  return 0;
}

static int ask_echoes(void) {
  EDDY_SCOPE(scope);
  for (long i = 0; i < connections; i++)
    EDDY_TRY(eddy_spawn(scope, ask_echo, sockets[i]));
  return eddy_scope_join(scope);
}

static int send_bursts(void) {
  char text[SIZE];
  for (long first = 0; first < rounds * burst; first += burst) {
    for (long i = 0; i < burst; i++)
      EDDY_TRY(eddy_websocket_send(sockets[0], numbered(text, first + i)));
    for (long i = 0; i < connections * burst; i++)
      expect(sockets[i / burst], numbered(text, first + i % burst));
  }
  return 0;
}

static int app(void *url) {
  for (long i = 0; i < connections; i++) {
    EDDY_TRY(eddy_websocket_connect(url, NULL, NULL, &sockets[i]));
    EDDY_TRY(eddy_websocket_ping(sockets[i])); /* by its answer, the server has it in the room */
  }
  while (getchar() == '\n') {
    received = 0;
    EDDY_TRY(burst == 1 ? ask_echoes() : send_bursts());
    bench_report((double)received);
    fflush(stdout);
  }
  return 0;
}

int main(int argc, char **argv) {
  connections = bench_argument(argc, argv, 2);
  burst = bench_argument(argc, argv, 3);
  rounds = bench_argument(argc, argv, 4);
  BENCH_CHECK(connections <= MOST_CONNECTIONS);
  char url[64];
  snprintf(url, sizeof url, "ws://127.0.0.1:%ld/%s", bench_argument(argc, argv, 1),
           burst == 1 ? "echo" : "room");
  return eddy_main(app, url);
}
