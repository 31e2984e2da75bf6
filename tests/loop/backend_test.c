/* Raw requests, and the choice of a backend when the kernel refuses something. */
#include "support.h"

#include <dlfcn.h>
#include <eddy/lowlevel/op.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int store(int error, eddy_value value, void *result) {
  *(int64_t *)result = error ?: value.number;
  return 0;
}

static int64_t await_stored(const int64_t *result) {
  while (*result == 0)
    assert_ok(eddy_sleep(EDDY_US(100)));
  return *result;
}

TASK_TEST(waits_share_a_descriptor) {
  int fds[2];
  int64_t first = 0, second = 0, third = 0;
  assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
  assert_ok(eddy_wait_ready_cb(fds[0], EDDY_READABLE, store, &first));
  eddy_id cancelled = eddy_wait_ready_cb(fds[0], EDDY_READABLE, store, &second);
  assert_ok(eddy_wait_ready_cb(fds[0], EDDY_READABLE, store, &third));
  assert_int_equal(eddy_wait_ready(fds[0], EDDY_READABLE | EDDY_WRITABLE), EDDY_WRITABLE);
  assert_ok(eddy_cancel(cancelled));
  assert_int_equal(await_stored(&second), -ECANCELED);
  assert_int_equal(first, 0);
  assert_int_equal(write(fds[1], "x", 1), 1);
  assert_int_equal(await_stored(&first), EDDY_READABLE);
  assert_int_equal(await_stored(&third), EDDY_READABLE);
  assert_int_equal(eddy_wait_ready(fds[0], EDDY_READABLE), EDDY_READABLE);
  return close(fds[0]) | close(fds[1]);
}

TASK_TEST(a_half_closed_peer_does_not_make_a_full_socket_writable) {
  static char block[1 << 16];
  int fds[2];
  int64_t writable = 0;
  assert_ok(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
  while (write(fds[0], block, sizeof block) > 0)
    continue;
  assert_ok(shutdown(fds[1], SHUT_WR));
  assert_ok(eddy_wait_ready_cb(fds[0], EDDY_WRITABLE, store, &writable));
  assert_ok(eddy_sleep(EDDY_MS(20)));
  assert_int_equal(writable, 0);
  while (read(fds[1], block, sizeof block) > 0)
    continue;
  assert_int_equal(await_stored(&writable), EDDY_WRITABLE);
  return close(fds[0]) | close(fds[1]);
}

TASK_TEST(files_are_ready_and_bad_waits_fail) {
  int fd = open("/proc/self/exe", O_RDONLY);
  assert_int_equal(eddy_wait_ready(fd, EDDY_READABLE), EDDY_READABLE);
  assert_int_equal(eddy_wait_ready(fd, 0), -EINVAL);
  close(fd);
  assert_int_equal(eddy_wait_ready(fd, EDDY_READABLE), -EBADF);
  return 0;
}

TASK_TEST(a_late_cancel_misses_the_heir_of_its_slot_and_descriptor) {
  for (int round = 0; round < 100; round++) {
    int first[2], second[2];
    int64_t a = 0, b = 0;
    assert_ok(pipe(first));
    eddy_id id = eddy_wait_ready_cb(first[0], EDDY_READABLE, store, &a);
    assert_ok(eddy_sleep(0));
    assert_int_equal(write(first[1], "x", 1), 1);
    /* On odd rounds the kernel gets a cancellation for a request that it has finished. */
    if (round % 2)
      assert_ok(eddy_cancel(id));
    await_stored(&a);
    assert_ok(close(first[0]) | close(first[1]) | pipe(second));
    assert_int_equal(second[0], first[0]);
    assert_ok(eddy_wait_ready_cb(second[0], EDDY_READABLE, store, &b));
    assert_int_equal(eddy_cancel(id), -ENOENT);
    assert_ok(eddy_sleep(0));
    assert_int_equal(write(second[1], "x", 1), 1);
    assert_int_equal(await_stored(&b), EDDY_READABLE);
    assert_ok(close(second[0]) | close(second[1]));
  }
  return 0;
}

static int talk(void *data) {
  eddy_stream *first, *second;
  char byte;
  eddy_time start = eddy_now();
  EDDY_TRY(eddy_socket_pair(&first, &second));
  EDDY_TRY(eddy_write(first, "x", 1));
  assert_int_equal(eddy_read(second, &byte, 1), 1);
  EDDY_TRY(eddy_sleep(EDDY_US(1500)));
  assert_true(eddy_now() - start >= EDDY_US(1500));
  return 0;
}

static void assert_falls_back(const char *reason) {
  eddy_loop *loop;
  unsetenv("EDDY_BACKEND");
  assert_true(eddy_loop_new(&(eddy_loop_options){.backend = EDDY_BACKEND_URING}, &loop) < 0);
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_string_equal(eddy_loop_backend(loop), "epoll");
  reason = UNDER_VALGRIND ? "Valgrind" : HAVE_LIBURING ? reason : "without liburing";
  assert_non_null(strstr(eddy_loop_fallback_reason(loop), reason));
  assert_ok(eddy_loop_free(loop));
  run_task(NULL, talk, NULL);
}

/* Returns true in a new child, which must end with _exit(0), and false once it has. */
static bool in_child(void) {
  pid_t child = fork();
  int status = 0;
  if (child > 0)
    waitpid(child, &status, 0);
  assert_true(child >= 0 && status == 0);
  return child == 0;
}

/* Without epoll_pwait2(), a long wait is made of whole milliseconds and the rest. */
static void assert_one_turn_fires_a_long_timer(void) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_timeout(EDDY_US(100900), note, "fired"));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_ONCE), 0);
  assert_notes("fired");
  assert_ok(eddy_loop_free(loop));
}

