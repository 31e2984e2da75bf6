/* Reads the records of a list. list.h says how the work is divided. */
#include "list.h"

int cli_list_open(const list_format *format, const char *name, list_source *source, void *data,
                  list_reader **reader) {
  list_reader *made = malloc(sizeof *made);
  if (!made)
    return -ENOMEM;
  bool has_quoting = format->syntax == LIST_CSV || format->syntax == LIST_TSV;
  *made = (list_reader){format, name, .lines = cli_lines_open(source, data),
                        .csv = has_quoting ? cli_csv_open(format) : NULL};
  if (!made->lines || (has_quoting && !made->csv)) {
    cli_list_close(made);
    return -ENOMEM;
  }
  *reader = made;
  return 0;
}

void cli_list_close(list_reader *reader) {
  if (!reader)
    return;
  cli_lines_close(reader->lines);
  cli_csv_close(reader->csv);
  free(reader->json);
  free(reader->first.names);
  free(reader->cells);
  free(reader);
}

int64_t cli_list_line(const list_reader *reader) { return reader->line; }

int cli_list_add_cell(list_reader *reader, const char *cell) {
  if (reader->count == reader->room) {
    size_t room = 2 * reader->room + 8;
    const char **cells = reallocarray(reader->cells, room, sizeof *cells);
    if (!cells)
      return -ENOMEM;
    reader->cells = cells;
    reader->room = room;
  }
  reader->cells[reader->count++] = cell;
  return 0;
}

static int split_next_line(list_reader *reader) {
  char *cell;
  int found = cli_lines_next(reader, false, &cell);
  if (found <= 0)
    return found;
  reader->line = reader->lines_read;
  const char *separator = reader->format->syntax == LIST_COLSEP ? reader->format->separator : "";
  for (char *end; *separator && (end = strstr(cell, separator)); cell = end + strlen(separator)) {
    *end = '\0';
    EDDY_TRY(cli_list_add_cell(reader, cell));
  }
  return cli_list_add_cell(reader, cell) ?: 1;
}

static bool is_empty_row(const list_reader *reader) {
  for (size_t i = 0; i < reader->count; i++)
    if (reader->format->nul_separated ? *reader->cells[i] : !is_blank(reader->cells[i]))
      return false;
  return true;
}

int cli_list_next(list_reader *reader, record *next) {
  const list_format *format = reader->format;
  if (format->syntax == LIST_JSONL)
    return cli_jsonl_next(reader, next);
  for (int is_data = false; !is_data;) {
    reader->count = 0;
    int found = reader->csv ? cli_csv_next_row(reader) : split_next_line(reader);
    if (found <= 0)
      return found;
    if (!is_empty_row(reader))
      EDDY_TRY(is_data = reader->csv || format->header ? cli_table_take_row(reader) : true);
  }
  record_kind unnamed = format->syntax == LIST_LINES ? RECORD_LINE : RECORD_CELLS;
  *next = (record){format->header ? RECORD_NAMED : unnamed, reader->count, reader->cells,
                   .names = reader->first.names};
  return 1;
}
