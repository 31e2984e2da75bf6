/* Open files: a descriptor that belongs to a domain, and is not closed under a request in flight.
 * Otherwise a queued write could land in whatever file gets the same number next.
 *
 *   open       Requests may start, and `in_flight` counts them.
 *   closing    Its user has closed it. `closer` waits until `in_flight` is 0, and then closes the
 *              descriptor, so that it can tell of a failure.
 *   abandoned  Nobody waits: the close has ended or was cancelled, or a domain closed the file.
 *              Once `in_flight` is 0, it is closed if need be, and freed. */
#include "request.h"

#include <eddy/file.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/task.h>
#include <stdlib.h>

struct eddy_file {
  eddy_resource resource; /* first, for eddy_resource_value() */
  sys_file system;
  size_t in_flight;
  eddy_op *closer; /* waits for the requests in flight */
  bool abandoned;  /* the last request in flight frees the file */
};

typedef struct file_op {
  fs_op fs;
  eddy_file *file;
  bool counted; /* as in flight */
} file_op;

/* Closes the file as soon as it can, with nobody to hear of a failure. */
static void abandon(eddy_file *file) {
  assert(!file->closer);
  file->abandoned = true;
  if (file->in_flight == 0) {
    eddy_value_drop(file->system.descriptor);
    eddy_resource_retire(eddy_pointer(file, free));
  }
}

static void close_resource(eddy_resource *resource) {
  if (eddy_resource_mark_closed(resource) == 0)
    abandon(EDDY_CONTAINER(resource, eddy_file, resource));
}

static eddy_file *new_file(sys_file system) {
  eddy_file *file = malloc(sizeof *file);
  if (file) {
    *file = (eddy_file){.system = system};
    eddy_resource_open(&file->resource, "file", close_resource);
  }
  return file;
}

int(eddy_file_adopt)(int fd, eddy_file **file) {
  if (!eddy_loop_current())
    return -EPERM;
  sys_file system;
  EDDY_TRY(eddy__sys_file_adopt(&system, fd));
  *file = new_file(system);
  return *file ? 0 : -ENOMEM;
}

static int descriptor_of(const eddy_file *file) { return (int)file->system.descriptor.number; }

int eddy_file_descriptor(eddy_file *file) {
  EDDY_TRY(eddy_resource_check(&file->resource));
  return eddy__sys_file_descriptor(&file->system);
}

sys_file *eddy__file_prepare(int flags, eddy_value *owner) {
  eddy_file *file = new_file((sys_file){.flags = flags});
  if (!file)
    return NULL;
  *owner = eddy_resource_value(&file->resource);
  return &file->system;
}

static int64_t open_start(eddy_op *op) {
  sys_file_call *call = &((fs_op *)op)->call;
  call->file = eddy__file_prepare(call->request.flags, &op->value);
  if (!call->file)
    return -ENOMEM;
  call->result = &call->file->descriptor;
  return eddy__fs_start_or_batch((fs_op *)op);
}

static const eddy_op_type opening = {"file open", sizeof(fs_op), open_start, eddy__fs_cancel,
                                     .finish = eddy__fs_finish};

int(eddy_file_open)(const char *path, int flags, mode_t mode, eddy_file **file) {
  fs_op self = FS_OP({EDDY_FS_OPEN, .path = path, .flags = flags, .mode = mode});
  int status = (int)eddy_op_await(&opening, &self.op);
  *file = status < 0 ? NULL : self.op.value.pointer;
  return status;
}

eddy_id(eddy_file_open_cb)(const char *path, int flags, mode_t mode, eddy_callback *callback,
                           void *data) {
  fs_op self = FS_OP({EDDY_FS_OPEN, .path = path, .flags = flags, .mode = mode});
  return eddy_op_submit(&opening, &self.op, callback, data);
}

static int64_t close_start(eddy_op *op) {
  file_op *self = (file_op *)op;
  eddy_file *file = self->file;
  if (file->in_flight > 0) {
    file->closer = op;
    return EDDY_PENDING;
  }
  self->fs.call.request.fd = descriptor_of(file);
  self->fs.call.file = &file->system;
  return eddy__fs_start_or_batch(&self->fs);
}

/* Only the wait for other requests can be cut short. */
static void close_cancel(eddy_op *op) {
  eddy_file *file = ((file_op *)op)->file;
  if (file->closer) {
    file->closer = NULL;
    eddy_op_complete(op, -ECANCELED);
  }
}

static void close_finish(eddy_op *op) {
  file_op *self = (file_op *)op;
  if (self->fs.call.closed)
    eddy_value_take(&self->file->system.descriptor);
  abandon(self->file);
}

static const eddy_op_type closing = {"file close", sizeof(file_op), close_start,
                                     close_cancel, close_finish,    .must_start = true};

int(eddy_file_close)(eddy_file *file) {
  if (!file)
    return 0;
  EDDY_TRY(eddy_resource_mark_closed(&file->resource));
  file_op self = {FS_OP({.kind = EDDY_FS_CLOSE}), .file = file};
  return (int)eddy_op_await(&closing, &self.fs.op);
}

