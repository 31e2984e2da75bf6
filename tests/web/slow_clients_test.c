/* Clients that dribble, idle or lag. EDDY_TEST_MEGABYTES sets the size of the large response. */
#include "site.h"

#include <stdlib.h>
#include <sys/resource.h>

#define GET "GET / HTTP/1.1\r\nHost: a\r\n"

enum { DRIBBLERS = 1000, MEGABYTE = 1000 * 1000 };

static int greet(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 200, "hi", 2);
}

static int dribble(void *stream) {
  while (eddy_sleep(EDDY_MS(100)) == 0 && eddy_write(stream, "a", 1) == 0)
    continue;
  return 0;
}

static int connected, timed_out;

/* Sends `beginning`, and then a byte now and then until the server answers. */
static void dribble_after(const site *web, const char *beginning) {
  eddy_stream *stream = visit(web, beginning);
  connected++;
  eddy_task *writer;
  assert_ok(eddy_task_start(NULL, dribble, stream, NULL, &writer));
  char line[100];
  assert_ok(eddy_read_line(stream, line, sizeof line));
  assert_string_equal(line, "HTTP/1.1 408 Request Timeout\r\n");
  timed_out++;
  eddy_task_cancel(writer);
  eddy_task_join(writer);
  eddy_stream_reset(stream);
}

static int dribble_headers(void *web) {
  dribble_after(web, GET "X: ");
  return 0;
}

/* The clock is virtual, and a callback that always has work holds it still. So time passes only
 * when the test says, however slow the machine is. */
static int stay_busy(void *data) { return 0; }

static void pass_time(eddy_time duration) {
  assert_ok(eddy_clock_advance(duration));
  assert_ok(eddy_sleep(0));
}

VIRTUAL_TEST(dribbled_headers_time_out_while_others_are_served) {
  eddy_id busy = eddy_watch_idle(stay_busy, NULL);
  site web;
  open_site(&web, (eddy_http_options){0}, greet);
  for (int i = 0; i < DRIBBLERS; i++)
    assert_ok(eddy_spawn(NULL, dribble_headers, &web));
  while (connected < DRIBBLERS)
    assert_ok(eddy_yield());
  int seconds = 0;
  for (; timed_out < DRIBBLERS; seconds++) {
    assert_true(seconds >= 10 || timed_out == 0);
    assert_non_null(strstr(read_rest(visit(&web, GET "Connection: close\r\n\r\n")), "||hi"));
    if (seconds < 12)
      pass_time(EDDY_SECONDS(1));
  }
  close_site(&web);
  assert_int_equal(web.failures, 0);
  return eddy_cancel(busy);
}

TASK_TEST(a_dribbled_body_times_out) {
  site web;
  open_site(&web, (eddy_http_options){.transfer_timeout = EDDY_MS(250)}, greet);
  dribble_after(&web, GET "Content-Length: 100000\r\n\r\n");
  close_site(&web);
  return 0;
}

TASK_TEST(idle_and_silent_connections_are_closed) {
  site web;
  open_site(&web, (eddy_http_options){.idle_timeout = EDDY_MS(20)}, greet);
  assert_string_equal(strstr(read_rest(visit(&web, GET "\r\n")), "||"), "||hi");
  close_site(&web);

  eddy_tls_options tls = {.context = new_context("server")};
  open_site(&web, (eddy_http_options){.head_timeout = EDDY_MS(20), .tls = &tls}, greet);
  eddy_tls_context_release(tls.context);
  assert_string_equal(read_rest(visit(&web, "")), "");
  close_site(&web);
  assert_int_equal(web.failures, 0);
  return 0;
}

TASK_TEST(clients_past_the_limit_wait) {
  site web;
  open_site(&web, (eddy_http_options){.max_connections = 1}, greet);
  eddy_stream *first = visit(&web, ""), *second = visit(&web, GET "Connection: close\r\n\r\n");
  {
    EDDY_SCOPE(scope, .timeout = EDDY_MS(50));
    assert_int_equal(eddy_peek(second, 1, NULL), -ETIMEDOUT);
    assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  }
  eddy_stream_release(first);
  assert_non_null(strstr(read_rest(second), "||hi"));
  close_site(&web);
  return 0;
}

