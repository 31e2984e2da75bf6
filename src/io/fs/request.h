/* A file system request as an operation. file.c builds its own operations from these parts. */
#ifndef EDDY_IO_FS_REQUEST_H
#define EDDY_IO_FS_REQUEST_H

#include "sys/files.h"

#include <eddy/file.h>
#include <eddy/lowlevel/op.h>

typedef struct fs_op {
  eddy_op op;
  sys_file_call call; /* its result goes to the operation's value, unless set before the start */
  void *copies;       /* of the paths and buffer array, once the request outlives its start */
  bool committed;     /* cancelling could no longer mean that nothing happened */
} fs_op;

/* The initial value of an fs_op. */
#define FS_OP(...)                                                                                 \
  { .call = SYS_FILE_CALL(__VA_ARGS__) }

/* Like eddy__fs_start(), for a request of an eddy_file, which joins a batch where that pays. */
int64_t eddy__fs_start_or_batch(fs_op *self);

/* Makes the request independent of its caller's paths and buffer array. Fails with -ENOMEM. */
int eddy__fs_keep_arguments(fs_op *self);

/* Ends an operation with a system call's outcome. */
void eddy__fs_end(fs_op *self, int64_t outcome);

/* Ends an operation with what a late start of it returned, unless that is EDDY_PENDING. */
void eddy__fs_started_late(eddy_op *op, int64_t result);

/* The functions of an fs_op's type. */
int64_t eddy__fs_start(eddy_op *op);
void eddy__fs_cancel(eddy_op *op);
void eddy__fs_finish(eddy_op *op);

/* Passes on `status`. If that is 0, moves `value` to `result`, or drops it if that is NULL. */
int eddy__fs_deliver(int64_t status, eddy_value value, eddy_value *result);

/* Passes on `status`. If that is 0, copies the object in `value` to `destination` and frees it. */
int eddy__fs_copy_out(int status, const eddy_value *value, void *destination, size_t size);

/* Makes a file that is about to be opened, and gives it to `owner`. Returns the part that the open
 * fills in, or NULL. */
sys_file *eddy__file_prepare(int flags, eddy_value *owner);

/* Returns the file's descriptor, or -EBADF. Until the release, it counts as a request in flight. */
int eddy__file_hold(eddy_file *file);
void eddy__file_release(eddy_file *file);

#endif
