/* Open files and whole files. THREADED */
#include "libc.h"
#include "scratch.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static eddy_file *open_file(const char *path, int flags) {
  eddy_file *file;
  assert_ok(eddy_file_open(path, flags, 0666, &file));
  return file;
}

static void assert_contents(const char *path, const void *bytes, size_t size) {
  eddy_contents *contents;
  assert_ok(eddy_read_file(path, &contents));
  assert_int_equal(contents->size, size);
  assert_int_equal(memcmp(contents->data, bytes, size), 0);
  assert_int_equal(contents->data[size], 0);
  free(contents);
}

TASK_TEST(reads_and_writes_at_offsets_and_at_the_cursor) {
  eddy_file *file = open_file("a", O_RDWR | O_CREAT);
  assert_int_equal(eddy_file_write(file, "hello ", 6, EDDY_FILE_CURSOR), 6);
  assert_int_equal(eddy_file_write(file, "J", 1, 0), 1);
  assert_int_equal(eddy_file_write(file, "world", 5, EDDY_FILE_CURSOR), 5);
  assert_ok(eddy_file_sync(file));
  assert_string_equal(get_text("a"), "Jello world");

  char text[32] = "";
  assert_int_equal(eddy_file_read(file, text, sizeof text, EDDY_FILE_CURSOR), 0);
  assert_int_equal(eddy_file_read(file, text, sizeof text, 6), 5);
  assert_string_equal(text, "world");
  assert_int_equal(eddy_file_read(file, text, 0, 0), 0);

  eddy_file_info info;
  assert_ok(eddy_file_truncate(file, (int64_t)5 << 30));
  assert_ok(eddy_file_stat(file, &info));
  assert_int_equal(info.size, (int64_t)5 << 30);
  assert_int_equal(info.mode, S_IFREG | 0644);
  assert_int_equal(eddy_file_read(file, text, sizeof text, ((int64_t)5 << 30) - 3), 3);
  assert_int_equal(eddy_read_file("a", &(eddy_contents *){NULL}), -EFBIG);
  return eddy_file_close(file);
}

TASK_TEST(descriptors_block_and_close_on_exec) {
  put_text("a", "x");
  int modes[] = {O_RDONLY, O_WRONLY | O_APPEND, O_RDWR | O_CREAT, O_RDONLY | O_NONBLOCK};
  for (size_t i = 0; i < COUNT(modes); i++) {
    eddy_file *file = open_file("a", modes[i]);
    int kept = O_ACCMODE | O_APPEND | O_NONBLOCK;
    assert_int_equal(fcntl(eddy_file_descriptor(file), F_GETFL) & kept, modes[i] & kept);
    assert_int_equal(fcntl(eddy_file_descriptor(file), F_GETFD), FD_CLOEXEC);
    assert_ok(eddy_file_close(file));
  }
  return 0;
}

TASK_TEST(failures_name_the_path) {
  eddy_file *file;
  for (int cached = 0; cached < 2; cached++) {
    assert_int_equal(eddy_file_open("absent", O_RDONLY, 0, &file), -ENOENT);
    eddy_error *error = eddy_error_take(-ENOENT);
    assert_string_equal(eddy_error_message(error),
                        "cannot open 'absent': No such file or directory");
    assert_non_null(strstr(eddy_error_site(error), "file_test.c"));
    eddy_error_release(error);
  }
  eddy_contents *contents;
  assert_int_equal(eddy_read_file(".", &contents), -EISDIR);
  assert_int_equal(eddy_write_file("/dev/full", "x", 1), -ENOSPC);
  assert_int_equal(eddy_fs_unlink(NULL), -EINVAL);
  assert_int_equal(eddy_fs_run(&(eddy_fs_request){.kind = EDDY_FS_KIND_COUNT}, NULL), -EINVAL);
  file = open_file("a", O_WRONLY | O_CREAT);
  assert_int_equal(eddy_file_read(file, &(char){0}, 1, EDDY_FILE_CURSOR), -EBADF);
  assert_int_equal(eddy_file_run(file, &(eddy_fs_request){.kind = EDDY_FS_CLOSE}, NULL), -EINVAL);
  return eddy_file_close(file);
}

