#include "support.h"

typedef struct {
  int code;
  int succeeds_at; /* 0: never */
  int calls;
  eddy_time called_at[64];
} flaky;

static int attempt(void *data) {
  flaky *self = data;
  self->called_at[self->calls++] = eddy_now();
  return self->calls == self->succeeds_at ? 7 : eddy_fail(self->code, "attempt %d", self->calls);
}

static eddy_time delay_before(const flaky *self, int retry) {
  return self->called_at[retry] - self->called_at[retry - 1];
}

static void assert_fails_with(int result, int code, const char *message) {
  assert_int_equal(result, code);
  eddy_error *error = eddy_error_take(result);
  assert_string_equal(eddy_error_message(error), message);
  eddy_error_release(error);
}

VIRTUAL_TEST(by_default_there_are_three_attempts) {
  flaky always = {.code = -EIO}, twice = {.code = -EIO, .succeeds_at = 3};
  assert_fails_with(eddy_retry(attempt, &always, NULL), -EIO, "attempt 3");
  assert_in_range(delay_before(&always, 1), EDDY_MS(50), EDDY_MS(101));
  assert_in_range(delay_before(&always, 2), EDDY_MS(100), EDDY_MS(201));
  assert_fails_with(
      eddy_retry(attempt, &(flaky){.code = -EIO}, &(eddy_retry_options){.attempts = 1}), -EIO,
      "attempt 1");
  assert_int_equal(eddy_retry(attempt, &twice, NULL), 7);
  return 0;
}

VIRTUAL_TEST(the_delay_grows_up_to_its_limit) {
  flaky always = {.code = -EIO};
  eddy_retry_options options = {
      .attempts = 5, .backoff = EDDY_SECONDS(1), .factor = 3, .jitter = -1};
  options.max_backoff = EDDY_SECONDS(10);
  assert_int_equal(eddy_retry(attempt, &always, &options), -EIO);
  static const int seconds[] = {1, 3, 9, 10};
  for (int i = 0; i < 4; i++)
    assert_int_equal(delay_before(&always, i + 1), EDDY_SECONDS(seconds[i]));
  return 0;
}

VIRTUAL_TEST(delays_at_the_limit_still_differ) {
  flaky always = {.code = -EIO};
  eddy_retry_options options = {.attempts = 61, .backoff = EDDY_SECONDS(30), .factor = 1e30};
  assert_int_equal(eddy_retry(attempt, &always, &options), -EIO);
  int short_ones = 0;
  for (int retry = 1; retry <= 60; retry++) {
    assert_in_range(delay_before(&always, retry), EDDY_SECONDS(15), EDDY_SECONDS(30));
    short_ones += delay_before(&always, retry) < EDDY_SECONDS(22.5);
  }
  assert_in_range(short_ones, 1, 59);
  return 0;
}

static bool has_code(eddy_error *error, void *code) {
  return eddy_error_code(error) == *(int *)code;
}

VIRTUAL_TEST(a_predicate_chooses_the_failures) {
  eddy_retry_options options = {.when = has_code, .data = &(int){-EAGAIN}};
  assert_fails_with(eddy_retry(attempt, &(flaky){.code = -EIO}, &options), -EIO, "attempt 1");
  assert_fails_with(eddy_retry(attempt, &(flaky){.code = -EAGAIN}, &options), -EAGAIN, "attempt 3");
  return 0;
}

static int cancel_and_fail(void *scope) {
  note("called");
  eddy_scope_cancel(scope);
  return eddy_fail(-EIO, "its own");
}

VIRTUAL_TEST(a_cancellation_is_never_retried) {
  assert_fails_with(eddy_retry(attempt, &(flaky){.code = -ECANCELED}, NULL), -ECANCELED,
                    "attempt 1");
  EDDY_SCOPE(scope);
  assert_fails_with(eddy_retry(cancel_and_fail, scope, NULL), -EIO, "its own");
  assert_int_equal(eddy_retry(cancel_and_fail, scope, NULL), -ECANCELED);
  assert_notes("called");
  return 0;
}

VIRTUAL_TEST(the_callers_timeout_ends_a_delay) {
  flaky always = {.code = -EIO};
  EDDY_SCOPE(scope, .timeout = EDDY_MS(10));
  assert_int_equal(eddy_retry(attempt, &always, NULL), -ETIMEDOUT);
  assert_int_equal(always.calls, 1);
  return 0;
}

static int time_out(void *data) {
  note("called");
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(1));
  return eddy_sleep(EDDY_FOREVER);
}

VIRTUAL_TEST(an_attempts_own_timeout_is_retried) {
  assert_int_equal(eddy_retry(time_out, NULL, NULL), -ETIMEDOUT);
  assert_notes("called called called");
  return 0;
}

static void mistakes_are_refused(void **state) {
  assert_int_equal(eddy_retry(note, "never", &(eddy_retry_options){.jitter = 50}), -EINVAL);
  assert_int_equal(eddy_retry(note, "never", &(eddy_retry_options){.factor = -1}), -EINVAL);
  assert_int_equal(eddy_retry(note, "never", NULL), -EPERM);
  eddy_error_release(eddy_error_swap(NULL));
  assert_notes("");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(by_default_there_are_three_attempts),
      cmocka_unit_test(the_delay_grows_up_to_its_limit),
      cmocka_unit_test(delays_at_the_limit_still_differ),
      cmocka_unit_test(a_predicate_chooses_the_failures),
      cmocka_unit_test(a_cancellation_is_never_retried),
      cmocka_unit_test(the_callers_timeout_ends_a_delay),
      cmocka_unit_test(an_attempts_own_timeout_is_retried),
      cmocka_unit_test(mistakes_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
