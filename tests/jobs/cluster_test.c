/* Finding the right node of a Cluster, while nodes go silent, join, leave and hand slots over. */
#include "fixture.h"
#include "relay.h"

#include "../../src/jobs/store/store.h"

#include <signal.h>

/* Opens another store for the same queue. A patience of 0 is the default. */
static eddy_jobs_queue *reopen(const eddy_jobs_queue *queue, const char *url, eddy_time patience) {
  eddy_jobs_store *store;
  eddy_jobs_queue *same;
  assert_ok(eddy_jobs_open(url, &(eddy_jobs_store_options){.patience = patience}, &store));
  assert_ok(eddy_jobs_queue_get(store, queue->name, &same));
  return same;
}

static server *owner_of(const eddy_jobs_queue *queue) {
  return cluster_owner_of(servers, cluster_slot_of(servers, queue->name));
}

static int add_one(eddy_jobs_queue *queue) {
  return (int)eddy_jobs_add(queue, &(eddy_jobs_spec){0}, 1, NULL);
}

static bool answers_within(eddy_jobs_queue *queue, eddy_time limit) {
  EDDY_SCOPE(scope, .timeout = limit);
  eddy_jobs_status *status;
  int result = eddy_jobs_get_status(queue, &status);
  if (result == 0)
    free(status);
  else
    eddy_error_release(eddy_error_take(result));
  eddy_scope_join(scope);
  return result == 0;
}

/* The store that renews a lease has less patience than it takes to notice silence. */
static int call_like_a_lease(void *queue) {
  EVENTUALLY(answers_within(queue, EDDY_FOREVER));
  return 0;
}

static int call_with_a_time_limit(void *queue) {
  EVENTUALLY(answers_within(queue, EDDY_SECONDS(2)));
  return 0;
}

TASK_TEST(everyone_leaves_a_silent_primary_by_address_and_by_name) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  server *primary = owner_of(queue), replica;
  const char *urls[] = {primary->url, strdupa(text("redis://localhost:%d", primary->port))};
  eddy_process *workers[COUNT(urls)];
  eddy_jobs_queue *impatient[COUNT(urls)], *hurried[COUNT(urls)];
  for (size_t i = 0; i < COUNT(urls); i++) {
    /* The second has a free slot, so it is blocked on the primary when that goes silent. */
    add_words(queue, "gate");
    workers[i] = start_worker(queue, (worker_plan){(int)i + 1, .location = urls[i]});
    EVENTUALLY(journal_count("start gate") == (int)i + 1);
    impatient[i] = reopen(queue, urls[i], EDDY_SECONDS(1));
    hurried[i] = reopen(queue, urls[i], 0);
    status_of(impatient[i]); /* from now on they go straight to the primary */
    status_of(hurried[i]);
  }
  cluster_start_replica(&replica, primary, servers, CLUSTER_SIZE);

  kill(primary->pid, SIGSTOP);
  server_ask(&replica, "cluster failover takeover");
  open_gate();
  EDDY_SCOPE(scope, .name = "callers");
  for (size_t i = 0; i < COUNT(urls); i++) {
    assert_ok(eddy_spawn(scope, call_like_a_lease, impatient[i]));
    assert_ok(eddy_spawn(scope, call_with_a_time_limit, hurried[i]));
  }
  add_numbered(queue, "n", 20);
  assert_ok(eddy_scope_join(scope));
  EVENTUALLY(status_of(queue)->done == 23);
  assert_all_right(queue, 23);
  for (size_t i = 0; i < COUNT(urls); i++)
    end_worker(workers[i], SIGKILL);
  server_kill(&replica);
  return 0;
}

TASK_TEST(a_lease_begins_when_only_a_node_that_joined_later_is_left) {
  server first, later;
  cluster_start_node(&first, 0, CLUSTER_SLOTS - 1, "");
  cluster_form(&first, 1);
  snprintf(location, sizeof location, "%s", first.url);
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "sleep:2500");
  cluster_start_replica(&later, &first, &first, 1);
  EVENTUALLY(status_of(queue) && strstr(queue->store->location, text(":%d", later.port)));
  server_kill(&first);
  server_ask(&later, "cluster failover takeover");

  /* The job outlasts the lease, so it ends only if that is renewed. */
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(120));
  eddy_jobs_worker_options options = {obey, .lease = EDDY_SECONDS(2), .drain = true};
  assert_ok(eddy_jobs_work(queue, &options));
  assert_int_equal(status_of(queue)->done, 1);
  assert_string_equal(eddy_jobs_store_name(queue->store), first.url);
  server_kill(&later);
  return 0;
}

