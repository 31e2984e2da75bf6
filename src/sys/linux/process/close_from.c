#include "close_from.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

/* What getdents64 gives. The C libraries disagree on its name. */
typedef struct directory_record {
  uint64_t inode, offset;
  uint16_t size;
  uint8_t type;
  char name[];
} directory_record;

IN_CHILD static void close_unless_kept(long fd, const int *keep, size_t keep_count) {
  for (size_t i = 0; i < keep_count; i++)
    if (keep[i] == fd)
      return;
  syscall(SYS_close, fd);
}

IN_CHILD static bool close_ranges(int first, const int *keep, size_t keep_count) {
  for (size_t i = 0; i < keep_count; i++) {
    if (keep[i] > first && syscall(SYS_close_range, first, keep[i] - 1, 0) < 0)
      return false;
    if (keep[i] >= first)
      first = keep[i] + 1;
  }
  return syscall(SYS_close_range, first, UINT_MAX, 0) == 0;
}

IN_CHILD static bool close_listed(int first, const int *keep, size_t keep_count) {
  long list = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  _Alignas(directory_record) char records[2048];
  long size;
  while ((size = syscall(SYS_getdents64, list, records, sizeof records)) > 0) {
    for (const char *next = records; next < records + size;) {
      const directory_record *record = (const directory_record *)next;
      long fd = 0;
      for (const char *digit = record->name; *digit >= '0'; digit++)
        fd = fd * 10 + (*digit - '0');
      if (fd >= first && fd != list)
        close_unless_kept(fd, keep, keep_count);
      next += record->size;
    }
  }
  return size == 0;
}

/* close_range() came with Linux 5.9, and a container's filter may refuse it. Trying every number is
 * the last resort, since the limit can be a billion. */
IN_CHILD bool eddy__linux_close_from(int first, const int *keep, size_t keep_count) {
  if (close_ranges(first, keep, keep_count) || close_listed(first, keep, keep_count))
    return true;
  struct rlimit limit;
  if (syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) < 0)
    return false;
  for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
    close_unless_kept((long)fd, keep, keep_count);
  return true;
}
