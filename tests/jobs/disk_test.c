/* A disk that fills up: a small file system, in a mount namespace of the test's own. Where there
 * can be none, a limit on the size of files stands in for it. */
#include "fixture.h"
#include "namespaces.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

static char disk[256];
static bool mounted;

static void set_room(int megabytes) {
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = (rlim_t)megabytes << 20;
  assert_int_equal(mounted ? mount(NULL, disk, NULL, MS_REMOUNT, text("size=%dm", megabytes))
                           : setrlimit(RLIMIT_FSIZE, &limit),
                   0);
}

static int write_a_megabyte(eddy_jobs_attempt *attempt, void *data) {
  static const char output[1 << 20];
  return eddy_jobs_write(attempt, output, sizeof output);
}

TASK_TEST(sqlite_refuses_clearly_and_loses_nothing) {
  snprintf(location, sizeof location, "%s/jobs.db", disk);
  set_room(2);
  eddy_jobs_queue *queue = new_queue();
  int added = fill_up(queue, "disk is full");
  eddy_jobs_worker_options options = {.task = write_a_megabyte, .drain = true};
  assert_failure(eddy_jobs_work(queue, &options), -ENOSPC, "disk is full");
  set_room(64);
  drain(queue, 50);
  assert_all_right(queue, added);
  return 0;
}

TASK_TEST(redis_refuses_clearly_and_loses_nothing) {
  if (!mounted)
    return puts("skipped: Redis on a full disk needs a mount namespace") < 0;
  shell(text("rm %s/*", disk));
  set_room(2);
  server_start(servers, text("--dir %s", disk));
  snprintf(location, sizeof location, "%s", servers->url);
  eddy_jobs_queue *queue = new_queue();
  int added = fill_up(queue, "disk");
  server_kill(servers);
  set_room(64);
  server_restart(servers);
  drain(queue, 50);
  assert_all_right(queue, added);
  server_kill(servers);
  return 0;
}

int main(void) {
  signal(SIGXFSZ, SIG_IGN);
  snprintf(disk, sizeof disk, "%s/disk", scratch());
  mkdir(disk, 0700);
  mounted = enter_namespaces(CLONE_NEWNS) &&
            mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
            mount("disk", disk, "tmpfs", 0, NULL) == 0;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sqlite_refuses_clearly_and_loses_nothing),
      cmocka_unit_test(redis_refuses_clearly_and_loses_nothing),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  if (mounted)
    umount2(disk, MNT_DETACH);
  return failures;
}
