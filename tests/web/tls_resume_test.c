/* Resumed sessions, and the system's authorities. THREADED */
#include "contexts.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static int greet(eddy_stream *peer, const eddy_tls_options *options) {
  EDDY_AUTO eddy_stream *secure = NULL;
  EDDY_TRY(eddy_tls_accept(peer, options, &secure));
  return eddy_write(secure, "x", 1);
}

typedef struct {
  eddy_stream *peer;
  const eddy_tls_options *options;
} call;

static int serve(void *data) {
  const call *self = data;
  greet(self->peer, self->options);
  return 0;
}

typedef struct {
  char text[64];
} outcome;

/* Reads the greeting, and so any ticket, and then leaves abruptly. */
static outcome outcome_of(int status, eddy_stream **stream) {
  outcome result;
  snprintf(result.text, sizeof result.text, "%s", eddy_code_name(status));
  if (status < 0)
    return result;
  eddy_tls_session session;
  eddy_certificate *certificate;
  assert_int_equal(eddy_read(*stream, &(char){0}, 1), 1);
  assert_ok(eddy_tls_describe(*stream, &session));
  assert_ok(eddy_tls_peer_certificate(*stream, 0, &certificate));
  eddy_certificate_free(certificate);
  snprintf(result.text, sizeof result.text, "%s %s", session.resumed ? "resumed" : "full",
           session.problem ?: "verified");
  eddy_stream_reset(*stream);
  return result;
}

static outcome visit(eddy_tls_options server, eddy_tls_options client) {
  eddy_stream *stream;
  call far = {.options = &server};
  assert_ok(eddy_socket_pair(&stream, &far.peer));
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, serve, &far));
  outcome result = outcome_of(eddy_tls_start(stream, &client, &stream), &stream);
  assert_ok(eddy_scope_join(scope));
  return result;
}

#define assert_visit(expected, server, ...)                                                        \
  assert_string_equal(visit(server, (eddy_tls_options){__VA_ARGS__}).text, expected)

static eddy_tls_options server_of(const char *file, eddy_tls_version version) {
  eddy_tls_options server = {0};
  eddy_tls_context_options options = {.certificate.file = file, .max_version = version};
  assert_ok(eddy_tls_context_new(&options, &server.context));
  return server;
}

static const eddy_tls_version VERSIONS[] = {EDDY_TLS_1_2, EDDY_TLS_1_3};

TASK_TEST(only_the_same_context_host_and_port_resume) {
  for (size_t i = 0; i < COUNT(VERSIONS); i++) {
    eddy_tls_options server = server_of(CERTIFICATES "server.pem", VERSIONS[i]);
    eddy_tls_options restarted = server_of(CERTIFICATES "self-signed.pem", VERSIONS[i]);
    eddy_tls_context *client = new_context(NULL), *other = new_context(NULL);
    assert_visit("full verified", server, client, "localhost", .port = 1);
    for (int again = 0; again < 3; again++)
      assert_visit("resumed verified", server, client, "localhost", .port = 1);
    assert_visit("full verified", server, other, "localhost", .port = 1);
    assert_visit("full verified", server, client, "127.0.0.1", .port = 1);
    assert_visit("full verified", server, client, "localhost", .port = 2);
    assert_visit("EKEYREJECTED", server, client, "other.test", .port = 1);
    assert_visit("EKEYREJECTED", restarted, client, "localhost", .port = 1);
    for (int again = 0; again < 2; again++)
      assert_visit("full verified", server, client, .host = "localhost");
    eddy_tls_context *all[] = {server.context, restarted.context, client, other};
    for (size_t j = 0; j < COUNT(all); j++)
      eddy_tls_context_release(all[j]);
  }
  return 0;
}

TASK_TEST(an_unverified_session_never_passes_as_verified) {
  for (size_t i = 0; i < COUNT(VERSIONS); i++) {
    eddy_tls_options server = server_of(CERTIFICATES "other.pem", VERSIONS[i]);
    eddy_tls_context *client = new_context(NULL);
    for (int round = 0; round < 3; round++) {
      assert_visit(round ? "resumed HOSTNAME_MISMATCH" : "full HOSTNAME_MISMATCH", server, client,
                   "localhost", .port = 1, .verify = EDDY_TLS_INSECURE_REPORT_ONLY);
      assert_visit("EKEYREJECTED", server, client, "localhost", .port = 1);
    }
    eddy_tls_context_release(server.context);
    eddy_tls_context_release(client);
  }
  return 0;
}

TASK_TEST(the_oldest_session_makes_room) {
  if (UNDER_VALGRIND)
    return skip_later("too many handshakes");
  eddy_tls_options server = server_of(CERTIFICATES "server.pem", 0);
  eddy_tls_context *client = new_context(NULL);
  for (uint16_t port = 1; port <= 257; port++)
    assert_visit("full verified", server, client, "localhost", .port = port);
  assert_visit("resumed verified", server, client, "localhost", .port = 2);
  assert_visit("full verified", server, client, "localhost", .port = 1);
  eddy_tls_context_release(server.context);
  eddy_tls_context_release(client);
  return 0;
}

