/* Telling the user of failed attempts. When the network goes down, thousands fail for one cause,
 * and their lines would bury everything else. So past the first few, those are only counted. */
#include "console.h"
#include "work.h"

#include <ctype.h>
#include <eddy/timer.h>

/* Counts are told this often, and a cause that has been absent this long is new again. */
#define SUM_PERIOD EDDY_SECONDS(60)

enum { TOLD_IN_FULL = 20, MOST_CAUSES = 32 };

typedef struct cause {
  phrase text;
  int64_t told, untold;
  eddy_time last_at;
} cause;

struct failure_log {
  cause causes[MOST_CAUSES];
  eddy_id timer;
};

static void tell_sum(cause *each) {
  if (each->untold)
    cli_say("%lld more attempt%s failed the same way: %s", (long long)each->untold,
            plural(each->untold), each->text.text);
  each->untold = 0;
}

static int tell_sums(void *data) {
  failure_log *log = data;
  log->timer = 0;
  for (size_t i = 0; i < MOST_CAUSES; i++)
    tell_sum(&log->causes[i]);
  return 0;
}

static int tell_sums_later(void *data) {
  failure_log *log = data;
  log->timer = eddy_timeout(SUM_PERIOD, tell_sums, log);
  return 0;
}

/* A new cause takes the place of the one that has been absent longest. */
static cause *find_cause(failure_log *log, const phrase *text) {
  cause *found = log->causes;
  for (cause *each = log->causes; each < log->causes + MOST_CAUSES; each++) {
    if (!strcmp(each->text.text, text->text) && eddy_now() - each->last_at < SUM_PERIOD)
      return each;
    if (each->last_at < found->last_at)
      found = each;
  }
  tell_sum(found);
  *found = (cause){.text = *text};
  return found;
}

/* Returns true if the failure has been counted, and needs no line. */
static bool is_summed_up(supervisor *self, const phrase *text) {
  self->failures = self->failures ?: calloc(1, sizeof *self->failures);
  if (!self->failures)
    return false;
  cause *found = find_cause(self->failures, text);
  found->last_at = eddy_now();
  if (found->told++ < TOLD_IN_FULL)
    return false;
  if (found->told == TOLD_IN_FULL + 1)
    cli_say("further failures of this kind are summed up");
  found->untold++;
  if (self->failures->timer <= 0)
    eddy_scope_call(self->scope, tell_sums_later, self->failures);
  return true;
}

/* An editor does not show the blanks that end a line. */
static const char *hint_for(const eddy_jobs_job *job, const eddy_error *error) {
  if (eddy_error_code(error) == -EFBIG)
    return "; see --max-output";
  bool padded = job->item_size && isblank((unsigned char)job->item[job->item_size - 1]);
  return padded ? "; note that the item ends with a space or tab" : "";
}

void cli_failures_tell(supervisor *self, const eddy_jobs_job *job, const eddy_error *error) {
  if (self->call->quiet)
    return;
  phrase whole = cli_phrase_error(error), why = cli_phrase_excerpt(whole.text, strlen(whole.text));
  if (is_summed_up(self, &why))
    return;
  char again[32] = "";
  if (job->attempts)
    sprintf(again, ", attempt %u", job->attempts + 1);
  cli_say("job %lld (%s)%s: %s%s", (long long)job->number, cli_phrase_item(job).text, again,
          why.text, hint_for(job, error));
}

void cli_failures_end(supervisor *self) {
  if (!self->failures)
    return;
  if (self->failures->timer > 0)
    eddy_cancel(self->failures->timer);
  tell_sums(self->failures);
  free(EDDY_MOVE(self->failures));
}
