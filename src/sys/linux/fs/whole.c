/* Reading, writing and replacing a file as a whole. */
#include "extended.h"
#include "replacement.h"
#include "sys/pages.h"

#include <unistd.h>

enum { UNKNOWN_SIZE_GUESS = 16 << 10 };

static size_t read_limit(const sys_file_call *call) {
  return (size_t)(call->request.length > 0 ? call->request.length : EDDY_READ_FILE_LIMIT);
}

static int64_t give_contents(sys_file_call *call, eddy_contents *contents, size_t size) {
  contents->size = size;
  contents->data[size] = '\0';
  return fs_set_result(call, contents);
}

static int64_t read_cached_contents(sys_file_call *call, int fd) {
  struct stat status;
  /* Files under /proc claim to be empty. */
  if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return SYS_PENDING;
  size_t size = (size_t)status.st_size;
  if (size > FS_INLINE_LIMIT || size > read_limit(call))
    return SYS_PENDING;
  eddy_contents *contents = malloc(sizeof *contents + size + 1);
  if (!contents)
    return -ENOMEM;
  /* Asking for one byte more shows a file that has grown. */
  if (read_with_flags(fd, &(struct iovec){contents->data, size + 1}, 1, 0, RWF_NOWAIT) ==
      (ssize_t)size)
    return give_contents(call, contents, size);
  free(contents);
  return SYS_PENDING;
}

int64_t eddy__fs_read_file_cached(sys_file_call *call) {
  if (!call->request.path || call->request.flags != O_RDONLY)
    return SYS_PENDING;
  int64_t fd = eddy__fs_lookup_cached(call->request.path, O_RDONLY | O_NONBLOCK);
  if (fd < 0)
    return fd;
  int64_t result = read_cached_contents(call, (int)fd);
  if (result == SYS_PENDING)
    call->opened.os = (int)fd;
  else
    close((int)fd);
  return result;
}

/* Returns how much of the `room` at `next` one read should fill. Page faults cost more than copying
 * does, so memory that `expected` bytes will fill is faulted in ahead, a huge page at a time. */
static size_t prepare_room(char *next, size_t room, size_t expected, bool *huge_pages_are_slow) {
  if (expected < SYS_HUGE_PAGE)
    return room;
  size_t offset = (uintptr_t)next % SYS_HUGE_PAGE;
  if (offset == 0)
    eddy__sys_fault_in(next, huge_pages_are_slow);
  return SYS_HUGE_PAGE - offset;
}

/* Reads to the end into `*contents`, which it resizes, and returns the size. */
static int64_t read_to_end(sys_file_call *call, int fd, size_t expected, eddy_contents **contents) {
  size_t size = 0, limit = read_limit(call);
  size_t capacity = expected ? expected + 1 : UNKNOWN_SIZE_GUESS;
  bool huge_pages_are_slow = false;
  for (;; capacity = capacity > limit / 2 ? limit + 1 : capacity * 2) {
    eddy_contents *grown = realloc(*contents, sizeof *grown + capacity);
    if (!grown)
      return -ENOMEM;
    *contents = grown;
    while (size < capacity) {
      if (fs_cancelled(call))
        return -ECANCELED;
      char *next = grown->data + size;
      size_t room =
          prepare_room(next, capacity - size, expected - MIN(size, expected), &huge_pages_are_slow);
      int64_t got = eddy__fs_read_some(call, fd, next, room);
      if (got <= 0)
        return got < 0 ? got : (int64_t)size;
      size += (size_t)got;
      if (size > limit)
        return -EFBIG;
    }
  }
}

static int64_t read_contents(sys_file_call *call, int fd) {
  struct stat status;
  if (fstat(fd, &status) < 0)
    return -errno;
  size_t expected = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
  if (expected > read_limit(call))
    return -EFBIG;
  call->may_lack_writer = S_ISFIFO(status.st_mode);
  eddy_contents *contents = NULL;
  int64_t size = read_to_end(call, fd, expected, &contents);
  if (size < 0) {
    free(contents);
    return size;
  }
  eddy_contents *trimmed = realloc(contents, sizeof *contents + (size_t)size + 1);
  return give_contents(call, trimmed ? trimmed : contents, (size_t)size);
}

/* Runs `use` on the request's descriptor, or on its path while that is open. */
static int64_t with_file(sys_file_call *call, mode_t mode,
                         int64_t (*use)(sys_file_call *call, int fd)) {
  const eddy_fs_request *request = &call->request;
  if (!request->path)
    return use(call, request->fd);
  int fd = eddy__fs_open_path(call, request->path, request->flags, mode);
  return fd < 0 ? fd : eddy__fs_close_written(fd, use(call, fd));
}

int64_t eddy__fs_read_file(sys_file_call *call) { return with_file(call, 0666, read_contents); }

static int64_t write_contents(sys_file_call *call, int fd) {
  const eddy_fs_request *request = &call->request;
  int result = eddy__fs_write_all(call, fd, request->buffers, request->count, EDDY_FILE_CURSOR,
                                  &(sys_progress){0});
  return result == 0 && request->durable ? or_errno(fsync(fd)) : result;
}

int64_t eddy__fs_write_file(sys_file_call *call) {
  return with_file(call, call->request.mode, write_contents);
}

static int64_t fill_replacement(sys_file_call *call, int fd, const struct stat *old) {
  if (old) {
    /* Only root may give a file away, but its owner may still be able to keep the group. If not,
     * the group's rights must not pass to another group. */
    bool same_owner = fchown(fd, old->st_uid, old->st_gid) == 0;
    bool same_group = same_owner || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    mode_t kept = same_owner ? 07777 : same_group ? 0777 : 0707;
    int64_t result = eddy__fs_copy_attributes(call->request.path, fd)
                         ?: or_errno(fchmod(fd, old->st_mode & kept));
    if (result < 0)
      return result;
  }
  call->request.durable = true;
  return write_contents(call, fd);
}

int64_t eddy__fs_replace_file(sys_file_call *call) {
  struct stat old;
  bool exists = stat(call->request.path, &old) == 0;
  /* Otherwise a private file could be replaced by one that anyone may read. */
  if (!exists && errno != ENOENT)
    return -errno;
  if (exists && !S_ISREG(old.st_mode))
    return S_ISDIR(old.st_mode) ? -EISDIR : -EINVAL;
  fs_replacement replacement;
  int opened = eddy__fs_replacement_open(&replacement, call->request.path, exists ? 0600 : 0666);
  if (opened < 0)
    return opened;
  return eddy__fs_replacement_end(&replacement, call,
                                  fill_replacement(call, replacement.fd, exists ? &old : NULL));
}
