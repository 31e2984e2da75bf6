/* Printing jobs and the state of a queue, as text and as JSON. */
#ifndef EDDY_CLI_JOBS_REPORT_H
#define EDDY_CLI_JOBS_REPORT_H

#include "console.h"
#include "output.h"

#include <jansson.h>

/* --- results.c, status.c, change.c --- */

typedef struct printer {
  invocation *call;
  output *to;
  eddy_jobs_query query;
  early_output *early; /* or NULL */
  eddy_event *fed;     /* or NULL. With it, the printer waits at the queue's end for more jobs. */
  eddy_scope *reading; /* while it waits for the store */
  eddy_time patience;  /* for each page, if not 0 */
  int64_t printed, failed, cancelled; /* jobs, and those of them that had not succeeded */
  int64_t caught_up_with;  /* the run's number of items when it last came to the queue's end */
  int64_t unended;         /* jobs that plain output has left out */
  eddy_time first_done_at; /* the earliest end of a job that was done, or 0 */
} printer;

/* Prints what the query finds. Fails with -EPIPE if the reader has gone. */
int cli_printer_run(printer *self);

/* Makes a printer that follows the queue finish with the jobs that have ended by now. */
void cli_printer_stop_following(printer *self);

/* Keeps the progress line up to date, on a terminal, until the current scope is cancelled. */
int cli_progress_start(invocation *call);

/* Says what to do about failures, and last how the queue's jobs ended. Of those that are done,
 * `reused` are an earlier run's, from the moment `reused_from` on. Returns the exit status. */
int cli_status_conclude(const invocation *call, const eddy_jobs_status *status, int64_t reused,
                        eddy_time reused_from);

/* Returns the queue's limits in words, or "". */
phrase cli_phrase_limits(const eddy_jobs_status *status);

/* Stores the limits that were given, if any, and yields the status for the caller to free. */
int cli_limits_update(const invocation *call, eddy_jobs_status **status);

/* --- json.c. Without memory, these give NULL or -ENOMEM. --- */

/* Sets `name` to the bytes as text. If they are not UTF-8, the text has U+FFFD where they are not,
 * and NAME_base64 has them exactly. */
int cli_json_set_bytes(json_t *object, const char *name, const char *bytes, size_t size);

/* The same for "item", with the job's item as people see it. */
int cli_json_set_item(json_t *object, const eddy_jobs_job *job);

json_t *cli_json_job(const eddy_jobs_job *job);
json_t *cli_json_status(const invocation *call, const eddy_jobs_status *status);

/* Returns the value as a line, for the caller to free. Takes over `value`, which may be NULL. */
char *cli_json_line(json_t *value);

/* The same for an object that is not empty, with the job's "fields" added if it has any. */
char *cli_json_line_with_fields(json_t *value, const eddy_jobs_job *job);

#endif
