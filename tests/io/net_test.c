#include "sockets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void addresses_parse_and_print(void **state) {
  const char *good[] = {"127.0.0.1:80", "[::1]:65535", "[fe80::1%lo]:0", "unix:/a/b", "unix:@name"};
  const char *bad[] = {"",         "80",         ":80",           "127.0.0.1", "127.0.0.1:",
                       "1.2.3:80", "::1:80",     "[1.2.3.4]:80",  "[::1]:-1",  "[::1]:65536",
                       "[::1]:8x", "[::1%?]:80", "example.org:1", "unix:",     "[:1",
                       "[]:1"};
  eddy_address address;
  for (size_t i = 0; i < COUNT(good); i++) {
    assert_ok(eddy_address_parse(good[i], &address));
    assert_string_equal(eddy_address_format(&address).text, good[i]);
  }
  for (size_t i = 0; i < COUNT(bad); i++)
    assert_int_equal(eddy_address_parse(bad[i], &address), -EINVAL);
  eddy_listener *listener;
  assert_int_equal(eddy_listen(NULL, NULL, &listener), -EINVAL);
  char path[109] = "";
  assert_int_equal(eddy_address_of_path(memset(path, 'x', 108), &address), -ENAMETOOLONG);
  eddy_error_release(eddy_error_swap(NULL));
}

static void assert_connects(const char *address) {
  eddy_listener *listener;
  eddy_address peer, local;
  outcome accepted = {0};
  assert_ok(eddy_listen(address, NULL, &listener));
  assert_ok(eddy_accept_cb(listener, record, &accepted));
  eddy_stream *client = connect_to_listener(listener);
  await_outcome(&accepted);
  write_text(client, "hello");
  assert_reads(accepted.value.pointer, "hello");
  assert_ok(eddy_stream_peer_address(client, &peer));
  assert_ok(eddy_stream_local_address(accepted.value.pointer, &local));
  assert_string_equal(eddy_address_format(&peer).text, eddy_address_format(&local).text);
  eddy_value_drop(accepted.value);
  eddy_listener_close(listener);
}

TASK_TEST(connects_over_ipv6) {
  assert_connects("[::1]:0");
  return 0;
}

TASK_TEST(connects_over_ipv4_and_unix_sockets) {
  char folder[] = "/tmp/eddy-net-XXXXXX", path[64], abstract[64];
  snprintf(path, sizeof path, "unix:%s/socket", mkdtemp(folder));
  snprintf(abstract, sizeof abstract, "unix:@%s", folder);
  const char *addresses[] = {"127.0.0.1:0", "localhost:0", "LocalHost:0", path, abstract};
  for (size_t i = 0; i < COUNT(addresses); i++)
    assert_connects(addresses[i]);
  assert_ok(rmdir(folder)); /* so the socket's file is gone */
  return 0;
}

TASK_TEST(a_closed_listener_frees_its_port_at_once) {
  eddy_listener *listener = listen_locally(), *second;
  eddy_address address = *eddy_listener_address(listener);
  assert_int_equal(eddy_listen_on(&address, NULL, &second), -EADDRINUSE);
  for (int i = 0; i < 20; i++) {
    outcome accepted = {0};
    assert_ok(eddy_accept_cb(listener, record, &accepted));
    assert_ok(eddy_sleep(EDDY_US(100)));
    eddy_listener_close(listener);
    assert_ok(eddy_listen_on(&address, NULL, &listener));
    assert_int_equal(await_outcome(&accepted), -ECANCELED);
  }
  eddy_listener_close(listener);

  eddy_stream *stream;
  assert_int_equal(eddy_connect_to(&address, 1, NULL, &stream), -ECONNREFUSED);
  eddy_error *error = eddy_error_take(-ECONNREFUSED);
  assert_non_null(strstr(eddy_error_message(error), eddy_address_format(&address).text));
  eddy_error_release(error);
  return 0;
}

static int option_of(eddy_stream *stream, int name) {
  int value;
  assert_ok(getsockopt(eddy_stream_descriptor(stream), SOL_SOCKET, name, &value,
                       &(socklen_t){sizeof value}));
  return value;
}

