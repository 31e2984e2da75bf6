/* THREADED. The resolver is wrapped, so that no query leaves this host. */
#include "sockets.h"

#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int stalled;
static atomic_bool stalling;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
  __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
  if (strcmp(host, "missing.test") == 0)
    return EAI_NONAME;
  if (strcmp(host, "both.test") == 0) /* no name gives the loopback address of each family */
    return real(NULL, "0", hints, found);
  if (strcmp(host, "stalled.test") != 0)
    return real(host, service, hints, found);
  for (stalled++; stalling;)
    usleep(1000);
  stalled--;
  return real("127.0.0.1", service, hints, found);
}

TASK_TEST(looks_up_both_ways) {
  eddy_addresses *found;
  eddy_name *name;
  assert_ok(eddy_lookup("localhost", 80, EDDY_IPV4, &found));
  assert_string_equal(eddy_address_format(&found->items[0]).text, "127.0.0.1:80");
  assert_ok(eddy_lookup_name(&found->items[0], &name));
  assert_true(name->host[0] && strcmp(name->host, "127.0.0.1") != 0);
  free(found);
  free(name);
  return 0;
}

TASK_TEST(failures_name_the_host) {
  eddy_addresses *found;
  eddy_stream *stream;
  char host[300] = "";
  assert_int_equal(eddy_lookup("", 0, 0, &found), -EINVAL);
  assert_int_equal(eddy_lookup(memset(host, 'x', 256), 0, 0, &found), -ENAMETOOLONG);
  assert_int_equal(eddy_connect("missing.test", NULL, &stream), -EINVAL);
  assert_int_equal(eddy_connect("missing.test:1", NULL, &stream), -ENOENT);
  eddy_error *error = eddy_error_take(-ENOENT);
  assert_non_null(strstr(eddy_error_message(error), "missing.test"));
  eddy_error_release(error);
  return 0;
}

TASK_TEST(connecting_by_name_finds_the_family_that_listens) {
  char address[32];
  snprintf(address, sizeof address, "both.test:%u", eddy_listener_address(listen_locally())->port);
  eddy_promise *connecting = EDDY_PROMISE(eddy_connect_cb, address, NULL);
  address[0] = '\0';
  eddy_value stream;
  eddy_address peer;
  assert_ok(eddy_await(connecting, &stream));
  assert_ok(eddy_stream_peer_address(stream.pointer, &peer));
  assert_int_equal(peer.family, EDDY_IPV4);
  eddy_value_drop(stream);
  return 0;
}

static int nothing(void *data) { return 0; }

static int stall_lookups(void *data) {
  outcome outcomes[64] = {0};
  eddy_id ids[COUNT(outcomes)];
  for (size_t i = 0; i < COUNT(ids); i++)
    assert_ok(ids[i] = eddy_lookup_cb("stalled.test", 0, 0, record, &outcomes[i]));
  while (stalled == 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy_sleep(EDDY_MS(50)));

  eddy_contents *contents;
  assert_ok(eddy_read_file("/proc/self/status", &contents));
  free(contents);
  assert_ok(eddy_work(EDDY_LANE_BLOCKING, nothing, NULL));
  for (size_t i = 0; i < COUNT(ids); i++) {
    assert_ok(eddy_cancel(ids[i]));
    assert_int_equal(await_outcome(&outcomes[i]), -ECANCELED);
  }
  return 0;
}

static void stalled_lookups_hold_up_neither_files_nor_cancelling_nor_the_end(void **state) {
  int threads = count_threads();
  stalling = true;
  run_task(NULL, stall_lookups, NULL);
  assert_true(stalled > 0);
  stalling = false;
  /* A sanitizer may keep a thread of its own. */
  while (stalled > 0 || count_threads() > threads + 1)
    usleep(1000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(looks_up_both_ways),
      cmocka_unit_test(failures_name_the_host),
      cmocka_unit_test(connecting_by_name_finds_the_family_that_listens),
      cmocka_unit_test(stalled_lookups_hold_up_neither_files_nor_cancelling_nor_the_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
