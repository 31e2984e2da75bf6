/* What a WebSocket server makes of handshakes and frames, good and bad. */
#include "websocket_peer.h"

static const struct {
  const char *request, *status, *also;
} handshakes[] = {
#define TO(host, origin)                                                                           \
  "GET / HTTP/1.1\r\nHost: " host "\r\nOrigin: " origin "\r\n" UPGRADE VERSION KEY
    {HANDSHAKE, "101", "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"},
    {"GET / HTTP/1.1\r\nHost: a\r\nconnection: keep-alive, upgrade\r\nupgrade: "
     "WebSocket\r\n" VERSION KEY,
     "101", NULL},
    {HANDSHAKE "Sec-WebSocket-Protocol: v0, v1\r\nSec-WebSocket-Protocol: v2\r\n", "101",
     "Protocol: v2\r\n"},
    {HANDSHAKE "Sec-WebSocket-Protocol: v22,V2 , v1 \r\n", "101", "Protocol: v1\r\n"},
    {"GET / HTTP/1.1\r\nHost: a\r\n", "426", "Upgrade: websocket\r\n"},
    {"GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\n" VERSION KEY, "426", NULL},
    {"GET / HTTP/1.1\r\nHost: a\r\nUpgrade: other\r\nConnection: Upgrade\r\n" VERSION KEY, "426",
     NULL},
    {"GET / HTTP/1.1\r\nHost: a\r\nSec-WebSocket-Version: 8\r\n" UPGRADE KEY, "426", VERSION},
    {"GET / HTTP/1.1\r\nHost: a\r\n" UPGRADE VERSION, "400", NULL},
    {"GET / HTTP/1.1\r\nHost: a\r\nSec-WebSocket-Key: c2hvcnQ=\r\n" UPGRADE VERSION, "400", NULL},
    {"GET / HTTP/1.0\r\n" UPGRADE VERSION KEY, "400", NULL},
    {"POST / HTTP/1.1\r\nHost: a\r\n" UPGRADE VERSION KEY, "400", NULL},
    {TO("a:81", "http://a:81"), "101", NULL},
    {TO("A", "https://a"), "101", NULL},
    {TO("a:443", "https://a"), "101", NULL},
    {TO("[::1]:81", "http://[::1]:81"), "101", NULL},
    {TO("a", "https://friend"), "101", NULL},
    {TO("a", "http://friend"), "403", NULL},
    {TO("a", "https://friend.b"), "403", NULL},
    {TO("a:81", "http://a:82"), "403", NULL},
    {TO("a:81", "http://a"), "403", NULL},
    {TO("a:443", "http://a"), "403", NULL},
    {TO("a", "http://a.b"), "403", NULL},
    {TO("a", "ftp://a"), "403", NULL},
    {TO("a", "null"), "403", NULL},
    {TO("a", ""), "403", NULL},
};

TASK_TEST(handshakes_are_answered_and_no_refusal_is_a_failure) {
  site web;
  open_site(&web, (eddy_http_options){0}, echo);
  settings.protocols = "v2, v1";
  settings.origins = "https://other, https://friend";
  for (size_t i = 0; i < COUNT(handshakes); i++) {
    eddy_stream *client = visit(&web, handshakes[i].request);
    put(client, BYTES("\r\n"));
    const char *head = read_head(client);
    if (strncmp(head + 9, handshakes[i].status, 3) != 0 ||
        !strstr(head, handshakes[i].also ?: "") ||
        (!handshakes[i].also && strstr(head, "Protocol:")))
      fail_msg("%s\ngot\n%s", handshakes[i].request, head);
    eddy_stream_release(client);
  }
  end_site(&web);
  return 0;
}

#define CASE(input, answer)                                                                        \
  { input, sizeof(input) - 1, answer }

