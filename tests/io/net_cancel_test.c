/* Every operation on streams and sockets, cancelled at seeded random moments. */
#include "sockets.h"

#include <stdlib.h>
#include <string.h>

static uint64_t seed = 1;

/* Lets an operation get a random distance: nowhere, a few turns, or some microseconds. */
static void dawdle(void) {
  uint32_t choice = random_below(&seed, 8);
  if (choice == 7)
    assert_ok(eddy_sleep(EDDY_US(random_below(&seed, 100))));
  for (uint32_t turn = 0; turn < choice % 4; turn++)
    assert_ok(eddy_sleep(0));
}

/* Cancels `id` soon, and returns its outcome. */
static int64_t cancel_soon(eddy_id id, outcome *result) {
  assert_ok(id);
  dawdle();
  eddy_cancel(id);
  while (!result->done)
    assert_ok(eddy_sleep(0));
  result->done = false;
  return result->error ?: result->value.number;
}
#define CANCEL_SOON(function, ...) cancel_soon(function(__VA_ARGS__, record, &result), &result)

enum { CLIENTS = 2000 };

static int connect_clients(void *listener) {
  for (int i = 0; i < CLIENTS; i++) {
    eddy_stream_reset(connect_to_listener(listener));
    dawdle();
  }
  return 0;
}

TASK_TEST(ten_thousand_cancelled_accepts_lose_no_client_and_no_descriptor) {
  int before = count_descriptors(), accepted = 0, cancelled = 0;
  eddy_listener *listener = listen_locally();
  outcome result = {0};
  assert_ok(eddy_spawn(NULL, connect_clients, listener));
  while (accepted < CLIENTS || cancelled < 10000) {
    CANCEL_SOON(eddy_accept_cb, listener);
    assert_true(result.error == 0 || result.error == -ECANCELED);
    ++*(result.error ? &cancelled : &accepted);
    eddy_value_drop(result.value);
  }
  assert_int_equal(accepted, CLIENTS);
  eddy_listener_close(listener);
  await_descriptors(before);
  return 0;
}

enum { TRANSFER_SIZE = 2 << 20 };

static int write_in_fits(void *stream) {
  outcome result = {0};
  for (size_t sent = 0; sent < TRANSFER_SIZE;) {
    size_t size = 1 + random_below(&seed, 1 << random_below(&seed, 17));
    size = size < TRANSFER_SIZE - sent ? size : TRANSFER_SIZE - sent;
    if (CANCEL_SOON(eddy_write_cb, stream, pattern() + sent, size) == 0)
      sent += size;
    if (random_below(&seed, 4) == 0)
      CANCEL_SOON(eddy_flush_cb, stream);
  }
  while (CANCEL_SOON(eddy_shutdown_cb, stream) == -ECANCELED)
    continue;
  return eddy_close(stream);
}

static void read_in_fits(eddy_stream *stream) {
  static char buffer[1 << 16];
  outcome result = {0};
  size_t total = 0;
  for (int64_t count = 1; count != 0;) {
    size_t size = 2 + random_below(&seed, 1 << random_below(&seed, 16));
    uint32_t kind = random_below(&seed, 4);
    if (kind == 0)
      count = CANCEL_SOON(eddy_read_cb, stream, buffer, size);
    else if (kind == 1)
      count = CANCEL_SOON(eddy_read_exact_cb, stream, buffer, size);
    else if (kind == 2)
      count = CANCEL_SOON(eddy_read_line_cb, stream, buffer, size);
    else if (CANCEL_SOON(eddy_peek_cb, stream, size))
      continue;
    assert_true(count >= 0 || count == -ECANCELED || count == -EMSGSIZE || count == -ENODATA);
    if (kind < 3 && count > 0) {
      assert_true(memcmp(buffer, pattern() + total, count) == 0);
      total += count;
    }
  }
  assert_int_equal(total, TRANSFER_SIZE);
}

TASK_TEST(cancelled_reads_and_writes_neither_lose_nor_repeat_a_byte) {
  stream_pair pairs[] = {tcp_pair(), unix_pair(), pipe_pair()};
  for (size_t i = 0; i < COUNT(pairs); i++) {
    assert_ok(eddy_spawn(NULL, write_in_fits, pairs[i].client));
    read_in_fits(pairs[i].server);
  }
  return 0;
}

