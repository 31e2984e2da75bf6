/* The jobs' output, on its way to standard output. */
#ifndef EDDY_CLI_JOBS_OUTPUT_H
#define EDDY_CLI_JOBS_OUTPUT_H

#include "command.h"

#include <eddy/sync.h>

/* --- output.c --- */

typedef struct output {
  eddy_stream *stream;
  eddy_mutex *turn; /* keeps one job's lines together */
  bool is_pipe;
} output;

/* The caller closes it, even after a failure. That drops what has not been flushed. */
int cli_output_open(output *self);
void cli_output_close(output *self);

#define OUTPUT(name) output name __attribute__((cleanup(cli_output_close))) = {0}

/* Writes `text`, with `tag` before each line unless that is NULL. These two fail with -EPIPE if the
 * reader has gone. */
int cli_output_write(output *self, const char *tag, eddy_bytes text);
int cli_output_flush(output *self);

/* Yields what starts the job's lines, for the caller to free, or NULL without --tag. */
int cli_tag_new(const invocation *call, const eddy_jobs_job *job, char **tag);

/* --- early_output.c: --unordered and --line-buffer --- */

typedef struct early_output early_output;

/* The caller frees it, even after a failure. */
int cli_early_new(const invocation *call, output *to, early_output **made);
void cli_early_free(early_output *self);

/* Writes what the attempts pass on, until cli_early_finish() has been called and nothing is left.
 */
int cli_early_run(early_output *self);
void cli_early_finish(early_output *self);

/* For --line-buffer: passes on the lines that the attempt has completed since its output had
 * `old_size` bytes. Waits while the reader is far behind. */
int cli_early_lines(early_output *self, const eddy_jobs_attempt *attempt, size_t old_size);

/* Call as an attempt ends with a result to store. */
void cli_early_end(early_output *self, const eddy_jobs_attempt *attempt, bool succeeded);

/* Returns whether an ended job's output has been passed on already, and forgets the job. */
bool cli_early_take_printed(early_output *self, const eddy_jobs_job *job);

/* --- error_lines.c: a command's standard error --- */

/* Start it with zeros. */
typedef struct error_lines {
  char *tag;
  char *unfinished;
  size_t size;
} error_lines;

/* Passes the bytes on: at once, or with --tag or --line-buffer, as whole lines. */
int cli_error_lines_write(error_lines *self, const invocation *call, const eddy_jobs_job *job,
                          eddy_bytes bytes);

/* Passes on the last line, if it is unfinished, and frees the rest. */
void cli_error_lines_end(error_lines *self);

#endif
