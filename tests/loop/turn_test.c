#include "support.h"

#include <eddy/lowlevel/observer.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <stdlib.h>
#include <string.h>

static eddy_loop *loop;

static int open_loop(void **state) { return eddy_loop_new(NULL, &loop); }

static int free_loop(void **state) { return eddy_loop_free(loop); }

static void run_to_end(void) { assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0); }

static int note_result(int error, eddy_value result, void *word) { return note(word); }

static int64_t start_ready(eddy_op *op) { return 0; }

static void submit_to(eddy_phase phase, char *word) {
  static eddy_op_type types[EDDY_PHASE_COUNT];
  types[phase] = (eddy_op_type){"test", sizeof(eddy_op), start_ready, .phase = phase};
  assert_ok(eddy_op_submit(&types[phase], &(eddy_op){0}, note_result, word));
}

static void phases_run_in_order(void **state) {
  submit_to(EDDY_PHASE_CLOSE, "close");
  eddy_immediate(note, "immediate");
  eddy_unref(eddy_watch_check(note, "check"));
  submit_to(EDDY_PHASE_POLL, "poll");
  eddy_unref(eddy_watch_prepare(note, "prepare"));
  eddy_unref(eddy_watch_idle(note, "idle"));
  submit_to(EDDY_PHASE_PENDING, "pending");
  eddy_timeout(0, note, "timer");
  eddy_microtask(note, "microtask");
  eddy_next_tick(note, "tick");
  run_to_end();
  assert_notes("tick microtask timer pending idle prepare poll check immediate close");
}

static int queue_both(void *word) {
  eddy_microtask(note, "m");
  eddy_next_tick(note, "t");
  return note(word);
}

static void ticks_wait_for_the_microtasks_to_empty(void **state) {
  eddy_microtask(queue_both, "first");
  eddy_microtask(note, "second");
  eddy_immediate(queue_both, "a");
  eddy_immediate(note, "b");
  run_to_end();
  assert_notes("first second m t a t m b");
}

static int note_and_stop(void *word) {
  eddy_loop_stop(loop);
  return queue_both(word);
}

static void a_stopped_run_resumes_where_it_was(void **state) {
  eddy_microtask(note_and_stop, "first");
  eddy_microtask(note, "second");
  eddy_immediate(note_and_stop, "a");
  eddy_immediate(note, "b");
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 1);
  assert_notes("first");
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 1);
  assert_notes("second m t a");
  eddy_timeout(0, note, "timer");
  run_to_end();
  assert_notes("t m b timer");
}

static void run_once_waits_and_fires_the_timer(void **state) {
  eddy_id far = eddy_timeout(EDDY_SECONDS(1000), note, "far");
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_NO_WAIT), 1);
  eddy_timeout(EDDY_MS(5), note, "near");
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_ONCE), 1);
  assert_notes("near");
  assert_ok(eddy_cancel(far));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_ONCE), 0);
}

static void unreferenced_work_keeps_nothing_alive(void **state) {
  eddy_id id = eddy_interval(EDDY_SECONDS(1000), note, "never");
  assert_true(eddy_loop_alive(loop));
  assert_ok(eddy_unref(id));
  assert_ok(eddy_unref(id));
  assert_false(eddy_loop_alive(loop));
  assert_ok(eddy_ref(id));
  assert_true(eddy_loop_alive(loop));
  assert_ok(eddy_unref(id));
  eddy_unref(eddy_timeout(0, note, "still"));
  eddy_timeout(EDDY_MS(1), note, "runs");
  run_to_end();
  assert_notes("still runs");
}

static void a_stale_id_names_nothing(void **state) {
  eddy_id first = eddy_immediate(note, "first");
  run_to_end();
  eddy_id second = eddy_immediate(note, "second");
  assert_int_equal((uint32_t)first, (uint32_t)second);
  assert_int_equal(eddy_cancel(first), -ENOENT);
  assert_int_equal(eddy_cancel(0), -ENOENT);
  assert_int_equal(eddy_cancel(-ENOMEM), -ENOENT);
  run_to_end();
  assert_notes("first second");
}

