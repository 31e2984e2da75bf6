/* Using a pipe or terminal without blocking, and without changing it for others.
 *
 * O_NONBLOCK belongs to the open file, which a shell or a parent may share, so it is never set
 * here. Each call has the flag RWF_NOWAIT instead. Where the kernel refuses that, the pipe or
 * terminal is opened a second time, with O_NONBLOCK. If that is refused too, each call polls first,
 * and moves no more than it is sure to be able to. */
#include "libc.h"
#include "reopen.h"
#include "sys/macros.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>

/* Being writable promises room for PIPE_BUF bytes in a pipe, but in a terminal only for the
 * kernel's smallest buffer. */
enum { TERMINAL_ROOM = 256 };

/* Returns 0 if `fd` is not a terminal. */
static unsigned terminal_number(int fd) {
  unsigned number = 0;
  ioctl(fd, TIOCGDEV, &number);
  return number;
}

int eddy__linux_reopen(int fd) {
  unsigned terminal = terminal_number(fd);
  if (!terminal && fcntl(fd, F_GETPIPE_SZ) < 0)
    return -1;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  int reopened = open(path, (fcntl(fd, F_GETFL) & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  /* Opening a pseudo-terminal's master makes another one. And in the place of a closed standard
   * descriptor, the new one would get whatever the program prints. */
  if (reopened >= 0 && (terminal_number(reopened) != terminal || reopened <= STDERR_FILENO)) {
    close(reopened);
    return -1;
  }
  return reopened;
}

ssize_t eddy_nowait_transfer(eddy_nowait *self, unsigned direction, void *bytes, size_t size) {
  bool reading = direction == EDDY_READABLE;
  if (!self->nowait_refused) {
    struct iovec piece = {bytes, size};
    ssize_t count =
        (reading ? read_with_flags : write_with_flags)(self->fd, &piece, 1, -1, RWF_NOWAIT);
    /* EPERM may be a sandbox's answer to the newer call. If not, it comes again below. */
    if (count >= 0 || (errno != EOPNOTSUPP && errno != EPERM))
      return count < 0 ? -errno : count;
    self->nowait_refused = true;
    int reopened = self->nonblocking ? -1 : eddy__linux_reopen(self->fd);
    self->reopened_fd = MAX(reopened, 0);
  }
  int fd = self->reopened_fd ?: self->fd;
  if (!self->nonblocking && !self->reopened_fd) {
    if (poll(&(struct pollfd){.fd = fd, .events = reading ? POLLIN : POLLOUT}, 1, 0) <= 0)
      return -EAGAIN;
    if (!reading)
      size = MIN(size, isatty(fd) ? TERMINAL_ROOM : PIPE_BUF);
  }
  ssize_t count = TEMP_FAILURE_RETRY(reading ? read(fd, bytes, size) : write(fd, bytes, size));
  return count < 0 ? -errno : count;
}

void eddy_nowait_release(eddy_nowait *self) {
  if (self->reopened_fd)
    close(self->reopened_fd);
  *self = (eddy_nowait){.fd = self->fd};
}