TASK_TEST(whole_files_of_every_size) {
  size_t sizes[] = {0, 1, 4095, 4096, 16384, 256 << 10, (256 << 10) + 1, 20 << 20};
  char *bytes = make_pattern(20 << 20);
  for (size_t i = 0; i < COUNT(sizes); i++) {
    assert_ok(eddy_write_file("a", bytes, sizes[i]));
    assert_contents("a", bytes, sizes[i]);
  }
  free(bytes);
  const char *version = get_text("/proc/version");
  assert_contents("/proc/version", version, strlen(version));
  eddy_fs_request endless = {EDDY_FS_READ_FILE, .path = "/dev/zero", .length = 100000};
  assert_int_equal(eddy_fs_run(&endless, NULL), -EFBIG);
  return 0;
}

TASK_TEST(a_partly_cached_file_is_read_in_full) {
  enum { SIZE = 192 << 10, CACHED = 64 << 10 };
  char *bytes = make_pattern(SIZE), *got = malloc(SIZE);
  eddy_file *file = open_file("a", O_RDWR | O_CREAT);
  assert_int_equal(eddy_file_write(file, bytes, SIZE, 0), SIZE);
  assert_ok(eddy_file_sync(file));
  int fd = eddy_file_descriptor(file);
  posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
  for (int round = 0; round < 3; round++) {
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    assert_int_equal(pread(fd, got, CACHED, 0), CACHED);
    if (round == 2) {
      assert_contents("a", bytes, SIZE);
      break;
    }
    memset(got, 0, SIZE);
    assert_int_equal(eddy_file_read(file, got, SIZE, round ? 0 : EDDY_FILE_CURSOR), SIZE);
    assert_int_equal(memcmp(got, bytes, SIZE), 0);
  }
  free(bytes);
  free(got);
  return eddy_file_close(file);
}

TASK_TEST(cached_work_needs_no_thread) {
  put_text("a", "cached");
  int fd = open("a", O_RDONLY);
  bool supported =
      syscall(SYS_preadv2, fd, &(struct iovec){&(char){0}, 1}, 1L, 0L, 0L, RWF_NOWAIT) == 1;
  close(fd);
  if (!supported)
    return skip_later("this file system has no RWF_NOWAIT");
  int threads = count_threads();
  eddy_file *file = open_file("a", O_RDONLY);
  assert_int_equal(eddy_file_read(file, (char[16]){0}, 16, 0), 6);
  assert_ok(eddy_file_close(file));
  assert_contents("a", "cached", 6);
  assert_ok(eddy_fs_stat("a", &(eddy_file_info){0}));
  assert_true(count_threads() <= threads);
  return 0;
}

TASK_TEST(vectors_may_be_longer_than_the_kernel_takes) {
  enum { PIECES = 3 * IOV_MAX };
  char *bytes = make_pattern(2 * PIECES), *got = calloc(2, PIECES);
  struct iovec *pieces = calloc(PIECES, sizeof *pieces);
  eddy_file *file = open_file("a", O_RDWR | O_CREAT);
  for (int reading = 0; reading < 2; reading++) {
    size_t size = 0;
    for (size_t i = 0; i < PIECES; size += i++ % 3)
      pieces[i] = (struct iovec){(reading ? got : bytes) + size, i % 3};
    eddy_fs_request request = {reading ? EDDY_FS_READ : EDDY_FS_WRITE, .buffers = pieces,
                               .count = PIECES, .offset = 7};
    eddy_value count;
    assert_ok(eddy_file_run(file, &request, &count));
    assert_int_equal(count.number, PIECES);
  }
  assert_memory_equal(got, bytes, PIECES);
  free(bytes);
  free(got);
  free(pieces);
  return eddy_file_close(file);
}

