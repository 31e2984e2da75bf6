/* Names, directories, attributes, copies and walks. */
#include "scratch.h"
#include "sockets.h"

#include <eddy/flow.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

static struct stat status_of(const char *path) {
  struct stat status;
  assert_int_equal(lstat(path, &status), 0);
  return status;
}

static void assert_listing(const char *path, const char *expected) {
  eddy_entries *entries;
  assert_ok(eddy_fs_list(path, &entries));
  for (size_t i = 0; i < entries->count; i++)
    note((void *)entries->items[i].name);
  free(entries);
  assert_notes(expected);
}

TASK_TEST(attributes_agree_with_the_system) {
  put_text("a", "12345");
  assert_ok(eddy_fs_symlink("a", "link"));
  assert_ok(eddy_fs_link("a", "twin"));
  assert_ok(eddy_fs_chmod("link", 0640));
  assert_ok(eddy_fs_chown("a", (uid_t)-1, getgid()));
  assert_ok(eddy_fs_truncate("a", 3));
  assert_ok(eddy_fs_set_times("a", (struct timespec){10, 1}, (struct timespec){20, 2}));

  eddy_file_info info;
  struct stat status = status_of("a");
  assert_ok(eddy_fs_stat("link", &info));
  assert_int_equal(info.type, EDDY_FILE_REGULAR);
  assert_int_equal(info.mode, S_IFREG | 0640);
  assert_int_equal(info.size, 3);
  assert_int_equal(info.links, 2);
  assert_int_equal(info.inode, status.st_ino);
  assert_int_equal(info.device, status.st_dev);
  assert_int_equal(info.accessed.tv_sec, 10);
  assert_int_equal(info.modified.tv_nsec, 2);
  assert_int_equal(info.changed.tv_nsec, status.st_ctim.tv_nsec);
  assert_true(info.born.tv_sec == 0 || info.born.tv_sec > 20);

  eddy_fs_request touch = {EDDY_FS_SET_TIMES, .path = "link", .no_follow = true,
                           .modified = {5, 0}};
  assert_ok(eddy_fs_run(&touch, NULL));
  assert_ok(eddy_fs_lstat("link", &info));
  assert_int_equal(info.type, EDDY_FILE_SYMLINK);
  assert_int_equal(info.modified.tv_sec, 5);

  eddy_volume_info volume;
  struct statfs expected;
  assert_ok(eddy_fs_statfs(".", &volume));
  assert_int_equal(statfs(".", &expected), 0);
  assert_int_equal(volume.type, expected.f_type);
  assert_int_equal(volume.blocks, expected.f_blocks);
  assert_ok(eddy_fs_access("a", R_OK));
  assert_int_equal(eddy_fs_access("a", X_OK), -EACCES);
  assert_int_equal(eddy_fs_stat("a/b", &info), -ENOTDIR);
  return 0;
}

TASK_TEST(names_are_made_resolved_and_removed) {
  char *directory, *file, *text, expected[PATH_MAX];
  assert_ok(eddy_fs_temp_dir("d-", &directory));
  assert_ok(eddy_fs_temp_file("f-", &file));
  assert_int_equal(status_of(directory).st_mode, S_IFDIR | 0700);
  assert_int_equal(status_of(file).st_mode, S_IFREG | 0600);
  assert_ok(eddy_fs_rename(file, "é x\n"));
  assert_ok(eddy_fs_rmdir(directory));
  assert_ok(eddy_fs_symlink("é x\n", "link"));
  assert_ok(eddy_fs_readlink("link", &text));
  assert_string_equal(text, "é x\n");
  free(text);
  assert_ok(eddy_fs_realpath("./link", &text));
  assert_string_equal(text, realpath("é x\n", expected));
  assert_ok(eddy_fs_unlink("link"));
  assert_listing(".", "é x\n");
  free(text);
  free(file);
  free(directory);
  return 0;
}