TASK_TEST(options_reach_the_kernel) {
  eddy_listen_options shared = {.reuse_port = true};
  eddy_listener *first, *second;
  assert_ok(eddy_listen("127.0.0.1:0", &shared, &first));
  assert_ok(eddy_listen_on(eddy_listener_address(first), &shared, &second));

  eddy_address from, seen;
  eddy_stream *stream;
  assert_ok(eddy_address_parse("127.0.0.2:0", &from));
  assert_ok(eddy_connect_to(eddy_listener_address(first), 1,
                            &(eddy_connect_options){.local = &from}, &stream));
  assert_ok(eddy_stream_local_address(stream, &seen));
  assert_string_equal(eddy_address_host(&seen).text, "127.0.0.2");
  assert_ok(eddy_stream_set_keep_alive(stream, EDDY_MS(1500)));
  assert_int_equal(option_of(stream, SO_KEEPALIVE), 1);
  assert_int_equal(eddy_stream_set_no_delay(pipe_pair().client, true), -ENOTSOCK);
  return 0;
}

TASK_TEST(adopts_a_listening_socket) {
  eddy_listener *listener;
  eddy_stream *peer;
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  assert_int_equal(eddy_listener_adopt(fd, &listener), -EINVAL);
  /* The kernel chooses a name. */
  assert_ok(bind(fd, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)));
  assert_ok(listen(fd, 0));
  assert_ok(eddy_listener_adopt(fd, &listener));
  connect_to_listener(listener);

  outcome behind_full_backlog = {0};
  assert_ok(
      eddy_connect_to_cb(eddy_listener_address(listener), 1, NULL, record, &behind_full_backlog));
  assert_ok(eddy_accept(listener, &peer));
  await_outcome(&behind_full_backlog);
  return behind_full_backlog.error;
}

/* An address whose handshakes get no answer, since its backlog is full. */
static eddy_address silent_address(void) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", &(eddy_listen_options){.backlog = 1}, &listener));
  connect_to_listener(listener);
  connect_to_listener(listener);
  return *eddy_listener_address(listener);
}

static eddy_address refusing_address(void) {
  /* The port of a connection's client is taken, and nothing listens on it. */
  eddy_address address;
  assert_ok(eddy_stream_local_address(tcp_pair().client, &address));
  return address;
}

TASK_TEST(the_first_address_to_answer_wins) {
  eddy_address good = *eddy_listener_address(listen_locally()), peer;
  eddy_address silent[] = {silent_address(), good}, refusing[] = {refusing_address(), good};
  eddy_stream *stream;
  int before = count_descriptors();
  assert_ok(
      eddy_connect_to(silent, 2, &(eddy_connect_options){.attempt_delay = EDDY_MS(5)}, &stream));
  assert_ok(eddy_stream_peer_address(stream, &peer));
  assert_int_equal(peer.port, good.port);
  assert_int_equal(count_descriptors(), before + 1);

  eddy_connect_options patient = {.attempt_delay = EDDY_FOREVER};
  assert_ok(eddy_connect_to(refusing, 2, &patient, &stream));
  refusing[1] = refusing[0];
  assert_int_equal(eddy_connect_to(refusing, 2, &patient, &stream), -ECONNREFUSED);
  eddy_error *error = eddy_error_take(-ECONNREFUSED);
  assert_non_null(eddy_error_other(error, 0));
  eddy_error_release(error);

  /* The other family has the second turn, ahead of the first family's next address. */
  eddy_address mixed[] = {refusing[0], silent[0], {0}};
  eddy_listener *other;
  char name[64];
  snprintf(name, sizeof name, "unix:@eddy-race-%d", getpid());
  assert_ok(eddy_listen(name, NULL, &other));
  mixed[2] = *eddy_listener_address(other);
  return eddy_connect_to(mixed, 3, &patient, &stream);
}

TASK_TEST(a_connect_that_gets_no_answer_is_cancelled) {
  eddy_address silent[] = {silent_address(), silent_address()};
  int before = count_descriptors();
  for (size_t count = 1; count <= 2; count++) {
    eddy_stream *stream;
    EDDY_SCOPE(scope, .timeout = EDDY_MS(10));
    assert_int_equal(eddy_connect_to(silent, count, NULL, &stream), -ETIMEDOUT);
    assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  }
  assert_int_equal(count_descriptors(), before);
  return 0;
}

static int fail_later(void *data) { return -EIO; }

