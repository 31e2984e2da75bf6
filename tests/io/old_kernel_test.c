/* Files and processes on a kernel without the newer system calls, and in a sandbox that refuses
 * them. */
#include "scratch.h"

#include <stdlib.h>
#include <sys/mman.h>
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
  const char *argv[] = {"sh", "-c", "find /proc/$$/fd -type l -printf '%f\\n'; true", NULL};
  assert_ok(eddy_process_run(argv, &options, &output));
  setrlimit(RLIMIT_NOFILE, &usual);
  assert_string_equal(output->out.data, "0\n1\n2\n77\n");
  free(output);
  return close(low) | close(high) | close(kept);
}

TASK_TEST(a_child_can_be_signalled) {
  eddy_process *child;
  assert_ok(eddy_process_start((const char *[]){"sleep", "100", NULL}, NULL, &child));
  assert_ok(eddy_process_signal(child, SIGTERM));
  assert_int_equal(eddy_process_wait(child), 128 + SIGTERM);
  eddy_process_close(child);
  return 0;
}

TASK_TEST(streams_work_on_pipes_and_files) {
  eddy_stream *file, *reader, *writer;
  char bytes[8] = "";
  put_text("a", "hello");
  assert_ok(eddy_stream_adopt(open("a", O_RDONLY), &file));
  assert_ok(eddy_pipe(&reader, &writer));
  assert_int_equal(eddy_copy(file, writer), 5);
  assert_int_equal(eddy_read(reader, bytes, sizeof bytes), 5);
  assert_string_equal(bytes, "hello");
  return eddy_close(file) | eddy_close(reader) | eddy_close(writer);
}

TASK_TEST(a_true_refusal_is_not_hidden) {
  int sealed = memfd_create("sealed", MFD_ALLOW_SEALING);
  assert_ok(fcntl(sealed, F_ADD_SEALS, F_SEAL_WRITE));
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", sealed);
  eddy_file *file;
  assert_ok(eddy_file_open(path, O_WRONLY, 0, &file));
  assert_int_equal(eddy_file_write(file, "x", 1, 0), -EPERM);
  return eddy_file_close(file) | close(sealed);
}

static int run_refusing(unsigned refusal) {
  static const unsigned CALLS[] = {SYS_openat2, SYS_close_range, SYS_copy_file_range,  SYS_statx,
                                   SYS_preadv2, SYS_pwritev2,    SYS_pidfd_send_signal};
  for (size_t i = 0; i < COUNT(CALLS); i++)
    refuse_call(CALLS[i], refusal);
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(files_work_from_the_pool_alone),
      SCRATCH_TEST(a_copy_goes_through_memory),
      SCRATCH_TEST(a_child_inherits_only_kept_descriptors_even_past_the_limit),
      SCRATCH_TEST(a_child_can_be_signalled),
      SCRATCH_TEST(streams_work_on_pipes_and_files),
      SCRATCH_TEST(a_true_refusal_is_not_hidden),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Of two filters, the later one's answer counts. Valgrind itself does not survive the second. */
int main(void) {
  if (UNDER_QEMU)
    return SKIPPED;
  int failures = run_refusing(ENOSYS);
  return UNDER_VALGRIND ? failures : failures + run_refusing(EPERM);
}
