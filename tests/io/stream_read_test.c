#include "sockets.h"

#include <eddy/lowlevel/transport.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

TASK_TEST(reads_some_exact_and_lines) {
  stream_pair pairs[] = {tcp_pair(), unix_pair(), pipe_pair()};
  for (size_t i = 0; i < COUNT(pairs); i++) {
    eddy_stream *in = pairs[i].server;
    char buffer[8];
    write_text(pairs[i].client, "abcdeone\r\n\nlonger than 8\nend");
    assert_ok(eddy_close(pairs[i].client));
    assert_int_equal(eddy_read(in, buffer, 0), -EINVAL);
    assert_int_equal(eddy_read(in, buffer, 2), 2);
    assert_reads(in, "cde");
    assert_int_equal(eddy_read_line(in, buffer, sizeof buffer), 5);
    assert_string_equal(buffer, "one\r\n");
    assert_int_equal(eddy_read_line(in, buffer, sizeof buffer), 1);
    assert_int_equal(eddy_read_line(in, buffer, sizeof buffer), -EMSGSIZE);
    assert_reads(in, "longer than 8\n");
    assert_int_equal(eddy_read_exact(in, buffer, 4), -ENODATA);
    assert_int_equal(eddy_read_line(in, buffer, 4), 3);
    assert_string_equal(buffer, "end");
    assert_int_equal(eddy_read_line(in, buffer, sizeof buffer), 0);
    assert_int_equal(eddy_read_exact(in, buffer, 4), 0);
    assert_int_equal(eddy_read(in, buffer, 4), 0);
  }
  return 0;
}

static ssize_t read_briefly(__typeof__(eddy_read) *read, eddy_stream *stream, void *buffer) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  return read(stream, buffer, 8);
}

TASK_TEST(a_cancelled_read_leaves_its_buffer_and_the_data_alone) {
  stream_pair pair = tcp_pair();
  char buffer[8];
  assert_int_equal(read_briefly(eddy_read, pair.server, buffer), -ETIMEDOUT);
  memcpy(buffer, "refill!", 8);
  write_text(pair.client, "half");
  assert_int_equal(eddy_peek(pair.server, 4, NULL), 4);
  assert_int_equal(read_briefly(eddy_read_exact, pair.server, buffer), -ETIMEDOUT);
  assert_string_equal(buffer, "refill!");
  assert_reads(pair.server, "half");
  return 0;
}

enum { PART = 300000, WHOLE = 2 * PART };

/* Starts an exact read of more than has been sent, and waits until it has all of that. */
static eddy_id start_large_read(stream_pair pair, char *buffer, outcome *result) {
  eddy_id id = eddy_read_exact_cb(pair.server, buffer, WHOLE, record, result);
  assert_ok(eddy_write(pair.client, pattern(), PART));
  assert_ok(eddy_flush(pair.client));
  assert_ok(eddy_sleep(EDDY_MS(5)));
  return id;
}

TASK_TEST(a_large_exact_read_that_stops_early_takes_nothing) {
  static char buffer[WHOLE];
  for (int cancel = 0; cancel < 2; cancel++) {
    stream_pair pairs[] = {tcp_pair(), unix_pair(), pipe_pair()};
    for (size_t i = 0; i < COUNT(pairs); i++) {
      outcome result = {0};
      eddy_id id = start_large_read(pairs[i], buffer, &result);
      if (cancel)
        assert_ok(eddy_cancel(id));
      eddy_stream_release(pairs[i].client);
      assert_int_equal(await_outcome(&result), cancel ? -ECANCELED : -ENODATA);
      memset(buffer, 0, sizeof buffer);
      size_t count;
      assert_ok(read_pattern(pairs[i].server, &count));
      assert_int_equal(count, PART);
    }
  }
  return 0;
}

TASK_TEST(the_input_can_be_edited_while_a_large_exact_read_waits) {
  static char buffer[WHOLE];
  for (int edit = 0; edit < 4; edit++) {
    stream_pair pair = unix_pair();
    outcome result = {0};
    start_large_read(pair, buffer, &result);
    if (edit == 1)
      assert_memory_equal(eddy_stream_unread(pair.server).data, pattern(), PART / 2);
    if (edit == 2)
      eddy_stream_consume(pair.server, 1);
    if (edit == 3)
      assert_ok(eddy_stream_push_back(pair.server, "!", 1));
    assert_ok(eddy_write(pair.client, pattern() + PART, PART + 1));
    assert_int_equal(await_outcome(&result), WHOLE);
    assert_memory_equal(buffer + (edit == 3), pattern() + (edit == 2), WHOLE - (edit == 3));
  }
  return 0;
}

