/* What handlers can do, seen on the wire. */
#include "site.h"

#define REQUEST(line, headers) line " HTTP/1.1\r\nHost: a\r\n" headers "\r\n"
#define LAST(line) REQUEST(line, "Connection: close\r\n")
#define CHUNKED "Transfer-Encoding: chunked\r\n"
#define TEXT "Content-Type: text/plain; charset=utf-8|"
#define OK "HTTP/1.1 200 OK|" TEXT
#define CLOSE "Connection: close||"
#define FAILED                                                                                     \
  "HTTP/1.1 500 Internal Server Error|" TEXT "Content-Length: 21|" CLOSE "Internal Server Error"

/* Sends `request` and the end of input to a new server, and expects `failure` to be reported. */
static void check(eddy_http_handler *handler, const char *request, const char *expected,
                  int failure) {
  site web;
  open_site(&web, (eddy_http_options){.max_body_size = 10}, handler);
  eddy_stream *client = visit(&web, request);
  assert_ok(eddy_shutdown(client));
  assert_string_equal(read_rest(client), expected);
  close_site(&web);
  assert_int_equal(web.last_failure, failure);
}

static int tell_target(eddy_http_request *request, void *data) {
  char text[100];
  int size =
      snprintf(text, sizeof text, "%s %s", eddy_http_path(request), eddy_http_query(request));
  return eddy_http_respond(request, 200, text, size);
}

TASK_TEST(targets_are_split_and_heads_have_no_body) {
  check(tell_target, REQUEST("GET /a?b=?", "") REQUEST("HEAD /a", "") LAST("GET http://h?q") "more",
        OK "Content-Length: 6||/a b=?" OK "Content-Length: 3||" OK "Content-Length: 3|" CLOSE "/ q",
        0);
  check(tell_target, "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET / HTTP/1.0\r\n\r\n",
        OK "Content-Length: 2|Connection: keep-alive||/ " OK "Content-Length: 2|" CLOSE "/ ", 0);
  return 0;
}

static int tell_peer(eddy_http_request *request, void *data) {
  eddy_address peer;
  EDDY_TRY(eddy_stream_peer_address(eddy_http_connection(request), &peer));
  eddy_address_text host = eddy_address_host(&peer);
  return eddy_http_respond(request, 200, host.text, strlen(host.text));
}

TASK_TEST(a_handler_can_tell_its_client) {
  check(tell_peer, LAST("GET /"), OK "Content-Length: 9|" CLOSE "127.0.0.1", 0);
  return 0;
}

TASK_TEST(an_unread_body_is_skipped_or_ends_the_connection) {
  check(tell_target, REQUEST("PUT /", CHUNKED) "3\r\nGET\r\n0\r\n\r\n" LAST("GET /"),
        OK "Content-Length: 2||/ " OK "Content-Length: 2|" CLOSE "/ ", 0);
  check(tell_target, REQUEST("PUT /", "Content-Length: 11\r\n") LAST("GET /"),
        OK "Content-Length: 2|" CLOSE "/ ", 0);
  check(tell_target, REQUEST("PUT /", "Content-Length: 1\r\nExpect: 100-continue\r\n"),
        OK "Content-Length: 2|" CLOSE "/ ", 0);
  return 0;
}

static int echo_in_pairs(eddy_http_request *request, void *data) {
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  char pair[2];
  ssize_t size;
  while ((size = eddy_http_read(request, pair, sizeof pair)) > 0)
    EDDY_TRY(eddy_http_write(request, pair, size));
  EDDY_TRY(size);
  EDDY_TRY(eddy_http_write(request, "", 0));
  const char *sum = eddy_http_find(eddy_http_request_message(request)->trailers, "sum");
  return sum ? eddy_http_add_trailer(request, "Sum", sum) : 0;
}

