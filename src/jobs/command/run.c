/* eddy jobs run: make the queue hold the input, work it, and print the outputs in order. */
#include "work.h"

/* After a signal, a store that has gone away must not hold up the exit. */
#define LAST_READ EDDY_SECONDS(1)

typedef struct run {
  shift shift;
  printer printer;
  int64_t items;
} run;

static int open_input(const invocation *call, eddy_jobs_input **input) {
  eddy_jobs_input_options options = {.fresh = call->fresh, .recipe = call->recipe};
  int result = eddy_jobs_input_open(call->queue, &options, input);
  if (result != -EBUSY)
    return result;
  eddy_error *busy = eddy_error_take(result);
  eddy__say("%s; waiting for it", eddy_error_message(busy));
  eddy_error_release(busy);
  options.wait = true;
  return eddy_jobs_input_open(call->queue, &options, input);
}

/* Says what an earlier command has left that holds this run back. */
static int mention_restraints(const invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy__limits_update(call, &status));
  phrase limits = eddy__phrase_limits(&status->limits);
  if (call->rate.starts == NOT_GIVEN && *limits.text)
    eddy__say("the queue's limits are: %s", limits.text);
  if (status->paused)
    eddy__say("the queue is paused until: eddy jobs resume %s", eddy__phrase_place(call).text);
  return 0;
}

/* Ctrl-C ends the rest of a pipeline too, which must not cut the jobs' grace short. */
static int print(void *data) {
  run *self = data;
  int result = eddy__printer_run(&self->printer);
  return result == -EPIPE && self->shift.signal ? 0 : result;
}

/* If nobody can take the output, the printer's failure cancels the worker too. */
static int work_and_print(run *self) {
  EDDY_SCOPE(scope, .name = "run");
  EDDY_TRY(eddy_spawn(scope, print, self));
  EDDY_TRY(eddy__shift_work(&self->shift));
  if (self->shift.signal)
    self->printer.patience = LAST_READ;
  eddy__printer_stop_following(&self->printer);
  return eddy_scope_join(scope);
}

static int conclude(const run *self) {
  const invocation *call = self->shift.call;
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  int exit_status = eddy__status_conclude(call, status);
  if (self->printer.printed < self->items)
    return eddy_fail(-ENODATA, "the output lacks %lld jobs that were deleted or retried meanwhile",
                     (long long)(self->items - self->printer.printed));
  if (self->printer.not_done != status->failed + status->cancelled)
    return eddy_fail(-ESTALE, "jobs were retried or deleted after their output was printed; the "
                              "same command prints it up to date");
  return exit_status;
}

static int work_input(run *self, eddy_jobs_input *input) {
  invocation *call = self->shift.call;
  int64_t skipped;
  EDDY_TRY(self->items = eddy__items_add(call, input, &skipped));
  if (!self->items)
    eddy__say("the input holds no items");
  if (skipped)
    eddy__say("skipped %lld of %lld items, which an earlier run has done; --fresh reruns them",
              (long long)skipped, (long long)self->items);
  EDDY_TRY(mention_restraints(call));

  EDDY_SCOPE(scope, .name = "signals");
  self->shift.scope = scope;
  EDDY_TRY(eddy__shift_listen(&self->shift));
  int result = work_and_print(self);
  if (!self->shift.signal && result == 0)
    result = conclude(self);
  if (!self->shift.signal || (result < 0 && result != -ECANCELED && result != -ETIMEDOUT))
    return result;
  eddy__say("stopped with the output of %lld of %lld items printed; the same command resumes",
            (long long)self->printer.printed, (long long)self->items);
  return STATUS_SIGNAL_BASE + self->shift.signal;
}

int eddy__command_run(invocation *call) {
  call->drain = true;
  run self = {.shift = {.call = call},
              .printer = {call, .query = {.filter.states = EDDY_JOBS_ENDED, .follow = true}}};
  eddy_jobs_input *input;
  EDDY_TRY(open_input(call, &input));
  int status = work_input(&self, input);
  eddy_jobs_input_close(input);
  return status;
}
