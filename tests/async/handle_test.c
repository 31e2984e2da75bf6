/* Handles that are forgotten, or given back twice. */
#include "support.h"

static int fail_now(void *data) { return eddy_fail(-EIO, "lost"); }

static int sleep_a_second(void *data) { return eddy_sleep(EDDY_SECONDS(1)); }

static int note_origin(eddy_error *error, void *data) {
  while (eddy_error_cause(error))
    error = eddy_error_cause(error);
  return note((char *)eddy_error_message(error));
}

static void assert_reported(eddy_fn *forget, const char *expected) {
  eddy_loop_options options = {
      .virtual_time = true, .on_uncaught = note_origin, .on_unhandled_rejection = note_origin};
  assert_int_equal(eddy_main_with(forget, NULL, &options), 0);
  assert_notes(expected);
}

static int forget_a_task(void *data) {
  eddy_task *task;
  return eddy_task_start(NULL, fail_now, NULL, NULL, &task);
}

static int forget_a_task_in_a_domain(void *data) { return eddy_domain_run(forget_a_task, NULL); }

static int forget_a_scope(void *data) {
  eddy_scope *scope;
  EDDY_TRY(eddy_scope_new(NULL, &scope));
  return eddy_spawn(scope, fail_now, NULL);
}

static int fail_async(eddy_value *result, void *data) { return fail_now(NULL); }

static int forget_pool_work(void *data) {
  return eddy_work_cb(EDDY_LANE_CPU, fail_now, NULL, NULL, NULL) < 0;
}

static int release_a_promise_unseen(void *data) {
  eddy_promise *promise = eddy_async(fail_async, NULL);
  assert_ok(eddy_sleep(1));
  eddy_promise_release(promise);
  return 0;
}

static void a_forgotten_failure_is_reported(void **state) {
  eddy_fn *ways[] = {forget_a_task, forget_a_task_in_a_domain, forget_a_scope, forget_pool_work,
                     release_a_promise_unseen};
  for (size_t i = 0; i < COUNT(ways); i++)
    assert_reported(ways[i], "lost");
  assert_int_equal(eddy_main(forget_a_task, NULL), 1);
  assert_int_equal(eddy_main(forget_a_scope, NULL), 1);
}

static int start_and_fail(void *task) {
  EDDY_TRY(eddy_task_start(NULL, fail_now, NULL, NULL, task));
  EDDY_TRY(eddy_sleep(1));
  return -EDOM;
}

static int claim_late(void *data) {
  eddy_task *task;
  eddy_scope *scope;
  assert_int_equal(eddy_domain_run(start_and_fail, &task), -EDOM);
  assert_ok(eddy_scope_new(NULL, &scope));
  assert_ok(eddy_spawn(scope, fail_now, NULL));
  assert_ok(sleep_a_second(NULL));
  assert_int_equal(eddy_task_join(task), -EIO);
  assert_int_equal(eddy_scope_join(scope), -EIO);
  return 0;
}

static void a_failure_that_is_claimed_late_is_not(void **state) { assert_reported(claim_late, ""); }

/* ---- Promises whose waiter is cancelled ---- */

static int fail_in_a_second(eddy_value *result, void *code) {
  EDDY_TRY(sleep_a_second(NULL));
  return eddy_fail(code ? *(int *)code : -EIO, "lost");
}

static int give_up_awaiting(eddy_promise *promise) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(1));
  assert_int_equal(eddy_await(promise, NULL), -ETIMEDOUT);
  return 0;
}

static int abandon_a_promise(void *code) {
  return give_up_awaiting(eddy_async(fail_in_a_second, code));
}

static int abandon_a_combination(void *data) {
  return give_up_awaiting(eddy_all(&(eddy_promise *){eddy_async(fail_in_a_second, NULL)}, 1));
}

static int abandon_a_handler(void *data) {
  eddy_promise *source = eddy_async(fail_in_a_second, NULL);
  EDDY_SCOPE(scope, .timeout = EDDY_MS(1));
  assert_int_equal(eddy_await(eddy_then(source, NULL, NULL), NULL), -ETIMEDOUT);
  return 0;
}

