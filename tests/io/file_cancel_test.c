/* Files, watchers, processes and signals, cancelled at seeded random moments. The fixture finds
 * leaked descriptors and children, and ASan finds leaked memory. THREADED */
#include "scratch.h"

#include <eddy/flow.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t seed = 20;
static int cancelled, completed;

/* Lets anything from no time to a few turns and pool trips pass. */
static void pause_at_random(void) {
  if (random_below(&seed, 2))
    burn(EDDY_US(random_below(&seed, 60)));
  if (random_below(&seed, 2))
    assert_ok(eddy_sleep(EDDY_US(random_below(&seed, 200))));
}

static int count_outcome(int error, eddy_value result, void *data) {
  if (error != -ECANCELED)
    assert_ok(error);
  error ? cancelled++ : completed++;
  eddy_value_drop(result);
  return 0;
}

TASK_TEST(ten_thousand_cancelled_opens_leak_nothing) {
  enum { BATCH = 20 };
  put_text("a", "");
  int before = count_descriptors();
  cancelled = completed = 0;
  for (int round = 0; round < 10000 / BATCH; round++) {
    eddy_id ids[BATCH];
    EDDY_SCOPE(scope);
    for (int i = 0; i < BATCH; i++) {
      /* O_CREAT sends it to the pool. */
      eddy_fs_request open = {EDDY_FS_OPEN, .path = "a", .flags = i % 4 ? O_CREAT : O_RDONLY};
      ids[i] = i % 3 ? eddy_file_open_cb("a", open.flags, 0, count_outcome, NULL)
                     : eddy_fs_run_cb(&open, count_outcome, NULL);
      assert_ok(ids[i]);
    }
    pause_at_random();
    for (int i = BATCH - 1; i >= 0; i--)
      eddy_cancel(ids[i]);
    assert_ok(eddy_scope_join(scope));
  }
  assert_int_equal(cancelled + completed, 10000);
  assert_true(cancelled > 0 && completed > 0);
  assert_int_equal(count_descriptors(), before);
  return 0;
}

static int ignore_outcome(int error, eddy_value result, void *data) {
  eddy_value_drop(result);
  completed++;
  return 0;
}

/* Requests on a few names collide, so that failures are among the outcomes too. */
static eddy_id start_any_request(eddy_fs_kind kind, eddy_file *file, int scratch_fd) {
  static const char *const paths[] = {"a", "b", "d", "d/a", "d/e/f"};
  static char bytes[] = "some bytes";
  static char buffers[64][16];
  static size_t next_buffer;
  eddy_fs_request request = {
      kind,
      .target_fd = scratch_fd,
      .flags = kind == EDDY_FS_COPY ? 0 : O_RDWR | O_CREAT,
      .path = paths[random_below(&seed, COUNT(paths))],
      .target = paths[random_below(&seed, COUNT(paths))],
      .buffers = &(struct iovec){kind == EDDY_FS_READ ? buffers[next_buffer++ % 64] : bytes, 10},
      .count = 1,
      .length = 100,
      .mode = kind == EDDY_FS_ACCESS ? R_OK : 0700,
      .uid = getuid(),
      .gid = getgid(),
  };
  if (kind == EDDY_FS_CLOSE) {
    request.fd = dup(scratch_fd);
  } else if ((kind >= EDDY_FS_READ && kind <= EDDY_FS_TRUNCATE) || kind == EDDY_FS_LIST_SOME) {
    request.path = NULL;
    return eddy_file_run_cb(file, &request, ignore_outcome, NULL);
  }
  return eddy_fs_run_cb(&request, ignore_outcome, NULL);
}

TASK_TEST(every_kind_of_request_calls_back_once) {
  int scratch_fd = open("sent", O_WRONLY | O_CREAT, 0600), started = 0;
  completed = 0;
  for (int round = 0; round < 150; round++) {
    eddy_file *file;
    assert_ok(eddy_file_open("open", O_RDWR | O_CREAT, 0600, &file));
    EDDY_SCOPE(scope);
    for (int i = 0; i < 16; i++, started++)
      assert_ok(start_any_request(random_below(&seed, EDDY_FS_KIND_COUNT), file, scratch_fd));
    assert_ok(eddy_file_close_cb(file, ignore_outcome, NULL));
    started++;
    pause_at_random();
    eddy_scope_cancel(scope);
    assert_ok(eddy_scope_join(scope));
    assert_int_equal(completed, started);
  }
  return close(scratch_fd);
}