TASK_TEST(bodies_stream_both_ways) {
  check(echo_in_pairs, REQUEST("PUT /", "Content-Length: 3\r\nExpect: 100-continue\r\n") "abc",
        "HTTP/1.1 100 Continue||" OK "Transfer-Encoding: chunked||2|ab|1|c|0||", 0);
  check(echo_in_pairs, REQUEST("PUT /", CHUNKED) "1\r\na\r\n0\r\nSum: 97\r\n\r\n",
        OK "Transfer-Encoding: chunked||1|a|0|Sum: 97||", 0);
  check(echo_in_pairs, "PUT / HTTP/1.0\r\nContent-Length: 3\r\n\r\nabc", OK CLOSE "abc", 0);
  check(echo_in_pairs, REQUEST("PUT /", "Content-Length: 3\r\n") "ab",
        OK "Transfer-Encoding: chunked||2|ab|", 0);
  return 0;
}

static int respond_with_body(int error, eddy_value unused, void *request) {
  eddy_bytes body;
  EDDY_TRY(error ?: eddy_http_read_body(request, &body));
  assert_int_equal(body.data[body.size], '\0');
  return (int)eddy_http_respond_cb(request, 200, body.data, body.size, NULL, NULL);
}

static int echo_with_callbacks(eddy_http_request *request, void *data) {
  static eddy_bytes body;
  EDDY_TRY(eddy_http_read_body_cb(request, &body, respond_with_body, request));
  return 0;
}

TASK_TEST(a_request_lasts_until_its_callbacks_end) {
  check(echo_with_callbacks, REQUEST("PUT /", CHUNKED) "5\r\n01234\r\n5\r\n56789\r\n0\r\n\r\n",
        OK "Content-Length: 10||0123456789", 0);
  return 0;
}

TASK_TEST(a_body_past_the_limit_gets_413) {
  const char *refusal =
      "HTTP/1.1 413 Payload Too Large|" TEXT "Content-Length: 17|" CLOSE "Payload Too Large";
  check(echo_with_callbacks, REQUEST("PUT /", "Content-Length: 11\r\nExpect: 100-continue\r\n"),
        refusal, 0);
  check(echo_with_callbacks, REQUEST("PUT /", CHUNKED) "5\r\n01234\r\n6\r\n56789a\r\n", refusal, 0);
  return 0;
}

static int try_bad_headers(eddy_http_request *request, void *data) {
  assert_int_equal(eddy_http_add_header(request, "A", "b\r\nSet-Cookie: c"), -EINVAL);
  assert_int_equal(eddy_http_add_header(request, "A", "b\n"), -EINVAL);
  assert_int_equal(eddy_http_add_header(request, "A\r", "b"), -EINVAL);
  assert_int_equal(eddy_http_add_header(request, "content-length", "1"), -EINVAL);
  assert_int_equal(eddy_http_respond(request, 101, NULL, 0), -EINVAL);
  assert_int_equal(eddy_http_write(request, "a", 1), -EINVAL);
  assert_int_equal(eddy_http_upgrade(request, "a", &(eddy_stream *){0}), -EINVAL);
  assert_ok(eddy_http_add_header(request, "A", "b"));
  assert_ok(eddy_http_add_header(request, "Connection", "close"));
  assert_ok(eddy_http_respond(request, 204, "dropped", 7));
  assert_int_equal(eddy_http_respond(request, 200, NULL, 0), -EALREADY);
  return 0;
}

TASK_TEST(a_response_cannot_be_split) {
  check(try_bad_headers, REQUEST("GET /", ""), "HTTP/1.1 204 No Content|A: b|" CLOSE, 0);
  return 0;
}

static int misbehave(eddy_http_request *request, void *data) {
  const char *how = eddy_http_path(request) + 1;
  if (!strcmp(how, "silent"))
    return 0;
  if (!strcmp(how, "early"))
    return eddy_http_add_header(request, "Set-Cookie", "a") ?: -ENOENT;
  EDDY_TRY(eddy_http_begin(request, 200, strcmp(how, "short") ? EDDY_HTTP_UNKNOWN_LENGTH : 2));
  EDDY_TRY(eddy_http_write(request, "a", 1));
  if (strcmp(how, "short") != 0)
    return -ENOENT;
  assert_int_equal(eddy_http_write(request, "bc", 2), -EMSGSIZE);
  return 0;
}

