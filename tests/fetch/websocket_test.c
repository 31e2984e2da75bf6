/* The life of a client's WebSocket. websocket-peers.test.mjs has its real peers. */
#include "../web/websocket_peer.h"

#include <eddy/fetch_websocket.h>

static site web;
static char url[160];
static int last_code;

static void open_with(eddy_http_handler *handler) {
  open_site(&web, (eddy_http_options){0}, handler);
  snprintf(url, sizeof url, "ws://%s/", web.address.text);
}

static int note_code(eddy_http_request *request, void *data) {
  eddy_websocket *socket;
  assert_string_equal(eddy_http_header(request, "Authorization") ?: "", "Bearer x");
  EDDY_TRY(eddy_websocket_accept(request, &settings, &socket));
  EDDY_TRY(eddy_websocket_receive(socket, &(eddy_message){0}));
  last_code = eddy_websocket_close_code(socket, NULL);
  return 0;
}

static int keep_socket(int error, eddy_value result, void *socket) {
  *(eddy_websocket **)socket = result.pointer;
  return error;
}

static int expect_cancellation(int error, eddy_value result, void *data) {
  assert_int_equal(error, -ECANCELED);
  return note("cancelled");
}

TASK_TEST(a_free_ends_the_calls_that_wait_and_tells_the_server) {
  open_with(note_code);
  settings.protocols = "chat";
  char protocols[] = "other, chat";
  eddy_http_field field = {"Authorization", "Bearer x"};
  eddy_websocket *socket = NULL;
  assert_ok(eddy_websocket_connect_cb(url, &(eddy_fetch_options){.headers = {&field, 1}},
                                      &(eddy_websocket_options){.protocols = protocols},
                                      keep_socket, &socket));
  memset(protocols, 0, sizeof protocols);
  field.value = "changed";
  while (!socket)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_string_equal(eddy_websocket_protocol(socket), "chat");
  eddy_message message;
  assert_ok(eddy_websocket_receive_cb(socket, &message, expect_cancellation, NULL));
  assert_ok(eddy_websocket_ping_cb(socket, expect_cancellation, NULL));
  eddy_websocket_free(socket);
  assert_complains(eddy_websocket_free(socket), "after it was closed");
  while (!last_code)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(last_code, 1001);
  assert_notes("cancelled cancelled");
  end_site(&web);
  return 0;
}

TASK_TEST(a_socket_that_is_left_open_goes_with_its_loop) {
  open_with(echo);
  eddy_websocket *socket;
  assert_ok(eddy_websocket_connect(url, NULL, NULL, &socket));
  assert_ok(eddy_websocket_ping(socket));
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  assert_int_equal(eddy_websocket_receive(socket, &(eddy_message){0}), 0);
  assert_int_equal(eddy_websocket_close_code(socket, NULL), 1001);
  end_site(&web);
  return 0;
}

TASK_TEST(a_request_that_is_no_handshake_is_refused) {
  open_with(echo);
  eddy_websocket *socket;
  eddy_http_field field = {"upgrade", "other"};
  eddy_fetch_options request = {.headers = {&field, 1}};
  assert_int_equal(eddy_websocket_connect(url, &request, NULL, &socket), -EINVAL);
  field = (eddy_http_field){"Origin", "https://other.test"};
  assert_int_equal(eddy_websocket_connect(url, &request, NULL, &socket), -EACCES);
  request = (eddy_fetch_options){.method = "POST"};
  assert_int_equal(eddy_websocket_connect(url, &request, NULL, &socket), -EINVAL);
  end_site(&web);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_free_ends_the_calls_that_wait_and_tells_the_server),
      cmocka_unit_test(a_socket_that_is_left_open_goes_with_its_loop),
      cmocka_unit_test(a_request_that_is_no_handshake_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
