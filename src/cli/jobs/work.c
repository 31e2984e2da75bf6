/* The supervisor: what `run` and `work` put around the library's worker. It picks the handler
 * (spawn.c or pool.c), turns signals into a stop, and sees how each attempt ends.
 *
 * The first SIGINT or SIGTERM stops the worker with the grace period, and a second with none.
 * `failure` is set by trouble that every job would meet, and also stops the worker with no grace.
 * `halted` is set by --halt (halt.c). None of them is ever undone. */
#include "work.h"
#include "console.h"
#include "report.h"

#include <eddy/pool.h>
#include <eddy/signal.h>
#include <sys/resource.h>

/* timeout(1) and others signal both the process and its group, which is one request. */
#define DUPLICATE_SIGNAL_TIME EDDY_MS(10)
/* How much later than a command a shutdown may signal us. */
#define SHUTDOWN_LAG EDDY_MS(250)
/* Past the grace, for stopping commands, recording that, and printing. */
#define WIND_DOWN EDDY_SECONDS(5)

enum { FILES_FOR_A_COMMAND = 5, FILES_OF_OUR_OWN = 64, MOST_REFUSED_STARTS = 3 };

static void stop_for(supervisor *self, int signal) {
  if (self->signal && eddy_now() - self->signalled_at < DUPLICATE_SIGNAL_TIME)
    return;
  eddy_time grace = self->signal || !self->worker ? 0 : self->call->grace;
  if (grace)
    cli_say("stopping: running jobs get %s to finish, or %s to hand them back",
            cli_phrase_duration(grace).text,
            signal == SIGINT ? "press Ctrl-C again" : "signal again");
  self->signal = self->signal ?: signal;
  self->signalled_at = eddy_now();
  if (self->worker) {
    eddy_jobs_worker_stop(self->worker, grace);
    eddy_scope_set_deadline(self->scope, eddy_deadline(grace + WIND_DOWN));
  } else {
    eddy_scope_cancel(self->scope);
  }
}

static int on_interrupt(void *data) {
  stop_for(data, SIGINT);
  return 0;
}

static int on_terminate(void *data) {
  stop_for(data, SIGTERM);
  return 0;
}

static void (*relay_interrupt)(int);

static void relay_unless_typed(int signal, siginfo_t *info, void *context) {
  if (info->si_code != SI_KERNEL)
    relay_interrupt(signal);
}

/* A shell script's & starts us with SIGINT ignored, so that Ctrl-C spares the background. But kill
 * -INT is meant for us, so we listen, and drop only the signals that the terminal sent. When the
 * listener ends, it restores the action from before both handlers. */
static int listen_for_interrupt(supervisor *self) {
  struct sigaction inherited, action;
  sigaction(SIGINT, NULL, &inherited);
  EDDY_TRY(eddy_watch_signal(SIGINT, on_interrupt, self));
  if (inherited.sa_handler != SIG_IGN)
    return 0;
  sigaction(SIGINT, NULL, &action);
  relay_interrupt = action.sa_handler;
  action.sa_sigaction = relay_unless_typed;
  action.sa_flags |= SA_SIGINFO;
  return sigaction(SIGINT, &action, NULL) < 0 ? -errno : 0;
}

int cli_supervisor_listen(supervisor *self) {
  EDDY_TRY(listen_for_interrupt(self));
  EDDY_TRY(eddy_watch_signal(SIGTERM, on_terminate, self));
  return 0;
}

/* `code` is 128 plus the signal, both for a command that was killed and for a shell that passes
 * that on. */
bool cli_supervisor_await_shutdown(const supervisor *self, const eddy_exit *exit) {
  if (exit->code != STATUS_SIGNAL_BASE + SIGTERM && exit->code != STATUS_SIGNAL_BASE + SIGINT)
    return false;
  if (!self->signal)
    eddy_sleep(SHUTDOWN_LAG);
  return true;
}

void cli_supervisor_fail(supervisor *self, int result) {
  eddy_error *error = eddy_error_take(result);
  if (self->failure)
    eddy_error_release(error);
  else
    self->failure = error;
  eddy_jobs_worker_stop(self->worker, 0);
}

void cli_supervisor_drain(supervisor *self) {
  self->call->drain = true;
  if (self->worker)
    eddy_jobs_worker_drain(self->worker);
}

/* A halt stops the worker, which would then hand back the very failures that it counted. */
void cli_supervisor_defer_failure(const supervisor *self, eddy_jobs_attempt *attempt) {
  if (self->call->halt.when == HALT_NEVER)
    eddy_jobs_defer_failure(attempt);
}

