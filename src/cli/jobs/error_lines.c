/* A command's standard error. Lines that are tagged, or that must not mix with those of other
 * commands, are held until they are whole. */
#include "console.h"
#include "output.h"

/* A longer one, as from a progress bar that only returns to the line's start, is broken. */
enum { LONGEST_LINE = 64 << 10 };

static int hold(error_lines *self, const char *bytes, size_t size) {
  /* One more byte leaves room to end the line. */
  char *longer = realloc(self->unfinished, self->size + size + 1);
  if (!longer)
    return -ENOMEM;
  self->unfinished = longer;
  memcpy(longer + self->size, bytes, size);
  self->size += size;
  return 0;
}

static void end_line(error_lines *self) {
  self->unfinished[self->size] = '\n';
  cli_console_write(STDERR_FILENO, self->unfinished, self->size + 1);
  self->size = 0;
}

int cli_error_lines_write(error_lines *self, const invocation *call, const eddy_jobs_job *job,
                          eddy_bytes bytes) {
  if (!call->tag && !call->line_buffer) {
    cli_console_write(STDERR_FILENO, bytes.data, bytes.size);
    return 0;
  }
  if (!self->tag)
    EDDY_TRY(cli_tag_new(call, job, &self->tag));
  size_t tag_size = self->tag ? strlen(self->tag) : 0;
  for (const char *line = bytes.data, *end = line + bytes.size; line < end;) {
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    if (!self->size && tag_size)
      EDDY_TRY(hold(self, self->tag, tag_size));
    EDDY_TRY(hold(self, line, (size_t)((newline ?: end) - line)));
    if (newline || self->size - tag_size >= LONGEST_LINE)
      end_line(self);
    line = newline ? newline + 1 : end;
  }
  return 0;
}

void cli_error_lines_end(error_lines *self) {
  if (self->size)
    end_line(self);
  free(self->unfinished);
  free(self->tag);
}
