/* Closing twice, using what is closed, and closing what is borrowed. */
#include "sockets.h"

#include <eddy/lowlevel/op.h>
#include <fcntl.h>
#include <signal.h>

#define TWICE "is closed twice"
#define AFTER "is used after it was closed"

static void assert_refuses_all(eddy_stream *stream) {
  char byte;
  assert_mistake(eddy_write(stream, "x", 1), AFTER);
  assert_mistake(eddy_write_now(stream, "x", 1), AFTER);
  assert_mistake(eddy_flush(stream), AFTER);
  assert_mistake(eddy_shutdown(stream), AFTER);
  assert_mistake(eddy_read(stream, &byte, 1), AFTER);
  assert_mistake(eddy_peek(stream, 1, NULL), AFTER);
  assert_mistake(eddy_stream_push_back(stream, "x", 1), AFTER);
  assert_mistake(eddy_stream_hand_over(stream), AFTER);
  assert_mistake(eddy_terminal_set_raw(stream, true), AFTER);
  assert_mistake(eddy_terminal_size(stream, &(unsigned){0}, &(unsigned){0}), AFTER);
  assert_mistake(eddy_stream_set_no_delay(stream, true), "sockets.c:");
  assert_complains(eddy_stream_release(stream), TWICE);
  assert_complains(eddy_stream_reset(stream), TWICE);
  capture_errors();
  assert_mistake(eddy_close(stream), TWICE);
  check_captured(TWICE, __FILE__, __LINE__);
}

TASK_TEST(a_closed_stream_says_so_at_once_and_later) {
  stream_pair (*const kinds[])(void) = {tcp_pair, unix_pair, pipe_pair};
  for (size_t i = 0; i < COUNT(kinds); i++) {
    stream_pair pair = kinds[i]();
    write_text(pair.client, "last");
    assert_ok(eddy_close(pair.client));
    assert_refuses_all(pair.client);
    assert_reads(pair.server, "last");

    assert_ok(eddy_sleep(EDDY_MS(1)));
    stream_pair newer = kinds[i]();
    assert_refuses_all(pair.client);
    assert_complains(eddy_value_drop(eddy_stream_value(pair.client)), TWICE);
    write_text(newer.client, "unharmed");
    assert_reads(newer.server, "unharmed");
  }
  return 0;
}

TASK_TEST(a_stream_that_is_still_flushing_takes_no_more) {
  stream_pair pair = unix_pair();
  size_t count;
  assert_ok(eddy_write_now(pair.client, pattern(), STALLING_SIZE));
  eddy_stream_release(pair.client);
  assert_refuses_all(pair.client);
  assert_ok(read_pattern(pair.server, &count));
  assert_int_equal(count, STALLING_SIZE);
  return 0;
}

static int close_peer(eddy_stream *peer, void *listener) {
  assert_complains(eddy_close(peer), "only borrowed from eddy_serve()");
  assert_complains(eddy_stream_release(peer), "only borrowed from eddy_serve()");
  eddy_listener_close(listener);
  return eddy_write(peer, "still open", 10);
}

TASK_TEST(a_handler_cannot_close_its_peer) {
  eddy_listener *listener = listen_locally();
  eddy_stream *client = connect_to_listener(listener), *peer;
  assert_ok(eddy_serve_on(listener, close_peer, listener, NULL));
  assert_reads(client, "still open");

  assert_complains(eddy_listener_close(listener), TWICE);
  assert_mistake(eddy_accept(listener, &peer), AFTER);
  assert_mistake(eddy_serve_on(listener, close_peer, NULL, NULL), AFTER);
  return 0;
}

TASK_TEST(a_udp_socket_a_file_and_a_watcher_say_so) {
  eddy_udp *udp;
  assert_ok(eddy_udp_open("127.0.0.1:0", NULL, &udp));
  eddy_udp_close(udp);
  assert_complains(eddy_udp_close(udp), TWICE);
  assert_mistake(eddy_udp_receive(udp, &(eddy_datagram){0}, 1), AFTER);
  assert_mistake(eddy_udp_set_broadcast(udp, true), AFTER);

  eddy_file *file;
  assert_ok(eddy_file_open("/dev/null", O_RDWR, 0, &file));
  assert_ok(eddy_file_close(file));
  assert_complains(eddy_file_close(file), TWICE);
  assert_complains(eddy_file_close_cb(file, NULL, NULL), TWICE);
  assert_mistake(eddy_file_write(file, "x", 1, 0), AFTER);
  assert_mistake(eddy_file_descriptor(file), AFTER);

  eddy_fs_watcher *watcher;
  eddy_change *change;
  assert_ok(eddy_fs_watch(SOURCE_FOLDER, &watcher));
  eddy_fs_watcher_close(watcher);
  assert_complains(eddy_fs_watcher_close(watcher), TWICE);
  assert_mistake(eddy_fs_watcher_next(watcher, &change), AFTER);
  return 0;
}

TASK_TEST(a_process_says_so) {
  eddy_process *process;
  assert_ok(eddy_process_start((const char *[]){"true", NULL}, NULL, &process));
  assert_ok(eddy_process_wait(process));
  eddy_process_close(process);
  assert_complains(eddy_process_close(process), TWICE);
  assert_complains(eddy_process_stop(process), AFTER);
  assert_mistake(eddy_process_wait(process), AFTER);
  assert_mistake(eddy_process_signal(process, SIGTERM), AFTER);
  return 0;
}

static int leave_open(void *stream) {
  *(eddy_stream **)stream = pipe_pair().client;
  return 0;
}

static void the_loop_has_closed_what_was_left_open(void **state) {
  eddy_stream *stream;
  run_task(NULL, leave_open, (void *)&stream);
  assert_complains(eddy_stream_release(stream), "already closed");
}

TASK_TEST(closing_a_variable_that_was_never_opened_does_nothing) {
  EDDY_AUTO eddy_stream *stream = NULL;
  EDDY_AUTO eddy_file *file = NULL;
  assert_int_equal(eddy_close(EDDY_MOVE(stream)), 0);
  assert_int_equal(eddy_file_close(EDDY_MOVE(file)), 0);
  return 0;
}

static int64_t start_on_pool(eddy_op *op) {
  return eddy_work_start(op, EDDY_LANE_CPU, note, "ran");
}

TASK_TEST(an_operations_type_that_lacks_a_field_is_refused) {
  static const eddy_op_type type = {.name = "mine", .start = start_on_pool};
  assert_int_equal(eddy_op_submit(&type, &(eddy_op){0}, NULL, NULL), -EINVAL);
  assert_int_equal(eddy_op_await(&type, &(eddy_op){0}), -EINVAL);
  assert_notes("");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_operations_type_that_lacks_a_field_is_refused),
      cmocka_unit_test(closing_a_variable_that_was_never_opened_does_nothing),
      cmocka_unit_test(a_closed_stream_says_so_at_once_and_later),
      cmocka_unit_test(a_stream_that_is_still_flushing_takes_no_more),
      cmocka_unit_test(a_handler_cannot_close_its_peer),
      cmocka_unit_test(a_udp_socket_a_file_and_a_watcher_say_so),
      UNLESS(UNDER_QEMU || UNDER_VALGRIND, cmocka_unit_test(a_process_says_so)),
      /* ASan is first to name that one. */
      UNLESS(SANITIZED, cmocka_unit_test(the_loop_has_closed_what_was_left_open)),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
