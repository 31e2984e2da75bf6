/* Workers in processes of their own, which block, freeze and die, on each store. */
#include "fixture.h"

#include <signal.h>

enum { KILLED = 128 + SIGKILL, HOUR_MS = 3600 * 1000 };

/* True while the process that the first "command" job left in its group has not ended. */
static bool first_child_lives(void) {
  const char *state = shell("pid=$(sed -n 's/^child //p' $JOURNAL | head -1);"
                            "cut -d ' ' -f 3 /proc/$pid/stat 2>&1 || true");
  return strlen(state) == 1 && *state != 'Z';
}

TASK_TEST(a_handler_that_blocks_past_its_lease_runs_once) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "block:6000");
  worker_plan plan = {.concurrency = 1, .lease_ms = 2500, .drain = true};
  eddy_process *first = start_worker(queue, plan), *second = start_worker(queue, plan);
  assert_int_equal(end_worker(first, 0) | end_worker(second, 0), 0);
  assert_int_equal(journal_count("start"), 1);
  assert_all_right(queue, 1);
  return 0;
}

/* The lease would last an hour, so only noticing the death can bring the jobs back. */
TASK_TEST(a_dead_workers_jobs_return_at_full_concurrency_and_its_commands_die) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "command");
  add_numbered(queue, "gate", 15);
  worker_plan plan = {.concurrency = 16, .lease_ms = HOUR_MS, .drain = true};
  eddy_process *victim = start_worker(queue, plan);
  EVENTUALLY(journal_count("start") == 16 && journal_count("child") == 1);
  eddy_process *heir = start_worker(queue, plan);
  EVENTUALLY(status_of(queue)->worker_count == 2);
  assert_true(first_child_lives());
  assert_int_equal(end_worker(victim, SIGKILL), KILLED);
  EVENTUALLY(journal_count("start") == 32 && !first_child_lives());
  open_gate();
  assert_int_equal(end_worker(heir, 0), 0);
  assert_all_right(queue, 16);
  assert_int_equal(job_of(queue, 1)->deaths, 1);
  return 0;
}

TASK_TEST(a_dead_workers_jobs_show_as_waiting) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate gate gate");
  eddy_process *victim = start_worker(queue, (worker_plan){.concurrency = 2});
  EVENTUALLY(journal_count("start") == 2);
  assert_int_equal(status_of(queue)->workers->running, 2);
  end_worker(victim, SIGKILL);
  assert_int_equal(status_of(queue)->waiting, 3);
  assert_int_equal(status_of(queue)->running, 0);
  return 0;
}

TASK_TEST(one_kill_reruns_at_most_64_jobs) {
  enum { JOBS = 10000 };
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "n", JOBS / 2);
  add_words(queue, "gate");
  add_numbered(queue, "m", JOBS / 2 - 1);
  eddy_process *victim = start_worker(queue, (worker_plan){.concurrency = 16});
  EVENTUALLY(status_of(queue)->done > 500);
  end_worker(victim, SIGKILL);
  open_gate();
  drain(queue, 16);
  assert_in_range(journal_count("start"), JOBS, JOBS + 64);
  assert_all_right(queue, JOBS);
  return 0;
}

/* Restarts a worker until one drains the queue, and returns how many died. */
static int supervise(eddy_jobs_queue *queue, int concurrency) {
  int deaths = 0, status;
  while ((status = end_worker(start_worker(queue, (worker_plan){concurrency, .drain = true}), 0))) {
    assert_int_equal(status, KILLED);
    assert_true(++deaths < 100);
  }
  return deaths;
}

TASK_TEST(a_job_that_kills_its_worker_fails_alone) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "sleep:100", 5);
  add_words(queue, "crash");
  add_numbered(queue, "sleep:50", 60);
  /* One death is forgiven, up to six halve 64 to 1, one more isolates it, and three convict it. */
  assert_in_range(supervise(queue, 16), 4, 11);
  assert_string_equal(items_of(queue, EDDY_JOBS_FAILED), "crash");
  assert_int_equal(job_of(queue, 6)->error, -EOWNERDEAD);
  assert_int_equal(eddy_jobs_clean(queue, &(eddy_jobs_filter){.states = EDDY_JOBS_FAILED}), 1);
  assert_all_right(queue, 65);
  return 0;
}

TASK_TEST(several_such_jobs_convict_no_bystander) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "crash-a sleep:50 crash-b sleep:50 sleep:50 crash-c sleep:50 a b c");
  supervise(queue, 4);
  assert_string_equal(items_of(queue, EDDY_JOBS_FAILED), "crash-a crash-b crash-c");
  assert_int_equal(status_of(queue)->done, 7);
  return 0;
}

TASK_TEST(other_work_goes_on_beside_suspects) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "gate", 8);
  for (int deaths = 1; deaths <= 2; deaths++) {
    eddy_process *victim = start_worker(queue, (worker_plan){.concurrency = 8});
    EVENTUALLY(journal_count("start") == deaths * 8);
    end_worker(victim, SIGKILL);
  }
  add_numbered(queue, "n", 20);
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 8, .drain = true});
  EVENTUALLY(status_of(queue)->done == 20);
  assert_int_equal(journal_count("start gate"), 16 + 4);
  open_gate();
  assert_int_equal(end_worker(worker, 0), 0);
  assert_all_right(queue, 28);
  return 0;
}