static int misuse(void *data) {
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_NO_WAIT), -EBUSY);
  assert_int_equal(eddy_loop_free(loop), -EBUSY);
  assert_int_equal(eddy_sleep(0), -EPERM);
  eddy_error *error = eddy_error_take(-EPERM);
  assert_non_null(strstr(eddy_error_message(error), "only a task can await"));
  eddy_error_release(error);
  return note("refused");
}

static void misuse_is_refused(void **state) {
  eddy_loop *second;
  assert_int_equal(eddy_loop_new(NULL, &second), -EBUSY);
  eddy_immediate(misuse, NULL);
  run_to_end();
  assert_notes("refused");
  assert_ok(eddy_loop_unbind(loop));
  assert_int_equal(eddy_immediate(note, "never"), -EPERM);
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_ONCE), -EPERM);
  assert_ok(eddy_loop_bind(loop));
}

static int fail_with_io(void *data) { return eddy_fail(-EIO, "a planted failure"); }

static void an_uncaught_failure_ends_the_run(void **state) {
  eddy_immediate(fail_with_io, NULL);
  eddy_immediate(note, "later");
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), -EIO);
  assert_notes("");
  run_to_end();
  assert_notes("later");
}

static void before(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  assert_non_null(strstr(runnable->site, "turn_test.c:"));
  note((char *)eddy_runnable_name(runnable));
  note((char *)eddy_phase_name(phase));
}

static void after(eddy_observer *observer) { note("after"); }

static void an_observer_sees_each_callback(void **state) {
  eddy_observer observer = {.before = before, .after = after};
  eddy_observe(&observer);
  eddy_next_tick(note, "1");
  eddy_timeout(0, note, "2");
  run_to_end();
  eddy_list_remove(&observer.link);
  assert_notes("tick ticks 1 after timer timers 2 after");
}

static void close_resource(eddy_resource *resource) { note((char *)resource->name); }

static int sleep_long(void *data) {
  assert_int_equal(eddy_sleep(EDDY_SECONDS(1000)), -ECANCELED);
  return note("cancelled");
}

static void freeing_cancels_work_and_then_closes_resources(void **state) {
  eddy_resource older, newer;
  assert_ok(eddy_loop_new(NULL, &loop));
  eddy_resource_open(&older, "older", close_resource);
  eddy_resource_open(&newer, "newer", close_resource);
  assert_ok(eddy_own_data(eddy_timeout(EDDY_SECONDS(1000), note, malloc(1)), free));
  assert_ok(eddy_spawn(NULL, sleep_long, NULL));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_NO_WAIT), 1);
  assert_ok(eddy_loop_free(loop));
  assert_notes("cancelled newer older");
}

static void an_unknown_backend_is_refused(void **state) {
  assert_int_equal(setenv("EDDY_BACKEND", "kqueue", 1), 0);
  assert_int_equal(eddy_loop_new(NULL, &loop), -EINVAL);
  eddy_error_release(eddy_error_take(-EINVAL));
}

#define LOOP_TEST(name) cmocka_unit_test_setup_teardown(name, open_loop, free_loop)

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(phases_run_in_order),
      LOOP_TEST(ticks_wait_for_the_microtasks_to_empty),
      LOOP_TEST(a_stopped_run_resumes_where_it_was),
      LOOP_TEST(run_once_waits_and_fires_the_timer),
      LOOP_TEST(unreferenced_work_keeps_nothing_alive),
      LOOP_TEST(a_stale_id_names_nothing),
      LOOP_TEST(misuse_is_refused),
      LOOP_TEST(an_uncaught_failure_ends_the_run),
      LOOP_TEST(an_observer_sees_each_callback),
      cmocka_unit_test(freeing_cancels_work_and_then_closes_resources),
      cmocka_unit_test(an_unknown_backend_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
