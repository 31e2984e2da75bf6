/* Workers in the test's own process, on each store. THREADED: each has a thread for its lease. */
#include "fixture.h"

typedef struct {
  eddy_jobs_worker *worker;
  eddy_task *task;
} running_worker;

static int run_worker(void *worker) { return eddy_jobs_worker_run(worker); }

static running_worker begin(eddy_jobs_queue *queue, eddy_jobs_worker_options options) {
  running_worker running;
  options.task = options.callback ? NULL : options.task ?: obey;
  assert_ok(eddy_jobs_worker_new(queue, &options, &running.worker));
  assert_ok(eddy_task_start(NULL, run_worker, running.worker, NULL, &running.task));
  return running;
}

static int join(running_worker running) {
  int result = eddy_task_join(running.task);
  eddy_jobs_worker_free(running.worker);
  return result;
}

static void stop(running_worker running, eddy_time grace) {
  eddy_jobs_worker_stop(running.worker, grace);
  assert_ok(join(running));
}

static int succeed_third_time(eddy_jobs_attempt *attempt, void *data) {
  uint32_t attempts = eddy_jobs_attempt_job(attempt)->attempts;
  ((eddy_time *)data)[attempts] = eddy_now();
  eddy_jobs_write(attempt, &"012"[attempts], 1);
  return attempts < 2 ? -EAGAIN : 0;
}

TASK_TEST(retries_back_off_and_the_last_attempt_counts) {
  eddy_jobs_queue *queue = new_queue();
  eddy_time starts[3];
  add_words(queue, "a");
  assert_ok(eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = succeed_third_time,
                                                              .data = starts,
                                                              .drain = true,
                                                              .policy = {5, EDDY_MS(100), 0}}));
  assert_true(starts[1] - starts[0] >= EDDY_MS(100));
  assert_true(starts[2] - starts[1] >= EDDY_MS(200));
  const eddy_jobs_job *job = job_of(queue, 1);
  assert_int_equal(job->attempts, 3);
  assert_int_equal(job->error, 0);
  assert_string_equal(job->output, "2");
  return 0;
}

TASK_TEST(back_off_has_jitter) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "fail", 20);
  running_worker worker = begin(
      queue, (eddy_jobs_worker_options){.concurrency = 20, .policy = {1, EDDY_SECONDS(1000), 0}});
  EVENTUALLY(status_of(queue)->delayed == 20);
  stop(worker, 0);
  int early = 0;
  for (int number = 1; number <= 20; number++) {
    const eddy_jobs_job *job = job_of(queue, number);
    assert_in_range(job->at - job->added_at, EDDY_SECONDS(1000), EDDY_SECONDS(1600));
    early += job->at - job->added_at < EDDY_SECONDS(1250);
  }
  assert_in_range(early, 1, 19);
  return 0;
}

TASK_TEST(a_job_overrides_its_workers_policy) {
  eddy_jobs_queue *queue = new_queue();
  const eddy_jobs_spec specs[] = {
      {"fail-a", 6, .policy.retries = 0},
      {"fail-b", 6, .policy.retries = 2},
      {"fail-c", 6, .policy.retries = -1},
      {"gate", 4, .policy.timeout = EDDY_MS(50)},
  };
  assert_ok(eddy_jobs_add(queue, specs, COUNT(specs), NULL));
  assert_ok(
      join(begin(queue, (eddy_jobs_worker_options){.drain = true, .policy = {1, EDDY_MS(1), 0}})));
  assert_int_equal(journal_count("start fail-a"), 2);
  assert_int_equal(journal_count("start fail-b"), 3);
  assert_int_equal(journal_count("start fail-c"), 1);
  assert_int_equal(journal_count("stop gate"), 2);
  assert_int_equal(job_of(queue, 4)->error, -ETIMEDOUT);
  assert_int_equal(status_of(queue)->failed, 4);
  return 0;
}

static int restart_then_hang(eddy_jobs_attempt *attempt, void *data) {
  burn(EDDY_MS(100));
  eddy_jobs_restart_timeout(attempt);
  return eddy_sleep(EDDY_FOREVER);
}

TASK_TEST(a_timeout_can_start_anew) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  eddy_jobs_worker_options options = {restart_then_hang, .drain = true,
                                      .policy.timeout = EDDY_MS(100)};
  assert_ok(eddy_jobs_work(queue, &options));
  assert_int_equal(job_of(queue, 1)->error, -ETIMEDOUT);
  assert_true(job_of(queue, 1)->duration >= EDDY_MS(200));
  return 0;
}

static int write_too_much(eddy_jobs_attempt *attempt, void *data) {
  assert_ok(eddy_jobs_write(attempt, "1234", 4));
  assert_int_equal(eddy_jobs_write(attempt, "5678", 4), -EFBIG);
  for (int i = 0; i < 50000; i++)
    eddy_jobs_log(attempt, text("%09d\n", i), 10);
  eddy_jobs_set_exit_status(attempt, 7);
  return 0;
}

