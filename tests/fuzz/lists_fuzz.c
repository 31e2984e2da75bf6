/* Lists with columns. The input is the list, which is read in every format. */
#include "cli/jobs/record.h"
#include "fuzz.h"

typedef struct {
  eddy_bytes unread;
  size_t piece;
  bool ended;
} mock_source;

static ssize_t read_piece(void *data, char *bytes, size_t size) {
  mock_source *source = data;
  CHECK(size && !source->ended);
  eddy_bytes piece = take(&source->unread, MIN(size, source->piece));
  memcpy(bytes, piece.data, piece.size);
  source->ended = !piece.size;
  return (ssize_t)piece.size;
}

/* Each cell is the value that Jansson finds at its place in the line. */
static void check_json(const record *row) {
  enum { STYLE = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL };
  json_auto_t *whole = json_loads(row->json, STYLE, NULL);
  for (size_t i = 0; i < row->count; i++) {
    json_t *value = row->names ? json_object_get(whole, row->names[i]) : json_array_get(whole, i);
    const char *text = json_string_value(value = value ?: whole), *cell = row->cells[i];
    json_auto_t *parsed = cell ? json_loads(cell, STYLE, NULL) : json_null();
    if (text)
      CHECK(cell ? !strcmp(cell, text) : strlen(text) < json_string_length(value));
    else
      CHECK(json_equal(parsed, value));
  }
}

static void describe(const record *row, int64_t line, buffer *seen) {
  append_format(seen, "%lld:", (long long)line);
  for (size_t i = 0; i < row->count; i++)
    append_format(seen, "[%s=%s]", row->names ? row->names[i] : "", row->cells[i] ?: "null");
}

static void read_list(const list_format *format, eddy_bytes list, size_t piece, buffer *seen) {
  mock_source source = {list, .piece = piece};
  list_reader *reader;
  CHECK(cli_list_open(format, "the list", read_piece, &source, &reader) == 0);
  bool is_utf8 = !memchr(list.data, 0xff, list.size);
  record row;
  int result;
  while ((result = cli_list_next(reader, &row)) > 0) {
    describe(&row, cli_list_line(reader), seen);
    if (row.kind == RECORD_JSON)
      check_json(&row);
    /* A record does not wait for a byte of the next. */
    if (piece == 1 && is_utf8 && !source.ended)
      CHECK(source.unread.data[-1] == (format->nul_separated ? '\0' : '\n'));
  }
  if (result < 0) {
    eddy_error *error = eddy_error_take(result);
    CHECK(strstr(eddy_error_message(error), "the list"));
    append_format(seen, "%s", eddy_error_message(error));
    eddy_error_release(error);
  }
  cli_list_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const list_format FORMATS[] = {
      {.syntax = LIST_LINES},
      {LIST_COLSEP, ",", .header = true},
      {LIST_COLSEP, ",\n", .nul_separated = true},
      {.syntax = LIST_CSV},
      {LIST_CSV, .header = true},
      {LIST_CSV, .separator = ";"},
      {LIST_TSV, .header = true},
      {.syntax = LIST_JSONL},
  };
  eddy_bytes list = {(const char *)data, size};
  for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
    BUFFER(whole);
    BUFFER(bytewise);
    read_list(&FORMATS[i], list, SIZE_MAX, &whole);
    read_list(&FORMATS[i], list, 1, &bytewise);
    CHECK(same(contents(whole), contents(bytewise)));
  }
  return 0;
}
