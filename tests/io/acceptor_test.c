/* Draining a listener, and dealing its clients out to several. */
#include "support.h"

#include <eddy/lowlevel/acceptor.h>

enum { MANY = 200 }; /* more than a listener or an acceptor queues */

static eddy_listener *listen_anywhere(void) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  return listener;
}

/* The loop closes the streams. */
static void connect_clients(const eddy_listener *listener, int count) {
  for (eddy_stream *client; count > 0; count--)
    assert_ok(eddy_connect_to(eddy_listener_address(listener), 1, NULL, &client));
}

static int accept_clients(eddy_listener *listener, int most) {
  int count = 0;
  for (eddy_stream *peer; count < most && eddy_accept(listener, &peer) == 0; count++)
    eddy_stream_reset(peer);
  return count;
}

TASK_TEST(draining_keeps_clients_that_have_connected) {
  EDDY_AUTO eddy_listener *listener = listen_anywhere();
  connect_clients(listener, 1);
  assert_int_equal(accept_clients(listener, 1), 1);
  connect_clients(listener, MANY);
  eddy_listener_drain(listener);
  eddy_listener_drain(listener);
  eddy_stream *stream;
  assert_int_equal(eddy_connect_to(eddy_listener_address(listener), 1, NULL, &stream),
                   -ECONNREFUSED);
  assert_int_equal(accept_clients(listener, 2 * MANY), MANY);
  assert_int_equal(eddy_accept(listener, &stream), -ECANCELED);
  return 0;
}

static int drain(void *listener) {
  eddy_listener_drain(listener);
  return 0;
}

TASK_TEST(draining_ends_an_accept_that_waits) {
  EDDY_AUTO eddy_listener *listener = listen_anywhere();
  assert_ok(eddy_immediate(drain, listener));
  assert_int_equal(accept_clients(listener, 1), 0);
  return 0;
}

typedef struct table {
  eddy_listener *socket, *members[2];
  eddy_acceptor *acceptor;
  eddy_task *dealer;
} table;

static int deal(void *acceptor) { return eddy_acceptor_run(acceptor); }

static table open_table(void) {
  table self = {.socket = listen_anywhere()};
  assert_ok(eddy_acceptor_new(self.socket, &self.acceptor));
  for (size_t i = 0; i < COUNT(self.members); i++)
    assert_ok(eddy_acceptor_listen(self.acceptor, &self.members[i]));
  assert_ok(eddy_task_start(NULL, deal, self.acceptor, NULL, &self.dealer));
  return self;
}

static void stop_dealing(table *self) {
  eddy_listener_drain(self->socket);
  assert_ok(eddy_task_join(self->dealer));
  eddy_acceptor_free(self->acceptor);
}

TASK_TEST(a_member_that_never_accepts_holds_no_client_up) {
  table self = open_table();
  connect_clients(self.socket, MANY);
  assert_int_equal(accept_clients(self.members[0], MANY), MANY);
  stop_dealing(&self);
  return 0;
}

TASK_TEST(the_clients_of_a_member_that_leaves_go_to_the_others) {
  table self = open_table();
  connect_clients(self.socket, MANY);
  stop_dealing(&self);
  eddy_listener_close(self.members[0]);
  eddy_listener_drain(self.members[1]);
  assert_int_equal(accept_clients(self.members[1], 2 * MANY), MANY);
  return 0;
}

TASK_TEST(clients_that_nobody_takes_are_reset) {
  table self = open_table();
  eddy_stream *client;
  assert_ok(eddy_connect_to(eddy_listener_address(self.members[0]), 1, NULL, &client));
  stop_dealing(&self);
  eddy_listener_close(self.members[0]);
  eddy_listener_close(self.members[1]);
  assert_int_equal(eddy_read(client, &(char){0}, 1), -ECONNRESET);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(draining_keeps_clients_that_have_connected),
      cmocka_unit_test(draining_ends_an_accept_that_waits),
      cmocka_unit_test(a_member_that_never_accepts_holds_no_client_up),
      cmocka_unit_test(the_clients_of_a_member_that_leaves_go_to_the_others),
      cmocka_unit_test(clients_that_nobody_takes_are_reset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
