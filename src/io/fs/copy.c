/* Copying a file. */
#include "call.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BUFFER_SIZE = 128 << 10 };

static int64_t copy_through_memory(const fs_call *call, int from, int to) {
  char *buffer = malloc(BUFFER_SIZE);
  if (!buffer)
    return -ENOMEM;
  int64_t result;
  while ((result = eddy__fs_read_some(call, from, buffer, BUFFER_SIZE)) > 0) {
    struct iovec chunk = {buffer, (size_t)result};
    result = eddy__fs_cancelled(call)
                 ? -ECANCELED
                 : eddy__fs_write_all(call, to, &chunk, 1, EDDY_FILE_CURSOR, &(fs_progress){0});
    if (result < 0)
      break;
  }
  free(buffer);
  return result;
}

/* The kernel copies, or shares blocks, as far as it can. It refuses some pairs of file systems, and
 * takes files under /proc to be empty, so only a read says where the end is. */
static int64_t copy_contents(const fs_call *call, int from, int to) {
  while (copy_file_range(from, NULL, to, NULL, FS_CHUNK, 0) > 0)
    if (eddy__fs_cancelled(call))
      return -ECANCELED;
  return copy_through_memory(call, from, to);
}

/* Sets `*spoiled` once the target has nothing left that is worth keeping. */
static int64_t overwrite(const fs_call *call, int from, const struct stat *source, int to,
                         bool *spoiled) {
  struct stat target;
  if (fstat(to, &target) < 0)
    return -errno;
  if (target.st_dev == source->st_dev && target.st_ino == source->st_ino)
    return 0;
  bool clone = call->request.flags & EDDY_COPY_CLONE_ONLY;
  if (clone && ioctl(to, FICLONE, from) < 0)
    return -errno;
  if (S_ISREG(target.st_mode)) {
    /* Someone else's file, or one on a FAT disk, can be written to but keeps its permissions. */
    if (fchmod(to, source->st_mode & 0777) < 0 && errno != EPERM)
      return -errno;
    if (target.st_size > 0 && ftruncate(to, clone ? source->st_size : 0) < 0)
      return -errno;
    *spoiled = true;
  }
  return clone ? 0 : copy_contents(call, from, to);
}

static int64_t copy_from(fs_call *call, int from) {
  const char *path = call->request.target;
  struct stat source;
  if (fstat(from, &source) < 0)
    return -errno;
  if (S_ISDIR(source.st_mode))
    return -EISDIR;

  mode_t mode = source.st_mode & 0777;
  int to = eddy__fs_open_path(call, path, O_WRONLY | O_CREAT | O_EXCL, mode);
  bool spoiled = to >= 0;
  if (to == -EEXIST && !(call->request.flags & EDDY_COPY_EXCLUSIVE))
    to = eddy__fs_open_path(call, path, O_WRONLY | O_CREAT, mode);
  if (to < 0)
    return to;
  int64_t result = eddy__fs_close_written(to, overwrite(call, from, &source, to, &spoiled));
  if (result < 0 && spoiled)
    unlink(path);
  return result;
}

int64_t eddy__fs_copy(fs_call *call) {
  int from = eddy__fs_open_path(call, call->request.path, O_RDONLY, 0);
  if (from < 0)
    return from;
  int64_t result = copy_from(call, from);
  close(from);
  return result;
}
