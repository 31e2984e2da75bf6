#include "scratch.h"

#include <stdlib.h>
#include <unistd.h>

static eddy_fs_watcher *watch(const char *path) {
  eddy_fs_watcher *watcher;
  assert_ok(eddy_fs_watch(path, &watcher));
  return watcher;
}

static void assert_change(eddy_fs_watcher *watcher, int events, const char *name) {
  eddy_change *change;
  assert_ok(eddy_fs_watcher_next(watcher, &change));
  assert_string_equal(change->name, name);
  assert_int_equal(change->events, events);
  free(change);
}

TASK_TEST(a_directory_reports_its_entries) {
  assert_int_equal(mkdir("d", 0777), 0);
  eddy_fs_watcher *watcher = watch("d/");
  put_text("d/a", "text");
  assert_int_equal(rename("d/a", "d/b"), 0);
  assert_change(watcher, EDDY_CHANGE_NAME, "a");
  assert_change(watcher, EDDY_CHANGE_CONTENT, "a");
  assert_change(watcher, EDDY_CHANGE_NAME, "a");
  assert_change(watcher, EDDY_CHANGE_NAME, "b");
  assert_ok(eddy_fs_remove_all_cb("d", NULL, NULL));
  assert_change(watcher, EDDY_CHANGE_NAME, "b");
  assert_change(watcher, EDDY_CHANGE_NAME, "d");
  eddy_fs_watcher_close(watcher);
  assert_int_equal(eddy_fs_watch("d", &watcher), -ENOENT);
  return 0;
}

TASK_TEST(watchers_of_one_file_are_independent) {
  put_text("a", "");
  eddy_fs_watcher *first = watch(".");
  assert_int_equal(mkdir("early", 0777), 0);
  eddy_fs_watcher *second = watch("."), *file = watch("./a");
  assert_int_equal(chmod("a", 0600), 0);
  assert_change(first, EDDY_CHANGE_NAME, "early");
  assert_change(first, EDDY_CHANGE_CONTENT, "a");
  eddy_fs_watcher_close(first);
  assert_int_equal(mkdir("late", 0777), 0);
  assert_change(second, EDDY_CHANGE_CONTENT, "a");
  assert_change(second, EDDY_CHANGE_NAME, "late");
  assert_change(file, EDDY_CHANGE_CONTENT, "a");
  return 0;
}

TASK_TEST(cancelling_loses_nothing_and_closing_ends_waits) {
  eddy_fs_watcher *watcher = watch(".");
  eddy_promise *next = EDDY_PROMISE(eddy_fs_watcher_next_cb, watcher);
  put_text("a", "");
  eddy_promise_cancel(next);
  assert_int_equal(eddy_await(next, NULL), -ECANCELED);
  assert_change(watcher, EDDY_CHANGE_NAME, "a");
  next = EDDY_PROMISE(eddy_fs_watcher_next_cb, watcher);
  eddy_fs_watcher_close(watcher);
  assert_int_equal(eddy_await(next, NULL), -ECANCELED);
  return 0;
}

TASK_TEST(a_flood_is_bounded_and_reported) {
  enum { CHANGES = 20000 };
  put_text("a", "");
  put_text("b", "");
  eddy_fs_watcher *watcher = watch(".");
  for (int i = 0; i < CHANGES; i++)
    assert_int_equal(utimensat(AT_FDCWD, i % 2 ? "a" : "b", NULL, 0), 0);
  watch("."); /* moves what the kernel holds to the first watcher */
  int count = 0;
  for (int events = 0; events != EDDY_CHANGE_LOST; count++) {
    eddy_change *change;
    assert_ok(eddy_fs_watcher_next(watcher, &change));
    events = change->events;
    free(change);
  }
  assert_true(count <= 16384 + 1);
  put_text("c", "");
  assert_change(watcher, EDDY_CHANGE_NAME, "c");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_directory_reports_its_entries),
      SCRATCH_TEST(watchers_of_one_file_are_independent),
      SCRATCH_TEST(cancelling_loses_nothing_and_closing_ends_waits),
      SCRATCH_TEST(a_flood_is_bounded_and_reported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
