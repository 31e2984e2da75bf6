/* From a file to a socket, with sendfile(). That has no flags, so it cannot be told to keep from
 * waiting for the peer or for the disk, or from raising SIGPIPE. Each is dealt with around it. */
#include "libc.h"
#include "requests.h"
#include "sys/streams.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#ifndef SYS_cachestat
#define SYS_cachestat 451 /* on every architecture */
#endif

bool eddy__sys_stream_takes_files(const sys_stream *stream) {
  int flags = stream->os.is_socket ? fcntl(stream->handle.os, F_GETFL) : 0;
  return flags > 0 && (flags & O_NONBLOCK);
}

/* cachestat() came with Linux 6.5, and may be refused for a file that is not ours to write. It also
 * counts pages that read-ahead has yet to fill. Those are the last ones, so we try the last byte.
 */
bool eddy__sys_file_is_cached(sys_handle file, int64_t offset, size_t size) {
  assert(size > 0);
  struct {
    uint64_t offset, size;
  } range = {(uint64_t)offset, size};
  struct {
    uint64_t cached, dirty, writeback, evicted, recently_evicted;
  } pages = {0};
  int64_t last = offset + (int64_t)size - 1, page_size = sysconf(_SC_PAGESIZE);
  char byte;
  return syscall(SYS_cachestat, file.os, &range, &pages, 0) == 0 &&
         (int64_t)pages.cached > last / page_size - offset / page_size &&
         read_with_flags(file.os, &(struct iovec){&byte, 1}, 1, last, RWF_NOWAIT) >= 0;
}

int64_t eddy__sys_stream_send_file(const sys_stream *stream, sys_handle file, int64_t offset,
                                   size_t size) {
  eddy_sigpipe_guard guard;
  eddy_sigpipe_block(&guard);
  off_t position = offset;
  int64_t count =
      or_errno(TEMP_FAILURE_RETRY(sendfile(stream->handle.os, file.os, &position, size)));
  /* If the peer goes after a part was sent, the signal comes with a count. */
  eddy_sigpipe_restore(&guard, count == -EPIPE || (count > 0 && (size_t)count < size));
  bool refused = count == -EINVAL || count == -ESPIPE || count == -ENOSYS || count == -EPERM;
  return refused ? -ENOTSUP : count;
}

static int64_t report_room(sys_request *request) { return 0; }

int64_t eddy__sys_stream_wait_for_room(sys_backend *backend, sys_stream *stream) {
  stream->write_request.os.attempt = report_room;
  return eddy__linux_attempt_when_ready(backend, &stream->write_request);
}