TASK_TEST(mkdir_all_reports_the_first_that_it_made) {
  assert_ok(eddy_fs_mkdir("a", 0777));
  assert_int_equal(eddy_fs_mkdir("a", 0777), -EEXIST);
  assert_int_equal(eddy_fs_mkdir_all("a/bb//c/d/", 0750), strlen("a/bb"));
  assert_int_equal(status_of("a/bb/c/d").st_mode, S_IFDIR | 0750);
  assert_int_equal(eddy_fs_mkdir_all("a/bb", 0777), 0);
  assert_int_equal(eddy_fs_mkdir_all("a/e/", 0777), strlen("a/e"));
  put_text("a/file", "");
  assert_int_equal(eddy_fs_mkdir_all("a/file", 0777), -EEXIST);
  assert_int_equal(eddy_fs_mkdir_all("a/file/x/y", 0777), -ENOTDIR);
  assert_int_equal(eddy_fs_mkdir_all("", 0777), -ENOENT);
  return 0;
}

TASK_TEST(remove_all_never_follows_a_link) {
  assert_ok(eddy_fs_mkdir_all("tree/a/b", 0777));
  assert_ok(eddy_fs_mkdir("kept", 0777));
  put_text("kept/file", "");
  put_text("tree/a/b/file", "");
  assert_ok(eddy_fs_symlink("../../kept", "tree/a/link"));
  assert_ok(eddy_fs_symlink("kept", "link"));
  assert_int_equal(eddy_fs_remove_all("kept/."), -EINVAL);
  assert_int_equal(eddy_fs_remove_all("tree/a/../"), -EINVAL);
  assert_ok(eddy_fs_remove_all("tree"));
  assert_ok(eddy_fs_remove_all("tree"));
  assert_ok(eddy_fs_remove_all("link/"));
  assert_listing(".", "kept");
  assert_listing("kept", "file");
  return 0;
}

TASK_TEST(large_directories_are_listed_whole_or_in_batches) {
  enum { FILES = 3000 };
  put_text("0000", "");
  for (int i = 1; i < FILES; i++) {
    char name[16];
    snprintf(name, sizeof name, "%04d", i);
    assert_int_equal(link("0000", name), 0);
  }
  eddy_entries *entries;
  assert_ok(eddy_fs_list(".", &entries));
  assert_int_equal(entries->count, FILES);
  for (size_t i = 0; i < FILES; i++) {
    assert_int_equal(strtol(entries->items[i].name, NULL, 10), i);
    assert_int_equal(entries->items[i].type, EDDY_FILE_REGULAR);
  }
  free(entries);

  eddy_file *directory;
  assert_ok(eddy_file_open(".", O_RDONLY | O_DIRECTORY, 0, &directory));
  size_t total = 0, count;
  do {
    eddy_value batch;
    assert_ok(eddy_file_run(directory, &(eddy_fs_request){.kind = EDDY_FS_LIST_SOME}, &batch));
    total += count = ((eddy_entries *)batch.pointer)->count;
    assert_true(count < FILES);
    eddy_value_drop(batch);
  } while (count > 0);
  assert_int_equal(total, FILES);
  return eddy_file_close(directory);
}

TASK_TEST(copies_keep_contents_and_permissions) {
  put_text("a", "short");
  put_text("b", "much longer");
  assert_int_equal(chmod("a", 0777), 0);
  assert_int_equal(eddy_fs_copy("a", "b", EDDY_COPY_EXCLUSIVE), -EEXIST);
  assert_int_equal(eddy_fs_copy(".", "b", 0), -EISDIR);
  assert_int_equal(eddy_fs_copy("absent", "b", 0), -ENOENT);
  assert_string_equal(get_text("b"), "much longer");
  int cloned = eddy_fs_copy("a", "b", EDDY_COPY_CLONE_ONLY);
  assert_string_equal(get_text("b"), cloned == 0 ? "short" : "much longer");
  assert_ok(eddy_fs_copy("a", "b", 0));
  assert_ok(eddy_fs_copy("b", "./b", 0));
  assert_string_equal(get_text("b"), "short");
  assert_int_equal(status_of("b").st_mode, S_IFREG | 0777);
  assert_ok(eddy_fs_copy("/proc/version", "version", 0));
  assert_int_equal(status_of("version").st_size, strlen(get_text("/proc/version")));
  return 0;
}

