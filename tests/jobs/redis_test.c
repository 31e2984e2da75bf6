/* Which Redis servers are refused, and how one is reached. */
#include "fixture.h"

#include <eddy/net.h>
#include <signal.h>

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
  assert_string_equal(server_ask(&forgetful, "dbsize"), "0");
  server_kill(&forgetful);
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
  server_start(&secure, text("--tls-port %d --tls-cert-file " CERTIFICATES "server.crt "
                             "--tls-key-file " CERTIFICATES "server.key "
                             "--tls-ca-cert-file " CERTIFICATES "authority.crt",
                             port));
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
  server_ask(servers, "hset eddy:store format 2");
  assert_failure(try_open(location), -EPROTO, "upgrade eddy");
  server_ask(servers, "hset eddy:store format 1");
  server_ask(servers, text("hset 'eddy:{q:%s}:meta' format 2", eddy_jobs_queue_name(queue)));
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
