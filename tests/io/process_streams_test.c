/* Children that are given the descriptors of streams. THREADED */
#include "scratch.h"
#include "sockets.h"

#include <stdlib.h>
#include <unistd.h>

#define SHELL(command) ((const char *[]){"sh", "-c", command, NULL})

static int start_on(const char *const *argv, eddy_stream *stream, eddy_process **child) {
  eddy_stdio own = {EDDY_STDIO_FD, eddy_stream_descriptor(stream)}, stdio[] = {own, own};
  return eddy_process_start(argv, &(eddy_process_options){.stdio = stdio, .stdio_count = 2}, child);
}

static void finish(eddy_process *child) {
  assert_int_equal(eddy_process_wait(child), 0);
  eddy_process_close(child);
}

static void expect_line(eddy_stream *stream, const char *expected) {
  char line[100] = "";
  assert_ok(eddy_read_line(stream, line, sizeof line));
  assert_string_equal(line, expected);
}

/* Having read a line, the server is receiving ahead, and may hold more. */
static void greet(eddy_stream **client, eddy_stream **server, const char *text) {
  stream_pair pair = tcp_pair();
  *client = pair.client;
  *server = pair.server;
  write_text(*client, text);
  expect_line(*server, "hello\n");
}

TASK_TEST(a_child_takes_over_a_connection_that_we_then_close) {
  const char *const greetings[] = {"hello\n", "hello\nahead\n"}, *const counts[] = {"5\n", "11\n"};
  for (size_t i = 0; i < COUNT(greetings); i++) {
    eddy_stream *client, *server;
    eddy_process *child;
    greet(&client, &server, greetings[i]);
    write_text(server, "banner\n");
    assert_ok(start_on(SHELL("echo started; wc -c"), server, &child));
    assert_ok(eddy_close(server));
    expect_line(client, "banner\n");
    expect_line(client, "started\n");
    assert_ok(eddy_sleep(EDDY_MS(20)));
    write_text(client, "late\n");
    assert_ok(eddy_shutdown(client));
    expect_line(client, counts[i]);
    finish(child);
    assert_ok(eddy_close(client));
  }
  return 0;
}

TASK_TEST(what_the_child_leaves_unread_comes_back) {
  eddy_stream *client, *server;
  eddy_process *child;
  greet(&client, &server, "hello\none\ntwo\nthree\n");
  assert_ok(start_on(SHELL("read -r line; echo \"$line\""), server, &child));
  finish(child);
  expect_line(client, "one\n");

  eddy_stdio input = {EDDY_STDIO_FD, eddy_stream_descriptor(server)};
  eddy_process_run_options options = {.process = {.stdio = &input, .stdio_count = 1}};
  eddy_process_output *output;
  assert_ok(eddy_process_run_sync(SHELL("read -r line; echo \"$line\""), &options, &output));
  assert_string_equal(output->out.data, "two\n");
  free(output);

  assert_int_equal(start_on((const char *[]){"/absent", NULL}, server, &child), -ENOENT);
  expect_line(server, "three\n");
  return eddy_close(client) | eddy_close(server);
}

TASK_TEST(a_child_may_not_cut_into_unsent_output) {
  enum { SIZE = 4 << 20 };
  eddy_stream *near, *far;
  eddy_process *child;
  char *bytes = make_pattern(SIZE);
  assert_ok(eddy_socket_pair(&near, &far));
  assert_ok(eddy_write_now(near, bytes, SIZE));
  assert_int_equal(start_on(SHELL("echo"), near, &child), -EBUSY);
  free(bytes);
  eddy_stream_reset(near);
  return eddy_close(far);
}

TASK_TEST(a_pipe_blocks_for_the_child_alone) {
  int ends[2];
  assert_ok(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
  eddy_stdio input = {EDDY_STDIO_FD, ends[0]};
  eddy_process_run_options options = {.process = {.stdio = &input, .stdio_count = 1}};
  eddy_process_output *output;
  assert_ok(eddy_process_run(SHELL("grep flags /proc/self/fdinfo/0"), &options, &output));
  assert_memory_equal(output->out.data, "flags:", 6);
  assert_false(strtol(output->out.data + 6, NULL, 8) & O_NONBLOCK);
  assert_true(fcntl(ends[0], F_GETFL) & O_NONBLOCK);
  free(output);
  return close(ends[0]) | close(ends[1]);
}

int main(void) {
  if (UNDER_QEMU)
    return SKIPPED;
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_child_takes_over_a_connection_that_we_then_close),
      UNLESS(UNDER_VALGRIND, SCRATCH_TEST(what_the_child_leaves_unread_comes_back)),
      SCRATCH_TEST(a_child_may_not_cut_into_unsent_output),
      SCRATCH_TEST(a_pipe_blocks_for_the_child_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
