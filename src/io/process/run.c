/* Running a child to its end, with its input fed and its output captured. */
#include "loan.h"

#include <eddy/io.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/process.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_LIMIT ((size_t)64 << 20)

/* Buffers start small, because thousands of quiet commands may run at once. */
enum { FIRST_CAPACITY = 1 << 10, READ_ROOM = 64 << 10, STANDARD_DESCRIPTORS = 3 };

typedef struct capture {
  int fd; /* negative if this output is not captured */
  char *bytes;
  size_t size, capacity, limit;
  eddy_overflow overflow;
  bool truncated;
  eddy_scope *scope;
  const struct capture *sharer; /* of the limit, or NULL */
} capture;

typedef struct command {
  const char *const *argv;
  eddy_process_run_options options;
} command;

typedef struct run {
  const command *command;
  eddy_process *process;
  pid_t pid;
  eddy_exit exit;
  capture outputs[2];
} run;

/* Room for twice the limit lets the end be kept with each byte moved at most once. */
static int make_room(capture *self) {
  size_t most = (self->overflow == EDDY_OVERFLOW_KEEP_END ? 2 : 1) * self->limit + READ_ROOM;
  if (self->capacity == most) {
    if (self->overflow == EDDY_OVERFLOW_KEEP_END)
      memmove(self->bytes, self->bytes + self->size - self->limit, self->limit);
    self->size = self->limit;
    return 0;
  }
  size_t capacity = self->capacity ? self->capacity * 2 : FIRST_CAPACITY;
  capacity = capacity < most ? capacity : most;
  char *bytes = realloc(self->bytes, capacity);
  if (!bytes)
    return -ENOMEM;
  self->bytes = bytes;
  self->capacity = capacity;
  return 0;
}

/* Reads from a descriptor that is ready, and that nobody else reads. Returns 0 at the end. */
static ssize_t take_output(capture *self) {
  if (self->overflow == EDDY_OVERFLOW_STOP && self->size == self->limit + READ_ROOM)
    return 0;
  if (self->size == self->capacity && make_room(self) < 0)
    return -ENOMEM;
  ssize_t got =
      TEMP_FAILURE_RETRY(read(self->fd, self->bytes + self->size, self->capacity - self->size));
  if (got < 0)
    return errno == ECONNRESET ? 0 : -errno;
  self->size += (size_t)got;
  self->truncated |= self->size + (self->sharer ? self->sharer->size : 0) > self->limit;
  return got;
}

static int capture_output(void *data) {
  capture *self = data;
  ssize_t got;
  do {
    EDDY_TRY(eddy_wait_ready(self->fd, EDDY_READABLE));
    got = take_output(self);
    if (self->truncated && self->overflow <= EDDY_OVERFLOW_STOP)
      eddy_scope_cancel(self->scope);
  } while (got > 0);
  return (int)got;
}

/* Takes what a stopped child left in the pipe. Its end may never come, if a daemon holds it. */
static void take_last_words(capture *self) {
  int left = 0;
  if (self->fd >= 0 && ioctl(self->fd, FIONREAD, &left) == 0)
    for (ssize_t got; left > 0 && (got = take_output(self)) > 0;)
      left -= (int)got;
}

static int feed_input(void *data) {
  const run *self = data;
  const eddy_process_run_options *options = &self->command->options;
  eddy_stream *input;
  EDDY_TRY(eddy_process_take_stream(self->process, STDIN_FILENO, &input));
  int result = eddy_write(input, options->input, options->input_size);
  if (result == 0)
    result = eddy_flush(input);
  eddy_stream_reset(input);
  return result == -EPIPE || result == -ECONNRESET ? 0 : result;
}

