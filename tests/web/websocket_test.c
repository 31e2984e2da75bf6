/* The life of a server's WebSocket: how it ends, and what slow or silent peers cost. */
#include "websocket_served.h"

#include <stdlib.h>

static void expect_message(const char *text) {
  eddy_message message;
  assert_int_equal(eddy_websocket_receive(served, &message), 1);
  assert_string_equal(message.data, text);
}

TASK_TEST(a_handler_that_sleeps_has_its_pings_and_close_answered) {
  eddy_stream *client = open_and_join(lend);
  put(client, BYTES("\x81\x81" M "x\x89\x81" M "p"));
  expect_frame(client, "pong:p");
  expect_message("x");
  settings.close_timeout = EDDY_MS(10);
  eddy_stream_release(client);
  AWAIT(!served);

  client = join(&web);
  put(client, BYTES("\x81\x81" M "x" CLOSE_1000));
  expect_frame(client, "close:1000");
  AWAIT(!served); /* though a message is unread, and the client is still there */
  return leave(client);
}

TASK_TEST(messages_before_a_close_outlast_the_connection) {
  settings.close_timeout = EDDY_FOREVER;
  eddy_stream *client = open_and_join(lend);
  put(client, BYTES("\x81\x81" M "x\x81\x81" M "y\x88\x84" M "\x0f\xa0no"));
  expect_frame(client, "close:4000");
  expect_end(client);
  expect_message("x");
  expect_message("y");
  const char *reason;
  assert_int_equal(eddy_websocket_close_code(served, &reason), 4000);
  assert_string_equal(reason, "no");
  assert_int_equal(eddy_websocket_send(served, TEXT("z")), -EPIPE);
  assert_int_equal(eddy_websocket_receive(served, &(eddy_message){0}), 0);
  return leave(NULL);
}

TASK_TEST(a_client_that_leaves_behind_a_full_inbox_is_noticed) {
  settings.ping_interval = EDDY_FOREVER;
  eddy_stream *client = open_and_join(lend);
  static const char large[8 + 0xFFFF] = "\x82\xfe\xff\xff";
  put(client, (eddy_bytes){large, sizeof large});
  assert_ok(eddy_close(client));
  return leave(NULL);
}

static int end_with_code(eddy_http_request *request, void *data) {
  eddy_websocket *socket;
  eddy_message message;
  EDDY_TRY(eddy_websocket_accept(request, NULL, &socket));
  EDDY_TRY(eddy_websocket_receive(socket, &message));
  EDDY_TRY(eddy_websocket_send(socket, TEXT("last")));
  return -(int)message.size;
}

TASK_TEST(the_handlers_result_gives_the_code) {
  eddy_stream *client = open_and_join(end_with_code);
  put(client, BYTES("\x81\x80" M));
  expect_frame(client, "text:last");
  expect_frame(client, "close:1000");
  put(client, BYTES(CLOSE_1000));
  expect_end(client);

  client = join(&web);
  put(client, BYTES("\x81\x81" M "x"));
  expect_frame(client, "text:last");
  expect_frame(client, "close:1011");
  put(client, BYTES(CLOSE_1000));
  AWAIT(web.failures == 1);
  assert_int_equal(web.last_failure, -1);
  web.failures = 0;
  return leave(client);
}

TASK_TEST(a_stopping_server_says_so_and_cancels_the_handler) {
  eddy_stream *client = open_and_join(lend);
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  expect_frame(client, "close:1001");
  AWAIT(!served);
  put(client, BYTES(CLOSE_1000));
  expect_end(client);
  return leave(NULL);
}

TASK_TEST(a_close_waits_for_the_peers_and_does_not_cancel) {
  settings.close_timeout = EDDY_FOREVER;
  eddy_stream *client = open_and_join(lend);
  assert_int_equal(eddy_websocket_close(served, 1005, NULL), -EINVAL);
  assert_int_equal(eddy_websocket_close(served, 0, "\xff"), -EINVAL);
  assert_int_equal(eddy_websocket_send(served, TEXT("\xff")), -EILSEQ);
  int closed = 1;
  assert_ok(eddy_websocket_close_cb(served, 4001, "bye", keep_result, &closed));
  expect_frame(client, "close:4001bye");
  assert_int_equal(closed, 1);
  put(client, BYTES("\x81\x81" M "x\x89\x80" M CLOSE_1000));
  expect_end(client);
  AWAIT(closed == 0);
  assert_int_equal(eddy_websocket_receive(served, &(eddy_message){0}), 0);
  assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_websocket *socket = served;
  assert_int_equal(eddy_websocket_close_code(socket, NULL), 1000);
  assert_complains(eddy_websocket_free(socket), "freed by its request");
  close_site(&web);
  assert_mistake(eddy_websocket_send(socket, TEXT("x")), "after it was closed");
  return 0;
}

TASK_TEST(a_close_that_is_not_answered_times_out) {
  settings.close_timeout = EDDY_MS(10);
  eddy_stream *client = open_and_join(lend);
  assert_int_equal(eddy_websocket_close(served, 0, NULL), -ETIMEDOUT);
  assert_int_equal(eddy_websocket_close_code(served, NULL), 1006);
  eddy_stream_reset(client);
  close_site(&web);
  settings = (eddy_websocket_options){0};
  return 0;
}

static int stay_busy(void *data) { return 0; }

static void pass_time(eddy_time duration) {
  assert_ok(eddy_clock_advance(duration));
  assert_ok(eddy_sleep(0));
}