/* Answers "o" with "k", fails at "f", and fails in a timer at "t". */
static int obey(eddy_stream *peer, void *data) {
  char command;
  ssize_t count;
  while ((count = eddy_read(peer, &command, 1)) > 0) {
    if (command == 'f')
      return -EPROTO;
    EDDY_TRY(command == 't' ? eddy_timeout(0, fail_later, NULL) : eddy_write(peer, "k", 1));
  }
  return (int)count;
}

static int note_code(eddy_error *error, void *data) {
  return note((void *)eddy_code_name(eddy_error_code(error)));
}

static void assert_served(eddy_stream *client) {
  write_text(client, "o");
  assert_reads(client, "k");
}

TASK_TEST(a_failed_handler_closes_only_its_connection) {
  eddy_listener *listener = listen_locally();
  outcome served = {0};
  char byte;
  eddy_id id = eddy_serve_on_cb(listener, obey, NULL, &(eddy_serve_options){.on_error = note_code},
                                record, &served);
  eddy_stream *steady = connect_to_listener(listener);
  for (int i = 0; i < 2; i++) {
    eddy_stream *failing = connect_to_listener(listener);
    write_text(failing, i ? "t" : "f");
    assert_int_equal(eddy_read(failing, &byte, 1), -ECONNRESET);
    assert_served(steady);
  }
  assert_notes("EPROTO EIO");
  assert_ok(eddy_cancel(id));
  assert_int_equal(await_outcome(&served), -ECANCELED);
  assert_int_equal(eddy_read(steady, &byte, 1), -ECONNRESET);
  return 0;
}

TASK_TEST(serving_has_a_limit_and_ends_gently) {
  eddy_listener *listener = listen_locally();
  outcome served = {0}, answered = {0};
  assert_ok(eddy_serve_on_cb(listener, obey, NULL, &(eddy_serve_options){.max_connections = 1},
                             record, &served));
  eddy_stream *first = connect_to_listener(listener), *second = connect_to_listener(listener);
  write_text(second, "o");
  assert_ok(eddy_peek_cb(second, 1, record, &answered));
  assert_served(first);
  assert_ok(eddy_sleep(EDDY_MS(10)));
  assert_false(answered.done);
  assert_ok(eddy_close(first));
  assert_int_equal(await_outcome(&answered), 1);
  assert_reads(second, "k");

  eddy_listener_close(listener);
  assert_served(second);
  assert_false(served.done);
  assert_ok(eddy_close(second));
  return (int)await_outcome(&served);
}

static int outlive_the_client(eddy_stream *peer, void *listener) {
  eddy_listener_close(listener);
  EDDY_TRY(eddy_write(peer, "x", 1));
  return (int)eddy_read(peer, &(char){0}, 1);
}

static int miss_a_deadline(eddy_stream *peer, void *listener) {
  eddy_listener_close(listener);
  return eddy_fail(-ETIMEDOUT, "the database did not answer");
}

static int read_and_reset(void *client) {
  eddy_read(client, &(char){0}, 1);
  eddy_stream_reset(client);
  return 0;
}

static void serve_one_client(eddy_serve_handler *handler) {
  eddy_listener *listener = listen_locally();
  eddy_stream *client;
  assert_ok(eddy_connect_to(eddy_listener_address(listener), 1, NULL, &client));
  assert_ok(eddy_spawn(NULL, read_and_reset, client));
  assert_ok(eddy_serve_on(listener, handler, listener, NULL));
}

TASK_TEST(a_server_is_silent_only_about_a_client_that_went_away) {
  assert_complains(serve_one_client(miss_a_deadline), "the database did not answer");
  /* Nothing may come between the two marks. */
  assert_complains((fputs("<", stderr), serve_one_client(outlive_the_client), fputs(">", stderr)),
                   "<>");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_server_is_silent_only_about_a_client_that_went_away),
      cmocka_unit_test(addresses_parse_and_print),
      UNLESS(!has_ipv6(), cmocka_unit_test(connects_over_ipv6)),
      cmocka_unit_test(connects_over_ipv4_and_unix_sockets),
      cmocka_unit_test(a_closed_listener_frees_its_port_at_once),
      cmocka_unit_test(options_reach_the_kernel),
      cmocka_unit_test(adopts_a_listening_socket),
      cmocka_unit_test(the_first_address_to_answer_wins),
      cmocka_unit_test(a_connect_that_gets_no_answer_is_cancelled),
      cmocka_unit_test(a_failed_handler_closes_only_its_connection),
      cmocka_unit_test(serving_has_a_limit_and_ends_gently),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
