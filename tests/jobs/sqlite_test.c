/* Which files are refused as SQLite stores, and what happens when one is locked. */
#include "fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *sql(const char *path, const char *statements) {
  return shell(text("sqlite3 -cmd '.timeout 30000' %s '%s'", path, statements));
}

TASK_TEST(other_files_are_refused_untouched) {
  eddy_jobs_store *store;
  const char *path = strdupa(text("%s/other", scratch()));
  assert_failure(eddy_jobs_open(path, &(eddy_jobs_store_options){.must_exist = true}, &store),
                 -ENOENT, path);
  assert_int_equal(access(path, F_OK), -1);
  assert_failure(eddy_jobs_open(text("%s/missing/jobs.db", scratch()), NULL, &store), -ENOENT,
                 "missing");
  assert_failure(eddy_jobs_open(scratch(), NULL, &store), -EISDIR, scratch());

  static const char *const makers[] = {"seq 1000 > %s", "echo > %s",
                                       "sqlite3 %s 'CREATE TABLE notes (text)'"};
  for (size_t i = 0; i < COUNT(makers); i++) {
    unlink(path);
    shell(text(makers[i], path));
    shell(text("cp %s %s.before", path, path));
    assert_failure(eddy_jobs_open(path, NULL, &store), -EINVAL, "not a job store");
    shell(text("cmp %s %s.before", path, path));
  }
  return 0;
}

TASK_TEST(a_folder_that_cannot_be_written_is_named_as_the_cause) {
  eddy_jobs_store *store;
  const char *folder = strdupa(text("%s/locked", scratch()));
  assert_ok(chmod(scratch(), 0755) | mkdir(folder, 0555));
  /* Root can write anywhere. */
  uid_t user = geteuid();
  assert_ok(seteuid(user ?: 65534));
  int result = eddy_jobs_open(text("%s/jobs.db", folder), NULL, &store);
  assert_ok(seteuid(user));
  assert_failure(result, -EACCES, "cannot create");
  return 0;
}

TASK_TEST(a_name_that_sqlite_treats_specially_is_refused) {
  eddy_jobs_store *store;
  assert_int_equal(chdir(scratch()), 0);
  assert_failure(eddy_jobs_open(":memory:", NULL, &store), -EINVAL, "put ./ before it");
  assert_int_equal(access(":memory:", F_OK), -1);
  assert_ok(eddy_jobs_open("./:memory:", NULL, &store));
  assert_int_equal(access(":memory:", F_OK), 0);
  return 0;
}

TASK_TEST(a_new_store_is_private) {
  mode_t mask = umask(0);
  add_words(new_queue(), "secret");
  umask(mask);
  assert_string_equal(shell(text("stat -c %%a %s* | xargs", location)), "600 600 600");
  return 0;
}

static const char *network_host; /* if set, we are that host, and every file is on NFS */

/* These take the place of libc's, for the library too. */
int statfs64(const char *path, struct statfs64 *system) {
  int result = (int)syscall(SYS_statfs, path, system);
  if (network_host)
    system->f_type = NFS_SUPER_MAGIC;
  return result;
}

int gethostname(char *name, size_t size) {
  return snprintf(name, size, "%s", network_host ?: "here") < 0;
}

TASK_TEST(on_a_network_file_system_a_second_host_is_refused) {
  eddy_jobs_store *store;
  const char *path = strdupa(text("%s/shared.db", scratch()));
  network_host = "first";
  assert_ok(eddy_jobs_open(path, NULL, &store));
  assert_ok(eddy_jobs_open(path, NULL, &store));
  network_host = "second";
  assert_failure(eddy_jobs_open(path, NULL, &store), -EBUSY,
                 "only one host can use it, and that is first");
  assert_ok(symlink(path, text("%s-link", path)));
  assert_failure(eddy_jobs_open(text("%s-link", path), NULL, &store), -EBUSY,
                 text("delete %s-host", path));
  assert_ok(unlink(text("%s-host", path)));
  assert_ok(eddy_jobs_open(path, NULL, &store));
  network_host = NULL;
  return 0;
}

TASK_TEST(a_newer_format_is_refused) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue = new_queue();
  assert_string_equal(sql(location, "PRAGMA journal_mode; PRAGMA user_version = 3"), "wal");
  assert_failure(eddy_jobs_open(location, NULL, &store), -EPROTO, "upgrade eddy");
  assert_failure(eddy_jobs_add(queue, &(eddy_jobs_spec){0}, 1, NULL), -EPROTO, "upgrade eddy");
  sql(location, "PRAGMA user_version = 1");
  return 0;
}

TASK_TEST(many_processes_may_create_one_file_at_once) {
  eddy_jobs_queue *queue = new_queue();
  for (int round = 0; round < 5; round++) {
    const char *path = strdupa(text("%s/new-%d.db", scratch(), round));
    eddy_process *workers[6];
    for (size_t i = 0; i < COUNT(workers); i++)
      workers[i] = start_worker(queue, (worker_plan){1, .drain = true, .location = path});
    for (size_t i = 0; i < COUNT(workers); i++)
      assert_int_equal(end_worker(workers[i], 0), 0);
  }
  return 0;
}

