/* Rows of CSV and TSV. libcsv gets one line at a time, so a row is known as soon as it has ended,
 * and a line break in a cell is a newline whatever the file's line ends are. */
#include "list.h"

#include <csv.h>
#include <ctype.h>

/* Otherwise a quote that was left open would end at some later one, and swallow the rows between.
 */
enum { OPTIONS = CSV_STRICT | CSV_REPALL_NL };

struct csv_reader {
  struct csv_parser parser;
  char separator;  /* or 0 while no row has shown one */
  bool row_ended;  /* at the end of the last line */
  bool has_cr;     /* outside quotes */
  size_t row_size; /* of the lines, which `cells` never exceeds */
  size_t size;
  char cells[]; /* of the current row, each followed by a NUL */
};

static int is_never_space(unsigned char byte) { return false; }

csv_reader *cli_csv_open(const list_format *format) {
  csv_reader *csv = malloc(sizeof *csv + EDDY_JOBS_ITEM_MAX + 1);
  if (!csv)
    return NULL;
  const char *separator = format->syntax == LIST_TSV ? "\t" : format->separator ?: "";
  *csv = (csv_reader){.separator = *separator};
  csv_init(&csv->parser, OPTIONS);
  csv_set_space_func(&csv->parser, is_never_space);
  csv_set_blk_size(&csv->parser, 1 << 16);
  return csv;
}

void cli_csv_close(csv_reader *csv) {
  if (csv)
    csv_free(&csv->parser);
  free(csv);
}

/* --- The choice between comma and semicolon --- */

#define CANDIDATES ",;\t"

enum { AMBIGUOUS = -1 };

/* Returns the candidate that borders the line's first quoted cell, or 0. */
static int separator_beside_quotes(const char *line, bool in_quotes) {
  if (!in_quotes && *line != '"') {
    for (const char *quote = line; (quote = strchr(quote + 1, '"'));)
      if (strchr(CANDIDATES, quote[-1]))
        return quote[-1];
    return 0;
  }
  for (const char *quote = line + !in_quotes; (quote = strchr(quote, '"')); quote += 2)
    if (quote[1] != '"')
      return strchr(CANDIDATES, quote[1]) ? quote[1] : 0;
  return 0;
}

/* As in "Smith, Ann" or "1,50". */
static bool looks_like_text(const char *line, const char *mark) {
  return mark[1] == ' ' || (*mark == ',' && mark > line && isdigit((unsigned char)mark[-1]) &&
                            isdigit((unsigned char)mark[1]));
}

/* The more frequent one wins in a header. In data, which may hold a list such as "a;b;c", it wins
 * only if all of the other look like text and some of its own do not. */
static int most_frequent_separator(const char *line, bool is_header) {
  struct tally {
    size_t all, unlike_text;
  } commas = {0}, semicolons = {0}, tabs = {0};
  for (const char *mark = line; (mark = strpbrk(mark, CANDIDATES)); mark++) {
    struct tally *tally = *mark == ',' ? &commas : *mark == ';' ? &semicolons : &tabs;
    tally->all++;
    tally->unlike_text += !looks_like_text(line, mark);
  }
  if (tabs.all && tabs.all >= MAX(commas.unlike_text, semicolons.unlike_text))
    return '\t';
  if (!commas.all || !semicolons.all)
    return commas.all ? ',' : semicolons.all ? ';' : 0;
  if (commas.all > semicolons.all && commas.unlike_text && (is_header || !semicolons.unlike_text))
    return ',';
  if (semicolons.all > commas.all && semicolons.unlike_text && (is_header || !commas.unlike_text))
    return ';';
  return AMBIGUOUS;
}

static int refuse_second_column(const list_reader *reader, int separator) {
  return eddy_fail(-EILSEQ,
                   "line %lld of %s has a %s, but line %lld has only one cell. If that is a title, "
                   "remove it and any other lines above the table. If there is one column, use "
                   "--csv --colsep '%c'",
                   (long long)reader->line, reader->name,
                   separator == ','    ? "comma"
                   : separator == '\t' ? "tab"
                                       : "semicolon",
                   (long long)reader->first.line, separator == ',' ? ';' : ',');
}

/* Leaves the choice open if the line shows no separator. */
static int choose_separator(const list_reader *reader, const char *line, bool in_quotes) {
  int separator = separator_beside_quotes(line, in_quotes);
  if (!separator && !in_quotes && *line != '"')
    separator = most_frequent_separator(line, reader->format->header);
  if (separator && reader->first.line)
    return refuse_second_column(reader, separator);
  if (separator == '\t')
    return eddy_fail(-EILSEQ,
                     "line %lld of %s seems to be separated by tabs: use --tsv. If it is not, name "
                     "the separator, as in --csv --colsep ','",
                     (long long)reader->line, reader->name);
  if (separator == AMBIGUOUS)
    return eddy_fail(-EILSEQ,
                     "line %lld of %s is ambiguous: commas or semicolons could separate its cells. "
                     "Say which, with --csv --colsep ';' or --csv --colsep ','",
                     (long long)reader->line, reader->name);
  reader->csv->separator = (char)separator;
  return 0;
}

/* Returns the separator that a first line such as "sep=;" names for Excel, or 0. */
static char declared_separator(const char *line) {
  bool quoted = *line == '"';
  if (strncasecmp(line + quoted, "sep=", strlen("sep=")) != 0)
    return 0;
  const char *value = line + quoted + strlen("sep=");
  bool is_mark = *value == '\t' || (ispunct((unsigned char)*value) && *value != '"');
  return is_mark && !strcmp(value + 1, quoted ? "\"" : "") ? *value : '\0';
}

