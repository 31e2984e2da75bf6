/* Server-sent events, byte for byte. event-clients.test.mjs has the real clients, and HTTP/2. */
#include "site.h"

#include <eddy/events.h>
#include <stdlib.h>

/* Without chunks, so that the bytes do not depend on how they were written. */
#define GET_PLAIN "GET / HTTP/1.0\r\n\r\n"
#define GET "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
#define TEXT(literal) .data = {literal, sizeof(literal) - 1}

static eddy_broadcast *news;
static char large[1 << 20];
static int ended, last_status;
static eddy_http_handler *handler;

static int note_end(eddy_http_request *request, void *web) {
  last_status = handler(request, news);
  ended++;
  return last_status;
}

static void open_events(site *web, eddy_http_handler *chosen, size_t backlog) {
  handler = chosen;
  ended = 0;
  memset(large, 'x', sizeof large);
  assert_ok(eddy_broadcast_new(&(eddy_broadcast_options){.backlog = backlog}, &news));
  open_site(web, (eddy_http_options){.transfer_timeout = EDDY_FOREVER}, note_end);
}

static int close_events(site *web) {
  close_site(web);
  eddy_broadcast_free(news);
  assert_int_equal(web->failures, 0);
  return 0;
}

static eddy_stream *past_head(eddy_stream *stream) {
  char line[200];
  do
    assert_true(eddy_read_line(stream, line, sizeof line) > 0);
  while (strcmp(line, "\r\n") != 0);
  return stream;
}

static void expect_bytes(eddy_stream *stream, const char *expected, size_t size) {
  for (char got[4096]; size > 0;) {
    ssize_t count = eddy_read(stream, got, size < sizeof got ? size : sizeof got);
    assert_true(count > 0);
    assert_memory_equal(got, expected, count);
    expected += count;
    size -= (size_t)count;
  }
}

static void expect(eddy_stream *stream, const char *text) {
  expect_bytes(stream, text, strlen(text));
}

static void expect_large(eddy_stream *stream) {
  expect(stream, "data: ");
  expect_bytes(stream, large, sizeof large);
  expect(stream, "\n\n");
}

static void say(const char *text, size_t size) {
  assert_ok(eddy_broadcast_send(news, (eddy_message){.data = text, .size = size}));
}

static void await_ends(int count) {
  while (ended < count)
    assert_ok(eddy_sleep(EDDY_MS(1)));
}

static int send_samples(eddy_http_request *request, void *data) {
  static const eddy_server_event good[] = {
      {TEXT(" a\r\nb\rc\n\r")},
      {.type = NULL},
      {.type = "t", .id = ""},
      {.id = "7", .retry = EDDY_US(1500)},
  };
  static const eddy_server_event forged[] = {{.type = "a\ndata: b"}, {.id = "a\r"}, {.retry = -1}};
  static const eddy_server_event not_text[] = {{TEXT("\xff")}, {.type = "\xc3"}, {.id = "\x80"}};
  assert_int_equal(eddy_events_send(request, good), -EINVAL);
  assert_int_equal(eddy_events_begin(request, &(eddy_events_options){.heartbeat = -1}), -EINVAL);
  assert_ok(eddy_events_begin(request, &(eddy_events_options){.heartbeat = EDDY_FOREVER}));
  assert_int_equal(eddy_events_begin(request, NULL), -EALREADY);
  for (size_t i = 0; i < COUNT(forged); i++) {
    assert_int_equal(eddy_events_send(request, &forged[i]), -EINVAL);
    assert_int_equal(eddy_events_send(request, &not_text[i]), -EILSEQ);
  }
  for (size_t i = 0; i < COUNT(good); i++)
    assert_ok(eddy_events_send(request, &good[i]));
  assert_ok(eddy_events_send_cb(request, &(eddy_server_event){TEXT("last")}, NULL, NULL));
  return 0;
}

