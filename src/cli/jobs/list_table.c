/* The shape of a table. A row with a cell too many or too few would give a command the wrong
 * column, so each must match the first. */
#include "console.h"
#include "list.h"

static size_t count_used(const list_reader *reader) {
  size_t used = reader->count;
  while (used && !*reader->cells[used - 1])
    used--;
  return used;
}

/* Spaces around a name are dropped: under "name, age", {age} would otherwise stay text. */
static int keep_names(list_reader *reader) {
  size_t size = reader->count * sizeof *reader->cells;
  for (size_t i = 0; i < reader->count; i++)
    size += strlen(reader->cells[i]) + 1;
  const char **names = reader->first.names = malloc(size);
  if (!names)
    return -ENOMEM;
  char *end = (char *)(names + reader->count);
  for (size_t i = 0; i < reader->count; i++) {
    names[i] = end;
    end = stpcpy(end, reader->cells[i] + strspn(reader->cells[i], " \t"));
    while (end > names[i] && is_blank(end - 1))
      *--end = '\0';
    end++;
  }
  return 0;
}

/* Split at tabs, each line of a CSV file would pass for one cell. */
static bool is_csv_without_tabs(const list_reader *reader) {
  const list_format *format = reader->format;
  bool expects_tabs = format->syntax == LIST_TSV ||
                      (format->syntax == LIST_COLSEP && !strcmp(format->separator, "\t"));
  const char *mark = strpbrk(reader->cells[0], ",;");
  return expects_tabs && reader->count == 1 && mark && mark[1] != ' ';
}

static int take_first_row(list_reader *reader) {
  if (is_csv_without_tabs(reader))
    return eddy_fail(
        -EILSEQ,
        "line %lld of %s has no tab, and seems to be CSV: use --csv. If it is a title, "
        "remove it. If there is one column, use --csv --colsep '\\t'",
        (long long)reader->line, reader->name);
  reader->first = (table_shape){reader->line, reader->count, .used = count_used(reader)};
  bool is_bare_header = reader->format->header && !reader->format->nul_separated && !reader->csv;
  for (size_t i = 0; i < reader->count; i++) {
    reader->first.filled += !is_blank(reader->cells[i]);
    /* The whole list would pass for its header, and nothing would run. */
    if (is_bare_header && strchr(reader->cells[i], '\r'))
      return cli_lines_refuse_bare_cr(reader);
  }
  return reader->format->header ? keep_names(reader) : 1;
}

static int refuse_count(const list_reader *reader) {
  const table_shape *first = &reader->first;
  const char *advice = reader->count > first->count
                           ? "A cell that holds the separator needs quotes"
                           : "Give every row the same cells, even if they are empty";
  if (!reader->csv)
    advice = "Give every row the same cells. If cells are quoted, use --csv or --tsv";
  bool may_be_title = first->count == 1 || !first->has_rows;
  return eddy_fail(
      -EILSEQ, "line %lld of %s has %zu cell%s, but %s line %lld has %zu. %s%s",
      (long long)reader->line, reader->name, reader->count, plural((int64_t)reader->count),
      first->names ? "the header on" : "the first row on", (long long)first->line, first->count,
      advice, may_be_title ? ". If there is a title above the table, remove it" : "");
}

/* A spreadsheet pads a title with empty cells, to the width of the table below it. That cannot be
 * told from a header whose last columns have no names. */
static int refuse_unnamed(const list_reader *reader) {
  const table_shape *first = &reader->first;
  const char *title = first->names[first->used - 1];
  return eddy_fail(-EILSEQ,
                   "line %lld of %s, %s, seems to be a title: it names only %zu of the %zu columns "
                   "of line %lld. Remove the lines above the header, or name the columns",
                   (long long)first->line, reader->name,
                   cli_phrase_excerpt(title, strlen(title)).text, first->filled, reader->count,
                   (long long)reader->line);
}

/* A single column's name may well be one of its values. */
static bool repeats_header(const list_reader *reader) {
  const table_shape *first = &reader->first;
  size_t same = 0;
  while (same < first->used && !strcmp(reader->cells[same], first->names[same]))
    same++;
  return same == first->used && same > 1;
}

int cli_table_take_row(list_reader *reader) {
  table_shape *first = &reader->first;
  if (!first->line)
    return take_first_row(reader);
  size_t used = count_used(reader);
  if (used > first->count || reader->count < (first->names ? first->used : first->count))
    return refuse_count(reader);
  if (first->names && used > first->used)
    return refuse_unnamed(reader);
  if (first->names && repeats_header(reader))
    return eddy_fail(
        -EILSEQ,
        "line %lld of %s repeats the header. If files were joined, leave out the later "
        "headers, as with tail -n +2",
        (long long)reader->line, reader->name);
  reader->count = first->names ? first->used : first->count;
  first->has_rows = true;
  return 1;
}
