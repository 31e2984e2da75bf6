/* Trouble that is the machine's. THREADED: each worker has a thread for its lease. */
#include "fixture.h"

enum { SLOTS = 8, REFUSALS = 3 };

typedef struct {
  int refusals, reports, running;
  eddy_event *full;
} machine;

static void count_report(const eddy_error *error, void *data) {
  ((machine *)data)->reports += eddy_error_code(error) == -EAGAIN;
}

/* After the refusals, no job ends until every slot is in use. */
static int refuse_then_meet(eddy_jobs_attempt *attempt, void *data) {
  machine *self = data;
  if (self->refusals < REFUSALS && self->running >= 1) {
    self->refusals++;
    eddy_jobs_hand_back(attempt);
    return -EAGAIN;
  }
  if (++self->running == SLOTS)
    eddy_event_set(self->full);
  EDDY_TRY(eddy_event_wait(self->full));
  return obey(attempt, NULL);
}

TASK_TEST(a_shortage_is_reported_once_and_lowers_the_concurrency_for_a_while) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "job", SLOTS);
  machine self = {0};
  assert_ok(eddy_event_new(&self.full));
  eddy_jobs_worker_options options = {.task = refuse_then_meet,
                                      .on_trouble = count_report,
                                      .data = &self,
                                      .concurrency = SLOTS,
                                      .drain = true};
  assert_ok(eddy_jobs_work(queue, &options));
  assert_all_right(queue, SLOTS);
  assert_int_equal(self.reports, 1);
  eddy_event_free(self.full);
  return 0;
}

static int fail_or_stop(eddy_jobs_attempt *attempt, void *data) {
  if (strcmp(eddy_jobs_attempt_job(attempt)->item, "stop") == 0) {
    eddy_jobs_worker_stop(*(eddy_jobs_worker **)data, EDDY_FOREVER);
    return 0;
  }
  EDDY_TRY(eddy_sleep(EDDY_MS(10)));
  eddy_jobs_defer_failure(attempt);
  return -EIO;
}

/* Works the jobs one at a time, and returns the first. */
static const eddy_jobs_job *work_through(const char *words) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, words);
  eddy_jobs_worker *worker;
  eddy_jobs_worker_options options = {.task = fail_or_stop, .data = (void *)&worker, .drain = true};
  assert_ok(eddy_jobs_worker_new(queue, &options, &worker));
  assert_ok(eddy_jobs_worker_run(worker));
  eddy_jobs_worker_free(worker);
  return job_of(queue, 1);
}

TASK_TEST(a_deferred_failure_counts_unless_the_worker_stops) {
  assert_int_equal(work_through("fail")->error, -EIO);
  /* On a busy machine the next job may start too late. If the failure held on to its slot, it
   * always would. */
  EVENTUALLY(work_through("fail stop")->attempts == 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_shortage_is_reported_once_and_lowers_the_concurrency_for_a_while),
      cmocka_unit_test(a_deferred_failure_counts_unless_the_worker_stops),
  };
  return run_on_each_store(tests, COUNT(tests));
}