static int start_process(run *self) {
  const eddy_process_run_options *given = &self->command->options;
  eddy_process_options options = given->process;
  size_t count =
      options.stdio_count > STANDARD_DESCRIPTORS ? options.stdio_count : STANDARD_DESCRIPTORS;
  eddy_stdio *stdio = calloc(count, sizeof *stdio);
  if (!stdio)
    return -ENOMEM;
  for (size_t i = 0; i < options.stdio_count; i++)
    stdio[i] = options.stdio[i];
  if (given->input_size > 0)
    stdio[STDIN_FILENO].kind = EDDY_STDIO_PIPE;
  else if (stdio[STDIN_FILENO].kind == EDDY_STDIO_DEFAULT)
    stdio[STDIN_FILENO].kind = EDDY_STDIO_NULL;
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    if (stdio[fd].kind == EDDY_STDIO_DEFAULT)
      stdio[fd].kind = EDDY_STDIO_PIPE;
  options.stdio = stdio;
  options.stdio_count = count;
  options.outlive = false;
  int result = eddy_process_start(self->command->argv, &options, &self->process);
  free(stdio);
  return result;
}

/* Feeds and captures the child until its pipes are closed. */
static int exchange(run *self, eddy_scope *childs_scope) {
  const eddy_process_run_options *options = &self->command->options;
  size_t limit = options->output_limit ? options->output_limit : DEFAULT_LIMIT;
  EDDY_SCOPE(pipes, .name = "process pipes");
  for (size_t i = 0; i < 2; i++) {
    capture *output = &self->outputs[i];
    *output = (capture){.fd = eddy_process_take_descriptor(self->process, STDOUT_FILENO + i),
                        .limit = limit < SIZE_MAX / 4 ? limit : SIZE_MAX / 4,
                        .overflow = options->overflow,
                        .scope = childs_scope};
    if (options->shared_limit && options->overflow <= EDDY_OVERFLOW_STOP)
      output->sharer = &self->outputs[1 - i];
    if (output->fd >= 0)
      EDDY_TRY(eddy_spawn(pipes, capture_output, output));
  }
  if (options->input_size > 0) {
    EDDY_TRY(eddy_spawn(pipes, feed_input, self));
  } else {
    int unused = eddy_process_take_descriptor(self->process, STDIN_FILENO);
    if (unused >= 0)
      close(unused);
  }
  return eddy_scope_join(pipes);
}

static void close_process(run *self) {
  if (self->process)
    self->exit = eddy_process_exit(self->process);
  eddy_process_close(self->process);
  self->process = NULL;
}

/* The child lives in this scope, so cancelling that stops it, and the join waits for it. */
static int supervise(run *self) {
  const eddy_process_run_options *options = &self->command->options;
  EDDY_SCOPE(scope, .name = "process run", .timeout = options->timeout);
  EDDY_TRY(start_process(self));
  self->pid = eddy_process_pid(self->process);
  if (options->on_start)
    options->on_start(self->pid, options->data);
  int status = exchange(self, scope);
  if (status == 0)
    status = eddy_process_wait(self->process);
  if (status < 0 && !eddy_cancelled())
    return status;
  /* Otherwise the scope's end would stop what the child has left running on purpose. */
  if (status >= 0)
    close_process(self);
  return eddy_scope_join(scope);
}

static size_t kept_size(const capture *self) {
  return self->truncated && self->overflow != EDDY_OVERFLOW_STOP ? self->limit : self->size;
}

/* Copies what is kept to `*end`, and moves that on. */
static eddy_captured keep(const capture *self, char **end) {
  eddy_captured kept = {*end, kept_size(self), self->truncated};
  size_t skipped = self->overflow == EDDY_OVERFLOW_KEEP_END ? self->size - kept.size : 0;
  if (kept.size > 0)
    *end = mempcpy(*end, self->bytes + skipped, kept.size);
  *(*end)++ = '\0';
  return kept;
}

