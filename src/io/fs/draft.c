#include "draft.h"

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
  int directory = (int)fs_checked(open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  free(parent);
  return directory;
}

int eddy__fs_draft_open(fs_draft *draft, const char *path, mode_t mode) {
  /* mkstemp() would not apply the umask, which cannot be read without changing it. */
  uint64_t unique;
  if (getrandom(&unique, sizeof unique, 0) < 0)
    return -errno;
  (void)snprintf(draft->name, sizeof draft->name, ".eddy-%016" PRIx64, unique);
  draft->directory = follow_links(path, draft->target) ?: open_parent(draft->target);
  if (draft->directory < 0)
    return draft->directory;
  draft->fd = (int)fs_checked(
      openat(draft->directory, draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (draft->fd >= 0)
    return 0;
  close(draft->directory);
  return draft->fd;
}

int64_t eddy__fs_draft_end(const fs_draft *draft, const fs_call *call, int64_t written) {
  int directory = draft->directory;
  const char *target = draft->target + directory_length(draft->target);
  int64_t result = eddy__fs_close_written(draft->fd, written);
  if (result == 0)
    result = eddy__fs_cancelled(call)
                 ? -ECANCELED
                 : fs_checked(renameat(directory, draft->name, directory, target));
  if (result < 0)
    unlinkat(directory, draft->name, 0);
  /* Some file systems cannot sync a directory. */
  else if (call->request.durable && fsync(directory) < 0 && errno != EINVAL)
    result = -errno;
  close(directory);
  return result;
}
