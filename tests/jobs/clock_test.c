/* The wall clock jumps, as when a laptop wakes or a wrong clock is corrected. */
#include "fixture.h"

#include <signal.h>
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

/* Redis has its own clock, so there the queue's moments are put forward instead. */
static void set_clock_back(eddy_jobs_queue *queue) {
  seconds_slept -= 3600;
  const char *key = strdupa(text("eddy:{q:%s}", eddy_jobs_queue_name(queue)));
  static const char *const MOMENTS[] = {"rate_at", "added_at", "ended_at"};
  for (size_t i = 0; server_count && i < COUNT(MOMENTS); i++)
    server_ask(servers, text("hincrby '%s:meta' %s 3600000000", key, MOMENTS[i]));
  if (server_count)
    server_ask(servers, text("eval \"for _, job in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do "
                             "redis.call('ZINCRBY', KEYS[1], 3600000000, job) end\" 1 '%s:delayed'",
                             key));
}

TASK_TEST(a_rate_goes_on_when_the_clock_is_set_back) {
  eddy_jobs_queue *queue = new_queue();
  assert_ok(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.rate = 100}));
  add_words(queue, "a");
  drain(queue, 1);
  set_clock_back(queue);
  add_words(queue, "b c");
  drain(queue, 1);
  assert_all_right(queue, 3);
  return 0;
}

static int fail_once(eddy_jobs_attempt *attempt, void *data) {
  return eddy_jobs_attempt_job(attempt)->attempts ? 0 : -EIO;
}

static int work_forever(void *queue) {
  return eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = fail_once});
}

TASK_TEST(a_retry_and_a_delay_last_no_longer_when_the_clock_is_set_back) {
  eddy_jobs_queue *queue = new_queue();
  eddy_jobs_spec specs[] = {{.policy = {.retries = 1, .backoff = EDDY_MS(500)}},
                            {.delay = EDDY_SECONDS(1800)}};
  assert_ok(eddy_jobs_add(queue, specs, COUNT(specs), NULL));
  EDDY_SCOPE(scope, .name = "worker");
  assert_ok(eddy_spawn(scope, work_forever, queue));
  EVENTUALLY(job_of(queue, 1)->attempts);
  set_clock_back(queue);
  EVENTUALLY(job_of(queue, 1)->state == EDDY_JOBS_DONE);
  assert_int_equal(status_of(queue)->delayed, 1);
  assert_int_equal(job_of(queue, 2)->attempts, 0);
  return 0;
}

TASK_TEST(a_lease_lasts_no_longer_when_the_clock_is_set_back) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  eddy_process *frozen = start_worker(queue, (worker_plan){1, .lease_ms = 1000});
  EVENTUALLY(journal_count("start"));
  /* Not in the middle of a commit, where it would hold the file's lock. */
  shell(text("(echo 'BEGIN IMMEDIATE;'; echo '.shell kill -STOP %d; sleep 0.1') | sqlite3 -cmd "
             "'.timeout 60000' %s",
             eddy_process_pid(frozen), location));
  seconds_slept = -3600;
  open_gate();
  drain(queue, 1);
  assert_int_equal(job_of(queue, 1)->deaths, 1);
  end_worker(frozen, SIGKILL);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_worker_keeps_its_jobs_when_the_machine_wakes),
      cmocka_unit_test(a_rate_goes_on_when_the_clock_is_set_back),
      cmocka_unit_test(a_retry_and_a_delay_last_no_longer_when_the_clock_is_set_back),
      cmocka_unit_test(a_lease_lasts_no_longer_when_the_clock_is_set_back),
  };
  const store_run runs[] = {{0, tests, 3}, {0, tests + 3, 1}, {1, tests + 1, 2}};
  return run_on_stores(runs, COUNT(runs));
}
