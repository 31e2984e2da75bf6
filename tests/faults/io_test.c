/* Faults in sockets, streams, files and processes. */
#include "faults.h"

#include <eddy/task.h>
#include <eddy/watch.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Larger than a stream's buffer, a pipe, and what files serve without the pool. */
static char pattern[150000], copy[sizeof pattern + 1];

static int echo(eddy_stream *peer, void *data) { return (int)eddy_copy(peer, peer); }

static int write_pattern(void *stream) {
  EDDY_TRY(eddy_write(stream, pattern, 100));
  EDDY_TRY(eddy_write(stream, pattern + 100, sizeof pattern - 100));
  return eddy_shutdown(stream);
}

/* A clean end after a part of the bytes would be a wrong result. */
static int read_pattern(eddy_stream *stream) {
  char part[32 << 10];
  size_t size = 0;
  for (ssize_t count; (count = eddy_read(stream, part, sizeof part)); size += (size_t)count) {
    EDDY_TRY(count);
    EXPECT(size + (size_t)count <= sizeof pattern &&
           memcmp(part, pattern + size, (size_t)count) == 0);
  }
  EXPECT(size == sizeof pattern);
  return 0;
}

static int exchange(eddy_stream *stream) {
  EDDY_SCOPE(scope, .name = "exchange");
  EDDY_TRY(eddy_spawn(scope, write_pattern, stream));
  EDDY_TRY(read_pattern(stream));
  return eddy_scope_join(scope);
}

static int be_client(void *address) {
  eddy_stream *stream;
  EDDY_TRY(eddy_connect(address, NULL, &stream));
  EDDY_TRY(exchange(stream));
  return eddy_close(stream);
}

static int serve(void *listener) {
  return eddy_serve_on(listener, echo, NULL, &(eddy_serve_options){.on_error = note_failure});
}

static int two_clients(const char *address) {
  EDDY_SCOPE(clients, .name = "clients");
  EDDY_TRY(eddy_spawn(clients, be_client, (void *)address));
  EDDY_TRY(eddy_spawn(clients, be_client, (void *)address));
  return eddy_scope_join(clients);
}

static int echo_at(const char *address) {
  eddy_listener *listener;
  EDDY_TRY(eddy_listen(address, NULL, &listener));
  eddy_address_text bound = eddy_address_format(eddy_listener_address(listener));
  EDDY_SCOPE(scope, .name = "server");
  EDDY_TRY(eddy_spawn(scope, serve, listener));
  EDDY_TRY(two_clients(bound.text));
  eddy_listener_close(listener);
  return eddy_scope_join(scope);
}

static int tcp(void *data) { return echo_at("127.0.0.1:0"); }

static int names(void *data) {
  eddy_listener *listener;
  eddy_stream *client, *server;
  char address[32], line[16];
  EDDY_TRY(eddy_listen("127.0.0.1:0", NULL, &listener));
  snprintf(address, sizeof address, "localhost:%d", eddy_listener_address(listener)->port);
  EDDY_TRY(eddy_connect(address, &(eddy_connect_options){.family = EDDY_IPV4}, &client));
  EDDY_TRY(eddy_accept(listener, &server));
  EDDY_TRY(eddy_write(client, "hello\n", 6));
  EDDY_TRY(eddy_flush(client));
  EDDY_TRY(eddy_read_line(server, line, sizeof line));
  EXPECT(strcmp(line, "hello\n") == 0);
  return 0;
}

static int udp(void *data) {
  eddy_udp *sender, *receiver;
  char text[8] = "";
  eddy_datagram out = {.data = "hello", .size = 5}, in = {.data = text, .capacity = sizeof text};
  EDDY_TRY(eddy_udp_open("127.0.0.1:0", NULL, &sender));
  EDDY_TRY(eddy_udp_open("127.0.0.1:0", NULL, &receiver));
  EDDY_TRY(eddy_udp_local_address(receiver, &out.peer));
  EDDY_SCOPE(scope, .name = "udp");
  eddy_promise *received = EDDY_PROMISE(eddy_udp_receive_cb, receiver, &in, 1);
  eddy_promise *both[] = {received, EDDY_PROMISE(eddy_udp_send_cb, sender, &out, 1)};
  EDDY_TRY(eddy_await(eddy_all(both, 2), NULL));
  EXPECT(in.size == 5 && strcmp(text, "hello") == 0);
  return eddy_scope_join(scope);
}

