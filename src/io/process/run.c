/* Running a child to its end, with its input fed and its output captured. */
#include "loop/private.h"
#include "shared_streams.h"
#include "sys/processes.h"
#include "sys/threads.h"

#include <eddy/loop.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_LIMIT ((size_t)64 << 20)

/* Buffers start small, because thousands of quiet commands may run at once. */
enum { FIRST_CAPACITY = 1 << 10, READ_ROOM = 64 << 10 };

typedef struct capture {
  sys_handle pipe; /* SYS_NO_HANDLE if this output is not captured */
  char *bytes;
  size_t size, capacity, limit;
  eddy_overflow overflow;
  bool truncated;
  eddy_scope *scope;
  const struct capture *other; /* the output that counts toward the same limit, or NULL */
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

/* Grows a full buffer, or at its largest drops the bytes that will not be kept. To keep the end, it
 * grows to twice the limit, so that each byte is moved at most once. */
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

typedef struct read_op {
  request_op base;
  capture *output;
} read_op;

static int64_t start_read(eddy_op *op) {
  sys_request *request = &((read_op *)op)->base.request;
  capture *output = ((read_op *)op)->output;
  request->complete = eddy__request_op_complete;
  return eddy__sys_pipe_read(eddy__backend(), request, output->pipe, output->bytes + output->size,
                             output->capacity - output->size);
}

static int64_t await_read(capture *self) {
  static const eddy_op_type type = {"process output", sizeof(read_op), start_read,
                                    .cancel = eddy__request_op_cancel};
  return eddy_op_await(&type, &(read_op){.output = self}.base.op);
}

static int64_t read_buffered(capture *self) {
  return eddy__sys_pipe_read_buffered(self->pipe, self->bytes + self->size,
                                      self->capacity - self->size);
}

/* Adds to the buffer with one of the two reads above. Returns the count, or 0 at the end. */
static int64_t take_output(capture *self, int64_t (*read_more)(capture *self)) {
  if (self->overflow == EDDY_OVERFLOW_STOP && self->size == self->limit + READ_ROOM)
    return 0;
  if (self->size == self->capacity && make_room(self) < 0)
    return -ENOMEM;
  assert(self->size < self->capacity);
  int64_t got = read_more(self);
  if (got < 0)
    return got;
  self->size += (size_t)got;
  self->truncated |= self->size + (self->other ? self->other->size : 0) > self->limit;
  return got;
}

static int capture_output(void *data) {
  capture *self = data;
  int64_t got;
  do {
    got = take_output(self, await_read);
    if (self->truncated && self->overflow <= EDDY_OVERFLOW_STOP)
      eddy_scope_cancel(self->scope);
  } while (got > 0);
  return (int)got;
}

/* Takes what a stopped child left in the pipe. It does not read to the end, which never comes if a
 * daemon holds the pipe open. */
static void drain_pipe(capture *self) {
  int64_t left = sys_handle_is_open(self->pipe) ? (int64_t)eddy__sys_pipe_buffered(self->pipe) : 0;
  for (int64_t got; left > 0 && (got = take_output(self, read_buffered)) > 0;)
    left -= got;
}

static int feed_input(void *data) {
  const run *self = data;
  const eddy_process_run_options *options = &self->command->options;
  eddy_stream *input;
  EDDY_TRY(eddy_process_take_stream(self->process, SYS_CHILD_INPUT, &input));
  int result = eddy_write(input, options->input, options->input_size);
  if (result == 0)
    result = eddy_flush(input);
  eddy_stream_reset(input);
  return result == -EPIPE || result == -ECONNRESET ? 0 : result;
}

static int start_process(run *self) {
  const eddy_process_run_options *given = &self->command->options;
  eddy_process_options options = given->process;
  size_t count = MAX(options.stdio_count, SYS_STANDARD_DESCRIPTORS);
  eddy_stdio *stdio = calloc(count, sizeof *stdio);
  if (!stdio)
    return -ENOMEM;
  for (size_t i = 0; i < options.stdio_count; i++)
    stdio[i] = options.stdio[i];
  if (given->input_size > 0)
    stdio[SYS_CHILD_INPUT].kind = EDDY_STDIO_PIPE;
  else if (stdio[SYS_CHILD_INPUT].kind == EDDY_STDIO_DEFAULT)
    stdio[SYS_CHILD_INPUT].kind = EDDY_STDIO_NULL;
  for (int fd = SYS_CHILD_OUTPUT; fd <= SYS_CHILD_ERRORS; fd++)
    if (stdio[fd].kind == EDDY_STDIO_DEFAULT)
      stdio[fd].kind = EDDY_STDIO_PIPE;
  options.stdio = stdio;
  options.stdio_count = count;
  options.outlive = false;
  int result = eddy_process_start(self->command->argv, &options, &self->process);
  free(stdio);
  return result;
}

static sys_handle take_pipe(run *self, size_t index) {
  int fd = eddy_process_take_descriptor(self->process, index);
  return fd < 0 ? SYS_NO_HANDLE : sys_handle_of_descriptor(fd);
}

/* Feeds and captures the child until its pipes are closed. */
static int exchange(run *self, eddy_scope *childs_scope) {
  const eddy_process_run_options *options = &self->command->options;
  size_t limit = options->output_limit ? options->output_limit : DEFAULT_LIMIT;
  EDDY_SCOPE(pipes, .name = "process pipes");
  for (size_t i = 0; i < 2; i++) {
    capture *output = &self->outputs[i];
    *output = (capture){.pipe = take_pipe(self, SYS_CHILD_OUTPUT + i),
                        .limit = limit < SIZE_MAX / 4 ? limit : SIZE_MAX / 4,
                        .overflow = options->overflow,
                        .scope = childs_scope};
    if (options->shared_limit && options->overflow <= EDDY_OVERFLOW_STOP)
      output->other = &self->outputs[1 - i];
    if (sys_handle_is_open(output->pipe))
      EDDY_TRY(eddy_spawn(pipes, capture_output, output));
  }
  if (options->input_size > 0)
    EDDY_TRY(eddy_spawn(pipes, feed_input, self));
  else
    eddy__sys_close(take_pipe(self, SYS_CHILD_INPUT));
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
    memcpy(*end, self->bytes + skipped, kept.size);
  *end += kept.size;
  *(*end)++ = '\0';
  return kept;
}

static int report(run *self, bool timed_out, eddy_value *result) {
  capture *out = &self->outputs[0], *err = &self->outputs[1];
  drain_pipe(out);
  drain_pipe(err);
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
  run self = {data, .outputs = {{.pipe = SYS_NO_HANDLE}, {.pipe = SYS_NO_HANDLE}}};
  int status = supervise(&self);
  close_process(&self);
  if (self.pid && (status == 0 || status == -ETIMEDOUT))
    status = report(&self, status == -ETIMEDOUT, result);
  for (size_t i = 0; i < 2; i++) {
    eddy__sys_close(self.outputs[i].pipe);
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

typedef struct sync_run {
  command command;
  eddy_process_output *output;
  eddy_error *error;
} sync_run;

static int keep_outcome(int error, eddy_value result, void *data) {
  sync_run *self = data;
  self->output = result.pointer;
  self->error = error ? eddy_error_take(error) : NULL;
  return 0;
}

static void run_on_own_loop(void *data) {
  sync_run *self = data;
  eddy_loop *loop = NULL;
  /* For one child, epoll is the quicker to set up. */
  int64_t status = eddy_loop_new(&(eddy_loop_options){.backend = EDDY_BACKEND_EPOLL}, &loop);
  if (status >= 0)
    status = eddy_process_run_cb(self->command.argv, &self->command.options, keep_outcome, self);
  if (status >= 0)
    status = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE);
  /* Freeing the loop cancels a run that the loop's own failure has left unfinished. */
  eddy_error *failure = self->output || self->error ? NULL : eddy_error_take((int)status);
  eddy_loop_free(loop);
  if (!self->output && failure)
    self->error = eddy_error_add(self->error, failure);
  else
    eddy_error_release(failure);
}

/* The caller may be inside its own loop's callback, so the run gets a thread and a loop. */
int eddy_process_run_sync(const char *const *argv, const eddy_process_run_options *options,
                          eddy_process_output **output) {
  sync_run self = {.command = make_command(argv, options)};
  *output = NULL;
  piped_input *inputs;
  EDDY_TRY(eddy__share_streams(&self.command.options.process, &inputs));
  sys_thread thread;
  int status = eddy__sys_thread_start(&thread, "eddy-run-sync", run_on_own_loop, &self);
  if (status == 0)
    eddy__sys_thread_join(thread);
  eddy__piped_inputs_end(inputs);
  *output = self.output;
  return self.error ? eddy_rethrow(self.error) : status;
}
