/* What an await gives when its scope times out or fails. */
#include "support.h"

#include <eddy/hot_flow.h>

static int sleep_long(void *data) { return eddy_sleep(EDDY_SECONDS(100)); }

static int expect_cancellation(void *data) {
  assert_int_equal(sleep_long(NULL), -ECANCELED);
  return -ECANCELED;
}

static int fail_later(void *code) {
  EDDY_TRY(eddy_sleep(EDDY_SECONDS(1)));
  return eddy_fail(*(int *)code, "the child failed");
}

static int fail_on_cancel(void *data) {
  eddy_sleep(EDDY_FOREVER);
  return eddy_fail(-EIO, "late");
}

/* ---- Every way to wait. None ends by itself within a second. ---- */

static eddy_channel *channel;
static eddy_event *event;
static eddy_queue *queue;

static int by_sleep(void) { return sleep_long(NULL); }
static int by_send(void) { return eddy_channel_send(channel, eddy_number(1)); }
static int by_receive(void) { return eddy_channel_receive(channel, &(eddy_value){0}); }
static int by_event(void) { return eddy_event_wait(event); }
static int by_select(void) {
  return eddy_select(&(eddy_case){.receive = channel}, 1, EDDY_SECONDS(100));
}
static int by_promise(void) {
  return eddy_await(EDDY_PROMISE(eddy_sleep_cb, EDDY_SECONDS(100)), NULL);
}
static int by_queue(void) { return eddy_queue_add(queue, eddy_key_text("key"), NULL, NULL); }
static int by_domain(void) { return eddy_domain_run(expect_cancellation, NULL); }

static int by_yield(void) {
  for (;;) {
    eddy_clock_advance(EDDY_MS(10));
    int result = eddy_yield();
    if (result < 0)
      return result;
  }
}

static int by_task_join(void) {
  eddy_task *task;
  assert_ok(eddy_task_start(NULL, expect_cancellation, NULL, NULL, &task));
  return eddy_task_join(task);
}

static int by_scope_join(void) {
  EDDY_SCOPE(inner, .timeout = EDDY_SECONDS(50));
  assert_ok(eddy_spawn(inner, expect_cancellation, NULL));
  expect_cancellation(NULL);
  return eddy_scope_join(inner);
}

static int leave_an_inner_scope(void) {
  EDDY_SCOPE(inner, .timeout = EDDY_SECONDS(50));
  return expect_cancellation(NULL);
}

static int by_try(void) {
  EDDY_TRY(leave_an_inner_scope());
  return 0;
}

static int produce_nothing(eddy_emitter *out, void *data) { return expect_cancellation(NULL); }

static int must_not_catch(eddy_error *error, eddy_emitter *out, void *data) {
  return note("caught");
}

static eddy_flow *recovering_flow(void) {
  eddy_flow *flow = eddy_flow_retry(eddy_flow_new(produce_nothing, NULL), NULL);
  return eddy_flow_catch(flow, must_not_catch, NULL);
}

static int by_flow(void) { return eddy_flow_collect(recovering_flow(), NULL, NULL); }
static int by_timed_flow(void) {
  return eddy_flow_collect(eddy_flow_debounce(recovering_flow(), EDDY_MS(1)), NULL, NULL);
}

static int (*const WAYS[])(void) = {by_sleep,      by_send,  by_receive, by_event,     by_select,
                                    by_promise,    by_queue, by_domain,  by_yield,     by_task_join,
                                    by_scope_join, by_try,   by_flow,    by_timed_flow};

static int process_slowly(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  return eddy_sleep(EDDY_FOREVER);
}

/* Waits in a scope that times out, or whose child fails with `code`, and does not join it. */
static int cut_short(int (*wait)(void), int code) {
  EDDY_SCOPE(scope, .timeout = code == -ETIMEDOUT ? EDDY_SECONDS(1) : 0);
  if (code != -ETIMEDOUT)
    assert_ok(eddy_spawn(scope, fail_later, &code));
  assert_int_equal(wait(), code);
  assert_true(eddy_cancelled());
  assert_int_equal(eddy_checkpoint(), code);
  assert_int_equal(eddy_spawn(NULL, note, "started"), code);
  return by_sleep();
}