TASK_TEST(passing_the_output_limit_fails_the_job) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  assert_ok(join(begin(
      queue, (eddy_jobs_worker_options){
                 .task = write_too_much, .drain = true, .output_limit = 6, .policy.retries = 3})));
  const eddy_jobs_job *job = job_of(queue, 1);
  assert_int_equal(job->state, EDDY_JOBS_FAILED);
  assert_int_equal(job->attempts, 1);
  assert_non_null(strstr(job->message, "limit of 6 bytes"));
  assert_string_equal(job->output, "123456");
  assert_int_equal(job->exit_status, 7);
  assert_int_equal(job->log_size, EDDY_JOBS_LOG_MAX);
  assert_int_equal(job->log_dropped, 500000 - EDDY_JOBS_LOG_MAX);
  assert_string_equal(job->log + job->log_size - 10, "000049999\n");
  return 0;
}

static int fail_soon(void *data) { return eddy_fail(-EIO, "a child failed"); }

static int spawn_failing_child(eddy_jobs_attempt *attempt, void *data) {
  eddy_jobs_give_up(attempt);
  EDDY_TRY(eddy_spawn(NULL, fail_soon, NULL));
  return eddy_sleep(EDDY_FOREVER);
}

TASK_TEST(a_failure_in_a_handlers_scope_is_the_jobs) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  assert_ok(
      join(begin(queue, (eddy_jobs_worker_options){
                            .task = spawn_failing_child, .drain = true, .policy.retries = 3})));
  assert_string_equal(job_of(queue, 1)->message, "a child failed");
  assert_int_equal(job_of(queue, 1)->attempts, 1);
  return 0;
}

static int finish_later(void *attempt) {
  eddy_jobs_finish(attempt, 0);
  return 0;
}

static void finish_stopped(eddy_jobs_attempt *attempt, void *data) {
  assert_null(eddy_task_current());
  assert_int_equal(eddy_jobs_stop_reason(attempt), EDDY_JOBS_STOP_TIMEOUT);
  eddy_jobs_finish(attempt, 0);
}

static int handle_by_callback(eddy_jobs_attempt *attempt, void *data) {
  assert_null(eddy_task_current());
  const char *item = eddy_jobs_attempt_job(attempt)->item;
  if (strcmp(item, "now") == 0)
    eddy_jobs_finish(attempt, 0);
  else if (strcmp(item, "later") == 0)
    return (int)(eddy_immediate(finish_later, attempt) < 0);
  else if (strcmp(item, "never") == 0)
    eddy_jobs_on_stop(attempt, finish_stopped, NULL);
  else
    return -EINVAL;
  return 0;
}

TASK_TEST(a_handler_may_be_a_callback) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "now later bad");
  assert_ok(
      eddy_jobs_add(queue, &(eddy_jobs_spec){"never", 5, .policy.timeout = EDDY_MS(20)}, 1, NULL));
  eddy_jobs_worker *worker;
  eddy_jobs_worker_options options = {.callback = handle_by_callback, .drain = true};
  assert_ok(eddy_jobs_worker_new(queue, &options, &worker));
  assert_ok(eddy_await(EDDY_PROMISE(eddy_jobs_worker_run_cb, worker), NULL));
  eddy_jobs_worker_free(worker);
  assert_string_equal(items_of(queue, EDDY_JOBS_DONE), "now later");
  assert_string_equal(items_of(queue, EDDY_JOBS_FAILED), "bad never");
  return 0;
}

TASK_TEST(an_idle_worker_wakes_unless_paused) {
  eddy_jobs_queue *queue = new_queue();
  running_worker worker = begin(queue, (eddy_jobs_worker_options){.concurrency = 2});
  EVENTUALLY(status_of(queue)->worker_count == 1);
  assert_int_equal(status_of(queue)->workers->concurrency, 2);
  add_words(queue, "a");
  assert_ok(eddy_jobs_wait(queue));
  assert_ok(eddy_jobs_set_paused(queue, true));
  add_words(queue, "b");
  pause_ms(300);
  assert_string_equal(journal_starts(), "a");
  assert_ok(eddy_jobs_set_paused(queue, false));
  assert_ok(eddy_jobs_wait(queue));
  stop(worker, EDDY_FOREVER);
  assert_all_right(queue, 2);
  assert_int_equal(status_of(queue)->worker_count, 0);
  return 0;
}

