/* EDDY_DEFER(), EDDY_AUTO and EDDY_MOVE(). */
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAST_THE_QUARANTINE = 3000 };

static int leave_by(int way) {
  EDDY_DEFER(note, "first");
  for (int round = 0; round < 2; round++) {
    EDDY_DEFER(note, "inner");
    if (way == 0)
      continue;
    if (way == 1)
      break;
    EDDY_TRY(way == 2 ? -EIO : 0);
    goto out;
  }
  note("after");
out:
  return 0;
}

static void a_deferred_call_runs_on_every_way_out(void **state) {
  static const char *const expected[] = {"inner inner after first", "inner after first",
                                         "inner first", "inner first"};
  for (int way = 0; way < 4; way++) {
    assert_int_equal(leave_by(way), way == 2 ? -EIO : 0);
    assert_notes(expected[way]);
  }
}

static void expect_minus_two(int64_t number) { note(number == -2 ? "number" : "garbage"); }

static void the_argument_is_evaluated_once_and_at_once(void **state) {
  {
    char *words[] = {"one", "two"}, **next = words;
    EDDY_DEFER(note, *next++);
    EDDY_DEFER(note, *next++);
    EDDY_DEFER(expect_minus_two, (int64_t)-2);
    assert_ptr_equal(next, words + 2);
  }
  assert_notes("number two one");
}

static void spoil_the_error(void *unused) {
  eddy_fail(-EIO, "of the clean-up");
  errno = EBUSY;
}

static int fail_with_details(void) {
  EDDY_DEFER(spoil_the_error, NULL);
  EDDY_AUTO eddy_stream *reader = NULL, *writer = NULL;
  EDDY_TRY(eddy_pipe(&reader, &writer));
  errno = EDOM;
  return eddy_fail(-EIO, "of the function");
}

TASK_TEST(a_clean_up_keeps_the_current_error) {
  int result = fail_with_details();
  assert_int_equal(errno, EDOM);
  eddy_error *error = eddy_error_take(result);
  assert_string_equal(eddy_error_message(error), "of the function");
  eddy_error_release(error);
  return 0;
}

static int fail_soon(void *data) { return -EIO; }

static int ignore_a_failed_child(void *data) {
  EDDY_SCOPE(scope);
  EDDY_DEFER(eddy_sleep, EDDY_SECONDS(1));
  return eddy_spawn(scope, fail_soon, NULL);
}

VIRTUAL_TEST(an_await_in_a_clean_up_does_not_swallow_a_failure) {
  assert_int_equal(eddy_domain_run(ignore_a_failed_child, NULL), -EIO);
  return 0;
}

static int failing_request(const char *address) {
  char *buffer = malloc(64);
  EDDY_DEFER(free, buffer);
  FILE *log = fopen("/dev/null", "w");
  assert_non_null(log);
  EDDY_DEFER(fclose, log);
  int fd = dup(STDERR_FILENO);
  EDDY_DEFER(close, fd);
  EDDY_AUTO eddy_file *file = NULL;
  EDDY_TRY(eddy_file_open("/dev/null", O_RDONLY, 0, &file));
  EDDY_AUTO eddy_stream *peer = NULL;
  EDDY_TRY(eddy_connect(address, NULL, &peer));
  EDDY_TRY(eddy_read(peer, buffer, 64));
  return -EPROTO;
}

static int hang_up(eddy_stream *peer, void *data) { return 0; }

static int serve(void *listener) { return eddy_serve_on(listener, hang_up, NULL, NULL); }

static void await_descriptors(int most) {
  for (int tries = 0; tries < 5000 && count_descriptors() > most; tries++)
    assert_ok(eddy_sleep(EDDY_MS(2)));
  assert_in_range(count_descriptors(), 0, most);
}

TASK_TEST(a_hundred_failing_requests_leak_no_descriptor) {
  EDDY_AUTO eddy_listener *listener = NULL;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  char address[32];
  (void)snprintf(address, sizeof address, "127.0.0.1:%d", eddy_listener_address(listener)->port);
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, serve, listener));
  assert_int_equal(failing_request(address), -EPROTO); /* the loop opens its own on first use */
  int before = count_descriptors();
  for (int i = 0; i < 100; i++)
    assert_int_equal(failing_request(address), -EPROTO);
  await_descriptors(before);
  return 0;
}

static int process_nothing(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  return 0;
}

static void note_drop(void *word) { note(word); }

