/* Streams on blocking pipes, files and terminals, and on a transport of the user's. */
#include "sockets.h"

#include <eddy/lowlevel/transport.h>
#include <fcntl.h>
#include <pty.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_carries_pattern(stream_pair pair) {
  size_t count;
  assert_ok(eddy_write_cb(pair.client, pattern(), STALLING_SIZE, NULL, NULL));
  assert_ok(eddy_close_cb(pair.client, NULL, NULL));
  assert_ok(read_pattern(pair.server, &count));
  assert_int_equal(count, STALLING_SIZE);
}

static void assert_blocking_ends_work(int reader, int writer) {
  stream_pair pair;
  assert_ok(eddy_stream_open(reader, &pair.server));
  assert_ok(eddy_stream_adopt(writer, &pair.client));
  assert_carries_pattern(pair);
  assert_ok(eddy_close(pair.server));
  assert_int_equal(fcntl(reader, F_GETFL) & O_NONBLOCK, 0);
  close(reader);
}

TASK_TEST(blocking_pipes_block_nothing_and_stay_blocking) {
  int fds[2];
  assert_ok(pipe(fds));
  assert_blocking_ends_work(fds[0], fds[1]);

  /* A named pipe refuses RWF_NOWAIT. */
  char folder[] = "/tmp/eddy-fifo-XXXXXX", path[64];
  snprintf(path, sizeof path, "%s/fifo", mkdtemp(folder));
  assert_ok(mkfifo(path, 0600));
  int both = open(path, O_RDWR), reader = open(path, O_RDONLY), writer = open(path, O_WRONLY);
  assert_ok(close(both) | unlink(path) | rmdir(folder));
  assert_blocking_ends_work(reader, writer);
  return 0;
}

TASK_TEST(files_are_written_and_read_from_their_position) {
  FILE *file = tmpfile();
  int fd = fileno(file);
  eddy_stream *stream;
  size_t count;
  assert_int_equal(write(fd, "skip", 4), 4);
  assert_ok(eddy_stream_open(fd, &stream));
  assert_ok(eddy_write(stream, pattern(), 10));
  assert_ok(eddy_write(stream, pattern() + 10, 500000));
  assert_ok(eddy_close(stream));

  assert_ok(fsync(fd) | posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
  lseek(fd, 4, SEEK_SET);
  assert_ok(eddy_stream_open(fd, &stream));
  assert_ok(read_pattern(stream, &count));
  assert_int_equal(count, 500010);
  assert_false(eddy_stream_is_terminal(stream));
  assert_int_equal(eddy_terminal_set_raw(stream, true), -ENOTTY);
  return fclose(file);
}

TASK_TEST(a_full_device_fails_the_close) {
  eddy_stream *stream;
  assert_ok(eddy_stream_adopt(open("/dev/full", O_WRONLY), &stream));
  write_text(stream, "x");
  assert_int_equal(eddy_close(stream), -ENOSPC);
  return 0;
}

static int write_to_full_device(void *then) {
  eddy_stream *stream;
  assert_ok(eddy_stream_adopt(open("/dev/full", O_WRONLY), &stream));
  write_text(stream, "x");
  if (strcmp(then, "flush") == 0)
    assert_int_equal(eddy_flush(stream), -ENOSPC);
  if (strcmp(then, "release") == 0)
    eddy_stream_release(stream);
  if (strcmp(then, "exit") == 0)
    assert_complains(eddy_flush_for_exit(), "is lost");
  return 0;
}

static void output_that_a_full_device_refused_is_told_once(void **state) {
  int status;
  assert_complains(status = eddy_main(write_to_full_device, "leave open"), "is lost");
  assert_int_equal(status, 1);
  assert_complains(status = eddy_main(write_to_full_device, "release"), "is lost");
  assert_int_equal(status, 1);
  assert_int_equal(eddy_main(write_to_full_device, "flush"), 0);
  assert_int_equal(eddy_main(write_to_full_device, "exit"), 0);
}

TASK_TEST(refuses_what_is_no_stream) {
  eddy_stream *stream;
  int folder = open("/", O_RDONLY), datagrams = socket(AF_UNIX, SOCK_DGRAM, 0);
  assert_int_equal(eddy_stream_adopt(-1, &stream), -EBADF);
  assert_int_equal(eddy_stream_adopt(folder, &stream), -EISDIR);
  assert_int_equal(eddy_stream_open(datagrams, &stream), -EPROTOTYPE);
  return close(folder) | close(datagrams);
}

TASK_TEST(a_terminal_has_a_size_and_a_raw_mode_that_closing_undoes) {
  int master, slave;
  eddy_stream *keyboard, *terminal;
  unsigned columns, rows;
  struct termios settings;
  assert_ok(openpty(&master, &slave, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80}));
  assert_ok(eddy_stream_adopt(master, &keyboard));
  assert_ok(eddy_stream_open(slave, &terminal));
  assert_true(eddy_stream_is_terminal(terminal));
  assert_ok(eddy_terminal_size(terminal, &columns, &rows));
  assert_true(columns == 80 && rows == 24);
  assert_ok(eddy_terminal_set_raw(terminal, true));
  write_text(keyboard, "k");
  assert_reads(terminal, "k");
  write_text(terminal, "out\n");
  assert_reads(keyboard, "out\r\n");
  assert_ok(eddy_close(terminal));
  assert_ok(tcgetattr(slave, &settings));
  assert_true(settings.c_lflag & ICANON);
  return close(slave);
}