static int write_and_close(void *stream) {
  EDDY_TRY(write_pattern(stream));
  return eddy_close(stream);
}

static int pipes(void *data) {
  eddy_stream *reader, *writer, *first, *second;
  EDDY_TRY(eddy_socket_pair(&first, &second));
  EDDY_TRY(eddy_write(first, "one\r\ntwo\nthree", 14));
  EDDY_TRY(eddy_close(first));
  int64_t lines = eddy_flow_count(eddy_stream_lines(second, 10));
  EDDY_TRY(lines);
  EXPECT(lines == 3);

  EDDY_TRY(eddy_pipe(&reader, &writer));
  EDDY_SCOPE(scope, .name = "pipe");
  EDDY_TRY(eddy_spawn(scope, write_and_close, writer));
  ssize_t size = eddy_read_exact(reader, copy, sizeof pattern);
  EDDY_TRY(size);
  EDDY_TRY(eddy_scope_join(scope));
  EXPECT(size == sizeof pattern && memcmp(copy, pattern, sizeof pattern) == 0);
  return 0;
}

static int expect_file(const char *path, size_t size) {
  eddy_contents *contents;
  EDDY_TRY(eddy_read_file(path, &contents));
  EXPECT(contents->size == size && memcmp(contents->data, pattern, size) == 0);
  free(contents);
  return 0;
}

static int copy_by_streams(eddy_file *source) {
  eddy_file *target;
  eddy_stream *from, *to;
  EDDY_TRY(eddy_file_open("streamed", O_WRONLY | O_CREAT, 0600, &target));
  EDDY_TRY(eddy_stream_open(eddy_file_descriptor(source), &from));
  EDDY_TRY(eddy_stream_open(eddy_file_descriptor(target), &to));
  EDDY_TRY(eddy_copy(from, to));
  EDDY_TRY(eddy_close(to));
  return expect_file("streamed", sizeof pattern);
}

static int files(void *data) {
  eddy_file *file;
  eddy_file_info info;
  EDDY_TRY(eddy_write_file("small", pattern, 100));
  EDDY_TRY(expect_file("small", 100));
  EDDY_TRY(eddy_file_open("large", O_RDWR | O_CREAT, 0600, &file));
  EDDY_TRY(eddy_file_write(file, pattern, sizeof pattern, 0));
  EDDY_TRY(eddy_file_sync(file));
  for (size_t size = 150; size <= sizeof pattern; size *= 1000) {
    ssize_t count = eddy_file_read(file, copy, size, 0);
    EDDY_TRY(count);
    EXPECT((size_t)count == size && memcmp(copy, pattern, size) == 0);
  }
  EDDY_TRY(copy_by_streams(file));
  EDDY_TRY(eddy_file_close(file));
  EDDY_TRY(eddy_fs_stat("large", &info));
  EXPECT(info.size == sizeof pattern);
  return 0;
}

enum { OLD_SIZE = 10, OLD_MODE = 0600 };

static int read_small_file(void *data) {
  char start[OLD_SIZE];
  eddy_file *file;
  EDDY_TRY(eddy_file_open("copied", O_RDONLY, 0, &file));
  ssize_t count = eddy_file_read(file, start, sizeof start, 0);
  EDDY_TRY(eddy_file_close(file));
  EDDY_TRY(count);
  EXPECT(count == sizeof start && memcmp(start, pattern, sizeof start) == 0);
  return 0;
}

/* Enough readers for io_uring to batch their requests. */
static int file_batch(void *data) {
  for (int i = 0; i < 6; i++)
    EDDY_TRY(eddy_spawn(NULL, read_small_file, NULL));
  return 0;
}

static void put_file(const char *path, size_t size) {
  int fd = open(path, O_WRONLY | O_CREAT, OLD_MODE);
  EXPECT(write(fd, pattern, size) == (ssize_t)size && close(fd) == 0);
}

static void put_old_files(void) {
  put_file("replaced", OLD_SIZE);
  put_file("copied", OLD_SIZE);
  EXPECT(symlink("replaced", "link") == 0);
}

static int replacing(void *data) {
  EDDY_TRY(eddy_replace_file("link", pattern, sizeof pattern));
  return eddy_fs_copy("replaced", "copied", 0);
}

