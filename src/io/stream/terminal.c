#include "descriptor.h"

#include <eddy/scope.h>
#include <eddy/terminal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

bool eddy_stream_is_terminal(const eddy_stream *stream) {
  const descriptor *self = eddy__descriptor_of(stream);
  return self && isatty(self->fd);
}

static int restore(descriptor *self) {
  int result = tcsetattr(self->fd, TCSANOW, self->cooked_settings) < 0 ? -errno : 0;
  free(self->cooked_settings);
  self->cooked_settings = NULL;
  return result;
}

static int make_raw(descriptor *self) {
  struct termios cooked;
  if (tcgetattr(self->fd, &cooked) < 0)
    return -errno;
  if (!(self->cooked_settings = malloc(sizeof cooked)))
    return -ENOMEM;
  *self->cooked_settings = cooked;
  struct termios raw = cooked;
  cfmakeraw(&raw);
  raw.c_oflag = cooked.c_oflag; /* "\n" still starts a line */
  if (tcsetattr(self->fd, TCSANOW, &raw) == 0)
    return 0;
  int failure = -errno;
  restore(self);
  return failure;
}

int eddy_terminal_set_raw(eddy_stream *stream, bool raw) {
  descriptor *self = eddy__descriptor_of(stream);
  if (self && self->cooked_settings)
    return raw ? 0 : restore(self);
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (!self || !isatty(self->fd))
    return -ENOTTY;
  return raw ? make_raw(self) : 0;
}

int eddy_terminal_size(const eddy_stream *stream, unsigned *columns, unsigned *rows) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  const descriptor *self = eddy__descriptor_of(stream);
  struct winsize size;
  if (!self || ioctl(self->fd, TIOCGWINSZ, &size) < 0)
    return -ENOTTY;
  *columns = size.ws_col;
  *rows = size.ws_row;
  return 0;
}
