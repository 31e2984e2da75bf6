#include "replacement.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_SYMLINKS = 40 };

/* Returns the length of `path` up to and with its last slash. */
static size_t directory_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash - path) + 1 : 0;
}

static int replace_tail(char path[PATH_MAX], size_t kept, const char *tail) {
  size_t size = strlen(tail) + 1;
  if (kept + size > PATH_MAX)
    return -ENAMETOOLONG;
  memcpy(path + kept, tail, size);
  return 0;
}

/* Finds the name that writing to `path` would reach. Unlike realpath(), it need not exist. */
static int follow_links(const char *path, char found[PATH_MAX]) {
  int result = replace_tail(found, 0, path);
  for (int hops = 0; result == 0; hops++) {
    char text[PATH_MAX];
    ssize_t length = readlink(found, text, sizeof text - 1);
    if (length < 0)
      return errno == EINVAL || errno == ENOENT ? 0 : -errno;
    if (hops == MOST_SYMLINKS)
      return -ELOOP;
    text[length] = '\0';
    result = replace_tail(found, text[0] == '/' ? 0 : directory_length(found), text);
  }
  return result;
}

static int open_parent(const char *path) {
  size_t length = directory_length(path);
  char *parent = length ? strndup(path, length) : strdup(".");
  if (!parent)
    return -ENOMEM;
  int directory = (int)or_errno(open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  free(parent);
  return directory;
}

int eddy__fs_replacement_open(fs_replacement *replacement, const char *path, mode_t mode) {
  /* mkstemp() would not apply the umask, which cannot be read without changing it. */
  uint64_t unique;
  if (getrandom(&unique, sizeof unique, 0) < 0)
    return -errno;
  (void)snprintf(replacement->name, sizeof replacement->name, ".eddy-%016" PRIx64, unique);
  replacement->directory =
      follow_links(path, replacement->target) ?: open_parent(replacement->target);
  if (replacement->directory < 0)
    return replacement->directory;
  replacement->fd = (int)or_errno(openat(replacement->directory, replacement->name,
                                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (replacement->fd >= 0)
    return 0;
  close(replacement->directory);
  return replacement->fd;
}

int64_t eddy__fs_replacement_end(const fs_replacement *replacement, const sys_file_call *call,
                                 int64_t written) {
  int directory = replacement->directory;
  const char *target = replacement->target + directory_length(replacement->target);
  int64_t result = eddy__fs_close_written(replacement->fd, written);
  if (result == 0)
    result = fs_cancelled(call)
                 ? -ECANCELED
                 : or_errno(renameat(directory, replacement->name, directory, target));
  if (result < 0)
    unlinkat(directory, replacement->name, 0);
  /* Some file systems cannot sync a directory. */
  else if (call->request.durable && fsync(directory) < 0 && errno != EINVAL)
    result = -errno;
  close(directory);
  return result;
}