TASK_TEST(callbacks_come_later_and_one_read_waits_at_a_time) {
  stream_pair pair = tcp_pair();
  char line[16], other;
  outcome first = {0}, second = {0};
  assert_ok(eddy_read_line_cb(pair.server, line, sizeof line, record, &first));
  assert_int_equal(eddy_read(pair.server, &other, 1), -EBUSY);
  write_text(pair.client, "one\nt");
  assert_int_equal(await_outcome(&first), 4);
  assert_ok(eddy_read_cb(pair.server, &other, 1, record, &second));
  assert_false(second.done);
  assert_int_equal(await_outcome(&second), 1);
  assert_int_equal(other, 't');
  return 0;
}

TASK_TEST(peeked_bytes_stay_in_place_while_more_arrive) {
  stream_pair pair = tcp_pair();
  const char *bytes;
  write_text(pair.client, "head");
  assert_int_equal(eddy_peek(pair.server, 4, &bytes), 4);
  eddy_stream_consume(pair.server, 4);
  assert_ok(eddy_write(pair.client, pattern(), 50000));
  assert_ok(eddy_flush(pair.client));
  assert_ok(eddy_sleep(EDDY_MS(5)));
  assert_memory_equal(bytes, "head", 4);

  assert_ok(eddy_stream_push_back(pair.server, bytes + 2, 2));
  assert_reads(pair.server, "ad");
  assert_ok(eddy_shutdown(pair.client));
  assert_int_equal(eddy_peek(pair.server, 60000, &bytes), 50000);
  assert_memory_equal(bytes, pattern(), 50000);
  return 0;
}

TASK_TEST(a_reader_that_lags_stops_the_sender) {
  stream_pair pair = tcp_pair();
  outcome written = {0};
  size_t count;
  assert_ok(eddy_write_cb(pair.client, pattern(), STALLING_SIZE, record, &written));
  assert_ok(eddy_shutdown_cb(pair.client, NULL, NULL));
  assert_ok(eddy_peek(pair.server, 1, NULL));
  assert_ok(eddy_sleep(EDDY_MS(50)));
  assert_false(written.done);
  assert_true(eddy_stream_unread(pair.server).size <= 3 * EDDY_STREAM_BUFFER);
  assert_ok(read_pattern(pair.server, &count));
  assert_int_equal(count, STALLING_SIZE);
  return (int)await_outcome(&written);
}

TASK_TEST(a_full_socket_is_not_emptied_into_memory) {
  eddy_listener *listener = listen_locally();
  stream_pair pair = {.client = connect_to_listener(listener)};
  assert_ok(eddy_accept(listener, &pair.server));
  assert_ok(eddy_stream_set_buffer_sizes(pair.server, STALLING_SIZE, 0));
  assert_ok(eddy_write_now(pair.client, pattern(), STALLING_SIZE));
  assert_ok(eddy_peek(pair.server, 1, NULL));
  assert_ok(eddy_sleep(EDDY_MS(20)));
  assert_in_range(eddy_stream_unread(pair.server).size, 1, 140 << 10);
  eddy_stream_reset(pair.client);
  return 0;
}

TASK_TEST(a_burst_on_many_sockets_outlasts_the_shared_buffers) {
  stream_pair pairs[400];
  char buffer[20000];
  for (size_t i = 0; i < COUNT(pairs); i++) {
    pairs[i] = unix_pair();
    assert_int_equal(eddy_try_read(pairs[i].server, buffer, 1), -EAGAIN);
  }
  assert_ok(eddy_sleep(EDDY_MS(1)));
  for (size_t i = 0; i < COUNT(pairs); i++)
    assert_int_equal(write(eddy_stream_descriptor(pairs[i].client), pattern() + i, sizeof buffer),
                     sizeof buffer);
  for (size_t i = 0; i < COUNT(pairs); i++) {
    assert_int_equal(eddy_read_exact(pairs[i].server, buffer, sizeof buffer), sizeof buffer);
    assert_memory_equal(buffer, pattern() + i, sizeof buffer);
  }
  return 0;
}

static int expect_cancelled_peek(void *stream) {
  const char *bytes;
  assert_int_equal(eddy_peek(stream, 1, &bytes), -ECANCELED);
  return 0;
}

