/* URLs as callers give them. location.test.mjs has those of redirects. */
#include "fetch/url.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

/* Frees `*url`, and lends its parts or the name of the failure. */
static const char *describe(int status, fetch_url **url) {
  static char text[512];
  if (status < 0)
    return eddy_code_name(status);
  const fetch_url *parts = *url;
  int size = snprintf(text, sizeof text, "%s %s %u %s %s", parts->scheme, parts->host, parts->port,
                      parts->authority, parts->target);
  if (parts->user)
    snprintf(text + size, sizeof text - size, " <%s> <%s>", parts->user, parts->password);
  free(*url);
  return text;
}

static const char *parsed(const char *text) {
  fetch_url *url;
  return describe(eddy__url_parse(text, NULL, &url), &url);
}

static const char *parsed_proxy(const char *text) {
  fetch_url *url;
  return describe(eddy__url_parse_proxy(text, &url), &url);
}

TASK_TEST(urls_are_taken_apart) {
  static const char *const cases[][2] = {
      {"HTTP://A.Test", "http a.test 80 a.test /"},
      {"https://a.test:443?q#f", "https a.test 443 a.test /?q"},
      {"wss://a.test:80/", "wss a.test 80 a.test:80 /"},
      {"http:/a.test:/", "http a.test 80 a.test /"},
      {"http://Bücher.test/", "http xn--bcher-kva.test 80 xn--bcher-kva.test /"},
      {"http://0x7f.1/", "http 127.0.0.1 80 127.0.0.1 /"},
      {"http://[FE80::0:1%25Eth0]:8/", "http fe80::1%Eth0 8 [fe80::1]:8 /"},
      {"http://[fe80::1%eth0]/", "http fe80::1%eth0 80 [fe80::1] /"},
      {"http://[fe80::1%25]/", "http fe80::1%25 80 [fe80::1] /"},
      {"http://me@a.test/@", "http a.test 80 a.test /@ <me> <>"},
      {"http://D\\me%40:p:@%2F%+@a/", "http a 80 a / <D\\me@> <p:@/%+>"},
      {"http://a/a b/é?c d=é", "http a 80 a /a%20b/%C3%A9?c%20d=%C3%A9"},
      {"http://a/b/../c/./d/..?/../", "http a 80 a /c/?/../"},
  };
  /* The second round finds some hosts remembered, and others pushed out. */
  for (size_t i = 0; i < 4 * COUNT(cases); i++)
    assert_string_equal(parsed(cases[i / 2 % COUNT(cases)][0]), cases[i / 2 % COUNT(cases)][1]);
  return 0;
}

TASK_TEST(a_path_and_query_stay_byte_for_byte) {
  static const char *const targets[] = {"/a%2fb%2Fc/%7e~%41//%2e%2e/+?X-Sig=a%2Bb%3d+'c'&&=", "/?",
                                        "/[a]|{b}^`\"<>\\?a[]={1|2}^", "/100%/%z?50%"};
  for (size_t i = 0; i < COUNT(targets); i++) {
    char text[128];
    fetch_url *url;
    snprintf(text, sizeof text, "http://a%s#part", targets[i]);
    assert_ok(eddy__url_parse(text, NULL, &url));
    assert_string_equal(url->target, targets[i]);
    assert_string_equal(url->text, text);
    free(url);
  }
  return 0;
}

TASK_TEST(bad_urls_are_refused) {
  static const char *const cases[] = {"",
                                      "a.test/b",
                                      "localhost:80",
                                      "http://",
                                      "http://u@/",
                                      "http://a b/",
                                      "http://a/\r\nb",
                                      "http://a%0d%0a/",
                                      "http://a:65536",
                                      "http://a:-1",
                                      "http://[::1",
                                      "http://[::1%]",
                                      "http://[::1%a b]",
                                      "http://u%00@a",
                                      "http://\xff/",
                                      "http://a\\b",
                                      "http://1.2.3.256",
                                      NULL};
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_string_equal(parsed(cases[i]), "EINVAL");
  char long_host[4000];
  for (int size = 256; size < 3900; size += 384) {
    snprintf(long_host, sizeof long_host, "http://%0*dx", size - 1, 0);
    assert_string_equal(parsed(long_host), "EINVAL");
  }
  assert_string_equal(parsed("file:///etc/hosts"), "EPROTONOSUPPORT");
  assert_string_equal(parsed("socks5://a"), "EPROTONOSUPPORT");
  return 0;
}

TASK_TEST(a_zone_outlasts_a_relative_redirect) {
  fetch_url *base, *url;
  assert_ok(eddy__url_parse("http://[fe80::1%2]/a/b", NULL, &base));
  assert_string_equal(base->text, "http://[fe80::1%252]/a/b");
  assert_string_equal(describe(eddy__url_parse("c", base, &url), &url),
                      "http fe80::1%2 80 [fe80::1] /a/c");
  free(base);
  return 0;
}

TASK_TEST(proxies_have_curls_forms_and_ports) {
  assert_string_equal(parsed_proxy("p"), "http p 1080 p /");
  assert_string_equal(parsed_proxy("u:w@p:3128"), "http p 3128 p:3128 / <u> <w>");
  assert_string_equal(parsed_proxy("http://p:80/"), "http p 80 p:80 /");
  assert_string_equal(parsed_proxy("https://p"), "https p 443 p /");
  assert_string_equal(parsed_proxy("SOCKS5H://[::1]"), "socks5h ::1 1080 [::1] /");
  assert_string_equal(parsed_proxy("ftp://p"), "EPROTONOSUPPORT");
  assert_string_equal(parsed_proxy("p:port"), "EINVAL");
  fetch_url *none = &(fetch_url){0};
  assert_ok(eddy__url_parse_proxy("", &none));
  assert_null(none);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(urls_are_taken_apart),
      cmocka_unit_test(a_path_and_query_stay_byte_for_byte),
      cmocka_unit_test(bad_urls_are_refused),
      cmocka_unit_test(a_zone_outlasts_a_relative_redirect),
      cmocka_unit_test(proxies_have_curls_forms_and_ports),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
