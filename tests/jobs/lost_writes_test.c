/* A Redis that forgets its last writes, through a power cut or a failover. Jobs may be lost or run
 * again, but none may be taken for another. */
#include "fixture.h"

#include <signal.h>

#define LOG "%s/appendonlydir/*.incr.aof"

static long log_size(void) {
  return strtol(shell(text("stat -c %%s " LOG, servers->folder)), NULL, 10);
}

static void cut_power(long kept) {
  server_kill(servers);
  shell(text("truncate -s %ld " LOG, kept, servers->folder));
  server_restart(servers);
}

/* The same queue, for a client that has seen nothing of it. */
static eddy_jobs_queue *newcomer(const eddy_jobs_queue *queue) {
  eddy_jobs_store *store;
  eddy_jobs_queue *same;
  assert_ok(eddy_jobs_open(location, NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, eddy_jobs_queue_name(queue), &same));
  return same;
}

TASK_TEST(a_late_result_is_not_recorded_for_the_job_that_got_its_number) {
  eddy_jobs_queue *queue = new_queue();
  eddy_process *old = start_worker(queue, (worker_plan){.concurrency = 1, .lease_ms = 600000});
  EVENTUALLY(status_of(queue)->worker_count);
  long before = log_size();
  add_words(queue, "gate-old");
  EVENTUALLY(journal_count("start"));
  eddy_process_signal(old, SIGSTOP);
  cut_power(before);

  queue = newcomer(queue);
  add_words(queue, "sleep:999999");
  eddy_process *new = start_worker(queue, (worker_plan){.concurrency = 1});
  EVENTUALLY(journal_count("start") == 2);
  add_words(queue, "last");
  open_gate();
  eddy_process_signal(old, SIGCONT);
  EVENTUALLY(job_of(queue, 2)->state == EDDY_JOBS_DONE);
  assert_int_equal(job_of(queue, 1)->state, EDDY_JOBS_RUNNING);
  assert_string_equal(job_of(queue, 1)->output, "");
  end_worker(old, SIGKILL);
  end_worker(new, SIGKILL);
  return 0;
}

TASK_TEST(a_late_result_is_not_recorded_for_another_claim_of_its_job) {
  eddy_jobs_queue *queue = new_queue();
  assert_ok(eddy_jobs_set_paused(queue, true));
  add_words(queue, "gate");
  eddy_process *old = start_worker(queue, (worker_plan){.concurrency = 1, .lease_ms = 600000});
  EVENTUALLY(status_of(queue)->worker_count);
  long before = log_size();
  assert_ok(eddy_jobs_set_paused(queue, false));
  EVENTUALLY(journal_count("start"));
  eddy_process_signal(old, SIGSTOP);
  cut_power(before);

  assert_ok(eddy_jobs_set_paused(queue, false));
  eddy_process *new = start_worker(queue, (worker_plan){.concurrency = 1, .lease_ms = 600000});
  EVENTUALLY(journal_count("start") == 2);
  eddy_process_signal(new, SIGSTOP);
  add_words(queue, "last");
  open_gate();
  eddy_process_signal(old, SIGCONT);
  EVENTUALLY(job_of(queue, 2)->state == EDDY_JOBS_DONE);
  assert_int_equal(job_of(queue, 1)->state, EDDY_JOBS_RUNNING);
  end_worker(old, SIGKILL);
  end_worker(new, SIGKILL);
  return 0;
}

TASK_TEST(a_client_is_never_given_one_number_twice) {
  eddy_jobs_queue *queue = new_queue();
  long before = log_size();
  add_words(queue, "lost");
  cut_power(before);
  add_words(queue, "new");
  assert_string_equal(job_of(queue, 2)->item, "new");
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 1}), 0);
  eddy_jobs_names *names;
  assert_ok(eddy_jobs_find_queues(current_store(), eddy_jobs_queue_name(queue), &names));
  assert_int_equal(names->count, 1);
  free(names);
  return 0;
}