TASK_TEST(a_url_needs_only_one_of_its_nodes) {
  tcp_relay silent = {.target = servers->port, .silent = true};
  EDDY_SCOPE(scope, .name = "relay");
  relay_start(&silent, scope);
  /* A name with an empty label fails without a question to any name server. */
  const char *gone = strdupa(text("no..name:1,127.0.0.1:%d", free_port()));
  const char *url = strdupa(text("%s,%s,localhost:%d", silent.url, gone, servers[1].port));
  eddy_jobs_queue *queue = new_queue(), *same = reopen(queue, url, 0);
  assert_string_equal(eddy_jobs_store_name(same->store), url);
  add_words(same, "a b");
  assert_int_equal(
      end_worker(start_worker(queue, (worker_plan){2, .drain = true, .location = url}), 0), 0);
  assert_all_right(queue, 2);

  eddy_jobs_store *store;
  assert_failure(eddy_jobs_open(text("redis://%s", gone), NULL, &store), -ENOTCONN, "cannot reach");
  url = text("redis://ann:wrong@%s,127.0.0.1:%d,%s", gone, servers[1].port, gone);
  assert_failure(eddy_jobs_open(url, NULL, &store), -EACCES, "user name or password");
  return 0;
}

TASK_TEST(a_slot_that_is_half_moved_is_waited_for_in_place) {
  eddy_jobs_queue *queue = new_queue(), *impatient = reopen(queue, location, EDDY_MS(100));
  add_words(queue, "a");
  assert_int_equal(add_one(impatient), 1);
  int slot = cluster_slot_of(servers, queue->name);
  server *from = owner_of(queue), *to = &servers[(from - servers + 1) % CLUSTER_SIZE];
  server *bystander = &servers[(from - servers + 2) % CLUSTER_SIZE];
  server_ask(bystander, "config resetstat");
  cluster_begin_move(slot, from, to);
  cluster_move_keys(slot, from, to, "meta");
  assert_failure(add_one(impatient), -ENOTCONN, "TRYAGAIN");
  assert_int_equal(impatient->store->disconnects, 0);
  assert_false(server_has_refused(bystander, "MOVED"));

  cluster_move_keys(slot, from, to, "eddy");
  for (int i = 0; i < CLUSTER_SIZE; i++)
    server_ask(&servers[i], "acl setuser ann reset on '>secret' '~*' +@all -asking");
  const char *url = strdupa(text("redis://ann:secret@127.0.0.1:%d", servers->port));
  assert_failure(add_one(reopen(queue, url, 0)), -EACCES, "'asking'");
  cluster_end_move(slot, to, servers);
  assert_int_equal(add_one(queue), 1);
  assert_int_equal(status_of(queue)->waiting, 3);
  return 0;
}

static long renewals_on(const server *node) {
  return strtol(server_ask(node, "info commandstats | sed -n 's/^cmdstat_hset:calls=//p'"), NULL,
                10);
}

TASK_TEST(a_lease_is_renewed_at_each_step_of_a_slot_s_move) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "gate");
  eddy_process *worker = start_worker(queue, (worker_plan){1, .drain = true});
  EVENTUALLY(journal_count("start"));
  int slot = cluster_slot_of(servers, queue->name);
  server *from = owner_of(queue), *to = &servers[(from - servers + 1) % CLUSTER_SIZE];
  cluster_begin_move(slot, from, to);
  long before = renewals_on(from);
  EVENTUALLY(renewals_on(from) > before + 1);
  cluster_move_keys(slot, from, to, "members");
  before = renewals_on(to);
  EVENTUALLY(renewals_on(to) > before + 1);
  cluster_move_keys(slot, from, to, "eddy");
  cluster_end_move(slot, to, servers);
  open_gate();
  assert_int_equal(end_worker(worker, 0), 0);
  assert_int_equal(journal_count("start"), 1);
  assert_all_right(queue, 1);
  return 0;
}

TASK_TEST(a_user_who_may_not_list_the_nodes_is_told) {
  eddy_jobs_store *store;
  server_ask(servers, "acl setuser bob on '>secret' '~*' +@all '-cluster|slots'");
  const char *url = text("redis://bob:secret@127.0.0.1:%d", servers->port);
  assert_failure(eddy_jobs_open(url, NULL, &store), -EACCES, "'cluster|slots'");
  return 0;
}

