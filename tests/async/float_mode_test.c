/* Each task has a floating-point mode of its own. */
#include "support.h"

#include <fenv.h>

/* fegetround() reads one of x86's two units, and the division uses the other. Valgrind rounds every
 * division to nearest. */
static void assert_mode(int mode) {
  static volatile double one = 1, ten = 10, three = 3;
  assert_int_equal(fegetround(), mode);
  if (UNDER_VALGRIND)
    return;
  assert_int_equal(one / ten < 0.1, mode == FE_DOWNWARD);
  assert_int_equal(one / three > 0x1.5555555555555p-2, mode == FE_UPWARD);
}

static int loops_mode;

static int expect_loops_mode(void *data) {
  assert_mode(loops_mode);
  return 0;
}

static int keep_mode(void *mode) {
  expect_loops_mode(NULL);
  fesetround(*(int *)mode);
  assert_ok(eddy_immediate(expect_loops_mode, NULL));
  assert_ok(
      eddy_task_start(NULL, expect_loops_mode, NULL, &(eddy_task_options){.eager = true}, NULL));
  for (int i = 0; i < 3; i++) {
    assert_mode(*(int *)mode);
    assert_ok(i % 2 ? eddy_yield() : eddy_sleep(1));
  }
  return 0; /* without putting the mode back */
}

static int run_three_modes(void *data) {
  int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
  EDDY_SCOPE(scope, .name = "modes");
  for (size_t i = 0; i < COUNT(modes); i++)
    assert_ok(eddy_spawn(scope, keep_mode, &modes[i]));
  assert_ok(eddy_scope_join(scope));
  return expect_loops_mode(NULL);
}

static void a_mode_stays_in_its_task_which_starts_with_the_loops(void **state) {
  int modes[] = {FE_UPWARD, FE_TONEAREST};
  for (size_t i = 0; i < COUNT(modes); i++) {
    fesetround(loops_mode = modes[i]);
    run_task(&(eddy_loop_options){.virtual_time = true}, run_three_modes, NULL);
    assert_mode(loops_mode);
  }
}

static int generate_downward(eddy_generator *generator, void *data) {
  assert_mode(FE_UPWARD);
  fesetround(FE_DOWNWARD);
  eddy_generator_yield(generator, eddy_number(1));
  assert_mode(FE_DOWNWARD);
  return 0;
}

TASK_TEST(a_generator_starts_with_its_consumers_mode) {
  eddy_generator *generator;
  fesetround(FE_UPWARD);
  assert_ok(eddy_generator_new(generate_downward, NULL, &generator));
  assert_int_equal(eddy_generator_next(generator, &(eddy_value){0}), 1);
  assert_mode(FE_UPWARD);
  eddy_generator_free(generator);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mode_stays_in_its_task_which_starts_with_the_loops),
      cmocka_unit_test(a_generator_starts_with_its_consumers_mode),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
