#include "support.h"

#include <eddy/http_codec.h>
#include <stdlib.h>
#include <string.h>

#define GET "GET / HTTP/1.1\r\nHost: a\r\n"
#define POST "POST / HTTP/1.1\r\nHost: a\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"

static void print_fields(FILE *out, eddy_http_fields fields) {
  for (size_t i = 0; i < fields.count; i++)
    fprintf(out, " %s=%s", fields.items[i].name, fields.items[i].value);
}

static void print_event(FILE *out, const eddy_http_parser *parser, eddy_http_event event) {
  const eddy_http_message *message = eddy_http_parser_message(parser);
  if (event.kind == EDDY_HTTP_HEAD) {
    if (message->method)
      fprintf(out, "<%s %s", message->method, message->target);
    else
      fprintf(out, "<%d %s", message->status, message->reason);
    print_fields(out, message->headers);
    fprintf(out, " #%ld%s%s%s|", (long)message->length, message->keep_alive ? "" : " last",
            message->upgrade ? " upgrade" : "", message->expects_continue ? " waits" : "");
  } else if (event.kind == EDDY_HTTP_BODY) {
    fwrite(event.body.data, 1, event.body.size, out);
  } else if (event.kind == EDDY_HTTP_END) {
    print_fields(out, message->trailers);
    fputc('>', out);
  }
}

/* Each piece is a heap block of its own, so that ASan sees any pointer that is kept. */
static bool feed(FILE *out, eddy_http_parser *parser, const char *bytes, size_t size) {
  char *piece = memcpy(malloc(size), bytes, size);
  eddy_http_event event;
  ssize_t used;
  size_t at = 0;
  while ((used = eddy_http_parse(parser, piece + at, size - at, &event)) >= 0 && event.kind) {
    print_event(out, parser, event);
    at += used;
  }
  free(piece);
  assert_true(used < 0 || at + used == size);
  return used >= 0;
}

/* Returns the events as text, for the caller to free. With a `method`, it parses responses. */
static char *transcribe(const char *method, const char *input, size_t step) {
  char *transcript;
  size_t transcript_size, size = strlen(input);
  FILE *out = open_memstream(&transcript, &transcript_size);
  eddy_http_parser *parser;
  assert_ok(eddy_http_parser_new(&(eddy_http_parser_options){.responses = method}, &parser));
  eddy_http_parser_set_method(parser, method ?: "");
  bool good = true;
  for (size_t at = 0; good && at < size; at += step)
    good = feed(out, parser, input + at, size - at < step ? size - at : step);
  eddy_http_event event;
  int result = eddy_http_parse_end(parser, &event);
  print_event(out, parser, event);
  if (result < 0)
    fprintf(out, "!%s", eddy_code_name(result));
  eddy_error_release(eddy_error_swap(NULL));
  eddy_http_parser_free(parser);
  fclose(out);
  return transcript;
}

static const size_t steps[] = {1, 2, 3, 7, 1 << 20};

