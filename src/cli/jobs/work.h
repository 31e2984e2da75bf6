/* What the files that run the user's command share. */
#ifndef EDDY_CLI_JOBS_WORK_H
#define EDDY_CLI_JOBS_WORK_H

#include "command.h"
#include "output.h"

#include <eddy/lowlevel/jobs_pool.h>
#include <eddy/process.h>
#include <jansson.h>

/* --- descendants.c: a command's descendants, even those that have left its group --- */

typedef struct tracker tracker;

/* Names an attempt at a job of the tracker's queue. */
typedef struct job_mark {
  int64_t number;
  eddy_time added_at;
  eddy_time started_at; /* by eddy_now(), which the processes of a host share */
} job_mark;

/* The caller frees the tracker, even after a failure. */
int cli_tracker_new(const invocation *call, tracker **made);
void cli_tracker_free(tracker *self);

/* Returns the environment for the attempt's command, which lasts until the next call. */
const char *const *cli_tracker_environment(tracker *self, const job_mark *mark);

/* Kills the processes of this attempt and of the job's earlier ones, and waits for their end. */
int cli_tracker_kill(tracker *self, const job_mark *attempt);

/* Signals the same processes, without suspending. */
void cli_tracker_signal(tracker *self, const job_mark *attempt, int signal);

/* --- inherited.c: descriptors to pass on --- */

typedef struct descriptor_list {
  int *numbers; /* ascending, and above the standard three */
  size_t count;
} descriptor_list;

/* Fills an empty list. The caller frees its numbers, even after a failure. */
int cli_inherited_list(descriptor_list *list);

/* Returns the lowest number that is neither in the list nor a standard descriptor. */
int cli_inherited_first_gap(const descriptor_list *list);

/* --- work.c, spawn.c, pool.c, suspend.c: working --- */

typedef struct failure_log failure_log;

/* See work.c. */
typedef struct supervisor {
  invocation *call;
  eddy_jobs_worker *worker; /* while it runs */
  eddy_scope *scope;        /* of all that the subcommand does meanwhile */
  struct pool *pool;
  tracker *tracker;
  descriptor_list inherited;
  eddy_link executions; /* spawn.c: the commands that have started */
  char *slots;          /* spawn.c: for {%}, whether each is taken */
  early_output *early;  /* or NULL */
  failure_log *failures;
  int64_t failed_jobs;
  bool halted;
  bool few_files;     /* the hard limit may be too low for any command */
  int starts_refused; /* in a row, for lack of descriptors */
  int signal;         /* the first that came */
  eddy_time signalled_at;
  eddy_error *failure;
} supervisor;

static inline bool is_stopping(const supervisor *self) {
  return self->signal || self->halted || self->failure;
}

/* Has SIGINT and SIGTERM stop the supervisor, until the current scope ends. */
int cli_supervisor_listen(supervisor *self);

/* Works the queue until it is drained, if the invocation asks for that, or until stopped. */
int cli_supervisor_work(supervisor *self);

/* Has the work end once the queue is drained. */
void cli_supervisor_drain(supervisor *self);

/* Stops work with a failure that every other job would meet too. Every job is handed back. */
void cli_supervisor_fail(supervisor *self, int result);

/* Call before an attempt ends with `result`. If a shortage or a shutdown is to blame, the job is
 * handed back. Otherwise early output is printed, and a failure is told and counted. Returns
 * `result`, with its error still current. */
int cli_supervisor_check(supervisor *self, eddy_jobs_attempt *attempt, int result);

/* Call for a failure that a shutdown may turn out to have caused. See eddy_jobs_defer_failure(). */
void cli_supervisor_defer_failure(const supervisor *self, eddy_jobs_attempt *attempt);

/* A shutdown signals every process, in no set order. If the command ended by SIGTERM or SIGINT,
 * this waits a moment in case we are next, and returns true. */
bool cli_supervisor_await_shutdown(const supervisor *self, const eddy_exit *exit);

/* How long a command has between SIGTERM and SIGKILL. */
#define STOP_GRACE EDDY_SECONDS(1)

/* Handlers, whose data is the supervisor: a task that runs the command once, and a callback that
 * hands the job to a long-lived process. */
int cli_spawn_job(eddy_jobs_attempt *attempt, void *data);
int cli_pool_job(eddy_jobs_attempt *attempt, void *data);

/* Runs the supervisor's worker with a pool of long-lived processes, and waits for those to end. */
int cli_pool_work(supervisor *owner);

/* Signal every command. With SIGCONT, the jobs' timeouts start anew. */
void cli_spawn_signal(supervisor *owner, int signal);
void cli_pool_signal(struct pool *self, int signal);

/* Calls `work`, during which Ctrl-Z suspends the supervisor's commands along with this process. */
int cli_suspend_during(supervisor *self, int (*work)(supervisor *));

/* Acts on a Ctrl-Z that has come. For code that blocks the loop. */
void cli_suspend_if_asked(void);

/* --- failures.c, halt.c --- */

/* Prints a line for a failed attempt, or counts it among many equal ones. */
void cli_failures_tell(supervisor *self, const eddy_jobs_job *job, const eddy_error *error);

/* Prints the last counts. */
void cli_failures_end(supervisor *self);

/* Stops the worker: at once, or only if the invocation's --halt says so. */
void cli_halt(supervisor *self, halt_time when);
void cli_halt_if_due(supervisor *self);

/* --- channel.c: a long-lived process --- */

typedef struct channel {
  eddy_process *process;
  eddy_stream *requests, *answers; /* the same stream for a script */
} channel;

/* Starts the supervisor's command or handler. The caller closes the channel, even after a failure.
 */
int cli_channel_open(channel *self, const supervisor *owner);

/* Lets the process read the end of its input, which tells it to exit. */
void cli_channel_end_requests(channel *self);

/* Stops the process if it still runs, without waiting for it. */
void cli_channel_close(channel *self);

/* --- protocol.c: what long-lived workers read and write --- */

/* Asks for a job to be worked under `id`, or with a NULL job for that work to be given up. */
int cli_protocol_ask(eddy_stream *to, int64_t id, const eddy_jobs_job *job);

/* Waits for the next answer, and returns its id, or 0 at the end. The caller releases the answer.
 * Fails with -EPROTO for a line that is no answer. */
int64_t cli_protocol_read(eddy_stream *from, json_t **answer);

/* Gives the attempt the answer's output and log, and returns the attempt's result. */
int cli_protocol_apply(const json_t *answer, eddy_jobs_attempt *attempt);

#endif