VIRTUAL_TEST(every_await_gives_the_declaring_task_the_cause) {
  assert_ok(eddy_channel_new(NULL, &channel));
  assert_ok(eddy_event_new(&event));
  assert_ok(eddy_queue_new(&(eddy_queue_options){.task = process_slowly}, &queue));
  for (size_t i = 0; i < COUNT(WAYS); i++) {
    assert_int_equal(cut_short(WAYS[i], -ETIMEDOUT), -ETIMEDOUT);
    eddy_error *error = eddy_error_take(cut_short(WAYS[i], -ENOENT));
    assert_string_equal(eddy_error_message(error), "the child failed");
    eddy_error_release(error);
    assert_false(eddy_cancelled());
    assert_notes("");
  }
  eddy_queue_close(queue);
  eddy_event_free(event);
  eddy_channel_release(channel);
  return 0;
}

static int expect_cancelled_callback(int error, eddy_value result, void *data) {
  assert_int_equal(error, -ECANCELED);
  return note("called");
}

VIRTUAL_TEST(children_and_callbacks_are_only_cancelled) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(1));
  assert_ok(eddy_spawn(scope, expect_cancellation, NULL));
  assert_ok(eddy_sleep_cb(EDDY_SECONDS(2), expect_cancelled_callback, NULL));
  assert_int_equal(by_sleep(), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_notes("called");
  return 0;
}

VIRTUAL_TEST(a_retry_loop_can_tell_whose_timeout_it_is) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(35));
  int tries = 1;
  while (eddy_select(NULL, 0, EDDY_MS(10)) == -ETIMEDOUT && !eddy_cancelled())
    tries++;
  assert_int_equal(tries, 4);
  return 0;
}

VIRTUAL_TEST(an_inner_deadline_that_has_passed_too_counts) {
  EDDY_SCOPE(outer, .deadline = EDDY_SECONDS(1));
  EDDY_SCOPE(inner, .deadline = EDDY_SECONDS(1));
  assert_int_equal(by_sleep(), -ETIMEDOUT);
  return 0;
}

static int time_out_around_an_inner_scope(void) {
  EDDY_SCOPE(outer, .name = "outer", .timeout = EDDY_SECONDS(1));
  return leave_an_inner_scope();
}

VIRTUAL_TEST(the_cancellation_of_an_inner_scope_says_why) {
  eddy_error *error = eddy_error_take(time_out_around_an_inner_scope());
  assert_int_equal(eddy_error_code(error), -ECANCELED);
  assert_string_equal(eddy_error_message(eddy_error_cause(error)), "outer timed out");
  eddy_error_release(error);
  return 0;
}

VIRTUAL_TEST(a_supervisor_times_out_and_still_reports_its_first_failure) {
  EDDY_SCOPE(scope, .supervise = true, .timeout = EDDY_SECONDS(2));
  assert_ok(eddy_spawn(scope, fail_later, &(int){-EIO}));
  assert_int_equal(by_sleep(), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(scope), -EIO);
  return 0;
}

static int run_for_a_second(void) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(1));
  assert_ok(eddy_spawn(scope, fail_on_cancel, NULL));
  eddy_sleep(EDDY_FOREVER);
  return 0;
}

VIRTUAL_TEST(an_ignored_timeout_hides_no_failure) {
  EDDY_SCOPE(enclosing, .name = "enclosing");
  assert_ok(run_for_a_second());
  assert_int_equal(eddy_scope_join(enclosing), -EIO);
  return 0;
}

static int fail_now(void *data) { return -EIO; }

