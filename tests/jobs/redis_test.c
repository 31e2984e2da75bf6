/* Which Redis servers are refused, and how one is reached. */
#include "fixture.h"
#include "relay.h"

#include <eddy/net.h>
#include <signal.h>
#include <sys/resource.h>

static int try_open(const char *url) {
  eddy_jobs_store *store;
  return eddy_jobs_open(url, NULL, &store);
}

TASK_TEST(a_server_that_may_evict_is_refused) {
  server_ask(servers, "config set maxmemory-policy allkeys-lru");
  assert_failure(try_open(location), -ENOTSUP, "set \"maxmemory-policy noeviction\"");
  server_ask(servers, "config set maxmemory-policy volatile-ttl");
  assert_failure(try_open(location), -ENOTSUP, "volatile-ttl");
  assert_string_equal(server_ask(servers, "dbsize"), "0");
  server_ask(servers, "config set maxmemory-policy noeviction");
  return 0;
}

TASK_TEST(a_server_without_a_log_is_refused_even_with_config_turned_off) {
  server forgetful;
  server_start(&forgetful, "--appendonly no --rename-command CONFIG ''");
  assert_failure(try_open(forgetful.url), -ENOTSUP, "set \"appendonly yes\"");
  assert_failure(try_open(forgetful.url), -ENOTSUP, "adding ?appendonly=no to the URL");
  assert_failure(try_open(text("%s?appendonly=yes", forgetful.url)), -ENOTSUP, "&appendonly=no");
  assert_failure(try_open(text("%s?appendonly=0", forgetful.url)), -EINVAL, "yes or no");
  assert_string_equal(server_ask(&forgetful, "dbsize"), "0");
  server_kill(&forgetful);
  return 0;
}

TASK_TEST(the_url_may_accept_a_server_without_a_log_but_not_one_that_evicts) {
  server forgetful;
  int port = free_port();
  server_start(&forgetful, text("--appendonly no %s", tls_settings(port)));
  const char *urls[] = {
      strdupa(text("%s/2?appendonly=no", forgetful.url)),
      strdupa(text("rediss://localhost:%d?ca=%sauthority.crt&appendonly=no&cert=%sclient.pem", port,
                   CERTIFICATES, CERTIFICATES))};
  for (size_t i = 0; i < COUNT(urls); i++) {
    snprintf(location, sizeof location, "%s", urls[i]);
    eddy_jobs_queue *queue = new_queue();
    add_words(queue, "a b sleep:600");
    assert_int_equal(end_worker(start_worker(queue, (worker_plan){3, .drain = true}), 0), 0);
    assert_int_equal(journal_count("trouble"), 0);
    assert_all_right(queue, 3);
  }
  server_ask(&forgetful, "config set maxmemory-policy volatile-lru");
  assert_null(strstr(assert_failure(try_open(urls[0]), -ENOTSUP, "may evict"), "appendonly"));
  snprintf(location, sizeof location, "%s", servers->url);
  server_kill(&forgetful);
  return 0;
}

TASK_TEST(a_server_that_says_nothing_of_a_log_may_be_accepted) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  tcp_relay service = {.target = servers->port, .hidden = "aof"};
  EDDY_SCOPE(scope, .name = "relay");
  relay_start(&service, scope);
  assert_failure(try_open(service.url), -ENOTSUP, "keeps no log");
  assert_ok(eddy_jobs_open(text("%s?appendonly=no", service.url), NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, eddy_jobs_queue_name(new_queue()), &queue));
  add_words(queue, "a b");
  drain(queue, 1);
  assert_all_right(queue, 2);
  return 0;
}

/* Redis acknowledges the first write that it cannot log, so only waiting for the log shows it. */
TASK_TEST(a_log_is_waited_for_even_if_the_url_needs_none) {
  server full;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  signal(SIGXFSZ, SIG_IGN);
  server_start(&full, "");
  signal(SIGXFSZ, SIG_DFL);
  assert_ok(eddy_jobs_open(text("%s?appendonly=no", full.url), NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, "logged", &queue));
  add_words(queue, "a");
  assert_int_equal(prlimit(full.pid, RLIMIT_FSIZE, &(struct rlimit){1, 1}, NULL), 0);
  assert_failure(eddy_jobs_add(queue, &(eddy_jobs_spec){0}, 1, NULL), -ENOSPC, "write its log");
  server_kill(&full);
  return 0;
}

