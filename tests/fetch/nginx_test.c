/* The client against nginx. */
#include "../web/contexts.h"
#include "client.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PLAIN, ELSEWHERE, SECURE, SECURE_ELSEWHERE, EXPIRED, SELF_SIGNED, WRONG_HOST, H2C, SITES };
enum { LARGE_SIZE = 200 << 20 };

static const char *const certificates[SITES] = {
    [SECURE] = "server",           [SECURE_ELSEWHERE] = "server", [EXPIRED] = "expired",
    [SELF_SIGNED] = "self-signed", [WRONG_HOST] = "other",
};
static const eddy_pem authority = {.file = CERTIFICATES "authority.crt"};
static char folder[] = "/tmp/eddy-nginx-XXXXXX";
static char addresses[SITES][32];
static int sockets[SITES];

static url_text at(int site, const char *path) {
  return url_of(certificates[site] ? "https" : "http", addresses[site], path);
}

static void configure_site(FILE *out, int site) {
  fprintf(out, "server { listen %s %s %s; root .; keepalive_requests %d;\n", addresses[site],
          certificates[site] ? "ssl" : "", site == SECURE || site == H2C ? "http2" : "",
          site == H2C ? 7 : 1000);
  if (certificates[site])
    fprintf(out,
            "ssl_certificate %1$s%2$s.crt; ssl_certificate_key %1$s%2$s.key;\n"
            "ssl_client_certificate %1$sauthority.crt; ssl_verify_client optional;\n",
            CERTIFICATES, certificates[site]);
  fprintf(out,
          "location /count { return 200 $connection_requests; }\n"
          "location /who { return 200 \"$http_authorization,$http_cookie,$http_x_api_key,"
          "$ssl_client_s_dn\"; }\n"
          "location /how { return 200 \"$request_method $content_length $content_type\"; }\n"
          "location /version { return 200 \"$server_protocol $ssl_session_reused\"; }\n"
          "location /same { return 302 who; }\n"
          "location /away { return 302 %s; }\n"
          "location /302 { return 302 /how; }\n"
          "location /303 { return 303 /how; }\n"
          "location /307 { return 307 /how; }\n"
          "location /loop { return 301 /loop; }\n"
          "location /local { return 302 file://%s/nginx.conf; }\n"
          "location /slow { alias large; limit_rate 1k; }\n"
          "location /put { dav_methods PUT; }\n}\n",
          at(certificates[site] ? SECURE_ELSEWHERE : ELSEWHERE, "/who").text, folder);
}

static int prepare_nginx(void **state) {
  assert_true(mkdtemp(folder) && chdir(folder) == 0);
  for (int site = 0; site < SITES; site++) {
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = sockets[site] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address) | listen(fd, 500), 0);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    sprintf(addresses[site], "127.0.0.1:%d", ntohs(address.sin_port));
  }
  FILE *out = fopen("nginx.conf", "we");
  fputs("daemon off; user root; pid pid; events {}\n"
        "http { access_log off; absolute_redirect off; client_max_body_size 0;\n"
        "gzip on; gzip_types *; client_body_temp_path t1; proxy_temp_path t2;\n"
        "fastcgi_temp_path t3; uwsgi_temp_path t4; scgi_temp_path t5;\n",
        out);
  for (int site = 0; site < SITES; site++)
    configure_site(out, site);
  fputs("}\n", out);
  int large = open("large", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  return fclose(out) | ftruncate(large, LARGE_SIZE) | close(large);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
  return remove(path);
}