/* A layer that inverts every byte. */

static void invert(char *to, const char *from, ssize_t size) {
  for (ssize_t i = 0; i < size; i++)
    to[i] = (char)~from[i];
}

static ssize_t layer_read(void *lower, void *buffer, size_t size) {
  ssize_t count = eddy_try_read(lower, buffer, size);
  invert(buffer, buffer, count);
  return count;
}

static ssize_t layer_write(void *lower, const void *bytes, size_t size) {
  static char inverted[EDDY_TRANSPORT_BATCH];
  assert_true(eddy_stream_unsent(lower) < EDDY_STREAM_BUFFER);
  invert(inverted, bytes, (ssize_t)size);
  return eddy_write_now(lower, inverted, size) ?: (ssize_t)size;
}

static int layer_shutdown(void *lower) { return note("shutdown"); }
static void layer_close(void *lower) { note("close"); }

static const eddy_transport layer = {"inverted", layer_read,     layer_write,
                                     NULL,       layer_shutdown, layer_close};

static eddy_stream *inverted(eddy_stream *lower) {
  eddy_stream *stream;
  assert_ok(eddy_stream_new(&layer, lower, lower, &stream));
  assert_ptr_equal(eddy_stream_state(stream, &layer), lower);
  return stream;
}

TASK_TEST(a_layer_carries_bytes_with_back_pressure) {
  stream_pair pair = tcp_pair();
  pair = (stream_pair){inverted(pair.client), inverted(pair.server)};
  assert_carries_pattern(pair);
  eddy_stream_reset(pair.server);
  assert_notes("shutdown close close");
  return 0;
}

TASK_TEST(a_layer_shuts_down_and_fails_with_the_lower_stream) {
  stream_pair pair = tcp_pair();
  eddy_stream *upper = inverted(pair.client);
  eddy_address address;
  char byte;
  assert_ok(eddy_stream_peer_address(upper, &address));
  assert_int_equal(eddy_stream_hand_over(upper), -ENOTSUP);
  write_text(upper, "\x9e");
  assert_reads(pair.server, "a");
  assert_ok(eddy_shutdown(upper));
  assert_int_equal(eddy_read(pair.server, &byte, 1), 0);
  write_text(pair.server, "\x9d");
  assert_reads(upper, "b");
  eddy_stream_reset(pair.server);
  assert_int_equal(eddy_read(upper, &byte, 1), -ECONNRESET);
  assert_ok(eddy_close(upper));
  assert_notes("shutdown close");
  return 0;
}

/* A write that blocked would keep the reader, on the same loop, from making room. */
TASK_TEST(a_full_terminal_does_not_block_the_loop) {
  int master, slave;
  struct termios raw = {0};
  cfmakeraw(&raw);
  assert_ok(openpty(&master, &slave, NULL, &raw, NULL));
  stream_pair pair;
  assert_ok(eddy_stream_adopt(master, &pair.server));
  assert_ok(eddy_stream_open(slave, &pair.client));
  enum { SIZE = 300000 };
  const char *bytes;
  assert_ok(eddy_write_cb(pair.client, pattern(), SIZE, NULL, NULL));
  assert_int_equal(eddy_peek(pair.server, SIZE, &bytes), SIZE);
  assert_memory_equal(bytes, pattern(), SIZE);
  /* A master cannot be opened anew. */
  assert_ok(eddy_write_cb(pair.server, pattern(), SIZE, NULL, NULL));
  assert_int_equal(eddy_peek(pair.client, SIZE, &bytes), SIZE);
  assert_memory_equal(bytes, pattern(), SIZE);
  assert_int_equal((fcntl(slave, F_GETFL) | fcntl(master, F_GETFL)) & O_NONBLOCK, 0);
  return close(slave);
}