TASK_TEST(events_are_encoded_or_refused) {
  site web;
  open_events(&web, send_samples, 0);
  assert_string_equal(read_rest(past_head(visit(&web, GET_PLAIN))),
                      "data:  a\ndata: b\ndata: c\ndata: \ndata: \n\n"
                      "data: \n\n"
                      "event: t\nid: \ndata: \n\n"
                      "id: 7\nretry: 2\n\n"
                      "data: last\n\n");
  return close_events(&web);
}

static int stay_silent(eddy_http_request *request, void *data) {
  {
    EDDY_SCOPE(inner); /* its end must not end the heartbeats */
    EDDY_TRY(eddy_events_begin(request, NULL));
  }
  return eddy_sleep(EDDY_SECONDS(40));
}

/* Holds the virtual clock still. */
static int stay_busy(void *data) { return 0; }

VIRTUAL_TEST(heartbeats_last_as_long_as_the_request) {
  eddy_id busy = eddy_watch_idle(stay_busy, NULL);
  site web;
  open_events(&web, stay_silent, 0);
  eddy_stream *client = past_head(visit(&web, GET));
  for (int i = 0; i < 2; i++) {
    assert_ok(eddy_clock_advance(EDDY_SECONDS(15)));
    expect(client, "3\r\n:\n\n\r\n");
  }
  assert_ok(eddy_clock_advance(EDDY_SECONDS(10)));
  expect(client, "0\r\n\r\n");
  assert_ok(eddy_clock_advance(EDDY_SECONDS(30)));
  assert_ok(eddy_sleep(0));
  assert_ok(eddy_write(client, GET, strlen(GET)));
  expect(client, "HTTP/1.1 200");
  eddy_stream_reset(client);
  eddy_cancel(busy);
  return close_events(&web);
}

static int wait_for_ever(eddy_http_request *request, void *data) {
  EDDY_TRY(eddy_events_begin(request, NULL));
  return eddy_sleep(EDDY_SECONDS(10000));
}

TASK_TEST(a_client_that_leaves_cancels_its_handler) {
  eddy_http_handler *const handlers[] = {wait_for_ever, eddy_events_relay};
  for (size_t i = 0; i < COUNT(handlers); i++) {
    site web;
    open_events(&web, handlers[i], 0);
    assert_ok(eddy_close(past_head(visit(&web, GET))));
    await_ends(1);
    assert_int_equal(last_status, -ECANCELED);
    eddy_stream_reset(past_head(visit(&web, GET)));
    await_ends(2);
    close_events(&web);
  }
  return 0;
}

TASK_TEST(head_ends_at_once_and_keeps_the_connection) {
  site web;
  open_events(&web, eddy_events_relay, 0);
  eddy_stream *client = past_head(visit(&web, "HEAD / HTTP/1.1\r\nHost: a\r\n\r\n" GET));
  expect(client, "HTTP/1.1 200");
  assert_int_equal(ended, 1);
  eddy_stream_reset(client);
  return close_events(&web);
}

TASK_TEST(a_stop_ends_the_stream_after_what_was_broadcast) {
  site web;
  open_events(&web, eddy_events_relay, 0);
  eddy_stream *client = past_head(visit(&web, GET));
  say("bye", 3);
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  assert_string_equal(read_rest(client), "b|data: bye\n\n|0||");
  return close_events(&web);
}

static eddy_http_request *flooding;

static int flood(eddy_http_request *request, void *data) {
  EDDY_TRY(eddy_events_begin(request, &(eddy_events_options){.heartbeat = EDDY_US(200)}));
  flooding = request;
  for (;;)
    EDDY_TRY(eddy_events_send(request, &(eddy_server_event){.data = {large, sizeof large}}));
}

TASK_TEST(neither_a_stop_nor_a_heartbeat_tears_an_event) {
  site web;
  open_events(&web, flood, 0);
  eddy_stream *client = past_head(visit(&web, GET_PLAIN));
  expect_large(client);
  assert_int_equal(eddy_events_send(flooding, &(eddy_server_event){TEXT("a")}), -EBUSY);
  eddy_http_server_stop(web.server, EDDY_FOREVER);
  const char *next;
  ssize_t size;
  while ((size = eddy_peek(client, 1, &next)) > 0)
    *next == ':' ? expect(client, ":\n\n") : expect_large(client);
  assert_int_equal(size, 0);
  assert_ok(eddy_close(client));
  return close_events(&web);
}