static int note_outcome(int error, eddy_value result, void *word) {
  assert_ok(error);
  eddy_value_drop(result);
  return note(word);
}

TASK_TEST(closing_waits_for_writes_in_flight) {
  eddy_file *file = open_file("a", O_WRONLY | O_CREAT);
  for (int i = 0; i < 3; i++)
    assert_ok(eddy_file_write_cb(file, &"abc"[i], 1, i, note_outcome, "write"));
  assert_ok(eddy_file_close(file));
  assert_notes("write write write");
  assert_string_equal(get_text("a"), "abc");
  return 0;
}

TASK_TEST(a_cancelled_close_still_closes) {
  eddy_file *file = open_file("a", O_WRONLY | O_CREAT);
  int fd = eddy_file_descriptor(file), raw = open("a", O_WRONLY);
  EDDY_SCOPE(scope);
  eddy_scope_cancel(scope);
  assert_ok(eddy_file_close(file));
  assert_ok(eddy_fs_run(&(eddy_fs_request){EDDY_FS_CLOSE, .fd = raw}, NULL));
  assert_int_equal(fcntl(fd, F_GETFD), -1);
  assert_int_equal(fcntl(raw, F_GETFD), -1);
  return eddy_scope_join(scope);
}

static int open_and_fail(void *fd) {
  *(int *)fd = eddy_file_descriptor(open_file("a", O_WRONLY | O_CREAT));
  return -EDOM;
}

TASK_TEST(a_failed_domain_and_the_loop_close_their_files) {
  int fd;
  assert_int_equal(eddy_domain_run(open_and_fail, &fd), -EDOM);
  assert_int_equal(fcntl(fd, F_GETFD), -1);
  eddy_file *left_open;
  assert_int_equal(eddy_file_adopt(-1, &left_open), -EBADF);
  return eddy_file_adopt(open("a", O_RDONLY), &left_open);
}

TASK_TEST(callbacks_and_promises_copy_their_paths) {
  char path[] = "a";
  eddy_promise *written = EDDY_PROMISE(eddy_write_file_cb, path, "text", 4);
  path[0] = 'b';
  assert_ok(eddy_await(written, NULL));
  eddy_value contents;
  assert_ok(eddy_await(EDDY_PROMISE(eddy_read_file_cb, "a"), &contents));
  assert_string_equal(((eddy_contents *)contents.pointer)->data, "text");
  eddy_value_drop(contents);

  EDDY_SCOPE(scope);
  assert_ok(eddy_file_open_cb("a", O_RDONLY, 0, note_outcome, "opened"));
  note("started");
  assert_ok(eddy_scope_join(scope));
  assert_notes("started opened");
  return 0;
}

static int write_to_fifo(void *data) {
  EDDY_TRY(eddy_sleep(EDDY_MS(20)));
  return eddy_write_file("fifo", data, 200000);
}

static int open_fifo_for_writing(void *file) {
  return eddy_file_open("fifo", O_WRONLY, 0, (eddy_file **)file);
}

TASK_TEST(named_pipes_wait_for_their_other_end) {
  assert_int_equal(mkfifo("fifo", 0600), 0);
  char *bytes = make_pattern(200000);
  eddy_task *task;
  assert_ok(eddy_task_start(NULL, write_to_fifo, bytes, NULL, &task));
  assert_contents("fifo", bytes, 200000);
  assert_ok(eddy_task_join(task));

  eddy_file *writer;
  assert_ok(eddy_task_start(NULL, open_fifo_for_writing, (void *)&writer, NULL, &task));
  eddy_file *reader = open_file("fifo", O_RDONLY);
  assert_ok(eddy_task_join(task));
  assert_int_equal(eddy_file_write(writer, "ab", 2, EDDY_FILE_CURSOR), 2);
  assert_int_equal(eddy_file_read(reader, bytes, 100, EDDY_FILE_CURSOR), 2);
  assert_ok(eddy_file_close(reader));
  assert_int_equal(eddy_file_write(writer, "ab", 2, EDDY_FILE_CURSOR), -EPIPE);
  free(bytes);
  return eddy_file_close(writer);
}