TASK_TEST(each_kind_of_resource_is_closed) {
  eddy_udp *closed_udp;
  eddy_listener *closed_listener;
  eddy_fs_watcher *closed_watcher;
  {
    EDDY_AUTO eddy_stream *never_opened = NULL;
    EDDY_AUTO eddy_udp *udp = NULL;
    EDDY_AUTO eddy_listener *listener = NULL;
    EDDY_AUTO eddy_fs_watcher *watcher = NULL;
    EDDY_AUTO eddy_queue *queue = NULL;
    assert_ok(eddy_udp_open("127.0.0.1:0", NULL, &udp));
    assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
    assert_ok(eddy_fs_watch(SOURCE_FOLDER, &watcher));
    eddy_queue_options options = {.task = process_nothing, .data = "queue", .drop_data = note_drop};
    assert_ok(eddy_queue_new(&options, &queue));
    closed_udp = udp, closed_listener = listener, closed_watcher = watcher;
  }
  assert_mistake(eddy_udp_descriptor(closed_udp), "after it was closed");
  assert_mistake(eddy_accept(closed_listener, &(eddy_stream *){NULL}), "after it was closed");
  assert_mistake(eddy_fs_watcher_next(closed_watcher, &(eddy_change *){NULL}), "was closed");
  assert_ok(eddy_sleep(1));
  assert_notes("queue");
  return 0;
}

TASK_TEST(a_process_is_stopped) {
  EDDY_SCOPE(scope); /* which waits for the child */
  eddy_process *closed;
  {
    EDDY_AUTO eddy_process *process = NULL;
    assert_ok(eddy_process_start((const char *[]){"sleep", "1000", NULL}, NULL, &process));
    closed = process;
  }
  assert_mistake(eddy_process_signal(closed, 0), "after it was closed");
  return eddy_scope_join(scope);
}

static void expect_text_and_end(eddy_stream *reader) {
  char text[8];
  assert_int_equal(eddy_read_exact(reader, text, 4), 4);
  assert_memory_equal(text, "text", 4);
  assert_int_equal(eddy_read(reader, text, sizeof text), 0);
}

static int write_and_get_cancelled(eddy_stream *given) {
  EDDY_SCOPE(scope);
  EDDY_AUTO eddy_stream *writer = given;
  EDDY_TRY(eddy_write(writer, "text", 4));
  eddy_scope_cancel(scope);
  return eddy_yield();
}

static int write_in_callback(void *given) {
  EDDY_AUTO eddy_stream *writer = given;
  return eddy_write_now(writer, "text", 4);
}

TASK_TEST(output_goes_out_from_a_cancelled_scope_and_from_a_callback) {
  for (int in_callback = 0; in_callback < 2; in_callback++) {
    EDDY_AUTO eddy_stream *reader = NULL, *writer = NULL;
    assert_ok(eddy_pipe(&reader, &writer));
    if (in_callback)
      assert_ok(eddy_timeout(1, write_in_callback, EDDY_MOVE(writer)));
    else
      assert_int_equal(write_and_get_cancelled(EDDY_MOVE(writer)), -ECANCELED);
    assert_null(writer);
    expect_text_and_end(reader);
  }
  return 0;
}

static int read_until_stopped(void *stream) {
  char byte;
  ssize_t result = eddy_read(stream, &byte, 1);
  note(result == -ECANCELED ? "cancelled" : "other");
  return (int)result;
}

TASK_TEST(a_scopes_tasks_may_use_a_variable_from_before_or_after_it) {
  for (int started = 0; started < 2; started++) {
    {
      EDDY_AUTO eddy_stream *before = NULL;
      EDDY_SCOPE(scope);
      EDDY_AUTO eddy_stream *after = NULL;
      assert_ok(eddy_socket_pair(&before, &after));
      assert_ok(eddy_spawn(scope, read_until_stopped, before));
      assert_ok(eddy_spawn(scope, read_until_stopped, after));
      if (started)
        assert_ok(eddy_yield());
    }
    assert_notes("cancelled cancelled");
  }
  return 0;
}

static int close_file(void *file) { return eddy_file_close(file); }

static int close_in_child(void *file) {
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, close_file, file));
  return eddy_scope_join(scope);
}

/* Unless it is pinned, the address of the closed file becomes that of another. */
static void forget_to_move(eddy_fn *closer, int others) {
  EDDY_AUTO eddy_file *file = NULL;
  assert_ok(eddy_file_adopt(dup(STDERR_FILENO), &file));
  assert_ok(closer(file));
  for (int i = 0; i < others; i++) {
    EDDY_AUTO eddy_file *other = NULL;
    assert_ok(eddy_file_adopt(dup(STDERR_FILENO), &other));
    assert_ptr_not_equal(other, file);
  }
}

