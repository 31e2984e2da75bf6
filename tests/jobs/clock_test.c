/* The wall clock jumps, as when a laptop wakes. */
#include "fixture.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic time_t seconds_slept;

/* Takes the place of libc's, for the library too. */
int clock_gettime(clockid_t clock, struct timespec *time) {
  int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (result == 0 && clock == CLOCK_REALTIME)
    time->tv_sec += seconds_slept;
  return result;
}

/* Leases are judged only after two seconds of contact, and then twice a second. */
static int sleep_an_hour(eddy_jobs_attempt *attempt, void *data) {
  if (seconds_slept)
    return 0;
  EDDY_TRY(eddy_sleep(EDDY_MS(2750)));
  seconds_slept = 3600;
  return eddy_sleep(EDDY_SECONDS(1));
}

TASK_TEST(a_worker_keeps_its_jobs_when_the_machine_wakes) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  assert_ok(
      eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = sleep_an_hour, .drain = true}));
  const eddy_jobs_job *job = job_of(queue, 1);
  assert_true(job->at - job->added_at >= EDDY_SECONDS(3600));
  assert_int_equal(job->deaths, 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_worker_keeps_its_jobs_when_the_machine_wakes)};
  return run_on_stores(&(store_run){0, tests, COUNT(tests)}, 1);
}