static int report(run *self, bool timed_out, eddy_value *result) {
  capture *out = &self->outputs[0], *err = &self->outputs[1];
  take_last_words(out);
  take_last_words(err);
  if ((out->truncated || err->truncated) && out->overflow == EDDY_OVERFLOW_FAIL)
    return eddy_fail(-EFBIG, "process %d wrote more than the limit of %zu bytes", self->pid,
                     out->limit);
  if (self->exit.code < 0)
    return self->exit.code;

  eddy_process_output *output = malloc(sizeof *output + kept_size(out) + kept_size(err) + 2);
  if (!output)
    return -ENOMEM;
  *output = (eddy_process_output){self->pid, self->exit, .timed_out = timed_out};
  char *end = (char *)(output + 1);
  output->out = keep(out, &end);
  output->err = keep(err, &end);
  *result = eddy_pointer(output, free);
  return 0;
}

static int64_t run_command(void *data, eddy_value *result) {
  run self = {data, .outputs = {{.fd = -1}, {.fd = -1}}};
  int status = supervise(&self);
  close_process(&self);
  if (self.pid && (status == 0 || status == -ETIMEDOUT))
    status = report(&self, status == -ETIMEDOUT, result);
  for (size_t i = 0; i < 2; i++) {
    if (self.outputs[i].fd >= 0)
      close(self.outputs[i].fd);
    free(self.outputs[i].bytes);
  }
  return status;
}

static command make_command(const char *const *argv, const eddy_process_run_options *options) {
  return (command){argv, options ? *options : (eddy_process_run_options){.output_limit = 0}};
}

int(eddy_process_run)(const char *const *argv, const eddy_process_run_options *options,
                      eddy_process_output **output) {
  *output = NULL;
  if (!eddy_task_current())
    return eddy_fail(-EPERM, "eddy_process_run() must be called from a task");
  command self = make_command(argv, options);
  eddy_value result = eddy_pointer(NULL, NULL);
  int status = (int)EDDY_ONE_AWAIT(run_command(&self, &result));
  *output = result.pointer;
  return status;
}

eddy_id(eddy_process_run_cb)(const char *const *argv, const eddy_process_run_options *options,
                             eddy_callback *callback, void *data) {
  command self = make_command(argv, options);
  return eddy_task_submit("process run", run_command, &self, sizeof self, callback, data);
}

typedef struct errand {
  command command;
  eddy_process_output *output;
  eddy_error *error;
} errand;

static int finish_errand(int error, eddy_value result, void *data) {
  errand *self = data;
  self->output = result.pointer;
  self->error = error ? eddy_error_take(error) : NULL;
  return 0;
}

static void *run_errand(void *data) {
  errand *self = data;
  eddy_loop *loop = NULL;
  /* For one child, epoll is the quicker to set up. */
  int64_t status = eddy_loop_new(&(eddy_loop_options){.backend = EDDY_BACKEND_EPOLL}, &loop);
  if (status >= 0)
    status = eddy_process_run_cb(self->command.argv, &self->command.options, finish_errand, self);
  if (status >= 0)
    status = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
  /* Freeing the loop cancels a run that the loop's own failure has left unfinished. */
  eddy_error *failure = self->output || self->error ? NULL : eddy_error_take((int)status);
  eddy_loop_free(loop);
  if (!self->output && failure)
    self->error = eddy_error_add(self->error, failure);
  else
    eddy_error_release(failure);
  return NULL;
}

/* The caller may be inside its own loop's callback, so the run gets a thread and a loop. */
int eddy_process_run_sync(const char *const *argv, const eddy_process_run_options *options,
                          eddy_process_output **output) {
  errand self = {.command = make_command(argv, options)};
  *output = NULL;
  loan *lent;
  EDDY_TRY(eddy__loan_begin(&self.command.options.process, &lent));
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
  pthread_t thread;
  int status = -pthread_create(&thread, NULL, run_errand, &self);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (status == 0)
    pthread_join(thread, NULL);
  eddy__loan_end(lent);
  *output = self.output;
  return self.error ? eddy_rethrow(self.error) : status;
}
