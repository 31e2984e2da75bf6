/* The search for a poison job, as a pool of processes would drive it. */
#include "support.h"

#include <eddy/lowlevel/jobs_pool.h>

static void each_death_after_the_first_halves_the_cohort(void **state) {
  static const struct {
    size_t held;
    int32_t cohort;
  } deaths[] = {
      {13, 0}, {13, 7}, {7, 4}, {4, 2}, {2, 1}, {1, EDDY_JOBS_ALONE}, {1, EDDY_JOBS_ALONE}};
  eddy_jobs_suspicion job = {0};
  for (size_t i = 0; i < COUNT(deaths); i++) {
    assert_false(eddy_jobs_bisect(&job, deaths[i].held));
    assert_int_equal(job.cohort, deaths[i].cohort);
  }
  assert_true(eddy_jobs_bisect(&job, 1));
  assert_int_equal(job.deaths, COUNT(deaths) + 1);
  assert_int_equal(job.lone_deaths, EDDY_JOBS_LONE_DEATHS);
}

static void a_job_that_never_died_alone_is_isolated_but_not_blamed(void **state) {
  eddy_jobs_suspicion job = {0};
  for (int i = 0; i < 20; i++)
    assert_false(eddy_jobs_bisect(&job, 16));
  assert_int_equal(job.cohort, EDDY_JOBS_ALONE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_death_after_the_first_halves_the_cohort),
      cmocka_unit_test(a_job_that_never_died_alone_is_isolated_but_not_blamed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
