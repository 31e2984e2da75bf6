#include "contexts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* One side of a handshake. shake() takes over its context. */
typedef struct {
  eddy_tls_options options;
  eddy_stream *stream;
  int result;
  char message[200];
} side;

static int keep_outcome(int error, eddy_value stream, void *data) {
  side *self = data;
  self->result = error;
  self->stream = stream.pointer;
  if (error) {
    eddy_error *details = eddy_error_take(error);
    snprintf(self->message, sizeof self->message, "%s", eddy_error_message(details));
    eddy_error_release(details);
  }
  return 0;
}

static void shake_over(eddy_stream *near, eddy_stream *far, side *client, side *server) {
  EDDY_SCOPE(scope);
  assert_ok(eddy_tls_accept_cb(far, &server->options, keep_outcome, server));
  assert_ok(eddy_tls_start_cb(near, &client->options, keep_outcome, client));
  eddy_tls_context_release(server->options.context);
  eddy_tls_context_release(client->options.context);
  assert_ok(eddy_scope_join(scope));
}

static void shake(side *client, side *server) {
  eddy_stream *near, *far;
  assert_ok(eddy_socket_pair(&near, &far));
  shake_over(near, far, client, server);
}

static side trusting_client(const char *host) {
  return (side){.options = {.context = new_context(NULL), .host = host}};
}

static side server_of(const char *name) { return (side){.options.context = new_context(name)}; }

static eddy_tls_session describe(const side *self) {
  eddy_tls_session session;
  assert_ok(self->result);
  assert_ok(eddy_tls_describe(self->stream, &session));
  return session;
}

enum { LARGE = 3 << 20 };

static int echo_all(void *stream) {
  assert_int_equal(eddy_copy(stream, stream), LARGE);
  return eddy_close(stream);
}

static char sent[LARGE], received[LARGE];

static int send_all(void *stream) {
  EDDY_TRY(eddy_write(stream, sent, LARGE));
  return eddy_shutdown(stream);
}

static void assert_echoes(eddy_stream *client, eddy_stream *server) {
  uint64_t seed = 1;
  for (size_t i = 0; i < LARGE; i++)
    sent[i] = (char)random_below(&seed, 256);
  assert_ok(eddy_spawn(NULL, echo_all, server));
  assert_ok(eddy_spawn(NULL, send_all, client));
  assert_int_equal(eddy_read_exact(client, received, LARGE), LARGE);
  assert_memory_equal(sent, received, LARGE);
  assert_int_equal(eddy_read(client, received, 1), 0);
}

TASK_TEST(bytes_cross_both_ways_and_end_cleanly) {
  side client = trusting_client("localhost"), server = server_of("server");
  shake(&client, &server);
  assert_string_equal(describe(&client).version, "TLSv1.3");
  assert_null(describe(&client).problem);
  assert_string_equal(describe(&server).server_name, "localhost");
  assert_string_equal(describe(&server).problem, "NO_CERTIFICATE");
  assert_echoes(client.stream, server.stream);
  return 0;
}

TASK_TEST(tls_runs_inside_tls) {
  side client = trusting_client("localhost"), server = server_of("server");
  shake(&client, &server);
  eddy_tls_options options = {.context = new_context("other"), .host = "other.test"};
  EDDY_SCOPE(scope);
  assert_ok(eddy_tls_accept_cb(server.stream, &options, keep_outcome, &server));
  assert_ok(eddy_tls_start(client.stream, &options, &client.stream));
  eddy_tls_context_release(options.context);
  assert_ok(eddy_scope_join(scope));
  assert_echoes(client.stream, server.stream);
  return 0;
}

static const struct {
  const char *certificate, *host, *problem, *words;
} bad[] = {
    {"expired", "localhost", "CERT_HAS_EXPIRED", "expired"},
    {"self-signed", "localhost", "DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed"},
    {"other", "localhost", "HOSTNAME_MISMATCH", "hostname mismatch"},
    {"server", "127.0.0.2", "HOSTNAME_MISMATCH", "mismatch"},
    {"expired", "other.test", "CERT_HAS_EXPIRED", "mismatch"},
};

