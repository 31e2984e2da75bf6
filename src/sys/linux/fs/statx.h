/* statx(), which musl has only since 1.2.5. */
#ifndef EDDY_SYS_LINUX_FS_STATX_H
#define EDDY_SYS_LINUX_FS_STATX_H

#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef STATX_BASIC_STATS
#define STATX_NLINK 0x4U
#define STATX_BASIC_STATS 0x7ffU
#define STATX_BTIME 0x800U

struct statx_timestamp {
  int64_t tv_sec;
  uint32_t tv_nsec, reserved;
};

struct statx {
  uint32_t stx_mask, stx_blksize;
  uint64_t stx_attributes;
  uint32_t stx_nlink, stx_uid, stx_gid;
  uint16_t stx_mode;
  uint64_t stx_ino, stx_size, stx_blocks, stx_attributes_mask;
  struct statx_timestamp stx_atime, stx_btime, stx_ctime, stx_mtime;
  uint32_t stx_rdev_major, stx_rdev_minor, stx_dev_major, stx_dev_minor;
  uint64_t reserved[14];
};

_Static_assert(sizeof(struct statx) == 256, "as the kernel fills it");

static inline int statx(int at, const char *path, int flags, unsigned mask, struct statx *status) {
  return (int)syscall(SYS_statx, at, path, flags, mask, status);
}
#endif

#ifndef STATX_ATTR_MOUNT_ROOT
#define STATX_ATTR_MOUNT_ROOT 0x2000
#endif

#endif
