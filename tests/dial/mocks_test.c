/* Dialing, with a mock resolver, and mock proxies that say what real ones would not. */
#include "dialing.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdatomic.h>
#include <unistd.h>

#define BYTES(literal) ((eddy_bytes){literal, sizeof(literal) - 1})
#define DIRECT ((text){""})

static atomic_int lookups;

/* Replaces the system's resolver. Only two.test exists, and nothing listens at its first address.
 */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai) {
  static struct sockaddr_in addresses[2];
  static struct addrinfo list[2];
  lookups++;
  if (strcmp(name, "two.test") != 0)
    return EAI_NONAME;
  for (int i = 0; i < 2; i++) {
    addresses[i] = (struct sockaddr_in){AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1 - i)};
    list[i] = (struct addrinfo){.ai_family = AF_INET,
                                .ai_addrlen = sizeof *addresses,
                                .ai_addr = (struct sockaddr *)&addresses[i],
                                .ai_next = i ? NULL : &list[1]};
  }
  *pai = list;
  return 0;
}

void freeaddrinfo(struct addrinfo *ai) {}

static text burst_url;

static int expect_dial(void *expected) {
  EDDY_AUTO eddy_stream *stream = NULL;
  assert_int_equal(dial(burst_url, DIRECT, &stream), *(int *)expected);
  return 0;
}

/* Returns how many lookups that took. */
static int dial_in_a_burst(text url, int expected) {
  burst_url = url;
  lookups = 0;
  EDDY_SCOPE(scope);
  for (int i = 0; i < 10; i++)
    assert_ok(
        eddy_task_start(scope, expect_dial, &expected, &(eddy_task_options){.eager = true}, NULL));
  assert_ok(eddy_scope_join(scope));
  return lookups;
}

TASK_TEST(connections_share_a_lookup_and_fall_back_between_its_addresses) {
  eddy_listener *listener;
  unsigned port = listen_here(&listener);
  assert_int_equal(dial_in_a_burst(format("http://two.test:%u", port), 0), 1);
  assert_int_equal(dial_in_a_burst(format("http://two.test:%u", port), 0), 0);
  assert_int_equal(dial_in_a_burst(format("http://app.localhost:%u", port), 0), 0);
  for (int i = 0; i < 2; i++)
    assert_int_equal(dial_in_a_burst(format("http://unknown.test"), -ENXIO), 1);

  eddy_listener_close(listener);
  eddy_stream *stream;
  lookups = 0;
  for (int i = 0; i < 2; i++)
    assert_int_equal(dial(format("http://two.test:%u", port), DIRECT, &stream), -ECONNREFUSED);
  assert_int_equal(lookups, 1);
  assert_int_equal(dial(format("http://a"), format("unknown.test"), &stream), -ENXIO);
  return 0;
}

TASK_TEST(a_zone_names_an_interface) {
  EDDY_AUTO eddy_listener *listener = NULL;
  EDDY_AUTO eddy_stream *stream = NULL;
  if (eddy_listen("[::1]:0", NULL, &listener) < 0)
    return skip_later("no IPv6");
  unsigned port = eddy_listener_address(listener)->port;
  assert_int_equal(dial(format("http://[::1%%25none0]:%u", port), DIRECT, &stream), -EINVAL);
  return dial(format("http://[::1%%25lo]:%u", port), DIRECT, &stream);
}

static struct {
  eddy_listener *listener;
  eddy_bytes answers;
  char heard[1024];
  size_t heard_size;
} mock;

static int be_proxy(void *unused) {
  EDDY_AUTO eddy_stream *client = NULL;
  EDDY_TRY(eddy_accept(mock.listener, &client));
  eddy_write(client, mock.answers.data, mock.answers.size);
  eddy_shutdown(client);
  mock.heard_size = 0;
  for (ssize_t size; (size = eddy_read(client, mock.heard + mock.heard_size, 512)) > 0;)
    mock.heard_size += size;
  return 0;
}