TASK_TEST(several_servers_outside_a_cluster_are_refused) {
  server other;
  server_start(&other, "");
  assert_failure(try_open(text("%s,127.0.0.1:%d", servers->url, other.port)), -ENOTSUP,
                 "is not in a Cluster");
  server_kill(&other);
  assert_failure(try_open(text("%s,127.0.0.1:%d", servers->url, other.port)), -ENOTSUP,
                 "is not in a Cluster");
  assert_failure(try_open(text("%s,127.0.0.1:%d", other.url, servers->port)), -ENOTSUP,
                 "is not in a Cluster");
  assert_failure(try_open(text("%s,", servers->url)), -EINVAL, "a host is missing");
  assert_failure(try_open("one:7000,two:7001"), -EINVAL, "starts with redis://");
  assert_failure(try_open("one:7000?appendonly=no"), -EINVAL, "starts with redis://");
  return 0;
}

/* Uses every command that the client itself sends to a single server. */
static int use_store(const char *url) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  eddy_jobs_names *names;
  EDDY_TRY(eddy_jobs_open(url, NULL, &store));
  EDDY_TRY(eddy_jobs_queue_get(store, "guarded", &queue));
  EDDY_TRY(eddy_jobs_add(queue, &(eddy_jobs_spec){0}, 1, NULL));
  EDDY_TRY(eddy_jobs_list_queues(store, &names));
  free(names);
  return eddy_jobs_wait(queue);
}

TASK_TEST(a_missing_permission_is_named) {
  static const char *const denied[] = {"info",        "select",  "hget",  "eval",
                                       "script|load", "evalsha", "hkeys", "xread"};
  const char *url = strdupa(text("redis://ann:secret@127.0.0.1:%d/5", servers->port));
  for (size_t i = 0; i < COUNT(denied); i++) {
    server_ask(servers, text("acl setuser ann reset on '>secret' '~*' +@all '-%s'", denied[i]));
    assert_failure(use_store(url), -EACCES, text("'%s'", denied[i]));
  }
  server_ask(servers, "acl setuser ann reset on '>secret' '~other:*' +@all");
  assert_failure(use_store(url), -EACCES, "a permission that jobs need");
  server_ask(servers, "acl setuser ann reset on '>secret' '~*' +@all -hsetnx");
  assert_failure(use_store(url), -EACCES, "a permission that jobs need");
  return 0;
}

/* Redis does not roll back a script, so each of these could stop one halfway. */
TASK_TEST(a_permission_that_is_taken_away_leaves_the_queue_whole) {
  static const char *const denied[] = {"hget", "hmget",  "hset",    "hdel",          "zadd",
                                       "zrem", "zrange", "zpopmin", "xadd",          "unlink",
                                       "get",  "set",    "time",    "zrangebyscore", "zunionstore"};
  const char *url = strdupa(text("redis://ann:secret@127.0.0.1:%d", servers->port));
  for (size_t i = 0; i < COUNT(denied); i++) {
    eddy_jobs_queue *queue = new_queue(), *limited;
    eddy_jobs_store *store;
    server_ask(servers, "acl setuser ann on '>secret' '~*' +@all");
    assert_ok(eddy_jobs_open(url, NULL, &store));
    assert_ok(eddy_jobs_queue_get(store, eddy_jobs_queue_name(queue), &limited));
    add_words(limited, "a b");
    server_ask(servers, text("acl setuser ann -%s", denied[i]));
    int64_t added = eddy_jobs_add(limited, &(eddy_jobs_spec){"c", 1, .delay = 1}, 1, NULL);
    int64_t cancelled = eddy_jobs_cancel(limited, NULL);
    int kept = eddy_jobs_set_limits(limited, &(eddy_jobs_limits){.keep = 10});
    assert_true(added == -EACCES || cancelled == -EACCES || kept == -EACCES);
    assert_int_equal(status_of(queue)->cancelled, cancelled < 0 ? 0 : cancelled);
    assert_ok(eddy_jobs_retry(queue, &(eddy_jobs_filter){.states = EDDY_JOBS_CANCELLED}));
    drain(queue, 1);
    assert_all_right(queue, 2 + (added == 1));
  }
  return 0;
}

