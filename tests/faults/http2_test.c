/* Faults in the HTTP/2 server. The client sends fixed frames, and looks only at the DATA. */
#include "faults.h"

#include <eddy/http.h>
#include <string.h>

enum { DATA, HEADERS, RST_STREAM = 3, END_STREAM = 1, FRAME_HEAD = 9 };

/* Stream 1 posts "hello" with two cookies and a trailer. Stream 3 gets a large response, and stream
 * 5 an early one. */
#define START(length, flags, id, method)                                                           \
  "\0\0" length "\1" flags "\0\0\0" id method "\x86\1\1a\4\2/"
static const char requests[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
                               "\0\0\6\4\0\0\0\0\0\0\4\0\x10\0\0"   /* wide windows */
                               "\0\0\4\x08\0\0\0\0\0\0\x10\0\0"     /* and the connection's */
    START("\x11", "\4", "\1", "\x83") "e\x0f\x11\1x\x0f\x11\1y"     /* POST /e */
    START("\x09", "\5", "\3", "\x82") "l"                           /* GET /l */
    START("\x09", "\4", "\5", "\x83") "s"                           /* POST /s */
                                      "\0\0\5\0\0\0\0\0\1hello"     /* stream 1's body */
                                      "\0\0\5\1\5\0\0\0\1\0\1t\1v"; /* and its trailer */

static char large[100000];
static int handled, finished;

static int answer(eddy_http_request *request, void *data) {
  handled++;
  if (strcmp(eddy_http_path(request), "/l") == 0)
    return eddy_http_respond(request, 200, large, sizeof large);
  if (strcmp(eddy_http_path(request), "/s") == 0)
    return eddy_http_begin(request, 200, 5) ?: eddy_http_write(request, "early", 5);
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  EXPECT(strcmp(eddy_http_header(request, "Cookie"), "x; y") == 0);
  EXPECT(eddy_http_find(eddy_http_request_message(request)->trailers, "t"));
  EDDY_TRY(eddy_http_add_header(request, "X-Answered", "yes"));
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  EDDY_TRY(eddy_http_write(request, body.data, body.size));
  return eddy_http_add_trailer(request, "X-Ended", "yes");
}

static void count_finish(const eddy_http_request *request, const eddy_http_outcome *outcome,
                         void *data) {
  finished += *eddy_http_path(request) != '\0';
}

static int cut_short(void) { return eddy_fail(-ECONNRESET, "the server has failed"); }

/* Returns the size of the next frame, once it is whole. */
static ssize_t peek_frame(eddy_stream *stream, const char **frame) {
  ssize_t unread = eddy_peek(stream, FRAME_HEAD, frame);
  EDDY_TRY(unread >= 0 && unread < FRAME_HEAD ? cut_short() : unread);
  ssize_t size = FRAME_HEAD + ((uint8_t)(*frame)[1] << 8 | (uint8_t)(*frame)[2]);
  EDDY_TRY(unread = eddy_peek(stream, size, frame));
  return unread < size ? cut_short() : size;
}

static int read_responses(eddy_stream *stream) {
  static const char failure[] = "Internal Server Error";
  eddy_bytes missing[] = {{"hello", 5}, {large, sizeof large}, {"early", 5}};
  for (size_t ended = 0; ended < COUNT(missing);) {
    const char *frame;
    ssize_t size = peek_frame(stream, &frame);
    EDDY_TRY(size);
    eddy_bytes *rest = &missing[frame[8] / 2];
    size_t length = size - FRAME_HEAD;
    if (frame[3] == RST_STREAM && (rest->size > 0 || frame[size - 1] != 0))
      return cut_short();
    if (frame[3] == DATA) {
      if (length == strlen(failure) && memcmp(frame + FRAME_HEAD, failure, length) == 0)
        return cut_short();
      EXPECT(length <= rest->size && memcmp(frame + FRAME_HEAD, rest->data, length) == 0);
      *rest = (eddy_bytes){rest->data + length, rest->size - length};
    }
    if (frame[3] <= HEADERS && frame[4] & END_STREAM) {
      EXPECT(rest->size == 0);
      ended++;
    }
    eddy_stream_consume(stream, size);
  }
  return 0;
}

static int run_server(void *server) { return eddy_http_server_run(server); }

static int serve_one(eddy_http_server *server) {
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, server));
  {
    EDDY_AUTO eddy_stream *stream = NULL;
    EDDY_TRY(eddy_connect_to(eddy_http_server_address(server), 1, NULL, &stream));
    EDDY_TRY(eddy_write(stream, requests, sizeof requests - 1) ?: eddy_flush(stream));
    EDDY_TRY(read_responses(stream));
    eddy_http_server_stop(server, EDDY_SECONDS(1000));
  }
  return eddy_scope_join(scope);
}

static int streams(void *data) {
  eddy_http_server *server;
  eddy_http_options options = {.on_error = note_failure, .on_finish = count_finish};
  handled = finished = 0;
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", answer, NULL, &options, &server));
  int result = serve_one(server);
  eddy_http_server_free(server);
  EXPECT(finished >= handled && finished <= 3);
  return result;
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {{"streams", streams, .consequences = {ECONNRESET, EPIPE}}};
  for (size_t i = 0; i < sizeof large; i++)
    large[i] = (char)('a' + i % 23);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