TASK_TEST(a_redirection_to_a_promoted_replica_counts_as_a_break) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  assert_int_equal(queue->store->disconnects, 0); /* finding the queue is none */
  server *primary = owner_of(queue), replica;
  cluster_start_replica(&replica, primary, servers, CLUSTER_SIZE);
  status_of(queue);
  uint64_t disconnects = queue->store->disconnects;
  server_ask(&replica, "cluster failover takeover");
  EVENTUALLY(strstr(server_ask(primary, "role"), "slave"));
  assert_int_equal(status_of(queue)->waiting, 1);
  assert_true(queue->store->disconnects > disconnects);
  server_kill(&replica);
  return 0;
}

/* Gives a node a new certificate from the tests' authority. */
static void certify(const server *node, const char *names) {
  const char *file = strdupa(text("%s/%s", node->folder, names));
  shell(text("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=node "
             "-CA " CERTIFICATES "authority.crt -CAkey " CERTIFICATES "authority.key "
             "-addext subjectAltName=%s -keyout %s.key -out %s.crt 2>/dev/null",
             names, file, file));
  assert_string_equal(
      server_ask(node, text("config set tls-cert-file %s.crt tls-key-file %s.key", file, file)),
      "OK");
}

static const char *tls_url(const char *host, int port) {
  return text("rediss://%s:%d?ca=%sauthority.crt&cert=%sclient.pem", host, port, CERTIFICATES,
              CERTIFICATES);
}

static int try_open(const char *url) {
  eddy_jobs_store *store;
  return eddy_jobs_open(url, &(eddy_jobs_store_options){.patience = EDDY_MS(1)}, &store);
}

TASK_TEST(a_node_proves_its_address_or_a_name_from_the_url) {
  server nodes[2], *seed = &nodes[0], *owner = &nodes[1];
  int port = free_port();
  cluster_start_node(seed, 0, 0, text("--tls-cluster yes %s", tls_settings(port)));
  cluster_start_node(owner, 1, CLUSTER_SLOTS - 1,
                     text("--tls-cluster yes %s", tls_settings(free_port())));
  cluster_form(nodes, 2);
  const char *by_name = strdupa(tls_url("localhost", port));
  const char *by_address = strdupa(tls_url("127.0.0.1", port));

  certify(owner, "IP:127.0.0.1");
  assert_ok(try_open(by_name));
  assert_ok(try_open(by_address));
  certify(owner, "DNS:other.test");
  assert_failure(try_open(by_name), -ENOTCONN, "certificate is refused");
  certify(owner, "DNS:localhost");
  assert_failure(try_open(by_address), -ENOTCONN, "certificate is refused");
  assert_ok(try_open(tls_url(text("127.0.0.1:%d,localhost", port), free_port())));
  snprintf(location, sizeof location, "%s", by_name);
  eddy_jobs_queue *queue = new_queue();

  /* A node that is announced by name must prove that name. */
  server_ask(owner, "config set cluster-announce-hostname localhost");
  server_ask(seed, "config set cluster-preferred-endpoint-type hostname");
  EVENTUALLY(strstr(server_ask(seed, "get eddy:store"), "localhost"));
  assert_ok(try_open(by_address));
  certify(owner, "IP:127.0.0.1");
  assert_failure(try_open(by_address), -ENOTCONN, "certificate is refused");

  /* The store of a new lease verifies the same names. */
  certify(owner, "DNS:localhost");
  server_kill(seed);
  assert_int_equal(add_one(reopen(queue, queue->store->location, 0)), 1);
  server_kill(owner);
  return 0;
}

int main(void) {
  const struct CMUnitTest silent[] = {
      cmocka_unit_test(everyone_leaves_a_silent_primary_by_address_and_by_name),
  };
  const struct CMUnitTest shared[] = {
      cmocka_unit_test(a_url_needs_only_one_of_its_nodes),
      cmocka_unit_test(a_lease_is_renewed_at_each_step_of_a_slot_s_move),
      cmocka_unit_test(a_user_who_may_not_list_the_nodes_is_told),
      cmocka_unit_test(a_slot_that_is_half_moved_is_waited_for_in_place),
      cmocka_unit_test(a_redirection_to_a_promoted_replica_counts_as_a_break),
  };
  /* These start Clusters of their own. */
  const struct CMUnitTest own[] = {
      cmocka_unit_test(a_lease_begins_when_only_a_node_that_joined_later_is_left),
      cmocka_unit_test(a_node_proves_its_address_or_a_name_from_the_url),
  };
  const store_run runs[] = {{CLUSTER_SIZE, silent, COUNT(silent)},
                            {CLUSTER_SIZE, shared, COUNT(shared)},
                            {1, &own[0], 1},
                            {1, &own[1], 1}};
  return run_on_stores(runs, COUNT(runs));
}