static void a_refused_ring_falls_back_to_epoll(void **state) {
  const int codes[] = {EPERM, ENOSYS};
  for (size_t i = 0; i < COUNT(codes); i++) {
    if (!in_child())
      continue;
    refuse_call(SYS_io_uring_setup, codes[i]);
    refuse_call(SYS_epoll_pwait2, codes[i]);
    assert_falls_back(strerror(codes[i]));
    assert_one_turn_fires_a_long_timer();
    _exit(0);
  }
}

static bool hiding_receive;

/* Wraps liburing's, to pass for a kernel that lacks one operation. */
struct io_uring_probe *io_uring_get_probe_ring(void *ring) {
  __typeof__(io_uring_get_probe_ring) *real = dlsym(RTLD_NEXT, "io_uring_get_probe_ring");
  struct io_uring_probe *probe = real(ring);
  if (probe && hiding_receive)
    probe->ops[IORING_OP_RECV].flags = 0;
  return probe;
}

static void a_missing_operation_falls_back_to_epoll(void **state) {
  eddy_loop *loop;
  if (eddy_loop_new(&(eddy_loop_options){.backend = EDDY_BACKEND_URING}, &loop) < 0)
    skip();
  assert_ok(eddy_loop_free(loop));
  if (!in_child())
    return;
  hiding_receive = true;
  assert_falls_back("lacks the receive operation");
  _exit(0);
}

/* Returns 1 as soon as no process of the machine waits for a disk, or 0 if some always does. */
static int sees_no_iowait(void *tries) {
  for (int left = *(int *)tries; left > 0; left--) {
    usleep(10000);
    char *text = NULL;
    FILE *stat = fopen("/proc/stat", "r");
    bool none = getdelim(&text, &(size_t){0}, 0, stat) > 0 && strstr(text, "procs_blocked 0\n");
    free(text);
    (void)fclose(stat);
    if (none)
      return 1;
  }
  return 0;
}

static int rest_while_watched(void *calm) {
  *(int *)calm = eddy_work(EDDY_LANE_BLOCKING, sees_no_iowait, &(int){100});
  return 0;
}

/* The loop is at fault only if the machine is calm without it, again and again. */
static void a_resting_loop_does_not_count_as_iowait(void **state) {
  int calm = 0;
  for (int round = 0; round < 20 && calm != 1; round++) {
    if (!sees_no_iowait(&(int){10}))
      skip();
    run_task(NULL, rest_while_watched, &calm);
  }
  assert_int_equal(calm, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(waits_share_a_descriptor),
      cmocka_unit_test(a_half_closed_peer_does_not_make_a_full_socket_writable),
      cmocka_unit_test(files_are_ready_and_bad_waits_fail),
      cmocka_unit_test(a_late_cancel_misses_the_heir_of_its_slot_and_descriptor),
      UNLESS(UNDER_QEMU, cmocka_unit_test(a_refused_ring_falls_back_to_epoll)),
      cmocka_unit_test(a_missing_operation_falls_back_to_epoll),
      cmocka_unit_test(a_resting_loop_does_not_count_as_iowait),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
