/* The client with bad arguments, and against servers that misbehave. */
#include "client.h"

#include <fcntl.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static char request[4096];

/* Answers one client with the text, or never if that is NULL. */
typedef struct {
  eddy_listener *listener;
  const char *text;
} script;

static int play(void *data) {
  script self = *(script *)data;
  eddy_stream *peer;
  assert_ok(eddy_accept(self.listener, &peer));
  eddy_listener_close(self.listener);
  for (char *end = request; eddy_read_line(peer, end, 1024) > 2;)
    end += strlen(end);
  if (self.text)
    eddy_write(peer, self.text, strlen(self.text));
  else
    eddy_peek(peer, 1, NULL);
  eddy_stream_release(peer);
  return 0;
}

static url_text answering(const char *text) {
  script self = {.text = text};
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &self.listener));
  url_text url = url_of("http", eddy_address_format(eddy_listener_address(self.listener)).text, "");
  assert_ok(eddy_task_start(NULL, play, &self, &(eddy_task_options){.eager = true}, NULL));
  return url;
}

#define OK "HTTP/1.1 200 OK\r\n"

TASK_TEST(a_broken_response_is_an_error) {
  assert_fetches("200 whole", answering("HTTP/1.1 103 Hints\r\nA: b\r\n\r\n" OK "\r\nwhole"));
  assert_fetches("ECONNRESET", answering(""));
  assert_fetches("ECONNRESET", answering(OK "A: b\r\n"));
  assert_fetches("ECONNRESET", answering(OK "Content-Length: 5\r\n\r\npart"));
  assert_fetches("ECONNRESET", answering(OK "Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n"));
  assert_fetches("EPROTO", answering(OK "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab"));
  assert_fetches("EPROTO", answering(OK "Content-Encoding: gzip\r\n\r\nthis is not gzip"));
  assert_fetches("EPROTO", answering("HTTP/1.1 099 Low\r\n\r\n" OK "\r\n"));
  assert_fetches("EPROTO", answering("SSH-2.0\r\n"));
  static char huge[90000];
  snprintf(huge, sizeof huge, OK "A: %080000d\r\n\r\n", 0);
  assert_fetches("EMSGSIZE", answering(huge));
  return 0;
}

TASK_TEST(a_silent_server_times_out) {
  assert_fetches("ETIMEDOUT", answering(NULL), .stall_timeout = EDDY_SECONDS(1));
  url_text url = answering(NULL);
  EDDY_SCOPE(scope, .timeout = EDDY_MS(500));
  assert_fetches("ETIMEDOUT", url);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  return 0;
}

TASK_TEST(bad_requests_are_not_sent) {
  url_text url = answering(OK "\r\n");
  assert_fetches("EINVAL", url, .method = "GET / HTTP/1.1\r\nA:");
  assert_fetches("EINVAL", url, .headers = HEADERS({"A", "b\r\nC: d"}));
  assert_fetches("EINVAL", url, .headers = HEADERS({"content-length", "1"}));
  assert_fetches("EINVAL", url_of("http", url.text + strlen("http://"), "/a\r\nB: c"));
  assert_fetches("EPROTONOSUPPORT", url_of("ftp", url.text + strlen("http://"), "/"));
  assert_fetches("EPROTONOSUPPORT", url_of("file", "", CERTIFICATES "authority.crt"));
  assert_fetches("200 ", url_of("http", url.text + strlen("http://"), "/a b/\xc3\xa9#c"),
                 .headers = HEADERS({"Empty", ""}));
  assert_non_null(strcasestr(request, "GET /a%20b/%c3%a9 HTTP/1.1\r\n"));
  assert_non_null(strstr(request, "\r\nEmpty:\r\n"));
  assert_fetches("ECONNREFUSED", url);
  return 0;
}

TASK_TEST(only_the_option_names_a_proxy) {
  url_text proxy = answering(OK "\r\nproxy");
  setenv("http_proxy", proxy.text, true);
  url_text direct = answering(OK "\r\ndirect");
  assert_fetches("200 direct", direct);
  unsetenv("http_proxy");
  assert_fetches("200 proxy", direct, .proxy = proxy.text);
  return 0;
}

TASK_TEST(connections_close_on_exec) {
  eddy_response *response;
  assert_ok(eddy_fetch(answering(OK "Content-Length: 0\r\n\r\n").text, NULL, &response));
  int connections = 0;
  for (int fd = STDERR_FILENO + 1; fd < 256; fd++) {
    struct sockaddr address;
    if (getsockname(fd, &address, &(socklen_t){sizeof address}) == 0 &&
        address.sa_family == AF_INET) {
      assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
      connections++;
    }
  }
  assert_true(connections > 0);
  eddy_response_close(response);
  return 0;
}

