/* Messages for people, on standard error: console.c and advice.c. */
#ifndef EDDY_CLI_JOBS_CONSOLE_H
#define EDDY_CLI_JOBS_CONSOLE_H

#include "command.h"

/* A short text that is returned by value, and so needs no freeing. */
typedef struct phrase {
  char text[512];
} phrase;

/* Prints a line of our own on standard error. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes the current error, whose code is `result`, and prints it in that way. */
void cli_say_error(int result);

/* Passes a command's bytes to standard error, or to a terminal, clear of the progress line. */
void cli_console_write(int fd, const char *bytes, size_t size);

/* Replaces the progress line, or with NULL removes it. */
void cli_console_progress(const char *line);

/* Removes it for a moment, in which another program may print. */
void cli_console_make_way(void);

/* Returns the error's message, followed by those of its causes. */
phrase cli_phrase_error(const eddy_error *error);

/* Returns the start of someone's text, with nothing that a terminal would act on. */
phrase cli_phrase_excerpt(const char *bytes, size_t size);

/* The same for a job's item. */
phrase cli_phrase_item(const eddy_jobs_job *job);

/* Writes a space, and then the word as a shell takes it. */
void cli_put_word(FILE *out, const char *word);

/* Says `lead`, and then `eddy jobs WORDS` with the options that name the queue and its store. */
void cli_advise(const invocation *call, const char *lead, const char *words);

/* The same, for the command that resumes the run in `queue`. */
void cli_advise_resuming(const invocation *call, const char *lead, eddy_jobs_queue *queue);

/* Where a record is in the input. */
typedef struct place {
  const char *unit; /* "line" or "item" */
  int64_t number;
  const char *input;
} place;

/* Returns "line 3 of a.csv" or the like, or for NULL "the item". */
phrase cli_phrase_place(const place *where);

phrase cli_phrase_duration(eddy_time duration);

/* Returns "exited with status 3" or the like. */
struct eddy_exit;
phrase cli_phrase_exit(const struct eddy_exit *exit);

#endif
