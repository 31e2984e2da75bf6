/* The transport for pipes and terminals.
 *
 * O_NONBLOCK belongs to the open file, which a shell or a parent may share, so it is never set
 * here. Each call asks not to block instead. Where the kernel lacks that, the calls go to a twin:
 * the same pipe or terminal, opened anew. If that is refused too, each call checks first. */
#include "descriptor.h"

#include <eddy/signal.h>
#include <eddy/terminal.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

/* Being writable promises room for PIPE_BUF bytes in a pipe, but in a terminal only for the
 * kernel's smallest buffer. */
enum { TERMINAL_ROOM = 256 };

/* Returns 0 for what is no terminal. */
static unsigned terminal_number(int fd) {
  unsigned number = 0;
  ioctl(fd, TIOCGDEV, &number);
  return number;
}

/* Returns a non-blocking descriptor of our own for the same pipe or terminal, or -1. */
static int open_twin(int fd) {
  unsigned terminal = terminal_number(fd);
  if (!terminal && fcntl(fd, F_GETPIPE_SZ) < 0)
    return -1;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int twin = open(path, (fcntl(fd, F_GETFL) & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  /* Opening a pseudo-terminal's master makes another one. And in the place of a closed standard
   * descriptor, the twin would catch stray output. */
  if (twin >= 0 && (terminal_number(twin) != terminal || twin <= STDERR_FILENO)) {
    close(twin);
    return -1;
  }
  return twin;
}

/* Reads or writes, as `direction` is POLLIN or POLLOUT, and gives -EAGAIN instead of blocking. */
static ssize_t transfer(descriptor *self, short direction, struct iovec bytes) {
  __typeof__(preadv2) *call = direction == POLLIN ? preadv2 : pwritev2;
  if (!self->lacks_nowait) {
    ssize_t count = call(self->fd, &bytes, 1, -1, RWF_NOWAIT);
    if (count >= 0 || errno != EOPNOTSUPP)
      return count < 0 ? -errno : count;
    self->lacks_nowait = true;
    self->twin = self->blocking ? open_twin(self->fd) : -1;
  }
  int fd = self->twin >= 0 ? self->twin : self->fd;
  if (self->blocking && self->twin < 0) {
    if (poll(&(struct pollfd){.fd = fd, .events = direction}, 1, 0) <= 0)
      return -EAGAIN;
    if (direction == POLLOUT)
      bytes.iov_len = MIN(bytes.iov_len, isatty(fd) ? TERMINAL_ROOM : PIPE_BUF);
  }
  ssize_t count = TEMP_FAILURE_RETRY(call(fd, &bytes, 1, -1, 0));
  return count < 0 ? -errno : count;
}

static ssize_t device_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  if (eddy_io_active(&self->in))
    return -EAGAIN;
  ssize_t count = transfer(self, POLLIN, (struct iovec){buffer, size});
  return count == -EAGAIN ? eddy__descriptor_wait(self, &self->in) : count;
}

static ssize_t write_without_signal(descriptor *self, struct iovec bytes) {
  eddy_sigpipe_guard guard;
  eddy_sigpipe_block(&guard);
  ssize_t count = transfer(self, POLLOUT, bytes);
  eddy_sigpipe_restore(&guard, count == -EPIPE);
  return count;
}

static ssize_t device_write(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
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
  if (self->twin >= 0)
    close(self->twin);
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
  self->twin = -1;
  /* Whoever shares the file may clear the flag at any time. */
  self->blocking = origin == ORIGIN_SHARED || !(fcntl(fd, F_GETFL) & O_NONBLOCK);
  return 0;
}
