/* Files and directories. The interface is an eddy_fs_request, and three ways to carry one out:
 * from the OS's caches, as a request that completes, or by blocking a thread. Only the last works
 * for every kind, so an OS may decline the other two always. io/fs/request.c chooses among them.
 *
 * Each gives 0, a count or a negative errno value, and stores an object in `*result`. */
#ifndef EDDY_SYS_FILES_H
#define EDDY_SYS_FILES_H

#include "completions.h"

#include <eddy/fs_request.h>

/* What is remembered of an eddy_file, which saves system calls on it. */
typedef struct sys_file {
  eddy_value descriptor; /* empty while it is being opened */
  int flags;             /* as it was opened */
  bool adopted;          /* it may then be anything, such as a socket */
  bool left_nonblocking; /* by its open, which matters only to a call that may wait */
} sys_file;

/* A place in an array of buffers. */
typedef struct sys_progress {
  size_t index, within;
  int64_t bytes;
} sys_progress;

/* One run of a request. Begin it with SYS_FILE_CALL(), and end it with eddy__sys_file_call_end().
 */
typedef struct sys_file_call {
  eddy_fs_request request; /* valid for its kind */
  eddy_value *result;
  sys_file *file;          /* that it opens, uses or closes; NULL for a plain descriptor */
  bool (*cancelled)(void); /* asked now and then while it blocks; NULL if it cannot be cancelled */
  /* For a start. SYS_PENDING as the outcome means that it must go on in another way. */
  void (*complete)(struct sys_file_call *call, int64_t outcome);
  sys_request started; /* for eddy__sys_cancel() */

  /* What one way leaves for the next. Callers only read these. */
  sys_backend *backend;
  sys_progress progress;
  sys_handle opened;
  bool needs_disk;      /* the file can be read without a thread, but is not in the cache */
  bool may_lack_writer; /* it could be a named pipe that was opened without waiting for one */
  bool closed;          /* the request's descriptor */
} sys_file_call;

#define SYS_FILE_CALL(...)                                                                         \
  { .request = __VA_ARGS__, .opened = SYS_NO_HANDLE }

/* Carries the call out if that needs no wait for the disk, or else returns SYS_PENDING. */
int64_t eddy__sys_file_try(sys_file_call *call);

/* After a try that has set `needs_disk`, starts the call as a request and returns true, if it can
 * go on without a thread. The call's arguments must stay valid. */
bool eddy__sys_file_start(sys_backend *backend, sys_file_call *call);

/* In place of a try, starts the call as a request that shares a system call with others, and
 * returns true. Ask the first function whether it can, for a call that has a `file`. The call's
 * arguments must stay valid. */
bool eddy__sys_file_can_batch(const sys_backend *backend, const sys_file_call *call);
bool eddy__sys_file_start_in_batch(sys_backend *backend, sys_file_call *call);

/* Carries out the call, or the rest of it, and may block. Any thread. */
int64_t eddy__sys_file_run(sys_file_call *call);

/* Closes what the call has left open. */
void eddy__sys_file_call_end(sys_file_call *call);

/* The opening of a regular file inside a folder, as eddy_file_open_inside() describes it. */
typedef struct sys_inside_call {
  const char *folder, *path;
  bool dot_files;
  sys_file *file; /* gets the descriptor */
  eddy_file_info info;
} sys_inside_call;

/* The first gives SYS_PENDING rather than wait for the disk. Only then call the second, which may
 * block, on any thread. */
int64_t eddy__sys_open_inside_try(sys_inside_call *call);
int eddy__sys_open_inside(sys_inside_call *call);

/* Fills `file` for a descriptor from elsewhere, and takes that over. Fails with -EBADF. */
int eddy__sys_file_adopt(sys_file *file, int descriptor);

/* Returns the file's descriptor, as its flags describe it, for use by other code. */
int eddy__sys_file_descriptor(sys_file *file);

#endif