TASK_TEST(a_lock_is_waited_for_off_the_loop) {
  eddy_jobs_queue *queue = new_queue();
  const char *hold = text("(echo 'BEGIN IMMEDIATE;'; echo '.shell echo locked >> $JOURNAL';"
                          "until grep -q ^open $JOURNAL; do sleep 0.1; done) | sqlite3 %s",
                          location);
  eddy_process *holder;
  assert_ok(eddy_process_start((const char *[]){"sh", "-c", hold, NULL}, NULL, &holder));
  EVENTUALLY(journal_count("locked"));
  eddy_promise *added = EDDY_PROMISE(eddy_jobs_add_cb, queue, &(eddy_jobs_spec){0}, 1, NULL);
  pause_ms(300);
  assert_false(eddy_promise_settled(added));
  open_gate();
  assert_ok(eddy_await(added, NULL));
  assert_int_equal(end_worker(holder, 0), 0);
  return 0;
}

static int checkpoints, unguarded_checkpoints;

/* The locks' places are part of SQLite's file format. */
static int watch_locks(int fd, int command, void *argument) {
  enum { WRITE_LOCK = 120, CHECKPOINT_LOCK = 121 };
  static bool writing;
  const struct flock *lock = argument;
  int result = fcntl(fd, command, argument);
  if (result < 0 || command != F_SETLK)
    return result;
  if (lock->l_start == WRITE_LOCK)
    writing = lock->l_type == F_WRLCK;
  if (lock->l_start == CHECKPOINT_LOCK && lock->l_len == 1 && lock->l_type == F_WRLCK) {
    checkpoints++;
    unguarded_checkpoints += !writing;
  }
  return result;
}

TASK_TEST(checkpoints_keep_writers_out_and_the_log_short) {
  static char item[EDDY_JOBS_ITEM_MAX];
  typeof(sqlite3_vfs_find) *find = dlsym(RTLD_DEFAULT, "sqlite3_vfs_find");
  sqlite3_vfs *files = find(NULL);
  assert_ok(files->xSetSystemCall(files, "fcntl", (sqlite3_syscall_ptr)watch_locks));
  eddy_jobs_queue *queue = new_queue();
  for (int i = 0; i < 10; i++)
    assert_int_equal(
        eddy_jobs_add(queue, &(eddy_jobs_spec){.item = item, .item_size = sizeof item}, 1, NULL),
        1);
  files->xSetSystemCall(files, "fcntl", NULL);
  assert_true(checkpoints >= 2);
  assert_int_equal(unguarded_checkpoints, 0);
  struct stat log;
  assert_ok(stat(text("%s-wal", location), &log));
  assert_in_range(log.st_size, 1, 6 << 20);
  assert_string_equal(sql(location, "PRAGMA integrity_check"), "ok");
  return 0;
}

static _Atomic int syncs;

int fdatasync(int fd) {
  syncs++;
  return (int)syscall(SYS_fdatasync, fd);
}

static int note_syncs(eddy_jobs_attempt *attempt, void *at_start) {
  *(int *)at_start = syncs;
  return 0;
}

/* Each write to the jobs follows one to a lease, on the same connection. */
TASK_TEST(jobs_are_synced_and_leases_are_not) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "first");
  drain(queue, 1);
  int before = syncs, at_start = 0;
  drain(queue, 1);
  assert_int_equal(syncs, before);
  add_words(queue, "second");
  assert_int_equal(syncs, before + 1);
  assert_ok(eddy_jobs_work(
      queue, &(eddy_jobs_worker_options){.task = note_syncs, .data = &at_start, .drain = true}));
  assert_int_equal(at_start, before + 2); /* the claim */
  assert_int_equal(syncs, before + 3);    /* the result */

  eddy_jobs_input *input;
  queue = new_queue();
  assert_ok(eddy_jobs_input_open(queue, NULL, &input));
  before = syncs;
  eddy_jobs_input_close(input);
  EVENTUALLY(!status_of(queue)->input_open);
  assert_int_equal(syncs, before + 1);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(other_files_are_refused_untouched),
      cmocka_unit_test(a_folder_that_cannot_be_written_is_named_as_the_cause),
      cmocka_unit_test(a_name_that_sqlite_treats_specially_is_refused),
      cmocka_unit_test(a_new_store_is_private),
      cmocka_unit_test(on_a_network_file_system_a_second_host_is_refused),
      cmocka_unit_test(a_newer_format_is_refused),
      cmocka_unit_test(many_processes_may_create_one_file_at_once),
      cmocka_unit_test(a_lock_is_waited_for_off_the_loop),
      cmocka_unit_test(checkpoints_keep_writers_out_and_the_log_short),
      cmocka_unit_test(jobs_are_synced_and_leases_are_not),
  };
  return run_on_stores(&(store_run){0, tests, COUNT(tests)}, 1);
}
