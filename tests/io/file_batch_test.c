/* Concurrent file requests, which io_uring batches, end as a lone caller's do. THREADED */
#include "scratch.h"

#include <eddy/embed.h>
#include <eddy/stats.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { CALLERS = 16, MANY = 600 };

static int concurrently(int count, eddy_fn *body, void *data) {
  EDDY_SCOPE(scope);
  for (int i = 0; i < count; i++)
    EDDY_TRY(eddy_spawn(scope, body, data));
  return eddy_scope_join(scope);
}

static eddy_file *open_to_read(const char *path) {
  eddy_file *file;
  assert_ok(eddy_file_open(path, O_RDONLY, 0, &file));
  return file;
}

static int add_one(void *count) {
  ++*(int *)count;
  return 0;
}

/* The tick runs only if the task is suspended. */
#define COUNT_WAIT(waits, call)                                                                    \
  do {                                                                                             \
    eddy_id tick = eddy_next_tick(add_one, waits);                                                 \
    assert_ok(call);                                                                               \
    eddy_cancel(tick);                                                                             \
  } while (0)

static int count_waits(void *waits) {
  char text[4];
  eddy_file *file;
  COUNT_WAIT(waits, eddy_file_open("a", O_RDONLY, 0, &file));
  COUNT_WAIT(waits, eddy_file_read(file, text, sizeof text, 0));
  COUNT_WAIT(waits, eddy_file_close(file));
  return 0;
}

TASK_TEST(only_concurrent_callers_wait_for_the_poll) {
  put_text("a", "text");
  int first = 0, later = 0, together = 0;
  assert_ok(count_waits(&first)); /* not 0 where a kernel or file system needs the pool */
  for (int i = 0; i < 4; i++)
    assert_ok(count_waits(&later));
  assert_in_range(later, 0, 4 * first);
  assert_ok(concurrently(CALLERS, count_waits, &together));
  if (strcmp(eddy_loop_backend(eddy_loop_current()), "uring") == 0)
    assert_in_range(together, 3 * (CALLERS - 3), 3 * CALLERS);
  else
    assert_in_range(together, 0, CALLERS * first);
  return 0;
}

VIRTUAL_TEST(a_virtual_clock_stands_still_for_many_callers) {
  put_text("a", "text");
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(60));
  assert_ok(concurrently(CALLERS, count_waits, &(int){0}));
  assert_int_equal(eddy_now(), 0);
  return eddy_scope_join(scope);
}

static void a_host_sees_no_batches(void **state) {
  eddy_loop *loop;
  int first = 0, together = 0;
  put_text("a", "text");
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_spawn(NULL, count_waits, &first));
  assert_ok(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE));
  for (int by_turns = 0; by_turns < 2; by_turns++) {
    for (int i = 0; i < CALLERS; i++)
      assert_ok(eddy_spawn(NULL, count_waits, &together));
    while (eddy_loop_alive(loop))
      assert_ok(by_turns ? eddy_loop_run(loop, EDDY_RUN_NO_WAIT)
                         : eddy_loop_run_for(loop, EDDY_MS(5)));
  }
  assert_in_range(together, 0, 2 * CALLERS * first);
  assert_ok(eddy_loop_free(loop));
}

typedef struct {
  int now, most;
} open_count;

static int open_and_close(void *data) {
  open_count *files = data;
  files->now++;
  files->most = MAX(files->most, files->now);
  assert_ok(eddy_file_close(open_to_read("a")));
  files->now--;
  return 0;
}

TASK_TEST(a_large_group_keeps_few_files_open) {
  open_count files = {0};
  int waits = 0;
  put_text("a", "text");
  COUNT_WAIT(&waits, open_and_close(&files));
  assert_ok(concurrently(MANY, open_and_close, &files));
  assert_in_range(files.most, 1, waits ? MANY : 200); /* the pool sets no such bound */
  return 0;
}

static int read_own_file(void *next) {
  char name[16], text[32] = "";
  int size = snprintf(name, sizeof name, "file-%d", (*(int *)next)++);
  put_text(name, name);
  eddy_file *file = open_to_read(name);
  assert_int_equal(eddy_file_read(file, text, size, 0), size);
  assert_string_equal(text, name);
  assert_int_equal(eddy_file_read(file, text, sizeof text, 5), size - 5);
  assert_memory_equal(text, name + 5, size - 5);
  assert_int_equal(eddy_file_read(file, text, sizeof text, size), 0);
  assert_int_equal(eddy_file_read(file, text, 0, 0), 0);
  assert_int_equal(fcntl(eddy_file_descriptor(file), F_GETFL) & O_NONBLOCK, 0);
  assert_int_equal(fcntl(eddy_file_descriptor(file), F_GETFD), FD_CLOEXEC);
  return eddy_file_close(file);
}

TASK_TEST(each_caller_gets_its_own_file) { return concurrently(MANY, read_own_file, &(int){0}); }

static void assert_failure(int64_t result, int code, const char *message) {
  assert_int_equal(result, code);
  eddy_error *error = eddy_error_take(code);
  assert_non_null(strstr(eddy_error_message(error), message));
  assert_non_null(strstr(eddy_error_site(error), "file_batch_test.c"));
  eddy_error_release(error);
}

