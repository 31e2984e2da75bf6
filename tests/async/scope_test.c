#include "support.h"

#include <eddy/lowlevel/context.h>
#include <eddy/lowlevel/resource.h>

static int wait_for_cancel(void *word) {
  assert_int_equal(eddy_sleep(EDDY_FOREVER), -ECANCELED);
  assert_int_equal(eddy_yield(), -ECANCELED);
  note(word);
  return -ECANCELED;
}

static int fail_now(void *message) { return eddy_fail(-EIO, "%s", (char *)message); }

static int fail_later(void *message) {
  EDDY_TRY(eddy_sleep(EDDY_SECONDS(1)));
  return fail_now(message);
}

static int fail_on_cancel(void *message) {
  eddy_sleep(EDDY_FOREVER);
  return fail_now(message);
}

static int note_error(eddy_error *error, void *data) {
  note((char *)eddy_error_message(error));
  for (size_t i = 0; eddy_error_other(error, i); i++)
    note_error(eddy_error_other(error, i), NULL);
  return 0;
}

static void assert_failed_with(int status, const char *messages) {
  assert_true(status < 0);
  eddy_error_offer(eddy_error_take(status), note_error, NULL);
  assert_notes(messages);
}

VIRTUAL_TEST(the_first_failure_cancels_and_none_is_dropped) {
  EDDY_SCOPE(scope, .name = "siblings");
  assert_ok(eddy_spawn(scope, wait_for_cancel, "cancelled"));
  assert_ok(eddy_spawn(scope, fail_on_cancel, "second"));
  assert_ok(eddy_spawn(scope, fail_later, "first"));
  assert_ok(eddy_timeout(EDDY_SECONDS(2), note, "never"));
  assert_failed_with(eddy_scope_join(scope), "cancelled first second");
  return eddy_sleep(EDDY_SECONDS(5));
}

VIRTUAL_TEST(a_supervisor_lets_siblings_live) {
  EDDY_SCOPE(scope, .supervise = true);
  assert_ok(eddy_spawn(scope, fail_now, "a"));
  assert_ok(eddy_spawn(scope, fail_later, "b"));
  assert_failed_with(eddy_scope_join(scope), "a b");

  EDDY_SCOPE(handled, .on_error = note_error);
  assert_ok(eddy_spawn(handled, fail_now, "c"));
  assert_ok(eddy_spawn(handled, fail_later, "d"));
  assert_ok(eddy_scope_join(handled));
  assert_notes("c d");
  return 0;
}

static int return_early(void *data) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(100));
  assert_ok(eddy_spawn(scope, wait_for_cancel, "child"));
  return eddy_yield();
}

VIRTUAL_TEST(an_early_return_cancels_and_joins) {
  assert_ok(return_early(NULL));
  assert_notes("child");
  assert_int_equal(eddy_now(), 0);
  return 0;
}

static int try_beside_failures(void *data) {
  EDDY_SCOPE(outer, .name = "outer");
  assert_ok(eddy_spawn(outer, fail_later, "first"));
  assert_ok(eddy_spawn(outer, fail_on_cancel, "second"));
  return eddy_sleep(EDDY_FOREVER);
}

static int miss_a_failure(void *data) {
  EDDY_SCOPE(scope, .name = "missed");
  assert_ok(eddy_spawn(scope, fail_now, "unseen"));
  return 0;
}

VIRTUAL_TEST(a_failure_is_returned_or_else_passed_up) {
  assert_failed_with(try_beside_failures(NULL), "first second");
  EDDY_SCOPE(scope, .name = "enclosing");
  assert_ok(miss_a_failure(NULL));
  assert_failed_with(eddy_scope_join(scope), "unseen");
  return 0;
}

static int clean_up_slowly(void *data) {
  eddy_sleep(EDDY_FOREVER);
  EDDY_SCOPE(shield, .shield = true, .timeout = EDDY_SECONDS(2));
  assert_ok(eddy_sleep(EDDY_SECONDS(1)));
  assert_int_equal(eddy_sleep(EDDY_FOREVER), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(shield), -ETIMEDOUT);
  return eddy_yield();
}

VIRTUAL_TEST(deadlines_nest_and_a_shield_lets_clean_up_await) {
  EDDY_SCOPE(outer, .deadline = EDDY_SECONDS(10));
  EDDY_SCOPE(inner, .timeout = EDDY_SECONDS(1));
  eddy_scope_set_deadline(inner, EDDY_SECONDS(60));
  assert_ok(eddy_spawn(NULL, clean_up_slowly, NULL));
  assert_int_equal(eddy_scope_join(outer), -EINVAL);
  assert_int_equal(eddy_scope_join(inner), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(outer), -ETIMEDOUT);
  assert_int_equal(eddy_now(), EDDY_SECONDS(12));
  return 0;
}

static int sleep_a_second(void *data) { return eddy_sleep(EDDY_SECONDS(1)); }

VIRTUAL_TEST(spawning_waits_at_the_limit) {
  EDDY_SCOPE(scope, .limit = 3);
  for (int i = 0; i < 9; i++) {
    assert_ok(eddy_spawn(scope, sleep_a_second, NULL));
    assert_int_equal(eddy_now(), EDDY_SECONDS(i - i % 3) / 3);
  }
  assert_ok(eddy_scope_join(scope));

  EDDY_SCOPE(failing, .limit = 1);
  assert_ok(eddy_spawn(failing, fail_later, "why"));
  assert_failed_with(eddy_spawn(failing, note, "never"), "why");
  return 0;
}

