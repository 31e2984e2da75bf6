/* Redis, alone and as a Cluster, going away and coming back. */
#include "fixture.h"
#include "relay.h"

#include <signal.h>

static void kill_servers(void) {
  for (int i = 0; i < server_count; i++)
    server_kill(&servers[i]);
}

static void restart_servers(void) {
  for (int i = 0; i < server_count; i++)
    server_restart(&servers[i]);
}

TASK_TEST(results_outlast_an_outage_longer_than_the_lease) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate gate gate gate later");
  worker_plan plan = {.concurrency = 2, .lease_ms = 3000, .drain = true};
  eddy_process *first = start_worker(queue, plan), *second = start_worker(queue, plan);
  EVENTUALLY(journal_count("start") == 4);
  kill_servers();
  open_gate();
  EVENTUALLY(journal_count("trouble the worker's lease ended") == 2);
  EVENTUALLY(journal_count("trouble cannot reach Redis") >= 2);
  pause_ms(700);
  restart_servers();
  assert_int_equal(end_worker(first, 0) | end_worker(second, 0), 0);
  assert_int_equal(journal_count("start"), 5);
  assert_all_right(queue, 5);
  return 0;
}

/* The servers stay away until the workers have gone, so neither can have waited for them. */
TASK_TEST(a_worker_stops_while_redis_is_away) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  worker_plan plan = {.concurrency = 2};
  eddy_process *busy = start_worker(queue, plan);
  EVENTUALLY(journal_count("start") == 1);
  eddy_process *idle = start_worker(queue, plan);
  EVENTUALLY(status_of(queue)->worker_count == 2);
  kill_servers();
  eddy_time began = eddy_now();
  assert_int_equal(end_worker(idle, SIGTERM), 0);
  assert_int_equal(end_worker(busy, SIGTERM), 1);
  assert_true(eddy_now() - began < EDDY_SECONDS(12)); /* sooner than the lease or the patience */
  restart_servers();
  open_gate();
  drain(queue, 1);
  assert_all_right(queue, 1);
  return 0;
}

TASK_TEST(a_call_gives_up_after_its_patience) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  assert_ok(eddy_jobs_open(location, &(eddy_jobs_store_options){.patience = EDDY_MS(100)}, &store));
  assert_ok(eddy_jobs_queue_get(store, "impatient", &queue));
  kill_servers();
  assert_failure(eddy_jobs_add(queue, &(eddy_jobs_spec){0}, 1, NULL), -ENOTCONN, "cannot reach");
  assert_failure(eddy_jobs_open(location, NULL, &store), -ENOTCONN, "refused");
  restart_servers();
  return 0;
}

static tcp_relay proxy;

static void start_proxy(eddy_scope *scope) {
  proxy = (tcp_relay){.target = servers->port};
  relay_start(&proxy, scope);
}

static void set_link(bool up) { proxy.silent = !up; }

TASK_TEST(a_cut_off_worker_stops_and_is_refused) {
  EDDY_SCOPE(scope, .name = "proxy");
  start_proxy(scope);
  check_partition((worker_plan){.location = proxy.url}, (worker_plan){0}, set_link);
  return 0;
}

TASK_TEST(a_worker_stops_while_redis_is_silent) {
  eddy_jobs_queue *queue = new_queue();
  EDDY_SCOPE(scope, .name = "proxy");
  start_proxy(scope);
  add_words(queue, "gate");
  eddy_process *worker = start_worker(queue, (worker_plan){1, .location = proxy.url});
  EVENTUALLY(journal_count("start") == 1);
  set_link(false);
  assert_int_equal(end_worker(worker, SIGTERM), 1);
  assert_int_equal(journal_count("stop gate"), 1);
  set_link(true);
  return 0;
}

static int swallow_next(eddy_jobs_attempt *attempt, void *data) {
  proxy.swallow_answer = journal_count("start") == 0;
  return obey(attempt, NULL);
}

