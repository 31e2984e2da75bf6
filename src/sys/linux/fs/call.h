/* The functions that carry out each kind of file call. sys/files.h says what they return. */
#ifndef EDDY_SYS_LINUX_FS_CALL_H
#define EDDY_SYS_LINUX_FS_CALL_H

#include "../libc.h"
#include "../requests.h"
#include "sys/files.h"

#include <stdlib.h>

/* The most that is copied on the loop's thread, which takes some tens of microseconds. */
#define FS_INLINE_LIMIT ((size_t)256 << 10)

/* How much a long transfer moves between two looks at its cancellation. */
#define FS_CHUNK ((size_t)16 << 20)

typedef int64_t fs_fn(sys_file_call *call);

/* Makes `block`, from malloc(), the call's result. NULL is -ENOMEM. */
static inline int64_t fs_set_result(sys_file_call *call, void *block) {
  if (!block)
    return -ENOMEM;
  *call->result = eddy_pointer(block, free);
  return 0;
}

/* These never wait for the disk, and return SYS_PENDING where they would have to. */
fs_fn eddy__fs_open_cached, eddy__fs_close_cached, eddy__fs_read_cached, eddy__fs_stat_cached,
    eddy__fs_read_file_cached;

/* These may block. */
fs_fn eddy__fs_open, eddy__fs_close, eddy__fs_read, eddy__fs_write, eddy__fs_send, eddy__fs_sync,
    eddy__fs_sync_data, eddy__fs_truncate, eddy__fs_stat, eddy__fs_statfs, eddy__fs_access,
    eddy__fs_chmod, eddy__fs_chown, eddy__fs_set_times, eddy__fs_rename, eddy__fs_link,
    eddy__fs_symlink, eddy__fs_readlink, eddy__fs_realpath, eddy__fs_unlink, eddy__fs_mkdir,
    eddy__fs_mkdir_all, eddy__fs_rmdir, eddy__fs_remove_all, eddy__fs_list, eddy__fs_list_some,
    eddy__fs_temp_dir, eddy__fs_temp_file, eddy__fs_copy, eddy__fs_read_file, eddy__fs_write_file,
    eddy__fs_replace_file;

/* True if the call should give up. */
static inline bool fs_cancelled(const sys_file_call *call) {
  return call->cancelled && call->cancelled();
}

/* True if the kernel can be asked to use its caches only. */
bool eddy__fs_cache_only_works(void);

/* openat2(), with RESOLVE_CACHED and `resolve`. Returns a descriptor or a negative errno value. */
int eddy__fs_open_from_cache(int at, const char *path, int flags, unsigned resolve);

/* Describes a file, named as for fstatat(). */
int eddy__fs_describe(int at, const char *path, int flags, eddy_file_info *info);

/* Opens `path` if its lookup is cached. Returns a descriptor, -ENOENT or SYS_PENDING. */
int64_t eddy__fs_lookup_cached(const char *path, int flags);

/* Like open(), but a wait for the other end of a named pipe can be cancelled. Uses up
 * `call->opened`, if a cached attempt has left it. */
int eddy__fs_open_path(sys_file_call *call, const char *path, int flags, mode_t mode);

/* Like read(), but it waits for data even on a non-blocking descriptor, and can be cancelled. */
int64_t eddy__fs_read_some(const sys_file_call *call, int fd, void *buffer, size_t size);

/* Writes every buffer, unless it fails or is cancelled. `progress` says how far it came. */
int eddy__fs_write_all(const sys_file_call *call, int fd, const struct iovec *buffers, size_t count,
                       int64_t offset, sys_progress *progress);

/* Closes a descriptor that was written to. Returns `result`, or else the failure of closing. */
int64_t eddy__fs_close_written(int fd, int64_t result);

/* Returns a descriptor as a value whose drop closes it. */
eddy_value eddy__fs_descriptor_value(int fd);

eddy_file_type eddy__fs_type_of(mode_t mode);

#endif
