/* The flow of a stream's lines. */
#include <eddy/flow.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";
enum { MARK_SIZE = sizeof byte_order_mark - 1 };

typedef struct {
  eddy_stream *stream;
  size_t longest;
} line_source;

/* Peeks until the input holds a newline, ends, or is plainly too long for a line. Returns the size
 * of the line, with its ending. */
static ssize_t peek_line(const line_source *source, const char **bytes) {
  for (size_t scanned = 0;;) {
    ssize_t unread = eddy_peek(source->stream, scanned + 1, bytes);
    if (unread < 0 || (size_t)unread == scanned)
      return unread;
    const char *newline = memchr(*bytes + scanned, '\n', unread - scanned);
    if (newline)
      return newline - *bytes + 1;
    scanned = unread;
    if (scanned > source->longest && scanned - source->longest > MARK_SIZE + 1)
      return unread;
  }
}

static eddy_bytes trim(eddy_bytes line, bool first) {
  if (first && line.size >= MARK_SIZE && memcmp(line.data, byte_order_mark, MARK_SIZE) == 0)
    line = (eddy_bytes){line.data + MARK_SIZE, line.size - MARK_SIZE};
  if (line.size > 0 && line.data[line.size - 1] == '\n')
    line.size -= line.size > 1 && line.data[line.size - 2] == '\r' ? 2 : 1;
  return line;
}

static int produce_lines(eddy_emitter *out, void *data) {
  const line_source *source = data;
  for (size_t number = 1;; number++) {
    const char *bytes;
    ssize_t size = peek_line(source, &bytes);
    if (size <= 0)
      return (int)size;
    eddy_bytes line = trim((eddy_bytes){bytes, size}, number == 1);
    if (line.size == 0 && bytes[size - 1] != '\n')
      return 0; /* an empty file that was saved with a mark */
    if (line.size > source->longest)
      return eddy_fail(-EMSGSIZE, "line %zu is longer than %zu bytes", number, source->longest);
    if (memchr(line.data, '\0', line.size))
      return eddy_fail(-EILSEQ, "line %zu holds a NUL byte: is the input UTF-16?", number);
    char *text = strndup(line.data, line.size);
    if (!text)
      return -ENOMEM;
    eddy_stream_consume(source->stream, size);
    EDDY_TRY(eddy_emit(out, eddy_pointer(text, free)));
  }
}

eddy_flow *eddy_stream_lines(eddy_stream *stream, size_t longest) {
  line_source *source = malloc(sizeof *source);
  if (!source)
    return NULL;
  *source = (line_source){stream, longest};
  return eddy_flow_own(eddy_flow_new(produce_lines, source), eddy_pointer(source, free));
}