TASK_TEST(replacing_keeps_links_and_permissions) {
  assert_ok(eddy_fs_mkdir("d", 0777));
  assert_ok(eddy_fs_symlink("real", "d/link"));
  assert_ok(eddy_replace_file("d/link", "one", 3));
  assert_int_equal(status_of("d/real").st_mode, S_IFREG | 0644);
  assert_int_equal(chmod("d/real", 0660), 0);
  int reader = open("d/real", O_RDONLY);
  assert_ok(eddy_replace_file("d/link", "second", 6));
  assert_int_equal(lseek(reader, 0, SEEK_END), 3);
  close(reader);
  assert_string_equal(get_text("d/real"), "second");
  assert_int_equal(status_of("d/real").st_mode, S_IFREG | 0660);
  assert_listing("d", "link real");
  assert_int_equal(eddy_replace_file("d", "x", 1), -EISDIR);
  assert_int_equal(mkfifo("fifo", 0600), 0);
  assert_int_equal(eddy_replace_file("fifo", "x", 1), -EINVAL);
  assert_ok(eddy_fs_symlink("loop", "loop"));
  assert_int_equal(eddy_replace_file("loop", "x", 1), -ELOOP);
  return 0;
}

TASK_TEST(a_write_that_fails_midway_leaves_no_half) {
  put_text("a", "old");
  put_text("empty", "");
  put_text("long", "more than eight bytes");
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, usual.rlim_max});
  int replaced = eddy_replace_file("a", "more than eight bytes", 21);
  int copied = eddy_fs_copy("long", "copy", 0);
  int copied_over = eddy_fs_copy("long", "a", 0), filled = eddy_fs_copy("long", "empty", 0);
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_int_equal(replaced, -EFBIG);
  assert_int_equal(copied, -EFBIG);
  assert_string_equal(get_text("a"), "old");
  assert_true(copied_over == -EFBIG && filled == -EFBIG);
  assert_string_equal(get_text("empty"), "");
  assert_listing(".", "a empty long");
  return 0;
}

static int note_entry(eddy_value *item, void *data) {
  eddy_walk_entry *entry = item->pointer;
  if (strcmp(entry->name, "a") == 0)
    assert_int_equal(rmdir("t/gone") == 0 || errno == ENOENT, true);
  assert_int_equal(entry->depth, strchr(entry->path + 2, '/') ? 2 : 1);
  return note(entry->path);
}

static bool all_but_z(const eddy_walk_entry *directory, void *data) {
  return strcmp(directory->name, "z") != 0;
}

TASK_TEST(walks_go_depth_first_in_order) {
  assert_ok(eddy_fs_mkdir_all("t/z/hidden", 0777));
  assert_ok(eddy_fs_mkdir_all("t/a/b", 0777));
  assert_ok(eddy_fs_mkdir("t/gone", 0777));
  assert_ok(eddy_fs_symlink("..", "t/a/up"));
  eddy_flow *walk = eddy_fs_walk("t/", &(eddy_walk_options){.enter = all_but_z});
  assert_ok(eddy_flow_collect(walk, note_entry, NULL));
  assert_notes("t/a t/a/b t/a/up t/gone t/z");
  assert_int_equal(eddy_flow_count(eddy_fs_walk("t", NULL)), 5);
  assert_int_equal(eddy_flow_count(eddy_flow_take(eddy_fs_walk("t", NULL), 2)), 2);
  assert_int_equal(eddy_flow_count(eddy_fs_walk("absent", NULL)), -ENOENT);
  return 0;
}

enum { WIDE = 400 }; /* more than one job's budget */

/* Each directory "t/u/N" holds only "N", and has a file "t/u/N.txt" after it. */
static int expect_wide_entry(eddy_value *item, void *data) {
  static const char *const forms[] = {"t/u/%03d", "t/u/%03d/%03d", "t/u/%03d.txt"};
  int index = (*(int *)data)++;
  char path[32] = "t/u";
  if (index >= 0)
    snprintf(path, sizeof path, forms[index % 3], index / 3, index / 3);
  assert_string_equal(((eddy_walk_entry *)item->pointer)->path, path);
  return 0;
}

