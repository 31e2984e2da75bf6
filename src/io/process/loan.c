/* Bytes that a stream has read ahead cannot be put back into the kernel. So if there are any, the
 * child's input is a new pipe, which a thread feeds with those bytes and then with the rest. It is
 * a thread because eddy_process_run_sync() holds the stream's loop still. */
#include "loan.h"
#include "../stream/share.h"

#include <eddy/io.h>
#include <eddy/scope.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

struct loan {
  int64_t stream; /* as eddy__stream_share() named it: it may be closed meanwhile */
  eddy_nowait source;
  int reader, writer; /* we keep the child's end too, to take back what it leaves */
  int stop;
  pthread_t feeder;
  char *bytes; /* those from `start` to `end` have left the source and are not yet in the pipe */
  size_t start, end;
  eddy_stdio stdio[];
};

/* Returns false once the loan is over. */
static bool await_ready(const loan *self, int fd, short events) {
  struct pollfd watched[] = {{.fd = self->stop, .events = POLLIN}, {.fd = fd, .events = events}};
  poll(watched, 2, -1);
  return !watched[0].revents;
}

static bool fill(loan *self) {
  if (!await_ready(self, self->source.fd, POLLIN))
    return false;
  ssize_t count =
      eddy_nowait_transfer(&self->source, EDDY_READABLE, self->bytes, EDDY_STREAM_BUFFER);
  self->start = 0;
  self->end = (size_t)MAX(count, 0);
  return count > 0 || count == -EAGAIN || count == -EINTR;
}

static bool pass_on(loan *self) {
  if (!await_ready(self, self->writer, POLLOUT))
    return false;
  ssize_t count = write(self->writer, self->bytes + self->start, self->end - self->start);
  self->start += (size_t)MAX(count, 0);
  return count >= 0 || errno == EAGAIN || errno == EINTR;
}

static void *feed(void *data) {
  loan *self = data;
  while (self->start < self->end ? pass_on(self) : fill(self))
    continue;
  close(self->writer);
  self->writer = -1;
  return NULL;
}

static void free_loan(loan *self) {
  eddy_nowait_release(&self->source);
  const int descriptors[] = {self->source.fd, self->reader, self->writer, self->stop};
  for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++)
    if (descriptors[i] >= 0)
      close(descriptors[i]);
  free(self->bytes);
  free(self);
}

static int start_feeding(loan *self, int fd, eddy_bytes unread) {
  if (!(self->bytes = malloc(MAX(unread.size, EDDY_STREAM_BUFFER))))
    return -ENOMEM;
  memcpy(self->bytes, unread.data, self->end = unread.size);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0)
    return -errno;
  self->reader = ends[0];
  self->writer = ends[1];
  if (fcntl(self->writer, F_SETFL, O_NONBLOCK) < 0 ||
      (self->source.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0 ||
      (self->stop = eventfd(0, EFD_CLOEXEC)) < 0)
    return -errno;
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
  int result = -pthread_create(&self->feeder, NULL, feed, self);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return result;
}

static int lend_input(eddy_process_options *options, eddy_stream *stream, loan **made) {
  int fd = options->stdio[STDIN_FILENO].fd;
  int64_t number = eddy__stream_share(stream);
  EDDY_TRY(number);
  eddy_bytes unread = eddy_stream_unread(stream);
  /* A child needs its terminal itself. What was typed ahead stays in the stream. */
  if (unread.size == 0 || isatty(fd))
    return 0;
  loan *self = malloc(sizeof *self + options->stdio_count * sizeof(eddy_stdio));
  if (!self)
    return -ENOMEM;
  *self = (loan){number, .source.fd = -1, .reader = -1, .writer = -1, .stop = -1};
  int result = start_feeding(self, fd, unread);
  if (result < 0) {
    free_loan(self);
    return result;
  }
  eddy_stream_consume(stream, unread.size);
  options->stdio = memcpy(self->stdio, options->stdio, options->stdio_count * sizeof(eddy_stdio));
  self->stdio[STDIN_FILENO].fd = self->reader;
  *made = self;
  return 0;
}

static eddy_stream *stream_for(const eddy_process_options *options, size_t index) {
  bool is_given = index < options->stdio_count && options->stdio[index].kind == EDDY_STDIO_FD;
  return is_given ? eddy__stream_at(options->stdio[index].fd) : NULL;
}

int eddy__loan_begin(eddy_process_options *options, loan **made) {
  *made = NULL;
  for (size_t i = STDOUT_FILENO; i < options->stdio_count; i++) {
    eddy_stream *output = stream_for(options, i);
    if (!output)
      continue;
    EDDY_TRY(eddy__stream_share(output));
    if (eddy_stream_unsent(output) > 0)
      return eddy_fail(-EBUSY, "flush a stream before it becomes a child's descriptor %zu", i);
  }
  eddy_stream *input = stream_for(options, STDIN_FILENO);
  return input ? lend_input(options, input, made) : 0;
}

static void give_back(const loan *self, eddy_stream *stream) {
  int result = eddy_stream_push_back(stream, self->bytes + self->start, self->end - self->start);
  int size = 0;
  if (result == 0 && ioctl(self->reader, FIONREAD, &size) == 0 && size > 0) {
    char *left = malloc((size_t)size);
    /* The pipe has no writer by now, so this cannot block. */
    ssize_t count = left ? TEMP_FAILURE_RETRY(read(self->reader, left, (size_t)size)) : -1;
    result = count < 0 ? -errno : eddy_stream_push_back(stream, left, (size_t)count);
    free(left);
  }
  if (result < 0)
    eddy__stream_lose_input(stream, result);
}

void eddy__loan_end(loan *self) {
  if (!self)
    return;
  eventfd_write(self->stop, 1);
  pthread_join(self->feeder, NULL);
  eddy_stream *stream = eddy__stream_shared_as(self->stream);
  if (stream)
    give_back(self, stream);
  free_loan(self);
}