static int send_in_haste(eddy_http_request *request) {
  static char lines[8 << 20]; /* as an event, far more than the kernel takes */
  memset(lines, '\n', sizeof lines);
  EDDY_SCOPE(scope, .timeout = EDDY_MS(20));
  return eddy_events_send(request, &(eddy_server_event){.data = {lines, sizeof lines}});
}

static int tear(eddy_http_request *request, void *data) {
  EDDY_TRY(eddy_events_begin(request, NULL));
  assert_int_equal(send_in_haste(request), -ETIMEDOUT);
  assert_int_equal(eddy_events_send(request, &(eddy_server_event){TEXT("a")}), -ECONNABORTED);
  return eddy_sleep(EDDY_SECONDS(10000));
}

VIRTUAL_TEST(nothing_follows_half_an_event) {
  eddy_id busy = eddy_watch_idle(stay_busy, NULL);
  site web;
  open_events(&web, tear, 0);
  eddy_stream *client = past_head(visit(&web, GET));
  while (ended == 0) {
    assert_ok(eddy_yield());
    assert_ok(eddy_clock_advance(EDDY_SECONDS(10001)));
  }
  eddy_stream_reset(client);
  eddy_cancel(busy);
  close_site(&web);
  eddy_broadcast_free(news);
  return 0;
}

TASK_TEST(a_stalled_client_is_dropped_and_a_healthy_one_is_not) {
  site web;
  open_events(&web, eddy_events_relay, 1000);
  eddy_stream *stalled = past_head(visit(&web, GET_PLAIN));
  eddy_stream *healthy = past_head(visit(&web, GET_PLAIN));
  for (int sent = 0; ended == 0; sent++) {
    assert_true(sent < 100);
    say(large, sizeof large);
    assert_ok(eddy_sleep(0));
    say("small", 5);
    expect_large(healthy);
    expect(healthy, "data: small\n\n");
  }
  eddy_broadcast_free(EDDY_MOVE(news));
  assert_string_equal(read_rest(healthy), "");
  eddy_stream_reset(stalled);
  return close_events(&web);
}

static int greet_and_relay(eddy_http_request *request, void *broadcast) {
  EDDY_TRY(eddy_events_begin(request, NULL));
  EDDY_TRY(eddy_events_send(request, &(eddy_server_event){TEXT("hello")}));
  return eddy_events_relay(request, broadcast);
}

TASK_TEST(a_relay_follows_a_handlers_own_events) {
  site web;
  open_events(&web, greet_and_relay, 0);
  eddy_stream *client = past_head(visit(&web, GET_PLAIN));
  assert_ok(eddy_broadcast_send(news, (eddy_message){"\xff\n", 2, .binary = true}));
  for (int i = 0; i < 20000; i++)
    say("burst", 5);
  expect(client, "data: hello\n\nevent: binary\ndata: /wo=\n\n");
  for (int i = 0; i < 20000; i++)
    expect(client, "data: burst\n\n");
  eddy_stream_reset(client);
  return close_events(&web);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(events_are_encoded_or_refused),
      cmocka_unit_test(heartbeats_last_as_long_as_the_request),
      cmocka_unit_test(a_client_that_leaves_cancels_its_handler),
      cmocka_unit_test(head_ends_at_once_and_keeps_the_connection),
      cmocka_unit_test(a_stop_ends_the_stream_after_what_was_broadcast),
      cmocka_unit_test(neither_a_stop_nor_a_heartbeat_tears_an_event),
      cmocka_unit_test(nothing_follows_half_an_event),
      cmocka_unit_test(a_stalled_client_is_dropped_and_a_healthy_one_is_not),
      cmocka_unit_test(a_relay_follows_a_handlers_own_events),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