/* On the loop's thread, a write past the limit would raise SIGXFSZ. The pool blocks signals. */
TASK_TEST(a_file_is_written_on_the_pool_and_its_failure_is_told) {
  FILE *file = tmpfile();
  eddy_stream *stream;
  struct rlimit usual;
  assert_ok(eddy_stream_open(fileno(file), &stream));
  getrlimit(RLIMIT_FSIZE, &usual);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, usual.rlim_max});
  int written = eddy_write(stream, pattern(), 40000), closed = eddy_close(stream);
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_ok(written);
  assert_int_equal(closed, -EFBIG);
  return fclose(file);
}

static void a_file_left_open_gets_all_its_output(void **state) {
  FILE *file = tmpfile();
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  eddy_stream *stream;
  assert_ok(eddy_stream_open(fileno(file), &stream));
  assert_ok(eddy_write_now(stream, pattern(), STALLING_SIZE));
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(lseek(fileno(file), 0, SEEK_END), STALLING_SIZE);
  assert_ok(fclose(file));
}

/* epoll remembers a number together with its open file, for as long as that lasts. */
TASK_TEST(a_pipe_can_be_opened_again_under_a_number_that_was_reused) {
  int fds[2], other[2];
  assert_ok(pipe(fds) | pipe(other));
  for (int round = 0; round < 2; round++) {
    eddy_stream *stream;
    outcome got = {0}, cancelled = {0};
    char byte;
    assert_ok(eddy_stream_open(fds[0], &stream));
    assert_ok(eddy_read_cb(stream, &byte, 1, record, &got));
    assert_int_equal(write(fds[1], "x", 1), 1);
    assert_int_equal(await_outcome(&got), 1);
    assert_ok(eddy_close(stream));

    assert_ok(eddy_stream_open(other[0], &stream));
    assert_ok(eddy_read_cb(stream, &byte, 1, record, &cancelled));
    assert_ok(eddy_close(stream));
    assert_int_equal(await_outcome(&cancelled), -ECANCELED);
  }
  return close(fds[0]) | close(fds[1]) | close(other[0]) | close(other[1]);
}

TASK_TEST(a_cancelled_close_loses_none_of_a_files_output) {
  FILE *file = tmpfile();
  eddy_stream *stream;
  assert_ok(eddy_stream_open(fileno(file), &stream));
  EDDY_SCOPE(scope);
  assert_ok(eddy_write(stream, pattern(), 40000));
  assert_ok(eddy_write(stream, pattern(), 10));
  eddy_scope_cancel(scope);
  assert_ok(eddy_close(stream));
  assert_int_equal(lseek(fileno(file), 0, SEEK_END), 40010);
  return fclose(file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocking_pipes_block_nothing_and_stay_blocking),
      cmocka_unit_test(files_are_written_and_read_from_their_position),
      cmocka_unit_test(a_full_device_fails_the_close),
      cmocka_unit_test(output_that_a_full_device_refused_is_told_once),
      cmocka_unit_test(refuses_what_is_no_stream),
      cmocka_unit_test(a_terminal_has_a_size_and_a_raw_mode_that_closing_undoes),
      cmocka_unit_test(a_layer_carries_bytes_with_back_pressure),
      cmocka_unit_test(a_layer_shuts_down_and_fails_with_the_lower_stream),
      cmocka_unit_test(a_full_terminal_does_not_block_the_loop),
      cmocka_unit_test(a_file_is_written_on_the_pool_and_its_failure_is_told),
      cmocka_unit_test(a_file_left_open_gets_all_its_output),
      cmocka_unit_test(a_pipe_can_be_opened_again_under_a_number_that_was_reused),
      cmocka_unit_test(a_cancelled_close_loses_none_of_a_files_output),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