static char block[MEGABYTE];
static int64_t megabytes;
static int flood_result;

static bool filled;

/* Ends once the kernel takes no more, so that the close has to wait. */
static int fill_socket(eddy_http_request *request, void *data) {
  EDDY_TRY(eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH));
  const eddy_stream *connection = eddy_http_connection(request);
  while (!filled) {
    EDDY_TRY(eddy_http_write(request, block, 30000));
    for (int turn = 0; turn < 100 && eddy_stream_unsent(connection) > 0; turn++)
      EDDY_TRY(eddy_sleep(turn < 10 ? 0 : EDDY_MS(3)));
    filled = eddy_stream_unsent(connection) > 0;
  }
  return 0;
}

TASK_TEST(a_connection_counts_until_its_output_has_gone) {
  site web;
  open_site(&web, (eddy_http_options){.max_connections = 1}, fill_socket);
  eddy_stream *first = visit(&web, GET "Connection: close\r\n\r\n");
  eddy_stream *second = visit(&web, GET "Connection: close\r\n\r\n");
  while (!filled)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  {
    EDDY_SCOPE(scope, .timeout = EDDY_MS(50));
    assert_int_equal(eddy_peek(second, 1, NULL), -ETIMEDOUT);
    assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  }
  eddy_stream_reset(first);
  assert_non_null(strstr(read_rest(second), "||0||"));
  close_site(&web);
  return 0;
}

static int flood(eddy_http_request *request, void *data) {
  flood_result = eddy_http_begin(request, 200, megabytes * MEGABYTE);
  for (int64_t i = 0; flood_result == 0 && i < megabytes; i++)
    flood_result = eddy_http_write(request, block, sizeof block);
  return flood_result;
}

TASK_TEST(a_client_that_stops_reading_is_dropped) {
  site web;
  megabytes = 5000;
  open_site(&web, (eddy_http_options){.transfer_timeout = EDDY_MS(50)}, flood);
  visit(&web, GET "\r\n");
  while (flood_result == 0)
    assert_ok(eddy_sleep(EDDY_MS(5)));
  assert_int_equal(flood_result, -ECANCELED);
  close_site(&web);
  assert_int_equal(web.failures, 0);
  return 0;
}

static long peak_kibibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TASK_TEST(a_huge_response_to_a_slow_reader_takes_constant_memory) {
  site web;
  megabytes = strtol(getenv("EDDY_TEST_MEGABYTES") ?: "500", NULL, 10);
  open_site(&web, (eddy_http_options){0}, flood);
  eddy_stream *client = visit(&web, GET "Connection: close\r\n\r\n");
  long before = peak_kibibytes();
  char buffer[50000];
  while (eddy_read_line(client, buffer, sizeof buffer) > 2)
    continue;
  int64_t total = 0;
  for (ssize_t size, reads = 0; (size = eddy_read(client, buffer, sizeof buffer)) > 0;
       total += size)
    if (++reads % 200 == 0)
      assert_ok(eddy_sleep(EDDY_MS(5)));
  assert_int_equal(total, megabytes * MEGABYTE);
  print_message("%ld MB took %ld KiB more\n", (long)megabytes, peak_kibibytes() - before);
  assert_measured(peak_kibibytes() - before <= 16L * 1024);
  eddy_stream_release(client);
  close_site(&web);
  return 0;
}

int main(void) {
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const struct CMUnitTest tests[] = {
      /* First, while the peak of memory is low. */
      cmocka_unit_test(a_huge_response_to_a_slow_reader_takes_constant_memory),
      cmocka_unit_test(a_client_that_stops_reading_is_dropped),
      cmocka_unit_test(dribbled_headers_time_out_while_others_are_served),
      cmocka_unit_test(a_dribbled_body_times_out),
      cmocka_unit_test(idle_and_silent_connections_are_closed),
      cmocka_unit_test(clients_past_the_limit_wait),
      cmocka_unit_test(a_connection_counts_until_its_output_has_gone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
