/* eddy_file_open_inside(), with openat2() and without. THREADED */
#include "scratch.h"
#include "sockets.h"

#include <eddy/lowlevel/open_inside.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Lends the file's text, or the name of the failure. */
static const char *fetch(const char *folder, const char *path, unsigned flags) {
  static char text[32];
  eddy_file *file;
  eddy_file_info info;
  int status = eddy_file_open_inside(folder, path, flags, &file, &info);
  if (status < 0)
    return eddy_code_name(status);
  assert_int_equal(eddy_file_read(file, text, sizeof text - 1, 0), info.size);
  text[info.size] = '\0';
  assert_ok(eddy_file_close(file));
  return text;
}

static void link_absolutely(const char *target, const char *link) {
  char path[PATH_MAX];
  assert_non_null(realpath(target, path));
  assert_ok(symlink(path, link));
}

static void make_site(void) {
  static const char *const FOLDERS[] = {"site", "site/sub", "site/.git", "site-old"};
  static const char *const LINKS[][2] = {
      {"current", "site"},           {"site/near", "sub/b"},    {"site/sub/up", "../a"},
      {"site/alias", "sub"},         {"site/self", "."},        {"site/parent", ".."},
      {"site/out", "../site-old/b"}, {"site/env", ".env"},      {"site/git", ".git"},
      {"site/loop", "loop"},         {"site/dangling", "none"}, {"site/twice", "out"},
  };
  for (size_t i = 0; i < COUNT(FOLDERS); i++)
    assert_ok(mkdir(FOLDERS[i], 0700));
  for (size_t i = 0; i < COUNT(LINKS); i++)
    assert_ok(symlink(LINKS[i][1], LINKS[i][0]));
  put_text("site/a", "a");
  put_text("site/sub/b", "b");
  put_text("site/.env", "hidden");
  put_text("site/.git/config", "hidden");
  put_text("site-old/b", "secret");
  link_absolutely("site/a", "site/absolute");
  link_absolutely("site-old/b", "site/absolute-out");
  assert_ok(mkfifo("site/fifo", 0600));
}

TASK_TEST(only_regular_files_inside_are_opened) {
  static const char *const CASES[][2] = {
      {"a", "a"},
      {"sub/b", "b"},
      {"near", "b"},
      {"sub/up", "a"},
      {"alias/up", "a"},
      {"self/self/a", "a"},
      {"absolute", "a"},
      {"", "EISDIR"},
      {"sub", "EISDIR"},
      {"sub/", "EISDIR"},
      {"alias", "EISDIR"},
      {"self", "EISDIR"},
      {"a/", "ENOTDIR"},
      {"near/", "ENOTDIR"},
      {"a/b", "ENOTDIR"},
      {"none", "ENOENT"},
      {"dangling", "ENOENT"},
      {"loop", "ELOOP"},
      {"fifo", "ENXIO"},
      {"/a", "EXDEV"},
      {"./a", "EXDEV"},
      {"sub/../a", "EXDEV"},
      {"../site-old/b", "EXDEV"},
      {"out", "EXDEV"},
      {"twice", "EXDEV"},
      {"absolute-out", "EXDEV"},
      {"parent/site/a", "EXDEV"},
      {".env", "EXDEV"},
      {"env", "EXDEV"},
      {".git/config", "EXDEV"},
      {"git/config", "EXDEV"},
  };
  static const char *const FOLDERS[] = {"site", "site/", "current", "site/.git/.."};
  make_site();
  for (size_t f = 0; f < COUNT(FOLDERS); f++)
    for (size_t i = 0; i < COUNT(CASES); i++) {
      const char *got = fetch(FOLDERS[f], CASES[i][0], 0);
      if (strcmp(got, CASES[i][1]) != 0)
        fail_msg("'%s' in '%s' gave %s", CASES[i][0], FOLDERS[f], got);
    }
  assert_string_equal(fetch("site", ".env", EDDY_INSIDE_DOT_FILES), "hidden");
  assert_string_equal(fetch("site", "git/config", EDDY_INSIDE_DOT_FILES), "hidden");
  assert_string_equal(fetch("site", "../site-old/b", EDDY_INSIDE_DOT_FILES), "EXDEV");
  assert_string_equal(fetch("site", "out", EDDY_INSIDE_DOT_FILES), "EXDEV");
  assert_string_equal(fetch("/dev", "null", 0), "ENXIO");
  assert_string_equal(fetch("", "dev/null", 0), "ENOENT");
  return 0;
}

TASK_TEST(long_paths_fail_cleanly) {
  static char path[2 * PATH_MAX];
  make_site();
  memset(path, 'x', sizeof path - 1);
  assert_string_equal(fetch("site", path, 0), "ENAMETOOLONG");
  memcpy(path, "self/", 5);
  assert_string_equal(fetch("site", path, 0), "ENAMETOOLONG");
  for (size_t i = 0; i + 5 < sizeof path; i += 5)
    memcpy(path + i, "self/", 5);
  assert_string_equal(fetch("site", path, 0), "ELOOP");
  return 0;
}

TASK_TEST(the_callback_form_copies_its_paths) {
  make_site();
  char path[] = "near";
  outcome opened = {0};
  assert_ok(eddy_file_open_inside_cb("site", path, 0, record, &opened));
  path[0] = '\0';
  assert_ok(await_outcome(&opened));
  char byte;
  assert_int_equal(eddy_file_read(opened.value.pointer, &byte, 1, 0), 1);
  assert_int_equal(byte, 'b');
  return eddy_file_close(opened.value.pointer);
}

static void *keep_swapping(void *stop) {
  enum { EXCHANGE = 2 }; /* RENAME_EXCHANGE */
  while (!atomic_load((atomic_bool *)stop)) {
    syscall(SYS_renameat2, AT_FDCWD, "site/sub", AT_FDCWD, "site/trap", EXCHANGE);
    if (UNDER_VALGRIND)
      sched_yield();
  }
  return NULL;
}

TASK_TEST(a_folder_that_turns_into_a_link_leads_nowhere) {
  make_site();
  assert_ok(symlink("../site-old", "site/trap"));
  atomic_bool stop = false;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, keep_swapping, &stop), 0);
  int served = 0, refused = 0, leaked = 0;
  for (int i = 0; i < (UNDER_VALGRIND ? 50 : 1000) || !served || !refused; i++) {
    const char *got = fetch("site", i % 2 ? "sub/b" : "alias/b", 0);
    served += strcmp(got, "b") == 0;
    refused += strcmp(got, "EXDEV") == 0;
    leaked += strcmp(got, "secret") == 0;
  }
  atomic_store(&stop, true);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_int_equal(leaked, 0);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(only_regular_files_inside_are_opened),
      SCRATCH_TEST(long_paths_fail_cleanly),
      SCRATCH_TEST(the_callback_form_copies_its_paths),
      SCRATCH_TEST(a_folder_that_turns_into_a_link_leads_nowhere),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  if (UNDER_QEMU || UNDER_VALGRIND)
    return failures;
  refuse_call(SYS_openat2, EPERM);
  return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
