/* Files and processes on a kernel without openat2(), close_range() and copy_file_range(). */
#include "scratch.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

TASK_TEST(files_work_from_the_pool_alone) {
  eddy_contents *contents;
  eddy_file *file;
  eddy_file_info info;
  char bytes[8] = "";
  put_text("a", "hello");
  assert_ok(eddy_read_file("a", &contents));
  assert_string_equal(contents->data, "hello");
  free(contents);
  assert_ok(eddy_fs_stat("a", &info));
  assert_int_equal(info.size, 5);
  assert_int_equal(eddy_fs_stat("absent", &info), -ENOENT);
  assert_ok(eddy_file_open("a", O_RDONLY, 0, &file));
  assert_int_equal(eddy_file_read(file, bytes, sizeof bytes, 1), 4);
  assert_string_equal(bytes, "ello");
  return eddy_file_close(file);
}

TASK_TEST(a_copy_goes_through_memory) {
  put_text("a", "hello");
  assert_ok(eddy_fs_copy("a", "b", 0));
  assert_string_equal(get_text("b"), "hello");
  return 0;
}

TASK_TEST(a_child_inherits_only_kept_descriptors_even_past_the_limit) {
  enum { LIMIT = 100 };
  int low = open("/dev/null", O_RDONLY), high = fcntl(low, F_DUPFD, 2 * LIMIT);
  struct rlimit usual;
  getrlimit(RLIMIT_NOFILE, &usual);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, usual.rlim_max});
  eddy_process_output *output;
  int kept = dup2(low, 77);
  eddy_process_run_options options = {.process = {.keep = &kept, .keep_count = 1}};
  const char *argv[] = {"sh", "-c", "ls /proc/$$/fd; true", NULL};
  assert_ok(eddy_process_run(argv, &options, &output));
  setrlimit(RLIMIT_NOFILE, &usual);
  assert_string_equal(output->out.data, "0\n1\n2\n77\n");
  free(output);
  return close(low) | close(high) | close(kept);
}

int main(void) {
  if (UNDER_QEMU)
    return SKIPPED;
  refuse_call(SYS_openat2, ENOSYS);
  refuse_call(SYS_close_range, ENOSYS);
  refuse_call(SYS_copy_file_range, ENOSYS);
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(files_work_from_the_pool_alone),
      SCRATCH_TEST(a_copy_goes_through_memory),
      SCRATCH_TEST(a_child_inherits_only_kept_descriptors_even_past_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
