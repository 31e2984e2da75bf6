/* Bytes that a stream has read ahead cannot be put back into the kernel. So if there are any, the
 * child's input is a new pipe, which a thread feeds with those bytes and then with the rest. It is
 * a thread because eddy_process_run_sync() holds the stream's loop still. */
#include "loan.h"
#include "../stream/share.h"
#include "loop/private.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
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
#include <sys/wait.h>
#include <unistd.h>

struct loan {
  loan *next; /* of the same child */
  eddy_link outliving;
  int64_t stream; /* as eddy__stream_share() named it: it may be closed meanwhile */
  eddy_nowait source;
  int reader, writer; /* we keep the child's end too, to take back what it leaves */
  int stop;
  pthread_t feeder;
  bool is_handed_over; /* until then, `feeder` has not been joined */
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

static bool is_stopped(const loan *self) {
  return poll(&(struct pollfd){.fd = self->stop, .events = POLLIN}, 1, 0) > 0;
}

static void close_writer(loan *self) {
  if (self->writer >= 0)
    close(self->writer);
  self->writer = -1;
}

static void *feed(void *data) {
  loan *self = data;
  while (self->start < self->end ? pass_on(self) : fill(self))
    continue;
  if (!is_stopped(self))
    close_writer(self);
  return NULL;
}

static void stop_feeder(loan *self) {
  eventfd_write(self->stop, 1);
  pthread_join(self->feeder, NULL);
}

/* Keeps no other descriptor, whose end someone may be waiting for. Ends when its reader does. */
static _Noreturn void feed_alone(loan *self) {
  if (dup2(self->source.fd, STDIN_FILENO) >= 0 && dup2(self->writer, STDOUT_FILENO) >= 0) {
    closefrom(STDERR_FILENO);
    self->source = (eddy_nowait){.fd = STDIN_FILENO};
    self->stop = self->writer = STDOUT_FILENO;
    feed(self);
  }
  _exit(EXIT_SUCCESS);
}

/* Forks twice, so that nobody has to reap the feeder. */
static bool fork_feeder(loan *self) {
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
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

static void hand_over(loan *self) {
  if (self->is_handed_over)
    return;
  self->is_handed_over = true;
  stop_feeder(self);
  if (self->writer >= 0 && !fork_feeder(self))
    (void)fputs("eddy: a child's input is cut short, since no process can feed it\n", stderr);
  close_writer(self);
}

void eddy__loan_hand_over(loan *self) {
  for (; self; self = self->next)
    hand_over(self);
}

typedef struct outliving_loans {
  eddy_link list;
  eddy_exit_flusher *at_exit;
} outliving_loans;

static void free_outliving(void *all) {
  eddy__exit_flusher_free(((outliving_loans *)all)->at_exit);
}

static const eddy_loop_state_type OUTLIVING = {sizeof(outliving_loans), free_outliving};

static void hand_all_over(void) {
  outliving_loans *all = eddy_loop_state(&OUTLIVING);
  EDDY_LIST_EACH (link, &all->list)
    hand_over(EDDY_CONTAINER(link, loan, outliving));
}

static int hand_over_at_exit(loan *self) {
  outliving_loans *all = eddy_loop_state(&OUTLIVING);
  if (all && !all->at_exit) {
    eddy_list_init(&all->list);
    all->at_exit = eddy__exit_flusher_new(hand_all_over);
  }
  if (!all || !all->at_exit)
    return -ENOMEM;
  eddy_list_push(&all->list, &self->outliving);
  eddy__exit_flusher_count(all->at_exit, 1);
  return 0;
}

static void free_loan(loan *self) {
  if (!eddy_list_empty(&self->outliving))
    eddy__exit_flusher_count(((outliving_loans *)eddy_loop_state(&OUTLIVING))->at_exit, -1);
  eddy_list_remove(&self->outliving);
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

static int lend_input(eddy_process_options *options, size_t index, eddy_stream *stream,
                      loan **made) {
  int fd = options->stdio[index].fd;
  int64_t number = eddy__stream_share(stream);
  EDDY_TRY(number);
  eddy_bytes unread = eddy_stream_unread(stream);
  /* A child needs its terminal itself. What was typed ahead stays in the stream. */
  if (unread.size == 0 || isatty(fd))
    return 0;
  loan *self = malloc(sizeof *self + options->stdio_count * sizeof(eddy_stdio));
  if (!self)
    return -ENOMEM;
  *self = (loan){*made, .stream = number, .source.fd = -1, .reader = -1, .writer = -1, .stop = -1};
  eddy_list_init(&self->outliving);
  int result = (options->outlive ? hand_over_at_exit(self) : 0) ?: start_feeding(self, fd, unread);
  if (result < 0) {
    free_loan(self);
    return result;
  }
  eddy_stream_consume(stream, unread.size);
  options->stdio = memcpy(self->stdio, options->stdio, options->stdio_count * sizeof(eddy_stdio));
  self->stdio[index].fd = self->reader;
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
  int result = 0;
  for (size_t i = 0; i < options->stdio_count && result == 0; i++) {
    eddy_stream *input = stream_for(options, i);
    /* A pipe cannot stand in for a descriptor that the child may also write to. */
    if (input && (i == STDIN_FILENO || (i > STDERR_FILENO && eddy__stream_is_input_only(input))))
      result = lend_input(options, i, input, made);
  }
  if (result < 0) {
    eddy__loan_end(*made);
    *made = NULL;
  }
  return result;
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

static void stop_and_give_back(loan *self) {
  stop_feeder(self);
  close_writer(self);
  eddy_stream *stream = eddy__stream_shared_as(self->stream);
  if (stream)
    give_back(self, stream);
}

void eddy__loan_end(loan *self) {
  for (loan *next; self; self = next) {
    next = self->next;
    if (!self->is_handed_over)
      stop_and_give_back(self);
    free_loan(self);
  }
}
