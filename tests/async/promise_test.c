/* Ownership, rejections and cancellation. order.test.mjs compares the order with Node's. */
#include "support.h"

#include <eddy/lowlevel/context.h>

#include <stdlib.h>
#include <string.h>

static eddy_value text(const char *word) { return eddy_pointer(strdup(word), free); }

static eddy_promise *rejected(const char *message) {
  return eddy_rejected(eddy_error_new(-EIO, NULL, "%s", message));
}

static int note_value(eddy_value *value, eddy_value *result, void *data) {
  return note(value->pointer);
}

static int note_caught(eddy_error *error, eddy_value *result, void *data) {
  return note((char *)eddy_code_name(eddy_error_code(error)));
}

static int note_report(eddy_error *error, void *data) {
  return note((char *)eddy_error_message(error));
}

static int catch_it(void *promise) {
  eddy_promise_release(eddy_catch(promise, note_caught, NULL));
  return 0;
}

TASK_TEST_WITH(only_a_rejection_that_stays_unhandled_is_reported,
               .on_unhandled_rejection = note_report) {
  eddy_microtask(catch_it, rejected("caught-in-time"));
  eddy_promise_release(eddy_then(rejected("never-caught"), note_value, NULL));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_notes("EIO never-caught");
  return 0;
}

static void an_unhandled_rejection_ends_the_run(void **state) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  eddy_promise_release(rejected("a planted rejection"));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), -EIO);
  assert_ok(eddy_loop_free(loop));
}

TASK_TEST(a_shared_value_lives_until_its_last_reader) {
  eddy_promise *source = eddy_resolved(text("shared"));
  eddy_promise *branches[] = {eddy_catch(eddy_promise_retain(source), note_caught, NULL),
                              eddy_finally(eddy_promise_retain(source), note, "finally")};
  eddy_promise_release(eddy_then(source, note_value, NULL));
  eddy_value value;
  assert_ok(eddy_await(eddy_all(branches, 2), &value));
  const eddy_outcomes *all = value.pointer;
  assert_int_equal(all->count, 2);
  assert_string_equal(all->items[0].value.pointer, "shared");
  assert_string_equal(all->items[1].value.pointer, "shared");
  eddy_value_drop(value);
  assert_notes("finally shared");
  return 0;
}

TASK_TEST(an_abandoned_promise_tells_its_handlers) {
  assert_int_equal(eddy_await(eddy_promise_new(), NULL), -EPIPE);
  eddy_promise *own = eddy_promise_new();
  eddy_resolve(own, eddy_promise_value(eddy_promise_retain(own)));
  assert_int_equal(eddy_await(own, NULL), -EDEADLK);
  assert_int_equal(eddy_await(eddy_then(NULL, note_value, NULL), NULL), -ENOMEM);
  return 0;
}

VIRTUAL_TEST(promises_are_cancelled_with_their_scope) {
  eddy_promise *outside = eddy_promise_new();
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(1));
  eddy_promise *sleep = EDDY_PROMISE(eddy_sleep_cb, EDDY_SECONDS(60));
  eddy_promise_release(eddy_finally(eddy_then(sleep, note_value, NULL), note, "finally"));
  eddy_promise_release(eddy_catch(eddy_promise_retain(outside), note_caught, NULL));
  assert_int_equal(eddy_await(eddy_promise_retain(outside), NULL), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_notes("ECANCELED finally");
  assert_false(eddy_promise_settled(outside));
  eddy_promise_release(outside);
  return 0;
}

static int finish_regardless(eddy_value *result, void *data) {
  EDDY_SCOPE(shield, .shield = true);
  assert_ok(eddy_sleep(EDDY_SECONDS(5)));
  *result = text("done");
  return 0;
}

VIRTUAL_TEST(a_cancelled_await_outlasts_work_that_is_cancelled_with_it) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(1));
  eddy_value value;
  assert_ok(eddy_await(eddy_async(finish_regardless, NULL), &value));
  assert_string_equal(value.pointer, "done");
  eddy_value_drop(value);
  return 0;
}