TASK_TEST(closing_fails_a_waiting_read_and_an_uncollected_peek) {
  for (int completed = 0; completed < 2; completed++) {
    stream_pair pair = unix_pair();
    eddy_task *task;
    assert_ok(eddy_task_start(NULL, expect_cancelled_peek, pair.server,
                              &(eddy_task_options){.eager = true}, &task));
    assert_ok(eddy_stream_push_back(pair.server, "x", completed));
    assert_ok(eddy_close(pair.server));
    assert_ok(eddy_task_join(task));
  }
  return 0;
}

TASK_TEST(a_reset_is_no_clean_end_even_if_a_write_saw_it_first) {
  stream_pair pair = tcp_pair();
  char byte;
  eddy_stream_reset(pair.client);
  assert_ok(eddy_wait_ready(eddy_stream_descriptor(pair.server), EDDY_READABLE));
  write_text(pair.server, "x");
  assert_int_equal(eddy_flush(pair.server), -ECONNRESET);
  assert_int_equal(eddy_read(pair.server, &byte, 1), -ECONNRESET);
  assert_int_equal(eddy_read(pair.server, &byte, 1), -ECONNRESET);
  return 0;
}

TASK_TEST(handing_over_stops_the_receive) {
  stream_pair pair = tcp_pair();
  write_text(pair.client, "early");
  assert_reads(pair.server, "ear");
  int fd = eddy_stream_hand_over(pair.server);
  assert_ok(fd);
  write_text(pair.client, "late");
  assert_reads(pair.server, "ly");
  assert_ok(eddy_close(pair.server));

  eddy_stream *heir;
  assert_ok(eddy_stream_adopt(fd, &heir));
  assert_reads(heir, "late");
  write_text(heir, "open");
  assert_reads(pair.client, "open");
  return 0;
}

TASK_TEST(an_adopted_socket_is_not_read_ahead) {
  int fds[2];
  char byte;
  eddy_stream *stream;
  assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
  assert_ok(eddy_stream_open(fds[0], &stream));
  assert_int_equal(read_briefly(eddy_read, stream, (char[8]){0}), -ETIMEDOUT);
  assert_int_equal(write(fds[1], "x", 1), 1);
  assert_ok(eddy_sleep(EDDY_MS(5)));
  assert_int_equal(recv(fds[0], &byte, 1, MSG_DONTWAIT), 1);
  return close(fds[0]) | close(fds[1]);
}

static void assert_next_byte_stays_in_pipe(const int fds[2]) {
  char byte;
  assert_int_equal(write(fds[1], "x", 1), 1);
  assert_ok(eddy_sleep(EDDY_MS(5)));
  assert_int_equal(read(fds[0], &byte, 1), 1);
}

TASK_TEST(a_pipe_is_read_only_while_a_read_waits) {
  int fds[2];
  char buffer[8];
  eddy_stream *stream;
  outcome pushed = {0}, closed = {0};
  assert_ok(pipe2(fds, O_NONBLOCK));
  assert_ok(eddy_stream_open(fds[0], &stream));

  assert_int_equal(read_briefly(eddy_read, stream, buffer), -ETIMEDOUT);
  assert_next_byte_stays_in_pipe(fds);

  assert_int_equal(eddy_try_read(stream, buffer, 1), -EAGAIN);
  assert_next_byte_stays_in_pipe(fds);

  assert_ok(eddy_read_cb(stream, buffer, 1, record, &pushed));
  assert_ok(eddy_stream_push_back(stream, "p", 1));
  assert_next_byte_stays_in_pipe(fds);
  assert_int_equal(await_outcome(&pushed), 1);

  assert_ok(eddy_read_cb(stream, buffer, 1, record, &closed));
  eddy_stream_release(stream);
  assert_next_byte_stays_in_pipe(fds);
  assert_int_equal(await_outcome(&closed), -ECANCELED);
  return close(fds[0]) | close(fds[1]);
}

static int note_line(eddy_value *line, void *data) {
  return note(*(char *)line->pointer ? line->pointer : "-");
}

static int collect_lines(const char *text, size_t size) {
  stream_pair pair = pipe_pair();
  assert_ok(eddy_write(pair.client, text, size));
  assert_ok(eddy_close(pair.client));
  return eddy_flow_collect(eddy_stream_lines(pair.server, 5), note_line, NULL);
}
#define COLLECT_LINES(text) collect_lines(text, sizeof(text) - 1)