/* If it succeeds, the answers must end with the host's "hello". */
static int through(text proxy, const char *url, eddy_bytes answers) {
  mock.answers = answers;
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, be_proxy, NULL));
  eddy_stream *stream;
  int status = dial(format("%s", url), proxy, &stream);
  if (status == 0) {
    char greeting[16];
    assert_int_equal(eddy_read_line(stream, greeting, sizeof greeting), 5);
    assert_string_equal(greeting, "hello");
    assert_ok(eddy_close(stream));
  }
  assert_ok(eddy_scope_join(scope));
  return status;
}

static void assert_heard(eddy_bytes expected) {
  assert_int_equal(mock.heard_size, expected.size);
  assert_memory_equal(mock.heard, expected.data, expected.size);
}

#define OK "HTTP/1.1 200 OK\r\n"
#define GRANTED "\5\0\0\1\0\0\0\0\0\0hello"
#define GRANTED4 "\0\x5a\0\0\0\0\0\0hello"

TASK_TEST(each_kind_of_proxy_is_asked_in_its_own_way) {
  unsigned port = listen_here(&mock.listener);
  assert_ok(through(format("a%%40:b@localhost:%u", port), "http://u:p@[fe80::1%lo]/",
                    BYTES(OK "\r\nhello")));
  assert_heard(BYTES("CONNECT [fe80::1]:80 HTTP/1.1\r\nHost: [fe80::1]:80\r\nUser-Agent: eddy\r\n"
                     "Proxy-Authorization: Basic YUA6Yg==\r\n\r\n"));
  assert_ok(through(format("socks5h://u:pw@localhost:%u", port), "http://x.test",
                    BYTES("\5\2\1\0" GRANTED)));
  assert_heard(BYTES("\5\2\0\2\1\1u\2pw\5\1\0\3\6x.test\0\x50"));
  assert_ok(through(format("socks5h://localhost:%u", port), "http://[::1]", BYTES("\5\0" GRANTED)));
  assert_heard(BYTES("\5\1\0\5\1\0\4\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\x50"));
  assert_ok(
      through(format("socks5://localhost:%u", port), "http://two.test", BYTES("\5\0" GRANTED)));
  assert_heard(BYTES("\5\1\0\5\1\0\1\x7f\0\0\2\0\x50"));
  assert_ok(through(format("socks4://u@localhost:%u", port), "http://localhost", BYTES(GRANTED4)));
  assert_heard(BYTES("\4\1\0\x50\x7f\0\0\1u\0"));
  assert_ok(through(format("socks4a://localhost:%u", port), "http://x.test", BYTES(GRANTED4)));
  assert_heard(BYTES("\4\1\0\x50\0\0\0\1\0x.test\0"));
  assert_int_equal(through(format("socks5h://%0256d@localhost:%u", 0, port), "http://x", BYTES("")),
                   -EINVAL);
  eddy_listener_close(mock.listener);

  text path = format("/tmp/eddy-socks-%d", getpid());
  assert_ok(eddy_listen(format("unix:%s", path.text).text, NULL, &mock.listener));
  assert_ok(through(format("socks5h://localhost%s", path.text), "http://x", BYTES("\5\0" GRANTED)));
  eddy_listener_close(mock.listener);
  return 0;
}

