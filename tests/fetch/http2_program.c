/* The client against the servers of http2.test.mjs. Usage: program SERVER PROXY */
#include "client.h"

#include <stdlib.h>

#define H2 .protocol = EDDY_FETCH_HTTP2_ONLY

static const char *server, *proxy;

static url_text at(const char *path) { return url_of("http", server, path); }

static long number_at(const char *path) {
  const char *text = outcome(at(path), (eddy_fetch_options){H2});
  assert_memory_equal(text, "200 ", 4);
  return strtol(text + 4, NULL, 10);
}

static int ask_to_gather(void *data) {
  assert_fetches("200 all", at("/gather"), H2);
  return 0;
}

/* The server allows 20 on a connection, and answers once it has all 50. */
TASK_TEST(requests_share_as_few_connections_as_the_server_allows) {
  long first = number_at("/session");
  EDDY_SCOPE(scope);
  for (int i = 0; i < 50; i++)
    assert_ok(eddy_spawn(scope, ask_to_gather, NULL));
  assert_ok(eddy_scope_join(scope));
  /* Another limit means another pool, and so the server's next connection. */
  const char *next = outcome(at("/session"), (eddy_fetch_options){H2, .max_connections = 1});
  assert_int_equal(strtol(next + 4, NULL, 10), first + 3);
  return 0;
}

TASK_TEST(headers_of_a_connection_are_left_out) {
  assert_fetches("200 other.test,,value,", at("/headers"), H2,
                 .headers = HEADERS({"Host", "other.test"}, {"Connection", "keep-alive"},
                                    {"X-Name", " value "}, {"TE", "gzip"}));
  return 0;
}

TASK_TEST(a_large_body_goes_both_ways_at_once) {
  enum { SIZE = 5 << 20 };
  char *sent = malloc(SIZE);
  for (int i = 0; i < SIZE; i++)
    sent[i] = (char)(i * 7 + i / 251);
  eddy_response *response;
  eddy_bytes body;
  assert_ok(
      eddy_fetch(at("/echo").text, &(eddy_fetch_options){H2, .body = {sent, SIZE}}, &response));
  assert_string_equal(eddy_response_reason(response), "OK");
  assert_ok(eddy_response_read(response, SIZE, &body));
  assert_true(body.size == SIZE && memcmp(body.data, sent, SIZE) == 0);
  eddy_response_close(response);
  assert_fetches("413 ", at("/too-large"), H2, .body = {sent, SIZE});
  free(sent);
  return 0;
}

TASK_TEST(an_unread_body_holds_back_only_itself_and_closing_resets_it) {
  enum { WINDOW = 1 << 20, CANCEL = 8 };
  long session = number_at("/session");
  eddy_response *response;
  assert_ok(eddy_fetch(at("/endless").text, &(eddy_fetch_options){H2}, &response));
  while (number_at("/sent") < WINDOW)
    continue;
  for (int i = 0; i < 50; i++)
    assert_true(number_at("/sent") < WINDOW + WINDOW / 2);
  assert_true(eddy_peek(eddy_response_body(response), (size_t)3 * WINDOW, NULL) > 0);
  eddy_response_close(response);
  assert_int_equal(number_at("/reset-code"), CANCEL);
  assert_int_equal(number_at("/session"), session);
  return 0;
}

TASK_TEST(a_failure_ends_only_its_stream) {
  long session = number_at("/session");
  assert_fetches("ECONNRESET", at("/fail"), H2);
  assert_fetches("EPROTO", at("/short"), H2);
  assert_fetches("EMSGSIZE", at("/huge"), H2);
  assert_fetches("ETIMEDOUT", at("/silent"), H2, .timeout = EDDY_MS(5));
  eddy_stream *reader, *writer;
  assert_ok(eddy_socket_pair(&reader, &writer));
  eddy_stream_release(writer);
  assert_fetches("EMSGSIZE", at("/silent"), H2, .body_stream = reader, .body_stream_size = 1);
  assert_int_equal(number_at("/session"), session);
  return 0;
}

TASK_TEST(what_the_server_did_not_act_on_is_sent_again) {
  assert_fetches("200 third", at("/refuse-twice"), H2, .body = {"a", 1});
  assert_fetches("ECONNRESET", at("/refuse"), H2);
  assert_fetches("200 new", at("/drop-if-old"), H2);
  assert_fetches("ECONNRESET", at("/drop-if-old"), H2, .method = "POST");
  return 0;
}

TASK_TEST(a_connection_is_left_after_a_goaway_or_a_stall) {
  long session = number_at("/session");
  assert_fetches("200 bye", at("/goaway"), H2);
  assert_int_equal(number_at("/session"), session + 1);
  assert_fetches("ETIMEDOUT", at("/silent"), H2, .stall_timeout = EDDY_MS(5));
  assert_int_equal(number_at("/session"), session + 2);
  return 0;
}

TASK_TEST(a_proxy_reads_plain_requests_and_tunnels_http2) {
  char address[64], expected[128];
  snprintf(address, sizeof address, "http://a:b@%s", proxy);
  snprintf(expected, sizeof expected, "200 http://%s/a?b Basic YTpi", server);
  assert_fetches(expected, at("/a?b#c"), .proxy = address);
  assert_fetches("200 new", at("/drop-if-old"), H2, .proxy = address);
  return 0;
}

int main(int argc, char **argv) {
  server = argv[1];
  proxy = argv[2];
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(requests_share_as_few_connections_as_the_server_allows),
      cmocka_unit_test(headers_of_a_connection_are_left_out),
      cmocka_unit_test(a_large_body_goes_both_ways_at_once),
      cmocka_unit_test(an_unread_body_holds_back_only_itself_and_closing_resets_it),
      cmocka_unit_test(a_failure_ends_only_its_stream),
      cmocka_unit_test(what_the_server_did_not_act_on_is_sent_again),
      cmocka_unit_test(a_connection_is_left_after_a_goaway_or_a_stall),
      cmocka_unit_test(a_proxy_reads_plain_requests_and_tunnels_http2),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