/* The connection may be paused just as the response ends. */
TASK_TEST(a_body_that_waits_for_its_reader_arrives_whole) {
  static char text[200000];
  for (int size = 60000; size < 140000; size += 9000)
    for (int framing = 0; framing < 3; framing++) {
      if (framing == 0)
        sprintf(text, OK "Content-Length: %d\r\n\r\n%0*d", size, size, 1);
      else if (framing == 1)
        sprintf(text, OK "Transfer-Encoding: chunked\r\n\r\n%x\r\n%0*d\r\n0\r\n\r\n", size, size,
                1);
      else
        sprintf(text, OK "\r\n%0*d", size, 1);
      eddy_response *response;
      eddy_bytes body;
      assert_ok(eddy_fetch(answering(text).text, NULL, &response));
      assert_ok(eddy_sleep(EDDY_MS(5)));
      assert_ok(eddy_response_read(response, size, &body));
      assert_int_equal(body.size, size);
      assert_int_equal(body.data[size - 1], '1');
      eddy_response_close(response);
    }
  return 0;
}

static sem_t asked, may_answer;

/* Replaces the system's resolver, which these tests have no other use for. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai) {
  sem_post(&asked);
  sem_wait(&may_answer);
  return EAI_NONAME;
}

static int expect_cancellation(int error, eddy_value unused, void *data) {
  assert_int_equal(error, -ECANCELED);
  return sem_post(&may_answer);
}

TASK_TEST(cancelling_does_not_wait_for_a_stalled_lookup) {
  sem_init(&asked, false, 0);
  sem_init(&may_answer, false, 0);
  int threads = count_threads();
  eddy_id id = eddy_fetch_cb("http://stalled.test/", NULL, expect_cancellation, NULL);
  while (sem_trywait(&asked) < 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy_cancel(id));
  while (count_threads() > threads)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  sem_post(&may_answer);
  assert_fetches("ENXIO", url_of("http", "unknown.test", "/"));
  return 0;
}

TASK_TEST(harmless_headers_follow_a_redirect_to_another_origin) {
  char redirect[512];
  snprintf(redirect, sizeof redirect, "HTTP/1.1 302 Found\r\nLocation: %s\r\n\r\n",
           answering(OK "\r\n").text);
  assert_fetches("200 ", answering(redirect),
                 .headers = HEADERS({"Private-Token", "secret"}, {"range", "bytes=5-"}));
  assert_non_null(strstr(request, "\r\nrange: bytes=5-\r\n"));
  assert_null(strstr(request, "secret"));
  return 0;
}

/* Answers a connection's first request, and hangs up on its second. Notes each method. */
static int answer_once(eddy_stream *peer, void *data) {
  static const char answer[] = OK "Content-Length: 0\r\n\r\n";
  char line[256];
  for (int i = 0; i < 2 && eddy_read_line(peer, line, sizeof line) > 0; i++) {
    note(line[0] == 'G' ? "GET" : "POST");
    while (eddy_read_line(peer, line, sizeof line) > 2)
      continue;
    if (i == 0)
      EDDY_TRY(eddy_write(peer, answer, strlen(answer)));
  }
  return 0;
}

TASK_TEST(only_an_idempotent_request_is_sent_again) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  url_text url = url_of("http", eddy_address_format(eddy_listener_address(listener)).text, "");
  assert_ok(eddy_serve_on_cb(listener, answer_once, NULL, NULL, NULL, NULL));
  assert_fetches("200 ", url);
  assert_fetches("200 ", url);
  assert_notes("GET GET GET");
  assert_fetches("ECONNRESET", url, .method = "POST");
  assert_notes("POST");
  assert_fetches("200 ", url, .method = "POST");
  eddy_listener_close(listener);
  assert_fetches("ECONNRESET", url, .method = "POST");
  assert_notes("POST POST");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_broken_response_is_an_error),
      cmocka_unit_test(a_silent_server_times_out),
      cmocka_unit_test(bad_requests_are_not_sent),
      cmocka_unit_test(only_the_option_names_a_proxy),
      cmocka_unit_test(connections_close_on_exec),
      cmocka_unit_test(a_body_that_waits_for_its_reader_arrives_whole),
      cmocka_unit_test(cancelling_does_not_wait_for_a_stalled_lookup),
      cmocka_unit_test(harmless_headers_follow_a_redirect_to_another_origin),
      cmocka_unit_test(only_an_idempotent_request_is_sent_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