TASK_TEST(a_cancelled_request_did_not_happen) {
  for (int round = 0; round < 500; round++) {
    eddy_promise *made = EDDY_PROMISE(eddy_fs_mkdir_cb, "d", 0777);
    pause_at_random();
    eddy_promise_cancel(made);
    int result = eddy_await(made, NULL);
    assert_int_equal(result, rmdir("d") == 0 ? 0 : -ECANCELED);
  }
  return 0;
}

TASK_TEST(a_cancelled_read_from_the_disk_takes_nothing) {
  enum { SIZE = 64 << 10 };
  char *bytes = make_pattern(SIZE), *got = malloc(SIZE);
  eddy_file *file;
  assert_ok(eddy_file_open("a", O_RDWR | O_CREAT, 0600, &file));
  assert_ok(eddy_file_write(file, bytes, SIZE, 0));
  assert_ok(eddy_file_sync(file));
  int fd = eddy_file_descriptor(file);
  posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
  for (int round = 0; round < 100; round++) {
    int64_t offset = round % 2 ? 0 : EDDY_FILE_CURSOR;
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    assert_ok(pread(fd, got, random_below(&seed, 2), 0));
    lseek(fd, 0, SEEK_SET);
    memset(got, 0, SIZE);
    eddy_promise *read = EDDY_PROMISE(eddy_file_read_cb, file, got, SIZE, offset);
    pause_at_random();
    eddy_promise_cancel(read);
    eddy_value count = eddy_number(0);
    if (eddy_await(read, &count) != -ECANCELED) {
      assert_int_equal(memcmp(got, bytes, (size_t)count.number), 0);
      assert_int_equal(count.number, SIZE);
    }
    assert_int_equal(lseek(fd, 0, SEEK_CUR), offset == 0 ? 0 : count.number);
  }
  free(bytes);
  free(got);
  return eddy_file_close(file);
}

static int walk_forever(void *data) {
  for (;;)
    EDDY_TRY(eddy_flow_count(eddy_fs_walk("d", NULL)));
}

static int watch_forever(void *data) {
  eddy_fs_watcher *watcher;
  EDDY_TRY(eddy_fs_watch(".", &watcher));
  for (eddy_change *change;; free(change)) {
    put_text("a", "changed");
    EDDY_TRY(eddy_fs_watcher_next(watcher, &change));
  }
}

static int raise_again(void *data) { return raise(SIGURG); }

static int listen_forever(void *data) {
  EDDY_TRY(eddy_watch_signal(SIGURG, raise_again, NULL));
  raise(SIGURG);
  for (;;)
    EDDY_TRY(eddy_signal_wait(SIGURG));
}

static int run_forever(void *data) {
  static const char input[200000];
  eddy_process_run_options options = {.input = input,
                                      .input_size = random_below(&seed, sizeof input)};
  for (eddy_process_output *output;; free(output))
    EDDY_TRY(eddy_process_run((const char *[]){"cat", NULL}, &options, &output));
}

static int start_forever(void *data) {
  eddy_stdio stdio[] = {{.kind = EDDY_STDIO_PIPE}, {.kind = EDDY_STDIO_SOCKET}};
  eddy_process_options options = {.stdio = stdio, .stdio_count = COUNT(stdio)};
  for (eddy_process *process;; eddy_process_close(process)) {
    EDDY_TRY(eddy_process_start((const char *[]){"true", NULL}, &options, &process));
    EDDY_TRY(eddy_process_wait(process));
  }
}

/* None of the above cleans up after a failure: that is left to the domain. */
static int do_everything(void *data) {
  eddy_fn *bodies[] = {walk_forever, watch_forever, listen_forever, run_forever, start_forever};
  for (size_t i = 0; i < COUNT(bodies); i++)
    if (random_below(&seed, 2))
      EDDY_TRY(eddy_task_start(NULL, bodies[i], NULL, NULL, NULL));
  return eddy_sleep(EDDY_FOREVER);
}

TASK_TEST(walks_watchers_signals_and_processes_leave_nothing) {
  assert_ok(eddy_fs_mkdir_all("d/e/f/g", 0777));
  assert_ok(eddy_fs_mkdir_all("d/h/i", 0777));
  for (int round = 0; round < 200; round++) {
    EDDY_SCOPE(scope, .timeout = EDDY_US(1 + random_below(&seed, 4000)));
    assert_int_equal(eddy_domain_run(do_everything, NULL), -ETIMEDOUT);
    assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  }
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(ten_thousand_cancelled_opens_leak_nothing),
      SCRATCH_TEST(every_kind_of_request_calls_back_once),
      SCRATCH_TEST(a_cancelled_request_did_not_happen),
      SCRATCH_TEST(a_cancelled_read_from_the_disk_takes_nothing),
      UNLESS(UNDER_QEMU, SCRATCH_TEST(walks_watchers_signals_and_processes_leave_nothing)),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
