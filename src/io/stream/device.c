/* The transport for pipes and terminals. */
#include "descriptor.h"
#include "sys/linux/hangup.h"

#include <eddy/signal.h>
#include <eddy/terminal.h>
#include <fcntl.h>

static ssize_t device_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  if (sys_request_active(&self->in))
    return -EAGAIN;
  ssize_t count = eddy_nowait_transfer(&self->device, EDDY_READABLE, buffer, size);
  if (count == -EAGAIN || (count == 0 && eddy__pipe_has_more(self->fd)))
    return eddy__descriptor_wait(self, &self->in);
  return eddy__end_at_hangup(self->fd, count);
}

static ssize_t write_without_signal(descriptor *self, const void *bytes, size_t size) {
  eddy_sigpipe_guard guard;
  eddy_sigpipe_block(&guard);
  ssize_t count = eddy_nowait_transfer(&self->device, EDDY_WRITABLE, (void *)bytes, size);
  eddy_sigpipe_restore(&guard, count == -EPIPE);
  return count;
}

static ssize_t device_write(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
  if (sys_request_active(&self->out) && !self->exiting)
    return -EAGAIN;
  ssize_t count = write_without_signal(self, bytes, size);
  return count == -EAGAIN ? eddy__descriptor_wait(self, &self->out) : count;
}

static int64_t device_send(void *state, const void *bytes, size_t size) {
  return device_write(state, bytes, size);
}

static void device_close(void *state) {
  descriptor *self = state;
  if (self->cooked_settings)
    eddy_terminal_set_raw(self->stream, false);
  eddy_nowait_release(&self->device);
  eddy__descriptor_close(self);
}

static const eddy_transport transport = {
    .name = "stream",
    .read = device_read,
    .write = device_write,
    .close = device_close,
};

static const stream_driver driver = {.send = device_send, .stop = eddy__descriptor_stop};

int eddy__device_stream(int fd, descriptor_origin origin, eddy_stream **stream) {
  int result = eddy__descriptor_open(fd, origin, &transport, &driver, stream);
  if (result < 0)
    return result;
  descriptor *self = (*stream)->state;
  self->device.fd = fd;
  /* Whoever shares the file may clear the flag at any time. */
  self->device.nonblocking = origin != ORIGIN_SHARED && (fcntl(fd, F_GETFL) & O_NONBLOCK);
  return 0;
}