TASK_TEST(a_lost_answer_neither_adds_twice_nor_strands_a_job) {
  eddy_jobs_store *store;
  eddy_jobs_queue *direct = new_queue(), *queue;
  EDDY_SCOPE(scope, .name = "proxy");
  start_proxy(scope);
  assert_ok(eddy_jobs_open(proxy.url, NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, eddy_jobs_queue_name(direct), &queue));
  proxy.swallow_answer = true;
  add_words(queue, "sleep:100 b c");
  assert_false(proxy.swallow_answer);
  assert_int_equal(status_of(direct)->waiting, 3);
  assert_ok(eddy_jobs_work(queue, &(eddy_jobs_worker_options){swallow_next, .drain = true}));
  assert_false(proxy.swallow_answer);
  assert_int_equal(journal_count("start"), 3);
  assert_all_right(direct, 3);
  return 0;
}

TASK_TEST(a_queue_follows_its_slot_to_another_node) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 4});
  EVENTUALLY(journal_count("start") == 1);
  int slot = cluster_slot_of(servers, eddy_jobs_queue_name(queue));
  server *from = cluster_owner_of(servers, slot);
  server *to = &servers[(from - servers + 1) % CLUSTER_SIZE];
  server_ask(to, "config resetstat");

  cluster_begin_move(slot, from, to);
  cluster_move_keys(slot, from, to, "eddy");
  EVENTUALLY(server_has_refused(from, "ASK") &&
             strstr(server_ask(to, "info commandstats"), "asking"));
  cluster_end_move(slot, to, servers);

  add_numbered(queue, "n", 100);
  open_gate();
  assert_ok(eddy_jobs_wait(queue));
  assert_int_equal(end_worker(worker, SIGTERM), 0);
  assert_all_right(queue, 101);
  assert_ptr_equal(cluster_owner_of(servers, slot), to);
  assert_true(server_has_refused(from, "MOVED"));
  assert_false(server_has_refused(from, "CROSSSLOT") || server_has_refused(to, "CROSSSLOT"));
  return 0;
}

TASK_TEST(a_worker_finds_the_replica_that_took_over) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  int slot = cluster_slot_of(servers, eddy_jobs_queue_name(queue));
  server *primary = cluster_owner_of(servers, slot), replica;
  eddy_process *worker = start_worker(queue, (worker_plan){4, .location = primary->url});
  EVENTUALLY(journal_count("start") == 1);
  cluster_start_replica(&replica, primary, servers, CLUSTER_SIZE);

  server_kill(primary);
  server_ask(&replica, "cluster failover takeover");
  *primary = replica;
  add_numbered(queue, "n", 100);
  open_gate();
  assert_ok(eddy_jobs_wait(queue));
  assert_int_equal(end_worker(worker, SIGTERM), 0);
  assert_all_right(queue, 101);
  return 0;
}

int main(void) {
  const struct CMUnitTest alone[] = {
      cmocka_unit_test(results_outlast_an_outage_longer_than_the_lease),
      cmocka_unit_test(a_worker_stops_while_redis_is_away),
      cmocka_unit_test(a_call_gives_up_after_its_patience),
      cmocka_unit_test(a_cut_off_worker_stops_and_is_refused),
      cmocka_unit_test(a_worker_stops_while_redis_is_silent),
      cmocka_unit_test(a_lost_answer_neither_adds_twice_nor_strands_a_job),
  };
  const struct CMUnitTest clustered[] = {
      cmocka_unit_test(results_outlast_an_outage_longer_than_the_lease),
      cmocka_unit_test(a_worker_stops_while_redis_is_away),
      cmocka_unit_test(a_queue_follows_its_slot_to_another_node),
      cmocka_unit_test(a_worker_finds_the_replica_that_took_over),
  };
  const store_run runs[] = {{1, alone, COUNT(alone)}, {CLUSTER_SIZE, clustered, COUNT(clustered)}};
  return run_on_stores(runs, COUNT(runs));
}
