/* Working a job by running the command once for it. Each attempt is a task, which starts the
 * command, collects its output and waits for its end. */
#include "console.h"
#include "work.h"

#include <eddy/io.h>
#include <signal.h>

typedef struct execution {
  eddy_link link; /* in the supervisor's list, once it has started */
  eddy_jobs_attempt *attempt;
  job_mark mark;
  eddy_process *process; /* until it is closed */
  int output, errors;
} execution;

/* Passes on what the command writes to a pipe, until its end. */
static int collect(execution *self, int fd) {
  /* The bytes are passed on before the next wait, so all commands can share this buffer. */
  static char bytes[64 << 10];
  for (;;) {
    EDDY_TRY(eddy_wait_ready(fd, EDDY_READABLE));
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof bytes));
    if (size <= 0)
      return size < 0 ? -errno : 0;
    if (fd == self->output) {
      EDDY_TRY(eddy_jobs_write(self->attempt, bytes, (size_t)size));
    } else {
      eddy_jobs_log(self->attempt, bytes, (size_t)size);
      cli_console_write(STDERR_FILENO, bytes, (size_t)size);
    }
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
  const eddy_jobs_job *job = eddy_jobs_attempt_job(self->attempt);
  if (strlen(job->item) != job->item_size)
    return eddy_fail(-EILSEQ, "an item with a NUL byte cannot be an argument");
  OWNED const char **argv = cli_template_fill(owner->call->command, job);
  if (!argv)
    return -ENOMEM;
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
    eddy_jobs_defer_failure(self->attempt);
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

int cli_spawn_job(eddy_jobs_attempt *attempt, void *data) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  execution self = {.attempt = attempt, .mark = {job->number, job->added_at, eddy_now()}};
  eddy_list_init(&self.link);
  int result = cli_supervisor_check(data, attempt, execute(data, &self));
  if (!eddy_list_empty(&self.link)) {
    if (eddy_jobs_stop_reason(attempt) || result == -EFBIG)
      kill_descendants(data, &self);
    eddy_list_remove(&self.link);
    /* Closing these earlier would kill, by SIGPIPE, a command that prints while it cleans up. */
    close(self.output);
    close(self.errors);
  }
  return result;
}