static const struct {
  const char *method, *input, *transcript;
} samples[] = {
    {NULL, GET "X-a:  b c \t\r\nx-A:\r\nX-B: \r\n\r\n\r\n" GET "\r\n",
     "<GET / Host=a X-a=b c x-A= X-B= #0|><GET / Host=a #0|>"},
    {NULL, POST "Content-Length: 4\r\nExpect: 100-Continue\r\n\r\n\n\r \r",
     "<POST / Host=a Content-Length=4 Expect=100-Continue #4 waits|\n\r \r>"},
    {NULL, CHUNKED "2;x=y\r\n a\r\nA\r\n012345678\r\r\n0\r\nSum: 1\r\n\r\n" GET "\r\n",
     "<POST / Host=a Transfer-Encoding=chunked #-1| a012345678\r Sum=1><GET / Host=a #0|>"},
    {NULL, "\r\nGET /\xc3\xa9?\xff=\x80 HTTP/1.1\r\nHost: a\r\nX: \xc3\xa9\r\n\r\n" GET "\r\n",
     "<GET /\xc3\xa9?\xff=\x80 Host=a X=\xc3\xa9 #0|><GET / Host=a #0|>"},
    {NULL, "GET / \xc3HTTP/1.0\r\n\r\n", "!EPROTO"},
    {NULL, "G\xc3T / HTTP/1.0\r\n\r\n", "!EPROTO"},
    {NULL, "GET /a?b HTTP/1.0\r\n\r\nGET", "<GET /a?b #0 last|>!EPROTO"},
    {NULL, GET "Connection: Upgrade\r\nUpgrade: x\r\n\r\n" GET "\r\n",
     "<GET / Host=a Connection=Upgrade Upgrade=x #0 upgrade|><GET / Host=a #0|>"},
    {NULL, POST "Transfer-Encoding: chunked\t\r\nConnection: close\t\r\n\r\n1\r\na\r\n0\r\n\r\n",
     "<POST / Host=a Transfer-Encoding=chunked Connection=close #-1 last|a>"},
    {NULL, GET "Connection: Upgrade\t,x\r\nUpgrade: x\r\n\r\n",
     "<GET / Host=a Connection=Upgrade\t,x Upgrade=x #0 upgrade|>"},
    {NULL, "GET / HTTP/1.0\r\nConnection: keep-alive\t\r\n\r\n",
     "<GET / Connection=keep-alive #0|>"},
    {NULL, POST "Content-Length: 4\r\n\r\nab", "<POST / Host=a Content-Length=4 #4|ab!ECONNRESET"},
    {"GET", "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200\r\nA: b\r\n\r\nrest",
     "<100 Continue #0|><200  A=b #-1 last|rest>"},
    {"GET", "HTTP/1.1 304 \r\nContent-Length: 9\r\n\r\nHTTP/1.1 204 No\r\n\r\n",
     "<304  Content-Length=9 #0|><204 No #0|>"},
    {"HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "<200 OK Content-Length=9 #0|>"},
    {"CONNECT", "HTTP/1.1 200 OK\r\n\r\n", "<200 OK #0 upgrade|>"},
    {"GET", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n",
     "<200 OK Transfer-Encoding=chunked #-1|a!ECONNRESET"},
    {"GET", "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
     "!EPROTO"},
};

static void messages_parse_however_they_are_cut(void **state) {
  for (size_t i = 0; i < COUNT(samples); i++)
    for (size_t j = 0; j < COUNT(steps); j++) {
      char *transcript = transcribe(samples[i].method, samples[i].input, steps[j]);
      assert_string_equal(transcript, samples[i].transcript);
      free(transcript);
    }
}

static void assert_refused(const char *input, const char *ending) {
  for (size_t j = 0; j < COUNT(steps); j++) {
    char *transcript = transcribe(NULL, input, steps[j]);
    if (strchr(transcript, '>') || !strstr(transcript, ending))
      fail_msg("%.200s gave %.200s", input, transcript);
    free(transcript);
  }
}

static void ambiguous_requests_are_refused(void **state) {
  static const char *const requests[] = {
      POST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
      POST "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n",
      POST "Transfer-Encoding:\r\nContent-Length: 1\r\n\r\na",
      POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\na",
      POST "Content-Length: 1, 1\r\n\r\na",
      POST "Content-Length: +1\r\n\r\na",
      POST "Content-Length:\r\n\r\n",
      POST "Content-Length: 9223372036854775808\r\n\r\n",
      POST "Content-Length : 1\r\n\r\na",
      POST "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
      POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: identity\r\n\r\n0\r\n\r\n",
      "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
      "CONNECT a:1 HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\na",
      "CONNECT a:1 HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\t\r\n\r\n0\r\n\r\n",
      GET "A: b\rC: d\r\n\r\n",
      GET "A:\rC: d\r\n\r\n",
      GET "A: b\nC: d\r\n\r\n",
      GET "A: b\r\n c\r\n\r\n",
      GET "A b: c\r\n\r\n",
      GET ": c\r\n\r\n",
      GET "\rX" GET "\r\n",
      GET "\n",
      GET "Host: b\r\n\r\n",
      "GET / HTTP/1.1\r\nHost: a b\r\n\r\n",
      "GET / HTTP/1.1\r\nHost: a@b/c\r\n\r\n",
      "GET / HTTP/1.1\nHost: a\r\n\r\n",
      "GET / HTTP/1.1\r\n\r\n",
      "GET / HTTP/2.0\r\nHost: a\r\n\r\n",
      "GET /\r\n\r\n",
      "GET / RTSP/1.0\r\nHost: a\r\n\r\n",
      "DESCRIBE /TT RTSP/1.0\r\n\r\n",
      "SOURCE / ICE/1.0\r\n\r\n",
      CHUNKED "zz\r\na\r\n0\r\n\r\n",
      CHUNKED "-1\r\na\r\n0\r\n\r\n",
      CHUNKED "0x1\r\na\r\n0\r\n\r\n",
      CHUNKED "10000000000000001\r\na\r\n0\r\n\r\n",
      CHUNKED "1\na\r\n0\r\n\r\n",
      CHUNKED "1;x=\"\n\"\r\na\r\n0\r\n\r\n",
      CHUNKED "1\r\nabc0\r\n\r\n",
      CHUNKED "0\r\n\rX",
  };
  for (size_t i = 0; i < COUNT(requests); i++)
    assert_refused(requests[i], "!EPROTO");
}

static void nothing_but_a_body_passes_the_size_limit(void **state) {
  static const char *const beginnings[] = {"GET /", GET "A: ", CHUNKED "1;",
                                           CHUNKED "0\r\nA: ", CHUNKED};
  static char input[17000];
  for (size_t i = 0; i < COUNT(beginnings); i++) {
    memset(input, '0', sizeof input - 1);
    memcpy(input, beginnings[i], strlen(beginnings[i]));
    assert_refused(input, "!EMSGSIZE");
  }
  int padding = 16 * 1024 - (int)strlen(GET "A: \r\n\r\n");
  snprintf(input, sizeof input, GET "A: %0*d\r\n\r\n", padding + 1, 0);
  assert_refused(input, "!EMSGSIZE");
  snprintf(input, sizeof input, GET "A: %0*d\r\n\r\n", padding, 0);
  char *transcript = transcribe(NULL, input, 1000);
  assert_non_null(strstr(transcript, "#0|>"));
  free(transcript);
}

/* Which failure comes first may depend on the cut, but what is accepted before it may not. */
static void damaged_messages_give_the_same_events_however_they_are_cut(void **state) {
  static const char troubles[] = "\r\n \t:;,0f\x80\x01";
  uint64_t seed = 7;
  for (int round = 0; round < 20000; round++) {
    size_t sample = random_below(&seed, COUNT(samples));
    char *input = strdup(samples[sample].input);
    for (uint32_t count = 1 + random_below(&seed, 2); count > 0; count--)
      input[random_below(&seed, strlen(input))] = troubles[random_below(&seed, strlen(troubles))];
    char *whole = transcribe(samples[sample].method, input, 1 << 20);
    char *cut = transcribe(samples[sample].method, input, 1 + random_below(&seed, 9));
    *strchrnul(whole, '!') = *strchrnul(cut, '!') = '\0';
    assert_string_equal(whole, cut);
    free(input);
    free(whole);
    free(cut);
  }
}

static void fields_that_could_split_a_message_are_refused(void **state) {
  assert_ok(eddy_http_check_field("X-Name", "caf\xc3\xa9\tok"));
  const char *bad[][2] = {{"A", "b\r"}, {"A", "b\nC: d"}, {"A:", "b"}, {"", "b"}, {"A\r\n", ""}};
  for (size_t i = 0; i < COUNT(bad); i++)
    assert_int_equal(eddy_http_check_field(bad[i][0], bad[i][1]), -EINVAL);
  eddy_error_release(eddy_error_swap(NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(messages_parse_however_they_are_cut),
      cmocka_unit_test(ambiguous_requests_are_refused),
      cmocka_unit_test(nothing_but_a_body_passes_the_size_limit),
      cmocka_unit_test(damaged_messages_give_the_same_events_however_they_are_cut),
      cmocka_unit_test(fields_that_could_split_a_message_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
