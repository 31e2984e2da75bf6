/* Transfers that take longer than a server may be silent. The tests run side by side. */
#include "fixture.h"
#include "relay.h"

#include "../../src/jobs/store/store.h"

#include <signal.h>

/* A server may be silent for 5 s. */
enum { TRANSFER_SECONDS = 7 };

static tcp_relay relay;
static char bytes[EDDY_JOBS_ITEM_MAX];

static eddy_jobs_queue *open_through_relay(eddy_scope *scope, int port, bool tls) {
  relay.target = port;
  relay_start(&relay, scope);
  if (tls)
    snprintf(location, sizeof location,
             "rediss://localhost:%d?ca=%sauthority.crt&cert=%sclient.pem", relay.port, CERTIFICATES,
             CERTIFICATES);
  else
    snprintf(location, sizeof location, "%s", relay.url);
  return new_queue();
}

static void add_large(eddy_jobs_queue *queue) {
  assert_int_equal(
      eddy_jobs_add(queue, &(eddy_jobs_spec){.item = bytes, .item_size = sizeof bytes}, 1, NULL),
      1);
}

/* Small enough for the relay's buffers, so that the sender sees no progress on its socket. */
enum { OUTPUT_SIZE = 140 * 1000 };

static int write_over_slow_link(eddy_jobs_attempt *attempt, void *runs) {
  ++*(int *)runs;
  relay.upload_rate = OUTPUT_SIZE / TRANSFER_SECONDS;
  return eddy_jobs_write(attempt, bytes, OUTPUT_SIZE);
}

static void count_trouble(const eddy_error *error, void *data) { journal_write("trouble", ""); }

TASK_TEST(a_result_waits_in_a_proxy_for_longer_than_the_lease) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(120));
  relay.receive_buffer = 2 * OUTPUT_SIZE;
  eddy_jobs_queue *queue = open_through_relay(scope, servers->port, false);
  add_words(queue, "a");
  int runs = 0;
  eddy_jobs_worker_options options = {write_over_slow_link, .data = &runs, .drain = true,
                                      .on_trouble = count_trouble,
                                      .lease = EDDY_SECONDS(TRANSFER_SECONDS)};
  assert_ok(eddy_jobs_work(queue, &options));
  relay.upload_rate = 0;
  assert_int_equal(queue->store->disconnects, 0);
  assert_int_equal(runs, 1);
  assert_int_equal(journal_count("trouble"), 0);
  assert_int_equal(job_of(queue, 1)->output_size, OUTPUT_SIZE);
  return 0;
}

/* No second connection can be made, so only the socket shows progress. */
TASK_TEST(a_large_addition_is_sent_once_over_tls) {
  server secure;
  int port = free_port();
  server_start(&secure, tls_settings(port));
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(120));
  relay.receive_buffer = 32 * 1024;
  eddy_jobs_queue *queue = open_through_relay(scope, port, true);
  relay.target = 0;
  relay.upload_rate = sizeof bytes / TRANSFER_SECONDS;
  add_large(queue);
  assert_in_range(relay.uploaded, sizeof bytes, sizeof bytes * 5 / 4);
  assert_int_equal(job_of(queue, 1)->item_size, sizeof bytes);
  server_kill(&secure);
  return 0;
}

TASK_TEST(a_large_read_ends_over_tls) {
  server secure;
  int port = free_port();
  server_start(&secure, tls_settings(port));
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(120));
  eddy_jobs_queue *queue = open_through_relay(scope, port, true);
  add_large(queue);
  relay.target = 0;
  relay.download_rate = sizeof bytes / TRANSFER_SECONDS;
  assert_int_equal(job_of(queue, 1)->item_size, sizeof bytes);
  server_kill(&secure);
  return 0;
}

/* In these two, the time that the addition would be given on a slow link is beyond the scope's. */

TASK_TEST(a_connection_that_swallows_an_upload_is_given_up_though_the_server_answers) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(120));
  eddy_jobs_queue *queue = open_through_relay(scope, servers->port, false);
  relay.swallow_after = sizeof bytes / 2;
  add_large(queue);
  assert_int_equal(relay.swallow_after, 0);
  assert_int_equal(status_of(queue)->waiting, 1);
  return 0;
}

static int load_server(void *data) {
  for (;;) {
    EDDY_TRY(eddy_jobs_add(data, &(eddy_jobs_spec){.item = bytes, .item_size = 20000}, 1, NULL));
    EDDY_TRY(eddy_sleep(EDDY_MS(200)));
  }
}

TASK_TEST(an_upload_to_a_frozen_server_moves_on_to_its_busy_successor) {
  server successor;
  server_start(&successor, "");
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(120));
  snprintf(location, sizeof location, "%s", successor.url);
  assert_ok(eddy_spawn(scope, load_server, new_queue()));
  eddy_jobs_queue *queue = open_through_relay(scope, servers->port, false);
  add_words(queue, "lost");
  kill(servers->pid, SIGSTOP);
  relay.target = successor.port;
  add_large(queue);
  assert_int_equal(status_of(queue)->waiting, 1);
  server_kill(&successor);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_result_waits_in_a_proxy_for_longer_than_the_lease),
      cmocka_unit_test(a_large_addition_is_sent_once_over_tls),
      cmocka_unit_test(a_large_read_ends_over_tls),
      cmocka_unit_test(a_connection_that_swallows_an_upload_is_given_up_though_the_server_answers),
      cmocka_unit_test(an_upload_to_a_frozen_server_moves_on_to_its_busy_successor),
  };
  store_run runs[COUNT(tests)];
  for (size_t i = 0; i < COUNT(tests); i++)
    runs[i] = (store_run){1, &tests[i], 1};
  return run_on_stores(runs, COUNT(runs));
}
