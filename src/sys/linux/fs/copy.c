/* Copying a file, so that a failure does not cost the target what it held. */
#include "extended.h"
#include "replacement.h"
#include "statx.h"

#include <sys/ioctl.h>
#include <unistd.h>

#ifndef FICLONE
#define FICLONE _IOW(0x94, 9, int)
#endif

enum { BUFFER_SIZE = 128 << 10 };

static int64_t copy_through_memory(const sys_file_call *call, int from, int to) {
  char *buffer = malloc(BUFFER_SIZE);
  if (!buffer)
    return -ENOMEM;
  int64_t result;
  while ((result = eddy__fs_read_some(call, from, buffer, BUFFER_SIZE)) > 0) {
    struct iovec chunk = {buffer, (size_t)result};
    result = fs_cancelled(call)
                 ? -ECANCELED
                 : eddy__fs_write_all(call, to, &chunk, 1, EDDY_FILE_CURSOR, &(sys_progress){0});
    if (result < 0)
      break;
  }
  free(buffer);
  return result;
}

/* The kernel copies, or shares blocks, as far as it can. It refuses some pairs of file systems, and
 * takes files under /proc to be empty, so only a read says where the end is. */
static int64_t copy_contents(const sys_file_call *call, int from, int to) {
  while (copy_file_range(from, NULL, to, NULL, FS_CHUNK, 0) > 0)
    if (fs_cancelled(call))
      return -ECANCELED;
  return copy_through_memory(call, from, to);
}

/* Someone else's file, or one on a FAT disk, can be written to but keeps its permissions. */
static int64_t take_permissions(const sys_file_call *call, int to, const struct stat *source) {
  mode_t mode = source->st_mode & 0777;
  int64_t result = eddy__fs_copy_acl(call->request.path, to);
  /* With an ACL, the group's bits are the most that anyone named in it has, not the group's. */
  if (result == -ENOTSUP || result == -EINVAL)
    mode &= ~S_IRWXG;
  else if (result < 0 && result != -EPERM)
    return result;
  return fchmod(to, mode) < 0 && errno != EPERM ? -errno : 0;
}

static int64_t fill(const sys_file_call *call, int from, int to) {
  return call->request.flags & EDDY_COPY_CLONE_ONLY ? or_errno(ioctl(to, FICLONE, from))
                                                    : copy_contents(call, from, to);
}

/* For a target that cannot be replaced by a new file. The room is claimed first, and cancelling is
 * not heeded, since stopping would leave neither file. */
static int64_t overwrite(const sys_file_call *call, int from, const struct stat *source, int to) {
  bool clone = call->request.flags & EDDY_COPY_CLONE_ONLY;
  if (!clone && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, source->st_size) < 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    return -errno;
  sys_file_call to_the_end = *call;
  if (S_ISREG(source->st_mode)) /* a pipe might never end */
    to_the_end.cancelled = NULL;
  int64_t result = take_permissions(call, to, source) ?: fill(&to_the_end, from, to);
  return result ?: or_errno(ftruncate(to, clone ? source->st_size : lseek(to, 0, SEEK_CUR)));
}

/* A rename would part a file from its other names, and cannot replace one that is mounted. */
static bool is_replaceable(int fd) {
  struct statx status;
  struct stat basic;
  if (statx(fd, "", AT_EMPTY_PATH, STATX_NLINK, &status) < 0) /* as in a sandbox */
    return fstat(fd, &basic) == 0 && basic.st_nlink == 1;
  return status.stx_nlink == 1 && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static int64_t replace(const sys_file_call *call, int from, const struct stat *source, int to,
                       const struct stat *target) {
  fs_replacement replacement;
  if (is_replaceable(to) &&
      eddy__fs_replacement_open(&replacement, call->request.target, 0600) == 0) {
    if (fchown(replacement.fd, target->st_uid, target->st_gid) == 0 &&
        eddy__fs_copy_attributes(call->request.target, replacement.fd) == 0)
      return eddy__fs_replacement_end(&replacement, call,
                                      take_permissions(call, replacement.fd, source)
                                          ?: fill(call, from, replacement.fd));
    eddy__fs_replacement_end(&replacement, call, -EPERM);
  }
  return overwrite(call, from, source, to);
}

static int64_t copy_into(const sys_file_call *call, int from, const struct stat *source, int to) {
  struct stat target;
  if (fstat(to, &target) < 0)
    return -errno;
  if (target.st_dev == source->st_dev && target.st_ino == source->st_ino)
    return 0;
  if (!S_ISREG(target.st_mode))
    return fill(call, from, to);
  if (target.st_size > 0)
    return replace(call, from, source, to, &target);
  int64_t result = take_permissions(call, to, source) ?: fill(call, from, to);
  if (result < 0 && ftruncate(to, 0) == 0)
    fchmod(to, target.st_mode);
  return result;
}

static int64_t copy_from(sys_file_call *call, int from) {
  const char *path = call->request.target;
  struct stat source;
  if (fstat(from, &source) < 0)
    return -errno;
  if (S_ISDIR(source.st_mode))
    return -EISDIR;

  mode_t mode = source.st_mode & 0777;
  int to = eddy__fs_open_path(call, path, O_WRONLY | O_CREAT | O_EXCL, mode);
  bool created = to >= 0;
  if (to == -EEXIST && !(call->request.flags & EDDY_COPY_EXCLUSIVE))
    to = eddy__fs_open_path(call, path, O_WRONLY | O_CREAT, mode);
  if (to < 0)
    return to;
  int64_t result = eddy__fs_close_written(to, copy_into(call, from, &source, to));
  if (result < 0 && created)
    unlink(path);
  return result;
}

int64_t eddy__fs_copy(sys_file_call *call) {
  int from = eddy__fs_open_path(call, call->request.path, O_RDONLY, 0);
  if (from < 0)
    return from;
  int64_t result = copy_from(call, from);
  close(from);
  return result;
}
