/* Opening a file inside a folder.
 *
 * What keeps a path inside is always the same: the open that yields the file has no ".." and
 * follows no symbolic link below the folder. Whoever changes the folder meanwhile can only make it
 * fail. With openat2() the kernel sees to that in one call. Without it, or if the disk is needed,
 * we open one name at a time.
 *
 * A path with links is first turned into one without, and checked. RESOLVE_BENEATH could follow
 * them safely, but would not say whether they pass a dot file, and refuses all absolute ones. */
#include "call.h"

#include <limits.h>
#include <string.h>

/* RESOLVE_NO_SYMLINKS and RESOLVE_BENEATH, from headers that musl's users may lack. */
enum { NO_LINKS = 0x04, BENEATH = 0x08 };
enum { MOST_LINKS = 40 }; /* as the kernel has it */

/* The file may turn out to be a named pipe or a terminal. */
#define FILE_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

static bool names_are_allowed(const char *path, bool dot_files) {
  for (const char *name = path; *name; name += strspn(name, "/")) {
    size_t size = strcspn(name, "/");
    bool only_dots = size <= 2 && strspn(name, ".") == size; /* or a leading slash */
    if (only_dots || (*name == '.' && !dot_files))
      return false;
    name += size;
  }
  return true;
}

/* Appends a slash and `size` bytes of `name`, if they fit. */
static bool append_name(char path[PATH_MAX], const char *name, size_t size) {
  size_t used = strlen(path);
  if (used + size + 2 > PATH_MAX)
    return false;
  if (strcmp(path, "/") != 0)
    path[used++] = '/';
  memcpy(path + used, name, size);
  path[used + size] = '\0';
  return true;
}

/* Takes over `fd`, which may be a failure. */
static int accept_regular_file(sys_inside_call *call, int fd) {
  if (fd < 0)
    return fd == -ENODEV ? -ENXIO : fd;
  int result = eddy__fs_describe(fd, "", AT_EMPTY_PATH, &call->info);
  if (result == 0 && call->info.type != EDDY_FILE_REGULAR)
    result = call->info.type == EDDY_FILE_DIRECTORY ? -EISDIR : -ENXIO;
  if (result < 0) {
    close(fd);
    return result;
  }
  call->file->descriptor = eddy__fs_descriptor_value(fd);
  call->file->left_nonblocking = true;
  return 0;
}

static int open_below_cached_folder(const sys_inside_call *call) {
  int folder = eddy__fs_open_from_cache(AT_FDCWD, call->folder, FOLDER_FLAGS, 0);
  if (folder < 0)
    return folder;
  int fd = eddy__fs_open_from_cache(folder, *call->path ? call->path : ".", FILE_FLAGS,
                                    BENEATH | NO_LINKS);
  close(folder);
  return fd;
}

/* If the folder's own path has no link either, one call does. */
static int open_cached(const sys_inside_call *call) {
  char whole[256];
  if (strlen(call->folder) + strlen(call->path) + 2 > sizeof whole)
    return open_below_cached_folder(call);
  stpcpy(stpcpy(stpcpy(whole, call->folder), "/"), call->path);
  int fd = eddy__fs_open_from_cache(AT_FDCWD, whole, FILE_FLAGS, NO_LINKS);
  return fd == -ELOOP ? open_below_cached_folder(call) : fd;
}

static int check_call(const sys_inside_call *call) {
  if (!*call->folder) /* which must not come to mean the root */
    return -ENOENT;
  return names_are_allowed(call->path, call->dot_files) ? 0 : -EXDEV;
}

int64_t eddy__sys_open_inside_try(sys_inside_call *call) {
  int result = check_call(call);
  if (result < 0)
    return result;
  int fd = eddy__fs_cache_only_works() ? open_cached(call) : -EAGAIN;
  return fd >= 0 || fd == -ENOENT ? accept_regular_file(call, fd) : SYS_PENDING;
}

/* A link gives -ELOOP at the end of the path, and -ENOTDIR before it. */
static int open_name_by_name(const char *folder, const char *path) {
  int at = (int)or_errno(TEMP_FAILURE_RETRY(open(folder, FOLDER_FLAGS)));
  while (at >= 0 && *path) {
    char name[NAME_MAX + 1];
    size_t size = strcspn(path, "/");
    int next = -ENAMETOOLONG;
    if (size < sizeof name) {
      memcpy(name, path, size);
      name[size] = '\0';
      int flags = (path[size] ? FOLDER_FLAGS : FILE_FLAGS) | O_NOFOLLOW;
      next = (int)or_errno(TEMP_FAILURE_RETRY(openat(at, name, flags)));
    }
    close(at);
    at = next;
    path += size + strspn(path + size, "/");
  }
  return at;
}

/* Returns what follows `root` in `path`, both without links, or NULL if that lies elsewhere. */
static const char *below(const char *root, const char *path) {
  size_t size = strcmp(root, "/") == 0 ? 0 : strlen(root);
  if (strncmp(path, root, size) != 0 || (path[size] && path[size] != '/'))
    return NULL;
  return path + size + (path[size] == '/');
}

/* Each link is checked by itself, so that a path cannot leave by one and come back by its name. */
static int resolve_links(const sys_inside_call *call, const char *root, char resolved[PATH_MAX]) {
  stpcpy(resolved, root);
  int links = 0;
  for (const char *name = call->path; *name; name += strspn(name, "/")) {
    size_t size = strcspn(name, "/");
    struct stat status;
    if (!append_name(resolved, name, size))
      return -ENAMETOOLONG;
    name += size;
    if (lstat(resolved, &status) < 0)
      return -errno;
    if (!S_ISLNK(status.st_mode))
      continue;
    char target[PATH_MAX];
    if (++links > MOST_LINKS)
      return -ELOOP;
    if (!realpath(resolved, target)) /* EINVAL: a link was replaced while it was being read */
      return errno == EINVAL ? -ENOENT : -errno;
    const char *inside = below(root, target);
    if (!inside || !names_are_allowed(inside, call->dot_files))
      return -EXDEV;
    stpcpy(resolved, target);
  }
  return 0;
}

static int open_through_links(const sys_inside_call *call) {
  char root[PATH_MAX], resolved[PATH_MAX];
  if (!realpath(call->folder, root))
    return -errno;
  int result = resolve_links(call, root, resolved);
  if (result < 0)
    return result;
  if (call->path[strlen(call->path) - 1] == '/' && !append_name(resolved, "", 0))
    return -ENAMETOOLONG;
  return open_name_by_name(root, below(root, resolved));
}

int eddy__sys_open_inside(sys_inside_call *call) {
  assert(check_call(call) == 0);
  int fd = open_name_by_name(call->folder, call->path);
  if ((fd == -ELOOP || fd == -ENOTDIR) && *call->path)
    fd = open_through_links(call);
  return accept_regular_file(call, fd);
}
