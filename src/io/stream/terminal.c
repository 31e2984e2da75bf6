#include "descriptor.h"

#include <eddy/scope.h>
#include <eddy/terminal.h>

bool eddy_stream_is_terminal(const eddy_stream *stream) {
  const descriptor *self = eddy__descriptor_of(stream);
  return self && eddy__sys_is_terminal(self->io.handle);
}

static int restore(descriptor *self) {
  sys_terminal_mode *saved = self->mode_before_raw;
  self->mode_before_raw = NULL;
  return eddy__sys_terminal_restore(self->io.handle, saved);
}

int eddy_terminal_set_raw(eddy_stream *stream, bool raw) {
  descriptor *self = eddy__descriptor_of(stream);
  if (self && self->mode_before_raw)
    return raw ? 0 : restore(self);
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (!self || !eddy__sys_is_terminal(self->io.handle))
    return -ENOTTY;
  return raw ? eddy__sys_terminal_make_raw(self->io.handle, &self->mode_before_raw) : 0;
}

int eddy_terminal_size(const eddy_stream *stream, unsigned *columns, unsigned *rows) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  const descriptor *self = eddy__descriptor_of(stream);
  return self ? eddy__sys_terminal_size(self->io.handle, columns, rows) : -ENOTTY;
}
