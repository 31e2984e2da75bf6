/* The transport for pipes, terminals and files.
 *
 * O_NONBLOCK belongs to the open file, which a shell or a parent may share, so it is never set
 * here. Each call asks not to block instead, or, where the kernel lacks that, checks first. */
#include "descriptor.h"

#include <eddy/pool.h>
#include <eddy/terminal.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

/* Reads or writes, as `direction` is POLLIN or POLLOUT, and gives -EAGAIN instead of blocking. */
static ssize_t transfer(descriptor *self, short direction, struct iovec bytes) {
  __typeof__(preadv2) *call = direction == POLLIN ? preadv2 : pwritev2;
  if (!self->lacks_nowait) {
    ssize_t count = call(self->fd, &bytes, 1, -1, RWF_NOWAIT);
    if (count >= 0 || errno != EOPNOTSUPP)
      return count < 0 ? -errno : count;
    self->lacks_nowait = true;
  }
  if (self->regular)
    return -EAGAIN;
  if (self->blocking) {
    if (poll(&(struct pollfd){.fd = self->fd, .events = direction}, 1, 0) <= 0)
      return -EAGAIN;
    /* Being writable promises no more room than this. */
    if (direction == POLLOUT && bytes.iov_len > PIPE_BUF)
      bytes.iov_len = PIPE_BUF;
  }
  ssize_t count = TEMP_FAILURE_RETRY(call(self->fd, &bytes, 1, -1, 0));
  return count < 0 ? -errno : count;
}

typedef struct {
  descriptor *owner;
  char bytes[EDDY_STREAM_BUFFER];
} disk_read;

static int read_from_disk(void *data) {
  disk_read *request = data;
  ssize_t count = read(request->owner->fd, request->bytes, sizeof request->bytes);
  return count < 0 ? -errno : (int)count;
}

static int deliver_from_disk(int error, eddy_value count, void *data) {
  disk_read *request = data;
  eddy_stream *stream = request->owner->stream;
  stream->receiving = false;
  eddy__stream_receive(stream, error ?: count.number, request->bytes);
  free(request);
  return 0;
}

/* The bytes go to the stream, so the read that asked for them can be cancelled at once. */
static int start_disk_read(descriptor *self) {
  disk_read *request = malloc(sizeof *request);
  if (!request)
    return -ENOMEM;
  request->owner = self;
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  eddy_id id =
      eddy_work_cb(EDDY_LANE_BLOCKING, read_from_disk, request, deliver_from_disk, request);
  eddy_context_enter(caller);
  if (id < 0) {
    free(request);
    return (int)id;
  }
  self->stream->receiving = true;
  return -EAGAIN;
}

static ssize_t device_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  if (eddy_io_active(&self->in))
    return -EAGAIN;
  ssize_t count = transfer(self, POLLIN, (struct iovec){buffer, size});
  if (count != -EAGAIN)
    return count;
  return self->regular ? start_disk_read(self) : eddy__descriptor_wait(self, &self->in);
}

/* Pipes have no MSG_NOSIGNAL, so the signal is blocked, and taken back if this write raised it. */
static ssize_t write_without_signal(descriptor *self, struct iovec bytes) {
  sigset_t only_pipe, mask, pending;
  sigemptyset(&only_pipe);
  sigaddset(&only_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &only_pipe, &mask);
  bool was_pending =
      sigismember(&mask, SIGPIPE) && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
  ssize_t count = transfer(self, POLLOUT, bytes);
  if (count == -EPIPE && !was_pending)
    sigtimedwait(&only_pipe, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return count;
}

static ssize_t device_write(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
  if (self->regular) {
    /* A copy into the page cache. Doing it here keeps the order of two streams on one file. */
    ssize_t count = TEMP_FAILURE_RETRY(write(self->fd, bytes, size));
    return count < 0 ? -errno : count;
  }
  if (eddy_io_active(&self->out))
    return -EAGAIN;
  ssize_t count = write_without_signal(self, (struct iovec){(void *)bytes, size});
  return count == -EAGAIN ? eddy__descriptor_wait(self, &self->out) : count;
}

static int64_t device_send(void *state, const void *bytes, size_t size) {
  return device_write(state, bytes, size);
}

static void device_close(void *state) {
  descriptor *self = state;
  if (self->cooked_settings)
    eddy_terminal_set_raw(self->stream, false);
  eddy__descriptor_close(self);
}

static const eddy_transport transport = {
    .name = "stream",
    .read = device_read,
    .write = device_write,
    .close = device_close,
};

static const stream_driver driver = {device_send, NULL, eddy__descriptor_stop};

int eddy__device_stream(int fd, descriptor_origin origin, bool regular, eddy_stream **stream) {
  int result = eddy__descriptor_open(fd, origin, &transport, &driver, stream);
  if (result < 0)
    return result;
  descriptor *self = (*stream)->state;
  self->regular = regular;
  /* Whoever shares the file may clear the flag at any time. */
  self->blocking = origin == ORIGIN_SHARED || !(fcntl(fd, F_GETFL) & O_NONBLOCK);
  return 0;
}
