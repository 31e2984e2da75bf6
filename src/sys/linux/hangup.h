/* Telling the end of input, where read() alone gets it wrong. */
#ifndef EDDY_SYS_LINUX_HANGUP_H
#define EDDY_SYS_LINUX_HANGUP_H

#include "libc.h"

#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/stat.h>

static inline int eddy__input_events(int fd) {
  struct pollfd watch = {.fd = fd, .events = POLLIN};
  TEMP_FAILURE_RETRY(poll(&watch, 1, 0));
  return watch.revents;
}

/* After a read that gave 0: true if that was not the end. A named pipe gives 0 whenever it has no
 * writer, even before the first, but polls as hung up only once a writer has come and gone. And a
 * writer may have come and gone since the read, and left bytes. */
static inline bool eddy__pipe_has_more(int fd) {
  return fcntl(fd, F_GETPIPE_SZ) >= 0 && eddy__input_events(fd) != POLLHUP;
}

/* Returns the outcome of a read, with 0 for the -EIO of a terminal whose other side has closed. */
static inline ssize_t eddy__end_at_hangup(int fd, ssize_t outcome) {
  struct stat status;
  bool ended = outcome == -EIO && fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) &&
               (eddy__input_events(fd) & POLLHUP);
  return ended ? 0 : outcome;
}

#endif