/* Work that is always ready holds the virtual clock still, so only the test moves it. */
VIRTUAL_TEST(a_peer_stays_for_as_long_as_it_answers_pings) {
  eddy_id busy = eddy_watch_idle(stay_busy, NULL);
  eddy_stream *client = open_and_join(lend);
  for (int i = 0; i < 5; i++) {
    pass_time(EDDY_SECONDS(20));
    expect_frame(client, "ping:");
    put(client, BYTES("\x8a\x80" M "\x81\x81" M "x"));
    expect_message("x");
    pass_time(EDDY_SECONDS(20));
  }
  pass_time(EDDY_SECONDS(20));
  expect_frame(client, "ping:");
  assert_non_null(served);
  pass_time(EDDY_SECONDS(20));
  assert_int_equal(eddy_peek(client, 1, NULL), -ECONNRESET);
  eddy_cancel(busy);
  return leave(client);
}

TASK_TEST(a_flood_of_pings_from_a_peer_that_reads_nothing_is_bounded) {
  eddy_stream *client = open_and_join(lend);
  assert_ok(eddy_stream_set_buffer_sizes((eddy_stream *)connection, 0, 64 << 10));
  static const char ping[6 + 125] = "\x89\xfd";
  for (int i = 0; i < 40000; i++)
    put(client, (eddy_bytes){ping, sizeof ping});
  put(client, BYTES("\x89\x84" M "last\x81\x81" M "x"));
  expect_message("x");
  assert_in_range(eddy_stream_unsent(connection), 0, EDDY_STREAM_BUFFER + sizeof ping);
  while (strcmp(describe(read_frame(client)), "pong:last") != 0)
    continue;
  return leave(client);
}

enum { SENDERS = 4, EACH = 40, LARGE = 100000 };

static int send_many(void *name) {
  char *bytes = calloc(1, LARGE);
  for (int i = 0; i < EACH; i++) {
    bytes[0] = bytes[LARGE - 1] = *(char *)name;
    bytes[1] = (char)i;
    assert_ok(eddy_websocket_send(served, (eddy_message){bytes, LARGE, true}));
    assert_in_range(eddy_stream_unsent(connection), 0, EDDY_STREAM_BUFFER + LARGE + 10);
  }
  free(bytes);
  return 0;
}

TASK_TEST(senders_wait_for_a_slow_reader_and_do_not_mix) {
  eddy_stream *client = open_and_join(lend);
  static char names[SENDERS] = {0, 1, 2, 3};
  EDDY_SCOPE(scope);
  for (int i = 0; i < SENDERS; i++)
    assert_ok(eddy_spawn(scope, send_many, &names[i]));
  AWAIT(eddy_stream_unsent(connection) > 0);
  int counts[SENDERS] = {0};
  for (int i = 0; i < SENDERS * EACH; i++) {
    eddy_bytes payload = read_frame(client).payload;
    assert_true(payload.size == LARGE && payload.data[0] == payload.data[LARGE - 1]);
    assert_int_equal(payload.data[1], counts[(uint8_t)payload.data[0]]++);
  }
  assert_ok(eddy_scope_join(scope));
  return leave(client);
}

TASK_TEST(a_cancelled_call_has_sent_and_taken_nothing) {
  eddy_stream *client = open_and_join(lend);
  static const char zeroes[LARGE];
  int count = 0, sent = 1, received = 1;
  for (; eddy_stream_unsent(connection) < EDDY_STREAM_BUFFER; count++)
    assert_ok(eddy_websocket_send(served, (eddy_message){zeroes, LARGE, true}));
  assert_ok(eddy_cancel(eddy_websocket_send_cb(served, TEXT("never"), keep_result, &sent)));
  eddy_message message;
  eddy_id receive = eddy_websocket_receive_cb(served, &message, keep_result, &received);
  assert_int_equal(eddy_websocket_receive(served, &message), -EBUSY);
  assert_ok(eddy_cancel(receive));
  AWAIT(sent == -ECANCELED && received == -ECANCELED);
  assert_ok(eddy_websocket_send_cb(served, TEXT("next"), NULL, NULL));
  while (count--)
    assert_int_equal(read_frame(client).payload.size, LARGE);
  expect_frame(client, "text:next");
  put(client, BYTES("\x81\x81" M "x"));
  expect_message("x");
  return leave(client);
}

TASK_TEST(a_handler_that_does_not_receive_holds_the_client_back) {
  eddy_stream *client = open_and_join(lend);
  static const char frame[8 + 0x8000] = "\x82\xfe\x80";
  int count = 0;
  for (bool stalled = false; !stalled; count++) {
    assert_true(count < 1000);
    assert_ok(eddy_write_now(client, frame, sizeof frame));
    EDDY_SCOPE(scope, .timeout = EDDY_MS(50));
    stalled = eddy_flush(client) < 0;
  }
  for (eddy_message message; count--;)
    assert_true(eddy_websocket_receive(served, &message) == 1 && message.size == 0x8000);
  return leave(client);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_handler_that_sleeps_has_its_pings_and_close_answered),
      cmocka_unit_test(messages_before_a_close_outlast_the_connection),
      cmocka_unit_test(a_client_that_leaves_behind_a_full_inbox_is_noticed),
      cmocka_unit_test(the_handlers_result_gives_the_code),
      cmocka_unit_test(a_stopping_server_says_so_and_cancels_the_handler),
      cmocka_unit_test(a_close_waits_for_the_peers_and_does_not_cancel),
      cmocka_unit_test(a_close_that_is_not_answered_times_out),
      cmocka_unit_test(a_peer_stays_for_as_long_as_it_answers_pings),
      cmocka_unit_test(a_flood_of_pings_from_a_peer_that_reads_nothing_is_bounded),
      cmocka_unit_test(senders_wait_for_a_slow_reader_and_do_not_mix),
      cmocka_unit_test(a_cancelled_call_has_sent_and_taken_nothing),
      cmocka_unit_test(a_handler_that_does_not_receive_holds_the_client_back),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
