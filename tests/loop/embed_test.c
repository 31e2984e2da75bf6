/* The descriptor and the waker. THREADED */
#include "support.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_MS = 60000, QUIET_MS = 20 };

static eddy_loop *loop;
static int descriptor;

/* On io_uring, a completion may interrupt the wait just before it makes the descriptor readable. */
static bool readable_within(int fd, int milliseconds) {
  int count;
  do
    count = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds);
  while (count < 0 && errno == EINTR);
  return count == 1;
}

#define assert_quiet() assert_false(readable_within(descriptor, QUIET_MS))

static int run(void) {
  int left = eddy_loop_run_for(loop, EDDY_FOREVER);
  assert_ok(left);
  return left;
}

/* Behaves as a host that runs the loop only when it is told to. */
static void serve(void) {
  do
    assert_true(readable_within(descriptor, PATIENCE_MS));
  while (run() != EDDY_WORK_NONE);
  /* Another thread may have been about to write as the run took its work. */
  if (readable_within(descriptor, QUIET_MS))
    run();
  assert_quiet();
}

static int open_with(const eddy_loop_options *options) {
  int status = eddy_loop_new(options, &loop);
  descriptor = status < 0 ? status : eddy_loop_descriptor(loop);
  return descriptor < 0;
}

static int open_loop(void **state) { return open_with(NULL); }
static int open_virtual(void **state) {
  return open_with(&(eddy_loop_options){.virtual_time = true});
}
static int close_loop(void **state) { return eddy_loop_free(loop); }

static int note_outcome(int error, eddy_value result, void *word) { return error ?: note(word); }

static int note_value(eddy_value *value, eddy_value *result, void *word) { return note(word); }

static void each_call_that_the_host_adds_wakes_it(void **state) {
  eddy_id (*const starts[])(eddy_fn *, void *) = {eddy_microtask, eddy_next_tick, eddy_immediate};
  for (size_t i = 0; i < COUNT(starts); i++) {
    assert_quiet();
    assert_ok(starts[i](note, "ran"));
    assert_true(readable_within(descriptor, 0));
    assert_int_equal(run(), EDDY_WORK_NONE);
    assert_notes("ran");
  }
  assert_ok(eddy_task_start(NULL, note, "task", NULL, NULL));
  serve();
  eddy_promise *promise = eddy_promise_new();
  eddy_promise_release(eddy_then(eddy_promise_retain(promise), note_value, "then"));
  assert_quiet();
  eddy_resolve(promise, eddy_number(0));
  eddy_promise_release(promise);
  serve();
  assert_notes("task then");
}

static void a_timer_wakes_the_host_once_and_not_early(void **state) {
  eddy_id far = eddy_timeout(EDDY_SECONDS(1000), note, "far");
  assert_int_equal(run(), EDDY_WORK_WAITING);
  eddy_time deadline = eddy_deadline(EDDY_MS(30));
  assert_ok(eddy_timeout_at(deadline, note, "near"));
  assert_true(readable_within(descriptor, PATIENCE_MS));
  assert_true(eddy_now() >= deadline);
  assert_int_equal(run(), EDDY_WORK_WAITING);
  assert_notes("near");
  assert_quiet();
  assert_ok(eddy_timer_restart(far, EDDY_MS(1)));
  serve();
  assert_notes("far");
}

static void a_cancelled_timer_does_not_wake_the_host(void **state) {
  assert_ok(eddy_cancel(eddy_timeout(EDDY_MS(300), note, "cancelled")));
  assert_false(readable_within(descriptor, 400));
}

static void a_read_that_the_host_adds_wakes_it_when_bytes_come(void **state) {
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
  assert_ok(eddy_wait_ready_cb(ends[0], EDDY_READABLE, note_outcome, "ready"));
  assert_quiet();
  assert_int_equal(write(ends[1], "x", 1), 1);
  serve();
  eddy_stream *stream;
  char byte;
  assert_int_equal(read(ends[0], &byte, 1), 1);
  assert_ok(eddy_stream_adopt(ends[0], &stream));
  assert_ok(eddy_read_cb(stream, &byte, 1, note_outcome, "read"));
  assert_quiet();
  assert_int_equal(write(ends[1], "y", 1), 1);
  serve();
  assert_notes("ready read");
  assert_int_equal(byte, 'y');
  close(ends[1]);
}

static int note_cancelled(int error, eddy_value result, void *data) {
  return note(error == -ECANCELED ? "cancelled" : "wrong");
}