TASK_TEST(a_proxys_answer_gives_the_error) {
  static char endless[70000];
  for (char *end = endless; end < endless + sizeof endless - 32;)
    end = stpcpy(end, "HTTP/1.1 100 Continue\r\n\r\n");
  const struct {
    const char *scheme;
    eddy_bytes answers;
    int result;
  } cases[] = {
      {"http", BYTES("HTTP/1.1 100 Wait\r\n\r\nHTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\nhello"),
       0},
      {"http", BYTES(OK "Transfer-Encoding: chunked\r\n\r\nhello"), 0},
      {"http", BYTES("HTTP/1.1 407 Who\r\nContent-Length: 9\r\n\r\n"), -EACCES},
      {"http", BYTES("HTTP/1.1 502 No\r\n\r\n"), -ECONNREFUSED},
      {"http", BYTES("HTTP/1.1 504 Late\r\n\r\n"), -ETIMEDOUT},
      {"http", BYTES("HTTP/1.1 302 Go\r\nLocation: /\r\n\r\n"), -EPROTO},
      {"http", BYTES("SSH-2.0\r\n"), -EPROTO},
      {"http", BYTES(OK), -ECONNRESET},
      {"http", {endless, strlen(endless)}, -EMSGSIZE},
      {"socks5h", BYTES("\5\0\5\0\0\3\1p\0\0hello"), 0},
      {"socks5h", BYTES("\5\0\5\0\0\4sixteen bytes..!\0\0hello"), 0},
      {"socks5h", BYTES("\5\xff"), -EACCES},
      {"socks5h", BYTES("\5\2"), -EACCES},
      {"socks5h", BYTES("\5\1"), -EPROTO},
      {"socks5h", BYTES(OK), -EPROTO},
      {"socks5h", BYTES("\5\0\5\4\0\1"), -EHOSTUNREACH},
      {"socks5h", BYTES("\5\0\5\x63\0\1"), -EPROTO},
      {"socks5h", BYTES("\5\0\5\0\0\7"), -EPROTO},
      {"socks5h", BYTES("\5\0\5\0\0\1\0"), -ECONNRESET},
      {"socks5", BYTES(""), -ENXIO},
      {"socks4a", BYTES("\0\x5b\0\0\0\0\0\0"), -ECONNREFUSED},
      {"socks4a", BYTES(OK), -EPROTO},
  };
  unsigned port = listen_here(&mock.listener);
  for (size_t i = 0; i < COUNT(cases); i++) {
    text proxy = format("%s://127.0.0.1:%u", cases[i].scheme, port);
    int result = through(proxy, "http://x.test", cases[i].answers);
    if (result != cases[i].result)
      fail_msg("case %zu gave %s", i, eddy_code_name(result));
  }
  eddy_listener_close(mock.listener);
  return 0;
}

VIRTUAL_TEST(all_the_steps_share_30_seconds) {
  EDDY_AUTO eddy_listener *silent = NULL;
  unsigned port = listen_here(&silent);
  const char *const schemes[] = {"http", "https", "socks5h"};
  for (size_t i = 0; i < COUNT(schemes); i++) {
    eddy_stream *stream;
    eddy_time start = eddy_now();
    text proxy = format("%s://127.0.0.1:%u", schemes[i], port);
    assert_int_equal(dial(format("https://x.test"), proxy, &stream), -ETIMEDOUT);
    assert_int_equal(eddy_now() - start, EDDY_SECONDS(30));
    assert_false(eddy_cancelled());
  }
  return 0;
}

static void copy_file(const char *from, const char *to) {
  char bytes[4096];
  FILE *in = fopen(from, "re"), *out = fopen(to, "we");
  assert_true(in && out);
  fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, in), out);
  fclose(in);
  fclose(out);
}

TASK_TEST(a_context_is_kept_until_its_file_changes) {
  text path = format("/tmp/eddy-authority-%d", getpid());
  eddy_fetch_options options = {.authorities.file = path.text,
                                .certificate.file = CERTIFICATES "client.pem"};
  eddy_tls_context *first, *same, *anonymous, *changed, *missing;
  copy_file(CERTIFICATES "authority.crt", path.text);
  assert_ok(eddy__dial_context(&options, true, &first));
  assert_ok(eddy__dial_context(&options, false, &anonymous));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy__dial_context(&options, true, &same));
  assert_true(first == same && first != anonymous);

  copy_file(CERTIFICATES "self-signed.pem", path.text);
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy__dial_context(&options, true, &changed));
  assert_ptr_not_equal(first, changed);
  unlink(path.text);
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(eddy__dial_context(&options, true, &missing), -EINVAL);
  eddy_tls_context *all[] = {first, same, anonymous, changed};
  for (size_t i = 0; i < COUNT(all); i++)
    eddy_tls_context_release(all[i]);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(connections_share_a_lookup_and_fall_back_between_its_addresses),
      cmocka_unit_test(a_zone_names_an_interface),
      cmocka_unit_test(each_kind_of_proxy_is_asked_in_its_own_way),
      cmocka_unit_test(a_proxys_answer_gives_the_error),
      cmocka_unit_test(all_the_steps_share_30_seconds),
      cmocka_unit_test(a_context_is_kept_until_its_file_changes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
