/* The dump, the walk and deadlocks. THREADED */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *take_dump(void) {
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  assert_ok(eddy_dump(out));
  assert_int_equal(fclose(out), 0);
  return text;
}

__attribute__((format(printf, 2, 3))) static void assert_holds(const char *text, const char *format,
                                                               ...) {
  char wanted[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(wanted, sizeof wanted, format, arguments);
  va_end(arguments);
  if (!strstr(text, wanted))
    fail_msg("no \"%s\" in:\n%s", wanted, text);
}

enum { ACCEPT_LINE = __LINE__ + 3 };
static int acceptor(void *listener) {
  eddy_stream *peer;
  return eddy_accept(listener, &peer);
}

TASK_TEST(a_leaked_timer_socket_and_task_have_their_lines) {
  eddy_listener *listener;
  const int line = __LINE__;
  EDDY_SCOPE(scope, .name = "leaks");
  assert_ok(eddy_timeout(EDDY_SECONDS(36000), note, "never"));
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  assert_ok(eddy_spawn(scope, acceptor, listener));
  assert_ok(eddy_yield());
  char *text = take_dump();
  assert_holds(text, ": running\n    scope \"leaks\" at %s:%d\n", __FILE__, line + 1);
  assert_holds(text, "\n      timer at %s:%d, due in 10", __FILE__, line + 2);
  assert_holds(text, "\n  listener at %s:%d\n", __FILE__, line + 3);
  assert_holds(text, "\n      task \"acceptor\" at %s:%d: waits in accept at %s:%d, for ", __FILE__,
               line + 4, __FILE__, ACCEPT_LINE);
  free(text);
  return 0;
}

static int forever(void *data) { return eddy_sleep(EDDY_FOREVER); }

static int find_forever(const eddy_activity *item, void *found) {
  if (!item->name || strcmp(item->name, "forever") != 0)
    return 0;
  *(eddy_activity *)found = *item;
  return 42;
}

TASK_TEST(a_wait_is_timed_from_its_start) {
  EDDY_SCOPE(scope, .name = NULL);
  assert_ok(eddy_sleep(EDDY_MS(30)));
  /* The loop reads its clock every few turns, even if it never rests. */
  eddy_time before = eddy_now();
  for (uint64_t end = eddy_stats().turns + 100; eddy_stats().turns < end;)
    assert_ok(eddy_yield());
  assert_ok(eddy_spawn(scope, forever, NULL));
  assert_ok(eddy_yield());
  assert_ok(eddy_sleep(EDDY_MS(20)));
  eddy_activity item;
  assert_int_equal(eddy_inspect(find_forever, &item), 42);
  assert_false(item.timed);
  assert_in_range(item.time, EDDY_MS(20), eddy_now() - before);
  return 0;
}

VIRTUAL_TEST(like_tasks_share_a_line) {
  EDDY_SCOPE(scope, .name = NULL);
  for (int i = 0; i < 1000; i++)
    assert_ok(eddy_spawn(scope, forever, NULL));
  assert_ok(eddy_unref(eddy_interval(EDDY_SECONDS(90), note, "never")));
  assert_ok(eddy_sleep(EDDY_SECONDS(30)));
  char *text = take_dump();
  assert_holds(text, "1000 x task \"forever\"");
  assert_holds(text, ", due in 1.0 min (unreferenced)\n");
  assert_true(strlen(text) < 1000);
  free(text);
  return 0;
}

static int descend(void *levels) {
  EDDY_SCOPE(scope, .name = NULL);
  EDDY_TRY(eddy_spawn(scope, --*(int *)levels ? descend : forever, levels));
  return eddy_scope_join(scope);
}

VIRTUAL_TEST(a_deep_tree_takes_linear_text) {
  int levels = 1000;
  EDDY_SCOPE(scope, .name = NULL);
  assert_ok(eddy_spawn(scope, descend, &levels));
  assert_ok(eddy_sleep(1));
  char *text = take_dump();
  assert_holds(text, "[depth 2002] task");
  assert_true(strlen(text) < 2002 * 300UL);
  free(text);
  return 0;
}

static int await_event(void *event) { return eddy_event_wait(event) ?: note("woken"); }

static int set_event(void *event) { return eddy_event_set(event); }

static eddy_loop *loop_with_waiter(eddy_event **event) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_event_new(event));
  assert_ok(eddy_spawn(NULL, await_event, *event));
  return loop;
}