TASK_TEST(stopping_lets_jobs_finish_then_hands_back) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate sleep:999999 untouched");
  running_worker worker = begin(queue, (eddy_jobs_worker_options){.concurrency = 2});
  EVENTUALLY(journal_count("start") == 2);
  eddy_jobs_worker_stop(worker.worker, EDDY_FOREVER);
  open_gate();
  EVENTUALLY(status_of(queue)->done == 1);
  stop(worker, EDDY_MS(100));
  assert_string_equal(items_of(queue, EDDY_JOBS_WAITING), "sleep:999999 untouched");
  assert_int_equal(job_of(queue, 2)->attempts + job_of(queue, 2)->deaths, 0);

  worker = begin(queue, (eddy_jobs_worker_options){.concurrency = 1});
  EVENTUALLY(journal_count("start sleep") == 2);
  eddy_task_cancel(worker.task);
  assert_int_equal(join(worker), -ECANCELED);
  assert_string_equal(items_of(queue, EDDY_JOBS_WAITING), "sleep:999999 untouched");
  return 0;
}

TASK_TEST(jobs_claimed_ahead_are_left_to_others) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "quick", 100);
  add_numbered(queue, "gate", 30);
  running_worker worker = begin(queue, (eddy_jobs_worker_options){.drain = true});
  EVENTUALLY(journal_count("start gate") == 1 && status_of(queue)->running == 1);
  open_gate();
  assert_ok(join(worker));
  assert_all_right(queue, 130);
  return 0;
}

typedef struct {
  int now, most;
} gauge;

static int measure(eddy_jobs_attempt *attempt, void *data) {
  gauge *gauge = data;
  if (++gauge->now > gauge->most)
    gauge->most = gauge->now;
  int result = obey(attempt, NULL);
  gauge->now--;
  return result;
}

static void work_in_pair(eddy_jobs_queue *queue, gauge *gauge) {
  eddy_jobs_worker_options options = {
      .task = measure, .data = gauge, .concurrency = 8, .drain = true};
  running_worker first = begin(queue, options), second = begin(queue, options);
  assert_ok(join(first));
  assert_ok(join(second));
}

TASK_TEST(concurrency_is_limited_across_workers) {
  eddy_jobs_queue *queue = new_queue();
  gauge gauge = {0};
  assert_ok(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.concurrency = 3}));
  add_numbered(queue, "sleep:20", 30);
  work_in_pair(queue, &gauge);
  assert_int_equal(gauge.most, 3);
  assert_all_right(queue, 30);
  return 0;
}

TASK_TEST(rate_is_limited_across_workers) {
  eddy_jobs_queue *queue = new_queue();
  assert_ok(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.rate = 10, .period = EDDY_MS(200)}));
  add_numbered(queue, "n", 31);
  eddy_time began = eddy_now();
  work_in_pair(queue, &(gauge){0});
  assert_true(eddy_now() - began >= EDDY_MS(590));
  assert_all_right(queue, 31);
  return 0;
}

TASK_TEST(a_running_job_stays_with_its_worker_through_a_new_input) {
  eddy_jobs_queue *queue = new_queue();
  const eddy_jobs_spec specs[] = {{"gate-left", 9, .id = NULL}, {"gate-kept", 9, .id = NULL}};
  running_worker worker = begin(queue, (eddy_jobs_worker_options){.concurrency = 2});
  for (size_t first = 0; first < 2; first++) {
    eddy_jobs_input *input;
    assert_ok(eddy_jobs_input_open(queue, &(eddy_jobs_input_options){.wait = true}, &input));
    assert_int_equal(eddy_jobs_input_add(input, specs + first, 2 - first), 0);
    eddy_jobs_input_close(input);
    EVENTUALLY(journal_count("start") == 2);
  }
  assert_int_equal(status_of(queue)->running, 1);
  open_gate();
  stop(worker, EDDY_FOREVER);
  assert_int_equal(journal_count("start"), 2);
  assert_all_right(queue, 1);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(retries_back_off_and_the_last_attempt_counts),
      cmocka_unit_test(back_off_has_jitter),
      cmocka_unit_test(a_job_overrides_its_workers_policy),
      cmocka_unit_test(a_timeout_can_start_anew),
      cmocka_unit_test(passing_the_output_limit_fails_the_job),
      cmocka_unit_test(a_failure_in_a_handlers_scope_is_the_jobs),
      cmocka_unit_test(a_handler_may_be_a_callback),
      cmocka_unit_test(an_idle_worker_wakes_unless_paused),
      cmocka_unit_test(stopping_lets_jobs_finish_then_hands_back),
      cmocka_unit_test(jobs_claimed_ahead_are_left_to_others),
      cmocka_unit_test(concurrency_is_limited_across_workers),
      cmocka_unit_test(rate_is_limited_across_workers),
      cmocka_unit_test(a_running_job_stays_with_its_worker_through_a_new_input),
  };
  return run_on_each_store(tests, COUNT(tests));
}
