/* Copies input into a child's pipe: on a thread, and in a process of its own once it is detached.
 */
#include "child.h"
#include "close_from.h"
#include "sys/feeders.h"
#include "sys/linux/signal_mask.h"
#include "sys/threads.h"

#include <eddy/lowlevel/descriptor.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

struct sys_feeder {
  eddy_nowait source;
  int reader; /* the child's end, which we keep too, to take back what it leaves */
  int writer; /* -1 once the input has ended, or the thread has been joined */
  int stop;   /* an eventfd */
  sys_thread thread;
  size_t read_size;
  size_t start, end; /* the bytes between these have left the source, and are not yet in the pipe */
  char bytes[];
};

/* Returns false if the feeder is to stop. */
static bool wait_until_ready(const sys_feeder *self, int fd, short events) {
  struct pollfd watched[] = {{.fd = self->stop, .events = POLLIN}, {.fd = fd, .events = events}};
  poll(watched, 2, -1);
  return !watched[0].revents;
}

static bool read_source(sys_feeder *self) {
  if (!wait_until_ready(self, self->source.fd, POLLIN))
    return false;
  ssize_t count = eddy_nowait_transfer(&self->source, EDDY_READABLE, self->bytes, self->read_size);
  self->start = 0;
  self->end = (size_t)MAX(count, 0);
  return count > 0 || count == -EAGAIN || count == -EINTR;
}

static bool write_pipe(sys_feeder *self) {
  if (!wait_until_ready(self, self->writer, POLLOUT))
    return false;
  ssize_t count = write(self->writer, self->bytes + self->start, self->end - self->start);
  self->start += (size_t)MAX(count, 0);
  return count >= 0 || errno == EAGAIN || errno == EINTR;
}

static bool is_stopped(const sys_feeder *self) {
  return poll(&(struct pollfd){.fd = self->stop, .events = POLLIN}, 1, 0) > 0;
}

static void feed(void *data) {
  sys_feeder *self = data;
  while (self->start < self->end ? write_pipe(self) : read_source(self))
    continue;
  /* After a stop, the child must not see the end of its input: a process may take over. */
  if (!is_stopped(self))
    close_if_open(&self->writer);
}

static int open_descriptors(sys_feeder *self, int source) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0)
    return -errno;
  self->reader = ends[0];
  self->writer = ends[1];
  if (fcntl(self->writer, F_SETFL, O_NONBLOCK) < 0 ||
      (self->source.fd = fcntl(source, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0 ||
      (self->stop = eventfd(0, EFD_CLOEXEC)) < 0)
    return -errno;
  return 0;
}

int eddy__sys_feeder_start(sys_handle source, const void *first, size_t first_size,
                           size_t read_size, sys_feeder **feeder) {
  sys_feeder *self = malloc(sizeof *self + MAX(first_size, read_size));
  if (!self)
    return -ENOMEM;
  *self =
      (sys_feeder){.source.fd = -1, .reader = -1, .writer = -1, .stop = -1, .read_size = read_size};
  memcpy(self->bytes, first, self->end = first_size);
  int result = open_descriptors(self, source.os)
                   ?: eddy__sys_thread_start(&self->thread, "eddy-feeder", feed, self);
  if (result < 0)
    eddy__sys_feeder_free(self);
  else
    *feeder = self;
  return result;
}

void eddy__sys_feeder_free(sys_feeder *self) {
  eddy_nowait_release(&self->source);
  close_if_open(&self->source.fd);
  close_if_open(&self->reader);
  close_if_open(&self->writer);
  close_if_open(&self->stop);
  free(self);
}

sys_handle eddy__sys_feeder_pipe(const sys_feeder *self) { return (sys_handle){self->reader}; }

static void join_thread(sys_feeder *self) {
  eventfd_write(self->stop, 1);
  eddy__sys_thread_join(self->thread);
}

/* The body of the detached process. It closes all other descriptors, since someone may be waiting
 * for their end. The pipe doubles as `stop`: it reports an error once the child has closed it. */
static _Noreturn void feed_alone(sys_feeder *self) {
  if (dup2(self->source.fd, STDIN_FILENO) >= 0 && dup2(self->writer, STDOUT_FILENO) >= 0) {
    eddy__linux_close_from(STDERR_FILENO, NULL, 0);
    self->source = (eddy_nowait){.fd = STDIN_FILENO};
    self->stop = self->writer = STDOUT_FILENO;
    feed(self);
  }
  _exit(EXIT_SUCCESS);
}

/* Forks twice, so that we need not reap the feeder. */
static bool fork_feeder(sys_feeder *self) {
  sigset_t mask = block_all_signals();
  pid_t between = fork();
  if (between == 0) {
    pid_t feeder = fork();
    if (feeder == 0)
      feed_alone(self);
    _exit(feeder < 0);
  }
  int status = between < 0;
  if (between > 0)
    waitpid(between, &status, 0);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return status == 0;
}

int eddy__sys_feeder_detach(sys_feeder *self) {
  join_thread(self);
  bool fed = self->writer < 0 || fork_feeder(self);
  close_if_open(&self->writer);
  return fed ? 0 : -EAGAIN;
}

void eddy__sys_feeder_stop(sys_feeder *self) {
  join_thread(self);
  close_if_open(&self->writer);
}

int eddy__sys_feeder_take_back(sys_feeder *self,
                               int (*put_back)(void *data, const void *bytes, size_t size),
                               void *data) {
  /* With no writer left, the read cannot block, even if a grandchild empties the pipe first. */
  assert(self->writer < 0);
  sys_handle pipe = eddy__sys_feeder_pipe(self);
  int result = put_back(data, self->bytes + self->start, self->end - self->start);
  size_t size = result == 0 ? eddy__sys_pipe_buffered(pipe) : 0;
  if (size == 0)
    return result;
  char *left = malloc(size);
  int64_t count = left ? eddy__sys_pipe_read_buffered(pipe, left, size) : -ENOMEM;
  result = count < 0 ? (int)count : put_back(data, left, (size_t)count);
  free(left);
  return result;
}
