/* The subcommands that change a queue from outside. */
#include "command.h"
#include "console.h"
#include "report.h"

typedef int64_t queue_change(eddy_jobs_queue *queue, const eddy_jobs_filter *filter);

/* Applies `change` to each job that is named, or else to all. */
static int change_jobs(const invocation *call, queue_change *change, const char *verb) {
  eddy_jobs_filter filter = {.states = states_of(call), .older_than = call->older_than};
  int64_t total = 0, changed;
  int status = EXIT_SUCCESS;
  for (size_t i = 0; i < MAX(call->operand_count, 1); i++) {
    filter.number = call->operand_count ? cli_options_number(call->operands[i]) : 0;
    EDDY_TRY(changed = change(call->queue, &filter));
    total += changed;
    if (filter.number && !changed) {
      cli_say("job %s is missing, or in no state to be %s", call->operands[i], verb);
      status = STATUS_TROUBLE;
    }
  }
  cli_say("%s %lld job%s in queue %s", verb, (long long)total, plural(total),
          eddy_jobs_queue_name(call->queue));
  return status;
}

int cli_command_retry(invocation *call) { return change_jobs(call, eddy_jobs_retry, "requeued"); }

int cli_command_cancel(invocation *call) {
  return change_jobs(call, eddy_jobs_cancel, "cancelled");
}

int cli_command_clean(invocation *call) { return change_jobs(call, eddy_jobs_clean, "deleted"); }

static int set_paused(const invocation *call, bool paused) {
  EDDY_TRY(eddy_jobs_set_paused(call->queue, paused));
  cli_say("%s queue %s", paused ? "paused" : "resumed", eddy_jobs_queue_name(call->queue));
  return EXIT_SUCCESS;
}

int cli_command_pause(invocation *call) { return set_paused(call, true); }

int cli_command_resume(invocation *call) { return set_paused(call, false); }

int cli_limits_update(const invocation *call, eddy_jobs_status **status) {
  EDDY_TRY(eddy_jobs_get_status(call->queue, status));
  eddy_jobs_limits *limits = &(*status)->limits, before = *limits;
  if (call->concurrency != NOT_GIVEN)
    limits->concurrency = call->concurrency;
  if (call->keep != NOT_GIVEN)
    limits->keep = call->keep;
  if (call->rate.starts != NOT_GIVEN) {
    limits->rate = call->rate.starts;
    limits->period = call->rate.period;
  }
  if (call->keep_failed != NOT_GIVEN) {
    (*status)->keep_failed = call->keep_failed;
    EDDY_TRY(eddy_jobs_set_keep_failed(call->queue, call->keep_failed));
  }
  return memcmp(limits, &before, sizeof before) ? eddy_jobs_set_limits(call->queue, limits) : 0;
}

int cli_command_limit(invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(cli_limits_update(call, &status));
  phrase limits = cli_phrase_limits(status);
  cli_say("the limits of queue %s are: %s", eddy_jobs_queue_name(call->queue),
          *limits.text ? limits.text : "none");
  return EXIT_SUCCESS;
}