static void finish_woken(eddy_loop *loop, eddy_event *event) {
  assert_int_equal(eddy_loop_finish(loop), 0);
  assert_notes("woken");
  eddy_event_free(event);
  assert_ok(eddy_loop_free(loop));
}

static void only_a_program_that_is_done_has_a_deadlock(void **state) {
  eddy_event *event;
  eddy_loop *loop = loop_with_waiter(&event);
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_int_equal(eddy_loop_finish(loop), -EDEADLK);
  assert_ok(eddy_event_set(event));
  finish_woken(loop, event);
}

typedef struct helper {
  eddy_port *port;
  eddy_event *event; /* NULL for a thread that leaves without a word */
} helper;

static void *run_helper(void *data) {
  helper *self = data;
  usleep(30000);
  if (self->event)
    eddy_post(self->port, set_event, self->event);
  eddy_port_release(self->port);
  return NULL;
}

static void a_thread_with_a_port_may_still_wake_a_task(void **state) {
  for (int posts = 0; posts <= 1; posts++) {
    eddy_event *event;
    eddy_loop *loop = loop_with_waiter(&event);
    helper helper = {.event = posts ? event : NULL};
    assert_ok(eddy_unref(eddy_port_open(&helper.port)));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_helper, &helper), 0);
    if (!posts) {
      assert_int_equal(eddy_loop_finish(loop), -EDEADLK);
      assert_ok(eddy_event_set(event));
    }
    finish_woken(loop, event);
    pthread_join(thread, NULL);
  }
}

static void without_a_loop_everything_is_refused(void **state) {
  eddy_metrics metrics;
  assert_int_equal(eddy_dump(stderr), -EPERM);
  assert_int_equal(eddy_inspect(find_forever, NULL), -EPERM);
  assert_int_equal(eddy_dump_on_signal(SIGUSR1), -EPERM);
  assert_int_equal(eddy_stall_report_start(1), -EPERM);
  assert_int_equal(eddy_explain_start(stderr), -EPERM);
  assert_int_equal(eddy_trace_start("/dev/null"), -EPERM);
  assert_int_equal(eddy_delay_sampling_start(0), -EPERM);
  assert_int_equal(eddy_metrics_read(&metrics), -EPERM);
  eddy_stall_report_stop();
  eddy_explain_stop();
  eddy_delay_sampling_stop();
  assert_int_equal(eddy_trace_stop(), 0);
  eddy_error_release(eddy_error_take(-EPERM));
}

static int start_watching(void *data) {
  assert_int_equal(eddy_dump_on_signal(SIGKILL), -EINVAL);
  assert_ok(eddy_dump_on_signal(SIGUSR1));
  assert_int_equal(eddy_dump_on_signal(SIGUSR2), -EBUSY);
  assert_int_equal(eddy_stall_report_start(0), -EINVAL);
  assert_ok(eddy_stall_report_start(EDDY_FOREVER));
  assert_int_equal(eddy_stall_report_start(EDDY_FOREVER), -EBUSY);
  eddy_stall_report_stop();
  assert_ok(eddy_stall_report_start(EDDY_FOREVER));
  return eddy_sleep(EDDY_MS(1));
}

static void watching_ends_with_the_loop(void **state) {
  for (int round = 0; round < 2; round++) {
    run_task(NULL, start_watching, NULL);
    assert_ptr_equal(signal(SIGUSR1, SIG_DFL), SIG_DFL);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_leaked_timer_socket_and_task_have_their_lines),
      cmocka_unit_test(a_wait_is_timed_from_its_start),
      cmocka_unit_test(like_tasks_share_a_line),
      cmocka_unit_test(a_deep_tree_takes_linear_text),
      cmocka_unit_test(only_a_program_that_is_done_has_a_deadlock),
      cmocka_unit_test(a_thread_with_a_port_may_still_wake_a_task),
      cmocka_unit_test(without_a_loop_everything_is_refused),
      cmocka_unit_test(watching_ends_with_the_loop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
