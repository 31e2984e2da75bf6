/* Opening a file inside a folder: from the OS's caches if possible, and else on the pool. */
#include "request.h"
#include "sys/sys.h"

#include <eddy/lowlevel/open_inside.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  eddy_op op;
  sys_inside_call call;
  char *copies; /* of the two paths, for the pool */
} inside_op;

static int explain(const sys_inside_call *call, int code) {
  if (code >= 0)
    return 0;
  const char *reason = code == -EXDEV   ? "it is hidden, or outside"
                       : code == -ENXIO ? "it is not a regular file"
                                        : eddy__sys_error_text(code);
  return eddy_fail(code, "cannot open '%s' inside '%s': %s", call->path, call->folder, reason);
}

static int open_on_pool(void *call) { return explain(call, eddy__sys_open_inside(call)); }

static int64_t start_opening(eddy_op *op) {
  inside_op *self = (inside_op *)op;
  sys_inside_call *call = &self->call;
  if (!call->folder || !call->path)
    return eddy_fail(-EINVAL, "cannot open a NULL path");
  call->file = eddy__file_prepare(O_RDONLY, &op->value);
  if (!call->file)
    return -ENOMEM;
  int64_t outcome = eddy__sys_open_inside_try(call);
  if (outcome != SYS_PENDING)
    return explain(call, (int)outcome);
  size_t folder_size = strlen(call->folder) + 1, path_size = strlen(call->path) + 1;
  self->copies = malloc(folder_size + path_size);
  if (!self->copies)
    return -ENOMEM;
  call->folder = memcpy(self->copies, call->folder, folder_size);
  call->path = memcpy(self->copies + folder_size, call->path, path_size);
  return eddy_work_start(op, EDDY_LANE_BLOCKING, open_on_pool, call);
}

static void finish_opening(eddy_op *op) { free(((inside_op *)op)->copies); }

static const eddy_op_type opening = {"file open", sizeof(inside_op), start_opening,
                                     eddy_work_cancel, .finish = finish_opening};

int(eddy_file_open_inside)(const char *folder, const char *path, unsigned flags, eddy_file **file,
                           eddy_file_info *info) {
  inside_op self = {.call = {folder, path, .dot_files = flags & EDDY_INSIDE_DOT_FILES}};
  int status = (int)eddy_op_await(&opening, &self.op);
  *file = status < 0 ? NULL : self.op.value.pointer;
  if (status == 0 && info)
    *info = self.call.info;
  return status;
}

eddy_id(eddy_file_open_inside_cb)(const char *folder, const char *path, unsigned flags,
                                  eddy_callback *callback, void *data) {
  inside_op self = {.call = {folder, path, .dot_files = flags & EDDY_INSIDE_DOT_FILES}};
  return eddy_op_submit(&opening, &self.op, callback, data);
}
