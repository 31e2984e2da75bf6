/* The named functions that take paths. Each line gives one operation's parameters and its request,
 * and expands to the task form and the callback form. */
#include "request.h"

#include <eddy/file.h>
#include <eddy/fs.h>

#define UNWRAP(...) __VA_ARGS__
/* With a NULL path, some requests would use their descriptor. */
#define REQUEST(...) (&(eddy_fs_request){__VA_ARGS__, .fd = -1})

#define CALLBACK_FORM(name, parameters, ...)                                                       \
  eddy_id(name##_cb)(UNWRAP parameters, eddy_callback * callback, void *data) {                    \
    return eddy_fs_run_cb(REQUEST(__VA_ARGS__), callback, data);                                   \
  }

/* The task form returns a number. */
#define PLAIN(name, parameters, ...)                                                               \
  CALLBACK_FORM(name, parameters, __VA_ARGS__)                                                     \
  int(name)(UNWRAP parameters) {                                                                   \
    eddy_value value;                                                                              \
    int status = eddy_fs_run(REQUEST(__VA_ARGS__), &value);                                        \
    return status < 0 ? status : (int)value.number;                                                \
  }

/* The task form hands over a pointer to `type`. */
#define GIVING(name, type, parameters, ...)                                                        \
  CALLBACK_FORM(name, parameters, __VA_ARGS__)                                                     \
  int(name)(UNWRAP parameters, __typeof__(type) * * out) {                                         \
    eddy_value value = eddy_pointer(NULL, NULL);                                                   \
    int status = eddy_fs_run(REQUEST(__VA_ARGS__), &value);                                        \
    *out = value.pointer;                                                                          \
    return status;                                                                                 \
  }

/* The task form fills in a `type`. */
#define FILLING(name, type, parameters, ...)                                                       \
  CALLBACK_FORM(name, parameters, __VA_ARGS__)                                                     \
  int(name)(UNWRAP parameters, __typeof__(type) *out) {                                            \
    eddy_value value;                                                                              \
    return eddy__fs_copy_out(eddy_fs_run(REQUEST(__VA_ARGS__), &value), &value, out, sizeof *out); \
  }

#define ONE_BUFFER(bytes, size) .buffers = &(struct iovec){(void *)(bytes), size}, .count = 1

// clang-format off
GIVING(eddy_read_file, eddy_contents, (const char *path), EDDY_FS_READ_FILE, .path = path)
PLAIN(eddy_write_file, (const char *path, const void *bytes, size_t size), EDDY_FS_WRITE_FILE,
      .path = path, .flags = O_WRONLY | O_CREAT | O_TRUNC, .mode = 0666,
      ONE_BUFFER(bytes, size))
PLAIN(eddy_replace_file, (const char *path, const void *bytes, size_t size), EDDY_FS_REPLACE_FILE,
      .path = path, ONE_BUFFER(bytes, size))

FILLING(eddy_fs_stat, eddy_file_info, (const char *path), EDDY_FS_STAT, .path = path)
FILLING(eddy_fs_lstat, eddy_file_info, (const char *path), EDDY_FS_STAT, .path = path,
        .no_follow = true)
FILLING(eddy_fs_statfs, eddy_volume_info, (const char *path), EDDY_FS_STATFS, .path = path)
PLAIN(eddy_fs_access, (const char *path, int mode), EDDY_FS_ACCESS, .path = path,
      .mode = (mode_t)mode)
PLAIN(eddy_fs_chmod, (const char *path, mode_t mode), EDDY_FS_CHMOD, .path = path, .mode = mode)
PLAIN(eddy_fs_chown, (const char *path, uid_t uid, gid_t gid), EDDY_FS_CHOWN, .path = path,
      .uid = uid, .gid = gid)
PLAIN(eddy_fs_set_times, (const char *path, struct timespec accessed, struct timespec modified),
      EDDY_FS_SET_TIMES, .path = path, .accessed = accessed, .modified = modified)
PLAIN(eddy_fs_truncate, (const char *path, int64_t length), EDDY_FS_TRUNCATE, .path = path,
      .length = length)

PLAIN(eddy_fs_rename, (const char *from, const char *to), EDDY_FS_RENAME, .path = from,
      .target = to)
PLAIN(eddy_fs_link, (const char *existing, const char *path), EDDY_FS_LINK, .path = existing,
      .target = path)
PLAIN(eddy_fs_symlink, (const char *text, const char *path), EDDY_FS_SYMLINK, .path = text,
      .target = path)
GIVING(eddy_fs_readlink, char, (const char *path), EDDY_FS_READLINK, .path = path)
GIVING(eddy_fs_realpath, char, (const char *path), EDDY_FS_REALPATH, .path = path)
PLAIN(eddy_fs_unlink, (const char *path), EDDY_FS_UNLINK, .path = path)
PLAIN(eddy_fs_copy, (const char *from, const char *to, int flags), EDDY_FS_COPY, .path = from,
      .target = to, .flags = flags)

PLAIN(eddy_fs_mkdir, (const char *path, mode_t mode), EDDY_FS_MKDIR, .path = path, .mode = mode)
PLAIN(eddy_fs_mkdir_all, (const char *path, mode_t mode), EDDY_FS_MKDIR_ALL, .path = path,
      .mode = mode)
PLAIN(eddy_fs_rmdir, (const char *path), EDDY_FS_RMDIR, .path = path)
PLAIN(eddy_fs_remove_all, (const char *path), EDDY_FS_REMOVE_ALL, .path = path)
GIVING(eddy_fs_list, eddy_entries, (const char *path), EDDY_FS_LIST, .path = path)
GIVING(eddy_fs_temp_dir, char, (const char *prefix), EDDY_FS_TEMP_DIR, .path = prefix)
GIVING(eddy_fs_temp_file, char, (const char *prefix), EDDY_FS_TEMP_FILE, .path = prefix)
// clang-format on
