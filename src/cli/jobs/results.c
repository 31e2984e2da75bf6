/* Printing the jobs' output, for `run` and `results`. */
#include "command.h"
#include "console.h"
#include "report.h"

static void describe_failure(const eddy_jobs_job *job, bool with_log) {
  cli_say("job %lld (%s) failed: %s", (long long)job->number, cli_phrase_item(job).text,
          cli_phrase_excerpt(job->message, strlen(job->message)).text);
  if (with_log && job->log_dropped)
    cli_say("the first %llu bytes of its standard error were not kept",
            (unsigned long long)job->log_dropped);
  if (with_log)
    cli_console_write(STDERR_FILENO, job->log, job->log_size);
}

static int print_job(const printer *self, const eddy_jobs_job *job) {
  const invocation *call = self->call;
  if (call->json) {
    OWNED char *line = cli_json_line_with_fields(cli_json_job(job), job);
    return line ? cli_output_write(self->to, NULL, (eddy_bytes){line, strlen(line)}) : -ENOMEM;
  }
  if (call->subcommand->traits & IS_RESULTS && job->state == EDDY_JOBS_FAILED)
    describe_failure(job, call->failed);
  if (self->early && cli_early_take_printed(self->early, job))
    return 0;
  OWNED char *tag = NULL;
  EDDY_TRY(cli_tag_new(call, job, &tag));
  return cli_output_write(self->to, tag, (eddy_bytes){job->output, job->output_size});
}

static int print_page(printer *self, const eddy_jobs_page *page) {
  int64_t printed = 0;
  for (size_t i = 0; i < page->count; i++) {
    const eddy_jobs_job *job = &page->jobs[i];
    if (!self->call->json && !(job->state & EDDY_JOBS_ENDED)) {
      self->unended++;
      continue;
    }
    EDDY_TRY(print_job(self, job));
    printed++;
    self->failed += job->state == EDDY_JOBS_FAILED;
    self->cancelled += job->state == EDDY_JOBS_CANCELLED;
    if (job->state == EDDY_JOBS_DONE)
      self->first_done_at = MIN(self->first_done_at ?: job->at, job->at);
  }
  EDDY_TRY(cli_output_flush(self->to));
  self->call->totals.failed = self->failed;
  self->printed += printed;
  self->query.cursor = page->cursor;
  return 0;
}

static int await_page(printer *self, eddy_jobs_page **page) {
  if (!self->fed || !self->query.follow)
    return eddy_jobs_read(self->call->queue, &self->query, page);
  for (;;) {
    int64_t items = self->call->totals.items;
    eddy_event_reset(self->fed);
    EDDY_TRY(eddy_jobs_read(self->call->queue, &self->query, page));
    if ((*page)->count)
      return 0;
    free(EDDY_MOVE(*page));
    self->caught_up_with = items;
    EDDY_TRY(eddy_event_wait(self->fed));
  }
}

static int read_page(printer *self, eddy_jobs_page **page) {
  EDDY_SCOPE(scope, .name = "reading results", .timeout = self->patience);
  self->reading = scope;
  int result = await_page(self, page);
  self->reading = NULL;
  return result;
}

void cli_printer_stop_following(printer *self) {
  self->query.follow = false;
  if (self->reading)
    eddy_scope_cancel(self->reading);
}

int cli_printer_run(printer *self) {
  for (;;) {
    OWNED eddy_jobs_page *page = NULL;
    bool followed = self->query.follow;
    int result = read_page(self, &page);
    if (result == -ECANCELED && followed && !self->query.follow)
      continue;
    if (result < 0 || !page->count)
      return result;
    EDDY_TRY(print_page(self, page));
  }
}

/* Returns how many jobs it left out. */
static int64_t print_numbered(const printer *all) {
  const invocation *call = all->call;
  int64_t unended = 0;
  for (size_t i = 0; i < call->operand_count; i++) {
    printer one = *all;
    one.query.filter.number = cli_options_number(call->operands[i]);
    EDDY_TRY(cli_printer_run(&one));
    if (!one.printed && !one.unended)
      return eddy_fail(-ENOENT, "there is no result of job %s", call->operands[i]);
    unended += one.unended;
  }
  return unended;
}

/* Returns how many jobs plain output lacks, of those that were there when it began. */
static int64_t print_all(printer *self) {
  OWNED eddy_jobs_status *before = NULL;
  if (!self->call->json && !self->query.filter.states)
    EDDY_TRY(eddy_jobs_get_status(self->call->queue, &before));
  EDDY_TRY(cli_printer_run(self));
  return before ? MAX(count_jobs(before) - self->printed - self->unended, 0) : 0;
}

int cli_command_results(invocation *call) {
  OUTPUT(out);
  EDDY_TRY(cli_output_open(&out));
  printer all = {call, &out, .query = {.filter.states = states_of(call), .follow = call->follow}};
  int64_t deleted = 0;
  if (call->operand_count)
    EDDY_TRY(all.unended = print_numbered(&all));
  else
    EDDY_TRY(deleted = print_all(&all));
  if (deleted)
    cli_say("the output lacks %lld job%s that %s deleted while it was being printed",
            (long long)deleted, plural(deleted), deleted == 1 ? "was" : "were");
  if (all.unended)
    cli_say("the output leaves out %lld job%s that had not ended; --follow waits",
            (long long)all.unended, plural(all.unended));
  if (deleted || all.unended)
    return STATUS_JOBS_FAILED;
  if (!all.query.filter.states || call->follow || call->operand_count)
    return EXIT_SUCCESS;
  /* Whoever chose a state has the whole answer for now, but may wonder about the others. */
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  int64_t unended = status->waiting + status->running;
  if (unended)
    cli_say("%lld job%s had not ended yet; --follow waits", (long long)unended, plural(unended));
  return EXIT_SUCCESS;
}
