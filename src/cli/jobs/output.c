/* Writing to standard output, with --tag. */
#include "output.h"
#include "console.h"

#include <eddy/terminal.h>

#define WRITE_FAILED "cannot write to standard output"

enum { GATHERED_BYTES = 64 << 10 };

int cli_output_open(output *self) {
  struct stat file;
  self->is_pipe = fstat(STDOUT_FILENO, &file) == 0 && S_ISFIFO(file.st_mode);
  EDDY_TRY(eddy_mutex_new(&self->turn));
  return eddy_wrap(eddy_stream_open(STDOUT_FILENO, &self->stream), "cannot use standard output");
}

void cli_output_close(output *self) {
  eddy_stream_reset(self->stream);
  eddy_mutex_free(self->turn);
}

static int put(output *self, const char *bytes, size_t size) {
  if (eddy_stream_is_terminal(self->stream)) {
    cli_console_write(STDOUT_FILENO, bytes, size);
    return 0;
  }
  /* The reader may pass the bytes on to the terminal, as tee and grep do. */
  if (self->is_pipe)
    cli_console_make_way();
  return eddy_wrap(eddy_write(self->stream, bytes, size), WRITE_FAILED);
}

/* Lines are often short, so they are gathered for fewer and larger writes. */
static int put_tagged(output *self, const char *tag, eddy_bytes text) {
  size_t tag_size = strlen(tag), size = 0;
  OWNED char *gathered = malloc(GATHERED_BYTES + tag_size);
  if (!gathered)
    return eddy_wrap(-ENOMEM, WRITE_FAILED);
  bool starts_line = true;
  for (const char *rest = text.data, *end = rest + text.size; rest < end;) {
    size_t taken = MIN((size_t)(end - rest), GATHERED_BYTES - size);
    const char *newline = memchr(rest, '\n', taken);
    taken = newline ? (size_t)(newline + 1 - rest) : taken;
    char *filled = mempcpy(mempcpy(gathered + size, tag, starts_line ? tag_size : 0), rest, taken);
    size = (size_t)(filled - gathered);
    rest += taken;
    starts_line = newline;
    if (size >= GATHERED_BYTES || rest == end) {
      EDDY_TRY(put(self, gathered, size));
      size = 0;
    }
  }
  return 0;
}

int cli_output_write(output *self, const char *tag, eddy_bytes text) {
  if (!text.size)
    return 0;
  EDDY_LOCK(self->turn);
  return tag ? put_tagged(self, tag, text) : put(self, text.data, text.size);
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