static int resume_often(void *context) {
  eddy_tls_options server = {.context = context};
  for (int i = 0; i < 5; i++)
    assert_visit("resumed verified", server, .host = "localhost", .port = 1);
  return 0;
}

static void *run_loop(void *context) {
  run_task(&(eddy_loop_options){0}, resume_often, context);
  return NULL;
}

TASK_TEST(loops_share_sessions_and_the_systems_authorities) {
  eddy_tls_options server = server_of(CERTIFICATES "server.pem", 0);
  setenv("SSL_CERT_FILE", CERTIFICATES "authority.crt", true);
  assert_visit("full verified", server, .host = "localhost", .port = 1);
  pthread_t threads[2];
  for (size_t i = 0; i < COUNT(threads); i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_loop, server.context), 0);
  for (size_t i = 0; i < COUNT(threads); i++)
    pthread_join(threads[i], NULL);
  eddy_tls_context_release(server.context);
  return unsetenv("SSL_CERT_FILE");
}

TASK_TEST(a_session_does_not_outlast_the_authorities_that_the_environment_named) {
  eddy_tls_options server = server_of(CERTIFICATES "server.pem", 0);
  eddy_tls_context *client;
  assert_ok(eddy_tls_context_new(NULL, &client));
  setenv("SSL_CERT_FILE", CERTIFICATES "authority.crt", true);
  assert_visit("full verified", server, client, "localhost", .port = 1);
  assert_visit("resumed verified", server, client, "localhost", .port = 1);
  setenv("SSL_CERT_FILE", CERTIFICATES "missing.crt", true);
  assert_visit("EKEYREJECTED", server, client, "localhost", .port = 1);
  setenv("SSL_CERT_DIR", "/missing:" CERTIFICATES "hashed", true);
  assert_visit("full verified", server, client, "localhost", .port = 1);
  eddy_tls_context_release(server.context);
  eddy_tls_context_release(client);
  return unsetenv("SSL_CERT_FILE") ?: unsetenv("SSL_CERT_DIR");
}

TASK_TEST(a_client_can_trust_the_systems_authorities_and_its_own) {
  setenv("SSL_CERT_FILE", CERTIFICATES "authority.crt", true);
  eddy_tls_options known = server_of(CERTIFICATES "server.pem", 0);
  eddy_tls_options own = server_of(CERTIFICATES "self-signed.pem", 0);
  for (int both = 0; both < 2; both++) {
    eddy_tls_context *client;
    eddy_tls_context_options options = {.authorities.file = CERTIFICATES "self-signed.crt",
                                        .system_authorities = both};
    assert_ok(eddy_tls_context_new(&options, &client));
    assert_visit("full verified", own, client, .host = "localhost");
    assert_visit(both ? "full verified" : "EKEYREJECTED", known, client, .host = "localhost");
    eddy_tls_context_release(client);
  }
  assert_visit("EKEYREJECTED", own, .host = "localhost");
  eddy_tls_context_release(known.context);
  eddy_tls_context_release(own.context);
  return unsetenv("SSL_CERT_FILE");
}

/* Hangs up on its third client. */
static int serve_four(void *listener) {
  eddy_tls_options server = server_of(CERTIFICATES "server.pem", 0);
  for (int i = 0; i < 4; i++) {
    eddy_stream *peer;
    assert_ok(eddy_accept(listener, &peer));
    if (i != 2) {
      assert_ok(greet(peer, &server));
      continue;
    }
    assert_ok(eddy_peek(peer, 1, NULL));
    eddy_stream_reset(peer);
  }
  eddy_tls_context_release(server.context);
  eddy_listener_close(listener);
  return 0;
}

TASK_TEST(connecting_resumes_and_starts_afresh_if_that_fails) {
  static const char *const expected[] = {"full verified", "resumed verified", "full verified"};
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  eddy_address_text address = eddy_address_format(eddy_listener_address(listener));
  assert_ok(eddy_spawn(NULL, serve_four, listener));
  eddy_tls_options client = {.context = new_context(NULL)};
  for (size_t i = 0; i < COUNT(expected); i++) {
    eddy_stream *stream;
    outcome result = outcome_of(eddy_tls_connect(address.text, &client, &stream), &stream);
    assert_string_equal(result.text, expected[i]);
  }
  eddy_tls_context_release(client.context);
  return 0;
}

int main(void) {
  unsetenv("SSL_CERT_DIR");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_the_same_context_host_and_port_resume),
      cmocka_unit_test(an_unverified_session_never_passes_as_verified),
      cmocka_unit_test(the_oldest_session_makes_room),
      cmocka_unit_test(loops_share_sessions_and_the_systems_authorities),
      cmocka_unit_test(a_session_does_not_outlast_the_authorities_that_the_environment_named),
      cmocka_unit_test(a_client_can_trust_the_systems_authorities_and_its_own),
      cmocka_unit_test(connecting_resumes_and_starts_afresh_if_that_fails),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
