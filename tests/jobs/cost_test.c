/* What Redis is asked to do follows the work, and not the size of the store. It counts commands,
 * which load on the machine does not change. */
#include "fixture.h"

#include <signal.h>

static long count_calls(const char *command) {
  const char *question = text("info commandstats | sed -n 's/^cmdstat_%s:calls=//p'", command);
  return strtol(server_ask(servers, question), NULL, 10);
}

TASK_TEST(keeping_few_jobs_does_not_look_at_the_backlog) {
  enum { BACKLOG = 64000 };
  static eddy_jobs_spec delayed[BACKLOG];
  eddy_jobs_queue *queue = new_queue();
  for (int i = 0; i < BACKLOG; i++)
    delayed[i].delay = EDDY_SECONDS(86400);
  assert_ok(eddy_jobs_add(queue, delayed, BACKLOG, NULL));
  assert_ok(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.keep = 2}));
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 1});
  /* The first round makes the index, and the second uses it. */
  for (int round = 0; round < 2; round++) {
    server_ask(servers, "config resetstat");
    add_words(queue, "a b c d");
    while (journal_count("end") < 4 * (round + 1) || status_of(queue)->done > 2)
      pause_ms(200);
  }
  assert_in_range(count_calls("hget"), 1, BACKLOG / 16 / 2);
  assert_int_equal(end_worker(worker, SIGTERM), 0);
  assert_string_equal(items_of(queue, EDDY_JOBS_DONE), "c d");
  return 0;
}

TASK_TEST(a_subcommand_does_not_visit_the_other_queues) {
  static const char *const commands[] = {"status --queue many-7", "results --json --queue many-7",
                                         "wait --queue absent", "status",
                                         "run --queue own -- true"};
  eddy_jobs_queue *queue = new_queue();
  for (int i = 0; i < 200; i++) {
    assert_ok(eddy_jobs_queue_get(current_store(), text("many-%d", i), &queue));
    add_words(queue, "a");
  }
  for (size_t i = 0; i < COUNT(commands); i++) {
    server_ask(servers, "config resetstat");
    shell(text("echo a | EDDY_STORE=%s %s jobs %s 2>&1 || true", location, program_path("../eddy"),
               commands[i]));
    assert_in_range(count_calls("evalsha"), 1, 100);
  }
  return 0;
}

static int work_until_cancelled(void *queue) {
  return eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = obey});
}

TASK_TEST(many_idle_workers_take_turns_at_looking_after_each_other) {
  enum { WORKERS = 48 };
  eddy_jobs_queue *queue = new_queue();
  EDDY_SCOPE(scope, .name = "workers");
  for (int i = 0; i < WORKERS; i++)
    assert_ok(eddy_spawn(scope, work_until_cancelled, queue));
  EVENTUALLY(status_of(queue)->worker_count == WORKERS);
  add_words(queue, "gate");
  EVENTUALLY(journal_count("start"));
  pause_ms(1500);
  eddy_time began = eddy_now();
  server_ask(servers, "config resetstat");
  pause_ms(2000);
  /* Each twice a second would be 96 a second. Any one may have had its first look left. */
  long looks = count_calls("hgetall");
  assert_in_range(looks, 0, WORKERS + 40 * (eddy_now() - began) / EDDY_SECONDS(1));
  open_gate();
  assert_ok(eddy_jobs_wait(queue));
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(keeping_few_jobs_does_not_look_at_the_backlog),
      cmocka_unit_test(a_subcommand_does_not_visit_the_other_queues),
      cmocka_unit_test(many_idle_workers_take_turns_at_looking_after_each_other),
  };
  return run_on_stores(&(store_run){1, tests, COUNT(tests)}, 1);
}