static int answer_with(eddy_stream *peer, void *answer) {
  EDDY_TRY(eddy_write(peer, answer, strlen(answer)));
  for (char ignored[64]; eddy_read(peer, ignored, sizeof ignored) > 0;)
    continue;
  return 0;
}

static void assert_unfit(const char *credentials, const char *answer, const char *words) {
  eddy_listener *listener;
  assert_ok(eddy_listen("127.0.0.1:0", NULL, &listener));
  assert_ok(eddy_serve_on_cb(listener, answer_with, (void *)answer, NULL, NULL, NULL));
  const char *url =
      text("redis://%s%s", credentials, eddy_address_format(eddy_listener_address(listener)).text);
  assert_failure(try_open(url), -ENOTSUP, words);
  eddy_listener_close(listener);
}

TASK_TEST(an_old_server_or_a_sentinel_is_named_as_such) {
  assert_unfit("", "$32\r\n# Server\r\nredis_version:6.2.14\r\n\r\n",
               "is version 6.2.14, and jobs need 7 or later");
  assert_unfit("ann:secret@", "-ERR wrong number of arguments for 'auth' command\r\n",
               "is version 5 or older");
  assert_unfit("", "$53\r\n# Server\r\nredis_version:7.0.15\r\nredis_mode:sentinel\r\n\r\n",
               "is a Sentinel");
  return 0;
}

TASK_TEST(passwords_may_be_encoded_and_are_never_shown) {
  server locked;
  server_start(&locked, "--requirepass 'se@cret/:?%' --user ann on '>secret2' '~*' +@all");
  const char *address = strdupa(text("127.0.0.1:%d", locked.port));
  eddy_jobs_store *store;
  assert_ok(
      eddy_jobs_open(text("redis://:se%%40cret%%2F%%3a%%3F%%25@%s/3", address), NULL, &store));
  assert_string_equal(eddy_jobs_store_name(store), text("redis://%s/3", address));
  assert_ok(try_open(text("redis://default:se@cret/:?%%@%s", address)));
  assert_ok(try_open(text("REDIS://ann:secret2@%s/", address)));
  assert_failure(try_open(locked.url), -EACCES, "needs a password");

  static const struct {
    const char *before, *after;
    int code;
  } faults[] = {
      {"redis://:secret9@", "", -EACCES},         {"redis://ann:secret9@", "", -EACCES},
      {"redis://:secret9@", "/x", -EINVAL},       {"redis://:secret9@", "0000", -EINVAL},
      {"redis://:secret9@", "?ca=x", -EINVAL},    {"redis:/:secret9@", "", -EINVAL},
      {"redis::secret9@", "", -EINVAL},           {"http://:secret9@", "", -EINVAL},
      {"redis://", "?password=secret9", -EINVAL}, {"redis://:secret9", "", -EINVAL},
  };
  for (size_t i = 0; i < COUNT(faults); i++) {
    int result = try_open(text("%s%s%s", faults[i].before, address, faults[i].after));
    assert_null(strstr(assert_failure(result, faults[i].code, ""), "cret"));
  }
  server_kill(&locked);
  return 0;
}

TASK_TEST(tls_verifies_the_server_and_shows_a_certificate) {
  server secure;
  int port = free_port();
  server_start(&secure, tls_settings(port));
  assert_failure(try_open(text("rediss://127.0.0.1:%d", port)), -ENOTCONN, "certificate");
  snprintf(location, sizeof location, "rediss://localhost:%d?ca=%sauthority.crt&cert=%sclient.pem",
           port, CERTIFICATES, CERTIFICATES);
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "n", 3000);
  add_words(queue, "sleep:700");
  assert_int_equal(end_worker(start_worker(queue, (worker_plan){100, .drain = true}), 0), 0);
  assert_int_equal(journal_count("trouble"), 0);
  assert_all_right(queue, 3001);
  snprintf(location, sizeof location, "%s", servers->url);
  server_kill(&secure);
  return 0;
}

