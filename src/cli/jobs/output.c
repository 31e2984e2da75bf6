/* Writing to standard output, with --tag. */
#include "output.h"
#include "console.h"

#include <eddy/terminal.h>

#define WRITE_FAILED "cannot write to standard output"

int cli_output_open(output *self) {
  EDDY_TRY(eddy_mutex_new(&self->turn));
  return eddy_wrap(eddy_stream_open(STDOUT_FILENO, &self->stream), "cannot use standard output");
}

void cli_output_close(output *self) {
  eddy_stream_reset(self->stream);
  eddy_mutex_free(self->turn);
}

static int put(eddy_stream *stream, const char *bytes, size_t size) {
  if (!eddy_stream_is_terminal(stream))
    return eddy_wrap(eddy_write(stream, bytes, size), WRITE_FAILED);
  cli_console_write(STDOUT_FILENO, bytes, size);
  return 0;
}

int cli_output_write(output *self, const char *tag, eddy_bytes text) {
  if (!text.size)
    return 0;
  EDDY_LOCK(self->turn);
  if (!tag)
    return put(self->stream, text.data, text.size);
  for (const char *line = text.data, *end = line + text.size, *next; line < end; line = next) {
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    next = newline ? newline + 1 : end;
    EDDY_TRY(put(self->stream, tag, strlen(tag)));
    EDDY_TRY(put(self->stream, line, (size_t)(next - line)));
  }
  return 0;
}

int cli_output_flush(output *self) { return eddy_wrap(eddy_flush(self->stream), WRITE_FAILED); }

/* An item's own line break would start a line that looks like another item's. */
int cli_tag_new(const invocation *call, const eddy_jobs_job *job, char **tag) {
  *tag = NULL;
  if (!call->tag)
    return 0;
  size_t size;
  OWNED char *item = cli_item_text(job, &size);
  char *end = *tag = item ? malloc(2 * size + sizeof "\t") : NULL;
  if (!end)
    return -ENOMEM;
  for (const char *at = item; at < item + size; at++)
    if (*at == '\n' || *at == '\0')
      end = stpcpy(end, *at ? "\\n" : "\\0");
    else
      *end++ = *at;
  strcpy(end, "\t");
  return 0;
}