TASK_TEST(a_failed_handler_never_looks_successful) {
  check(misbehave, REQUEST("GET /silent", ""), FAILED, -ENODATA);
  check(misbehave, REQUEST("GET /early", ""), FAILED, -ENOENT);
  check(misbehave, REQUEST("GET /short", ""), OK "Content-Length: 2||a", -ENODATA);
  check(misbehave, REQUEST("GET /late", ""), OK "Transfer-Encoding: chunked||1|a|", -ENOENT);
  site web;
  open_site(&web, (eddy_http_options){0}, misbehave);
  assert_string_equal(read_rest(visit(&web, "GET /late HTTP/1.0\r\n\r\n")), "ECONNRESET");
  close_site(&web);
  return 0;
}

static int become_an_echo(eddy_http_request *request, void *data) {
  eddy_stream *stream;
  EDDY_TRY(eddy_http_upgrade(request, eddy_http_header(request, "upgrade"), &stream));
  EDDY_TRY(eddy_copy(stream, stream));
  return 0;
}

TASK_TEST(an_upgrade_hands_over_the_bytes_that_follow) {
  check(become_an_echo, REQUEST("GET /", "Connection: Upgrade\r\nUpgrade: echo\r\n") "raw",
        "HTTP/1.1 101 Switching Protocols|Connection: Upgrade|Upgrade: echo||raw", 0);
  check(become_an_echo, REQUEST("CONNECT a:1", "") "raw", "HTTP/1.1 200 OK||raw", 0);
  check(tell_target, REQUEST("GET /", "Connection: Upgrade\r\nUpgrade: h2c\r\n") LAST("GET /"),
        OK "Content-Length: 2||/ " OK "Content-Length: 2|" CLOSE "/ ", 0);
  return 0;
}

static int entered;

static int wait_for_body(eddy_http_request *request, void *data) {
  entered++;
  return eddy_http_respond(request, 200, "done", 4);
}

TASK_TEST(stopping_finishes_running_requests_and_closes_the_rest) {
  site web;
  open_site(&web, (eddy_http_options){.idle_timeout = EDDY_FOREVER}, wait_for_body);
  eddy_stream *idle = visit(&web, REQUEST("GET /", ""));
  eddy_stream *busy = visit(&web, REQUEST("PUT /", "Content-Length: 1\r\n"));
  eddy_stream *stuck = visit(&web, REQUEST("PUT /", "Content-Length: 1\r\n"));
  while (entered < 3)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  assert_int_equal(eddy_connect(web.address.text, NULL, &(eddy_stream *){0}), -ECONNREFUSED);
  assert_string_equal(read_rest(idle), OK "Content-Length: 4||done");
  assert_ok(eddy_write(busy, "a", 1));
  assert_string_equal(read_rest(busy), OK "Content-Length: 4|" CLOSE "done");
  eddy_http_server_stop(web.server, EDDY_MS(1));
  assert_ok(eddy_task_join(web.task));
  assert_null(strstr(read_rest(stuck), "200"));
  eddy_http_server_free(web.server);
  assert_int_equal(web.failures, 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(targets_are_split_and_heads_have_no_body),
      cmocka_unit_test(a_handler_can_tell_its_client),
      cmocka_unit_test(an_unread_body_is_skipped_or_ends_the_connection),
      cmocka_unit_test(bodies_stream_both_ways),
      cmocka_unit_test(a_request_lasts_until_its_callbacks_end),
      cmocka_unit_test(a_body_past_the_limit_gets_413),
      cmocka_unit_test(a_response_cannot_be_split),
      cmocka_unit_test(a_failed_handler_never_looks_successful),
      cmocka_unit_test(an_upgrade_hands_over_the_bytes_that_follow),
      cmocka_unit_test(stopping_finishes_running_requests_and_closes_the_rest),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
