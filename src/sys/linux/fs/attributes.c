/* Reading and changing what the file system records about a file. */
#include "call.h"
#include "statx.h"

#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

eddy_file_type eddy__fs_type_of(mode_t mode) {
  switch (mode & S_IFMT) {
  case S_IFREG:
    return EDDY_FILE_REGULAR;
  case S_IFDIR:
    return EDDY_FILE_DIRECTORY;
  case S_IFLNK:
    return EDDY_FILE_SYMLINK;
  case S_IFIFO:
    return EDDY_FILE_FIFO;
  case S_IFSOCK:
    return EDDY_FILE_SOCKET;
  case S_IFCHR:
    return EDDY_FILE_CHARACTER_DEVICE;
  case S_IFBLK:
    return EDDY_FILE_BLOCK_DEVICE;
  default:
    return EDDY_FILE_UNKNOWN;
  }
}

static int follow_flag(const eddy_fs_request *request) {
  return request->no_follow ? AT_SYMLINK_NOFOLLOW : 0;
}

static struct timespec to_timespec(struct statx_timestamp time) {
  return (struct timespec){time.tv_sec, time.tv_nsec};
}

static struct statx_timestamp to_timestamp(struct timespec time) {
  return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

/* A sandbox may refuse statx(), and Linux before 4.11 lacks it. */
static int read_status(int at, const char *path, int flags, struct statx *status) {
  if (statx(at, path, flags, STATX_BASIC_STATS | STATX_BTIME, status) == 0)
    return 0;
  struct stat basic;
  if ((errno != EPERM && errno != ENOSYS) || fstatat(at, path, &basic, flags) < 0)
    return -errno;
  *status = (struct statx){
      .stx_mode = (uint16_t)basic.st_mode,
      .stx_uid = basic.st_uid,
      .stx_gid = basic.st_gid,
      .stx_size = (uint64_t)basic.st_size,
      .stx_ino = basic.st_ino,
      .stx_nlink = (uint32_t)basic.st_nlink,
      .stx_dev_major = major(basic.st_dev),
      .stx_dev_minor = minor(basic.st_dev),
      .stx_rdev_major = major(basic.st_rdev),
      .stx_rdev_minor = minor(basic.st_rdev),
      .stx_blksize = (uint32_t)basic.st_blksize,
      .stx_blocks = (uint64_t)basic.st_blocks,
      .stx_atime = to_timestamp(basic.st_atim),
      .stx_mtime = to_timestamp(basic.st_mtim),
      .stx_ctime = to_timestamp(basic.st_ctim),
  };
  return 0;
}

int eddy__fs_describe(int at, const char *path, int flags, eddy_file_info *info) {
  struct statx status;
  int result = read_status(at, path, flags, &status);
  if (result < 0)
    return result;
  *info = (eddy_file_info){
      .type = eddy__fs_type_of(status.stx_mode),
      .mode = status.stx_mode,
      .uid = status.stx_uid,
      .gid = status.stx_gid,
      .size = status.stx_size,
      .inode = status.stx_ino,
      .links = status.stx_nlink,
      .device = makedev(status.stx_dev_major, status.stx_dev_minor),
      .special_device = makedev(status.stx_rdev_major, status.stx_rdev_minor),
      .block_size = status.stx_blksize,
      .blocks = status.stx_blocks,
      .accessed = to_timespec(status.stx_atime),
      .modified = to_timespec(status.stx_mtime),
      .changed = to_timespec(status.stx_ctime),
  };
  if (status.stx_mask & STATX_BTIME)
    info->born = to_timespec(status.stx_btime);
  return 0;
}

static int64_t describe(sys_file_call *call, int at, const char *path, int flags) {
  eddy_file_info found;
  int result = eddy__fs_describe(at, path, flags, &found);
  if (result < 0)
    return result;
  eddy_file_info *info = malloc(sizeof *info);
  if (info)
    *info = found;
  return fs_set_result(call, info);
}

int64_t eddy__fs_stat(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  if (request->path)
    return describe(call, AT_FDCWD, request->path, follow_flag(request));
  /* One negative number is AT_FDCWD. */
  return request->fd < 0 ? -EBADF : describe(call, request->fd, "", AT_EMPTY_PATH);
}

/* statx() has no flag for cached lookups, but the inode of anything open is in memory. */
int64_t eddy__fs_stat_cached(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  if (!request->path)
    return eddy__fs_stat(call);
  int64_t fd =
      eddy__fs_lookup_cached(request->path, O_PATH | (request->no_follow ? O_NOFOLLOW : 0));
  if (fd < 0)
    return fd;
  int64_t result = describe(call, (int)fd, "", AT_EMPTY_PATH);
  close((int)fd);
  return result;
}

int64_t eddy__fs_statfs(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  struct statfs status;
  if ((request->path ? statfs(request->path, &status) : fstatfs(request->fd, &status)) < 0)
    return -errno;
  eddy_volume_info *info = malloc(sizeof *info);
  if (!info)
    return -ENOMEM;
  *info = (eddy_volume_info){
      .type = (uint64_t)status.f_type,
      .block_size = (uint64_t)status.f_bsize,
      .blocks = status.f_blocks,
      .free_blocks = status.f_bfree,
      .available_blocks = status.f_bavail,
      .files = status.f_files,
      .free_files = status.f_ffree,
  };
  return fs_set_result(call, info);
}

int64_t eddy__fs_access(sys_file_call *call) {
  return or_errno(access(call->request.path, (int)call->request.mode));
}

int64_t eddy__fs_chmod(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  return or_errno(request->path ? chmod(request->path, request->mode)
                                : fchmod(request->fd, request->mode));
}

int64_t eddy__fs_chown(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  if (!request->path)
    return or_errno(fchown(request->fd, request->uid, request->gid));
  return or_errno(
      fchownat(AT_FDCWD, request->path, request->uid, request->gid, follow_flag(request)));
}

int64_t eddy__fs_set_times(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  struct timespec times[] = {request->accessed, request->modified};
  return or_errno(request->path ? utimensat(AT_FDCWD, request->path, times, follow_flag(request))
                                : futimens(request->fd, times));
}

int64_t eddy__fs_truncate(sys_file_call *call) {
  const eddy_fs_request *request = &call->request;
  return or_errno(request->path ? truncate(request->path, request->length)
                                : ftruncate(request->fd, request->length));
}
