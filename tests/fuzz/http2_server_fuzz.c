/* The HTTP/2 server, on a unix socket in the temporary folder. The input is the frames that a
 * client sends after its preface. The server gets a few turns for each, so that handlers run
 * between them. Time is virtual, so the time limits then end whatever is left. */
#include "fuzz.h"

#include <eddy/http.h>

enum { MOST_STREAMS = 3, LARGEST_HEAD = 400, LARGEST_BODY = 100, FRAME_HEAD = 9 };
enum { DATA, HEADERS, END_STREAM = 1 };

static const char PREFACE[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";

static eddy_http_server *server;
static size_t running, handled, finished, completed;

static void check_head(const eddy_http_request *request) {
  const eddy_http_message *message = eddy_http_request_message(request);
  size_t hosts = 0, cookies = 0;
  CHECK(message->http2 && eddy_http_check_token(message->method) == 0);
  CHECK(*eddy_http_path(request) == '/' || !strcmp(message->target, "*"));
  CHECK(!strpbrk(message->target, " \t\r\n"));
  for (size_t i = 0; i < message->headers.count; i++) {
    eddy_http_field field = message->headers.items[i];
    CHECK(eddy_http_check_field(field.name, field.value) == 0);
    CHECK(strcmp(field.name, "transfer-encoding") != 0);
    hosts += !strcmp(field.name, "host");
    cookies += !strcmp(field.name, "cookie");
  }
  CHECK(hosts == 1 && cookies <= 1);
}

static int echo_whole(eddy_http_request *request) {
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  int64_t stated = eddy_http_request_message(request)->length;
  CHECK(body.size <= LARGEST_BODY && (stated < 0 || (size_t)stated == body.size));
  return eddy_http_respond(request, 200, body.data, body.size);
}

static int echo_in_parts(eddy_http_request *request) {
  char part[7];
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  for (ssize_t size; (size = eddy_http_read(request, part, sizeof part));)
    EDDY_TRY(size < 0 ? size : eddy_http_write(request, part, size));
  return eddy_http_add_trailer(request, "Ended", "yes");
}

static int behave(eddy_http_request *request) {
  static const char large[100000];
  switch (eddy_http_path(request)[1]) {
  case 'b':
    return echo_in_parts(request);
  case 'c':
    return eddy_http_begin(request, 200, 0) ?: eddy_sleep(EDDY_SECONDS(1));
  case 'd':
    return eddy_sleep(EDDY_SECONDS(1)) ?: echo_whole(request);
  case 'e':
    return eddy_http_respond(request, 200, large, sizeof large);
  case 'f':
    return eddy_http_begin(request, 200, 2) ?: eddy_http_write(request, "a", 1) ?: -EDOM;
  case 'g':
    eddy_http_server_stop(server, EDDY_FOREVER);
    return -EDOM;
  default:
    return echo_whole(request);
  }
}

static int handle(eddy_http_request *request, void *data) {
  check_head(request);
  handled++;
  CHECK(++running <= MOST_STREAMS);
  int status = behave(request);
  running--;
  return status;
}

static int blame_server(eddy_error *error, void *data) {
  if (eddy_error_code(error) == -EDOM)
    return 0;
  eddy_error_print(error, stderr);
  CHECK(!"no input is the server's own failure");
}

static void observe(const eddy_http_request *request, const eddy_http_outcome *outcome,
                    void *data) {
  finished += *eddy_http_path(request) != '\0';
  completed += outcome->complete;
  CHECK(!outcome->complete || (outcome->status && strncmp(eddy_http_path(request), "/f", 2) != 0));
}

static eddy_bytes take_frame(eddy_bytes *from) {
  const uint8_t *head = (const uint8_t *)from->data;
  return take(from, FRAME_HEAD + (from->size < 3 ? 0 : head[0] << 16 | head[1] << 8 | head[2]));
}

/* A response that the observer calls complete has ended on the wire. */
static void check_output(eddy_bytes output) {
  size_t ended = 0;
  for (eddy_bytes frame; (frame = take_frame(&output)).size >= FRAME_HEAD;)
    ended += frame.data[3] <= HEADERS && frame.data[4] & END_STREAM;
  CHECK(ended >= completed);
}

static int collect(void *client) {
  BUFFER(output);
  char part[4096];
  ssize_t size;
  while ((size = eddy_read(client, part, sizeof part)) > 0)
    append(&output, part, size);
  if (size == 0)
    check_output(contents(output));
  return 0;
}

static int converse(eddy_stream *client, eddy_bytes input) {
  EDDY_SCOPE(scope, .name = "client");
  EDDY_TRY(eddy_spawn(scope, collect, client));
  eddy_bytes next = {PREFACE, sizeof PREFACE - 1};
  while (next.size > 0 && eddy_write(client, next.data, next.size) == 0) {
    /* A frame for a stream whose number ends in the bits 11 has the next one at its heels. */
    for (int turns = (next.data[next.size < FRAME_HEAD ? 0 : 8] & 3) == 3 ? 0 : 4; turns; turns--)
      EDDY_TRY(eddy_yield());
    next = take_frame(&input);
  }
  return eddy_scope_join(scope);
}

static int serve(void *data) { return eddy_http_server_run(server); }

static int check(void *input) {
  BUFFER(address);
  append_format(&address, "unix:%s/socket", own_folder());
  eddy_http_options options = {.max_head_size = LARGEST_HEAD,
                               .max_body_size = LARGEST_BODY,
                               .max_streams = MOST_STREAMS,
                               .on_error = blame_server,
                               .on_finish = observe};
  EDDY_TRY(eddy_http_server_new(address.data, handle, NULL, &options, &server));
  EDDY_SCOPE(scope, .name = "server");
  EDDY_TRY(eddy_spawn(scope, serve, NULL));
  eddy_stream *client;
  EDDY_TRY(eddy_connect(address.data, NULL, &client));
  EDDY_TRY(converse(client, *(eddy_bytes *)input));
  eddy_stream_reset(client);
  eddy_http_server_stop(server, EDDY_FOREVER);
  EDDY_TRY(eddy_scope_join(scope));
  eddy_http_server_free(server);
  CHECK(running == 0 && finished == handled);
  CHECK(handled > 0 || !replaying);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  handled = finished = completed = 0;
  return run_input(data, size, true, check);
}