static void a_cancelled_request_wakes_the_host(void **state) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  eddy_id id = eddy_wait_ready_cb(ends[0], EDDY_READABLE, note_cancelled, NULL);
  assert_int_equal(run(), EDDY_WORK_WAITING);
  assert_ok(eddy_cancel(id));
  serve();
  assert_notes("cancelled");
  close(ends[0]);
  close(ends[1]);
}

static void writes_that_the_host_gathers_are_sent(void **state) {
  int ends[2];
  eddy_stream *stream;
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  assert_ok(eddy_stream_adopt(ends[0], &stream));
  assert_ok(eddy_write_now(stream, "a", 1));
  assert_ok(eddy_write_now(stream, "b", 1));
  serve();
  char bytes[3] = "";
  assert_int_equal(recv(ends[1], bytes, 2, MSG_DONTWAIT), 2);
  assert_string_equal(bytes, "ab");
  close(ends[1]);
}

static int nap(void *data) { return usleep(2000); }

static void pool_results_wake_the_host(void **state) {
  for (int i = 0; i < 3; i++)
    assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, nap, NULL, note_outcome, "work"));
  serve();
  assert_notes("work work work");
}

enum { POSTS = 3000 };

static int count_post(void *count) {
  ++*(atomic_int *)count;
  return 0;
}

/* Each post waits for the last, so that it races with the end of a run, and none covers another. */
static void *post_in_step(void *port) {
  static atomic_int received;
  received = 0;
  for (int sent = 0; sent < POSTS && eddy_post(port, count_post, &received) == 0; sent++)
    while (received == sent)
      usleep(sent % 2);
  eddy_port_release(port);
  return NULL;
}

static pthread_t start_posting(void) {
  eddy_port *port;
  pthread_t thread;
  assert_ok(eddy_port_open(&port));
  assert_int_equal(pthread_create(&thread, NULL, post_in_step, port), 0);
  return thread;
}

static void no_post_is_missed(void **state) {
  pthread_t thread = start_posting();
  serve();
  pthread_join(thread, NULL);
}

static void a_run_that_is_cut_short_leaves_it_readable(void **state) {
  assert_ok(eddy_immediate(note, "1"));
  assert_ok(eddy_immediate(note, "2"));
  assert_int_equal(eddy_loop_run_for(loop, 0), EDDY_WORK_READY);
  assert_notes("1");
  serve();
  assert_notes("2");
}

static void unreferenced_work_runs_and_goes_quiet(void **state) {
  assert_ok(eddy_unref(eddy_timeout(EDDY_MS(1), note, "timer")));
  serve();
  assert_notes("timer");
}

static void an_ordinary_run_keeps_it_right(void **state) {
  assert_ok(eddy_immediate(note, "immediate"));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_quiet();
  assert_ok(eddy_timeout(EDDY_MS(1), note, "timer"));
  serve();
  assert_notes("immediate timer");
}

static void a_failure_between_runs_wakes_the_host(void **state) {
  eddy_raise(eddy_error_new(-EIO, NULL, "expected by the test"));
  assert_true(readable_within(descriptor, 0));
  assert_int_equal(eddy_loop_run_for(loop, EDDY_FOREVER), -EIO);
}

static void a_virtual_clock_wakes_the_host_when_it_is_advanced(void **state) {
  assert_ok(eddy_timeout(EDDY_MS(2), note, "timer"));
  assert_int_equal(run(), EDDY_WORK_WAITING);
  assert_ok(eddy_clock_advance(EDDY_MS(1)));
  assert_quiet();
  assert_ok(eddy_clock_advance(EDDY_MS(1)));
  serve();
  assert_notes("timer");
}

static sem_t wakes;

static void wake(void *data) { sem_post(&wakes); }

static bool woken_within(int milliseconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  eddy_time end = EDDY_SECONDS(now.tv_sec) + now.tv_nsec + EDDY_MS(milliseconds);
  struct timespec deadline = {end / EDDY_SECONDS(1), end % EDDY_SECONDS(1)};
  while (sem_timedwait(&wakes, &deadline) < 0)
    if (errno != EINTR)
      return false;
  return true;
}

static void set_waker(void) {
  sem_init(&wakes, 0, 0);
  assert_ok(eddy_loop_set_waker(loop, wake, NULL));
}

