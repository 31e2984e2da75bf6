/* Redis and two workers in three network namespaces of the test's own, joined by virtual cables. */
#include "fixture.h"
#include "namespaces.h"

#include <sched.h>

/* Returns a process that holds a new namespace, from which Redis is at 10.0.NUMBER.1. */
static eddy_process *add_machine(int number, char path[64]) {
  const char *ready = text("echo machine %d >> $JOURNAL; exec sleep 600", number);
  eddy_process *holder;
  assert_ok(eddy_process_start((const char *[]){"unshare", "--net", "sh", "-c", ready, NULL}, NULL,
                               &holder));
  EVENTUALLY(journal_count(text("machine %d", number)));
  snprintf(path, 64, "/proc/%d/ns/net", eddy_process_pid(holder));
  shell(
      text("n=%d; ip link add cable$n type veth peer name eth0 netns %d &&"
           "ip address add 10.0.$n.1/24 dev cable$n && ip link set cable$n up &&"
           "nsenter --net=%s sh -c \"ip address add 10.0.$n.2/24 dev eth0 && ip link set eth0 up\"",
           number, eddy_process_pid(holder), path));
  return holder;
}

static void set_link(bool up) { shell(up ? "ip link set cable1 up" : "ip link set cable1 down"); }

TASK_TEST(a_cut_off_worker_stops_and_is_refused) {
  char paths[2][64], urls[2][64];
  eddy_process *holders[2];
  new_queue();
  for (int i = 0; i < 2; i++) {
    holders[i] = add_machine(i + 1, paths[i]);
    snprintf(urls[i], sizeof urls[i], "redis://10.0.%d.1:%d", i + 1, servers->port);
  }
  check_partition((worker_plan){.location = urls[0], .namespace = paths[0]},
                  (worker_plan){.location = urls[1], .namespace = paths[1]}, set_link);
  eddy_process_close(holders[0]);
  eddy_process_close(holders[1]);
  return 0;
}

int main(void) {
  setenv("PATH", text("%s:/usr/sbin:/sbin", getenv("PATH")), 1);
  if (!enter_namespaces(CLONE_NEWNET) || !*shell("ip link set lo up && ip link add probe0 type "
                                                 "veth peer name probe1 && echo yes || true")) {
    puts("skipped: this system makes no network namespaces, or no veth links");
    return SKIPPED;
  }
  server_start(servers, "--bind 0.0.0.0 --protected-mode no");
  snprintf(location, sizeof location, "%s", servers->url);
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_cut_off_worker_stops_and_is_refused)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  server_kill(servers);
  return failures;
}
