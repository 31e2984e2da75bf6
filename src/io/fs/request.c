/* Runs a file system request: from the kernel's caches if it can, and otherwise on the pool.
 *
 * io_uring is used only for batches (batch.c), and for a read that missed the cache, which it does
 * with no thread. It would hand most other calls to threads of its own, or has no opcode for them.
 */
#include "request.h"
#include "../complete.h"
#include "loop/private.h"
#include "sys/linux/requests.h"

#include <eddy/loop.h>
#include <eddy/pool.h>
#include <eddy/task.h>
#include <string.h>
#include <unistd.h>

typedef enum operands { DESCRIPTOR, PATH_OR_DESCRIPTOR, ONE_PATH, TWO_PATHS } operands;

static const struct kind {
  const char *verb; /* follows "cannot" */
  operands operands;
  fs_fn *blocking, *cached;
} kinds[EDDY_FS_KIND_COUNT] = {
    [EDDY_FS_OPEN] = {"open", ONE_PATH, eddy__fs_open, eddy__fs_open_cached},
    [EDDY_FS_CLOSE] = {"close", DESCRIPTOR, eddy__fs_close, eddy__fs_close_cached},
    [EDDY_FS_READ] = {"read", DESCRIPTOR, eddy__fs_read, eddy__fs_read_cached},
    [EDDY_FS_WRITE] = {"write to", DESCRIPTOR, eddy__fs_write, NULL},
    [EDDY_FS_SEND] = {"send from", DESCRIPTOR, eddy__fs_send, NULL},
    [EDDY_FS_SYNC] = {"sync", DESCRIPTOR, eddy__fs_sync, NULL},
    [EDDY_FS_SYNC_DATA] = {"sync", DESCRIPTOR, eddy__fs_sync_data, NULL},
    [EDDY_FS_TRUNCATE] = {"truncate", PATH_OR_DESCRIPTOR, eddy__fs_truncate, NULL},
    [EDDY_FS_STAT] = {"stat", PATH_OR_DESCRIPTOR, eddy__fs_stat, eddy__fs_stat_cached},
    [EDDY_FS_STATFS] = {"stat the file system of", PATH_OR_DESCRIPTOR, eddy__fs_statfs, NULL},
    [EDDY_FS_ACCESS] = {"access", ONE_PATH, eddy__fs_access, NULL},
    [EDDY_FS_CHMOD] = {"set the permissions of", PATH_OR_DESCRIPTOR, eddy__fs_chmod, NULL},
    [EDDY_FS_CHOWN] = {"set the owner of", PATH_OR_DESCRIPTOR, eddy__fs_chown, NULL},
    [EDDY_FS_SET_TIMES] = {"set the times of", PATH_OR_DESCRIPTOR, eddy__fs_set_times, NULL},
    [EDDY_FS_RENAME] = {"rename", TWO_PATHS, eddy__fs_rename, NULL},
    [EDDY_FS_LINK] = {"link", TWO_PATHS, eddy__fs_link, NULL},
    [EDDY_FS_SYMLINK] = {"symlink", TWO_PATHS, eddy__fs_symlink, NULL},
    [EDDY_FS_READLINK] = {"read the link", ONE_PATH, eddy__fs_readlink, NULL},
    [EDDY_FS_REALPATH] = {"resolve", ONE_PATH, eddy__fs_realpath, NULL},
    [EDDY_FS_UNLINK] = {"remove", ONE_PATH, eddy__fs_unlink, NULL},
    [EDDY_FS_MKDIR] = {"make the directory", ONE_PATH, eddy__fs_mkdir, NULL},
    [EDDY_FS_MKDIR_ALL] = {"make the directory", ONE_PATH, eddy__fs_mkdir_all, NULL},
    [EDDY_FS_RMDIR] = {"remove the directory", ONE_PATH, eddy__fs_rmdir, NULL},
    [EDDY_FS_REMOVE_ALL] = {"remove all of", ONE_PATH, eddy__fs_remove_all, NULL},
    [EDDY_FS_LIST] = {"list", ONE_PATH, eddy__fs_list, NULL},
    [EDDY_FS_LIST_SOME] = {"list", DESCRIPTOR, eddy__fs_list_some, NULL},
    [EDDY_FS_TEMP_DIR] = {"make a temporary directory at", ONE_PATH, eddy__fs_temp_dir, NULL},
    [EDDY_FS_TEMP_FILE] = {"make a temporary file at", ONE_PATH, eddy__fs_temp_file, NULL},
    [EDDY_FS_COPY] = {"copy", TWO_PATHS, eddy__fs_copy, NULL},
    [EDDY_FS_READ_FILE] = {"read", PATH_OR_DESCRIPTOR, eddy__fs_read_file,
                           eddy__fs_read_file_cached},
    [EDDY_FS_WRITE_FILE] = {"write to", PATH_OR_DESCRIPTOR, eddy__fs_write_file, NULL},
    [EDDY_FS_REPLACE_FILE] = {"replace", ONE_PATH, eddy__fs_replace_file, NULL},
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
static int conclude(fs_call *call, int64_t outcome) {
  if (outcome > 0)
    *call->result = eddy_number(outcome);
  if (outcome >= 0)
    return 0;
  int code = (int)outcome;
  const eddy_fs_request *request = &call->request;
  const char *verb = kinds[request->kind].verb, *reason = strerror(-code);
  if (request->target)
    return eddy_fail(code, "cannot %s '%s' to '%s': %s", verb, request->path, request->target,
                     reason);
  if (request->path)
    return eddy_fail(code, "cannot %s '%s': %s", verb, request->path, reason);
  return eddy_fail(code, "cannot %s descriptor %d: %s", verb, request->fd, reason);
}

static int run_blocking(void *data) {
  fs_call *call = data;
  return conclude(call, kinds[call->request.kind].blocking(call));
}

bool eddy__fs_cancelled(const fs_call *call) { return call->on_pool && eddy_cancelled(); }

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
  fs_call *call = &self->call;
  call->on_pool = true;
  self->committed = call->request.kind == EDDY_FS_CLOSE || call->progress.bytes > 0;
  int64_t result = eddy__fs_keep_arguments(self);
  if (result == 0)
    result = eddy_work_start(&self->op, EDDY_LANE_BLOCKING, run_blocking, call);
  if (result == EDDY_PENDING || !self->committed)
    return result;
  /* Blocking the loop is better than losing a descriptor or bytes that were read. */
  call->on_pool = false;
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

static void finish_ring_read(sys_request *io, int64_t outcome, const void *bytes) {
  eddy__fs_end(EDDY_CONTAINER(io, fs_op, io), outcome);
}

int64_t eddy__fs_start_waiting(fs_op *self) {
  const eddy_fs_request *request = &self->call.request;
  if (self->call.needs_disk && request->count == 1 && request->offset >= 0) {
    eddy__fs_describe_read(self, REQUEST_READ, finish_ring_read);
    if (eddy__linux_start(eddy__backend(), &self->io) == EDDY_PENDING)
      return EDDY_PENDING;
  }
  return start_on_pool(self);
}

int64_t eddy__fs_try_cached(fs_op *self) {
  fs_call *call = &self->call;
  int checked = prepare(&call->request);
  if (checked < 0)
    return checked;
  if (!call->result)
    call->result = &self->op.value;
  fs_fn *cached = kinds[call->request.kind].cached;
  int64_t outcome = cached && eddy__fs_cache_only_works() ? cached(call) : EDDY_PENDING;
  return outcome == EDDY_PENDING ? outcome : conclude(call, outcome);
}

int64_t eddy__fs_start(eddy_op *op) {
  int64_t result = eddy__fs_try_cached((fs_op *)op);
  return result == EDDY_PENDING ? eddy__fs_start_waiting((fs_op *)op) : result;
}

void eddy__fs_cancel(eddy_op *op) {
  fs_op *self = (fs_op *)op;
  if (sys_request_active(&self->io))
    eddy__sys_cancel(&self->io);
  else if (!self->committed)
    eddy_work_cancel(op);
}

void eddy__fs_finish(eddy_op *op) {
  fs_op *self = (fs_op *)op;
  if (self->call.opened >= 0)
    close(self->call.opened);
  if (self->call.request.kind == EDDY_FS_CLOSE && !self->call.closed)
    close(self->call.request.fd);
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
  fs_call call = {.request = *request, .result = &value, .opened = -1};
  int status = prepare(&call.request);
  if (status == 0)
    status = run_blocking(&call);
  if (status < 0)
    eddy_value_drop(value);
  return eddy__fs_deliver(status, value, result);
}
