/* Faults in the HTTP client's queue, uploads and HTTP/2. web_test.c has its simplest use. */
#include "faults.h"

#include <eddy/fetch.h>
#include <eddy/http.h>
#include <eddy/task.h>
#include <string.h>

static char text[70000]; /* more than a stream's buffer, and than HTTP/2's first window */
static char url[160];
static eddy_fetch_protocol protocol;

static int echo(eddy_http_request *request, void *data) {
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  return eddy_http_respond(request, 200, body.data, body.size);
}

static int expect_echo(eddy_response *response) {
  if (eddy_response_status(response) != 200)
    return eddy_fail(-ECONNRESET, "the server has failed");
  eddy_bytes body;
  EDDY_TRY(eddy_response_read(response, sizeof text, &body));
  EXPECT(body.size == sizeof text && memcmp(body.data, text, sizeof text) == 0);
  return 0;
}

static int feed(void *stream) {
  int status = eddy_write(stream, text, sizeof text);
  if (status == 0)
    return eddy_close(stream);
  eddy_stream_reset(stream);
  return status;
}

static int post(eddy_fetch_options options) {
  options.protocol = protocol;
  options.max_connections = 1;
  eddy_response *response;
  EDDY_TRY(eddy_fetch(url, &options, &response));
  int status = expect_echo(response);
  eddy_response_close(response);
  return status;
}

static int post_bytes(void *data) {
  return post((eddy_fetch_options){.body = {text, sizeof text}});
}

static int run_server(void *server) { return eddy_http_server_run(server); }

static int post_both(void) {
  eddy_stream *reader, *writer;
  EDDY_SCOPE(scope, .name = "requests");
  EDDY_TRY(eddy_spawn(scope, post_bytes, NULL));
  EDDY_TRY(eddy_socket_pair(&reader, &writer));
  EDDY_TRY(eddy_spawn(scope, feed, writer));
  EDDY_TRY(post((eddy_fetch_options){.body_stream = reader, .body_stream_size = sizeof text}));
  return eddy_scope_join(scope);
}

static int serve_both(eddy_http_server *server) {
  snprintf(url, sizeof url, "http://a:b@%s/",
           eddy_address_format(eddy_http_server_address(server)).text);
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, server));
  EDDY_TRY(post_both());
  eddy_http_server_stop(server, EDDY_SECONDS(1000));
  return eddy_scope_join(scope);
}

static int with_server(eddy_fetch_protocol chosen) {
  protocol = chosen;
  eddy_http_server *server;
  eddy_http_options options = {.on_error = note_failure};
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", echo, NULL, &options, &server));
  int result = serve_both(server);
  eddy_http_server_free(server);
  return result;
}

static int http1(void *data) { return with_server(EDDY_FETCH_HTTP1); }

static int http2(void *data) { return with_server(EDDY_FETCH_HTTP2_ONLY); }

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"http1", http1, .consequences = {ECONNRESET, EPIPE}},
      {"http2", http2, .consequences = {ECONNRESET, EPIPE}},
  };
  for (size_t i = 0; i < sizeof text; i++)
    text[i] = (char)('a' + i % 23);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