VIRTUAL_TEST(the_loser_of_a_race_does_not_hold_the_scope) {
  eddy_promise *never = eddy_promise_new();
  EDDY_SCOPE(scope, .name = "race");
  eddy_promise *racers[] = {eddy_promise_retain(never), EDDY_PROMISE(eddy_sleep_cb, 5)};
  assert_ok(eddy_await(eddy_race(racers, 2), NULL));
  assert_ok(eddy_scope_join(scope));
  eddy_promise_release(never);
  return 0;
}

TASK_TEST(any_keeps_every_rejection) {
  assert_int_equal(eddy_await(eddy_any((eddy_promise *[]){rejected("a"), rejected("b")}, 2), NULL),
                   -ENOENT);
  eddy_error *error = eddy_error_take(-ENOENT);
  assert_string_equal(eddy_error_message(eddy_error_other(error, 1)), "b");
  eddy_error_release(error);
  return 0;
}

static int add_one(eddy_value *value, eddy_value *result, void *data) {
  *result = eddy_number(value->number + 1);
  return 0;
}

TASK_TEST(a_long_chain_needs_no_deep_stack) {
  eddy_promise *promise = eddy_resolved(eddy_number(0));
  for (int i = 0; i < 100000; i++)
    promise = eddy_then(promise, add_one, NULL);
  eddy_value value;
  assert_ok(eddy_await(promise, &value));
  assert_int_equal(value.number, 100000);
  return 0;
}

static int cancel_scope(eddy_value *item, void *scope) { return eddy_scope_cancel(scope); }

TASK_TEST(an_operation_may_cancel_the_scope_of_its_promise_as_it_starts) {
  EDDY_SCOPE(scope, .name = "cancelled");
  eddy_promise *done =
      EDDY_PROMISE(eddy_flow_collect_cb, eddy_flow_range(0, 2), cancel_scope, scope);
  assert_false(eddy_promise_settled(done));
  assert_int_equal(eddy_await(done, NULL), -ECANCELED);
  return eddy_scope_join(scope);
}

static int depth(void) {
  int count = 0;
  for (const eddy_context *each = eddy_context_current(); each; each = each->parent)
    count++;
  return count;
}

static int start_next(void *left);

/* Each round starts the next: at once, outliving its start, or from a timer after it returned. */
static int round_of_work(eddy_value *result, void *data) {
  int *left = data;
  assert_in_range(depth(), 3, 8);
  EDDY_TRY(eddy_sleep(2));
  if (--*left == 0)
    return 0;
  if (*left < 1000)
    return eddy_timeout(1, start_next, left) < 0 ? -EIO : 0;
  start_next(left);
  return eddy_sleep(3);
}

static int start_next(void *left) {
  eddy_promise_release(eddy_async(round_of_work, left));
  return 0;
}

VIRTUAL_TEST(async_functions_that_start_each_other_do_not_pile_up) {
  int left = 2000;
  EDDY_SCOPE(scope, .name = "rounds");
  start_next(&left);
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(left, 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_rejection_that_stays_unhandled_is_reported),
      cmocka_unit_test(an_unhandled_rejection_ends_the_run),
      cmocka_unit_test(a_shared_value_lives_until_its_last_reader),
      cmocka_unit_test(an_abandoned_promise_tells_its_handlers),
      cmocka_unit_test(promises_are_cancelled_with_their_scope),
      cmocka_unit_test(a_cancelled_await_outlasts_work_that_is_cancelled_with_it),
      cmocka_unit_test(the_loser_of_a_race_does_not_hold_the_scope),
      cmocka_unit_test(any_keeps_every_rejection),
      cmocka_unit_test(a_long_chain_needs_no_deep_stack),
      cmocka_unit_test(an_operation_may_cancel_the_scope_of_its_promise_as_it_starts),
      cmocka_unit_test(async_functions_that_start_each_other_do_not_pile_up),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
