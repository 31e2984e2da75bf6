/* A WebSocket that passes a broadcast on. */
#include "websocket_served.h"

#include <pthread.h>

enum { LARGE = 100000 };

static char letter_at(size_t offset) { return (char)('a' + offset % 23); }

static eddy_message letters(size_t size) {
  static char text[4 << 20];
  for (size_t i = 0; i < size; i++)
    text[i] = letter_at(i);
  return (eddy_message){text, size, false};
}

static void expect_letters(eddy_stream *client, size_t size) {
  size_t offset = 0;
  for (frame part = {0}; !part.final;) {
    part = read_frame(client);
    assert_int_equal(part.opcode, offset ? 0 : 1);
    for (size_t i = 0; i < part.payload.size; i++)
      assert_true(part.payload.data[i] == letter_at(offset++));
  }
  assert_int_equal(offset, size);
}

static eddy_stream *join_news(size_t backlog) {
  assert_ok(eddy_broadcast_new(&(eddy_broadcast_options){.backlog = backlog}, &news));
  settings.close_timeout = EDDY_FOREVER;
  eddy_stream *client = open_and_join(lend);
  assert_ok(eddy_stream_set_buffer_sizes((eddy_stream *)connection, 0, 64 << 10));
  return client;
}

static int leave_news(eddy_stream *client) {
  leave(client);
  eddy_broadcast_free(EDDY_MOVE(news));
  return 0;
}

TASK_TEST(a_goodbye_before_a_stop_arrives) {
  eddy_stream *client = join_news(0);
  assert_ok(eddy_broadcast_send(news, TEXT("bye")));
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  expect_frame(client, "text:bye");
  expect_frame(client, "close:1001");
  return leave_news(client);
}

TASK_TEST(a_stalled_subscriber_holds_no_copy_of_its_backlog) {
  enum { FIRST = 4 << 20, SMALL = 1000, MANY = 1000, MOST = 2 * EDDY_STREAM_BUFFER + 100 };
  eddy_stream *client = join_news(0);
  assert_ok(eddy_broadcast_send(news, letters(FIRST)));
  for (int i = 0; i < MANY; i++)
    assert_ok(eddy_broadcast_send(news, letters(SMALL + i)));
  AWAIT(eddy_stream_unsent(connection) >= EDDY_STREAM_BUFFER);
  assert_in_range(eddy_stream_unsent(connection), 0, MOST);
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  AWAIT(!served);
  assert_in_range(eddy_stream_unsent(connection), 0, MOST);
  put(client, BYTES(CLOSE_1000));
  expect_letters(client, FIRST);
  for (int i = 0; i < MANY; i++)
    expect_letters(client, SMALL + i);
  expect_frame(client, "close:1001");
  expect_end(client);
  return leave_news(NULL);
}

static int note_delivery(const eddy_message *messages, size_t count, size_t backlog, void *done) {
  *(bool *)done = true;
  return -ECANCELED;
}

/* Returns once the loop's subscribers have had the message. */
static void publish(eddy_message message) {
  bool done = false;
  assert_ok(eddy_broadcast_subscribe(news, note_delivery, &done));
  assert_ok(eddy_broadcast_send(news, message));
  AWAIT(done);
}

TASK_TEST(sends_pings_and_broadcasts_keep_their_order) {
  eddy_stream *client = join_news(0);
  int pinged = 1, closed = 1;
  publish(letters(4 << 20));
  assert_ok(eddy_websocket_send_cb(served, TEXT("one"), NULL, NULL));
  assert_ok(eddy_websocket_ping_cb(served, keep_result, &pinged));
  publish(TEXT("two"));
  assert_ok(eddy_websocket_send_cb(served, TEXT("three"), NULL, NULL));
  assert_ok(eddy_websocket_close_cb(served, 4000, NULL, keep_result, &closed));
  expect_letters(client, 4 << 20);
  expect_frame(client, "text:one");
  frame ping = read_frame(client);
  assert_true(ping.opcode == 9 && ping.payload.size == 8 && pinged == 1);
  put(client, BYTES("\x8a\x88" M));
  put(client, ping.payload);
  AWAIT(pinged == 0);
  expect_frame(client, "text:two");
  expect_frame(client, "text:three");
  expect_frame(client, "close:4000");
  put(client, BYTES(CLOSE_1000));
  expect_end(client);
  AWAIT(closed == 0);
  close_site(&web);
  settings = (eddy_websocket_options){0};
  eddy_broadcast_free(EDDY_MOVE(news));
  return 0;
}

