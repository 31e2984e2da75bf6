#include "sockets.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static ssize_t arrived(eddy_stream *stream) {
  char buffer[256];
  return recv(eddy_stream_descriptor(stream), buffer, sizeof buffer, MSG_PEEK | MSG_DONTWAIT);
}

TASK_TEST(small_writes_are_gathered_until_the_loop_waits) {
  stream_pair pair = unix_pair();
  write_text(pair.client, "a");
  assert_ok(eddy_writev(pair.client, (eddy_bytes[]){{"b", 1}, {NULL, 0}, {"cd", 2}}, 3));
  assert_ok(eddy_write_now(pair.client, "e", 1));
  assert_int_equal(eddy_stream_unsent(pair.client), 5);
  assert_int_equal(arrived(pair.server), -1);
  assert_reads(pair.server, "abcde");
  assert_ok(eddy_flush(pair.client));
  assert_int_equal(eddy_stream_unsent(pair.client), 0);
  return 0;
}

static void output_is_sent_before_the_loop_returns(void **state) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  stream_pair pair = unix_pair();
  assert_ok(eddy_write_now(pair.client, "abc", 3));
  assert_ok(eddy_loop_run(loop, EDDY_RUN_NO_WAIT));
  assert_int_equal(arrived(pair.server), 3);
  assert_ok(eddy_loop_free(loop));
}

TASK_TEST(later_writes_do_not_put_a_flush_off) {
  stream_pair pair = unix_pair();
  outcome flushed = {0};
  /* On io_uring, only a turn's later sends are asynchronous. */
  write_text(pair.server, "first");
  assert_ok(eddy_flush(pair.server));
  write_text(pair.client, "a");
  assert_ok(eddy_flush_cb(pair.client, record, &flushed));
  assert_ok(eddy_write_now(pair.client, pattern(), STALLING_SIZE));
  assert_ok(await_outcome(&flushed));
  eddy_stream_reset(pair.client);
  return 0;
}

TASK_TEST(many_streams_send_in_one_turn_until_their_peers_stall_or_go) {
  enum { PIECE = 10000, ROUNDS = 60 };
  stream_pair pairs[8];
  for (size_t i = 0; i < COUNT(pairs); i++)
    pairs[i] = unix_pair();
  for (size_t round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < COUNT(pairs); i++)
      assert_ok(eddy_write_now(pairs[i].client, pattern() + round * PIECE, PIECE));
    assert_ok(eddy_sleep(EDDY_US(10)));
  }
  for (size_t i = 0; i < COUNT(pairs); i += 2) {
    size_t count;
    eddy_stream_release(pairs[i].client);
    assert_ok(read_pattern(pairs[i].server, &count));
    assert_int_equal(count, PIECE * ROUNDS);
    eddy_stream_reset(pairs[i + 1].server);
    assert_int_equal(eddy_close(pairs[i + 1].client), -EPIPE);
  }
  return 0;
}

TASK_TEST(waiting_writes_go_out_whole_and_in_order) {
  stream_pair pairs[] = {tcp_pair(), unix_pair(), pipe_pair()};
  uint64_t seed = 1;
  for (size_t i = 0; i < COUNT(pairs); i++) {
    size_t total = 0, count;
    while (total < STALLING_SIZE - 400000) {
      eddy_bytes pieces[3];
      for (size_t p = 0; p < COUNT(pieces); p++) {
        pieces[p] =
            (eddy_bytes){pattern() + total, random_below(&seed, 1 << random_below(&seed, 18))};
        total += pieces[p].size;
      }
      assert_ok(eddy_writev_cb(pairs[i].client, pieces, COUNT(pieces), NULL, NULL));
    }
    assert_int_equal(eddy_write_now(pairs[i].client, "x", 1), -EBUSY);
    assert_ok(eddy_close_cb(pairs[i].client, NULL, NULL));
    assert_ok(read_pattern(pairs[i].server, &count));
    assert_int_equal(count, total);
  }
  return 0;
}

static int write_briefly(eddy_stream *stream, const char *bytes, size_t size) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(20));
  return eddy_write(stream, bytes, size);
}

TASK_TEST(a_cancelled_small_write_sends_nothing) {
  stream_pair pair = tcp_pair();
  size_t total = 0, count;
  while (write_briefly(pair.client, pattern() + total, 40000) == 0)
    total += 40000;
  assert_in_range(eddy_stream_unsent(pair.client), 1, EDDY_STREAM_BUFFER);
  assert_ok(eddy_close_cb(pair.client, NULL, NULL));
  assert_ok(read_pattern(pair.server, &count));
  assert_int_equal(count, total);
  return 0;
}

