/* Opening and closing.
 *
 * Only a synchronous call opens without O_NONBLOCK. Any path may turn out to be a named pipe, whose
 * open waits for the other end: that would stall the loop, or hold a pool thread past cancelling.
 */
#include "call.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No event tells that the other end of a named pipe has been opened, so we look again. */
enum { RETRY_MS = 5 };

int eddy__fs_open_from_cache(int at, const char *path, int flags, unsigned resolve) {
  enum { ONLY_IF_CACHED = 0x20 }; /* RESOLVE_CACHED, from headers that musl's users may lack */
  struct {
    uint64_t flags, mode, resolve;
  } how = {(unsigned)(flags | O_CLOEXEC), 0, ONLY_IF_CACHED | resolve};
  return (int)or_errno(syscall(SYS_openat2, at, path, &how, sizeof how));
}

/* RESOLVE_CACHED came with Linux 5.12. That also rules out 5.9 and 5.10, where RWF_NOWAIT could
 * report the end of a file too early. */
bool eddy__fs_cache_only_works(void) {
  static atomic_int known;
  int answer = atomic_load_explicit(&known, memory_order_relaxed);
  if (answer == 0) {
    answer = eddy__fs_open_from_cache(AT_FDCWD, "", O_PATH, 0) == -ENOENT ? 1 : -1;
    atomic_store_explicit(&known, answer, memory_order_relaxed);
  }
  return answer > 0;
}

int64_t eddy__fs_lookup_cached(const char *path, int flags) {
  if (flags & (O_CREAT | O_TRUNC))
    return SYS_PENDING;
  int fd = eddy__fs_open_from_cache(AT_FDCWD, path, flags, 0);
  return fd >= 0 || fd == -ENOENT ? fd : SYS_PENDING;
}

static bool needs_writer(int fd, int flags) {
  /* Only a pipe has a pipe size, and asking costs half as much as fstat(). */
  return (flags & (O_ACCMODE | O_NONBLOCK)) == O_RDONLY && fcntl(fd, F_GETPIPE_SZ) >= 0;
}

static int wait_for_writer(const sys_file_call *call, int fifo) {
  int scratch[2];
  if (pipe2(scratch, O_CLOEXEC) < 0)
    return -errno;
  int result = 0;
  struct pollfd watch = {.fd = fifo, .events = POLLIN};
  /* Unlike read(), tee() tells "no writer" from "no data yet" without taking any data. */
  while (result == 0 && tee(fifo, scratch[1], 1, SPLICE_F_NONBLOCK) == 0 &&
         poll(&watch, 1, RETRY_MS) == 0)
    result = fs_cancelled(call) ? -ECANCELED : 0;
  close(scratch[0]);
  close(scratch[1]);
  return result;
}

/* True if an open without O_NONBLOCK would have waited: for a lease, or for a pipe's reader. */
static bool would_have_waited(const char *path, int error) {
  struct stat status;
  return error == -EAGAIN ||
         (error == -ENXIO && stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

static int open_with_retries(const sys_file_call *call, const char *path, int flags, mode_t mode) {
  for (;;) {
    int fd = (int)or_errno(open(path, flags | O_CLOEXEC | O_NONBLOCK, mode));
    if (fd >= 0 || (flags & O_NONBLOCK) || !would_have_waited(path, fd))
      return fd;
    if (fs_cancelled(call))
      return -ECANCELED;
    poll(NULL, 0, RETRY_MS);
  }
}

int eddy__fs_open_path(sys_file_call *call, const char *path, int flags, mode_t mode) {
  if (!call->cancelled)
    return (int)or_errno(TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, mode)));

  int fd = call->opened.os >= 0 ? call->opened.os : open_with_retries(call, path, flags, mode);
  call->opened = SYS_NO_HANDLE;
  if (fd < 0)
    return fd;
  int result = needs_writer(fd, flags) ? wait_for_writer(call, fd) : 0;
  if (result < 0) {
    close(fd);
    return result;
  }
  fcntl(fd, F_SETFL, flags);
  return fd;
}

static void drop_descriptor(void *number) { close((int)(intptr_t)number); }

eddy_value eddy__fs_descriptor_value(int fd) {
  return (eddy_value){.number = fd, .drop = drop_descriptor};
}

static int64_t give_descriptor(sys_file_call *call, int fd) {
  if (fd < 0)
    return fd;
  *call->result = eddy__fs_descriptor_value(fd);
  return 0;
}

int64_t eddy__fs_open_cached(sys_file_call *call) {
  int flags = call->request.flags;
  int64_t found = eddy__fs_lookup_cached(call->request.path, flags | O_NONBLOCK);
  if (found < 0)
    return found;
  int fd = (int)found;
  if (needs_writer(fd, flags)) {
    call->opened.os = fd;
    return SYS_PENDING;
  }
  if (call->file) /* most are only read from the cache, and never need their flags */
    call->file->left_nonblocking = true;
  else
    fcntl(fd, F_SETFL, flags);
  return give_descriptor(call, fd);
}

int64_t eddy__fs_open(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  return give_descriptor(call,
                         eddy__fs_open_path(call, request->path, request->flags, request->mode));
}

int64_t eddy__fs_close_written(int fd, int64_t result) {
  /* After EINTR the descriptor is closed all the same. */
  return close(fd) < 0 && errno != EINTR && result >= 0 ? -errno : result;
}

int64_t eddy__fs_close(sys_file_call *call) {
  call->closed = true;
  return eddy__fs_close_written(call->request.fd, 0);
}

/* Closing a file that was written to may wait for its data to be flushed. */
int64_t eddy__fs_close_cached(sys_file_call *call) {
  int flags = call->file ? call->file->flags : fcntl(call->request.fd, F_GETFL);
  return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? eddy__fs_close(call) : SYS_PENDING;
}
