/* Redis, alone and as a Cluster, going away and coming back. */
#include "fixture.h"

#include <eddy/net.h>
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

/* A proxy on loopback, which can go silent, or swallow the answer to the next script. */
static bool link_up = true, swallow_answer;

typedef struct {
  eddy_stream *from, *to;
  bool *doomed;
  bool answers;
} direction;

static int forward(void *data) {
  direction *way = data;
  char bytes[4096];
  for (ssize_t size; (size = eddy_read(way->from, bytes, sizeof bytes)) > 0;) {
    while (!link_up)
      EDDY_TRY(eddy_sleep(EDDY_MS(20)));
    if (way->answers && *way->doomed)
      break;
    if (swallow_answer && memmem(bytes, size, "EVALSHA", 7)) {
      swallow_answer = false;
      *way->doomed = true;
    }
    EDDY_TRY(eddy_write(way->to, bytes, size));
  }
  return -ECONNRESET;
}

static int relay(eddy_stream *client, void *data) {
  eddy_stream *server;
  bool doomed = false;
  EDDY_TRY(eddy_connect(text("127.0.0.1:%d", servers->port), NULL, &server));
  direction ways[] = {{client, server, &doomed, false}, {server, client, &doomed, true}};
  EDDY_SCOPE(scope, .name = "relay");
  eddy_spawn(scope, forward, &ways[0]);
  eddy_spawn(scope, forward, &ways[1]);
  eddy_scope_join(scope);
  eddy_stream_reset(server);
  return 0;
}

static int serve_proxy(void *listener) { return eddy_serve_on(listener, relay, NULL, NULL); }

static void start_proxy(eddy_scope *scope, char url[64]) {
  eddy_listener *listener;
  int port = free_port();
  assert_ok(eddy_listen(text("127.0.0.1:%d", port), NULL, &listener));
  assert_ok(eddy_spawn(scope, serve_proxy, listener));
  snprintf(url, 64, "redis://127.0.0.1:%d", port);
}

static void set_link(bool up) { link_up = up; }

TASK_TEST(a_cut_off_worker_stops_and_is_refused) {
  char url[64];
  EDDY_SCOPE(scope, .name = "proxy");
  start_proxy(scope, url);
  check_partition((worker_plan){.location = url}, (worker_plan){0}, set_link);
  return 0;
}

TASK_TEST(a_worker_stops_while_redis_is_silent) {
  char url[64];
  eddy_jobs_queue *queue = new_queue();
  EDDY_SCOPE(scope, .name = "proxy");
  start_proxy(scope, url);
  add_words(queue, "gate");
  eddy_process *worker = start_worker(queue, (worker_plan){1, .location = url});
  EVENTUALLY(journal_count("start") == 1);
  set_link(false);
  assert_int_equal(end_worker(worker, SIGTERM), 1);
  assert_int_equal(journal_count("stop gate"), 1);
  set_link(true);
  return 0;
}

static int swallow_next(eddy_jobs_attempt *attempt, void *data) {
  swallow_answer = journal_count("start") == 0;
  return obey(attempt, NULL);
}

TASK_TEST(a_lost_answer_neither_adds_twice_nor_strands_a_job) {
  char url[64];
  eddy_jobs_store *store;
  eddy_jobs_queue *direct = new_queue(), *queue;
  EDDY_SCOPE(scope, .name = "proxy");
  start_proxy(scope, url);
  assert_ok(eddy_jobs_open(url, NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, eddy_jobs_queue_name(direct), &queue));
  swallow_answer = true;
  add_words(queue, "sleep:100 b c");
  assert_false(swallow_answer);
  assert_int_equal(status_of(direct)->waiting, 3);
  assert_ok(eddy_jobs_work(queue, &(eddy_jobs_worker_options){swallow_next, .drain = true}));
  assert_false(swallow_answer);
  assert_int_equal(journal_count("start"), 3);
  assert_all_right(direct, 3);
  return 0;
}

static const char *slot_of(eddy_jobs_queue *queue) {
  return server_ask(servers, text("cluster keyslot 'eddy:{q:%s}'", eddy_jobs_queue_name(queue)));
}

static server *owner_of(const char *slot) {
  for (int i = 0; i < CLUSTER_SIZE; i++)
    if (strcmp(server_ask(&servers[i], text("cluster countkeysinslot %s", slot)), "0") != 0)
      return &servers[i];
  abort();
}

static bool was_refused(const server *node, const char *kind) {
  return strstr(server_ask(node, "info errorstats"), text("errorstat_%s:", kind));
}

TASK_TEST(a_queue_follows_its_slot_to_another_node) {
  char slot[16], from_id[64], to_id[64];
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 4});
  EVENTUALLY(journal_count("start") == 1);
  snprintf(slot, sizeof slot, "%s", slot_of(queue));
  server *from = owner_of(slot), *to = &servers[(from - servers + 1) % CLUSTER_SIZE];
  snprintf(from_id, sizeof from_id, "%s", server_ask(from, "cluster myid"));
  snprintf(to_id, sizeof to_id, "%s", server_ask(to, "cluster myid"));
  server_ask(to, "config resetstat");

  server_ask(to, text("cluster setslot %s importing %s", slot, from_id));
  server_ask(from, text("cluster setslot %s migrating %s", slot, to_id));
  server_ask(from, text("migrate 127.0.0.1 %d '' 0 20000 keys $(redis-cli -p %d cluster "
                        "getkeysinslot %s 100)",
                        to->port, from->port, slot));
  EVENTUALLY(was_refused(from, "ASK") && strstr(server_ask(to, "info commandstats"), "asking"));
  server_ask(to, text("cluster setslot %s node %s", slot, to_id));
  for (server *node = servers; node < servers + CLUSTER_SIZE; node++)
    server_ask(node, text("cluster setslot %s node %s", slot, to_id));

  add_numbered(queue, "n", 100);
  open_gate();
  assert_ok(eddy_jobs_wait(queue));
  assert_int_equal(end_worker(worker, SIGTERM), 0);
  assert_all_right(queue, 101);
  assert_ptr_equal(owner_of(slot), to);
  assert_true(was_refused(from, "MOVED"));
  assert_false(was_refused(from, "CROSSSLOT") || was_refused(to, "CROSSSLOT"));
  return 0;
}

TASK_TEST(a_worker_finds_the_replica_that_took_over) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  server *primary = owner_of(strdupa(slot_of(queue))), replica = {.bus_port = free_port()};
  eddy_process *worker = start_worker(queue, (worker_plan){4, .location = primary->url});
  EVENTUALLY(journal_count("start") == 1);
  const char *id = strdupa(server_ask(primary, "cluster myid"));
  server_ask(primary, "config set repl-diskless-sync-delay 0");
  server_start(&replica, text("--cluster-enabled yes --cluster-port %d", replica.bus_port));
  for (server *node = servers; node < servers + CLUSTER_SIZE; node++)
    server_ask(&replica, text("cluster meet 127.0.0.1 %d %d", node->port, node->bus_port));
  EVENTUALLY(strcmp(server_ask(&replica, text("cluster replicate %s", id)), "OK") == 0);
  EVENTUALLY(strstr(server_ask(&replica, "info replication"), "master_link_status:up"));
  EVENTUALLY(strstr(server_ask(&replica, "cluster info"), "cluster_state:ok"));
  for (server *node = servers; node < servers + CLUSTER_SIZE; node++)
    EVENTUALLY(strstr(server_ask(node, "cluster nodes"), text("slave %s", id)));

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
