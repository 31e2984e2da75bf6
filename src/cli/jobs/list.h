/* The inside of a list reader. list_lines.c turns bytes into lines. A format turns lines into the
 * cells of a row: list_csv.c, list_jsonl.c, or list.c itself for a plain separator. list_table.c
 * holds rows to the shape of the first, and gives them the header's names. */
#ifndef EDDY_CLI_JOBS_LIST_H
#define EDDY_CLI_JOBS_LIST_H

#include "command.h"
#include "record.h"

typedef struct line_reader line_reader;
typedef struct csv_reader csv_reader;

/* The first row of a table, which the others must match. */
typedef struct table_shape {
  int64_t line; /* or 0 before the first row */
  size_t count;
  size_t filled;      /* how many of its cells are not blank */
  size_t used;        /* the count without trailing empty cells */
  bool has_rows;      /* below it */
  const char **names; /* with a header; one allocation, which holds the texts too */
} table_shape;

struct list_reader {
  const list_format *format;
  const char *name;
  int64_t lines_read;
  int64_t line; /* on which the current record began */
  const char **cells;
  size_t count, room;
  table_shape first;
  line_reader *lines;
  csv_reader *csv;
  record *json;
};

static inline bool is_blank(const char *text) { return !text[strspn(text, " \t")]; }

/* --- list.c --- */

/* Adds a cell to the current row, which borrows it. Fails with -ENOMEM. */
int cli_list_add_cell(list_reader *reader, const char *cell);

/* --- list_lines.c --- */

/* Returns NULL without memory. */
line_reader *cli_lines_open(list_source *source, void *data);
void cli_lines_close(line_reader *lines);

/* Returns 1 and the next line without its line end, or 0 at the end. The caller may change the
 * line, which lasts until the next call. A line that `continues` a quoted cell keeps a byte order
 * mark at its start. */
int cli_lines_next(list_reader *reader, bool continues, char **line);

/* Fails unless the line that was just read is UTF-8. */
int cli_lines_require_utf8(const list_reader *reader, const char *line);

/* Fails with the message for a list whose lines end in CR alone. */
int cli_lines_refuse_bare_cr(const list_reader *reader);

/* --- list_csv.c --- */

/* Returns NULL without memory. */
csv_reader *cli_csv_open(const list_format *format);
void cli_csv_close(csv_reader *csv);

/* Returns 1 once it has added the next row's cells to the reader, or 0 at the end. */
int cli_csv_next_row(list_reader *reader);

/* --- list_jsonl.c --- */

/* As cli_list_next(). */
int cli_jsonl_next(list_reader *reader, record *next);

/* --- list_table.c --- */

/* Takes the current row into the table, and drops its surplus empty cells. Returns 1 for a
 * row of data and 0 for the header, or fails if the row does not fit. */
int cli_table_take_row(list_reader *reader);

#endif
