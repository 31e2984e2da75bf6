/* File system requests as data: the one implementation under file.h and fs.h, on plain descriptors.
 * For bindings to other languages, and for running an operation synchronously.
 *
 *     eddy_value info;
 *     int result = eddy_fs_sync(&(eddy_fs_request){EDDY_FS_STAT, .path = "notes.txt"}, &info);
 *
 * A failure has the system call's code, and a message such as "cannot open 'notes.txt': ...". Every
 * object that a request yields is one block of memory, which free() or the value's drop frees. */
#ifndef EDDY_FS_REQUEST_H
#define EDDY_FS_REQUEST_H

#include <eddy/base.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>

EDDY_BEGIN_DECLS

/* As an offset: the descriptor's own position, which the operation then advances. */
#define EDDY_FILE_CURSOR ((int64_t)-1)

/* The default limit on reading a whole file: 2 GiB less one byte. */
#define EDDY_READ_FILE_LIMIT ((int64_t)INT32_MAX)

/* A file's contents. A zero byte, which `size` does not count, follows them. */
__extension__ typedef struct eddy_contents {
  size_t size;
  char data[];
} eddy_contents;

typedef enum eddy_file_type {
  EDDY_FILE_UNKNOWN,
  EDDY_FILE_REGULAR,
  EDDY_FILE_DIRECTORY,
  EDDY_FILE_SYMLINK,
  EDDY_FILE_FIFO,
  EDDY_FILE_SOCKET,
  EDDY_FILE_CHARACTER_DEVICE,
  EDDY_FILE_BLOCK_DEVICE,
} eddy_file_type;

typedef struct eddy_file_info {
  eddy_file_type type;
  uint32_t mode; /* type and permission bits, as in st_mode */
  uint32_t uid, gid;
  uint64_t size, inode, links;
  uint64_t device, special_device; /* st_dev and st_rdev */
  uint64_t block_size, blocks;
  struct timespec accessed, modified, changed;
  struct timespec born; /* zero if the file system does not record it */
} eddy_file_info;

typedef struct eddy_volume_info {
  uint64_t type; /* the file system's magic number */
  uint64_t block_size, blocks, free_blocks, available_blocks;
  uint64_t files, free_files;
} eddy_volume_info;

/* Entries of a directory, without "." and "..". */
__extension__ typedef struct eddy_entries {
  size_t count;
  struct eddy_entry {
    const char *name;
    eddy_file_type type; /* of a symbolic link itself */
  } items[];
} eddy_entries;

/* Each kind lists the fields that it reads, and after a colon what it yields, if not 0. "file" is
 * `path`, or `fd` if that is NULL. A `mode` is used as given, less the umask. */
typedef enum eddy_fs_kind {
  /* path, flags (O_*), mode: a close-on-exec descriptor, as a number whose drop closes it */
  EDDY_FS_OPEN,
  EDDY_FS_CLOSE,        /* fd; closes it even if cancelled */
  EDDY_FS_READ,         /* fd, buffers, count, offset: bytes read; see eddy_file_read() */
  EDDY_FS_WRITE,        /* fd, buffers, count, offset: bytes written; see eddy_file_write() */
  EDDY_FS_SEND,         /* fd, offset, length, target_fd: bytes copied, as by one sendfile() */
  EDDY_FS_SYNC,         /* fd */
  EDDY_FS_SYNC_DATA,    /* fd */
  EDDY_FS_TRUNCATE,     /* file, length */
  EDDY_FS_STAT,         /* file, no_follow: eddy_file_info */
  EDDY_FS_STATFS,       /* file: eddy_volume_info */
  EDDY_FS_ACCESS,       /* path, mode (F_OK, or any of R_OK, W_OK and X_OK) */
  EDDY_FS_CHMOD,        /* file, mode */
  EDDY_FS_CHOWN,        /* file, no_follow, uid, gid */
  EDDY_FS_SET_TIMES,    /* file, no_follow, accessed, modified */
  EDDY_FS_RENAME,       /* path, target (the new name) */
  EDDY_FS_LINK,         /* path, target (the new name) */
  EDDY_FS_SYMLINK,      /* path (what the link says), target (the link) */
  EDDY_FS_READLINK,     /* path: a string */
  EDDY_FS_REALPATH,     /* path: a string */
  EDDY_FS_UNLINK,       /* path */
  EDDY_FS_MKDIR,        /* path, mode */
  EDDY_FS_MKDIR_ALL,    /* path, mode: the length of the first prefix of `path` made, or 0 */
  EDDY_FS_RMDIR,        /* path */
  EDDY_FS_REMOVE_ALL,   /* path */
  EDDY_FS_LIST,         /* path: all eddy_entries, sorted by their bytes */
  EDDY_FS_LIST_SOME,    /* fd of a directory: the next eddy_entries, unsorted; none at the end */
  EDDY_FS_TEMP_DIR,     /* path (a prefix): the new directory's path */
  EDDY_FS_TEMP_FILE,    /* path (a prefix): the new, empty file's path */
  EDDY_FS_COPY,         /* path, target, flags (EDDY_COPY_*) */
  EDDY_FS_READ_FILE,    /* file, flags (O_*), length (the limit; 0: the default): eddy_contents */
  EDDY_FS_WRITE_FILE,   /* file, flags (O_*), mode, buffers, count, durable */
  EDDY_FS_REPLACE_FILE, /* path, buffers, count */
  EDDY_FS_KIND_COUNT,
} eddy_fs_kind;

/* Blocks are shared with the original wherever the file system can do that. */
enum {
  EDDY_COPY_EXCLUSIVE = 1,  /* fail with -EEXIST rather than overwrite */
  EDDY_COPY_CLONE_ONLY = 4, /* fail unless the blocks can be shared */
};

/* The start copies the paths and the array of buffers. The buffers' memory and the descriptors must
 * stay valid until the request has ended. */
typedef struct eddy_fs_request {
  eddy_fs_kind kind;
  int fd, target_fd;
  int flags;
  const char *path, *target;
  const struct iovec *buffers;
  size_t count;
  int64_t offset; /* or EDDY_FILE_CURSOR */
  int64_t length;
  mode_t mode;
  uid_t uid; /* -1 leaves it, or the group, as it is */
  gid_t gid;
  bool no_follow;                     /* acts on a symbolic link itself */
  bool durable;                       /* syncs before it ends */
  struct timespec accessed, modified; /* UTIME_NOW and UTIME_OMIT work */
} eddy_fs_request;

/* Runs a request. Returns 0 and a number or object that the caller owns, or a failure. `result` may
 * be NULL. Fails with -EINVAL for an unknown kind or a missing path. */
int eddy_fs_run(const eddy_fs_request *request, eddy_value *result);
#define eddy_fs_run(...) EDDY_SITED(eddy_fs_run, __VA_ARGS__)
eddy_id eddy_fs_run_cb(const eddy_fs_request *request, eddy_callback *callback, void *data);
#define eddy_fs_run_cb(...) EDDY_SITED(eddy_fs_run_cb, __VA_ARGS__)

/* Like eddy_fs_run(), but blocks the thread and ignores cancellation. Any thread, with or without a
 * loop. A write to a broken pipe raises SIGPIPE here, as write() does. */
int eddy_fs_sync(const eddy_fs_request *request, eddy_value *result);

EDDY_END_DECLS

#endif
