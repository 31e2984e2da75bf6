/* The HTTP/1.1 server, on a unix socket in the temporary folder. The input is what a client sends.
 * HTTP/2 is off, or an input that starts like its preface would be answered in frames. */
#include "fuzz.h"

#include <eddy/http.h>

enum { MOST_REQUESTS = 256, LARGEST_HEAD = 400, LARGEST_BODY = 100 };

typedef struct {
  bool whole, is_head;
  buffer target, body;
} request_record;

/* What the parser by itself finds in the input. */
static request_record requests[MOST_REQUESTS];
static size_t request_count, handled;

static void find_requests(eddy_bytes input) {
  eddy_http_parser *parser;
  CHECK(eddy_http_parser_new(&(eddy_http_parser_options){.max_head_size = LARGEST_HEAD}, &parser) ==
        0);
  const eddy_http_message *message = eddy_http_parser_message(parser);
  eddy_http_event event;
  for (ssize_t used; (used = eddy_http_parse(parser, input.data, input.size, &event)) >= 0 &&
                     event.kind != EDDY_HTTP_MORE;
       take(&input, used)) {
    request_count += event.kind == EDDY_HTTP_HEAD;
    request_record *request = &requests[request_count - 1];
    if (event.kind == EDDY_HTTP_HEAD) {
      request->is_head = !strcmp(message->method, "HEAD");
      append_format(&request->target, "%s", message->target);
    }
    append(&request->body, event.body.data, event.body.size);
    request->whole = event.kind == EDDY_HTTP_END;
  }
  eddy_http_parser_free(parser);
}

static bool is_streamed(const request_record *request) { return request->target.size % 3 == 0; }
static bool is_ignored(const request_record *request) { return request->target.size % 3 == 1; }

/* Echoes the body, as a stream or whole, or else leaves it unread. */
static int handle(eddy_http_request *request, void *data) {
  CHECK(handled < request_count);
  const request_record *expected = &requests[handled++];
  CHECK(!strcmp(eddy_http_request_message(request)->target, expected->target.data));
  CHECK(*eddy_http_path(request) && !strchr(eddy_http_path(request), '?'));
  if (is_streamed(expected)) {
    char part[7];
    EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
    for (ssize_t size; (size = eddy_http_read(request, part, sizeof part));)
      EDDY_TRY(size < 0 ? size : eddy_http_write(request, part, size));
    return 0;
  }
  eddy_bytes body = {"", 0};
  if (!is_ignored(expected))
    EDDY_TRY(eddy_http_read_body(request, &body));
  CHECK(body.size <= LARGEST_BODY);
  return eddy_http_respond(request, 200, body.data, body.size);
}

static int blame_server(eddy_error *error, void *data) {
  eddy_error_print(error, stderr);
  CHECK(!"no input is the server's own failure");
}

/* Returns whether the response is the last that the connection may have. */
static bool check_response(const eddy_http_message *response, eddy_bytes body, size_t index) {
  const request_record *request = &requests[index];
  if (response->status != 200) {
    CHECK(response->status >= 400 && response->status != 500 && !response->keep_alive);
    CHECK(!request->whole || request->body.size > LARGEST_BODY);
  } else if (request->is_head || is_ignored(request)) {
    CHECK(index < handled && !body.size);
  } else {
    CHECK(request->whole && same(body, contents(request->body)));
  }
  return !response->keep_alive;
}

static void check_responses(eddy_bytes output) {
  eddy_http_parser *parser;
  CHECK(eddy_http_parser_new(&(eddy_http_parser_options){.responses = true}, &parser) == 0);
  const eddy_http_message *response = eddy_http_parser_message(parser);
  BUFFER(body);
  size_t answered = 0;
  bool closed = false;
  for (eddy_http_event event = {.kind = EDDY_HTTP_END}; event.kind != EDDY_HTTP_MORE;) {
    eddy_http_parser_set_method(parser, requests[answered].is_head ? "HEAD" : "GET");
    ssize_t used = eddy_http_parse(parser, output.data, output.size, &event);
    CHECK(used >= 0);
    take(&output, used);
    append(&body, event.body.data, event.body.size);
    if (event.kind == EDDY_HTTP_HEAD)
      closed = !response->keep_alive;
    if (event.kind == EDDY_HTTP_END && response->status != 100) {
      closed = check_response(response, contents(body), answered++);
      body.size = 0;
    }
  }
  /* Only a body that is past the limit ends a connection unannounced. */
  CHECK(closed || !requests[answered].whole ||
        (answered && requests[answered - 1].body.size > LARGEST_BODY));
  eddy_http_parser_free(parser);
}

static int converse(const char *address, eddy_bytes input, buffer *output) {
  eddy_stream *client;
  EDDY_TRY(eddy_connect(address, NULL, &client));
  EDDY_TRY(eddy_write(client, input.data, input.size));
  EDDY_TRY(eddy_shutdown(client));
  char part[4096];
  for (ssize_t size; (size = eddy_read(client, part, sizeof part)) > 0;)
    append(output, part, size);
  eddy_stream_reset(client);
  return 0;
}

static int serve(void *server) { return eddy_http_server_run(server); }

static int check(void *data) {
  eddy_bytes input = take(data, MOST_REQUESTS * strlen("GET /\r\n\r\n"));
  find_requests(input);
  BUFFER(address);
  BUFFER(output);
  append_format(&address, "unix:%s/socket", own_folder());
  eddy_http_options options = {.max_head_size = LARGEST_HEAD,
                               .max_body_size = LARGEST_BODY,
                               .on_error = blame_server,
                               .http1_only = true};
  eddy_http_server *server;
  EDDY_TRY(eddy_http_server_new(address.data, handle, NULL, &options, &server));
  EDDY_SCOPE(scope, .name = "server");
  EDDY_TRY(eddy_spawn(scope, serve, server));
  EDDY_TRY(converse(address.data, input, &output));
  eddy_http_server_stop(server, EDDY_FOREVER);
  EDDY_TRY(eddy_scope_join(scope));
  eddy_http_server_free(server);
  check_responses(contents(output));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_input(data, size, false, check);
  for (request_record *request = requests; request < requests + request_count; request++) {
    buffer_free(&request->target);
    buffer_free(&request->body);
    *request = (request_record){0};
  }
  request_count = handled = 0;
  return 0;
}
