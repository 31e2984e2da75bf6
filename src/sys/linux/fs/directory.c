/* Making, listing and removing directories. */
#include "call.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No path can reach deeper, and the limit bounds the recursion. */
enum { DEEPEST = PATH_MAX / 2, BATCH_SIZE = 32 << 10 };

static bool is_dot(const char *name) { return strcmp(name, ".") == 0 || strcmp(name, "..") == 0; }

int64_t eddy__fs_mkdir(sys_file_call *call) {
  return or_errno(mkdir(call->request.path, call->request.mode));
}

int64_t eddy__fs_rmdir(sys_file_call *call) { return or_errno(rmdir(call->request.path)); }

/* Returns 1 if it made the directory, and 0 if that was there. */
static int ensure_directory(const char *path, mode_t mode) {
  if (mkdir(path, mode) == 0)
    return 1;
  int error = -errno;
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? 0 : error;
}

/* Runs `use` on a copy of the request's path without the slashes that end it. */
static int64_t with_trimmed_path(sys_file_call *call,
                                 int64_t (*use)(sys_file_call *call, char *path)) {
  size_t length = strlen(call->request.path);
  while (length > 1 && call->request.path[length - 1] == '/')
    length--;
  char *path = strndup(call->request.path, length);
  int64_t result = path ? use(call, path) : -ENOMEM;
  free(path);
  return result;
}

static int64_t make_directories(sys_file_call *call, char *path) {
  mode_t mode = call->request.mode;
  size_t length = strlen(path);
  int made = ensure_directory(path, mode);
  if (made != -ENOENT || length == 0)
    return made > 0 ? (int64_t)length : made;

  int64_t first = 0;
  for (size_t end = 1; end <= length; end++) {
    char next = path[end];
    if (next != '/' && next != '\0')
      continue;
    path[end] = '\0';
    /* As with mkdir -p, the owner can always make the next level. */
    made = ensure_directory(path, next ? mode | S_IWUSR | S_IXUSR : mode);
    path[end] = next;
    if (made < 0)
      return made;
    if (made && !first)
      first = (int64_t)end;
  }
  return first;
}

int64_t eddy__fs_mkdir_all(sys_file_call *call) {
  return with_trimmed_path(call, make_directories);
}

static int remove_entry(const sys_file_call *call, int parent, const char *name, int depth);

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST
static int empty_directory(const sys_file_call *call, int parent, const char *name, int depth) {
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0)
    return -errno;
  DIR *directory = fdopendir(fd);
  if (!directory) {
    close(fd);
    return -ENOMEM;
  }
  int result = 0;
  for (struct dirent *entry; result == 0 && (entry = readdir(directory));)
    if (!is_dot(entry->d_name))
      result = remove_entry(call, fd, entry->d_name, depth + 1);
  closedir(directory);
  return result;
}

/* Works from descriptors, so that a directory which is swapped for a link cannot lead it astray. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST
static int remove_entry(const sys_file_call *call, int parent, const char *name, int depth) {
  if (fs_cancelled(call))
    return -ECANCELED;
  int result = (int)or_errno(unlinkat(parent, name, 0));
  if (result == -EISDIR) {
    result = depth < DEEPEST ? empty_directory(call, parent, name, depth) : -ENAMETOOLONG;
    /* A directory that cannot be read may be empty already. */
    if (result == 0 || result == -EACCES) {
      int removed = (int)or_errno(unlinkat(parent, name, AT_REMOVEDIR));
      result = removed == 0 || result == 0 ? removed : result;
    }
  }
  return result == -ENOENT ? 0 : result;
}

static int64_t remove_tree(sys_file_call *call, char *path) {
  const char *slash = strrchr(path, '/');
  if (strcmp(path, "/") == 0 || is_dot(slash ? slash + 1 : path))
    return -EINVAL;
  return remove_entry(call, AT_FDCWD, path, 0);
}

/* With a slash at its end, the name of a link would stand for the directory behind it. */
int64_t eddy__fs_remove_all(sys_file_call *call) { return with_trimmed_path(call, remove_tree); }

/* Directory records as the kernel gives them. On a 64-bit system each is a struct dirent. */
typedef struct records {
  char *bytes;
  size_t size, capacity;
  size_t count, name_bytes; /* of those that will be listed */
} records;

static const struct dirent *record_at(const records *all, size_t offset) {
  return (const struct dirent *)(all->bytes + offset);
}

/* Appends one batch, and returns its size: 0 at the end. */
static int64_t read_records(int fd, records *all) {
  if (all->capacity - all->size < BATCH_SIZE) {
    size_t capacity = 2 * all->size + BATCH_SIZE;
    char *bytes = realloc(all->bytes, capacity);
    if (!bytes)
      return -ENOMEM;
    all->bytes = bytes;
    all->capacity = capacity;
  }
  ssize_t got = syscall(SYS_getdents64, fd, all->bytes + all->size, BATCH_SIZE);
  if (got < 0)
    return -errno;
  for (size_t end = all->size + (size_t)got; all->size < end;) {
    const struct dirent *record = record_at(all, all->size);
    all->size += record->d_reclen;
    if (!is_dot(record->d_name)) {
      all->count++;
      all->name_bytes += strlen(record->d_name) + 1;
    }
  }
  return got;
}

static eddy_file_type record_type(int fd, const struct dirent *record) {
  struct stat status;
  if (record->d_type == DT_UNKNOWN &&
      fstatat(fd, record->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
    return eddy__fs_type_of(status.st_mode);
  return eddy__fs_type_of(DTTOIF(record->d_type));
}

static eddy_entries *pack_entries(int fd, const records *all) {
  eddy_entries *entries =
      malloc(sizeof *entries + all->count * sizeof *entries->items + all->name_bytes);
  if (!entries)
    return NULL;
  entries->count = 0;
  char *names = (char *)&entries->items[all->count];
  for (size_t offset = 0; offset < all->size; offset += record_at(all, offset)->d_reclen) {
    const struct dirent *record = record_at(all, offset);
    if (is_dot(record->d_name))
      continue;
    entries->items[entries->count++] = (struct eddy_entry){names, record_type(fd, record)};
    names = stpcpy(names, record->d_name) + 1;
  }
  return entries;
}

static int64_t list_entries(sys_file_call *call, int fd, bool whole) {
  records all = {0};
  int64_t result;
  do
    result = whole && fs_cancelled(call) ? -ECANCELED : read_records(fd, &all);
  while (result > 0 && (whole || all.count == 0));
  if (result >= 0)
    result = fs_set_result(call, pack_entries(fd, &all));
  free(all.bytes);
  return result;
}

static int compare_names(const void *left, const void *right) {
  return strcmp(((const struct eddy_entry *)left)->name, ((const struct eddy_entry *)right)->name);
}

int64_t eddy__fs_list(sys_file_call *call) {
  int fd = open(call->request.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0)
    return -errno;
  int64_t result = list_entries(call, fd, true);
  close(fd);
  if (result == 0) {
    eddy_entries *entries = call->result->pointer;
    qsort(entries->items, entries->count, sizeof *entries->items, compare_names);
  }
  return result;
}

int64_t eddy__fs_list_some(sys_file_call *call) {
  return list_entries(call, call->request.fd, false);
}
