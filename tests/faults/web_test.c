/* Faults in TLS, and in the HTTP server and client. */
#include "faults.h"

#include <eddy/fetch.h>
#include <eddy/http.h>
#include <eddy/task.h>
#include <string.h>

/* More than one TLS record. */
static char text[20000];

/* Reading keys costs more than all the rest, so only one scenario does it in each run. */
static eddy_tls_context *server_context, *client_context;

static int make_contexts(eddy_tls_context **server, eddy_tls_context **client) {
  EDDY_TRY(eddy_tls_context_new(
      &(eddy_tls_context_options){.certificate.file = CERTIFICATES "server.pem"}, server));
  return eddy_tls_context_new(
      &(eddy_tls_context_options){.authorities.file = CERTIFICATES "authority.crt"}, client);
}

static int contexts(void) {
  eddy_tls_context *server = NULL, *client = NULL;
  int result = make_contexts(&server, &client);
  eddy_tls_context_release(server);
  eddy_tls_context_release(client);
  return result;
}

static int echo_securely(eddy_stream *lower) {
  eddy_stream *stream;
  EDDY_TRY(eddy_tls_accept(
      lower, &(eddy_tls_options){.context = server_context, .protocols = "echo"}, &stream));
  int64_t result = eddy_copy(stream, stream);
  if (result >= 0)
    return eddy_close(stream);
  eddy_stream_reset(stream);
  return (int)result;
}

static int be_server(void *lower) { return note_result(echo_securely(lower)); }

static int expect_text(eddy_stream *stream) {
  const char *bytes;
  ssize_t size = eddy_peek(stream, sizeof text + 1, &bytes);
  EDDY_TRY(size);
  EXPECT(size == sizeof text && memcmp(bytes, text, sizeof text) == 0);
  return 0;
}

static int tls(void *data) {
  eddy_stream *near, *far, *stream;
  eddy_certificate *certificate;
  EDDY_TRY(eddy_socket_pair(&near, &far));
  EDDY_SCOPE(scope, .name = "tls");
  EDDY_TRY(eddy_spawn(scope, be_server, far));
  eddy_tls_options options = {.context = client_context, .host = "localhost", .protocols = "echo"};
  EDDY_TRY(eddy_tls_start(near, &options, &stream));
  EDDY_TRY(eddy_tls_peer_certificate(stream, 0, &certificate));
  EXPECT(strstr(certificate->subject, "CN=server") && strstr(certificate->alt_names, "localhost"));
  eddy_certificate_free(certificate);
  EDDY_TRY(eddy_write(stream, text, sizeof text));
  EDDY_TRY(eddy_shutdown(stream));
  EDDY_TRY(expect_text(stream));
  EDDY_TRY(eddy_close(stream));
  return eddy_scope_join(scope);
}

static int answer(eddy_http_request *request, void *data) {
  if (strcmp(eddy_http_path(request), "/moved") == 0) {
    EDDY_TRY(eddy_http_add_header(request, "Location", "/echo"));
    return eddy_http_respond(request, 307, "", 0);
  }
  eddy_bytes body;
  EDDY_TRY(eddy_http_read_body(request, &body));
  EXPECT(eddy_http_header(request, "X-Asked"));
  EDDY_TRY(eddy_http_add_header(request, "X-Answered", "yes"));
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  EDDY_TRY(eddy_http_write(request, body.data, body.size));
  return eddy_http_add_trailer(request, "X-Ended", "yes");
}

typedef int client_fn(const char *address);

static int run_server(void *server) { return eddy_http_server_run(server); }

static int serve_one(eddy_http_server *server, client_fn *client) {
  eddy_address_text address = eddy_address_format(eddy_http_server_address(server));
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, server));
  EDDY_TRY(client(address.text));
  eddy_http_server_stop(server, EDDY_SECONDS(1000));
  return eddy_scope_join(scope);
}

static int with_server(const eddy_tls_options *secure, client_fn *client) {
  eddy_http_server *server;
  eddy_http_options options = {.tls = secure, .on_error = note_failure};
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", answer, NULL, &options, &server));
  int result = serve_one(server, client);
  eddy_http_server_free(server);
  return result;
}

static int ask_twice_at_once(const char *address) {
  static const char requests[] = "GET /moved HTTP/1.1\r\nHost: a\r\n\r\n"
                                 "POST /echo HTTP/1.1\r\nHost: a\r\nX-Asked: yes\r\n"
                                 "Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
                                 "3\r\nhel\r\n2\r\nlo\r\n0\r\n\r\n";
  static const char ending[] = "5\r\nhello\r\n0\r\nX-Ended: yes\r\n\r\n";
  eddy_stream *stream;
  const char *bytes;
  EDDY_TRY(eddy_connect(address, NULL, &stream));
  EDDY_TRY(eddy_write(stream, requests, strlen(requests)));
  EDDY_TRY(eddy_flush(stream));
  ssize_t size = eddy_peek(stream, 4096, &bytes);
  EDDY_TRY(size);
  EXPECT(!memmem(bytes, (size_t)size, "HTTP/1.1 4", 10));
  eddy_bytes end = {bytes + size - strlen(ending), strlen(ending)};
  if (size < (ssize_t)end.size || memcmp(end.data, ending, end.size) != 0)
    return eddy_fail(-ECONNRESET, "the answers are cut short");
  EXPECT(memcmp(bytes, "HTTP/1.1 307", 12) == 0 && memmem(bytes, (size_t)size, "X-Answered", 10));
  return eddy_close(stream);
}

static int http(void *data) { return with_server(NULL, ask_twice_at_once); }

static int check_response(eddy_response *response) {
  if (eddy_response_status(response) == 500)
    return eddy_fail(-ECONNRESET, "the server has failed");
  EXPECT(eddy_response_status(response) == 200 && eddy_response_header(response, "X-Answered"));
  EXPECT(strstr(eddy_response_url(response), "/echo"));
  return expect_text(eddy_response_body(response));
}

static int post(const char *scheme, const char *address) {
  static const eddy_http_field asked = {.name = "X-Asked", .value = "yes"};
  eddy_fetch_options options = {.headers = {&asked, 1},
                                .body = {text, sizeof text},
                                .authorities.file = CERTIFICATES "authority.crt"};
  char url[160];
  snprintf(url, sizeof url, "%s://%s/moved", scheme, address);
  eddy_response *response;
  EDDY_TRY(eddy_fetch(url, &options, &response));
  int result = check_response(response);
  eddy_response_close(response);
  return result;
}

static int post_plainly(const char *address) { return post("http", address); }

static int post_securely(const char *address) { return post("https", address); }

static int fetch(void *data) { return with_server(NULL, post_plainly); }

static int https(void *data) {
  return with_server(&(eddy_tls_options){.context = server_context}, post_securely);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"contexts", .run = contexts, .most_runs = 12},
      {"tls", tls, .consequences = {ECONNRESET, EPIPE}},
      {"http", http, .consequences = {ECONNRESET, EPIPE}},
      {"fetch", fetch, .consequences = {ECONNRESET, EPIPE}},
      {"https", https, .consequences = {ECONNRESET, EPIPE}, .most_runs = 20},
  };
  for (size_t i = 0; i < sizeof text; i++)
    text[i] = (char)('a' + i % 23);
  assert_ok(make_contexts(&server_context, &client_context));
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