TASK_TEST(bad_certificates_are_refused_by_default) {
  for (size_t i = 0; i < COUNT(bad); i++) {
    side client = trusting_client(bad[i].host), server = server_of(bad[i].certificate);
    shake(&client, &server);
    assert_int_equal(client.result, -EKEYREJECTED);
    assert_non_null(strstr(client.message, bad[i].words));
    assert_int_equal(server.result, -EPROTO);
  }
  side stranger = {.options.host = "localhost"}, server = server_of("server");
  shake(&stranger, &server);
  assert_int_equal(stranger.result, -EKEYREJECTED);
  return 0;
}

TASK_TEST(opting_out_still_tells_the_problem) {
  for (size_t i = 0; i < COUNT(bad); i++) {
    side client = trusting_client(bad[i].host), server = server_of(bad[i].certificate);
    client.options.verify = EDDY_TLS_INSECURE_REPORT_ONLY;
    shake(&client, &server);
    assert_string_equal(describe(&client).problem, bad[i].problem);
  }
  return 0;
}

TASK_TEST(a_client_needs_a_host) {
  const char *hosts[] = {NULL, "", ".", ".test"};
  for (size_t i = 0; i < COUNT(hosts); i++) {
    side client = trusting_client(hosts[i]), server = server_of("other");
    shake(&client, &server);
    assert_int_equal(client.result, -EINVAL);
  }
  return 0;
}

TASK_TEST(a_connection_cut_short_is_an_error) {
  side client = trusting_client("127.0.0.1"), server = server_of("server");
  shake(&client, &server);
  assert_null(describe(&server).server_name);
  assert_ok(eddy_write(server.stream, "part", 4));
  assert_ok(eddy_flush(server.stream));
  assert_int_equal(shutdown(eddy_stream_descriptor(server.stream), SHUT_WR), 0);
  assert_int_equal(eddy_read(client.stream, received, 100), 4);
  assert_int_equal(eddy_read(client.stream, received, 100), -ECONNRESET);
  return 0;
}

/* OpenSSL allows no call on a session after a fatal error. */
TASK_TEST(a_damaged_record_ends_both_directions) {
  static const char record[] = "\x17\x03\x03\x00\x14twenty bytes of junk";
  side client = trusting_client("127.0.0.1"), server = server_of("server");
  shake(&client, &server);
  assert_int_equal(write(eddy_stream_descriptor(client.stream), record, sizeof record - 1),
                   sizeof record - 1);
  assert_int_equal(eddy_read(server.stream, received, 1), -EPROTO);
  assert_int_equal(eddy_write(server.stream, "late", 4) ?: eddy_flush(server.stream), -EPROTO);
  eddy_error *error = eddy_error_take(-EPROTO);
  assert_non_null(strstr(eddy_error_message(error), "bad record mac"));
  eddy_error_release(error);
  assert_int_equal(eddy_read(client.stream, received, 1), -EPROTO);
  return 0;
}

TASK_TEST(the_servers_best_protocol_wins) {
  side client = trusting_client("localhost"), server = server_of("server");
  client.options.protocols = "a,http/1.1,h2";
  server.options.protocols = "b, h2, http/1.1";
  shake(&client, &server);
  assert_string_equal(describe(&client).protocol, "h2");
  assert_string_equal(describe(&server).protocol, "h2");

  client = trusting_client("localhost"), server = server_of("server");
  client.options.protocols = "a";
  server.options.protocols = "b";
  shake(&client, &server);
  assert_int_equal(client.result, -EPROTO);
  return 0;
}

static int choose_slowly(const char *name, eddy_tls_context **context, void *data) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  if (strcmp(name, "other.test") == 0)
    *context = new_context("other");
  return strcmp(name, "unknown.test") == 0 ? eddy_fail(-ENOENT, "no such site") : 0;
}