static void the_waker_is_called_once_between_runs(void **state) {
  set_waker();
  for (int round = 0; round < 3; round++) {
    assert_false(woken_within(QUIET_MS));
    assert_ok(eddy_immediate(note, "immediate"));
    assert_true(woken_within(PATIENCE_MS));
    assert_ok(eddy_timeout(0, note, "timer"));
    assert_false(woken_within(QUIET_MS));
    assert_int_equal(run(), EDDY_WORK_NONE);
    take_notes();
  }
  assert_ok(eddy_loop_set_waker(loop, NULL, NULL));
  assert_ok(eddy_immediate(note, "immediate"));
  assert_false(woken_within(QUIET_MS));
  serve();
  assert_notes("immediate");
}

static void the_waker_misses_no_kind_of_work(void **state) {
  set_waker();
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_ok(eddy_wait_ready_cb(ends[0], EDDY_READABLE, note_outcome, "ready"));
  assert_int_equal(run(), EDDY_WORK_WAITING);
  assert_int_equal(write(ends[1], "x", 1), 1);
  assert_true(woken_within(PATIENCE_MS));
  assert_int_equal(run(), EDDY_WORK_NONE);
  assert_ok(eddy_timeout(EDDY_MS(5), note, "timer"));
  pthread_t thread = start_posting();
  do
    assert_true(woken_within(PATIENCE_MS));
  while (run() != EDDY_WORK_NONE);
  pthread_join(thread, NULL);
  assert_notes("ready timer");
  close(ends[0]);
  close(ends[1]);
}

/* Ten seconds outlast the pool's idle threads. A sanitizer would learn nothing from the wait. */
static void an_idle_loop_never_wakes_its_host(void **state) {
  eddy_stream *first, *second;
  eddy_port *port;
  char byte;
  assert_ok(eddy_socket_pair(&first, &second));
  assert_ok(eddy_read_cb(first, &byte, 1, note_cancelled, NULL));
  assert_ok(eddy_port_open(&port));
  assert_ok(eddy_timeout(EDDY_SECONDS(1000), note, "far"));
  assert_ok(eddy_watch_check(nap, NULL));
  assert_ok(eddy_work_cb(EDDY_LANE_CPU, nap, NULL, note_outcome, "work"));
  do
    assert_true(readable_within(descriptor, PATIENCE_MS));
  while (run() == EDDY_WORK_WAITING && !*take_notes());
  if (readable_within(descriptor, QUIET_MS))
    run();
  set_waker();
  const char *sanitizers = getenv("EDDY_SANITIZE");
  assert_false(readable_within(descriptor, sanitizers && *sanitizers ? QUIET_MS : 10000));
  assert_false(woken_within(0));
  eddy_port_release(port);
  assert_ok(eddy_loop_free(loop));
  assert_notes("cancelled");
}

static void freeing_the_loop_ends_the_waker(void **state) {
  int descriptors = count_descriptors();
  assert_int_equal(open_loop(state), 0);
  set_waker();
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(count_descriptors(), descriptors);
}

#define LOOP_TEST(test) cmocka_unit_test_setup_teardown(test, open_loop, close_loop)

int main(void) {
  const struct CMUnitTest tests[] = {
      LOOP_TEST(each_call_that_the_host_adds_wakes_it),
      LOOP_TEST(a_timer_wakes_the_host_once_and_not_early),
      LOOP_TEST(a_cancelled_timer_does_not_wake_the_host),
      LOOP_TEST(a_read_that_the_host_adds_wakes_it_when_bytes_come),
      LOOP_TEST(a_cancelled_request_wakes_the_host),
      LOOP_TEST(writes_that_the_host_gathers_are_sent),
      LOOP_TEST(pool_results_wake_the_host),
      LOOP_TEST(no_post_is_missed),
      LOOP_TEST(a_run_that_is_cut_short_leaves_it_readable),
      LOOP_TEST(unreferenced_work_runs_and_goes_quiet),
      LOOP_TEST(an_ordinary_run_keeps_it_right),
      LOOP_TEST(a_failure_between_runs_wakes_the_host),
      cmocka_unit_test_setup_teardown(a_virtual_clock_wakes_the_host_when_it_is_advanced,
                                      open_virtual, close_loop),
      LOOP_TEST(the_waker_is_called_once_between_runs),
      LOOP_TEST(the_waker_misses_no_kind_of_work),
      cmocka_unit_test_setup(an_idle_loop_never_wakes_its_host, open_loop),
      cmocka_unit_test(freeing_the_loop_ends_the_waker),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
