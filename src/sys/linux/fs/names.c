/* Making, resolving and removing single names. */
#include "call.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int64_t eddy__fs_rename(sys_file_call *call) {
  return or_errno(rename(call->request.path, call->request.target));
}

int64_t eddy__fs_link(sys_file_call *call) {
  return or_errno(link(call->request.path, call->request.target));
}

int64_t eddy__fs_symlink(sys_file_call *call) {
  return or_errno(symlink(call->request.path, call->request.target));
}

int64_t eddy__fs_unlink(sys_file_call *call) { return or_errno(unlink(call->request.path)); }

int64_t eddy__fs_readlink(sys_file_call *call) {
  char text[PATH_MAX];
  ssize_t length = readlink(call->request.path, text, sizeof text);
  return length < 0 ? -errno : fs_set_result(call, strndup(text, (size_t)length));
}

int64_t eddy__fs_realpath(sys_file_call *call) {
  char *resolved = realpath(call->request.path, NULL);
  return resolved ? fs_set_result(call, resolved) : -errno;
}

static int make_directory(char *pattern) { return mkdtemp(pattern) ? 0 : -errno; }

static int make_file(char *pattern) {
  int fd = mkostemp(pattern, O_CLOEXEC);
  if (fd < 0)
    return -errno;
  close(fd);
  return 0;
}

static int64_t make_temporary(sys_file_call *call, int (*make)(char *pattern)) {
  char *path;
  if (asprintf(&path, "%sXXXXXX", call->request.path) < 0)
    return -ENOMEM;
  int result = make(path);
  if (result == 0)
    return fs_set_result(call, path);
  free(path);
  return result;
}

int64_t eddy__fs_temp_dir(sys_file_call *call) { return make_temporary(call, make_directory); }

int64_t eddy__fs_temp_file(sys_file_call *call) { return make_temporary(call, make_file); }
