/* HTTP/1.1 exchanges in which the test plays the server, one step at a time. */
#include "../web/contexts.h"
#include "client.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#define OK "HTTP/1.1 200 OK\r\n"
#define EMPTY OK "Content-Length: 0\r\n\r\n"

enum { LARGE = 24 << 20 }; /* more than the kernel's buffers hold */

static eddy_listener *listener;
static url_text url;

static void open_listener(void) {
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  url = url_of("http", eddy_address_format(eddy_listener_address(listener)).text, "/");
}

typedef struct {
  eddy_fetch_options options;
  eddy_task *task;
  char outcome[64];
} call;

static int run_call(void *data) {
  call *self = data;
  snprintf(self->outcome, sizeof self->outcome, "%.60s", outcome(url, self->options));
  return 0;
}

static void begin(call *self, eddy_fetch_options options) {
  self->options = options;
  assert_ok(
      eddy_task_start(NULL, run_call, self, &(eddy_task_options){.eager = true}, &self->task));
}

static const char *end(call *self) {
  assert_ok(eddy_task_join(self->task));
  return self->outcome;
}

/* Lends the first line. */
static const char *read_head(eddy_stream *peer) {
  static char first[256];
  char line[256];
  assert_true(eddy_read_line(peer, first, sizeof first) > 0);
  while (eddy_read_line(peer, line, sizeof line) > 2)
    continue;
  return first;
}

static eddy_stream *accept_request(void) {
  eddy_stream *peer;
  assert_ok(eddy_accept(listener, &peer));
  read_head(peer);
  return peer;
}

static void say(eddy_stream *peer, const char *text) {
  assert_ok(eddy_write(peer, text, strlen(text)));
}

/* Reads until the client hangs up, and returns the count. */
static size_t drain(eddy_stream *peer) {
  char buffer[32768];
  size_t total = 0;
  for (ssize_t size; (size = eddy_read(peer, buffer, sizeof buffer)) > 0;)
    total += size;
  eddy_stream_release(peer);
  return total;
}

/* Returns the server's end of a connection that the client now keeps. */
static eddy_stream *kept_connection(void) {
  call first;
  begin(&first, (eddy_fetch_options){0});
  eddy_stream *peer = accept_request();
  say(peer, EMPTY);
  assert_string_equal(end(&first), "200 ");
  return peer;
}

TASK_TEST(a_refusal_ends_the_upload) {
  open_listener();
  char *body = calloc(1, LARGE);
  for (int hangs_up = 0; hangs_up < 2; hangs_up++) {
    call post;
    begin(&post, (eddy_fetch_options){.body = {body, LARGE}});
    eddy_stream *peer = accept_request();
    say(peer, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno");
    assert_ok(eddy_flush(peer));
    if (hangs_up)
      eddy_stream_reset(peer);
    assert_string_equal(end(&post), "413 no");
    assert_true(hangs_up || drain(peer) < LARGE);
  }
  free(body);
  return 0;
}

static int take_upload_after_answering(void *data) {
  eddy_stream *peer = accept_request();
  say(peer, "HTTP/1.1 100 Continue\r\n\r\n" EMPTY);
  const char *bytes;
  assert_int_equal(eddy_peek(peer, LARGE, &bytes), LARGE);
  assert_null(memchr(bytes, 'x', LARGE));
  return eddy_close(peer);
}

TASK_TEST(an_early_success_lets_the_upload_finish_from_a_copy) {
  open_listener();
  char *body = calloc(1, LARGE);
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, take_upload_after_answering, NULL));
  eddy_response *response;
  assert_ok(eddy_fetch(url.text, &(eddy_fetch_options){.body = {body, LARGE}}, &response));
  memset(body, 'x', LARGE);
  assert_ok(eddy_response_read(response, 0, &(eddy_bytes){0}));
  eddy_response_close(response);
  free(body);
  return eddy_scope_join(scope);
}