TASK_TEST(a_close_by_hand_is_named_however_long_ago_it_was) {
  assert_complains(forget_to_move(close_file, 0), "use EDDY_MOVE()");
  assert_complains(forget_to_move(close_file, PAST_THE_QUARANTINE), "use EDDY_MOVE()");
  assert_complains(forget_to_move(close_in_child, PAST_THE_QUARANTINE), "cleanup_test.c:");
  return 0;
}

static int close_on_the_next_thread(void *file) {
  eddy_loop_stop(eddy_loop_current());
  return eddy_yield() ?: eddy_file_close(file);
}

static int forget_to_move_across_threads(void *data) {
  forget_to_move(close_on_the_next_thread, PAST_THE_QUARANTINE);
  return 0;
}

static void *finish_loop(void *loop) {
  assert_ok(eddy_loop_bind(loop));
  assert_complains(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), "use EDDY_MOVE()");
  assert_ok(eddy_loop_free(loop));
  return NULL;
}

static void a_close_by_hand_is_named_after_the_loop_has_changed_thread(void **state) {
  eddy_loop *loop;
  pthread_t thread;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_spawn(NULL, forget_to_move_across_threads, NULL));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 1);
  assert_ok(eddy_loop_unbind(loop));
  assert_int_equal(pthread_create(&thread, NULL, finish_loop, loop), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
}

static void take_for_own(eddy_stream *borrowed) { EDDY_AUTO eddy_stream *own = borrowed; }

static int mistake_the_peer(eddy_stream *peer, void *data) {
  assert_complains(take_for_own(peer), "only borrowed");
  return eddy_write(peer, "text", 4);
}

static int serve_mistaken(void *listener) {
  return eddy_serve_on(listener, mistake_the_peer, NULL, NULL);
}

TASK_TEST(a_borrowed_stream_is_left_open) {
  EDDY_AUTO eddy_listener *listener = NULL;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, serve_mistaken, listener));
  EDDY_AUTO eddy_stream *client = NULL;
  assert_ok(eddy_connect_to(eddy_listener_address(listener), 1, NULL, &client));
  expect_text_and_end(client);
  return 0;
}

static int open_two_and_fail(void *outside) {
  EDDY_AUTO eddy_stream *inside = NULL;
  EDDY_TRY(eddy_pipe(&inside, outside));
  return -EIO;
}

static void receive_from_a_failed_domain(void) {
  EDDY_AUTO eddy_stream *outside = NULL;
  assert_int_equal(eddy_domain_run(open_two_and_fail, (void *)&outside), -EIO);
}

TASK_TEST(what_a_failed_domain_has_closed_is_not_closed_again) {
  assert_complains(receive_from_a_failed_domain(), "closed already");
  return 0;
}

/* Only GCC refuses such a variable as it compiles. */
TASK_TEST(another_type_is_left_alone) {
  static char not_a_resource[256];
  void *variable = not_a_resource;
  assert_complains(eddy_auto_close((void *)&variable), "use EDDY_DEFER()");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_deferred_call_runs_on_every_way_out),
      cmocka_unit_test(the_argument_is_evaluated_once_and_at_once),
      cmocka_unit_test(a_clean_up_keeps_the_current_error),
      cmocka_unit_test(an_await_in_a_clean_up_does_not_swallow_a_failure),
      cmocka_unit_test(a_hundred_failing_requests_leak_no_descriptor),
      cmocka_unit_test(each_kind_of_resource_is_closed),
      UNLESS(UNDER_QEMU || UNDER_VALGRIND, cmocka_unit_test(a_process_is_stopped)),
      cmocka_unit_test(output_goes_out_from_a_cancelled_scope_and_from_a_callback),
      cmocka_unit_test(a_scopes_tasks_may_use_a_variable_from_before_or_after_it),
      cmocka_unit_test(a_close_by_hand_is_named_however_long_ago_it_was),
      cmocka_unit_test(a_close_by_hand_is_named_after_the_loop_has_changed_thread),
      cmocka_unit_test(a_borrowed_stream_is_left_open),
      cmocka_unit_test(what_a_failed_domain_has_closed_is_not_closed_again),
      cmocka_unit_test(another_type_is_left_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
