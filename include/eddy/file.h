/* Files: whole ones by path, and open ones. fs.h has directories, names and permissions.
 *
 * Small requests that the kernel has cached are served at once. The rest go to the pool or to
 * io_uring, and never block the loop. A failure has the system call's code. Paths are copied;
 * buffers must stay valid until the operation has ended. A callback gets what the task form returns
 * or stores, as a number or as a pointer that it owns. */
#ifndef EDDY_FILE_H
#define EDDY_FILE_H

#include <eddy/fs_request.h>

EDDY_BEGIN_DECLS

/* Reads a whole file, pipe or device. The caller frees `*contents` with free(). Fails with -EFBIG
 * past EDDY_READ_FILE_LIMIT; EDDY_FS_READ_FILE takes another limit. */
int eddy_read_file(const char *path, eddy_contents **contents);
#define eddy_read_file(...) EDDY_SITED(eddy_read_file, __VA_ARGS__)
eddy_id eddy_read_file_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_read_file_cb(...) EDDY_SITED(eddy_read_file_cb, __VA_ARGS__)

/* Creates or truncates a file, and writes all of `bytes`. A failure may leave a part of them. */
int eddy_write_file(const char *path, const void *bytes, size_t size);
#define eddy_write_file(...) EDDY_SITED(eddy_write_file, __VA_ARGS__)
eddy_id eddy_write_file_cb(const char *path, const void *bytes, size_t size,
                           eddy_callback *callback, void *data);
#define eddy_write_file_cb(...) EDDY_SITED(eddy_write_file_cb, __VA_ARGS__)

/* Like eddy_write_file(), but readers see the old contents or the new and never a mix, even after a
 * power cut. It follows a symbolic link, and keeps the permissions, the ACL, the extended
 * attributes and, where allowed, the owner. It needs to write in the file's directory. Fails with
 * -EINVAL for a device or pipe. */
int eddy_replace_file(const char *path, const void *bytes, size_t size);
#define eddy_replace_file(...) EDDY_SITED(eddy_replace_file, __VA_ARGS__)
eddy_id eddy_replace_file_cb(const char *path, const void *bytes, size_t size,
                             eddy_callback *callback, void *data);
#define eddy_replace_file_cb(...) EDDY_SITED(eddy_replace_file_cb, __VA_ARGS__)

typedef struct eddy_file eddy_file;

/* Opens a file with the O_* `flags` of open(), and always O_CLOEXEC. A new file gets `mode`, less
 * the umask. The caller closes it; a failed domain or the end of the loop does so otherwise. */
int eddy_file_open(const char *path, int flags, mode_t mode, eddy_file **file);
#define eddy_file_open(...) EDDY_SITED(eddy_file_open, __VA_ARGS__)
eddy_id eddy_file_open_cb(const char *path, int flags, mode_t mode, eddy_callback *callback,
                          void *data);
#define eddy_file_open_cb(...) EDDY_SITED(eddy_file_open_cb, __VA_ARGS__)

/* Makes a file of the descriptor `fd`, which it takes over unless it fails, with -EBADF or
 * -ENOMEM. */
int eddy_file_adopt(int fd, eddy_file **file);
#define eddy_file_adopt(...) EDDY_SITED(eddy_file_adopt, __VA_ARGS__)

/* Returns the descriptor, borrowed until the file is closed. */
int eddy_file_descriptor(eddy_file *file);

/* Waits for the file's operations in flight, closes it and frees it, even if cancelled. A failure
 * means that earlier writes may have been lost. The task form allows NULL. */
int eddy_file_close(eddy_file *file);
#define eddy_file_close(...) EDDY_SITED(eddy_file_close, __VA_ARGS__)
eddy_id eddy_file_close_cb(eddy_file *file, eddy_callback *callback, void *data);
#define eddy_file_close_cb(...) EDDY_SITED(eddy_file_close_cb, __VA_ARGS__)

/* Reads at `offset`, or at EDDY_FILE_CURSOR. Returns the number of bytes, which for a regular file
 * is less than `size` only at its end. Operations in flight together have no order. With
 * O_NONBLOCK, a pipe that has no bytes yet, or no writer yet, gives -EAGAIN. A cancelled read waits
 * for the disk if that has begun, and may then succeed. After -ECANCELED, `buffer` is undefined. */
ssize_t eddy_file_read(eddy_file *file, void *buffer, size_t size, int64_t offset);
#define eddy_file_read(...) EDDY_SITED(eddy_file_read, __VA_ARGS__)
eddy_id eddy_file_read_cb(eddy_file *file, void *buffer, size_t size, int64_t offset,
                          eddy_callback *callback, void *data);
#define eddy_file_read_cb(...) EDDY_SITED(eddy_file_read_cb, __VA_ARGS__)

/* Writes at `offset`, or at EDDY_FILE_CURSOR, and returns `size`. A failure, such as a full disk,
 * may leave a part written. So may cancelling a write to a pipe, which then returns that count. */
ssize_t eddy_file_write(eddy_file *file, const void *buffer, size_t size, int64_t offset);
#define eddy_file_write(...) EDDY_SITED(eddy_file_write, __VA_ARGS__)
eddy_id eddy_file_write_cb(eddy_file *file, const void *buffer, size_t size, int64_t offset,
                           eddy_callback *callback, void *data);
#define eddy_file_write_cb(...) EDDY_SITED(eddy_file_write_cb, __VA_ARGS__)

/* Describes the file. */
int eddy_file_stat(eddy_file *file, eddy_file_info *info);
#define eddy_file_stat(...) EDDY_SITED(eddy_file_stat, __VA_ARGS__)
eddy_id eddy_file_stat_cb(eddy_file *file, eddy_callback *callback, void *data);
#define eddy_file_stat_cb(...) EDDY_SITED(eddy_file_stat_cb, __VA_ARGS__)

/* Cuts the file to `length`, or extends it with zeros. */
int eddy_file_truncate(eddy_file *file, int64_t length);
#define eddy_file_truncate(...) EDDY_SITED(eddy_file_truncate, __VA_ARGS__)
eddy_id eddy_file_truncate_cb(eddy_file *file, int64_t length, eddy_callback *callback, void *data);
#define eddy_file_truncate_cb(...) EDDY_SITED(eddy_file_truncate_cb, __VA_ARGS__)

/* Waits until what was written is on the disk. */
int eddy_file_sync(eddy_file *file);
#define eddy_file_sync(...) EDDY_SITED(eddy_file_sync, __VA_ARGS__)
eddy_id eddy_file_sync_cb(eddy_file *file, eddy_callback *callback, void *data);
#define eddy_file_sync_cb(...) EDDY_SITED(eddy_file_sync_cb, __VA_ARGS__)

/* Like eddy_fs_run(), with the file's descriptor as the request's `fd`: for vectors, permissions
 * and the rest. Fails with -EINVAL if the request has a path or would close the file. */
int eddy_file_run(eddy_file *file, const eddy_fs_request *request, eddy_value *result);
#define eddy_file_run(...) EDDY_SITED(eddy_file_run, __VA_ARGS__)
eddy_id eddy_file_run_cb(eddy_file *file, const eddy_fs_request *request, eddy_callback *callback,
                         void *data);
#define eddy_file_run_cb(...) EDDY_SITED(eddy_file_run_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif
