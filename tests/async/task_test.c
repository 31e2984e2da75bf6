#include "support.h"

#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/steps.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int take_turns(void *word) {
  note(word);
  EDDY_TRY(eddy_yield());
  return note(word);
}

TASK_TEST(tasks_take_turns_in_order) {
  EDDY_SCOPE(scope, .name = "turns");
  assert_ok(eddy_spawn(scope, take_turns, "a"));
  assert_ok(eddy_spawn(scope, take_turns, "b"));
  assert_ok(eddy_task_start(scope, take_turns, "eager", &(eddy_task_options){.eager = true}, NULL));
  note("parent");
  assert_ok(eddy_scope_join(scope));
  assert_notes("eager parent a b eager a b");
  return 0;
}

static int fail_later(void *data) {
  EDDY_TRY(eddy_sleep(EDDY_SECONDS(1)));
  return eddy_fail(-EIO, "later");
}

VIRTUAL_TEST(a_handle_gets_the_outcome) {
  eddy_task *task;
  assert_ok(eddy_task_start(NULL, fail_later, NULL, NULL, &task));
  assert_int_equal(eddy_task_join(task), -EIO);
  eddy_error *error = eddy_error_take(-EIO);
  assert_string_equal(eddy_error_message(error), "later");
  eddy_error_release(error);

  assert_ok(eddy_task_start(NULL, fail_later, NULL, NULL, &task));
  eddy_task_cancel(task);
  assert_int_equal(eddy_await(EDDY_PROMISE(eddy_task_join_cb, task), NULL), -ECANCELED);
  assert_int_equal(eddy_task_join(eddy_task_current()), -EDEADLK);
  return 0;
}

VIRTUAL_TEST(a_released_failure_goes_to_the_scope) {
  eddy_task *task;
  EDDY_SCOPE(scope, .name = "released");
  assert_ok(eddy_task_start(scope, fail_later, NULL, NULL, &task));
  assert_ok(eddy_sleep(EDDY_SECONDS(2)));
  eddy_task_release(task);
  assert_int_equal(eddy_scope_join(scope), -EIO);
  return 0;
}

static int join_previous(void *previous) {
  return previous ? eddy_task_join(previous) : eddy_sleep(EDDY_FOREVER);
}

VIRTUAL_TEST(cancelling_a_long_chain_of_joins_needs_no_deep_stack) {
  eddy_task *last = NULL;
  for (int i = 0; i < 5000; i++)
    assert_ok(eddy_task_start(NULL, join_previous, last, NULL, &last));
  assert_ok(eddy_sleep(1));
  eddy_task_cancel(last);
  assert_int_equal(eddy_task_join(last), -ECANCELED);
  return 0;
}

static int yield_forever(void *data) {
  for (;;)
    EDDY_TRY(eddy_yield());
}

static int compute_forever(void *data) {
  for (;;)
    EDDY_TRY(eddy_checkpoint());
}

TASK_TEST(busy_tasks_give_way_to_timers) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  assert_ok(eddy_spawn(scope, yield_forever, NULL));
  assert_ok(eddy_spawn(scope, compute_forever, NULL));
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  return 0;
}

static int use_a_big_frame(void *data) {
  volatile char frame[2 << 20];
  frame[0] = 1;
  EDDY_TRY(eddy_yield());
  return frame[0];
}

TASK_TEST(a_task_can_ask_for_a_large_stack) {
  eddy_task *task;
  eddy_task_options options = {.stack_size = 4 << 20};
  assert_ok(eddy_task_start(NULL, use_a_big_frame, NULL, &options, &task));
  assert_int_equal(eddy_task_join(task), 1);
  return 0;
}

TASK_TEST(an_error_survives_clean_up_that_awaits) {
  int status = eddy_fail(-EIO, "kept");
  assert_ok(eddy_spawn(NULL, take_turns, "other"));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_error *error = eddy_error_take(status);
  assert_string_equal(eddy_error_message(error), "kept");
  eddy_error_release(error);
  assert_notes("other other");
  return 0;
}

static const char request_key;

