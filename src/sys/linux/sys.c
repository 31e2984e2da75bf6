#include "sys/sys.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* Linux frees the descriptor even if a signal interrupts the close. */
int eddy__sys_close(sys_handle handle) {
  return handle.os >= 0 && close(handle.os) < 0 && errno != EINTR ? -errno : 0;
}

const char *eddy__sys_getenv(const char *name) { return secure_getenv(name); }

int eddy__sys_random(void *bytes, size_t size) {
  ssize_t count = getrandom(bytes, size, GRND_NONBLOCK);
  if (count < 0)
    return -errno;
  return (size_t)count == size ? 0 : -EAGAIN;
}

void eddy__sys_after_fork(void (*fn)(void)) { pthread_atfork(NULL, NULL, fn); }
