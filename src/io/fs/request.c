/* Runs a file system request, in the cheapest way that does not block the loop:
 *
 * 1. At once, from the OS's caches. Most opens, stats and small reads end here.
 * 2. As a request to the backend, which needs no thread. That suits a read that missed the cache.
 * 3. On the pool.
 *
 * Cancelling withdraws the second or third, or asks it to give up, and the caller waits for the
 * outcome, since its buffer is in use. The second reads at an offset and from the start, so giving
 * it up loses nothing. The pool goes on from where an earlier way stopped. If that has read bytes,
 * or if this is a close, -ECANCELED would not mean that nothing happened. Such a request is
 * *committed*, and runs to its end. */
#include "request.h"
#include "../complete.h"
#include "loop/private.h"

#include <eddy/loop.h>
#include <eddy/pool.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

typedef enum operands { DESCRIPTOR, PATH_OR_DESCRIPTOR, ONE_PATH, TWO_PATHS } operands;

static const struct kind {
  const char *verb; /* follows "cannot" */
  operands operands;
} kinds[EDDY_FS_KIND_COUNT] = {
    [EDDY_FS_OPEN] = {"open", ONE_PATH},
    [EDDY_FS_CLOSE] = {"close", DESCRIPTOR},
    [EDDY_FS_READ] = {"read", DESCRIPTOR},
    [EDDY_FS_WRITE] = {"write to", DESCRIPTOR},
    [EDDY_FS_SEND] = {"send from", DESCRIPTOR},
    [EDDY_FS_SYNC] = {"sync", DESCRIPTOR},
    [EDDY_FS_SYNC_DATA] = {"sync", DESCRIPTOR},
    [EDDY_FS_TRUNCATE] = {"truncate", PATH_OR_DESCRIPTOR},
    [EDDY_FS_STAT] = {"stat", PATH_OR_DESCRIPTOR},
    [EDDY_FS_STATFS] = {"stat the file system of", PATH_OR_DESCRIPTOR},
    [EDDY_FS_ACCESS] = {"access", ONE_PATH},
    [EDDY_FS_CHMOD] = {"set the permissions of", PATH_OR_DESCRIPTOR},
    [EDDY_FS_CHOWN] = {"set the owner of", PATH_OR_DESCRIPTOR},
    [EDDY_FS_SET_TIMES] = {"set the times of", PATH_OR_DESCRIPTOR},
    [EDDY_FS_RENAME] = {"rename", TWO_PATHS},
    [EDDY_FS_LINK] = {"link", TWO_PATHS},
    [EDDY_FS_SYMLINK] = {"symlink", TWO_PATHS},
    [EDDY_FS_READLINK] = {"read the link", ONE_PATH},
    [EDDY_FS_REALPATH] = {"resolve", ONE_PATH},
    [EDDY_FS_UNLINK] = {"remove", ONE_PATH},
    [EDDY_FS_MKDIR] = {"make the directory", ONE_PATH},
    [EDDY_FS_MKDIR_ALL] = {"make the directory", ONE_PATH},
    [EDDY_FS_RMDIR] = {"remove the directory", ONE_PATH},
    [EDDY_FS_REMOVE_ALL] = {"remove all of", ONE_PATH},
    [EDDY_FS_LIST] = {"list", ONE_PATH},
    [EDDY_FS_LIST_SOME] = {"list", DESCRIPTOR},
    [EDDY_FS_TEMP_DIR] = {"make a temporary directory at", ONE_PATH},
    [EDDY_FS_TEMP_FILE] = {"make a temporary file at", ONE_PATH},
    [EDDY_FS_COPY] = {"copy", TWO_PATHS},
    [EDDY_FS_READ_FILE] = {"read", PATH_OR_DESCRIPTOR},
    [EDDY_FS_WRITE_FILE] = {"write to", PATH_OR_DESCRIPTOR},
    [EDDY_FS_REPLACE_FILE] = {"replace", ONE_PATH},
};

/* Checks a request, and clears the paths that its kind does not use. */
static int prepare(eddy_fs_request *request) {
  if ((unsigned)request->kind >= EDDY_FS_KIND_COUNT)
    return eddy_fail(-EINVAL, "%d is no kind of file system request", (int)request->kind);
  const struct kind *kind = &kinds[request->kind];
  if (kind->operands == DESCRIPTOR)
    request->path = NULL;
  if (kind->operands != TWO_PATHS)
    request->target = NULL;
  if ((kind->operands >= ONE_PATH && !request->path) ||
      (kind->operands == TWO_PATHS && !request->target))
    return eddy_fail(-EINVAL, "cannot %s a NULL path", kind->verb);
  return 0;
}

/* Stores a count as the result, or gives a failure its message. */
static int conclude(sys_file_call *call, int64_t outcome) {
  if (outcome > 0)
    *call->result = eddy_number(outcome);
  if (outcome >= 0)
    return 0;
  int code = (int)outcome;
  const eddy_fs_request *request = &call->request;
  const char *verb = kinds[request->kind].verb, *reason = eddy__sys_error_text(code);
  if (request->target)
    return eddy_fail(code, "cannot %s '%s' to '%s': %s", verb, request->path, request->target,
                     reason);
  if (request->path)
    return eddy_fail(code, "cannot %s '%s': %s", verb, request->path, reason);
  return eddy_fail(code, "cannot %s descriptor %d: %s", verb, request->fd, reason);
}

