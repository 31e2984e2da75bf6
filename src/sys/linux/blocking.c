/* The standard descriptors, and writing without the loop. */
#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

void eddy_fill_standard_descriptors(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

int eddy_write_blocking(int fd, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(fd, (const char *)bytes + done, size - done);
    if (count >= 0)
      done += count;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return -errno;
  }
  return 0;
}