TASK_TEST(waits_on_a_named_pipe_can_be_cancelled) {
  assert_int_equal(mkfifo("fifo", 0600), 0);
  eddy_file *file;
  for (int step = 0; step < 4; step++) {
    if (step == 3)
      file = open_file("fifo", O_RDWR);
    EDDY_SCOPE(scope, .timeout = EDDY_MS(15));
    ssize_t result = step < 2    ? eddy_file_open("fifo", step ? O_WRONLY : O_RDONLY, 0, &file)
                     : step == 2 ? eddy_read_file("fifo", &(eddy_contents *){NULL})
                                 : eddy_file_read(file, &(char){0}, 1, EDDY_FILE_CURSOR);
    assert_int_equal(result, -ETIMEDOUT);
    assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  }
  return eddy_file_close(file);
}

static void requests_run_without_a_loop(void **state) {
  eddy_value fd, value;
  eddy_fs_request open = {EDDY_FS_OPEN, .path = "a", .flags = O_RDWR | O_CREAT, .mode = 0600};
  assert_ok(eddy_fs_sync(&open, &fd));
  struct iovec pieces[] = {{"one ", 4}, {"two", 3}};
  eddy_fs_request request = {EDDY_FS_WRITE, (int)fd.number, .buffers = pieces, .count = 2};
  assert_ok(eddy_fs_sync(&request, &value));
  assert_int_equal(value.number, 7);

  int ends[2];
  assert_int_equal(pipe(ends), 0);
  request = (eddy_fs_request){EDDY_FS_SEND, (int)fd.number, ends[1], .offset = 4, .length = 100};
  assert_ok(eddy_fs_sync(&request, &value));
  assert_int_equal(value.number, 3);
  assert_ok(eddy_fs_sync(&(eddy_fs_request){EDDY_FS_CLOSE, .fd = ends[1]}, NULL));
  assert_ok(eddy_fs_sync(&(eddy_fs_request){EDDY_FS_READ_FILE, .fd = ends[0]}, &value));
  assert_string_equal(((eddy_contents *)value.pointer)->data, "two");
  eddy_value_drop(value);
  eddy_value_drop(fd);
  close(ends[0]);
  assert_int_equal(eddy_fs_sync(&(eddy_fs_request){EDDY_FS_STAT, .fd = AT_FDCWD}, NULL), -EBADF);
  assert_int_equal(eddy_fs_unlink("a"), -EPERM);
  eddy_error_release(eddy_error_swap(NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(reads_and_writes_at_offsets_and_at_the_cursor),
      SCRATCH_TEST(descriptors_block_and_close_on_exec),
      SCRATCH_TEST(failures_name_the_path),
      SCRATCH_TEST(whole_files_of_every_size),
      SCRATCH_TEST(a_partly_cached_file_is_read_in_full),
      UNLESS(UNDER_VALGRIND, SCRATCH_TEST(cached_work_needs_no_thread)),
      SCRATCH_TEST(vectors_may_be_longer_than_the_kernel_takes),
      SCRATCH_TEST(closing_waits_for_writes_in_flight),
      SCRATCH_TEST(a_cancelled_close_still_closes),
      SCRATCH_TEST(a_failed_domain_and_the_loop_close_their_files),
      SCRATCH_TEST(callbacks_and_promises_copy_their_paths),
      SCRATCH_TEST(named_pipes_wait_for_their_other_end),
      SCRATCH_TEST(waits_on_a_named_pipe_can_be_cancelled),
      SCRATCH_TEST(requests_run_without_a_loop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
