/* The transport for pipes and terminals. Another process may read the same one, so it is read only
 * on demand. */
#include "descriptor.h"

#include <eddy/terminal.h>

static ssize_t device_read(void *state, void *buffer, size_t size) {
  return eddy__descriptor_read(state, buffer, size, eddy__descriptor_read_done);
}

static void device_close(void *state) {
  descriptor *self = state;
  if (self->mode_before_raw)
    eddy_terminal_set_raw(self->stream, false);
  eddy__descriptor_close(self);
}

static const eddy_transport transport = {
    .name = "stream",
    .read = device_read,
    .write = eddy__descriptor_write,
    .close = device_close,
};

static const stream_driver driver = {.send = eddy__descriptor_send, .stop = eddy__descriptor_stop};

int eddy__device_stream(sys_handle handle, descriptor_origin origin, eddy_stream **stream) {
  return eddy__descriptor_open(handle, SYS_HANDLE_DEVICE, origin, &transport, &driver, stream);
}
