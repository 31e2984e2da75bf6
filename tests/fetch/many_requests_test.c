/* More requests at once than there are connections to keep. */
#include "client.h"

enum { MANY = 300 };

static int connections;

/* Answers each request, but leaves one for "/wait" waiting. */
static int serve(eddy_stream *peer, void *data) {
  char line[256];
  connections++;
  while (eddy_read_line(peer, line, sizeof line) > 0) {
    static const char answer[] = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
    if (strstr(line, "GET /wait"))
      return eddy_sleep(EDDY_FOREVER);
    if (strcmp(line, "\r\n") == 0)
      EDDY_TRY(eddy_write(peer, answer, sizeof answer - 1));
  }
  return 0;
}

static int expect_cancelled(int error, eddy_value result, void *data) {
  assert_int_equal(error, -ECANCELED);
  return 0;
}

typedef void client_fn(eddy_address_text address);

static void serve_during(eddy_listener *listener, client_fn *client) {
  EDDY_SCOPE(scope);
  connections = 0;
  assert_ok(eddy_serve_on_cb(listener, serve, NULL, NULL, expect_cancelled, NULL));
  client(eddy_address_format(eddy_listener_address(listener)));
  eddy_scope_cancel(scope);
}

static int with_server(client_fn *client) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  serve_during(listener, client);
  eddy_listener_close(listener);
  return 0;
}

static void fetch_beside_many(eddy_address_text address) {
  for (int i = 0; i < MANY; i++)
    assert_ok(
        eddy_fetch_cb(url_of("http", address.text, "/wait").text, NULL, expect_cancelled, NULL));
  while (connections < MANY)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  for (int i = 0; i < 3; i++)
    assert_fetches("200 ok", url_of("http", address.text, "/"));
  assert_int_equal(connections, MANY + 1);
}

TASK_TEST(busy_connections_do_not_count_against_kept_ones) {
  return with_server(fetch_beside_many);
}

static int fetch_once(void *url) {
  assert_fetches("200 ok", *(url_text *)url);
  return 0;
}

static void fetch_in_waves(eddy_address_text address) {
  url_text url = url_of("http", address.text, "/");
  for (int wave = 0; wave < 3; wave++) {
    EDDY_SCOPE(clients);
    for (int i = 0; i < MANY; i++)
      assert_ok(eddy_spawn(clients, fetch_once, &url));
    assert_ok(eddy_scope_join(clients));
  }
  assert_in_range(connections, 1, MANY);
}

TASK_TEST(a_second_burst_reuses_the_connections) { return with_server(fetch_in_waves); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(busy_connections_do_not_count_against_kept_ones),
      cmocka_unit_test(a_second_burst_reuses_the_connections),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
