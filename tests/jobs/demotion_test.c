/* A failover behind one address, after which the old primary lives on as a replica and keeps its
 * connections. The tests run side by side. */
#include "fixture.h"
#include "relay.h"

#include "../../src/jobs/store/store.h"

#include <signal.h>

static tcp_relay address;

static eddy_jobs_queue *open_behind_address(eddy_scope *scope) {
  address.target = servers->port;
  relay_start(&address, scope);
  snprintf(location, sizeof location, "%s", address.url);
  return new_queue();
}

/* Its new primary never answers, so its data stays as it is. */
static void demote(const server *primary) {
  server_ask(primary, text("replicaof 127.0.0.1 %d", free_port()));
}

static int move_address_later(void *successor) {
  EDDY_TRY(eddy_sleep(EDDY_MS(300)));
  address.target = ((server *)successor)->port;
  return 0;
}

TASK_TEST(a_worker_and_a_producer_wait_for_the_address_to_move) {
  server replica;
  EDDY_SCOPE(scope, .name = "address");
  eddy_jobs_queue *queue = open_behind_address(scope);
  add_words(queue, "gate");
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 4});
  EVENTUALLY(journal_count("start") == 1);
  replica_start(&replica, servers);
  uint64_t disconnects = current_store()->disconnects;
  server_ask(&replica, "replicaof no one");
  demote(servers);
  assert_ok(eddy_spawn(scope, move_address_later, &replica));
  add_numbered(queue, "n", 20);
  assert_true(current_store()->disconnects > disconnects);
  open_gate();
  assert_ok(eddy_jobs_wait(queue));
  assert_int_equal(end_worker(worker, SIGTERM), 0);
  assert_all_right(queue, 21);
  server_kill(&replica);
  return 0;
}

TASK_TEST(a_reader_leaves_a_server_that_was_demoted) {
  server replica;
  EDDY_SCOPE(scope, .name = "address");
  eddy_jobs_queue *queue = open_behind_address(scope), *direct;
  add_words(queue, "a");
  replica_start(&replica, servers);
  server_ask(&replica, "replicaof no one");
  demote(servers);
  address.target = replica.port;
  eddy_jobs_store *store;
  assert_ok(eddy_jobs_open(replica.url, NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, eddy_jobs_queue_name(queue), &direct));
  drain(direct, 1);
  EVENTUALLY(status_of(queue)->done == 1);
  assert_true(current_store()->disconnects > 0);
  server_kill(&replica);
  return 0;
}

TASK_TEST(a_server_that_was_a_replica_meanwhile_counts_as_a_break) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  assert_int_equal(current_store()->disconnects, 0);
  demote(servers);
  server_ask(servers, "replicaof no one");
  EVENTUALLY(status_of(queue)->waiting == 1 && current_store()->disconnects > 0);
  return 0;
}

/* Whatever was written to it would be lost at its next sync. */
TASK_TEST(a_replica_is_refused_even_if_it_takes_writes) {
  eddy_jobs_store *store;
  server_ask(servers, "config set replica-read-only no");
  demote(servers);
  eddy_jobs_store_options options = {.patience = EDDY_MS(50)};
  assert_failure(eddy_jobs_open(location, &options, &store), -ENOTCONN, "it is a replica");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_worker_and_a_producer_wait_for_the_address_to_move),
      cmocka_unit_test(a_reader_leaves_a_server_that_was_demoted),
      cmocka_unit_test(a_server_that_was_a_replica_meanwhile_counts_as_a_break),
      cmocka_unit_test(a_replica_is_refused_even_if_it_takes_writes),
  };
  store_run runs[COUNT(tests)];
  for (size_t i = 0; i < COUNT(tests); i++)
    runs[i] = (store_run){1, &tests[i], 1};
  return run_on_stores(runs, COUNT(runs));
}