TASK_TEST(cancelling_from_elsewhere_stops_a_process_group) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "command gate");
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 2, .drain = true});
  EVENTUALLY(journal_count("child") == 1);
  assert_true(first_child_lives());
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 1}), 1);
  EVENTUALLY(journal_count("stop command") == 1 && !first_child_lives());
  open_gate();
  assert_int_equal(end_worker(worker, 0), 0);
  assert_string_equal(items_of(queue, EDDY_JOBS_CANCELLED), "command");
  assert_string_equal(items_of(queue, EDDY_JOBS_DONE), "gate");
  return 0;
}

static int answer_differently(eddy_jobs_attempt *attempt, void *data) {
  return eddy_jobs_write(attempt, "heir", 4);
}

/* Frozen in the middle of a commit, a worker would keep SQLite's lock. Then this tries again. */
static void freeze(eddy_process *worker) {
  eddy_jobs_store *store;
  eddy_jobs_queue *probe;
  assert_ok(eddy_jobs_open(location, &(eddy_jobs_store_options){.patience = EDDY_MS(500)}, &store));
  assert_ok(eddy_jobs_queue_get(store, "probe", &probe));
  do {
    eddy_process_signal(worker, SIGCONT);
    pause_ms(50);
    eddy_process_signal(worker, SIGSTOP);
    EVENTUALLY(!*shell(
        text("grep -L 'T (stopped)' /proc/%d/task/*/status || true", eddy_process_pid(worker))));
  } while (eddy_jobs_set_paused(probe, true) == -EBUSY);
}

TASK_TEST(a_frozen_worker_loses_its_lease_and_its_late_result) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "hog");
  eddy_process *frozen = start_worker(queue, (worker_plan){.concurrency = 1, .lease_ms = 2000});
  EVENTUALLY(journal_count("start") == 1);
  freeze(frozen);
  assert_ok(eddy_jobs_work(queue, &(eddy_jobs_worker_options){answer_differently, .drain = true}));
  open_gate();
  eddy_process_signal(frozen, SIGCONT);
  add_words(queue, "after");
  assert_ok(eddy_jobs_wait(queue));
  assert_int_equal(end_worker(frozen, SIGTERM), 0);
  assert_int_equal(journal_count("end hog"), 1);
  assert_string_equal(job_of(queue, 1)->output, "heir");
  assert_string_equal(job_of(queue, 2)->output, "after");
  return 0;
}

TASK_TEST(many_workers_share_a_store_without_error) {
  enum { WORKERS = 6, JOBS = 3000 };
  eddy_jobs_queue *queue = new_queue();
  eddy_process *workers[WORKERS];
  for (int i = 0; i < WORKERS; i++)
    workers[i] = start_worker(queue, (worker_plan){.concurrency = 4});
  EVENTUALLY(status_of(queue)->worker_count == WORKERS);
  for (int i = 0; i < 10; i++)
    add_numbered(queue, "n", JOBS / 10);
  assert_ok(eddy_jobs_wait(queue));
  for (int i = 0; i < WORKERS; i++)
    assert_int_equal(end_worker(workers[i], SIGTERM), 0);
  assert_int_equal(journal_count("start"), JOBS);
  assert_int_equal(journal_count("trouble"), 0);
  assert_all_right(queue, JOBS);
  return 0;
}

enum { CHAOS_PARTS = 40, CHAOS_PART = 50 };

static int add_slowly(void *queue) {
  for (int i = 0; i < CHAOS_PARTS; i++) {
    add_numbered(queue, text("sleep:%d-%d", i, i), CHAOS_PART);
    pause_ms(50);
  }
  return 0;
}

TASK_TEST(random_kills_of_workers_and_servers_lose_nothing) {
  enum { WORKERS = 3, KILLS = 24 };
  uint64_t seed = 5;
  eddy_jobs_queue *queue = new_queue();
  worker_plan plan = {.concurrency = 8};
  eddy_process *workers[WORKERS];
  for (int i = 0; i < WORKERS; i++)
    workers[i] = start_worker(queue, plan);
  EDDY_SCOPE(scope, .name = "adding");
  eddy_task *adder;
  assert_ok(eddy_task_start(scope, add_slowly, queue, NULL, &adder));
  for (int kill = 1; kill <= KILLS; kill++) {
    pause_ms(50 + random_below(&seed, 150));
    eddy_process **victim = &workers[random_below(&seed, WORKERS)];
    end_worker(*victim, SIGKILL);
    for (int i = 0; kill % 8 == 0 && i < server_count; i++) {
      server_kill(&servers[i]);
      server_restart(&servers[i]);
    }
    *victim = start_worker(queue, plan);
  }
  assert_ok(eddy_task_join(adder));
  assert_ok(eddy_jobs_wait(queue));
  for (int i = 0; i < WORKERS; i++)
    end_worker(workers[i], SIGKILL);
  assert_all_right(queue, CHAOS_PARTS * CHAOS_PART);
  return eddy_scope_join(scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_handler_that_blocks_past_its_lease_runs_once),
      cmocka_unit_test(a_dead_workers_jobs_return_at_full_concurrency_and_its_commands_die),
      cmocka_unit_test(a_dead_workers_jobs_show_as_waiting),
      cmocka_unit_test(one_kill_reruns_at_most_64_jobs),
      cmocka_unit_test(a_job_that_kills_its_worker_fails_alone),
      cmocka_unit_test(several_such_jobs_convict_no_bystander),
      cmocka_unit_test(other_work_goes_on_beside_suspects),
      cmocka_unit_test(cancelling_from_elsewhere_stops_a_process_group),
      cmocka_unit_test(a_frozen_worker_loses_its_lease_and_its_late_result),
      cmocka_unit_test(many_workers_share_a_store_without_error),
      cmocka_unit_test(random_kills_of_workers_and_servers_lose_nothing),
  };
  return run_on_each_store(tests, COUNT(tests));
}
