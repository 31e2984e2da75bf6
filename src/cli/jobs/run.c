/* eddy jobs run: make the queue hold the input, work it, and print the outputs in order. */
#include "console.h"
#include "report.h"
#include "run_queue.h"
#include "work.h"

/* After a signal, a store that has gone away must not hold up the exit. */
#define LAST_READ EDDY_SECONDS(1)

typedef struct run {
  supervisor supervisor;
  printer printer;
  run_queue queue;
  int64_t items, reused;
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
static int print(void *data) {
  run *self = data;
  int result = cli_printer_run(&self->printer);
  return result == -EPIPE && self->supervisor.signal ? 0 : result;
}

/* If nobody can take the output, the printer's failure cancels the worker too. */
static int work_and_print(run *self) {
  EDDY_SCOPE(scope, .name = "run");
  EDDY_TRY(eddy_spawn(scope, print, self));
  int result = cli_supervisor_work(&self->supervisor);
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
  return eddy_scope_join(scope);
}

static int conclude(run *self) {
  const invocation *call = self->supervisor.call;
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  self->concluded = true;
  int exit_status = cli_status_conclude(call, status, self->reused, self->printer.first_done_at);
  if (self->printer.printed < self->items)
    cli_say("the output lacks %lld jobs that were deleted, retried or lost meanwhile",
            (long long)(self->items - self->printer.printed));
  else if (self->printer.printed > self->items)
    cli_say("the output has %lld jobs that others added to the queue meanwhile",
            (long long)(self->printer.printed - self->items));
  else if (self->printer.not_done != status->failed + status->cancelled)
    cli_say("jobs were retried or deleted after their output was printed");
  else
    return exit_status;
  if (self->printer.printed <= self->items)
    cli_advise_resuming(call, "to print it whole and up to date", call->queue);
  return STATUS_TROUBLE;
}

static int work_input(run *self) {
  invocation *call = self->supervisor.call;
  EDDY_TRY(self->items = cli_items_add(call, self->queue.input, &self->reused));
  if (!self->items)
    cli_say("the input holds no items");
  else if (self->reused)
    cli_say("resuming: %lld of %lld items are done already", (long long)self->reused,
            (long long)self->items);
  else if (self->queue.resumed)
    cli_say("there is nothing to resume, so every item runs");
  EDDY_TRY(mention_limits(call));

  EDDY_SCOPE(scope, .name = "signals");
  self->supervisor.scope = scope;
  EDDY_TRY(cli_supervisor_listen(&self->supervisor));
  int result = work_and_print(self);
  if (!self->supervisor.signal && result == 0)
    result = conclude(self);
  if (!self->supervisor.signal || (result < 0 && result != -ECANCELED && result != -ETIMEDOUT))
    return result;
  cli_say("stopped with the output of %lld of %lld items printed", (long long)self->printer.printed,
          (long long)self->items);
  cli_advise_resuming(call, "to resume", call->queue);
  return STATUS_SIGNAL_BASE + self->supervisor.signal;
}

int cli_command_run(invocation *call) {
  call->drain = true;
  run self = {.supervisor = {.call = call},
              .printer = {call, .query = {.filter.states = EDDY_JOBS_ENDED, .follow = true}}};
  EDDY_TRY(cli_run_queue_open(call, &self.queue));
  int status = work_input(&self);
  if (status == EXIT_SUCCESS || status == STATUS_JOBS_FAILED || status == -EPIPE)
    cli_run_queue_supersede(call, &self.queue);
  /* A run whose reader has left, as head does, does not count as interrupted: nobody wants it
   * resumed. */
  if (self.concluded || status == -EPIPE)
    eddy_jobs_input_close(self.queue.input);
  else
    eddy_jobs_input_abandon(self.queue.input);
  return status;
}
