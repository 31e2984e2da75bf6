/* Compressed bodies: whole, cut short and damaged, within framing that is right. */
#include "client.h"

#define TEXT "abc abc abc abc abc abc abc abc"
#define BYTES(literal) ((eddy_bytes){literal, sizeof(literal) - 1})
#define BARE "\x4b\x4c\x4a\x56\x48\xc4\x8d\x01"
#define WRAPPED "\x78\x9c" BARE "\xa1\x0f\x0a\x11"
#define GZIPPED "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03" BARE "\xaf\xff\x4e\x91\x1f\x00\x00\x00"
#define BROTLI "\x1b\x1e\x00\xf8\xa5\x41\xc2\xc4\xc6\x04\x19\x01\x40\x6d\x00"

typedef struct {
  eddy_listener *listener;
  const char *coding;
  eddy_bytes body;
} script;

/* A chunk for each byte, so that the decoder meets every cut. */
static int play(void *data) {
  script self = *(script *)data;
  eddy_stream *peer;
  char line[256];
  assert_ok(eddy_accept(self.listener, &peer));
  eddy_listener_close(self.listener);
  while (eddy_read_line(peer, line, sizeof line) > 2)
    continue;
  int size =
      sprintf(line, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: %s\r\n\r\n",
              self.coding);
  eddy_write(peer, line, size);
  for (size_t i = 0; i < self.body.size; i++) {
    eddy_write(peer, line, sprintf(line, "1\r\n%c\r\n", self.body.data[i]));
    eddy_sleep(EDDY_US(20));
  }
  eddy_write(peer, "0\r\n\r\n", strlen("0\r\n\r\n"));
  eddy_stream_release(peer);
  return 0;
}

static url_text serving(const char *coding, eddy_bytes body) {
  script self = {NULL, coding, body};
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &self.listener));
  url_text url = url_of("http", eddy_address_format(eddy_listener_address(self.listener)).text, "");
  assert_ok(eddy_task_start(NULL, play, &self, &(eddy_task_options){.eager = true}, NULL));
  return url;
}

TASK_TEST(a_body_that_stops_early_is_an_error) {
  const script samples[] = {{NULL, "gzip", BYTES(GZIPPED)},
                            {NULL, "deflate", BYTES(WRAPPED)},
                            {NULL, "Deflate", BYTES(BARE)},
                            {NULL, "identity, br", BYTES(BROTLI)}};
  for (const script *each = samples; each < samples + COUNT(samples); each++) {
    assert_fetches("200 " TEXT, serving(each->coding, each->body));
    assert_fetches("200 ", serving(each->coding, BYTES("")));
    for (size_t size = 1; size < each->body.size; size++)
      assert_fetches("ECONNRESET", serving(each->coding, (eddy_bytes){each->body.data, size}));
  }
  return 0;
}

TASK_TEST(gzip_may_have_several_members_and_padding) {
  assert_fetches("200 " TEXT TEXT, serving("x-gzip", BYTES(GZIPPED GZIPPED "\0\0\x1f")));
  assert_fetches("ECONNRESET", serving("gzip", BYTES(GZIPPED "\x1f\x8b")));
  return 0;
}

TASK_TEST(damage_is_an_error) {
  char damaged[] = GZIPPED;
  damaged[sizeof damaged - sizeof "sum+size"] ^= 1;
  assert_fetches("EPROTO", serving("gzip", (eddy_bytes){damaged, sizeof damaged - 1}));
  assert_fetches("EPROTO", serving("br", BYTES("\x11 is not brotli")));
  assert_fetches("EPROTO", serving("gzip\r\nContent-Encoding: br", BYTES(BROTLI)));
  return 0;
}

TASK_TEST(an_unknown_coding_leaves_the_body_as_it_came) {
  assert_fetches("200 plain", serving("utf-8", BYTES("plain")));
  assert_fetches("200 plain", serving("gzip", BYTES("plain")), .keep_encoding = true);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_body_that_stops_early_is_an_error),
      cmocka_unit_test(gzip_may_have_several_members_and_padding),
      cmocka_unit_test(damage_is_an_error),
      cmocka_unit_test(an_unknown_coding_leaves_the_body_as_it_came),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
