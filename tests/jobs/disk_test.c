/* A disk that fills up: a small file system, in a mount namespace of the test's own. Where there
 * can be none, a limit on the size of files stands in for it. */
#include "fixture.h"
#include "namespaces.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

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

static void open_anew(eddy_jobs_queue **queue) {
  static eddy_jobs_store *store;
  eddy_jobs_close(store);
  store = NULL;
  if (!queue)
    return;
  assert_ok(eddy_jobs_open(location, NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, "jobs", queue));
}

static long room_left(void) {
  struct statvfs system;
  assert_ok(statvfs(disk, &system));
  return (long)(system.f_bavail * system.f_frsize);
}

static void fill_with_another_file(void) {
  shell(text("cat /dev/zero >> %s/other 2> /dev/null || true", disk));
  assert_int_equal(room_left(), 0);
}

static eddy_jobs_queue *start_empty(int megabytes) {
  eddy_jobs_queue *queue;
  shell(text("rm -f %s/*", disk));
  set_room(megabytes);
  snprintf(location, sizeof location, "%s/jobs #1?.db", disk);
  open_anew(&queue);
  return queue;
}

TASK_TEST(cleaning_frees_a_disk_that_results_have_filled) {
  eddy_jobs_queue *queue = start_empty(12);
  add_numbered(queue, "n", 20);
  eddy_jobs_worker_options options = {.task = write_a_megabyte, .drain = true};
  assert_failure(eddy_jobs_work(queue, &options), -ENOSPC, "disk is full");
  fill_with_another_file();
  int64_t done = status_of(queue)->done;
  assert_true(done > 0);
  assert_int_equal(eddy_jobs_clean(queue, NULL), done);
  assert_true(room_left() > (done - 1) << 20);
  drain(queue, 1);
  assert_all_right(queue, 20 - (int)done);
  open_anew(NULL);
  return 0;
}

TASK_TEST(a_closed_store_on_a_full_disk_can_be_read_and_cleaned) {
  enum { JOBS = 20000 };
  eddy_jobs_queue *queue = start_empty(12);
  add_numbered(queue, "n", JOBS);
  drain(queue, 100);
  add_words(queue, "waiting");
  open_anew(NULL);
  fill_with_another_file();
  open_anew(&queue);
  assert_int_equal(status_of(queue)->done, JOBS);
  assert_string_equal(job_of(queue, JOBS)->output, text("n-%d", JOBS - 1));
  assert_failure(eddy_jobs_add(queue, &(eddy_jobs_spec){0}, 1, NULL), -ENOSPC, "disk is full");
  assert_int_equal(eddy_jobs_cancel(queue, NULL), 1);
  open_anew(NULL);
  fill_with_another_file();
  open_anew(&queue);
  assert_int_equal(eddy_jobs_clean(queue, NULL), JOBS + 1);
  open_anew(NULL);
  assert_true(room_left() > 1 << 20);
  assert_string_equal(shell(text("sqlite3 '%s' 'PRAGMA integrity_check'", location)), "ok");
  return 0;
}

TASK_TEST(a_store_on_a_disk_with_no_inodes_can_be_read) {
  eddy_jobs_queue *queue = start_empty(12);
  add_words(queue, "a");
  open_anew(NULL);
  assert_ok(mount(NULL, disk, NULL, MS_REMOUNT, "nr_inodes=2"));
  open_anew(&queue);
  assert_string_equal(items_of(queue, 0), "a");
  assert_failure(eddy_jobs_cancel(queue, NULL), -ENOSPC, "disk is full");
  open_anew(NULL);
  return mount(NULL, disk, NULL, MS_REMOUNT, "nr_inodes=1000");
}

TASK_TEST(a_run_does_without_a_full_state_folder) {
  const char *run = strdupa(text("cd %s; echo a | XDG_STATE_HOME=%s %s jobs run -- echo 2>&1",
                                 scratch(), disk, program_path("../eddy")));
  shell(text("rm -f %s/*", disk));
  assert_string_equal(shell(run), "a");
  fill_with_another_file();
  assert_non_null(strstr(shell(run), "cannot be resumed"));
  shell(text("rm -r %s/*", disk));
  return 0;
}

TASK_TEST(a_store_on_a_read_only_disk_can_be_read_with_its_log) {
  eddy_jobs_queue *queue = start_empty(12);
  add_words(queue, "a b");
  drain(queue, 1);
  /* As a backup or a crash leaves it: the jobs are only in the log. */
  shell(text("cp '%s' %s/copy.db; cp '%s-wal' %s/copy.db-wal", location, disk, location, disk));
  open_anew(NULL);
  assert_ok(mount(NULL, disk, NULL, MS_REMOUNT | MS_RDONLY, NULL));
  for (int copy = 0; copy < 2; copy++) {
    open_anew(&queue);
    assert_all_right(queue, 2);
    assert_failure(eddy_jobs_clean(queue, NULL), -EACCES, "read-only");
    snprintf(location, sizeof location, "%s/copy.db", disk);
  }
  open_anew(NULL);
  set_room(12);
  return 0;
}

TASK_TEST(redis_refuses_clearly_and_loses_nothing) {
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
      UNLESS(!mounted, cmocka_unit_test(cleaning_frees_a_disk_that_results_have_filled)),
      UNLESS(!mounted, cmocka_unit_test(a_closed_store_on_a_full_disk_can_be_read_and_cleaned)),
      UNLESS(!mounted, cmocka_unit_test(a_store_on_a_disk_with_no_inodes_can_be_read)),
      UNLESS(!mounted, cmocka_unit_test(a_run_does_without_a_full_state_folder)),
      UNLESS(!mounted, cmocka_unit_test(a_store_on_a_read_only_disk_can_be_read_with_its_log)),
      UNLESS(!mounted, cmocka_unit_test(redis_refuses_clearly_and_loses_nothing)),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  if (mounted)
    umount2(disk, MNT_DETACH);
  return failures;
}
