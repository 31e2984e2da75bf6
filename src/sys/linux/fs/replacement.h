/* A new file that is written beside an old one, and takes its name only once it is whole. */
#ifndef EDDY_SYS_LINUX_FS_REPLACEMENT_H
#define EDDY_SYS_LINUX_FS_REPLACEMENT_H

#include "call.h"

#include <limits.h>

typedef struct fs_replacement {
  int fd; /* to write to */
  int directory;
  char name[32];
  char target[PATH_MAX];
} fs_replacement;

/* Makes an empty replacement for the file that writing to `path` would reach, which need not exist.
 */
int eddy__fs_replacement_open(fs_replacement *replacement, const char *path, mode_t mode);

/* Closes the replacement. If `written` is 0 and the call is not cancelled, puts it in place,
 * durably if the request says so. Otherwise removes it. Returns the first failure. */
int64_t eddy__fs_replacement_end(const fs_replacement *replacement, const sys_file_call *call,
                                 int64_t written);

#endif