TASK_TEST(the_name_chooses_the_certificate) {
  const struct {
    const char *host, *fallback;
    int result;
  } cases[] = {{"other.test", "server", 0},
               {"other.test", NULL, 0},
               {"localhost", "server", 0},
               {"localhost", NULL, -EPROTO},
               {"unknown.test", "server", -ENOENT}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    side client = trusting_client(cases[i].host);
    side server = cases[i].fallback ? server_of(cases[i].fallback) : (side){0};
    server.options.choose = choose_slowly;
    shake(&client, &server);
    assert_int_equal(server.result, cases[i].result);
    assert_int_equal(client.result == 0, server.result == 0);
  }
  return 0;
}

static side demand_certificate(const char *name) {
  side client = {.options = {.context = new_context(name), .host = "localhost"}};
  side server = server_of("server");
  server.options.verify = EDDY_TLS_VERIFY_PEER;
  shake(&client, &server);
  return server;
}

TASK_TEST(a_server_can_demand_a_certificate) {
  assert_int_equal(demand_certificate(NULL).result, -EPROTO);
  assert_int_equal(demand_certificate("self-signed").result, -EKEYREJECTED);
  side server = demand_certificate("client");
  assert_null(describe(&server).problem);
  eddy_certificate *peer;
  assert_ok(eddy_tls_peer_certificate(server.stream, 0, &peer));
  assert_string_equal(peer->subject, "O=eddy tests\nCN=client");
  assert_string_equal(peer->issuer, "O=eddy tests\nCN=authority");
  assert_string_equal(peer->alt_names, "email:client@eddy.test");
  assert_in_range(time(NULL), peer->not_before, peer->not_after);
  assert_true(peer->der_size > 100 && strlen(peer->serial) > 8);
  eddy_certificate_free(peer);
  assert_int_equal(eddy_tls_peer_certificate(server.stream, 2, &peer), -ENOENT);
  return 0;
}

static int try_context(eddy_tls_context_options options) {
  eddy_tls_context *context = NULL;
  int result = eddy_tls_context_new(&options, &context);
  eddy_tls_context_release(context);
  return result;
}

TASK_TEST(faulty_credentials_are_refused) {
  eddy_tls_context_options options = {.certificate.file = CERTIFICATES "server.crt"};
  assert_int_equal(try_context(options), -EINVAL);
  options.key.file = CERTIFICATES "missing.key";
  assert_int_equal(try_context(options), -ENOENT);
  options.key.file = CERTIFICATES "other.key";
  assert_int_equal(try_context(options), -EINVAL);
  options.key.file = CERTIFICATES "locked.key";
  assert_int_equal(try_context(options), -EINVAL);
  options.passphrase = "secret";
  assert_ok(try_context(options));
  options.authorities.text = "";
  assert_int_equal(try_context(options), -EINVAL);
  return 0;
}

/* The file as an editor on Windows would save it. */
static char *read_with_bom_and_crlf(const char *path) {
  FILE *file = fopen(path, "re");
  char *text = calloc(1, 8192), *end = stpcpy(text, "\xEF\xBB\xBF");
  for (int next; (next = fgetc(file)) != EOF; *end++ = (char)next)
    if (next == '\n')
      *end++ = '\r';
  fclose(file);
  return text;
}

static int greet(void *listener) {
  char *pem = read_with_bom_and_crlf(CERTIFICATES "server.pem");
  eddy_tls_context_options from_memory = {.certificate.text = pem, .max_version = EDDY_TLS_1_2};
  eddy_tls_options options = {0};
  assert_ok(eddy_tls_context_new(&from_memory, &options.context));
  free(pem);
  eddy_stream *peer;
  assert_ok(eddy_accept(listener, &peer));
  assert_ok(eddy_tls_accept(peer, &options, &peer));
  eddy_tls_context_release(options.context);
  assert_ok(eddy_write(peer, "hi\n", 3));
  return eddy_close(peer);
}