TASK_TEST(the_flow_of_lines_takes_files_as_they_are_saved) {
  assert_ok(COLLECT_LINES("first\n\nlast\n"));
  assert_notes("first - last");
  assert_ok(COLLECT_LINES("\xEF\xBB\xBF"
                          "first\r\n\r\nlast"));
  assert_notes("first - last");
  assert_ok(COLLECT_LINES("\xEF\xBB\xBF"));
  assert_notes("");
  assert_int_equal(COLLECT_LINES("ok\nsixsix\n"), -EMSGSIZE);
  assert_notes("ok");
  assert_int_equal(COLLECT_LINES("a\0b\n"), -EILSEQ);
  return 0;
}

static void an_unreferenced_read_lets_the_loop_end(void **state) {
  eddy_loop *loop;
  outcome result = {0};
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_unref(eddy_peek_cb(unix_pair().server, 1, record, &result)));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_false(result.done);
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(result.error, -ECANCELED);
}

typedef struct {
  eddy_runnable runnable;
  int runs;
} counting_waker;

static int count_run(eddy_runnable *runnable) {
  ((counting_waker *)runnable)->runs++;
  return 0;
}

static void await_runs(const counting_waker *waker, int runs) {
  while (waker->runs < runs)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(waker->runs, runs);
}

TASK_TEST(a_waker_runs_once_its_peek_would_end) {
  static const eddy_runnable_type type = {.name = "waker", .run = count_run};
  stream_pair pairs[] = {tcp_pair(), unix_pair(), pipe_pair()};
  for (size_t i = 0; i < COUNT(pairs); i++) {
    eddy_stream *in = pairs[i].server;
    counting_waker waker = {0};
    eddy_runnable_open(&waker.runnable, &type, eddy_context_current());
    assert_int_equal(eddy_try_peek(in, 3, &waker.runnable), -EAGAIN);
    assert_int_equal(eddy_peek(in, 1, NULL), -EBUSY);
    write_text(pairs[i].client, "ab");
    while (eddy_stream_unread(in).size < 2)
      assert_ok(eddy_sleep(EDDY_MS(1)));
    assert_int_equal(waker.runs, 0);
    write_text(pairs[i].client, "c");
    await_runs(&waker, 1);
    assert_int_equal(eddy_try_peek(in, 3, &waker.runnable), 3);

    assert_int_equal(eddy_try_peek(in, 4, &waker.runnable), -EAGAIN);
    assert_int_equal(eddy_try_peek(in, 4, NULL), -EAGAIN);
    write_text(pairs[i].client, "d");
    assert_int_equal(eddy_peek(in, 4, NULL), 4);
    assert_int_equal(waker.runs, 1);

    assert_int_equal(eddy_try_peek(in, 5, &waker.runnable), -EAGAIN);
    assert_ok(eddy_close(pairs[i].client));
    await_runs(&waker, 2);
    assert_int_equal(eddy_try_peek(in, 5, NULL), 4);
    eddy_runnable_close(&waker.runnable);
  }
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_some_exact_and_lines),
      cmocka_unit_test(a_cancelled_read_leaves_its_buffer_and_the_data_alone),
      cmocka_unit_test(a_large_exact_read_that_stops_early_takes_nothing),
      cmocka_unit_test(the_input_can_be_edited_while_a_large_exact_read_waits),
      cmocka_unit_test(callbacks_come_later_and_one_read_waits_at_a_time),
      cmocka_unit_test(peeked_bytes_stay_in_place_while_more_arrive),
      cmocka_unit_test(a_reader_that_lags_stops_the_sender),
      cmocka_unit_test(a_full_socket_is_not_emptied_into_memory),
      cmocka_unit_test(a_burst_on_many_sockets_outlasts_the_shared_buffers),
      cmocka_unit_test(closing_fails_a_waiting_read_and_an_uncollected_peek),
      cmocka_unit_test(a_reset_is_no_clean_end_even_if_a_write_saw_it_first),
      cmocka_unit_test(a_waker_runs_once_its_peek_would_end),
      cmocka_unit_test(handing_over_stops_the_receive),
      cmocka_unit_test(an_adopted_socket_is_not_read_ahead),
      cmocka_unit_test(a_pipe_is_read_only_while_a_read_waits),
      cmocka_unit_test(the_flow_of_lines_takes_files_as_they_are_saved),
      cmocka_unit_test(an_unreferenced_read_lets_the_loop_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
