/* A new file that is written beside an old one, and takes its name only once it is whole. */
#ifndef EDDY_IO_FS_DRAFT_H
#define EDDY_IO_FS_DRAFT_H

#include "call.h"

#include <limits.h>

typedef struct fs_draft {
  int fd; /* to write to */
  int directory;
  char name[32];
  char target[PATH_MAX];
} fs_draft;

/* Makes an empty draft of the file that writing to `path` would reach, which need not exist. */
int eddy__fs_draft_open(fs_draft *draft, const char *path, mode_t mode);

/* Closes the draft. If `written` is 0 and the call is not cancelled, puts it in place, durably if
 * the request says so. Otherwise removes it. Returns the first failure. */
int64_t eddy__fs_draft_end(const fs_draft *draft, const fs_call *call, int64_t written);

#endif