static int fail_in_each_way(void *data) {
  eddy_file *file;
  char byte;
  assert_failure(eddy_file_open("absent", O_RDONLY, 0, &file), -ENOENT, "cannot open 'absent'");
  assert_failure(eddy_file_open("a/b", O_RDONLY, 0, &file), -ENOTDIR, "cannot open 'a/b'");
  file = open_to_read(".");
  assert_failure(eddy_file_read(file, &byte, 1, 0), -EISDIR, "cannot read");
  assert_ok(eddy_file_close(file));

  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(write(ends[1], "x", 1), 1);
  assert_ok(eddy_file_adopt(ends[0], &file));
  assert_failure(eddy_file_read(file, &byte, 1, 0), -ESPIPE, "cannot read");
  close(ends[1]);
  return eddy_file_close(file);
}

TASK_TEST(failures_keep_their_message_and_site) {
  put_text("a", "");
  return concurrently(CALLERS, fail_in_each_way, NULL);
}

enum { PIECE = 16 << 10 };

typedef struct {
  eddy_file *file;
  char *pattern;
  int64_t next;
} pieces;

static int read_piece(void *data) {
  pieces *self = data;
  int64_t offset = self->next++ * PIECE;
  char *piece = malloc(PIECE);
  assert_int_equal(eddy_file_read(self->file, piece, PIECE, offset), PIECE);
  assert_memory_equal(piece, self->pattern + offset, PIECE);
  free(piece);
  return 0;
}

TASK_TEST(a_read_is_whole_where_only_part_is_cached) {
  pieces self = {.pattern = make_pattern((size_t)CALLERS * PIECE)};
  assert_ok(eddy_replace_file("a", self.pattern, (size_t)CALLERS * PIECE));
  self.file = open_to_read("a");
  int fd = eddy_file_descriptor(self.file);
  posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
  posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
  for (off_t i = 0; i < CALLERS; i += 2)
    assert_int_equal(pread(fd, &(char){0}, 1, i * PIECE), 1);
  assert_ok(concurrently(CALLERS, read_piece, &self));
  free(self.pattern);
  return eddy_file_close(self.file);
}

static int open_pipe(void *opened) {
  eddy_file *file;
  EDDY_TRY(eddy_file_open("pipe", O_RDONLY, 0, &file));
  ++*(int *)opened;
  assert_int_equal(eddy_file_read(file, &(char){0}, 1, 0), -ESPIPE);
  return eddy_file_close(file);
}

TASK_TEST(opening_a_named_pipe_waits_for_its_writer) {
  assert_int_equal(mkfifo("pipe", 0600), 0);
  for (int cancels = 0; cancels < 2; cancels++) {
    int opened = 0, writer = -1;
    EDDY_SCOPE(scope);
    for (int i = 0; i < CALLERS; i++)
      assert_ok(eddy_spawn(scope, open_pipe, &opened));
    assert_ok(eddy_sleep(EDDY_MS(20)));
    assert_int_equal(opened, 0);
    if (cancels)
      eddy_scope_cancel(scope);
    else
      assert_int_equal(write(writer = open("pipe", O_RDWR), "x", 1), 1);
    assert_ok(eddy_scope_join(scope));
    assert_int_equal(opened, cancels ? 0 : CALLERS);
    if (!cancels)
      close(writer);
  }
  return 0;
}

static int read_until_cancelled(void *data) {
  for (;;) {
    char text[8];
    eddy_file *file;
    EDDY_TRY(eddy_file_open("a", O_RDONLY, 0, &file));
    ssize_t count = eddy_file_read(file, text, sizeof text, 0);
    assert_ok(eddy_file_close(file));
    EDDY_TRY(count);
    assert_int_equal(count, 4);
  }
}

TASK_TEST(cancelling_at_any_step_leaks_nothing) {
  put_text("a", "text");
  for (int turns = 0; turns < 12; turns++) {
    EDDY_SCOPE(scope);
    for (int i = 0; i < CALLERS; i++)
      assert_ok(eddy_spawn(scope, read_until_cancelled, NULL));
    for (uint64_t last = eddy_stats().turns + turns; eddy_stats().turns < last;)
      assert_ok(eddy_sleep(0));
    eddy_scope_cancel(scope);
    assert_ok(eddy_scope_join(scope));
  }
  return 0;
}

static int count_file(int error, eddy_value file, void *opened) {
  *(int *)opened += error == 0;
  eddy_value_drop(file);
  return error;
}

TASK_TEST(a_callback_needs_its_path_only_for_the_start) {
  put_text("a", "");
  int opened = 0;
  EDDY_SCOPE(scope);
  for (int i = 0; i < CALLERS; i++) {
    char *path = strdup("a");
    assert_ok(eddy_file_open_cb(path, O_RDONLY, 0, count_file, &opened));
    explicit_bzero(path, 1);
    free(path);
  }
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(opened, CALLERS);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(only_concurrent_callers_wait_for_the_poll),
      SCRATCH_TEST(a_virtual_clock_stands_still_for_many_callers),
      SCRATCH_TEST(a_host_sees_no_batches),
      SCRATCH_TEST(a_large_group_keeps_few_files_open),
      SCRATCH_TEST(each_caller_gets_its_own_file),
      SCRATCH_TEST(failures_keep_their_message_and_site),
      SCRATCH_TEST(a_read_is_whole_where_only_part_is_cached),
      SCRATCH_TEST(opening_a_named_pipe_waits_for_its_writer),
      SCRATCH_TEST(cancelling_at_any_step_leaks_nothing),
      SCRATCH_TEST(a_callback_needs_its_path_only_for_the_start),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
