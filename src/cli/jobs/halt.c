/* --halt: stopping a run once too many of its jobs have failed. */
#include "console.h"
#include "work.h"

#include <eddy/timer.h>

/* While the total is unknown, a percentage is of the items so far, but of no fewer than this. One
 * failure among the first two lines of a slow pipe is not half of the run. */
enum { LEAST_GUESSED_TOTAL = 100 };

static bool has_too_many_failures(const supervisor *self) {
  const halt_rule *rule = &self->call->halt;
  const run_totals *totals = &self->call->totals;
  if (!rule->in_percent)
    return (double)self->failed_jobs >= rule->failures;
  int64_t total = MAX(totals->items, totals->growing ? LEAST_GUESSED_TOTAL : 1);
  return (double)self->failed_jobs * 100 >= rule->failures * (double)total;
}

static int stop_running_jobs(void *data) {
  supervisor *self = data;
  if (self->worker)
    eddy_jobs_worker_stop(self->worker, 0);
  return 0;
}

static int stop_running_jobs_soon(void *data) {
  return (int)MIN(eddy_immediate(stop_running_jobs, data), 0);
}

void cli_halt(supervisor *self, halt_time when) {
  self->halted = true;
  if (self->worker)
    eddy_jobs_worker_stop(self->worker, EDDY_FOREVER);
  /* An attempt that has just failed is still running, and must not be handed back with the rest. */
  if (when == HALT_NOW && eddy_scope_call(self->scope, stop_running_jobs_soon, self) < 0)
    stop_running_jobs(self);
}

void cli_halt_if_due(supervisor *self) {
  const halt_rule *rule = &self->call->halt;
  if (rule->when == HALT_NEVER || is_stopping(self) || !has_too_many_failures(self))
    return;
  cli_say("halting, since %lld job%s failed: %s", (long long)self->failed_jobs,
          self->failed_jobs == 1 ? " has" : "s have",
          rule->when == HALT_NOW ? "running jobs are stopped" : "running jobs may finish");
  cli_halt(self, rule->when);
}
