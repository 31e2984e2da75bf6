/* The lines of a list. Bytes pass as they are, unless a byte order mark names their encoding. What
 * is returned or refused never depends on how the source divides the bytes between its calls. */
#include "list.h"

#include <iconv.h>

#define UTF8_MARK "\xef\xbb\xbf"

enum {
  BLOCK = 1 << 16,
  ENCODED_ROOM = BLOCK + 4,               /* the first block may follow the start of a signature */
  LONGEST_LINE = EDDY_JOBS_ITEM_MAX + 16, /* before its mark and CR are dropped */
};

struct line_reader {
  list_source *source;
  void *data;
  bool started, ended;
  const char *encoding; /* if there is a decoder */
  iconv_t decoder;
  char *encoded; /* what is not decoded yet */
  size_t encoded_size;
  size_t start, end; /* of the unread text, which a NUL follows */
  char text[];
};

/* How a file can start. Where one begins with another, the longer comes first. */
static const struct signature {
  const char *bytes;
  size_t size;
  const char *encoding, *document;
} SIGNATURES[] = {
    {"\xff\xfe\0\0", 4, .encoding = "UTF-32LE"},
    {"\0\0\xfe\xff", 4, .encoding = "UTF-32BE"},
    {"\xff\xfe", 2, .encoding = "UTF-16LE"},
    {"\xfe\xff", 2, .encoding = "UTF-16BE"},
    {"PK\3\4", 4, .document = "a ZIP file, such as an .xlsx or .ods spreadsheet"},
    {"\xd0\xcf\x11\xe0", 4, .document = "an Office document, such as an .xls spreadsheet"},
};

line_reader *cli_lines_open(list_source *source, void *data) {
  line_reader *lines = malloc(sizeof *lines + LONGEST_LINE + BLOCK + 1);
  if (lines) {
    *lines = (line_reader){source, .data = data};
    lines->text[0] = '\0';
  }
  return lines;
}

void cli_lines_close(line_reader *lines) {
  if (!lines)
    return;
  if (lines->encoding)
    iconv_close(lines->decoder);
  free(lines->encoded);
  free(lines);
}

/* As a source, with room for BLOCK bytes. The text before a fault is returned first. */
static ssize_t read_decoded(const list_reader *reader, char *text) {
  line_reader *lines = reader->lines;
  for (;;) {
    char *rest = lines->encoded;
    size_t room = BLOCK;
    bool invalid = iconv(lines->decoder, &rest, &lines->encoded_size, &text, &room) == (size_t)-1 &&
                   errno == EILSEQ;
    memmove(lines->encoded, rest, lines->encoded_size);
    if (room < BLOCK)
      return (ssize_t)(BLOCK - room);
    if (invalid)
      break;
    ssize_t size = lines->source(lines->data, lines->encoded + lines->encoded_size,
                                 ENCODED_ROOM - lines->encoded_size);
    if (size < 0 || (!size && !lines->encoded_size))
      return size;
    if (!size)
      break;
    lines->encoded_size += (size_t)size;
  }
  return eddy_fail(-EILSEQ,
                   "line %lld of %s is not %s, though the list starts with that byte order mark. "
                   "It may be cut short, or joined from files in different encodings",
                   (long long)reader->lines_read + 1, reader->name, lines->encoding);
}

static int read_more(const list_reader *reader) {
  line_reader *lines = reader->lines;
  if (lines->start) {
    lines->end -= lines->start;
    memmove(lines->text, lines->text + lines->start, lines->end);
    lines->start = 0;
  }
  char *room = lines->text + lines->end;
  ssize_t size =
      lines->encoding ? read_decoded(reader, room) : lines->source(lines->data, room, BLOCK);
  lines->ended = size == 0;
  lines->end += (size_t)MAX(size, 0);
  lines->text[lines->end] = '\0';
  return (int)MIN(size, 0);
}

static int start_decoding(const list_reader *reader, const struct signature *mark) {
  line_reader *lines = reader->lines;
  if (!(lines->encoded = malloc(ENCODED_ROOM)))
    return -ENOMEM;
  lines->decoder = iconv_open("UTF-8", mark->encoding);
  if ((intptr_t)lines->decoder == -1)
    return eddy_fail(-errno, "cannot decode %s from %s: %m", reader->name, mark->encoding);
  lines->encoding = mark->encoding;
  lines->encoded_size = lines->end - mark->size;
  memcpy(lines->encoded, lines->text + mark->size, lines->encoded_size);
  lines->end = 0;
  lines->text[0] = '\0';
  return 0;
}

