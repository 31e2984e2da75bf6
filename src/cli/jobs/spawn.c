/* Working a job by running the command once for it. Each attempt is a task, which starts the
 * command, collects its output and waits for its end. */
#include "console.h"
#include "template.h"
#include "work.h"

#include <assert.h>
#include <eddy/io.h>
#include <signal.h>

typedef struct execution {
  eddy_link link; /* in the supervisor's list, once it has started */
  const supervisor *owner;
  eddy_jobs_attempt *attempt;
  job_mark mark;
  size_t slot;           /* from 0 */
  eddy_process *process; /* until it is closed */
  int output, errors;
  error_lines error_lines;
} execution;

static int take_output(execution *self, eddy_bytes bytes) {
  const supervisor *owner = self->owner;
  size_t old_size = eddy_jobs_attempt_output(self->attempt).size;
  int result = eddy_jobs_write(self->attempt, bytes.data, bytes.size);
  if (!owner->early || !owner->call->line_buffer)
    return result;
  /* Past --max-output, the lines that did fit are printed too. */
  eddy_error *failure = result < 0 ? eddy_error_take(result) : NULL;
  result = cli_early_lines(owner->early, self->attempt, old_size);
  return failure ? eddy_rethrow(failure) : result;
}

static int take_errors(execution *self, eddy_bytes bytes) {
  eddy_jobs_log(self->attempt, bytes.data, bytes.size);
  return cli_error_lines_write(&self->error_lines, self->owner->call,
                               eddy_jobs_attempt_job(self->attempt), bytes);
}

/* Passes on what the command writes to a pipe, until its end. */
static int collect(execution *self, int fd) {
  /* The bytes are passed on before the next wait, so all commands can share this buffer. */
  static char bytes[64 << 10];
  for (;;) {
    EDDY_TRY(eddy_wait_ready(fd, EDDY_READABLE));
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof bytes));
    if (size <= 0)
      return size < 0 ? -errno : 0;
    EDDY_TRY(
        (fd == self->output ? take_output : take_errors)(self, (eddy_bytes){bytes, (size_t)size}));
  }
}

static int collect_errors(void *data) {
  execution *self = data;
  return collect(self, self->errors);
}

/* If the program is the same for every item and cannot be run, all of them would fail. */
static int check_start(supervisor *owner, int result) {
  if (result == -E2BIG)
    return eddy_wrap(result, "the item is too long for an argument, so use --workers or --handler");
  bool unusable = result == -ENOEXEC || result == -ENOENT || result == -EACCES;
  if (!unusable || !owner->call->program)
    return result;
  if (result != -EACCES && access(owner->call->program, F_OK) == 0)
    result = eddy_wrap(result, "a script needs a #! line that names its interpreter, without a CR");
  cli_supervisor_fail(owner, result);
  return -ECANCELED;
}

static int start(supervisor *owner, execution *self) {
  static const eddy_stdio STDIO[] = {
      {.kind = EDDY_STDIO_NULL}, {.kind = EDDY_STDIO_PIPE}, {.kind = EDDY_STDIO_PIPE}};
  OWNED const char **argv = NULL;
  EDDY_TRY(cli_arguments_make(owner->call->template, eddy_jobs_attempt_job(self->attempt),
                              (int64_t)self->slot + 1, &argv));
  eddy_process_options options = {.program = owner->call->program,
                                  .stdio = STDIO,
                                  .stdio_count = COUNT(STDIO),
                                  .keep = owner->inherited.numbers,
                                  .keep_count = owner->inherited.count,
                                  .group = EDDY_GROUP_NO_TERMINAL,
                                  .grace = STOP_GRACE};
  options.environment = cli_tracker_environment(owner->tracker, &self->mark);
  return check_start(owner, eddy_process_start(argv, &options, &self->process));
}

