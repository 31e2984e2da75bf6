/* One run of an eddy_fs_request. The functions here know nothing of the loop: request.c decides on
 * which thread they run. Each returns 0, a count or a negative errno value. */
#ifndef EDDY_IO_FS_CALL_H
#define EDDY_IO_FS_CALL_H

#include <eddy/fs_request.h>
#include <eddy/lowlevel/op.h>
#include <stdlib.h>

/* The most that is copied on the loop's thread, which takes some tens of microseconds. */
#define FS_INLINE_LIMIT ((size_t)256 << 10)

/* How much a long transfer moves between two looks at its cancellation. */
#define FS_CHUNK ((size_t)16 << 20)

/* A place in an array of buffers. */
typedef struct fs_progress {
  size_t index, within;
  int64_t bytes;
} fs_progress;

typedef struct fs_call {
  eddy_fs_request request;
  eddy_value *result; /* for an object; a count is returned instead */
  /* An open file saves system calls with what it remembers. */
  bool stays_nonblocking; /* the caller of a cached open restores the flags itself */
  bool read_only;
  bool may_lack_writer; /* it could be a named pipe that was opened without waiting for one */
  bool on_pool;         /* and so can be cancelled */
  /* What a cached attempt leaves for the blocking call to finish. */
  fs_progress progress;
  bool needs_disk; /* the file can be read without blocking, but not just now */
  int opened;      /* or -1 */
  bool closed;     /* the request's descriptor */
} fs_call;

typedef int64_t fs_fn(fs_call *call);

/* Turns a system call's -1 into a negative errno value. */
static inline int64_t fs_checked(int64_t result) { return result < 0 ? -errno : result; }

/* Makes `block`, from malloc(), the call's result. NULL is -ENOMEM. */
static inline int64_t fs_yield(fs_call *call, void *block) {
  if (!block)
    return -ENOMEM;
  *call->result = eddy_pointer(block, free);
  return 0;
}

/* These never wait for the disk, and return EDDY_PENDING where they would have to. */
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
bool eddy__fs_cancelled(const fs_call *call);

/* True if the kernel can be asked to use its caches only. */
bool eddy__fs_cache_only_works(void);

/* Opens `path` if its lookup is cached. Returns a descriptor, -ENOENT or EDDY_PENDING. */
int64_t eddy__fs_lookup_cached(const char *path, int flags);

/* Like open(), but a wait for the other end of a named pipe can be cancelled. Uses up
 * `call->opened`, if a cached attempt has left it. */
int eddy__fs_open_path(fs_call *call, const char *path, int flags, mode_t mode);

/* Like read(), but it waits for data even on a non-blocking descriptor, and can be cancelled. */
int64_t eddy__fs_read_some(const fs_call *call, int fd, void *buffer, size_t size);

/* Writes every buffer, unless it fails or is cancelled. `progress` says how far it came. */
int eddy__fs_write_all(const fs_call *call, int fd, const struct iovec *buffers, size_t count,
                       int64_t offset, fs_progress *progress);

/* Closes a descriptor that was written to. Returns `result`, or else the failure of closing. */
int64_t eddy__fs_close_written(int fd, int64_t result);

/* Returns a descriptor as a value whose drop closes it. */
eddy_value eddy__fs_descriptor_value(int fd);

eddy_file_type eddy__fs_type_of(mode_t mode);

#endif