static void expect_old_or_new(bool failed) {
  static const char *const paths[] = {"replaced", "copied"};
  struct stat status;
  for (size_t i = 0; i < COUNT(paths); i++) {
    int fd = open(paths[i], O_RDONLY);
    ssize_t size = read(fd, copy, sizeof copy);
    EXPECT(size == sizeof pattern || (failed && size == OLD_SIZE));
    EXPECT(memcmp(copy, pattern, (size_t)size) == 0);
    EXPECT(fstat(fd, &status) == 0 && (status.st_mode & 0777) == OLD_MODE && close(fd) == 0);
  }
  EXPECT(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
  glob_t found;
  EXPECT(glob("*", GLOB_PERIOD, NULL, &found) == 0 && found.gl_pathc == 5); /* with . and .. */
  globfree(&found);
}

static int expect_text(int result, char **text, const char *part) {
  EDDY_TRY(result);
  EXPECT(strstr(*text, part));
  free(*text);
  return 0;
}

static int folders(void *data) {
  eddy_fs_watcher *watcher;
  eddy_change *change;
  eddy_entries *entries;
  char *text;
  EDDY_TRY(eddy_fs_mkdir_all("a/b/c", 0700));
  EDDY_TRY(eddy_fs_watch("a", &watcher));
  EDDY_TRY(eddy_fs_symlink("b", "a/link"));
  EDDY_TRY(eddy_fs_watcher_next(watcher, &change));
  EXPECT(change->events & EDDY_CHANGE_LOST || strcmp(change->name, "link") == 0);
  free(change);
  EDDY_TRY(expect_text(eddy_fs_readlink("a/link", &text), &text, "b"));
  EDDY_TRY(expect_text(eddy_fs_realpath("a/link/c", &text), &text, "/a/b/c"));
  EDDY_TRY(expect_text(eddy_fs_temp_file("a/b/file", &text), &text, "a/b/file"));
  EDDY_TRY(eddy_fs_rename("a/b/c", "a/c"));
  EDDY_TRY(eddy_fs_list("a", &entries));
  EXPECT(entries->count == 3);
  free(entries);
  int64_t count = eddy_flow_count(eddy_fs_walk("a", NULL));
  EDDY_TRY(count);
  EXPECT(count == 4);
  return eddy_fs_remove_all("a");
}

static void expect_no_folder(bool failed) { EXPECT(failed || access("a", F_OK) < 0); }

static int run_a_child(void *data) {
  eddy_process_output *output;
  eddy_process_run_options options = {
      .process.directory = "/", .input = pattern, .input_size = sizeof pattern};
  EDDY_TRY(eddy_process_run((const char *[]){"/bin/cat", NULL}, &options, &output));
  EXPECT(output->exit.code == 0 && output->out.size == sizeof pattern);
  EXPECT(memcmp(output->out.data, pattern, sizeof pattern) == 0);
  free(output);
  return 0;
}

static int run_a_child_blocking(void) {
  eddy_process_output *output;
  EDDY_TRY(eddy_process_run_sync((const char *[]){"/bin/echo", "hi", NULL}, NULL, &output));
  EXPECT(strcmp(output->out.data, "hi\n") == 0);
  free(output);
  return 0;
}

static int stop_a_child(void *data) {
  eddy_process *process;
  eddy_process_options options = {.group = EDDY_GROUP_SHARED};
  EDDY_TRY(eddy_process_start((const char *[]){"/bin/sleep", "1000", NULL}, &options, &process));
  eddy_process_stop(process);
  EDDY_TRY(eddy_process_wait(process));
  int signal = eddy_process_exit(process).signal;
  EXPECT(signal == SIGTERM || signal == SIGKILL);
  eddy_process_close(process);
  return 0;
}

static int raise_signal(void *data) { return raise(SIGWINCH); }

static int signals(void *data) {
  EDDY_TRY(eddy_immediate(raise_signal, NULL));
  return eddy_signal_wait(SIGWINCH);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"tcp", tcp, .consequences = {ECONNRESET, EPIPE}},
      {"names", .task = names},
      {"udp", .task = udp},
      {"pipes", .task = pipes},
      {"files", .task = files},
      {"file-batch", file_batch, .before = put_old_files},
      {"replacing", replacing, .before = put_old_files, .after = expect_old_or_new},
      {"folders", folders, .after = expect_no_folder},
      {"child", .task = run_a_child},
      {"blocking-child", .run = run_a_child_blocking},
      {"stopped-child", .task = stop_a_child},
      {"signals", .task = signals},
  };
  uint64_t seed = 1;
  for (size_t i = 0; i < sizeof pattern; i++)
    pattern[i] = (char)random_below(&seed, 256);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}