#define EXPECTING .body = {"abc", 3}, .headers = HEADERS({"Expect", "100-Continue"})

TASK_TEST(a_body_that_expects_leave_is_not_sent_after_a_refusal) {
  open_listener();
  eddy_time start = eddy_now();
  call post;
  eddy_fetch_options options = {EXPECTING};
  begin(&post, options);
  eddy_stream *peer = accept_request();
  say(peer, "HTTP/1.1 103 Early Hints\r\n\r\n");
  say(peer, "HTTP/1.1 401 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
  assert_string_equal(end(&post), "401 ");
  assert_true(drain(peer) == 0 || eddy_now() - start >= EDDY_SECONDS(1));
  return 0;
}

TASK_TEST(a_body_that_expects_leave_goes_after_consent_or_silence) {
  static const char *const answers[][2] = {
      {"HTTP/1.1 100 Continue\r\n\r\n", EMPTY}, {EMPTY, ""}, {"", EMPTY}};
  eddy_fetch_options options = {EXPECTING};
  for (size_t i = 0; i < COUNT(answers); i++) {
    open_listener();
    call post;
    begin(&post, options);
    eddy_stream *peer = accept_request();
    say(peer, answers[i][0]);
    assert_int_equal(eddy_peek(peer, 3, NULL), 3);
    say(peer, answers[i][1]);
    assert_string_equal(end(&post), "200 ");
  }
  return 0;
}

TASK_TEST(a_stream_that_is_too_long_never_looks_whole_to_the_server) {
  open_listener();
  eddy_stream *reader, *writer;
  assert_ok(eddy_socket_pair(&reader, &writer));
  call post;
  begin(&post, (eddy_fetch_options){.body_stream = reader, .body_stream_size = 3});
  say(writer, "abc");
  eddy_stream *peer = accept_request();
  assert_int_equal(eddy_peek(peer, 2, NULL), 2);
  say(writer, "d");
  assert_string_equal(end(&post), "EMSGSIZE");
  assert_int_equal(drain(peer), 2);
  return 0;
}

TASK_TEST(a_connection_that_the_server_has_closed_is_not_used) {
  open_listener();
  eddy_stream *old = kept_connection();
  /* The loop gets no chance to hear of it before the request is made. */
  assert_int_equal(shutdown(eddy_stream_descriptor(old), SHUT_WR), 0);
  call post;
  begin(&post, (eddy_fetch_options){.method = "POST"});
  assert_int_equal(drain(old), 0);
  say(accept_request(), EMPTY);
  assert_string_equal(end(&post), "200 ");
  return 0;
}

TASK_TEST(bytes_that_nobody_asked_for_end_the_connection) {
  open_listener();
  eddy_stream *peer = kept_connection();
  say(peer, OK "Content-Length: 5\r\n\r\nstale");
  assert_int_equal(drain(peer), 0);

  call get;
  begin(&get, (eddy_fetch_options){0});
  peer = accept_request();
  say(peer, EMPTY OK);
  assert_string_equal(end(&get), "200 ");
  assert_int_equal(drain(peer), 0);
  return 0;
}

static int fetch_on_input(int error, eddy_value unused, void *request) {
  begin(request, ((call *)request)->options);
  return 0;
}

/* Begins a request once `bytes` have come from the server, but before the client has seen them. */
static void begin_as_bytes_arrive(call *request, eddy_stream *peer, const char *bytes,
                                  size_t size) {
  eddy_stream *reader, *writer;
  assert_ok(eddy_socket_pair(&reader, &writer));
  assert_ok(eddy_peek_cb(reader, 1, fetch_on_input, request));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  /* One poll brings both, in this order. */
  assert_int_equal(send(eddy_stream_descriptor(writer), "!", 1, 0), 1);
  assert_int_equal(send(eddy_stream_descriptor(peer), bytes, size, 0), size);
}

TASK_TEST(bytes_that_came_before_a_request_are_not_its_answer) {
  open_listener();
  eddy_stream *old = kept_connection();
  static const char stale[] = OK "Content-Length: 5\r\n\r\nstale";
  call get = {0};
  begin_as_bytes_arrive(&get, old, stale, strlen(stale));
  assert_int_equal(drain(old), 0);
  say(accept_request(), EMPTY);
  assert_string_equal(end(&get), "200 ");
  return 0;
}

TASK_TEST(a_redirect_keeps_its_connection_but_does_not_wait_for_its_body) {
  open_listener();
  call get;
  begin(&get, (eddy_fetch_options){0});
  eddy_stream *peer = accept_request();
  say(peer, "HTTP/1.1 302 Found\r\nLocation: /b\r\nContent-Length: 4\r\n\r\ngone");
  assert_string_equal(read_head(peer), "GET /b HTTP/1.1\r\n");
  say(peer, "HTTP/1.1 302 Found\r\nLocation: /c\r\nContent-Length: 4\r\n\r\ngo");
  say(accept_request(), OK "Content-Length: 1\r\n\r\nc");
  assert_string_equal(end(&get), "200 c");
  return 0;
}

TASK_TEST(endless_interim_heads_are_refused) {
  open_listener();
  call get;
  begin(&get, (eddy_fetch_options){0});
  eddy_stream *peer = accept_request();
  static const char hint[] = "HTTP/1.1 103 Early Hints\r\n\r\n";
  while (eddy_write(peer, hint, strlen(hint)) == 0)
    continue;
  assert_string_equal(end(&get), "EMSGSIZE");
  return 0;
}

TASK_TEST(requests_past_the_limit_wait_their_turn) {
  open_listener();
  static const char *const methods[] = {"A", "B", "C", "D"};
  call calls[COUNT(methods)];
  for (size_t i = 0; i < COUNT(calls); i++)
    begin(&calls[i], (eddy_fetch_options){.method = methods[i], .max_connections = 1});
  eddy_stream *peer = accept_request();
  assert_fetches("ETIMEDOUT", url, .max_connections = 1, .timeout = EDDY_MS(5));
  eddy_task_cancel(calls[1].task);
  assert_string_equal(end(&calls[1]), "ECANCELED");
  say(peer, EMPTY);
  assert_string_equal(read_head(peer), "C / HTTP/1.1\r\n");
  eddy_stream_reset(peer);
  assert_ok(eddy_accept(listener, &peer));
  assert_string_equal(read_head(peer), "D / HTTP/1.1\r\n");
  say(peer, EMPTY);
  assert_string_equal(end(&calls[0]), "200 ");
  assert_string_equal(end(&calls[2]), "ECONNRESET");
  assert_string_equal(end(&calls[3]), "200 ");

  /* A stream needs a new connection, so the kept one makes room. */
  eddy_stream *reader, *writer;
  assert_ok(eddy_socket_pair(&reader, &writer));
  eddy_stream_release(writer);
  begin(&calls[0], (eddy_fetch_options){.body_stream = reader, .max_connections = 1});
  assert_int_equal(drain(peer), 0);
  say(accept_request(), EMPTY);
  assert_string_equal(end(&calls[0]), "200 ");
  return 0;
}

/* Or in a queue of requests that time out in turn, no handshake would get the time to finish. */
TASK_TEST(a_connection_in_the_making_passes_to_the_next_request) {
  open_listener();
  eddy_fetch_options options = {.proxy = url.text, .protocol = EDDY_FETCH_HTTP2_ONLY};
  call first, second;
  begin(&first, options);
  begin(&second, options);
  eddy_stream *proxy = accept_request();
  eddy_task_cancel(first.task);
  assert_string_equal(end(&first), "ECANCELED");
  say(proxy, OK "\r\n");
  assert_string_equal(read_head(proxy), "PRI * HTTP/2.0\r\n");
  eddy_stream_reset(proxy);
  assert_string_equal(end(&second), "ECONNRESET");
  return 0;
}

TASK_TEST(http2_requests_past_the_servers_limit_get_other_connections) {
  static const char one_stream[] = "\0\0\6\4\0\0\0\0\0\0\3\0\0\0\1"; /* SETTINGS */
  open_listener();
  eddy_fetch_options options = {.protocol = EDDY_FETCH_HTTP2_ONLY};
  call calls[3] = {[1].options = options};
  begin(&calls[0], options);
  begin_as_bytes_arrive(&calls[1], accept_request(), one_stream, sizeof one_stream - 1);
  accept_request();
  /* The second connection has heard of no limit, but is taken to have the same. */
  begin(&calls[2], options);
  accept_request();
  for (size_t i = 0; i < COUNT(calls); i++) {
    eddy_task_cancel(calls[i].task);
    assert_string_equal(end(&calls[i]), "ECANCELED");
  }
  return 0;
}

TASK_TEST(an_http2_status_below_100_is_refused) {
  /* SETTINGS, then HEADERS with the status 099, then DATA. */
  static const char answer[] = "\0\0\0\4\0\0\0\0\0"
                               "\0\0\5\1\4\0\0\0\1\10\003099"
                               "\0\0\1\0\1\0\0\0\1x";
  open_listener();
  call get;
  begin(&get, (eddy_fetch_options){.protocol = EDDY_FETCH_HTTP2_ONLY});
  assert_ok(eddy_write(accept_request(), answer, sizeof answer - 1));
  assert_string_equal(end(&get), "EPROTO");
  return 0;
}

TASK_TEST(http2_output_that_nobody_waits_for_is_given_up) {
  /* SETTINGS and WINDOW_UPDATE, which let the client send 1 GiB. */
  static const char windows[] = "\0\0\6\4\0\0\0\0\0\0\4\x40\0\0\0"
                                "\0\0\4\10\0\0\0\0\0\x40\0\0\0";
  open_listener();
  char *body = calloc(1, LARGE);
  call post;
  begin(&post, (eddy_fetch_options){.body = {body, LARGE}, .protocol = EDDY_FETCH_HTTP2_ONLY});
  eddy_stream *peer = accept_request();
  assert_ok(eddy_write(peer, windows, sizeof windows - 1));
  assert_true(eddy_peek(peer, 1 << 18, NULL) >= 1 << 18);
  /* Each turn moves bytes, unless the kernel's buffers are full. */
  for (int turn = 0; turn < LARGE / EDDY_STREAM_BUFFER; turn++)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_task_cancel(post.task);
  assert_string_equal(end(&post), "ECANCELED");
  /* Reading would free the client, so watch for its reset. */
  struct pollfd hang_up = {.fd = eddy_stream_descriptor(peer)};
  for (int tries = 0; poll(&hang_up, 1, 0) == 0; tries++) {
    assert_true(tries < 2000); /* well short of the time for which idle connections are kept */
    assert_ok(eddy_sleep(EDDY_MS(10)));
  }
  free(body);
  return 0;
}

static int keep_response(int error, eddy_value response, void *place) {
  assert_ok(error);
  *(eddy_response **)place = response.pointer;
  return 0;
}

TASK_TEST(a_slow_reader_is_not_a_stalled_server) {
  open_listener();
  eddy_response *response = NULL;
  eddy_fetch_options options = {.stall_timeout = EDDY_MS(700)};
  assert_ok(eddy_fetch_cb(url.text, &options, keep_response, &response));
  eddy_stream *peer = accept_request();
  say(peer, OK "Content-Length: 3\r\n\r\na");
  do
    assert_ok(eddy_sleep(2 * options.stall_timeout));
  while (!response);
  say(peer, "b");
  assert_int_equal(eddy_peek(eddy_response_body(response), 2, NULL), 2);
  assert_int_equal(eddy_peek(eddy_response_body(response), 3, NULL), -ETIMEDOUT);
  eddy_response_close(response);
  return 0;
}

TASK_TEST(a_crawl_over_many_origins_keeps_few_connections) {
  enum { KEPT = 256 };
  eddy_stream *peers[KEPT + 1];
  eddy_listener *listeners[KEPT + 1];
  for (int i = 0; i <= KEPT; i++) {
    open_listener();
    listeners[i] = listener;
    peers[i] = kept_connection();
  }
  assert_int_equal(drain(peers[0]), 0);
  for (int i = 0; i <= KEPT; i++)
    eddy_listener_close(listeners[i]);
  return 0;
}

/* Answers over TLS, sends `raw` past it, and hangs up with no closing message. */
static void assert_tls_hang_up(const char *expected, const char *answer, eddy_bytes raw) {
  call get;
  begin(&get, (eddy_fetch_options){.insecure = true});
  eddy_stream *plain, *peer;
  assert_ok(eddy_accept(listener, &plain));
  int fd = eddy_stream_descriptor(plain);
  eddy_tls_context *context = new_context("server");
  assert_ok(eddy_tls_accept(plain, &(eddy_tls_options){.context = context}, &peer));
  eddy_tls_context_release(context);
  read_head(peer);
  say(peer, answer);
  assert_ok(eddy_flush(peer));
  assert_int_equal(send(fd, raw.data, raw.size, 0), raw.size);
  assert_int_equal(shutdown(fd, SHUT_WR), 0);
  assert_string_equal(end(&get), expected);
  eddy_stream_reset(peer);
}

TASK_TEST(a_hang_up_between_tls_records_ends_only_a_body_that_has_no_length) {
  open_listener();
  url = url_of("https", url.text + strlen("http://"), "");
  const char record[] = "\x17\x03\x03\x00\x20 and more";
  for (size_t size = 0; size < 8; size++)
    assert_tls_hang_up(size ? "ECONNRESET" : "200 abc", OK "\r\nabc", (eddy_bytes){record, size});
  eddy_bytes none = {"", 0};
  assert_tls_hang_up("ECONNRESET", OK "Content-Length: 4\r\n\r\nabc", none);
  assert_tls_hang_up("ECONNRESET", OK "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n", none);
  assert_tls_hang_up("ECONNRESET", OK, none);
  return 0;
}

TASK_TEST(websocket_urls_are_not_fetched) {
  open_listener();
  assert_fetches("EPROTONOSUPPORT", url_of("ws", url.text + strlen("http://"), ""));
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_refusal_ends_the_upload),
      cmocka_unit_test(an_early_success_lets_the_upload_finish_from_a_copy),
      cmocka_unit_test(a_body_that_expects_leave_is_not_sent_after_a_refusal),
      cmocka_unit_test(a_body_that_expects_leave_goes_after_consent_or_silence),
      cmocka_unit_test(a_stream_that_is_too_long_never_looks_whole_to_the_server),
      cmocka_unit_test(a_connection_that_the_server_has_closed_is_not_used),
      cmocka_unit_test(bytes_that_nobody_asked_for_end_the_connection),
      cmocka_unit_test(bytes_that_came_before_a_request_are_not_its_answer),
      cmocka_unit_test(a_redirect_keeps_its_connection_but_does_not_wait_for_its_body),
      cmocka_unit_test(endless_interim_heads_are_refused),
      cmocka_unit_test(requests_past_the_limit_wait_their_turn),
      cmocka_unit_test(a_connection_in_the_making_passes_to_the_next_request),
      cmocka_unit_test(http2_requests_past_the_servers_limit_get_other_connections),
      cmocka_unit_test(an_http2_status_below_100_is_refused),
      cmocka_unit_test(http2_output_that_nobody_waits_for_is_given_up),
      cmocka_unit_test(a_slow_reader_is_not_a_stalled_server),
      cmocka_unit_test(a_crawl_over_many_origins_keeps_few_connections),
      cmocka_unit_test(a_hang_up_between_tls_records_ends_only_a_body_that_has_no_length),
      cmocka_unit_test(websocket_urls_are_not_fetched),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
