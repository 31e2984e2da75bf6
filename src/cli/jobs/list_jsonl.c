/* Lists with a JSON value on each line. */
#include "list.h"

/* An ordinary JSON file on one line would otherwise run one job, with the rows as its columns. */
static bool is_array_of_objects(const record *row) {
  if (row->names || !row->count)
    return false;
  const char *bracket = row->json + strspn(row->json, " \t");
  return *bracket == '[' && bracket[1 + strspn(bracket + 1, " \t")] == '{' &&
         row->cells[row->count - 1] && *row->cells[row->count - 1] == '{';
}

int cli_jsonl_next(list_reader *reader, record *next) {
  bool is_first = !reader->line;
  char *line;
  do {
    int found = cli_lines_next(reader, false, &line);
    if (found <= 0)
      return found;
  } while (is_blank(line));
  reader->line = reader->lines_read;
  free(reader->json);
  reader->json = NULL;
  int result = cli_json_record(line, &reader->json);
  if (result == -EILSEQ)
    return cli_lines_require_utf8(reader, line)
               ?: eddy_wrap(result, "line %lld of %s", (long long)reader->line, reader->name);
  EDDY_TRY(result);
  if (is_first && is_array_of_objects(reader->json))
    return eddy_fail(
        -EILSEQ,
        "line %lld of %s is one array of objects, but each job needs a line of its "
        "own: convert it with jq -c '.[]'. If the array is one job, use jq -c '{all: .}'",
        (long long)reader->line, reader->name);
  *next = *reader->json;
  return 1;
}
