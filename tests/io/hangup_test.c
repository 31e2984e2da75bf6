/* Where the input of named pipes and terminals ends. THREADED */
#include "scratch.h"
#include "sockets.h"

#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_late(void *text) {
  assert_ok(eddy_sleep(EDDY_MS(30)));
  put_text("fifo", text);
  return 0;
}

static void assert_waits_for_writer(eddy_stream *stream, const char *text) {
  char byte;
  assert_ok(eddy_spawn(NULL, write_late, (void *)text));
  if (*text)
    assert_reads(stream, text);
  assert_int_equal(eddy_read(stream, &byte, 1), 0);
  assert_ok(eddy_close(stream));
}

TASK_TEST(a_stream_on_a_named_pipe_waits_for_its_first_writer) {
  eddy_stream *stream;
  assert_ok(mkfifo("fifo", 0600));
  assert_ok(eddy_stream_adopt(open("fifo", O_RDONLY | O_NONBLOCK), &stream));
  assert_waits_for_writer(stream, "late");

  int fd = open("fifo", O_RDONLY | O_NONBLOCK);
  assert_ok(fcntl(fd, F_SETFL, 0));
  assert_ok(eddy_stream_open(fd, &stream));
  assert_waits_for_writer(stream, "");
  return close(fd);
}

TASK_TEST(an_open_named_pipe_has_not_ended_before_its_first_writer) {
  eddy_file *file;
  char text[8];
  assert_ok(mkfifo("fifo", 0600));
  assert_ok(eddy_file_open("fifo", O_RDONLY | O_NONBLOCK, 0, &file));
  assert_int_equal(eddy_file_read(file, text, sizeof text, EDDY_FILE_CURSOR), -EAGAIN);

  assert_ok(fcntl(eddy_file_descriptor(file), F_SETFL, 0));
  assert_ok(eddy_spawn(NULL, write_late, "late"));
  assert_int_equal(eddy_file_read(file, text, sizeof text, EDDY_FILE_CURSOR), 4);
  assert_int_equal(eddy_file_read(file, text, sizeof text, EDDY_FILE_CURSOR), 0);
  return eddy_file_close(file);
}

static void *write_from_thread(void *text) {
  usleep(30000);
  put_text("fifo", text);
  return NULL;
}

TASK_TEST(a_blocking_read_of_a_whole_named_pipe_waits_for_its_first_writer) {
  pthread_t writer;
  eddy_value whole;
  assert_ok(mkfifo("fifo", 0600));
  eddy_fs_request request = {EDDY_FS_READ_FILE, .fd = open("fifo", O_RDONLY | O_NONBLOCK)};
  assert_ok(-pthread_create(&writer, NULL, write_from_thread, "late"));
  assert_ok(eddy_fs_sync(&request, &whole));
  assert_ok(-pthread_join(writer, NULL));
  assert_string_equal(((eddy_contents *)whole.pointer)->data, "late");
  eddy_value_drop(whole);
  return close(request.fd);
}

static int abandoned_terminal(void) {
  int master, slave;
  assert_ok(openpty(&master, &slave, NULL, NULL, NULL));
  assert_int_equal(write(slave, "last", 4), 4);
  assert_ok(close(slave));
  return master;
}

TASK_TEST(a_terminal_ends_after_its_last_bytes) {
  char line[16];
  eddy_stream *stream;
  assert_ok(eddy_stream_adopt(abandoned_terminal(), &stream));
  assert_int_equal(eddy_read_line(stream, line, sizeof line), 4);
  assert_int_equal(eddy_read_line(stream, line, sizeof line), 0);
  assert_ok(eddy_close(stream));

  eddy_file *file;
  assert_ok(eddy_file_adopt(abandoned_terminal(), &file));
  assert_int_equal(eddy_file_read(file, line, sizeof line, EDDY_FILE_CURSOR), 4);
  assert_int_equal(eddy_file_read(file, line, sizeof line, EDDY_FILE_CURSOR), 0);
  assert_ok(eddy_file_close(file));

  eddy_value whole;
  assert_ok(eddy_file_adopt(abandoned_terminal(), &file));
  assert_ok(eddy_file_run(file, &(eddy_fs_request){.kind = EDDY_FS_READ_FILE}, &whole));
  assert_string_equal(((eddy_contents *)whole.pointer)->data, "last");
  eddy_value_drop(whole);
  return eddy_file_close(file);
}

TASK_TEST(half_a_line_outlasts_a_failure) {
  stream_pair pair = tcp_pair();
  char line[16];
  write_text(pair.client, "half");
  assert_int_equal(eddy_peek(pair.server, 4, NULL), 4);
  eddy_stream_reset(pair.client);
  assert_int_equal(eddy_read_line(pair.server, line, sizeof line), -ECONNRESET);
  assert_reads(pair.server, "half");
  assert_int_equal(eddy_read(pair.server, line, sizeof line), -ECONNRESET);
  return eddy_close(pair.server);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_stream_on_a_named_pipe_waits_for_its_first_writer),
      SCRATCH_TEST(an_open_named_pipe_has_not_ended_before_its_first_writer),
      SCRATCH_TEST(a_blocking_read_of_a_whole_named_pipe_waits_for_its_first_writer),
      cmocka_unit_test(a_terminal_ends_after_its_last_bytes),
      cmocka_unit_test(half_a_line_outlasts_a_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
