/* A file system request as an operation. file.c builds its own operations from these parts. */
#ifndef EDDY_IO_FS_REQUEST_H
#define EDDY_IO_FS_REQUEST_H

#include "call.h"
#include "sys/linux/requests.h"

#include <eddy/io.h>

typedef struct fs_op {
  eddy_op op;
  fs_call call; /* its result goes to the operation's value, unless set before the start */
  sys_request io;
  int64_t (*start_alone)(eddy_op *op); /* if a batch cannot finish it */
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

/* Starts a request of an eddy_file in a batch where that pays, and otherwise with `start_alone`. An
 * open leaves its descriptor non-blocking. */
int64_t eddy__fs_start_in_batch(fs_op *self, int64_t (*start_alone)(eddy_op *op));

/* Makes the request independent of its caller's paths and buffer array. Fails with -ENOMEM. */
int eddy__fs_keep_arguments(fs_op *self);

/* Sets `io` to a read of the request's one buffer, at its offset. */
static inline void eddy__fs_describe_read(fs_op *self, request_kind kind, sys_completion *report) {
  const eddy_fs_request *request = &self->call.request;
  const struct iovec *buffer = request->buffers;
  self->io = (sys_request){report, .os = {kind, request->fd, buffer->iov_base, buffer->iov_len,
                                          .offset = request->offset}};
}

/* Ends an operation with a system call's outcome. */
void eddy__fs_end(fs_op *self, int64_t outcome);

/* Ends an operation with what a late start of it returned, unless that is EDDY_PENDING. */
void eddy__fs_started_late(eddy_op *op, int64_t result);

int64_t eddy__fs_start(eddy_op *op);
void eddy__fs_cancel(eddy_op *op);
void eddy__fs_finish(eddy_op *op);

/* Passes on `status`. If that is 0, moves `value` to `result`, or drops it if that is NULL. */
int eddy__fs_deliver(int64_t status, eddy_value value, eddy_value *result);

/* Passes on `status`. If that is 0, copies the object in `value` to `destination` and frees it. */
int eddy__fs_copy_out(int status, const eddy_value *value, void *destination, size_t size);

#endif