/* It reads on only while the bytes could still be a signature. None holds a newline, so a short
 * first line does not wait. */
static int read_signature(const list_reader *reader) {
  line_reader *lines = reader->lines;
  for (const struct signature *next = SIGNATURES; next < SIGNATURES + COUNT(SIGNATURES); next++) {
    while (!lines->ended && lines->end < next->size &&
           !memcmp(lines->text, next->bytes, lines->end))
      EDDY_TRY(read_more(reader));
    if (lines->end < next->size || memcmp(lines->text, next->bytes, next->size) != 0)
      continue;
    if (next->encoding)
      return start_decoding(reader, next);
    return eddy_fail(-EILSEQ, "%s is not text but %s: save it as CSV UTF-8, and use --csv",
                     reader->name, next->document);
  }
  return 0;
}

int cli_lines_refuse_bare_cr(const list_reader *reader) {
  return eddy_fail(-EILSEQ,
                   "the lines of %s seem to end in a bare CR: convert it with tr '\\r' '\\n'",
                   reader->name);
}

static int refuse_size(const list_reader *reader, const char *line) {
  bool is_array = reader->format->syntax == LIST_JSONL && *line == '[';
  if (!reader->format->nul_separated && !reader->lines_read &&
      memchr(line, '\r', EDDY_JOBS_ITEM_MAX))
    return cli_lines_refuse_bare_cr(reader);
  return eddy_fail(-E2BIG, "item %lld of %s is longer than the limit of %zu bytes%s",
                   (long long)reader->lines_read + 1, reader->name, (size_t)EDDY_JOBS_ITEM_MAX,
                   is_array ? ". If it is one array of all the jobs, convert it with jq -c '.[]'"
                            : "");
}

static int refuse_nul(const list_reader *reader) {
  bool may_use_nul = reader->format->syntax == LIST_LINES || reader->format->syntax == LIST_COLSEP;
  return eddy_fail(-EILSEQ,
                   "line %lld of %s holds a NUL byte. It may be UTF-16: save it as UTF-8%s",
                   (long long)reader->lines_read + 1, reader->name,
                   may_use_nul ? ". If NULs separate the items, use -0" : "");
}

/* Reads until the unread text holds a whole line, and returns its size. */
static ssize_t find_line(const list_reader *reader) {
  line_reader *lines = reader->lines;
  char separator = reader->format->nul_separated ? '\0' : '\n';
  for (size_t size = 0;;) {
    const char *line = lines->text + lines->start;
    size = (size_t)(strchrnul(line + size, separator) - line);
    if (size >= LONGEST_LINE)
      return refuse_size(reader, line);
    if (lines->start + size < lines->end)
      return line[size] == separator ? (ssize_t)size : refuse_nul(reader);
    if (lines->ended)
      return (ssize_t)size;
    EDDY_TRY(read_more(reader));
  }
}

int cli_lines_next(list_reader *reader, bool continues, char **line) {
  line_reader *lines = reader->lines;
  bool is_text = !reader->format->nul_separated;
  if (is_text && !lines->started)
    EDDY_TRY(read_signature(reader));
  lines->started = true;
  ssize_t size;
  EDDY_TRY(size = find_line(reader));
  if (lines->start == lines->end)
    return 0;
  char *text = lines->text + lines->start, *end = text + size;
  bool is_unfinished = end == lines->text + lines->end;
  lines->start += (size_t)size + !is_unfinished;
  while (is_text && end > text && end[-1] == '\r')
    end--;
  *end = '\0';
  /* Files that were joined have a byte order mark at each start. */
  if (is_text && !continues && !strncmp(text, UTF8_MARK, strlen(UTF8_MARK)))
    text += strlen(UTF8_MARK);
  if (is_text && is_unfinished && !reader->lines_read && strchr(text, '\r'))
    return cli_lines_refuse_bare_cr(reader);
  if ((size_t)(end - text) > EDDY_JOBS_ITEM_MAX)
    return refuse_size(reader, text);
  reader->lines_read++;
  *line = text;
  return 1;
}

int cli_lines_require_utf8(const list_reader *reader, const char *line) {
  errno = 0;
  json_auto_t *checked = json_string(line);
  if (checked || errno == ENOMEM)
    return checked ? 0 : -ENOMEM;
  return eddy_fail(-EILSEQ,
                   "line %lld of %s is not UTF-8. It may be Windows-1252: %sconvert it with "
                   "iconv -f WINDOWS-1252 -t UTF-8",
                   (long long)reader->lines_read, reader->name,
                   reader->csv ? "save it as CSV UTF-8, or " : "");
}