static int disregard(int error, eddy_value result, void *data) { return 0; }

/* Several sends in one turn, so that io_uring still has them when their streams are closed. */
TASK_TEST(streams_close_in_the_middle_of_a_send) {
  int before = count_descriptors();
  for (int round = 0; round < 200; round++) {
    stream_pair pair = unix_pair();
    write_text(pair.client, "sent");
    assert_ok(eddy_flush_cb(pair.client, disregard, NULL));
    if (round % 2) {
      eddy_stream_reset(pair.client);
    } else {
      eddy_stream_release(pair.client);
      if (random_below(&seed, 4) == 0)
        assert_reads(pair.server, "sent");
    }
    eddy_stream_release(pair.server);
  }
  await_descriptors(before);
  return 0;
}

static int echo(eddy_stream *peer, void *data) { return (int)eddy_copy(peer, peer); }

static int ignore(eddy_error *error, void *data) { return 0; }

static void use_connection(eddy_stream *stream) {
  outcome result = {0};
  size_t size = random_below(&seed, 1 << random_below(&seed, 21));
  CANCEL_SOON(eddy_write_cb, stream, pattern(), size);
  CANCEL_SOON(eddy_peek_cb, stream, size);
  switch (random_below(&seed, 4)) {
  case 0:
    eddy_stream_reset(stream);
    return;
  case 1:
    CANCEL_SOON(eddy_stream_hand_over_cb, stream);
    eddy_value_drop(result.value);
    break;
  case 2:
    CANCEL_SOON(eddy_shutdown_cb, stream);
    break;
  default:
    break;
  }
  CANCEL_SOON(eddy_close_cb, stream);
}

TASK_TEST(cancelled_connects_closes_and_servers_leak_nothing) {
  int before = count_descriptors(), connected = 0;
  for (int round = 0; round < 100; round++) {
    eddy_listener *listener = listen_locally();
    eddy_address twice[] = {*eddy_listener_address(listener), *eddy_listener_address(listener)};
    outcome served = {0}, result = {0};
    eddy_id server = eddy_serve_on_cb(listener, echo, NULL,
                                      &(eddy_serve_options){.on_error = ignore}, record, &served);
    for (int i = 0; i < 10; i++) {
      CANCEL_SOON(eddy_connect_to_cb, twice, 1 + i % 2,
                  &(eddy_connect_options){.attempt_delay = 1});
      connected += result.error == 0;
      if (result.error == 0)
        use_connection(result.value.pointer);
    }
    assert_int_equal(cancel_soon(server, &served), -ECANCELED);
    eddy_listener_close(listener);
  }
  assert_true(connected > 0);
  await_descriptors(before);
  return 0;
}

TASK_TEST(cancelled_datagrams_and_lookups_did_not_happen) {
  eddy_udp *udp;
  unsigned sent = 0, expected = 0, got;
  eddy_datagram out = {.data = &sent, .size = sizeof sent}, in = {&got, .capacity = sizeof got};
  outcome result = {0};
  assert_ok(eddy_udp_open("127.0.0.1:0", NULL, &udp));
  assert_ok(eddy_udp_local_address(udp, &out.peer));
  while (expected < 500) {
    if (random_below(&seed, 3) == 0)
      sent += CANCEL_SOON(eddy_udp_send_cb, udp, &out, 1) == 1;
    else if (CANCEL_SOON(eddy_udp_receive_cb, udp, &in, 1) == 1)
      assert_int_equal(got, expected++);
    CANCEL_SOON(eddy_lookup_cb, "127.0.0.1", 0, EDDY_FAMILY_ANY);
    assert_true(result.error == 0 || result.error == -ECANCELED);
    eddy_value_drop(result.value);
  }
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 1)
    seed = strtoull(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ten_thousand_cancelled_accepts_lose_no_client_and_no_descriptor),
      cmocka_unit_test(cancelled_reads_and_writes_neither_lose_nor_repeat_a_byte),
      cmocka_unit_test(streams_close_in_the_middle_of_a_send),
      cmocka_unit_test(cancelled_connects_closes_and_servers_leak_nothing),
      cmocka_unit_test(cancelled_datagrams_and_lookups_did_not_happen),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