TASK_TEST(a_walk_keeps_its_order_while_it_lists_ahead) {
  for (int i = 0; i < WIDE; i++) {
    char path[32];
    snprintf(path, sizeof path, "t/u/%03d/%03d", i, i);
    assert_ok(eddy_fs_mkdir_all(path, 0777));
    snprintf(path, sizeof path, "t/u/%03d.txt", i);
    put_text(path, "");
  }
  int seen = -1;
  assert_ok(eddy_flow_collect(eddy_fs_walk("t", NULL), expect_wide_entry, &seen));
  assert_int_equal(seen, 3 * WIDE);
  for (int count = 1; count < 3 * WIDE; count += 41)
    assert_int_equal(eddy_flow_count(eddy_flow_take(eddy_fs_walk("t", NULL), count)), count);
  return 0;
}

TASK_TEST(a_cancelled_copy_leaves_the_old_target) {
  put_text("target", "old");
  assert_ok(mkfifo("source", 0600));
  int feed = open("source", O_RDWR), unread = 4;
  assert_int_equal(write(feed, "part", 4), 4);
  outcome copied = {0};
  eddy_id id = eddy_fs_copy_cb("source", "target", 0, record, &copied);
  while (ioctl(feed, FIONREAD, &unread) == 0 && unread > 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy_cancel(id));
  assert_int_equal(await_outcome(&copied), -ECANCELED);
  assert_string_equal(get_text("target"), "old");
  assert_listing(".", "source target");
  return close(feed);
}

TASK_TEST(a_copy_reaches_every_name_of_its_target) {
  put_text("source", "new");
  put_text("target", "much older");
  assert_ok(symlink("target", "link"));
  assert_ok(eddy_fs_copy("source", "link", 0));
  assert_string_equal(get_text("target"), "new");
  assert_ok(link("target", "twin"));
  put_text("source", "x");
  assert_ok(eddy_fs_copy("source", "target", 0));
  assert_string_equal(get_text("twin"), "x");
  assert_listing(".", "link source target twin");
  return 0;
}

TASK_TEST(a_walk_skips_what_it_cannot_read_only_on_request) {
  assert_ok(eddy_fs_mkdir_all("t/locked/inner", 0777));
  put_text("t/open", "");
  assert_ok(chmod(".", 0755) | chmod("t/locked", 0));
  /* Root can read anything. */
  uid_t user = geteuid();
  assert_ok(seteuid(user ?: 65534));
  int64_t strict = eddy_flow_count(eddy_fs_walk("t", NULL));
  int64_t lax = eddy_flow_count(eddy_fs_walk("t", &(eddy_walk_options){.skip_unreadable = true}));
  assert_ok(seteuid(user));
  assert_int_equal(strict, -EACCES);
  assert_int_equal(lax, 2);
  return chmod("t/locked", 0700);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(attributes_agree_with_the_system),
      SCRATCH_TEST(names_are_made_resolved_and_removed),
      SCRATCH_TEST(mkdir_all_reports_the_first_that_it_made),
      SCRATCH_TEST(remove_all_never_follows_a_link),
      SCRATCH_TEST(large_directories_are_listed_whole_or_in_batches),
      SCRATCH_TEST(copies_keep_contents_and_permissions),
      SCRATCH_TEST(replacing_keeps_links_and_permissions),
      SCRATCH_TEST(a_write_that_fails_midway_leaves_no_half),
      SCRATCH_TEST(walks_go_depth_first_in_order),
      SCRATCH_TEST(a_walk_keeps_its_order_while_it_lists_ahead),
      SCRATCH_TEST(a_cancelled_copy_leaves_the_old_target),
      SCRATCH_TEST(a_copy_reaches_every_name_of_its_target),
      SCRATCH_TEST(a_walk_skips_what_it_cannot_read_only_on_request),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