static int watch(const supervisor *owner, execution *self) {
  EDDY_SCOPE(scope, .name = "command's output");
  EDDY_TRY(eddy_spawn(scope, collect_errors, self));
  EDDY_TRY(collect(self, self->output));
  EDDY_TRY(eddy_scope_join(scope));
  EDDY_TRY(eddy_process_wait(self->process));
  eddy_exit exit = eddy_process_exit(self->process);
  eddy_jobs_set_exit_status(self->attempt, exit.code);
  if (exit.code && !cli_supervisor_await_shutdown(owner, &exit))
    cli_supervisor_defer_failure(owner, self->attempt);
  return exit.code ? eddy_fail(-ECHILD, "the command %s", cli_phrase_exit(&exit).text) : 0;
}

/* Leaving the scope stops the group of a command that still runs, and waits for it. */
static int execute(supervisor *owner, execution *self) {
  EDDY_SCOPE(scope, .name = "command");
  /* A worker died with this job (src/jobs/recover.c), and its processes may still be running. */
  if (eddy_jobs_attempt_job(self->attempt)->deaths) {
    EDDY_TRY(cli_tracker_kill(owner->tracker, &self->mark));
    eddy_jobs_restart_timeout(self->attempt);
  }
  EDDY_TRY(start(owner, self));
  eddy_list_push(&owner->executions, &self->link);
  self->output = eddy_process_take_descriptor(self->process, STDOUT_FILENO);
  self->errors = eddy_process_take_descriptor(self->process, STDERR_FILENO);
  int result = watch(owner, self);
  if (eddy_jobs_stop_reason(self->attempt) == EDDY_JOBS_STOP_LEASE)
    eddy_process_signal_group(self->process, SIGKILL);
  else if (result == -EFBIG)
    eddy_process_stop(self->process);
  eddy_process_close(self->process);
  self->process = NULL;
  return result;
}

/* After a worker's death the next attempt does this, since the job's `deaths` tells it to. A
 * hand-back or a cancellation leaves no such trace, so we must do it now. */
static void kill_descendants(supervisor *owner, const execution *self) {
  eddy_error *current = eddy_error_swap(NULL);
  {
    EDDY_SCOPE(scope, .name = "descendants", .shield = true);
    cli_tracker_kill(owner->tracker, &self->mark);
  }
  eddy_error_release(eddy_error_swap(current));
}

void cli_spawn_signal(supervisor *owner, int signal) {
  EDDY_LIST_EACH (link, &owner->executions) {
    execution *each = EDDY_CONTAINER(link, execution, link);
    if (each->process)
      eddy_process_signal_group(each->process, signal);
    cli_tracker_signal(owner->tracker, &each->mark, signal);
    if (signal == SIGCONT)
      eddy_jobs_restart_timeout(each->attempt);
  }
}

/* Returns the lowest free slot. The library runs no more handlers than there are. */
static size_t take_slot(supervisor *owner) {
  char *slot = memchr(owner->slots, false, (size_t)owner->call->jobs);
  assert(slot);
  *slot = true;
  return (size_t)(slot - owner->slots);
}

int cli_spawn_job(eddy_jobs_attempt *attempt, void *data) {
  supervisor *owner = data;
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  execution self = {.owner = owner,
                    .attempt = attempt,
                    .mark = {job->number, job->added_at, eddy_now()},
                    .slot = take_slot(owner)};
  eddy_list_init(&self.link);
  int result = execute(owner, &self);
  cli_error_lines_end(&self.error_lines);
  result = cli_supervisor_check(owner, attempt, result);
  if (!eddy_list_empty(&self.link)) {
    if (eddy_jobs_stop_reason(attempt) || result == -EFBIG)
      kill_descendants(owner, &self);
    eddy_list_remove(&self.link);
    /* Closing these earlier would kill, by SIGPIPE, a command that prints while it cleans up. */
    close(self.output);
    close(self.errors);
  }
  owner->slots[self.slot] = false;
  return result;
}