VIRTUAL_TEST(unreferenced_work_ends_with_its_scope) {
  EDDY_SCOPE(scope, .name = "brief");
  assert_ok(eddy_unref(eddy_interval(EDDY_SECONDS(1), note, "never")));
  assert_ok(eddy_scope_join(scope));
  assert_ok(eddy_sleep(EDDY_SECONDS(5)));
  assert_notes("");
  return 0;
}

VIRTUAL_TEST(a_heap_scope_is_joined_or_closed) {
  eddy_scope *scope;
  assert_ok(eddy_scope_new(NULL, &scope));
  assert_ok(eddy_spawn(scope, fail_later, "joined"));
  assert_failed_with(eddy_await(EDDY_PROMISE(eddy_scope_join_cb, scope), NULL), "joined");

  EDDY_SCOPE(enclosing, .name = "enclosing");
  assert_ok(eddy_scope_new(NULL, &scope));
  assert_ok(eddy_spawn(scope, fail_on_cancel, "closed"));
  eddy_scope_close(scope);
  assert_failed_with(eddy_scope_join(enclosing), "closed");
  return 0;
}

static eddy_resource resources[2];

static void close_resource(eddy_resource *resource) { note((char *)resource->name); }

/* The ways for something in a domain to fail. */
static int at_once(void) { return fail_now("boom"); }
static int from_a_timer(void) { return eddy_timeout(1, fail_now, "boom") < 0; }
static int from_a_task(void) { return eddy_spawn(NULL, fail_later, "boom"); }
static int from_a_promise(void) {
  eddy_promise_release(eddy_rejected(eddy_error_new(-EIO, NULL, "boom")));
  return 0;
}
static int (*way_to_fail)(void);

static int inner_domain(void *data) {
  eddy_resource_open(&resources[1], "inner-closed", close_resource);
  assert_ok(eddy_spawn(NULL, wait_for_cancel, "inner-sibling"));
  return way_to_fail();
}

static int pass_on(eddy_error *error, void *data) {
  note("inner-handler");
  return eddy_error_code(error);
}

static int outer_domain(void *data) {
  eddy_resource_open(&resources[0], "outer-closed", close_resource);
  assert_ok(eddy_spawn(NULL, wait_for_cancel, "outer-sibling"));
  assert_ok(eddy_domain_start(inner_domain, pass_on, NULL));
  return note("started");
}

VIRTUAL_TEST(every_failure_in_a_nested_domain_takes_one_route) {
  int (*ways[])(void) = {at_once, from_a_timer, from_a_task, from_a_promise};
  for (size_t i = 0; i < COUNT(ways); i++) {
    way_to_fail = ways[i];
    assert_ok(eddy_domain_start(outer_domain, note_error, NULL));
    assert_ok(eddy_sleep(EDDY_SECONDS(5)));
    assert_notes(
        "started inner-sibling inner-closed inner-handler outer-sibling outer-closed boom");
  }
  return 0;
}

static int open_and_wait(void *forever) {
  eddy_resource_open(&resources[0], "closed", close_resource);
  return eddy_sleep(forever ? EDDY_FOREVER : 1);
}

VIRTUAL_TEST(a_domain_closes_its_resources_unless_it_ends_well) {
  assert_ok(eddy_cancel(eddy_domain_start(open_and_wait, note_error, "forever")));
  assert_ok(eddy_sleep(1));
  assert_notes("closed");
  assert_ok(eddy_domain_run(open_and_wait, NULL));
  assert_notes("");
  eddy_resource_forget(&resources[0]);
  assert_failed_with(eddy_domain_run(fail_later, "awaited"), "awaited");
  return 0;
}

TASK_TEST_WITH(what_no_domain_takes_reaches_the_hook, .on_uncaught = note_error) {
  assert_ok(eddy_immediate(fail_now, "uncaught"));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_notes("uncaught");
  return 0;
}

static void a_scope_needs_a_task(void **state) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  EDDY_SCOPE(scope, .limit = 1);
  assert_int_equal(eddy_spawn(scope, note, "never"), -EPERM);
  assert_int_equal(eddy_scope_join(scope), -EPERM);
  assert_ok(eddy_loop_free(loop));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_first_failure_cancels_and_none_is_dropped),
      cmocka_unit_test(a_supervisor_lets_siblings_live),
      cmocka_unit_test(an_early_return_cancels_and_joins),
      cmocka_unit_test(a_failure_is_returned_or_else_passed_up),
      cmocka_unit_test(deadlines_nest_and_a_shield_lets_clean_up_await),
      cmocka_unit_test(spawning_waits_at_the_limit),
      cmocka_unit_test(unreferenced_work_ends_with_its_scope),
      cmocka_unit_test(a_heap_scope_is_joined_or_closed),
      cmocka_unit_test(every_failure_in_a_nested_domain_takes_one_route),
      cmocka_unit_test(a_domain_closes_its_resources_unless_it_ends_well),
      cmocka_unit_test(what_no_domain_takes_reaches_the_hook),
      cmocka_unit_test(a_scope_needs_a_task),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