static int remove_folder(void **state) {
  return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* It inherits its sockets, so there is no port to race for. It ends with the test's loop. */
static void start_nginx(void) {
  eddy_stdio stdio[3 + SITES] = {0};
  for (int site = 0; site < SITES; site++)
    stdio[3 + site] = (eddy_stdio){.kind = EDDY_STDIO_FD, .fd = sockets[site]};
  eddy_process_options options = {
      .environment = (const char *[]){"NGINX=3;4;5;6;7;8;9;10;", "PATH=/usr/sbin:/usr/bin", NULL},
      .stdio = stdio,
      .stdio_count = COUNT(stdio),
      .stop_signal = SIGKILL,
  };
  const char *argv[] = {"nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors", NULL};
  eddy_process *nginx;
  assert_ok(eddy_process_start(argv, &options, &nginx));
  eddy_process_set_referenced(nginx, false);
}

TASK_TEST(connections_are_reused) {
  start_nginx();
  for (int site = PLAIN; site <= SECURE; site++) {
    assert_fetches("200 1", at(site, "/count"), .authorities = authority);
    assert_fetches("200 ", at(site, "/count"), .authorities = authority, .method = "HEAD");
    assert_fetches("200 3", at(site, "/count"), .authorities = authority);
  }
  return 0;
}

TASK_TEST(bad_certificates_are_refused_by_default) {
  start_nginx();
  for (int site = EXPIRED; site <= WRONG_HOST; site++) {
    assert_fetches("200 1", at(site, "/count"), .insecure = true);
    assert_fetches("EKEYREJECTED", at(site, "/count"), .authorities = authority);
    eddy_tls_options options = {.context = new_context(NULL)};
    assert_int_equal(eddy_tls_connect(addresses[site], &options, &(eddy_stream *){0}),
                     -EKEYREJECTED);
    eddy_tls_context_release(options.context);
  }
  assert_fetches("200 1", at(SECURE, "/count"), .authorities = authority);
  assert_fetches("EKEYREJECTED", at(SECURE, "/count"));
  return 0;
}

TASK_TEST(the_environment_moves_the_systems_authorities) {
  start_nginx();
  setenv("SSL_CERT_FILE", authority.file, true);
  assert_fetches("200 1", at(SECURE, "/count"));
  assert_fetches("EKEYREJECTED", at(SECURE, "/count"),
                 .authorities.file = CERTIFICATES "self-signed.crt");
  return unsetenv("SSL_CERT_FILE");
}

TASK_TEST(credentials_stay_with_their_origin) {
  start_nginx();
  eddy_http_fields headers = HEADERS({"authorization", "a"}, {"Cookie", "b"}, {"X-Api-Key", "c"});
  assert_fetches("200 a,b,c,", at(PLAIN, "/same"), .headers = headers);
  assert_fetches("200 ,,,", at(PLAIN, "/away"), .headers = headers);
  assert_fetches("200 ,,c,", at(PLAIN, "/away"), .headers = headers,
                 .redirect = EDDY_REDIRECT_FOLLOW_WITH_HEADERS);
  char with_password[64];
  snprintf(with_password, sizeof with_password, "a:b@%s", addresses[PLAIN]);
  assert_fetches("200 Basic YTpi,,,", url_of("http", with_password, "/same"));
  assert_fetches("200 ,,,", url_of("http", with_password, "/away"));
  eddy_pem own = {.file = CERTIFICATES "client.pem"};
  assert_fetches("200 ,,,CN=client,O=eddy tests", at(SECURE, "/same"), .authorities = authority,
                 .certificate = own);
  assert_fetches("200 ,,,", at(SECURE, "/away"), .authorities = authority, .certificate = own);
  return 0;
}

TASK_TEST(redirects_follow_the_rules_of_browsers) {
  start_nginx();
  eddy_http_fields type = HEADERS({"Content-Type", "a/b"});
  eddy_bytes body = {"abc", 3};
  assert_fetches("200 POST 3 ", at(PLAIN, "/how"), .body = body);
  assert_fetches("200 PUT 0 ", at(PLAIN, "/how"), .method = "PUT");
  assert_fetches("200 GET  ", at(PLAIN, "/302"), .body = body, .headers = type);
  assert_fetches("200 PUT 3 ", at(PLAIN, "/302"), .body = body, .method = "PUT");
  assert_fetches("200 GET  ", at(PLAIN, "/303"), .body = body, .method = "PUT");
  assert_fetches("200 POST 3 a/b", at(PLAIN, "/307"), .body = body, .headers = type);
  assert_fetches("ELOOP", at(PLAIN, "/loop"));
  assert_fetches("EPROTONOSUPPORT", at(PLAIN, "/local"));

  eddy_response *response;
  assert_ok(eddy_fetch(at(PLAIN, "/303").text, NULL, &response));
  assert_true(eddy_response_redirected(response));
  assert_string_equal(eddy_response_url(response), at(PLAIN, "/how").text);
  eddy_fetch_options manual = {.redirect = EDDY_REDIRECT_MANUAL};
  assert_ok(eddy_fetch(at(PLAIN, "/303").text, &manual, &response));
  assert_string_equal(eddy_response_reason(response), "See Other");
  assert_string_equal(eddy_response_header(response, "location"), "/how");
  return 0;
}

static long peak_mebibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

TASK_TEST(a_large_body_streams_in_bounded_memory_even_if_compressed) {
  start_nginx();
  for (int compressed = 0; compressed < 2; compressed++) {
    long before = peak_mebibytes();
    eddy_response *response;
    eddy_fetch_options options = {.keep_encoding = !compressed};
    assert_ok(eddy_fetch(at(PLAIN, "/large").text, &options, &response));
    assert_int_equal(eddy_response_header(response, "Content-Encoding") != NULL, compressed);
    assert_ok(eddy_sleep(EDDY_MS(200)));
    assert_int_equal(eddy_response_read(response, 1000, &(eddy_bytes){0}), -EMSGSIZE);
    char buffer[50000];
    ssize_t size, total = 0;
    while ((size = eddy_read(eddy_response_body(response), buffer, sizeof buffer)) > 0)
      total += size;
    assert_ok(size);
    assert_int_equal(total, LARGE_SIZE);
    eddy_response_close(response);
    print_message("%ld MiB more\n", peak_mebibytes() - before);
    assert_measured(peak_mebibytes() - before <= (compressed ? 100 : 16));
  }
  return 0;
}

static int write_numbers(void *stream) {
  for (int i = 0; i < 100000; i++)
    EDDY_TRY(eddy_write(stream, &i, sizeof i));
  return eddy_close(stream);
}

TASK_TEST(a_stream_is_uploaded) {
  start_nginx();
  for (int round = 0; round < 4; round++) {
    eddy_stream *reader, *writer;
    assert_ok(eddy_pipe(&reader, &writer));
    assert_ok(eddy_spawn(NULL, write_numbers, writer));
    assert_fetches("201 ", at(SECURE, "/put"), .method = "PUT", .body_stream = reader,
                   .body_stream_size = round % 2 ? 400000 : 0, .authorities = authority,
                   .protocol = round < 2 ? EDDY_FETCH_HTTP1 : EDDY_FETCH_HTTP2_ONLY);
    eddy_contents *stored;
    assert_ok(eddy_read_file("put", &stored));
    assert_int_equal(stored->size, 400000);
    for (int i = 0; i < 100000; i++)
      assert_memory_equal(stored->data + i * sizeof i, &i, sizeof i);
    free(stored);
    unlink("put");
  }
  return 0;
}

static eddy_stream *stream_of(const char *text) {
  eddy_stream *reader, *writer;
  assert_ok(eddy_socket_pair(&reader, &writer));
  assert_ok(eddy_write(writer, text, strlen(text)));
  assert_ok(eddy_close(writer));
  return reader;
}

TASK_TEST(a_stream_is_sent_once_and_whole) {
  start_nginx();
  assert_fetches("ESPIPE", at(PLAIN, "/307"), .body_stream = stream_of("abc"));
  assert_fetches("200 GET  ", at(PLAIN, "/303"), .body_stream = stream_of("abc"));
  for (int64_t size = 2; size <= 4; size += 2)
    assert_fetches("EMSGSIZE", at(PLAIN, "/put"), .method = "PUT", .body_stream = stream_of("abc"),
                   .body_stream_size = size);
  return 0;
}

TASK_TEST(the_deadline_covers_the_body) {
  start_nginx();
  eddy_response *response = NULL;
  eddy_fetch_options options = {.timeout = EDDY_MS(100), .keep_encoding = true};
  assert_int_equal(eddy_fetch(at(PLAIN, "/slow").text, &options, &response)
                       ?: eddy_response_read(response, SIZE_MAX, &(eddy_bytes){0}),
                   -ETIMEDOUT);
  return 0;
}

static int post_once(void *data) {
  assert_fetches("200 POST 3 ", at(H2C, "/how"), .body = {"abc", 3},
                 .protocol = EDDY_FETCH_HTTP2_ONLY);
  return 0;
}

TASK_TEST(http2_is_spoken_when_asked_for) {
  start_nginx();
  assert_fetches("200 HTTP/1.1 .", at(SECURE, "/version"), .authorities = authority,
                 .headers = HEADERS({"Connection", "close"}));
  assert_fetches("200 HTTP/1.1 r", at(SECURE, "/version"), .authorities = authority);
  eddy_fetch_options options = {.authorities = authority, .protocol = EDDY_FETCH_HTTP2};
  assert_memory_equal(outcome(at(SECURE, "/version"), options), "200 HTTP/2.0", 12);
  assert_string_equal(outcome(at(SECURE, "/count"), options), "200 2");
  assert_string_equal(outcome(at(SECURE, "/303"), options), "200 GET  ");
  assert_string_equal(outcome(at(SECURE_ELSEWHERE, "/version"), options), "200 HTTP/1.1 .");
  assert_string_equal(outcome(at(PLAIN, "/version"), options), "200 HTTP/1.1 ");
  options.protocol = EDDY_FETCH_HTTP2_ONLY;
  assert_string_equal(outcome(at(H2C, "/version"), options), "200 HTTP/2.0 ");
  assert_string_equal(outcome(at(H2C, "/away"), options), "200 ,,,");
  assert_string_equal(outcome(at(PLAIN, "/version"), options), "EPROTO");
  assert_string_equal(outcome(at(SECURE_ELSEWHERE, "/version"), options), "EPROTO");

  /* It says GOAWAY after every 7. */
  EDDY_SCOPE(posts);
  for (int i = 0; i < 150; i++)
    assert_ok(eddy_spawn(posts, post_once, NULL));
  return eddy_scope_join(posts);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(connections_are_reused),
      cmocka_unit_test(a_large_body_streams_in_bounded_memory_even_if_compressed),
      cmocka_unit_test(bad_certificates_are_refused_by_default),
      cmocka_unit_test(the_environment_moves_the_systems_authorities),
      cmocka_unit_test(credentials_stay_with_their_origin),
      cmocka_unit_test(redirects_follow_the_rules_of_browsers),
      cmocka_unit_test(a_stream_is_uploaded),
      cmocka_unit_test(a_stream_is_sent_once_and_whole),
      cmocka_unit_test(the_deadline_covers_the_body),
      cmocka_unit_test(http2_is_spoken_when_asked_for),
  };
  return cmocka_run_group_tests(tests, prepare_nginx, remove_folder);
}