TASK_TEST(a_backlog_from_two_broadcasts_keeps_its_order) {
  eddy_stream *client = join_news(0);
  eddy_broadcast *rooms[2] = {news};
  assert_ok(eddy_broadcast_new(NULL, &rooms[1]));
  assert_ok(eddy_websocket_subscribe(served, rooms[1]));
  publish(letters(4 << 20));
  for (size_t size = 1; size < 12; size++) {
    news = rooms[size / 3 % 2];
    publish(letters(size));
  }
  expect_letters(client, 4 << 20);
  for (size_t size = 1; size < 12; size++)
    expect_letters(client, size);
  news = rooms[0];
  leave_news(client);
  eddy_broadcast_free(rooms[1]);
  return 0;
}

TASK_TEST(a_large_send_is_no_backlog_of_a_broadcast) {
  eddy_stream *client = join_news(LARGE);
  assert_ok(eddy_websocket_send(served, letters(4 << 20)));
  publish(TEXT("news"));
  expect_letters(client, 4 << 20);
  expect_frame(client, "text:news");
  return leave_news(client);
}

TASK_TEST(a_slow_subscriber_is_dropped_and_others_go_on) {
  assert_ok(eddy_broadcast_new(&(eddy_broadcast_options){.backlog = LARGE}, &news));
  settings.close_timeout = EDDY_FOREVER;
  eddy_stream *quick = open_and_join(lend), *slow = join(&web);
  for (int count = 0; served; count++) {
    assert_ok(eddy_broadcast_send(news, letters(LARGE)));
    expect_letters(quick, LARGE);
    assert_true(count < 1000);
  }
  frame last;
  while ((last = read_frame(slow)).opcode != 8)
    continue;
  assert_string_equal(describe(last), "close:1008dropped from a broadcast");
  eddy_stream_reset(slow);
  assert_ok(eddy_broadcast_send(news, TEXT("one")));
  assert_ok(eddy_broadcast_send(news, TEXT("two")));
  expect_frame(quick, "text:one");
  expect_frame(quick, "text:two");
  return leave_news(quick);
}

TASK_TEST(a_subscription_ends_with_its_scope) {
  eddy_stream *client = open_and_join(lend);
  eddy_broadcast *room;
  assert_ok(eddy_broadcast_new(NULL, &room));
  {
    EDDY_SCOPE(scope);
    assert_ok(eddy_websocket_subscribe(served, room));
    assert_ok(eddy_broadcast_send(room, TEXT("in")));
    expect_frame(client, "text:in");
  }
  assert_ok(eddy_broadcast_send(room, TEXT("out")));
  assert_ok(eddy_websocket_subscribe(served, room));
  assert_ok(eddy_broadcast_send(room, TEXT("back")));
  expect_frame(client, "text:back");
  leave(client);
  eddy_broadcast_free(room);
  return 0;
}

enum { STREAMED = 2000 };

static void *send_numbers(void *unused) {
  for (int i = 0; i < STREAMED; i++) {
    int padded[256] = {i};
    assert_ok(eddy_broadcast_send(news, (eddy_message){(char *)padded, sizeof padded, true}));
  }
  return NULL;
}

/* THREADED */
TASK_TEST(a_stop_leaves_no_gap_in_what_another_thread_sends) {
  eddy_stream *clients[4] = {join_news(0)};
  for (size_t i = 1; i < COUNT(clients); i++)
    clients[i] = join(&web);
  pthread_t sender;
  assert_int_equal(pthread_create(&sender, NULL, send_numbers, NULL), 0);
  assert_true(eddy_peek(clients[0], 1, NULL) > 0);
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  for (size_t i = 0; i < COUNT(clients); i++) {
    frame next;
    for (int number = 0; (next = read_frame(clients[i])).opcode == 2; number++)
      assert_memory_equal(next.payload.data, &number, sizeof number);
    assert_string_equal(describe(next), "close:1001");
    eddy_stream_reset(clients[i]);
  }
  assert_int_equal(pthread_join(sender, NULL), 0);
  return leave_news(NULL);
}

TASK_TEST(a_broadcast_that_is_freed_still_delivers_its_backlog) {
  eddy_stream *client = join_news(0);
  assert_ok(eddy_broadcast_send(news, letters(4 << 20)));
  eddy_broadcast_free(EDDY_MOVE(news));
  expect_letters(client, 4 << 20);
  expect_frame(client, "close:1008dropped from a broadcast");
  return leave(client);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_goodbye_before_a_stop_arrives),
      cmocka_unit_test(a_stalled_subscriber_holds_no_copy_of_its_backlog),
      cmocka_unit_test(sends_pings_and_broadcasts_keep_their_order),
      cmocka_unit_test(a_backlog_from_two_broadcasts_keeps_its_order),
      cmocka_unit_test(a_large_send_is_no_backlog_of_a_broadcast),
      cmocka_unit_test(a_slow_subscriber_is_dropped_and_others_go_on),
      cmocka_unit_test(a_subscription_ends_with_its_scope),
      cmocka_unit_test(a_stop_leaves_no_gap_in_what_another_thread_sends),
      cmocka_unit_test(a_broadcast_that_is_freed_still_delivers_its_backlog),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
