/* Using a pipe or terminal without blocking, and without changing it for others.
 *
 * O_NONBLOCK belongs to the open file, which a shell or a parent may share, so it is never set
 * here. Each call asks not to block instead. Where the kernel lacks that, the calls go to a twin:
 * the same pipe or terminal, opened anew. If that is refused too, each call checks first. */
#include "twin.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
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

int eddy__open_twin(int fd) {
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

ssize_t eddy_nowait_transfer(eddy_nowait *self, unsigned direction, void *bytes, size_t size) {
  bool reading = direction == EDDY_READABLE;
  if (!self->lacks_flag) {
    struct iovec piece = {bytes, size};
    ssize_t count = (reading ? preadv2 : pwritev2)(self->fd, &piece, 1, -1, RWF_NOWAIT);
    /* EPERM may be a sandbox's answer to the newer call. A true one comes again below. */
    if (count >= 0 || (errno != EOPNOTSUPP && errno != EPERM))
      return count < 0 ? -errno : count;
    self->lacks_flag = true;
    int twin = self->nonblocking ? -1 : eddy__open_twin(self->fd);
    self->twin = MAX(twin, 0);
  }
  int fd = self->twin ?: self->fd;
  if (!self->nonblocking && !self->twin) {
    if (poll(&(struct pollfd){.fd = fd, .events = reading ? POLLIN : POLLOUT}, 1, 0) <= 0)
      return -EAGAIN;
    if (!reading)
      size = MIN(size, isatty(fd) ? TERMINAL_ROOM : PIPE_BUF);
  }
  ssize_t count = TEMP_FAILURE_RETRY(reading ? read(fd, bytes, size) : write(fd, bytes, size));
  return count < 0 ? -errno : count;
}

void eddy_nowait_release(eddy_nowait *self) {
  if (self->twin)
    close(self->twin);
  *self = (eddy_nowait){.fd = self->fd};
}
