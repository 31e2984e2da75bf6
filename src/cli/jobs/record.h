/* A record is what one job gets: a line, the cells of a row, or a group of lines. This file has the
 * record itself, its stored form, and the reading of records from a list. */
#ifndef EDDY_CLI_JOBS_RECORD_H
#define EDDY_CLI_JOBS_RECORD_H

#include <eddy/jobs.h>
#include <jansson.h>

/* These letters are stored. */
typedef enum record_kind {
  RECORD_LINE = 'l',  /* one cell, which is no column */
  RECORD_CELLS = 'c', /* columns, a combination from :::, or a group from -n */
  RECORD_NAMED = 'n', /* columns under a header */
  RECORD_JSON = 'j',  /* the members of an object, or the elements of an array */
} record_kind;

/* Every text ends with a NUL, and holds no other. */
typedef struct record {
  record_kind kind;
  size_t count;
  const char **cells; /* for JSON, NULL where the value is null or holds a NUL */
  const char **names; /* one for each cell, or NULL */
  const char *json;   /* the whole line, for RECORD_JSON */
  int64_t sequence;   /* for {#}, or 0 if the command has none */
} record;

/* --- record.c --- */

/* Returns the size of the record as a job's item, and writes it to `item` unless that is NULL. A
 * line without a sequence number is stored as it is. */
size_t cli_record_encode(const record *self, char *item);

/* Yields the record of a job, for the caller to free(). It may borrow from the job. An item that
 * `run` has not encoded gives a line, whose cell is NULL if it holds a NUL. Fails with -ENOMEM. */
int cli_record_decode(const eddy_jobs_job *job, record **decoded);

/* Returns a job's item as people and long-lived workers see it, for the caller to free(), or NULL
 * without memory. Cells are joined with spaces. A NUL follows the `size` bytes. */
char *cli_item_text(const eddy_jobs_job *job, size_t *size);

/* --- json_record.c --- */

/* Yields the record of one line of JSON, for the caller to free(). It borrows the line. A string's
 * cell is its text, and any other value's is its JSON as written. Fails with -EILSEQ and the cause,
 * which does not name the line, or with -ENOMEM. */
int cli_json_record(const char *line, record **parsed);

/* --- list.c, and a file for each format --- */

typedef enum list_syntax { LIST_LINES, LIST_COLSEP, LIST_CSV, LIST_TSV, LIST_JSONL } list_syntax;

typedef struct list_format {
  list_syntax syntax;
  const char *separator; /* of LIST_COLSEP; for LIST_CSV one byte, or NULL to go by the first row */
  bool header;
  bool nul_separated; /* only with LIST_LINES and LIST_COLSEP */
} list_format;

typedef struct list_reader list_reader;

/* Returns at least one byte, or 0 at the end, or fails. It may suspend. */
typedef ssize_t list_source(void *data, char *bytes, size_t size);

/* Yields a reader, which borrows its arguments and has read nothing yet. `name` is for messages.
 * Fails with -ENOMEM. */
int cli_list_open(const list_format *format, const char *name, list_source *source, void *data,
                  list_reader **reader);

/* Returns 1 and the next record, which lasts until the next call, or 0 at the end. It calls the
 * source only when it holds no whole record, so one that has arrived never waits for the next.
 * Fails as the source does, or with a message that names the line and the cause. */
int cli_list_next(list_reader *reader, record *next);

/* Returns the number of the line on which the last record began, from 1. */
int64_t cli_list_line(const list_reader *reader);

/* NULL is allowed. */
void cli_list_close(list_reader *reader);

#endif
