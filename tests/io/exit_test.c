/* What exit() does with output that streams still hold. THREADED */
#include "sockets.h"

#include <eddy/lowlevel/host.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECE = 1000, STREAMS = 4 };

static int ends[STREAMS][2]; /* the child writes to the second of each */
static size_t size;

static eddy_stream *write_pattern(int fd) {
  eddy_stream *stream;
  assert_ok(eddy_stream_adopt(fd, &stream));
  for (size_t done = 0; done < size; done += PIECE)
    assert_ok(eddy_write_now(stream, pattern() + done, PIECE));
  return stream;
}

static pid_t start_child(eddy_fn *app) {
  pattern();
  assert_ok(fflush(NULL));
  pid_t child = fork();
  if (child == 0)
    exit(eddy_main_with(app, NULL, &(eddy_loop_options){.blocking_threads = 1}));
  return child;
}

static void assert_exits(pid_t child) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void assert_gives_pattern(int fd) {
  static char bytes[STALLING_SIZE];
  size_t total = 0;
  for (ssize_t count; (count = read(fd, bytes + total, sizeof bytes - total)) > 0;)
    total += count;
  assert_int_equal(total, size);
  assert_memory_equal(bytes, pattern(), size);
  close(fd);
}

static void assert_delivers(eddy_fn *app, size_t streams, size_t bytes) {
  size = bytes;
  for (size_t i = 0; i < streams; i++)
    assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]));
  pid_t child = start_child(app);
  for (size_t i = 0; i < streams; i++)
    close(ends[i][1]);
  for (size_t i = 0; i < streams; i++)
    assert_gives_pattern(ends[i][0]);
  assert_exits(child);
}

static int write_and_exit(void *data) {
  write_pattern(ends[0][1]);
  exit(0);
}

static void buffered_output_is_sent(void **state) {
  assert_delivers(write_and_exit, 1, PIECE);
  assert_delivers(write_and_exit, 1, 1000 * PIECE);
}

static int exit_with_sends_in_flight(void *data) {
  for (size_t i = 0; i < STREAMS; i++)
    write_pattern(ends[i][1]);
  eddy_flush_now();
  exit(0);
}

static void a_send_in_flight_is_made_once(void **state) {
  assert_delivers(exit_with_sends_in_flight, STREAMS, PIECE);
}

static int release_and_exit(void *data) {
  eddy_stream_release(write_pattern(ends[0][1]));
  exit(0);
}

static void a_close_in_the_background_is_finished(void **state) {
  assert_delivers(release_and_exit, 1, 1000 * PIECE);
}

static int fork_and_exit(void *data) {
  write_pattern(ends[0][1]);
  pid_t child = fork();
  if (child == 0)
    exit(0);
  waitpid(child, NULL, 0);
  exit(0);
}

static void a_forked_child_sends_nothing(void **state) { assert_delivers(fork_and_exit, 1, PIECE); }

static sem_t written;

static int write_and_stay(void *data) {
  write_pattern(ends[0][1]);
  sem_post(&written);
  return eddy_sleep(EDDY_SECONDS(1000));
}

static void *run_other_loop(void *data) {
  eddy_main(write_and_stay, NULL);
  return NULL;
}

static int exit_beside_another_loop(void *data) {
  pthread_t thread;
  assert_ok(sem_init(&written, 0, 0) | -pthread_create(&thread, NULL, run_other_loop, NULL));
  assert_ok(sem_wait(&written));
  exit(0);
}

static void another_threads_loop_sends_its_output(void **state) {
  assert_delivers(exit_beside_another_loop, 1, 1000 * PIECE);
}

static void a_pipe_needs_no_reader_yet(void **state) {
  size = 100 * PIECE;
  assert_ok(pipe(ends[0]));
  assert_exits(start_child(write_and_exit));
  close(ends[0][1]);
  assert_gives_pattern(ends[0][0]);
}

static void exit_now(int number) { exit(0); } // NOLINT(bugprone-signal-handler,cert-sig30-c)

/* The pipe raises SIGIO as the write that fills it returns. */
static int exit_as_a_write_returns(void *data) {
  assert_true(signal(SIGIO, exit_now) != SIG_ERR);
  assert_ok(fcntl(ends[0][0], F_SETOWN, getpid()) | fcntl(ends[0][0], F_SETFL, O_ASYNC));
  write_pattern(ends[0][1]);
  return eddy_sleep(EDDY_SECONDS(1000));
}

static void an_exit_from_a_signal_handler_repeats_nothing(void **state) {
  size = PIECE;
  assert_ok(pipe(ends[0]));
  assert_exits(start_child(exit_as_a_write_returns));
  close(ends[0][1]);
  assert_gives_pattern(ends[0][0]);
}

static int occupy(void *data) { return pause(); }

static int exit_with_a_busy_pool(void *data) {
  assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, occupy, NULL, NULL, NULL));
  return write_and_exit(NULL);
}

static void a_file_is_written_whatever_the_pool_does(void **state) {
  eddy_fn *const apps[] = {write_and_exit, exit_with_a_busy_pool};
  size = 1000 * PIECE;
  for (size_t i = 0; i < COUNT(apps); i++) {
    FILE *file = tmpfile();
    ends[0][1] = fileno(file);
    assert_exits(start_child(apps[i]));
    assert_ok(lseek(ends[0][1], 0, SEEK_SET));
    assert_gives_pattern(dup(ends[0][1]));
    assert_ok(fclose(file));
  }
}

TASK_TEST(a_peer_that_never_reads_is_reset) {
  stream_pair pair = tcp_pair();
  size_t count;
  assert_ok(eddy_write_now(pair.client, pattern(), STALLING_SIZE));
  eddy_stream_set_close_timeout(pair.client, EDDY_MS(50));
  eddy_flush_for_exit();
  assert_int_equal(eddy_close(pair.client), -ETIMEDOUT);
  assert_int_equal(read_pattern(pair.server, &count), -ECONNRESET);
  return eddy_close(pair.server);
}

/* To Valgrind, a child that exits in the middle of its work has leaked. */
int main(void) {
  const struct CMUnitTest tests[] = {
      UNLESS(UNDER_VALGRIND, cmocka_unit_test(buffered_output_is_sent)),
      UNLESS(UNDER_VALGRIND, cmocka_unit_test(a_send_in_flight_is_made_once)),
      UNLESS(UNDER_VALGRIND, cmocka_unit_test(a_close_in_the_background_is_finished)),
      UNLESS(UNDER_VALGRIND || SANITIZED, cmocka_unit_test(a_forked_child_sends_nothing)),
      UNLESS(UNDER_VALGRIND || UNDER_QEMU, cmocka_unit_test(another_threads_loop_sends_its_output)),
      UNLESS(UNDER_VALGRIND, cmocka_unit_test(a_pipe_needs_no_reader_yet)),
      UNLESS(UNDER_VALGRIND || UNDER_QEMU,
             cmocka_unit_test(a_file_is_written_whatever_the_pool_does)),
      UNLESS(UNDER_VALGRIND || UNDER_QEMU || SANITIZED,
             cmocka_unit_test(an_exit_from_a_signal_handler_repeats_nothing)),
      cmocka_unit_test(a_peer_that_never_reads_is_reset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