TASK_TEST(a_number_that_was_lost_does_not_reach_the_job_that_has_it_now) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "kept");
  long before = log_size();
  add_words(queue, "lost");
  cut_power(before);
  eddy_jobs_queue *other = newcomer(queue);
  add_words(other, "fail-new later");

  eddy_jobs_page *page;
  eddy_jobs_query query = {.filter.number = 2};
  assert_failure(eddy_jobs_cancel(queue, &query.filter), -ESTALE, "has lost job 2");
  drain(other, 1);
  assert_failure(eddy_jobs_retry(queue, &query.filter), -ESTALE, "has lost job 2");
  assert_failure(eddy_jobs_clean(queue, &query.filter), -ESTALE, "has lost job 2");
  assert_failure(eddy_jobs_read(queue, &query, &page), -ESTALE, "has lost job 2");
  assert_int_equal(job_of(other, 2)->state, EDDY_JOBS_FAILED);
  assert_string_equal(job_of(queue, 1)->output, "kept");
  assert_string_equal(job_of(queue, 3)->output, "later");
  return 0;
}

static eddy_jobs_queue *followed;

static int follow(void *query) {
  eddy_jobs_page *page;
  assert_failure(eddy_jobs_read(followed, query, &page), -ESTALE, "has lost job");
  return 0;
}

TASK_TEST(a_waiting_reader_is_not_given_the_job_that_took_the_place_of_its_own) {
  for (int64_t number = 0; number <= 1; number++) {
    eddy_jobs_queue *queue = followed = new_queue();
    long before = log_size();
    add_words(newcomer(queue), "lost");
    eddy_jobs_query query = {.filter.number = number, .follow = true};
    EDDY_SCOPE(scope, .name = "reader");
    assert_ok(eddy_spawn(scope, follow, &query));
    EVENTUALLY(strstr(server_ask(servers, "info clients"), "blocked_clients:1\r"));
    /* The loop is blocked meanwhile, so the reader is the last to be back. */
    cut_power(before);
    shell(text("export EDDY_STORE=%s; echo new | %s jobs add --queue %s 2>&1", location,
               program_path("../eddy"), eddy_jobs_queue_name(queue)));
    drain(newcomer(queue), 1);
    assert_ok(eddy_scope_join(scope));
  }
  return 0;
}

static int wait_for_followed(void *data) {
  assert_failure(eddy_jobs_wait(followed), -ESTALE, "has lost jobs");
  return 0;
}

TASK_TEST(those_who_wait_for_a_queue_hear_that_its_jobs_were_lost) {
  eddy_jobs_queue *queue = followed = new_queue(), *other = newcomer(queue);
  long before = log_size();
  add_words(other, "lost lost");
  EDDY_SCOPE(scope, .name = "readers");
  assert_ok(eddy_spawn(scope, follow, &(eddy_jobs_query){.follow = true}));
  assert_ok(eddy_spawn(scope, wait_for_followed, NULL));
  EVENTUALLY(strstr(server_ask(servers, "info clients"), "blocked_clients:2\r"));
  cut_power(before);
  return eddy_scope_join(scope);
}

/* The replica misses what comes after it has been promoted, and then takes the primary's address.
 */
static void fail_over(server *replica) {
  server_kill(servers);
  server_ask(replica, text("config set port %d", servers->port));
  servers->pid = replica->pid;
  strcpy(servers->folder, replica->folder);
}

/* No two items are equal, and each is its own right output. */
static void produce(eddy_jobs_queue *queue, int count, uint64_t *seed) {
  enum { MOST_IN_A_CALL = 400 };
  static int serial;
  static char items[MOST_IN_A_CALL][32];
  eddy_jobs_spec specs[MOST_IN_A_CALL];
  for (int size; count > 0; count -= size) {
    size = 1 + (int)random_below(seed, MOST_IN_A_CALL);
    for (int i = 0; i < size; i++)
      specs[i] = (eddy_jobs_spec){.item = items[i],
                                  .item_size = snprintf(items[i], sizeof *items, "sleep:%d-%d",
                                                        (int)random_below(seed, 200), serial++)};
    assert_int_equal(eddy_jobs_add(queue, specs, size, NULL), size);
  }
}

