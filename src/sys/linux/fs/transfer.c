/* Reading and writing open descriptors. */
#include "../hangup.h"
#include "call.h"

#include <limits.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* How often a wait on a pipe or terminal looks at its cancellation. */
enum { WAIT_MS = 20 };

static mode_t mode_of(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 ? status.st_mode : 0;
}

/* Waits here rather than in the read or write, which nothing could interrupt. */
static int wait_until_ready(const sys_file_call *call, int fd, short events) {
  struct pollfd watch = {.fd = fd, .events = events};
  int wrong_way = events == POLLIN ? O_WRONLY : O_RDONLY;
  for (int timeout = 0; poll(&watch, 1, timeout) <= 0; timeout = WAIT_MS) {
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == wrong_way)
      return -EBADF;
    if (fs_cancelled(call))
      return -ECANCELED;
  }
  return 0;
}

/* Moves `progress` on, and past any empty buffers. Returns false after the last buffer. */
static bool advance(sys_progress *progress, const struct iovec *buffers, size_t count,
                    size_t bytes) {
  progress->bytes += (int64_t)bytes;
  progress->within += bytes;
  while (progress->index < count && progress->within >= buffers[progress->index].iov_len)
    progress->within -= buffers[progress->index++].iov_len;
  return progress->index < count;
}

static struct iovec rest_of_buffer(const sys_progress *progress, const struct iovec *buffers) {
  const struct iovec *buffer = &buffers[progress->index];
  return (struct iovec){(char *)buffer->iov_base + progress->within,
                        buffer->iov_len - progress->within};
}

typedef ssize_t vector_call(int fd, const struct iovec *buffers, int count, off_t offset,
                            int flags);

/* A sandbox may refuse preadv2() and pwritev2(), so they are used only for their flags. */
static ssize_t read_vector(int fd, const struct iovec *buffers, int count, off_t offset,
                           int flags) {
  if (flags)
    return read_with_flags(fd, buffers, count, offset, flags);
  return offset == -1 ? readv(fd, buffers, count) : preadv(fd, buffers, count, offset);
}

static ssize_t write_vector(int fd, const struct iovec *buffers, int count, off_t offset,
                            int flags) {
  return offset == -1 ? writev(fd, buffers, count) : pwritev(fd, buffers, count, offset);
}

/* Makes one system call for what lies after `progress`. */
static int64_t step(vector_call *move, int fd, const struct iovec *buffers, size_t count,
                    int64_t offset, const sys_progress *progress, int flags) {
  struct iovec rest = rest_of_buffer(progress, buffers);
  const struct iovec *first = progress->within ? &rest : &buffers[progress->index];
  size_t left = progress->within ? 1 : count - progress->index;
  if (offset >= 0)
    offset += progress->bytes;
  return or_errno(
      TEMP_FAILURE_RETRY(move(fd, first, left < IOV_MAX ? (int)left : IOV_MAX, offset, flags)));
}

/* Reads on after a short read, which with RWF_NOWAIT may only mean that the rest is not cached. */
static int64_t fill_buffers(sys_file_call *call, int flags) {
  const eddy_fs_request *request = &call->request;
  sys_progress *progress = &call->progress;
  int64_t got = 0;
  while (advance(progress, request->buffers, request->count, (size_t)got)) {
    if (got > 0 && request->offset < 0 && !S_ISREG(mode_of(request->fd)))
      break;
    got = step(read_vector, request->fd, request->buffers, request->count, request->offset,
               progress, flags);
    got = eddy__end_at_hangup(request->fd, got);
    if (got == 0 && call->may_lack_writer && eddy__pipe_has_more(request->fd))
      got = -EAGAIN;
    call->needs_disk = got == -EAGAIN;
    if (got < 0 && (flags & RWF_NOWAIT))
      return SYS_PENDING;
    if (got <= 0)
      return progress->bytes ? progress->bytes : got;
  }
  return progress->bytes;
}

int64_t eddy__fs_read_cached(sys_file_call *call) {
  size_t size = 0;
  for (size_t i = 0; i < call->request.count; i++)
    size += call->request.buffers[i].iov_len;
  return size <= FS_INLINE_LIMIT ? fill_buffers(call, RWF_NOWAIT) : SYS_PENDING;
}

int64_t eddy__fs_read(sys_file_call *call) {
  int fd = call->request.fd;
  if (call->cancelled && call->request.offset < 0 && !(fcntl(fd, F_GETFL) & O_NONBLOCK)) {
    int result = wait_until_ready(call, fd, POLLIN);
    if (result < 0)
      return result;
  }
  return fill_buffers(call, 0);
}

int64_t eddy__fs_read_some(const sys_file_call *call, int fd, void *buffer, size_t size) {
  for (bool wait = call->cancelled || call->may_lack_writer;; wait = true) {
    int64_t result = wait ? wait_until_ready(call, fd, POLLIN) : 0;
    if (result == 0)
      result = or_errno(read(fd, buffer, size < FS_CHUNK ? size : FS_CHUNK));
    if (result != -EAGAIN && result != -EINTR)
      return eddy__end_at_hangup(fd, result);
  }
}

/* A pipe that has room takes PIPE_BUF bytes without blocking, and promises no more. */
static int64_t write_to_pipe(const sys_file_call *call, int fd, struct iovec rest) {
  int result = wait_until_ready(call, fd, POLLOUT);
  if (result < 0)
    return result;
  return or_errno(write(fd, rest.iov_base, rest.iov_len < PIPE_BUF ? rest.iov_len : PIPE_BUF));
}

int eddy__fs_write_all(const sys_file_call *call, int fd, const struct iovec *buffers, size_t count,
                       int64_t offset, sys_progress *progress) {
  bool may_stall = call->cancelled && offset < 0 && S_ISFIFO(mode_of(fd));
  int64_t sent = 0;
  while (advance(progress, buffers, count, (size_t)sent)) {
    sent = may_stall ? write_to_pipe(call, fd, rest_of_buffer(progress, buffers))
                     : step(write_vector, fd, buffers, count, offset, progress, 0);
    if (sent == 0)
      return -EIO;
    if (sent == -EAGAIN)
      sent = wait_until_ready(call, fd, POLLOUT);
    if (sent < 0)
      return (int)sent;
  }
  return 0;
}

int64_t eddy__fs_write(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  sys_progress progress = {0};
  int result = eddy__fs_write_all(call, request->fd, request->buffers, request->count,
                                  request->offset, &progress);
  return result == 0 || (result == -ECANCELED && progress.bytes > 0) ? progress.bytes : result;
}

int64_t eddy__fs_send(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  off_t offset = request->offset;
  int64_t result;
  do {
    result = wait_until_ready(call, request->target_fd, POLLOUT);
    if (result == 0)
      result = or_errno(sendfile(request->target_fd, request->fd, offset < 0 ? NULL : &offset,
                                 (size_t)request->length));
  } while (result == -EAGAIN || result == -EINTR);
  return result;
}

int64_t eddy__fs_sync(sys_file_call *call) { return or_errno(fsync(call->request.fd)); }

int64_t eddy__fs_sync_data(sys_file_call *call) { return or_errno(fdatasync(call->request.fd)); }