static int note_request(void *data) { return note(eddy_local_get(&request_key).pointer); }

static int rebind_request(void *data) {
  note_request(NULL);
  assert_ok(eddy_local_set(&request_key, eddy_pointer(strdup("child"), free)));
  assert_ok(eddy_timeout(1, note_request, NULL));
  return 0;
}

VIRTUAL_TEST(locals_are_inherited_and_not_shared) {
  assert_null(eddy_local_get(&request_key).pointer);
  assert_ok(eddy_local_set(&request_key, eddy_pointer(strdup("first"), free)));
  assert_ok(eddy_spawn(NULL, rebind_request, NULL));
  assert_ok(eddy_local_set(&request_key, eddy_pointer(strdup("second"), free)));
  assert_ok(eddy_sleep(2));
  note_request(NULL);
  assert_notes("first child second");
  return 0;
}

static int64_t double_after(void *arguments, eddy_value *result) {
  int number = *(int *)arguments;
  if (number > 1)
    EDDY_TRY(eddy_sleep(number));
  return number ? number * 2 : eddy_fail(-EDOM, "zero");
}

static eddy_id double_cb(int number, eddy_callback *callback, void *data) {
  return eddy_task_submit("double", double_after, &number, sizeof number, callback, data);
}

VIRTUAL_TEST(task_code_gives_a_callback_form) {
  eddy_value value;
  for (int number = 1; number <= 2; number++) {
    assert_ok(eddy_await(EDDY_PROMISE(double_cb, number), &value));
    assert_int_equal(value.number, number * 2);
  }
  assert_int_equal(eddy_await(EDDY_PROMISE(double_cb, 0), NULL), -EDOM);
  eddy_promise *slow = EDDY_PROMISE(double_cb, 1000);
  eddy_promise_cancel(slow);
  assert_int_equal(eddy_await(slow, NULL), -ECANCELED);
  assert_int_equal(eddy_now(), 2);
  return 0;
}

static int count_up(eddy_generator *generator, void *data) {
  assert_int_equal(eddy_sleep(1), -EPERM);
  eddy_error *error = eddy_error_take(-EPERM);
  assert_non_null(strstr(eddy_error_message(error), "use a flow"));
  eddy_error_release(error);
  int status = 0;
  for (int i = 0; i < 3 && status == 0; i++)
    status = eddy_generator_yield(generator, eddy_number(i));
  note(status == -ECANCELED ? "stopped" : "ended");
  return status ?: eddy_fail(-ERANGE, "no more");
}

TASK_TEST(a_generator_is_lazy_and_cleans_up) {
  eddy_generator *generator;
  eddy_value value;
  assert_ok(eddy_generator_new(count_up, NULL, &generator));
  for (int i = 0; i < 3; i++) {
    assert_int_equal(eddy_generator_next(generator, &value), 1);
    assert_int_equal(value.number, i);
    assert_ok(eddy_yield());
  }
  assert_notes("");
  assert_int_equal(eddy_generator_next(generator, &value), -ERANGE);
  assert_int_equal(eddy_generator_next(generator, &value), 0);
  eddy_generator_free(generator);

  assert_ok(eddy_generator_new(count_up, NULL, &generator));
  assert_int_equal(eddy_generator_next(generator, &value), 1);
  assert_int_equal(eddy_generator_yield(generator, value), -EPERM);
  eddy_generator_free(generator);
  assert_notes("ended stopped");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tasks_take_turns_in_order),
      cmocka_unit_test(a_handle_gets_the_outcome),
      cmocka_unit_test(a_released_failure_goes_to_the_scope),
      cmocka_unit_test(cancelling_a_long_chain_of_joins_needs_no_deep_stack),
      cmocka_unit_test(busy_tasks_give_way_to_timers),
      cmocka_unit_test(a_task_can_ask_for_a_large_stack),
      cmocka_unit_test(an_error_survives_clean_up_that_awaits),
      cmocka_unit_test(locals_are_inherited_and_not_shared),
      cmocka_unit_test(task_code_gives_a_callback_form),
      cmocka_unit_test(a_generator_is_lazy_and_cleans_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
