/* Sends requests on kept connections, DEPTH at a time on each, and checks every answer.
 * Usage: load PORT CONNECTIONS REQUESTS [DEPTH [TARGET ANSWER]] */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/http_codec.h>
#include <string.h>

static char request[256];
static eddy_bytes expected;
static char address[32];
static long connections, depth, unsent, answered;

static int read_response(eddy_stream *server, eddy_http_parser *parser) {
  size_t matched = 0;
  for (eddy_http_event event = {0}; event.kind != EDDY_HTTP_END;) {
    if (event.kind == EDDY_HTTP_MORE)
      BENCH_CHECK(eddy_peek(server, 1, NULL) > 0);
    eddy_bytes unread = eddy_stream_unread(server);
    ssize_t used = eddy_http_parse(parser, unread.data, unread.size, &event);
    EDDY_TRY(used);
    eddy_stream_consume(server, used);
    if (event.kind == EDDY_HTTP_BODY) {
      BENCH_CHECK(event.body.size <= expected.size - matched);
      BENCH_CHECK(memcmp(event.body.data, expected.data + matched, event.body.size) == 0);
      matched += event.body.size;
    }
  }
  BENCH_CHECK(eddy_http_parser_message(parser)->status == 200 && matched == expected.size);
  return 0;
}

static int client(void *data) {
  eddy_stream *server;
  eddy_http_parser *parser;
  EDDY_TRY(eddy_connect(address, NULL, &server));
  EDDY_TRY(eddy_http_parser_new(&(eddy_http_parser_options){.responses = true}, &parser));
  for (; unsent > 0; answered += depth) {
    unsent -= depth;
    for (long i = 0; i < depth; i++)
      EDDY_TRY(eddy_write_now(server, request, strlen(request)));
    for (long i = 0; i < depth; i++)
      EDDY_TRY(read_response(server, parser));
  }
  eddy_http_parser_free(parser);
  return eddy_close(server);
}

static int app(void *data) {
  for (long i = 0; i < connections; i++)
    EDDY_TRY(eddy_spawn(NULL, client, NULL));
  return 0;
}

int main(int argc, char **argv) {
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  connections = bench_argument(argc, argv, 2);
  unsent = bench_argument(argc, argv, 3);
  depth = argc > 4 ? bench_argument(argc, argv, 4) : 1;
  snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: */*\r\n\r\n",
           argc > 6 ? argv[5] : "/");
  expected.data = argc > 6 ? argv[6] : "Hello, World!";
  expected.size = strlen(expected.data);
  return eddy_main(app, NULL) ?: bench_report((double)answered);
}