static int abandon_and_come_back(void *data) {
  eddy_promise *promise = eddy_async(fail_in_a_second, NULL);
  give_up_awaiting(eddy_promise_retain(promise));
  assert_ok(sleep_a_second(NULL));
  assert_int_equal(eddy_await(promise, NULL), -EIO);
  return 0;
}

static int abandon_to_another_waiter(void *data) {
  eddy_promise *promise = eddy_async(fail_in_a_second, NULL);
  eddy_promise *other = EDDY_PROMISE(eddy_await_cb, eddy_promise_retain(promise));
  give_up_awaiting(promise);
  assert_int_equal(eddy_await(other, NULL), -EIO);
  return 0;
}

static int abandon_what_is_cancelled(void *data) {
  static int code = -ECANCELED;
  return abandon_a_promise(&code);
}

static void a_failure_that_nobody_can_see_any_more_is_reported(void **state) {
  assert_reported(abandon_a_promise, "lost");
  assert_reported(abandon_a_combination, "lost");
  assert_reported(abandon_a_handler, "lost");
  assert_reported(abandon_and_come_back, "");
  assert_reported(abandon_to_another_waiter, "");
  assert_reported(abandon_what_is_cancelled, "");
}

/* ---- Misuse ---- */

static int note_code(eddy_error *error, void *data) {
  return note((char *)eddy_code_name(eddy_error_code(error)));
}

#define MISUSE_TEST(name) TASK_TEST_WITH(name, .virtual_time = true, .on_uncaught = note_code)

MISUSE_TEST(a_task_is_given_back_once) {
  eddy_task *joined, *released;
  assert_ok(eddy_task_start(NULL, sleep_a_second, NULL, NULL, &joined));
  assert_ok(eddy_task_start(NULL, sleep_a_second, NULL, NULL, &released));
  eddy_promise *join = EDDY_PROMISE(eddy_task_join_cb, joined);
  eddy_task_release(released);
  assert_int_equal(eddy_task_join(joined), -EINVAL);
  assert_int_equal(eddy_task_join(released), -EINVAL);
  eddy_task_release(joined);
  eddy_task_release(released);
  eddy_task_release(eddy_task_current());
  assert_notes("EINVAL EINVAL EINVAL");
  return eddy_await(join, NULL);
}

MISUSE_TEST(a_scope_is_ended_once) {
  eddy_scope *scope;
  assert_ok(eddy_scope_new(NULL, &scope));
  eddy_scope_close(scope);
  eddy_scope_close(scope);
  assert_notes("EINVAL");
  assert_int_equal(eddy_scope_join(scope), -EINVAL);
  EDDY_SCOPE(declared, .name = "declared");
  eddy_scope_close(declared);
  assert_int_equal(eddy_scope_join(declared), -EINVAL);
  return 0;
}

MISUSE_TEST(a_promise_is_released_once) {
  eddy_promise *sleep = EDDY_PROMISE(eddy_sleep_cb, 1);
  eddy_promise_release(sleep);
  eddy_promise_release(sleep);
  assert_notes("EINVAL");
  return 0;
}

static int free_itself(eddy_generator *generator, void *data) {
  eddy_generator_free(generator);
  return 0;
}

MISUSE_TEST(a_generator_cannot_free_itself) {
  eddy_generator *generator;
  assert_ok(eddy_generator_new(free_itself, NULL, &generator));
  assert_int_equal(eddy_generator_next(generator, &(eddy_value){0}), 0);
  assert_notes("EBUSY");
  eddy_generator_free(generator);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_forgotten_failure_is_reported),
      cmocka_unit_test(a_failure_that_is_claimed_late_is_not),
      cmocka_unit_test(a_failure_that_nobody_can_see_any_more_is_reported),
      cmocka_unit_test(a_task_is_given_back_once),
      cmocka_unit_test(a_scope_is_ended_once),
      cmocka_unit_test(a_promise_is_released_once),
      cmocka_unit_test(a_generator_cannot_free_itself),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