TASK_TEST(a_cancelled_large_write_that_found_no_room_does_no_harm) {
  stream_pair pair = pipe_pair();
  size_t count;
  ssize_t full = write(eddy_stream_descriptor(pair.client), pattern(), STALLING_SIZE);
  assert_in_range(full, 1, STALLING_SIZE / 2);
  assert_int_equal(write_briefly(pair.client, pattern(), STALLING_SIZE), -ETIMEDOUT);
  assert_ok(eddy_write_cb(pair.client, pattern() + full, STALLING_SIZE - full, NULL, NULL));
  assert_ok(eddy_close_cb(pair.client, NULL, NULL));
  assert_ok(read_pattern(pair.server, &count));
  assert_int_equal(count, STALLING_SIZE);
  return 0;
}

TASK_TEST(a_cancelled_large_write_is_out_of_the_way_at_once) {
  stream_pair pair = pipe_pair();
  outcome large = {0};
  assert_true(write(eddy_stream_descriptor(pair.client), pattern(), STALLING_SIZE) > 0);
  eddy_id id = eddy_write_cb(pair.client, pattern(), STALLING_SIZE, record, &large);
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy_cancel(id));
  assert_ok(eddy_write_now(pair.client, "x", 1));
  assert_int_equal(await_outcome(&large), -ECANCELED);
  eddy_stream_reset(pair.client);
  return 0;
}

TASK_TEST(a_reset_fails_a_large_write_and_those_behind_it) {
  stream_pair pair = tcp_pair();
  outcome large = {0}, small = {0};
  assert_ok(eddy_write_cb(pair.client, pattern(), STALLING_SIZE, record, &large));
  assert_ok(eddy_write_cb(pair.client, "x", 1, record, &small));
  eddy_stream_reset(pair.client);
  assert_int_equal(await_outcome(&small), -ECANCELED);
  assert_int_equal(large.error, -ECANCELED);
  return 0;
}

static void assert_cut_short(eddy_stream *stream) {
  size_t count;
  assert_int_equal(read_pattern(stream, &count), -ECONNRESET);
}

TASK_TEST(a_partly_sent_write_breaks_the_stream) {
  stream_pair pair = tcp_pair();
  assert_int_equal(write_briefly(pair.client, pattern(), STALLING_SIZE), -ETIMEDOUT);
  assert_int_equal(eddy_write(pair.client, "x", 1), -ECONNABORTED);
  assert_int_equal(eddy_shutdown(pair.client), -ECONNABORTED);
  assert_int_equal(eddy_close(pair.client), -ECONNABORTED);
  assert_cut_short(pair.server);
  return 0;
}

TASK_TEST(a_late_close_resets) {
  stream_pair pair = tcp_pair();
  assert_ok(eddy_write_now(pair.client, pattern(), STALLING_SIZE));
  eddy_stream_set_close_timeout(pair.client, EDDY_MS(10));
  assert_int_equal(eddy_close(pair.client), -ETIMEDOUT);
  assert_cut_short(pair.server);
  return 0;
}

static int close_within(eddy_stream *stream, eddy_time timeout) {
  EDDY_SCOPE(scope, .timeout = timeout);
  if (timeout == 0)
    eddy_scope_cancel(scope);
  return eddy_close(stream);
}

TASK_TEST(a_cancelled_close_resets_and_releases) {
  for (int stalled = 0; stalled < 2; stalled++) {
    stream_pair pair = tcp_pair();
    assert_ok(eddy_write_now(pair.client, pattern(), stalled ? STALLING_SIZE : 10));
    int before = count_descriptors();
    assert_int_equal(close_within(pair.client, EDDY_MS(10) * stalled),
                     stalled ? -ETIMEDOUT : -ECANCELED);
    assert_int_equal(count_descriptors(), before - 1);
    assert_cut_short(pair.server);
  }
  return 0;
}

TASK_TEST(a_half_closed_stream_still_reads) {
  stream_pair pair = tcp_pair();
  char byte;
  write_text(pair.client, "question");
  assert_ok(eddy_shutdown(pair.client));
  assert_int_equal(eddy_write(pair.client, "x", 1), -EPIPE);
  assert_reads(pair.server, "question");
  assert_int_equal(eddy_read(pair.server, &byte, 1), 0);
  write_text(pair.server, "answer");
  assert_ok(eddy_close(pair.server));
  assert_reads(pair.client, "answer");
  return eddy_close(pair.client);
}

TASK_TEST(closing_with_unread_input_loses_no_output) {
  enum { ANSWER_SIZE = 300000 };
  int before = count_descriptors();
  stream_pair pair = tcp_pair();
  size_t count;
  assert_ok(eddy_write(pair.client, pattern(), 100000));
  assert_ok(eddy_flush(pair.client));
  assert_ok(eddy_write_now(pair.server, pattern(), ANSWER_SIZE));
  eddy_stream_release(pair.server);
  assert_ok(eddy_sleep(EDDY_MS(10)));
  assert_ok(read_pattern(pair.client, &count));
  assert_int_equal(count, ANSWER_SIZE);
  assert_ok(eddy_close(pair.client));
  await_descriptors(before);
  return 0;
}

TASK_TEST(lingering_is_bounded) {
  stream_pair pair = tcp_pair();
  int before = count_descriptors();
  write_text(pair.server, "bye");
  assert_ok(eddy_close(pair.server));
  assert_int_equal(count_descriptors(), before);
  await_descriptors(before - 1);
  return 0;
}