TASK_TEST(connecting_verifies_the_host_in_the_address) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  assert_ok(eddy_spawn(NULL, greet, listener));
  side client = trusting_client(NULL);
  eddy_address_text address = eddy_address_format(eddy_listener_address(listener));
  assert_ok(eddy_tls_connect(address.text, &client.options, &client.stream));
  eddy_tls_context_release(client.options.context);
  assert_string_equal(describe(&client).version, "TLSv1.2");
  eddy_certificate *peer;
  assert_ok(eddy_tls_peer_certificate(client.stream, 0, &peer));
  assert_string_equal(peer->alt_names, "DNS:localhost\nIP Address:127.0.0.1");
  eddy_certificate_free(peer);
  assert_int_equal(eddy_read_line(client.stream, received, 100), 3);
  assert_int_equal(eddy_read(client.stream, received, 100), 0);
  return 0;
}

TASK_TEST(plain_text_ahead_of_the_handshake_fails_it) {
  eddy_stream *near, *far, *secure;
  assert_ok(eddy_socket_pair(&near, &far));
  assert_ok(eddy_write(near, "STARTTLS\r\nDELETE ALL\r\n", 22));
  assert_ok(eddy_read_line(far, received, 100));
  side server = server_of("server");
  assert_int_equal(eddy_tls_accept(far, &server.options, &secure), -EPROTO);
  eddy_tls_context_release(server.options.context);
  return 0;
}

VIRTUAL_TEST(a_silent_peer_gets_30_seconds_by_default) {
  eddy_tls_options options = {.context = new_context("server"), .host = "localhost"};
  const eddy_time limits[] = {0, 0, EDDY_SECONDS(100)};
  for (size_t i = 0; i < COUNT(limits); i++) {
    eddy_stream *near, *silent, *secure;
    eddy_time start = eddy_now();
    options.timeout = limits[i];
    assert_ok(eddy_socket_pair(&near, &silent));
    assert_int_equal((i ? eddy_tls_accept : eddy_tls_start)(near, &options, &secure), -ETIMEDOUT);
    assert_int_equal(eddy_now() - start, limits[i] ?: EDDY_SECONDS(30));
    assert_false(eddy_cancelled());
    eddy_stream_reset(silent);
  }
  eddy_tls_context_release(options.context);
  return 0;
}

TASK_TEST(an_exit_sends_what_is_written_and_the_lower_stream_is_not_the_users) {
  eddy_stream *near, *far;
  side client = trusting_client("localhost"), server = server_of("server");
  assert_ok(eddy_socket_pair(&near, &far));
  shake_over(near, far, &client, &server);
  assert_complains(eddy_stream_release(near), "only borrowed from its TLS stream");

  char line[16];
  assert_ok(eddy_write(client.stream, "last\n", 5));
  eddy_flush_for_exit();
  assert_int_equal(eddy_stream_unsent(client.stream), 0);
  assert_int_equal(eddy_read_line(server.stream, line, sizeof line), 5);

  assert_ok(eddy_close(client.stream));
  assert_mistake(eddy_write(client.stream, "x", 1), "TLS stream");
  assert_int_equal(eddy_tls_describe(client.stream, &(eddy_tls_session){0}), -EINVAL);
  eddy_stream_reset(server.stream);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bytes_cross_both_ways_and_end_cleanly),
      cmocka_unit_test(a_silent_peer_gets_30_seconds_by_default),
      cmocka_unit_test(an_exit_sends_what_is_written_and_the_lower_stream_is_not_the_users),
      cmocka_unit_test(tls_runs_inside_tls),
      cmocka_unit_test(bad_certificates_are_refused_by_default),
      cmocka_unit_test(opting_out_still_tells_the_problem),
      cmocka_unit_test(a_client_needs_a_host),
      cmocka_unit_test(a_connection_cut_short_is_an_error),
      cmocka_unit_test(a_damaged_record_ends_both_directions),
      cmocka_unit_test(the_servers_best_protocol_wins),
      cmocka_unit_test(the_name_chooses_the_certificate),
      cmocka_unit_test(a_server_can_demand_a_certificate),
      cmocka_unit_test(faulty_credentials_are_refused),
      cmocka_unit_test(connecting_verifies_the_host_in_the_address),
      cmocka_unit_test(plain_text_ahead_of_the_handshake_fails_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
