/* What glibc has and musl lacks, in one form for both. */
#ifndef EDDY_SYS_LINUX_LIBC_H
#define EDDY_SYS_LINUX_LIBC_H

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
  ({                                                                                               \
    long outcome_;                                                                                 \
    while ((outcome_ = (long)(call)) == -1 && errno == EINTR)                                      \
      continue;                                                                                    \
    outcome_;                                                                                      \
  })
#endif

#ifndef RWF_NOWAIT
#define RWF_NOWAIT 8
#endif

/* As preadv2() and pwritev2(). A kernel that lacks the calls refuses them as it would a flag. */
static inline ssize_t transfer_with_flags(long call, int fd, const struct iovec *buffers, int count,
                                          off_t offset, int flags) {
  ssize_t result = syscall(call, (long)fd, buffers, (long)count, (long)offset, 0L, (long)flags);
  if (result < 0 && errno == ENOSYS)
    errno = EOPNOTSUPP;
  return result;
}

static inline ssize_t read_with_flags(int fd, const struct iovec *buffers, int count, off_t offset,
                                      int flags) {
  return transfer_with_flags(SYS_preadv2, fd, buffers, count, offset, flags);
}

static inline ssize_t write_with_flags(int fd, const struct iovec *buffers, int count, off_t offset,
                                       int flags) {
  return transfer_with_flags(SYS_pwritev2, fd, buffers, count, offset, flags);
}

#endif