static int run_blocking(void *data) {
  sys_file_call *call = data;
  return conclude(call, eddy__sys_file_run(call));
}

static size_t string_size(const char *string) { return string ? strlen(string) + 1 : 0; }

static const void *append(char **end, const void *bytes, size_t size) {
  if (size == 0)
    return NULL;
  *end += size;
  return memcpy(*end - size, bytes, size);
}

int eddy__fs_keep_arguments(fs_op *self) {
  eddy_fs_request *request = &self->call.request;
  size_t buffers = request->count * sizeof *request->buffers;
  size_t path = string_size(request->path), target = string_size(request->target);
  if (self->copies || buffers + path + target == 0)
    return 0;
  char *end = self->copies = malloc(buffers + path + target);
  if (!end)
    return -ENOMEM;
  request->buffers = append(&end, request->buffers, buffers);
  request->path = append(&end, request->path, path);
  request->target = append(&end, request->target, target);
  return 0;
}

static int64_t start_on_pool(fs_op *self) {
  sys_file_call *call = &self->call;
  call->cancelled = eddy_cancelled;
  self->committed = call->request.kind == EDDY_FS_CLOSE || call->progress.bytes > 0;
  int64_t result = eddy__fs_keep_arguments(self);
  if (result == 0)
    result = eddy_work_start(&self->op, EDDY_LANE_BLOCKING, run_blocking, call);
  if (result == EDDY_PENDING || !self->committed)
    return result;
  /* Blocking the loop is better than losing a descriptor or bytes that were read. */
  call->cancelled = NULL;
  return run_blocking(call);
}

void eddy__fs_started_late(eddy_op *op, int64_t result) {
  if (result != EDDY_PENDING)
    eddy__complete_with_details(op, result);
}

void eddy__fs_end(fs_op *self, int64_t outcome) {
  eddy_site = self->op.runnable.site;
  eddy__complete_with_details(&self->op, conclude(&self->call, outcome));
}

static void complete_started(sys_file_call *call, int64_t outcome) {
  fs_op *self = EDDY_CONTAINER(call, fs_op, call);
  if (outcome == SYS_PENDING)
    eddy__fs_started_late(&self->op, start_on_pool(self));
  else
    eddy__fs_end(self, outcome);
}

static int64_t start_waiting(fs_op *self) {
  self->call.complete = complete_started;
  int kept = self->call.needs_disk ? eddy__fs_keep_arguments(self) : 0;
  bool started = kept == 0 && eddy__sys_file_start(eddy__backend(), &self->call);
  return started ? EDDY_PENDING : start_on_pool(self);
}

int64_t eddy__fs_start(eddy_op *op) {
  fs_op *self = (fs_op *)op;
  sys_file_call *call = &self->call;
  int checked = prepare(&call->request);
  if (checked < 0)
    return checked;
  if (!call->result)
    call->result = &op->value;
  int64_t outcome = eddy__sys_file_try(call);
  return outcome == SYS_PENDING ? start_waiting(self) : conclude(call, outcome);
}

void eddy__fs_cancel(eddy_op *op) {
  fs_op *self = (fs_op *)op;
  if (sys_request_active(&self->call.started))
    eddy__sys_cancel(&self->call.started);
  else if (!self->committed)
    eddy_work_cancel(op);
}

void eddy__fs_finish(eddy_op *op) {
  fs_op *self = (fs_op *)op;
  assert(!sys_request_active(&self->call.started));
  eddy__sys_file_call_end(&self->call);
  free(self->copies);
}

static const eddy_op_type *type_for(const eddy_fs_request *request) {
  static const eddy_op_type any = {"file system", sizeof(fs_op), eddy__fs_start, eddy__fs_cancel,
                                   .finish = eddy__fs_finish};
  static const eddy_op_type closing = {"file close",    sizeof(fs_op),   eddy__fs_start,
                                       eddy__fs_cancel, eddy__fs_finish, .must_start = true};
  return request->kind == EDDY_FS_CLOSE ? &closing : &any;
}

int eddy__fs_deliver(int64_t status, eddy_value value, eddy_value *result) {
  if (status < 0)
    return (int)status;
  if (result)
    *result = value;
  else
    eddy_value_drop(value);
  return 0;
}

int eddy__fs_copy_out(int status, const eddy_value *value, void *destination, size_t size) {
  if (status == 0) {
    memcpy(destination, value->pointer, size);
    eddy_value_drop(*value);
  }
  return status;
}

int(eddy_fs_run)(const eddy_fs_request *request, eddy_value *result) {
  fs_op self = FS_OP(*request);
  int64_t status = eddy_op_await(type_for(request), &self.op);
  return eddy__fs_deliver(status, self.op.value, result);
}

eddy_id(eddy_fs_run_cb)(const eddy_fs_request *request, eddy_callback *callback, void *data) {
  fs_op self = FS_OP(*request);
  return eddy_op_submit(type_for(request), &self.op, callback, data);
}

int eddy_fs_sync(const eddy_fs_request *request, eddy_value *result) {
  eddy_value value = eddy_number(0);
  sys_file_call call = SYS_FILE_CALL(*request);
  call.result = &value;
  int status = prepare(&call.request);
  if (status == 0)
    status = run_blocking(&call);
  if (status < 0)
    eddy_value_drop(value);
  return eddy__fs_deliver(status, value, result);
}