static void signal_some(eddy_process **workers, size_t count, unsigned chosen, int signal) {
  for (size_t i = 0; i < count; i++)
    if (chosen >> i & 1)
      eddy_process_signal(workers[i], signal);
}

/* In each round Redis loses the last jobs that were added, and many of those are running by then.
 * Some workers are slow to come back, and a new producer is quick. */
TASK_TEST(no_output_is_wrong_however_often_redis_forgets) {
  enum { ROUNDS = SANITIZED ? 4 : 10, KEPT = SANITIZED ? 1000 : 5000, LOST = 1500 };
  uint64_t seed = strtoull(getenv("SEED") ?: "1", NULL, 10);
  server_kill(servers);
  server_start(servers, "--auto-aof-rewrite-percentage 0");
  snprintf(location, sizeof location, "%s", servers->url);
  eddy_jobs_queue *queue = new_queue(), *producer = queue;
  eddy_process *workers[4];
  for (size_t i = 0; i < COUNT(workers); i++)
    workers[i] = start_worker(queue, (worker_plan){.concurrency = 1000});
  for (int round = 0; round < ROUNDS; round++) {
    server replica;
    bool by_replica = round % 2;
    if (by_replica)
      replica_start(&replica, servers);
    produce(queue, KEPT, &seed);
    long before = log_size();
    if (by_replica) {
      /* WAIT covers only what precedes its own connection's last write. */
      server_ask(servers, "<<END\npublish mark 1\nwait 1 0\nEND");
      server_ask(&replica, "replicaof no one");
    }
    EVENTUALLY(!status_of(queue)->waiting);
    produce(producer, LOST, &seed);
    EVENTUALLY(!status_of(producer)->waiting);

    signal_some(workers, COUNT(workers), ~0u, SIGSTOP);
    if (by_replica)
      fail_over(&replica);
    else
      cut_power(before);
    producer = newcomer(queue);
    produce(producer, KEPT, &seed);
    signal_some(workers, COUNT(workers), 1 + random_below(&seed, 14), SIGCONT);
    pause_ms(random_below(&seed, 300));
    signal_some(workers, COUNT(workers), ~0u, SIGCONT);
  }
  EVENTUALLY(!status_of(queue)->waiting && !status_of(queue)->running);
  int done = (int)status_of(queue)->done;
  assert_in_range(done, 2 * KEPT * ROUNDS, journal_count("start") - LOST);
  assert_all_right(queue, done);
  for (size_t i = 0; i < COUNT(workers); i++)
    assert_int_equal(end_worker(workers[i], SIGTERM), 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest staged[] = {
      cmocka_unit_test(a_late_result_is_not_recorded_for_the_job_that_got_its_number),
      cmocka_unit_test(a_late_result_is_not_recorded_for_another_claim_of_its_job),
      cmocka_unit_test(a_client_is_never_given_one_number_twice),
      cmocka_unit_test(a_number_that_was_lost_does_not_reach_the_job_that_has_it_now),
      cmocka_unit_test(a_waiting_reader_is_not_given_the_job_that_took_the_place_of_its_own),
      cmocka_unit_test(those_who_wait_for_a_queue_hear_that_its_jobs_were_lost),
  };
  const struct CMUnitTest seeded[] = {
      cmocka_unit_test(no_output_is_wrong_however_often_redis_forgets)};
  const store_run runs[] = {{1, staged, COUNT(staged)}, {1, seeded, COUNT(seeded)}};
  return run_on_stores(runs, COUNT(runs));
}
