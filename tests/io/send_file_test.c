/* eddy_send_file(), from the cache and from the pool. THREADED */
#include "scratch.h"
#include "sockets.h"

#include <eddy/lowlevel/send_file.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

static eddy_file *pattern_file(void) {
  eddy_file *file;
  assert_ok(eddy_write_file("pattern", pattern(), STALLING_SIZE));
  assert_ok(eddy_file_open("pattern", O_RDONLY, 0, &file));
  return file;
}

static void evict(eddy_file *file) {
  assert_ok(eddy_file_sync(file));
  assert_int_equal(posix_fadvise(eddy_file_descriptor(file), 0, 0, POSIX_FADV_DONTNEED), 0);
}

TASK_TEST(it_keeps_its_place_among_writes_and_outlasts_both_closes) {
  enum { EDGE = 1001, MIDDLE = STALLING_SIZE - 2 * EDGE };
  for (int round = 0; round < 4; round++) {
    stream_pair pair = round & 1 ? tcp_pair() : unix_pair();
    eddy_file *file = pattern_file();
    if (round & 2)
      evict(file);
    outcome sent = {0}, closed = {0};
    assert_ok(eddy_write(pair.client, pattern(), EDGE));
    assert_ok(eddy_send_file_cb(pair.client, file, EDGE, MIDDLE, record, &sent));
    assert_ok(eddy_write_cb(pair.client, pattern() + EDGE + MIDDLE, EDGE, NULL, NULL));
    assert_ok(eddy_file_close_cb(file, record, &closed));
    eddy_stream_release(pair.client);
    size_t count;
    assert_ok(read_pattern(pair.server, &count));
    assert_int_equal(count, STALLING_SIZE);
    assert_int_equal(await_outcome(&sent), MIDDLE);
    assert_ok(await_outcome(&closed));
    eddy_stream_reset(pair.server);
  }
  return 0;
}

TASK_TEST(the_count_is_short_at_the_end_of_the_file) {
  stream_pair pair = unix_pair();
  eddy_file *file;
  put_text("a", "hello");
  assert_ok(eddy_file_open("a", O_RDONLY, 0, &file));
  assert_int_equal(eddy_send_file(pair.client, file, 0, 2), 2);
  assert_int_equal(eddy_send_file(pair.client, file, 0, 0), 0);
  assert_int_equal(eddy_send_file(pair.client, file, 9, 2), 0);
  assert_int_equal(eddy_send_file(pair.client, file, 1, SIZE_MAX), 4);
  assert_int_equal(eddy_send_file(pair.client, file, -1, 2), -EINVAL);
  assert_reads(pair.server, "heello");
  assert_ok(eddy_shutdown(pair.client));
  assert_int_equal(eddy_send_file(pair.client, file, 0, 2), -EPIPE);
  return 0;
}

TASK_TEST(what_the_kernel_cannot_send_leaves_the_stream_whole) {
  eddy_file *file = pattern_file(), *fifo;
  assert_int_equal(eddy_send_file(pipe_pair().client, file, 0, 1), -ENOTSUP);
  int ends[2];
  eddy_stream *blocking;
  assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  assert_ok(eddy_stream_adopt(ends[0], &blocking));
  assert_int_equal(eddy_send_file(blocking, file, 0, 1), -ENOTSUP);
  stream_pair pair = unix_pair();
  assert_ok(mkfifo("fifo", 0600));
  assert_ok(eddy_file_open("fifo", O_RDWR, 0, &fifo));
  assert_int_equal(eddy_send_file(pair.client, fifo, 0, 1), -ENOTSUP);
  write_text(pair.client, "next");
  assert_reads(pair.server, "next");
  return close(ends[1]);
}

TASK_TEST(cancelling_after_a_part_breaks_the_stream) {
  stream_pair pair = tcp_pair();
  eddy_file *file = pattern_file();
  outcome first = {0}, second = {0};
  eddy_id begun = eddy_send_file_cb(pair.client, file, 0, STALLING_SIZE, record, &first);
  assert_ok(eddy_cancel(eddy_send_file_cb(pair.client, file, 0, 1, record, &second)));
  assert_int_equal(await_outcome(&second), -ECANCELED);
  assert_true(eddy_peek(pair.server, 1, NULL) > 0);
  assert_false(first.done);
  assert_ok(eddy_cancel(begun));
  assert_int_equal(await_outcome(&first), -ECANCELED);
  assert_int_equal(eddy_write(pair.client, "x", 1), -ECONNABORTED);
  return 0;
}

TASK_TEST(a_reset_ends_it) {
  for (int cold = 0; cold < 2; cold++) {
    stream_pair pair = tcp_pair();
    eddy_file *file = pattern_file();
    if (cold)
      evict(file);
    outcome sent = {0};
    assert_ok(eddy_send_file_cb(pair.client, file, 0, STALLING_SIZE, record, &sent));
    eddy_stream_reset(pair.client);
    assert_int_equal(await_outcome(&sent), -ECANCELED);
  }
  return 0;
}

TASK_TEST(a_peer_that_has_gone_raises_no_signal) {
  eddy_file *file = pattern_file();
  for (int cold = 0; cold < 2; cold++) {
    stream_pair pair = unix_pair();
    if (cold)
      evict(file);
    assert_ok(shutdown(eddy_stream_descriptor(pair.server), SHUT_RD));
    assert_int_equal(eddy_send_file(pair.client, file, 0, 1000), -EPIPE);
  }
  return 0;
}

static int occupy(void *released) {
  while (!atomic_load((atomic_bool *)released))
    usleep(1000);
  return 0;
}

/* A hole that has never been read is in no cache, on any file system. */
TASK_TEST_WITH(what_is_not_cached_is_left_to_the_pool, .blocking_threads = 1) {
  stream_pair pair = unix_pair();
  eddy_file *file;
  assert_ok(eddy_file_open("hole", O_RDWR | O_CREAT, 0600, &file));
  assert_ok(eddy_file_truncate(file, 100));
  static atomic_bool released;
  outcome sent = {0};
  assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, occupy, &released, NULL, NULL));
  assert_ok(eddy_cancel(eddy_send_file_cb(pair.client, file, 0, 100, record, &sent)));
  assert_int_equal(await_outcome(&sent), -ECANCELED);
  write_text(pair.client, "nothing came before");
  assert_reads(pair.server, "nothing came before");
  atomic_store(&released, true);
  assert_int_equal(eddy_send_file(pair.client, file, 0, 100), 100);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(it_keeps_its_place_among_writes_and_outlasts_both_closes),
      SCRATCH_TEST(the_count_is_short_at_the_end_of_the_file),
      SCRATCH_TEST(what_the_kernel_cannot_send_leaves_the_stream_whole),
      SCRATCH_TEST(cancelling_after_a_part_breaks_the_stream),
      SCRATCH_TEST(a_reset_ends_it),
      SCRATCH_TEST(a_peer_that_has_gone_raises_no_signal),
      SCRATCH_TEST(what_is_not_cached_is_left_to_the_pool),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