static const struct {
  const char *input;
  size_t size;
  const char *answer;
} conversations[] = {
    CASE("\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58" CLOSE_1000, "text:Hello close:1000"),
    CASE("\x81\x80" M "\x82\x81" M "\xff" CLOSE_1000, "text: binary:\xff close:1000"),
    CASE("\x01\x81" M "x\x89\x81" M "p\x00\x80" M "\x8a\x80" M "\x80\x81" M "y" CLOSE_1000,
         "pong:p text:xy close:1000"),
    CASE("\x01\x81" M "\xf0\x00\x82" M "\x9f\x98\x80\x81" M "\x80" CLOSE_1000,
         "text:\xf0\x9f\x98\x80 close:1000"),
    CASE("\x01\x85" M "right\x80\x85" M "ishly" CLOSE_1000, "text:rightishly close:1000"),
    CASE("\x01\x81" M "x" CLOSE_1000, "close:1000"),
    CASE(CLOSE_1000 "\x81\x81" M "x\x89\x80" M, "close:1000"),
    CASE("\x88\x80" M, "close:"),
    CASE("\x88\x84" M "\x13\x87no", "close:4999"),

    CASE("\x81\x01x", "close:1002"),
    CASE("\xc1\x80" M, "close:1002"),
    CASE("\xa1\x80" M, "close:1002"),
    CASE("\x99\x80" M, "close:1002"),
    CASE("\x83\x80" M, "close:1002"),
    CASE("\x8b\x80" M, "close:1002"),
    CASE("\x80\x80" M, "close:1002"),
    CASE("\x01\x80" M "\x81\x80" M, "close:1002"),
    CASE("\x09\x80" M, "close:1002"),
    CASE("\x89\xfe\x00\x7e" M, "close:1002"),
    CASE("\x82\xfe\x00\x01" M "x", "close:1002"),
    CASE("\x82\xff\0\0\0\0\0\0\xff\xff" M, "close:1002"),
    CASE("\x82\xff\x80\0\0\0\0\0\0\0" M, "close:1002"),
    CASE("\x88\x81" M "\x03", "close:1002"),
    CASE("\x88\x82" M "\x03\xe7", "close:1002"),
    CASE("\x88\x82" M "\x03\xec", "close:1002"),
    CASE("\x88\x82" M "\x03\xed", "close:1002"),
    CASE("\x88\x82" M "\x03\xee", "close:1002"),
    CASE("\x88\x82" M "\x03\xf7", "close:1002"),
    CASE("\x88\x82" M "\x0b\xb7", "close:1002"),
    CASE("\x88\x82" M "\x13\x88", "close:1002"),
    CASE("\x81\x81" M "x\x83\x80" M "\x81\x81" M "y", "text:x close:1002"),

    CASE("\x81\x81" M "\xff", "close:1007"),
    CASE("\x81\x82" M "\xc0\x80", "close:1007"),
    CASE("\x81\x83" M "\xed\xa0\x80", "close:1007"),
    CASE("\x81\x84" M "\xf4\x90\x80\x80", "close:1007"),
    CASE("\x01\x81" M "\xe2\x80\x81" M "\x82", "close:1007"),
    CASE("\x01\x82" M "x\xff", "close:1007"), /* before the message has ended */
    CASE("\x88\x83" M "\x03\xe8\xff", "close:1007"),

    /* The limit is 10, and no payload is needed to pass it. */
    CASE("\x82\x8b" M, "close:1009"),
    CASE("\x82\xff\x7f\xff\xff\xff\xff\xff\xff\xff" M, "close:1009"),
    CASE("\x02\x86" M "sixsix\x80\x85" M, "close:1009"),
};

static void converse(const site *web, size_t index, bool bytewise) {
  eddy_stream *client = join(web);
  eddy_bytes input = {conversations[index].input, conversations[index].size};
  for (size_t done = 0, step = bytewise ? 1 : input.size; done < input.size; done += step) {
    put(client, (eddy_bytes){input.data + done, step});
    if (eddy_flush(client) < 0)
      break;
  }
  char answer[256], *end = answer;
  while (eddy_peek(client, 1, NULL) > 0)
    end = stpcpy(stpcpy(end, " "), describe(read_frame(client)));
  if (end == answer || strcmp(answer + 1, conversations[index].answer) != 0)
    fail_msg("conversation %zu got \"%.*s\"", index, (int)(end - answer), answer);
  expect_end(client);
}

TASK_TEST(frames_get_the_answers_that_the_rfc_names) {
  site web;
  open_site(&web, (eddy_http_options){0}, echo);
  settings.max_message_size = 10;
  for (size_t i = 0; i < COUNT(conversations); i++) {
    converse(&web, i, false);
    converse(&web, i, true);
  }
  end_site(&web);
  return 0;
}

TASK_TEST(frames_may_come_with_the_handshake) {
  site web;
  open_site(&web, (eddy_http_options){0}, echo);
  eddy_stream *client = visit(&web, HANDSHAKE "\r\n\x81\x81\1\1\1\1y");
  read_head(client);
  expect_frame(client, "text:x");
  eddy_stream_release(client);
  end_site(&web);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(handshakes_are_answered_and_no_refusal_is_a_failure),
      cmocka_unit_test(frames_get_the_answers_that_the_rfc_names),
      cmocka_unit_test(frames_may_come_with_the_handshake),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