/* A send that succeeds lets others run now and then, and so meets the failure without giving it. */
static int send_while_a_child_fails(void) {
  EDDY_SCOPE(scope, .name = "sender");
  assert_ok(eddy_spawn(scope, fail_now, NULL));
  while (!eddy_cancelled())
    assert_ok(by_send());
  return 0;
}

VIRTUAL_TEST(an_await_that_succeeds_does_not_use_the_failure_up) {
  assert_ok(eddy_channel_new(&(eddy_channel_options){.conflate = true}, &channel));
  EDDY_SCOPE(enclosing, .name = "enclosing");
  assert_ok(send_while_a_child_fails());
  assert_int_equal(eddy_scope_join(enclosing), -EIO);
  eddy_channel_release(channel);
  return 0;
}

/* ---- Flows that run inside a producer's scope ---- */

static eddy_flow *debounced_flow(eddy_value *item, void *data) {
  return eddy_flow_debounce(eddy_flow_new(produce_nothing, NULL), EDDY_MS(1));
}

static eddy_flow *catching_flow(eddy_value *item, void *data) { return recovering_flow(); }

/* Emits the flow that `expand` makes or, if that is NULL, one item. */
static int produce_for_a_second(eddy_emitter *out, void *expand) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(1));
  return expand ? eddy_emit_all(out, ((eddy_expand_fn *)expand)(NULL, NULL))
                : eddy_emit(out, eddy_number(1));
}

VIRTUAL_TEST(operators_do_not_take_a_producers_timeout_for_their_own) {
  eddy_expand_fn *inner[] = {catching_flow, debounced_flow};
  for (size_t i = 0; i < COUNT(inner); i++) {
    eddy_flow *emitted = eddy_flow_new(produce_for_a_second, inner[i]);
    assert_int_equal(eddy_flow_collect(emitted, NULL, NULL), -ETIMEDOUT);
    eddy_flow *expanded =
        eddy_flow_flat_map_concat(eddy_flow_new(produce_for_a_second, NULL), inner[i], NULL);
    assert_int_equal(eddy_flow_collect(expanded, NULL, NULL), -ETIMEDOUT);
    assert_notes("");
  }
  return 0;
}

/* ---- Operations with scopes of their own ---- */

static int by_serving(void) { return eddy_serve("127.0.0.1:0", NULL, NULL); }

static int by_running_a_process(void) {
  eddy_process_output *output;
  eddy_process_run_options options = {.timeout = EDDY_SECONDS(100)};
  return eddy_process_run((const char *[]){"sleep", "100", NULL}, &options, &output);
}

static int time_out_soon(int (*wait)(void)) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(20));
  return wait();
}

TASK_TEST(serving_gives_the_callers_timeout) {
  assert_int_equal(time_out_soon(by_serving), -ETIMEDOUT);
  return 0;
}

TASK_TEST(a_run_does_not_take_the_callers_timeout_for_its_own) {
  assert_int_equal(time_out_soon(by_running_a_process), -ETIMEDOUT);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_await_gives_the_declaring_task_the_cause),
      cmocka_unit_test(children_and_callbacks_are_only_cancelled),
      cmocka_unit_test(a_retry_loop_can_tell_whose_timeout_it_is),
      cmocka_unit_test(an_inner_deadline_that_has_passed_too_counts),
      cmocka_unit_test(the_cancellation_of_an_inner_scope_says_why),
      cmocka_unit_test(a_supervisor_times_out_and_still_reports_its_first_failure),
      cmocka_unit_test(an_ignored_timeout_hides_no_failure),
      cmocka_unit_test(an_await_that_succeeds_does_not_use_the_failure_up),
      cmocka_unit_test(operators_do_not_take_a_producers_timeout_for_their_own),
      cmocka_unit_test(serving_gives_the_callers_timeout),
      UNLESS(UNDER_QEMU || UNDER_VALGRIND,
             cmocka_unit_test(a_run_does_not_take_the_callers_timeout_for_its_own)),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
