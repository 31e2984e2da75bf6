/* eddy jobs run: make the queue hold the input, work it, and print the outputs. */
#include "console.h"
#include "feed.h"

/* After a signal, a store that has gone away must not hold up the exit. */
#define LAST_READ EDDY_SECONDS(1)

typedef struct run {
  supervisor supervisor;
  feeder feeder;
  printer printer;
  run_queue queue;
  bool concluded; /* every job ended, and its output was printed or is known to be lacking */
} run;

/* Tells the user of limits or a pause that an earlier command left on the queue. */
static int mention_limits(const invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(cli_limits_update(call, &status));
  phrase limits = cli_phrase_limits(status);
  if (call->rate.starts == NOT_GIVEN && *limits.text)
    cli_say("the queue's limits are: %s", limits.text);
  if (status->paused)
    cli_advise(call, "the queue is paused until", "resume");
  return 0;
}

/* Ctrl-C ends the rest of a pipeline too, which must not cut the jobs' grace short. */
static int unless_stopping(const run *self, int result) {
  return result == -EPIPE && self->supervisor.signal ? 0 : result;
}

static int print_in_order(void *data) {
  run *self = data;
  return unless_stopping(self, cli_printer_run(&self->printer));
}

static int print_early(void *data) {
  run *self = data;
  return unless_stopping(self, cli_early_run(self->printer.early));
}

/* A worker that stops before the input has ended takes the feeder with it. */
static int feed_and_work(run *self) {
  if (!self->supervisor.call->totals.growing)
    return cli_supervisor_work(&self->supervisor);
  EDDY_SCOPE(scope, .name = "input");
  EDDY_TRY(eddy_spawn(scope, cli_feed_stream, &self->feeder));
  return cli_supervisor_work(&self->supervisor);
}

/* If nobody can take the output, the printer's failure cancels the worker too. */
static int work_and_print(run *self) {
  EDDY_SCOPE(scope, .name = "run");
  EDDY_TRY(eddy_spawn(scope, print_in_order, self));
  if (self->printer.early)
    EDDY_TRY(eddy_spawn(scope, print_early, self));
  int result = feed_and_work(self);
  if (result == -ECANCELED)
    return eddy_scope_join(scope) ?: result;
  if (result < 0) {
    /* The printer may be failing for the same cause, which is not worth telling twice. */
    eddy_error *failure = eddy_error_take(result);
    eddy_scope_cancel(scope);
    eddy_scope_join(scope);
    return eddy_rethrow(failure);
  }
  if (self->supervisor.signal)
    self->printer.patience = LAST_READ;
  cli_printer_stop_following(&self->printer);
  if (self->printer.early)
    cli_early_finish(self->printer.early);
  return eddy_scope_join(scope);
}

static int leave_unfinished(const run *self, int exit_status) {
  const invocation *call = self->supervisor.call;
  cli_say("stopped with the output of %lld of %lld items printed%s",
          (long long)self->printer.printed, (long long)call->totals.items,
          call->totals.growing ? ", before the input's end" : "");
  cli_advise_resuming(call, "to resume", call->queue);
  return exit_status;
}

static int leave_at_fault(const run *self) {
  const invocation *call = self->supervisor.call;
  cli_say("stopped at that fault in the input, with the output of %lld item%s printed",
          (long long)self->printer.printed, plural(self->printer.printed));
  cli_advise_resuming(call, "to resume after mending that", call->queue);
  return STATUS_TROUBLE;
}

/* Says how the output differs from the queue, if others have changed that meanwhile. */
static bool mention_changes(const run *self, const eddy_jobs_status *status) {
  const printer *printed = &self->printer;
  int64_t items = self->supervisor.call->totals.items;
  if (printed->printed < items)
    cli_say("the output lacks %lld jobs that were deleted, retried or lost meanwhile",
            (long long)(items - printed->printed));
  else if (printed->printed > items)
    cli_say("the output has %lld jobs that others added to the queue meanwhile",
            (long long)(printed->printed - items));
  else if (printed->failed + printed->cancelled != status->failed + status->cancelled)
    cli_say("jobs were retried or deleted after their output was printed");
  else
    return false;
  if (printed->printed <= items)
    cli_advise_resuming(self->supervisor.call, "to print it whole and up to date",
                        self->supervisor.call->queue);
  return true;
}

static int conclude(run *self) {
  const invocation *call = self->supervisor.call;
  const printer *printed = &self->printer;
  EDDY_TRY(cli_feed_trim(&self->feeder));
  if (self->feeder.bad_input)
    return leave_at_fault(self);
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  if (self->supervisor.halted && (call->totals.growing || status->waiting))
    return leave_unfinished(self, STATUS_JOBS_FAILED);
  self->concluded = true;
  if (call->totals.trimmed) {
    status->done = printed->printed - printed->failed - printed->cancelled;
    status->failed = printed->failed;
    status->cancelled = printed->cancelled;
  }
  int exit_status =
      cli_status_conclude(call, status, self->feeder.batch.known, printed->first_done_at);
  return mention_changes(self, status) ? STATUS_TROUBLE : exit_status;
}

static int work_input(run *self) {
  invocation *call = self->supervisor.call;
  if (call->totals.growing)
    EDDY_TRY(eddy_event_new(&self->printer.fed));
  else
    EDDY_TRY(cli_feed_whole(&self->feeder));
  EDDY_TRY(mention_limits(call));
  EDDY_TRY(cli_output_open(self->printer.to));
  if (prints_early(call))
    EDDY_TRY(cli_early_new(call, self->printer.to, &self->printer.early));
  self->supervisor.early = self->printer.early;

  EDDY_SCOPE(scope, .name = "signals");
  self->supervisor.scope = scope;
  EDDY_TRY(cli_supervisor_listen(&self->supervisor));
  int result = work_and_print(self);
  if (!self->supervisor.signal && result == 0)
    result = conclude(self);
  if (!self->supervisor.signal || (result < 0 && result != -ECANCELED && result != -ETIMEDOUT))
    return result;
  return leave_unfinished(self, STATUS_SIGNAL_BASE + self->supervisor.signal);
}

int cli_command_run(invocation *call) {
  call->drain = !call->totals.growing;
  OUTPUT(out);
  run self = {.supervisor = {.call = call},
              .printer = {call, &out, .query = {.filter.states = EDDY_JOBS_ENDED, .follow = true}}};
  EDDY_TRY(cli_run_queue_open(call, &self.queue));
  self.feeder = (feeder){&self.supervisor, &self.printer, &self.queue,
                         .batch = {call, .input = self.queue.input}, .began = time(NULL)};
  int status = work_input(&self);
  cli_batch_free(&self.feeder.batch);
  cli_early_free(self.printer.early);
  eddy_event_free(self.printer.fed);

  if ((self.concluded && status <= STATUS_JOBS_FAILED) || status == -EPIPE)
    cli_run_queue_supersede(call, &self.queue);
  /* A run whose reader has left, as head does, does not count as interrupted: nobody wants it
   * resumed. */
  if (self.concluded || status == -EPIPE)
    eddy_jobs_input_close(self.queue.input);
  else
    eddy_jobs_input_abandon(self.queue.input);
  return status;
}