/* --- Rows --- */

static void end_cell(void *bytes, size_t size, void *data) {
  csv_reader *csv = data;
  *(char *)mempcpy(csv->cells + csv->size, bytes, size) = '\0';
  csv->size += size + 1;
}

static void end_row(int terminator, void *data) {
  csv_reader *csv = data;
  csv->row_ended = true;
  csv->has_cr |= terminator == '\r';
}

static int refuse_quote(const list_reader *reader, const char *fault) {
  const csv_reader *csv = reader->csv;
  long long opened = reader->line;
  for (size_t i = 0; i < csv->size; i++)
    opened += csv->cells[i] == '\n';
  return eddy_fail(-EILSEQ,
                   "the quote that opens a cell on line %lld of %s %s. Close it at the cell's end, "
                   "and double each quote inside. If quotes are only text, use --colsep '%s' alone",
                   opened, reader->name, fault,
                   csv->separator == '\t' ? "\\t" : (char[]){csv->separator ?: ',', '\0'});
}

/* As in `1, "Smith, Ann"`, where the quote was meant to open the cell. */
static bool follows_only_spaces(const char *line, const char *quote, char separator) {
  while (quote > line && quote[-1] == ' ' && separator != ' ')
    quote--;
  return quote == line || quote[-1] == separator;
}

static int parse(const list_reader *reader, const char *text, size_t size) {
  csv_reader *csv = reader->csv;
  for (size_t at = 0;; at++) {
    at += csv_parse(&csv->parser, text + at, size - at, end_cell, end_row, csv);
    if (csv->has_cr && reader->first.line)
      return eddy_fail(-EILSEQ,
                       "line %lld of %s has a bare CR outside quotes: if it ends a row, convert it "
                       "with tr '\\r' '\\n'",
                       (long long)reader->lines_read, reader->name);
    if (csv->has_cr)
      return cli_lines_refuse_bare_cr(reader);
    if (at == size)
      return 0;
    if (csv_error(&csv->parser) != CSV_EPARSE)
      return -ENOMEM;
    if (text[at] != '"')
      break;
    if (follows_only_spaces(text, text + at, csv->separator))
      return eddy_fail(-EILSEQ,
                       "line %lld of %s has a space before a cell's opening quote, which makes the "
                       "quote text: remove the space",
                       (long long)reader->lines_read, reader->name);
    /* Strict parsing also stops at a quote in an unquoted cell, as in 5" disk, which is text. */
    csv_set_opts(&csv->parser, OPTIONS & ~CSV_STRICT);
    if (!csv_parse(&csv->parser, text + at, 1, end_cell, end_row, csv))
      return -ENOMEM;
    csv_set_opts(&csv->parser, OPTIONS);
  }
  char fault[96];
  snprintf(fault, sizeof fault, "is not closed: text follows the next quote, on line %lld",
           (long long)reader->lines_read);
  return refuse_quote(reader, fault);
}

static int refuse_size(const list_reader *reader) {
  char fault[96];
  snprintf(fault, sizeof fault, "is not closed within the limit of %zu bytes for a row",
           (size_t)EDDY_JOBS_ITEM_MAX);
  return refuse_quote(reader, fault);
}

static int parse_line(list_reader *reader, char *line, bool in_quotes) {
  csv_reader *csv = reader->csv;
  size_t size = strlen(line);
  if (csv->row_size + size > EDDY_JOBS_ITEM_MAX)
    return refuse_size(reader);
  csv->row_size += size + 1;
  EDDY_TRY(cli_lines_require_utf8(reader, line));
  if (!csv->separator)
    EDDY_TRY(choose_separator(reader, line, in_quotes));
  csv_set_delim(&csv->parser, (unsigned char)csv->separator);
  line[size] = '\n';
  return parse(reader, line, size + 1);
}

/* Returns 1 and the line that starts the next row, or 0 at the end. */
static int find_row(list_reader *reader, char **line) {
  csv_reader *csv = reader->csv;
  int found;
  while ((found = cli_lines_next(reader, false, line)) > 0) {
    char declared = reader->first.line ? '\0' : declared_separator(*line);
    /* Windows PowerShell's Export-Csv names the objects' type above the header. */
    if (!reader->first.line && !strncmp(*line, "#TYPE ", strlen("#TYPE ")))
      continue;
    if (declared)
      csv->separator = csv->separator ?: declared;
    else if (csv->separator || (*line)[strspn(*line, CANDIDATES " ")])
      break;
  }
  return found;
}

int cli_csv_next_row(list_reader *reader) {
  csv_reader *csv = reader->csv;
  char *line;
  int found = find_row(reader, &line);
  if (found <= 0)
    return found;
  reader->line = reader->lines_read;
  csv->row_ended = false;
  csv->row_size = csv->size = 0;
  EDDY_TRY(parse_line(reader, line, false));
  while (!csv->row_ended) {
    EDDY_TRY(found = cli_lines_next(reader, true, &line));
    EDDY_TRY(found ? parse_line(reader, line, true) : refuse_quote(reader, "is never closed"));
  }
  for (const char *cell = csv->cells; cell < csv->cells + csv->size; cell = strchr(cell, 0) + 1)
    EDDY_TRY(cli_list_add_cell(reader, cell));
  return 1;
}