TASK_TEST(a_closed_peer_gives_epipe_without_a_signal) {
  signal(SIGPIPE, SIG_DFL);
  stream_pair pairs[] = {tcp_pair(), unix_pair(), pipe_pair(), unix_pair()};
  for (size_t i = 0; i < COUNT(pairs); i++) {
    assert_ok(eddy_close(pairs[i].server));
    int result;
    do
      result = eddy_write(pairs[i].client, pattern(), i == 3 ? 100000 : 1)
                   ?: eddy_flush(pairs[i].client);
    while (result == 0);
    assert_int_equal(result, -EPIPE);
    assert_int_equal(eddy_write(pairs[i].client, "x", 1), -EPIPE);
    assert_int_equal(eddy_close(pairs[i].client), -EPIPE);
  }
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  assert_false(sigismember(&blocked, SIGPIPE));
  assert_true(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
  return 0;
}

static int copy_and_close(void *data) {
  stream_pair *ends = data;
  assert_int_equal(eddy_copy(ends->server, ends->client), STALLING_SIZE);
  return eddy_close(ends->client);
}

TASK_TEST(copies_one_stream_to_another) {
  stream_pair source = pipe_pair(), sink = tcp_pair();
  size_t count;
  EDDY_SCOPE(scope);
  assert_ok(eddy_write_now(source.client, pattern(), STALLING_SIZE));
  eddy_stream_release(source.client);
  stream_pair ends = {sink.client, source.server};
  assert_ok(eddy_spawn(scope, copy_and_close, &ends));
  assert_ok(read_pattern(sink.server, &count));
  assert_int_equal(count, STALLING_SIZE);
  return eddy_scope_join(scope);
}

static int open_and_fail(void *data) {
  tcp_pair();
  return -EIO;
}

TASK_TEST(a_failed_domain_closes_its_streams) {
  int before = count_descriptors();
  assert_int_equal(eddy_domain_run(open_and_fail, NULL), -EIO);
  await_descriptors(before);
  return 0;
}

static int say_bye(void *descriptor) {
  stream_pair pair = tcp_pair();
  *(int *)descriptor = eddy_stream_descriptor(pair.server);
  write_text(pair.server, "bye");
  return eddy_close(pair.server);
}

static void lingering_lets_the_loop_end(void **state) {
  eddy_loop *loop;
  int before = count_descriptors(), lingerer = -1;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_spawn(NULL, say_bye, &lingerer));
  assert_ok(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE));
  assert_ok(fcntl(lingerer, F_GETFD));
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(count_descriptors(), before);
}

VIRTUAL_TEST(a_slow_reader_that_speaks_late_loses_no_output) {
  enum { ANSWER_SIZE = 200000 };
  stream_pair pair = tcp_pair();
  size_t count;
  assert_ok(eddy_stream_set_buffer_sizes(pair.client, 70000, 0));
  assert_ok(eddy_stream_set_buffer_sizes(pair.server, 0, ANSWER_SIZE));
  assert_ok(eddy_write(pair.server, pattern(), ANSWER_SIZE));
  assert_ok(eddy_close(pair.server));
  assert_ok(eddy_sleep(EDDY_SECONDS(10)));
  write_text(pair.client, "ping");
  assert_ok(eddy_flush(pair.client));
  assert_ok(read_pattern(pair.client, &count));
  assert_int_equal(count, ANSWER_SIZE);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(small_writes_are_gathered_until_the_loop_waits),
      cmocka_unit_test(output_is_sent_before_the_loop_returns),
      cmocka_unit_test(later_writes_do_not_put_a_flush_off),
      cmocka_unit_test(many_streams_send_in_one_turn_until_their_peers_stall_or_go),
      cmocka_unit_test(waiting_writes_go_out_whole_and_in_order),
      cmocka_unit_test(a_cancelled_small_write_sends_nothing),
      cmocka_unit_test(a_cancelled_large_write_that_found_no_room_does_no_harm),
      cmocka_unit_test(a_reset_fails_a_large_write_and_those_behind_it),
      cmocka_unit_test(a_partly_sent_write_breaks_the_stream),
      cmocka_unit_test(a_late_close_resets),
      cmocka_unit_test(a_cancelled_large_write_is_out_of_the_way_at_once),
      cmocka_unit_test(a_cancelled_close_resets_and_releases),
      cmocka_unit_test(a_half_closed_stream_still_reads),
      cmocka_unit_test(closing_with_unread_input_loses_no_output),
      cmocka_unit_test(lingering_is_bounded),
      cmocka_unit_test(a_closed_peer_gives_epipe_without_a_signal),
      cmocka_unit_test(copies_one_stream_to_another),
      cmocka_unit_test(a_failed_domain_closes_its_streams),
      cmocka_unit_test(lingering_lets_the_loop_end),
      cmocka_unit_test(a_slow_reader_that_speaks_late_loses_no_output),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