eddy_id(eddy_file_close_cb)(eddy_file *file, eddy_callback *callback, void *data) {
  EDDY_TRY(eddy_resource_mark_closed(&file->resource));
  file_op self = {FS_OP({.kind = EDDY_FS_CLOSE}), .file = file};
  return eddy_op_submit(&closing, &self.fs.op, callback, data);
}

static int64_t use_start(eddy_op *op) {
  file_op *self = (file_op *)op;
  eddy_fs_request *request = &self->fs.call.request;
  if (eddy_resource_check(&self->file->resource) < 0)
    return -EBADF;
  if (request->path || request->kind == EDDY_FS_CLOSE)
    return eddy_fail(-EINVAL, "a request on an open file can neither have a path nor close it");
  request->fd = descriptor_of(self->file);
  self->file->in_flight++;
  self->counted = true;
  self->fs.call.result = &op->value;
  self->fs.call.file = &self->file->system;
  return eddy__fs_start_or_batch(&self->fs);
}

static void resume_close(eddy_file *file) {
  eddy_op *closer = file->closer;
  file->closer = NULL;
  eddy__fs_started_late(closer, close_start(closer));
}

int eddy__file_hold(eddy_file *file) {
  int descriptor = eddy_file_descriptor(file);
  file->in_flight += descriptor >= 0;
  return descriptor;
}

void eddy__file_release(eddy_file *file) {
  assert(file->in_flight > 0 && !(file->closer && file->abandoned));
  if (--file->in_flight > 0)
    return;
  if (file->closer)
    resume_close(file);
  else if (file->abandoned)
    abandon(file);
}

static void use_finish(eddy_op *op) {
  file_op *self = (file_op *)op;
  if (!self->counted)
    return;
  eddy__fs_finish(op);
  eddy__file_release(self->file);
}

static const eddy_op_type using = {"file", sizeof(file_op), use_start, eddy__fs_cancel,
                                   .finish = use_finish};

int(eddy_file_run)(eddy_file *file, const eddy_fs_request *request, eddy_value *result) {
  file_op self = {FS_OP(*request), .file = file};
  int64_t status = eddy_op_await(&using, &self.fs.op);
  return eddy__fs_deliver(status, self.fs.op.value, result);
}

eddy_id(eddy_file_run_cb)(eddy_file *file, const eddy_fs_request *request, eddy_callback *callback,
                          void *data) {
  file_op self = {FS_OP(*request), .file = file};
  return eddy_op_submit(&using, &self.fs.op, callback, data);
}

#define TRANSFER(kind, buffer, size, at)                                                           \
  (&(eddy_fs_request){kind, .buffers = &(struct iovec){(void *)(buffer), size}, .count = 1,        \
                      .offset = (at)})

static ssize_t count_of(eddy_file *file, const eddy_fs_request *request) {
  eddy_value count = eddy_number(0);
  int status = eddy_file_run(file, request, &count);
  return status < 0 ? status : count.number;
}

ssize_t(eddy_file_read)(eddy_file *file, void *buffer, size_t size, int64_t offset) {
  return count_of(file, TRANSFER(EDDY_FS_READ, buffer, size, offset));
}

eddy_id(eddy_file_read_cb)(eddy_file *file, void *buffer, size_t size, int64_t offset,
                           eddy_callback *callback, void *data) {
  return eddy_file_run_cb(file, TRANSFER(EDDY_FS_READ, buffer, size, offset), callback, data);
}

ssize_t(eddy_file_write)(eddy_file *file, const void *buffer, size_t size, int64_t offset) {
  return count_of(file, TRANSFER(EDDY_FS_WRITE, buffer, size, offset));
}

eddy_id(eddy_file_write_cb)(eddy_file *file, const void *buffer, size_t size, int64_t offset,
                            eddy_callback *callback, void *data) {
  return eddy_file_run_cb(file, TRANSFER(EDDY_FS_WRITE, buffer, size, offset), callback, data);
}

static const eddy_fs_request stat_request = {.kind = EDDY_FS_STAT};

int(eddy_file_stat)(eddy_file *file, eddy_file_info *info) {
  eddy_value value;
  return eddy__fs_copy_out(eddy_file_run(file, &stat_request, &value), &value, info, sizeof *info);
}

eddy_id(eddy_file_stat_cb)(eddy_file *file, eddy_callback *callback, void *data) {
  return eddy_file_run_cb(file, &stat_request, callback, data);
}

int(eddy_file_truncate)(eddy_file *file, int64_t length) {
  return eddy_file_run(file, &(eddy_fs_request){EDDY_FS_TRUNCATE, .length = length}, NULL);
}

eddy_id(eddy_file_truncate_cb)(eddy_file *file, int64_t length, eddy_callback *callback,
                               void *data) {
  return eddy_file_run_cb(file, &(eddy_fs_request){EDDY_FS_TRUNCATE, .length = length}, callback,
                          data);
}

static const eddy_fs_request sync_request = {.kind = EDDY_FS_SYNC};

int(eddy_file_sync)(eddy_file *file) { return eddy_file_run(file, &sync_request, NULL); }

eddy_id(eddy_file_sync_cb)(eddy_file *file, eddy_callback *callback, void *data) {
  return eddy_file_run_cb(file, &sync_request, callback, data);
}
