/* Faults in parsing URLs, passing proxies and resuming TLS sessions. */
#include "faults.h"

#include <eddy/fetch.h>
#include <eddy/task.h>
#include <string.h>

#define BYTES(literal) ((eddy_bytes){literal, sizeof(literal) - 1})
#define OK "HTTP/1.1 200 OK\r\n"

static eddy_tls_context *server_context;

typedef struct {
  eddy_listener *listener;
  eddy_bytes answers; /* to all that comes before the request */
  bool refuses;
} proxy;

/* It plays the host too. */
static int answer(const proxy *self) {
  static const char response[] = OK "Connection: close\r\nContent-Length: 5\r\n\r\nhello";
  EDDY_AUTO eddy_stream *client = NULL;
  EDDY_TRY(eddy_accept(self->listener, &client));
  EDDY_TRY(eddy_write(client, self->answers.data, self->answers.size));
  if (self->refuses)
    return eddy_flush(client);
  const char *heard = "";
  for (ssize_t size = 0, before = -1; !memmem(heard, size, "GET /", 5) && size > before;) {
    before = size;
    EDDY_TRY(size = eddy_peek(client, size + 1, &heard));
  }
  return eddy_write(client, response, strlen(response)) ?: eddy_flush(client);
}

static int be_proxy(void *self) { return note_result(answer(self)); }

static int fetch_through(const char *scheme, const char *url, eddy_bytes answers) {
  EDDY_AUTO eddy_listener *listener = NULL;
  EDDY_TRY(eddy_listen("127.0.0.1:0", NULL, &listener));
  char address[64];
  snprintf(address, sizeof address, "%s://u:p@127.0.0.1:%u", scheme,
           eddy_listener_address(listener)->port);
  proxy mock = {listener, answers, .refuses = strcmp(scheme, "http") == 0};
  EDDY_SCOPE(scope, .name = "proxy");
  EDDY_TRY(eddy_spawn(scope, be_proxy, &mock));
  EDDY_AUTO eddy_response *response = NULL;
  eddy_bytes body;
  EDDY_TRY(eddy_fetch(url, &(eddy_fetch_options){.proxy = address}, &response));
  EDDY_TRY(eddy_response_read(response, 100, &body));
  EXPECT(body.size == 5 && memcmp(body.data, "hello", 5) == 0);
  return eddy_scope_join(scope);
}

static int socks(void *data) {
  return fetch_through("socks5h", "http://bücher.test/", BYTES("\5\2\1\0\5\0\0\1\0\0\0\0\0\0"));
}

static int socks_by_address(void *data) {
  return fetch_through("socks4", "http://localhost/", BYTES("\0\x5a\0\0\0\0\0\0"));
}

static int tunnel(void *data) {
  int result = fetch_through("http", "https://[::1]/",
                             BYTES("HTTP/1.1 100 Wait\r\n\r\nHTTP/1.1 407 Who\r\n\r\n"));
  EXPECT(result < 0);
  return result == -EACCES ? 0 : result;
}

static int greet(void *lower) {
  EDDY_AUTO eddy_stream *stream = NULL;
  EDDY_TRY(
      note_result(eddy_tls_accept(lower, &(eddy_tls_options){.context = server_context}, &stream)));
  return note_result(eddy_write(stream, "x", 1) ?: eddy_flush(stream));
}

static int visit(eddy_tls_context *context) {
  eddy_stream *near, *far;
  EDDY_TRY(eddy_socket_pair(&near, &far));
  EDDY_SCOPE(scope, .name = "tls");
  EDDY_TRY(eddy_spawn(scope, greet, far));
  EDDY_AUTO eddy_stream *stream = NULL;
  eddy_tls_options options = {context, "other.test", .verify = EDDY_TLS_INSECURE_REPORT_ONLY,
                              .port = 1};
  EDDY_TRY(eddy_tls_start(near, &options, &stream));
  eddy_tls_session session;
  EDDY_TRY(eddy_tls_describe(stream, &session));
  EXPECT(session.problem);
  EDDY_TRY(eddy_read(stream, &(char){0}, 1));
  return eddy_scope_join(scope);
}

static int resume(void *data) {
  eddy_tls_context *context;
  eddy_tls_context_options options = {.authorities.file = CERTIFICATES "authority.crt"};
  EDDY_TRY(eddy_tls_context_new(&options, &context));
  EDDY_DEFER(eddy_tls_context_release, context);
  return visit(context) ?: visit(context);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"socks", socks, .consequences = {ECONNRESET, EPIPE}},
      {"socks-by-address", socks_by_address, .consequences = {ECONNRESET, EPIPE}},
      {"tunnel", tunnel, .consequences = {ECONNRESET, EPIPE}},
      {"resume", resume, .consequences = {ECONNRESET, EPIPE}, .most_runs = 40},
  };
  eddy_tls_context_options options = {.certificate.file = CERTIFICATES "server.pem"};
  assert_ok(eddy_tls_context_new(&options, &server_context));
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