TASK_TEST(a_newer_format_is_refused) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  server_ask(servers, "hset eddy:store format 3");
  assert_failure(try_open(location), -EPROTO, "upgrade eddy");
  server_ask(servers, "hset eddy:store format 1");
  server_ask(servers, text("hset 'eddy:{q:%s}:meta' format 3", eddy_jobs_queue_name(queue)));
  assert_failure(eddy_jobs_cancel(queue, NULL), -EPROTO, "upgrade eddy");
  server_ask(servers, "flushall");
  return 0;
}

TASK_TEST(a_server_at_its_memory_limit_refuses_clearly_and_loses_nothing) {
  eddy_jobs_queue *queue = new_queue();
  server_ask(servers, "config set maxmemory 4mb");
  int added = fill_up(queue, "memory limit");
  server_ask(servers, "config set maxmemory 2mb");
  eddy_jobs_worker_options options = {.task = obey, .drain = true};
  assert_failure(eddy_jobs_work(queue, &options), -ENOSPC, "memory limit");
  assert_int_equal(status_of(queue)->waiting, added);
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 1}), 1);
  assert_int_equal(eddy_jobs_clean(queue, NULL), 1);
  server_ask(servers, "config set maxmemory 0");
  drain(queue, 50);
  assert_all_right(queue, added - 1);
  return 0;
}

TASK_TEST(cleaning_leaves_no_trace_of_jobs) {
  server_ask(servers, "flushall");
  eddy_jobs_queue *queue = new_queue();
  for (int round = 0; round < 2; round++) {
    eddy_jobs_input *input;
    assert_ok(eddy_jobs_input_open(queue, &(eddy_jobs_input_options){.wait = true}, &input));
    for (int i = 0; i < 200; i++)
      assert_ok(eddy_jobs_input_add(input, &(eddy_jobs_spec){&"abcdefg"[i % 7], 1, .id = NULL}, 1));
    eddy_jobs_input_close(input);
    drain(queue, 10);
  }
  assert_int_equal(eddy_jobs_clean(queue, NULL), 200);
  assert_string_equal(
      server_ask(servers, "keys '*' | grep -Ev 'receipt|members' | sed 's/.*://' | sort | xargs"),
      "meta signal store");
  return 0;
}

static long count_calls(const char *command) {
  return strtol(
      server_ask(servers, text("info commandstats | sed -n 's/^cmdstat_%s:calls=//p'", command)),
      NULL, 10);
}

TASK_TEST(an_idle_worker_blocks_instead_of_polling) {
  eddy_jobs_queue *queue = new_queue();
  eddy_process *worker = start_worker(queue, (worker_plan){.concurrency = 1});
  EVENTUALLY(strstr(server_ask(servers, "info clients"), "blocked_clients:1\r"));
  long reads = count_calls("xread");
  eddy_time began = eddy_now();
  pause_ms(500);
  long more = count_calls("xread") - reads;
  assert_in_range(more, 0, 1 + (eddy_now() - began) / EDDY_SECONDS(4));
  assert_int_equal(end_worker(worker, SIGTERM), 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_server_that_may_evict_is_refused),
      cmocka_unit_test(a_server_without_a_log_is_refused_even_with_config_turned_off),
      cmocka_unit_test(the_url_may_accept_a_server_without_a_log_but_not_one_that_evicts),
      cmocka_unit_test(a_server_that_says_nothing_of_a_log_may_be_accepted),
      cmocka_unit_test(a_log_is_waited_for_even_if_the_url_needs_none),
      cmocka_unit_test(several_servers_outside_a_cluster_are_refused),
      cmocka_unit_test(a_missing_permission_is_named),
      cmocka_unit_test(a_permission_that_is_taken_away_leaves_the_queue_whole),
      cmocka_unit_test(an_old_server_or_a_sentinel_is_named_as_such),
      cmocka_unit_test(passwords_may_be_encoded_and_are_never_shown),
      cmocka_unit_test(tls_verifies_the_server_and_shows_a_certificate),
      cmocka_unit_test(a_newer_format_is_refused),
      cmocka_unit_test(a_server_at_its_memory_limit_refuses_clearly_and_loses_nothing),
      cmocka_unit_test(cleaning_leaves_no_trace_of_jobs),
      cmocka_unit_test(an_idle_worker_blocks_instead_of_polling),
  };
  return run_on_stores(&(store_run){1, tests, COUNT(tests)}, 1);
}
