/* A file system request as an operation. file.c builds its own operations from these parts. */
#ifndef EDDY_IO_FS_REQUEST_H
#define EDDY_IO_FS_REQUEST_H

#include "call.h"

#include <eddy/io.h>

typedef struct fs_op {
  eddy_op op;
  fs_call call; /* its result goes to the operation's value, unless set before the start */
  eddy_io ring_read;
  void *copies;   /* of the paths and buffer array, once the request outlives its start */
  bool committed; /* cancelling could no longer mean that nothing happened */
} fs_op;

/* The initial value of an fs_op. */
#define FS_OP(...)                                                                                 \
  {                                                                                                \
    .call = {.request = __VA_ARGS__, .opened = -1 }                                                \
  }

/* A start is the first of these and, if that returns EDDY_PENDING, the second. */
int64_t eddy__fs_try_cached(fs_op *self);
int64_t eddy__fs_start_waiting(fs_op *self);

int64_t eddy__fs_start(eddy_op *op);
void eddy__fs_cancel(eddy_op *op);
void eddy__fs_finish(eddy_op *op);

/* Passes on `status`. If that is 0, moves `value` to `result`, or drops it if that is NULL. */
int eddy__fs_deliver(int64_t status, eddy_value value, eddy_value *result);

/* Passes on `status`. If that is 0, copies the object in `value` to `destination` and frees it. */
int eddy__fs_copy_out(int status, const eddy_value *value, void *destination, size_t size);

#endif