int cli_supervisor_check(supervisor *self, eddy_jobs_attempt *attempt, int result) {
  /* If the limit on open files is too low for even one command, waiting will not help. An earlier
   * command that started proves nothing, since the heartbeat thread may have opened its descriptors
   * later. */
  self->starts_refused = result == -EMFILE ? self->starts_refused + 1 : 0;
  if (self->few_files && self->starts_refused == MOST_REFUSED_STARTS)
    cli_supervisor_fail(
        self,
        eddy_fail(-EMFILE, "the limit on open files is too low to run a command: raise ulimit -n"));
  /* A command may trap the signal that stops us too, and then fail in any way at all. */
  if (eddy_jobs_is_shortage(result) || (result == -ECHILD && self->signal))
    eddy_jobs_hand_back(attempt);
  eddy_jobs_stop stop = eddy_jobs_stop_reason(attempt);
  if (stop && stop != EDDY_JOBS_STOP_TIMEOUT)
    return result;
  bool failed = stop || result < 0;
  if (self->early)
    cli_early_end(self->early, attempt, !failed);
  if (!failed)
    return result;
  eddy_error *error =
      stop ? eddy_error_new(-ETIMEDOUT, NULL, "timed out") : eddy_error_take(result);
  cli_failures_tell(self, eddy_jobs_attempt_job(attempt), error);
  self->failed_jobs += eddy_jobs_is_last_attempt(attempt);
  cli_halt_if_due(self);
  return eddy_rethrow(error);
}

static void report_trouble(const eddy_error *error, void *data) {
  cli_say("%s", cli_phrase_error(error).text);
}

/* Returns how many of the processes the limit on open files allows. Commands inherit the limit, and
 * some mind a high one, so it is raised no further than needed. */
static int64_t make_room_for(supervisor *self, int64_t processes) {
  int64_t taken = FILES_OF_OUR_OWN + (int64_t)self->inherited.count;
  rlim_t wanted = (rlim_t)(processes * FILES_FOR_A_COMMAND + taken);
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= wanted)
    return processes;
  limit.rlim_cur = MIN(wanted, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
  int64_t most = MAX(((int64_t)limit.rlim_cur - taken) / FILES_FOR_A_COMMAND, 1);
  if (most < processes)
    cli_say("the limit on open files allows only %lld command%s at once", (long long)most,
            plural(most));
  self->few_files = (int64_t)limit.rlim_cur < taken;
  return most;
}

static void choose_concurrency(supervisor *self) {
  invocation *call = self->call;
  call->jobs = call->jobs ?: call->workers ?: eddy_core_count();
  if (call->workers || call->handler)
    call->workers = make_room_for(self, call->workers ?: 1);
  else
    call->jobs = make_room_for(self, call->jobs);
}

static int run_worker(supervisor *self) {
  if (self->call->workers)
    return cli_pool_work(self);
  OWNED char *slots = self->slots = calloc((size_t)self->call->jobs, 1);
  if (!slots)
    return -ENOMEM;
  int result = cli_tracker_new(self->call, &self->tracker) ?: eddy_jobs_worker_run(self->worker);
  cli_tracker_free(self->tracker);
  return result;
}

static int work_queue(supervisor *self) {
  invocation *call = self->call;
  choose_concurrency(self);
  eddy_jobs_worker_options options = {.task = call->workers ? NULL : cli_spawn_job,
                                      .callback = call->workers ? cli_pool_job : NULL,
                                      .on_trouble = report_trouble,
                                      .data = self,
                                      .concurrency = (size_t)call->jobs,
                                      .drain = call->drain,
                                      .policy = policy_of(call),
                                      .lease = call->lease,
                                      .output_limit = (size_t)call->output_limit};
  if (self->halted)
    return 0;
  EDDY_SCOPE(scope, .name = "supervisor");
  EDDY_TRY(cli_progress_start(call));
  EDDY_TRY(eddy_jobs_worker_new(call->queue, &options, &self->worker));
  eddy_list_init(&self->executions);
  int result = cli_suspend_during(self, run_worker);
  eddy_jobs_worker_free(self->worker);
  self->worker = NULL;
  cli_failures_end(self);
  if (self->failure && result < 0)
    self->failure = eddy_error_add(self->failure, eddy_error_take(result));
  return self->failure ? eddy_rethrow(self->failure) : result;
}

int cli_supervisor_work(supervisor *self) {
  int result = cli_inherited_list(&self->inherited) ?: work_queue(self);
  free(self->inherited.numbers);
  return result;
}

int cli_command_work(invocation *call) {
  EDDY_SCOPE(scope, .name = "work");
  supervisor self = {.call = call, .scope = scope};
  EDDY_TRY(cli_supervisor_listen(&self));
  int result = cli_supervisor_work(&self);
  return result == -ECANCELED ? EXIT_SUCCESS : result;
}
