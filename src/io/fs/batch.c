/* Cached opens, reads and closes, made many to a system call by io_uring.
 *
 * Most of their cost is entering the kernel. But a batch makes each wait for the next poll, and a
 * batch of one costs more than the plain call, so only a crowd of callers gets them. A batch deals
 * with plain success alone: any other request starts again, by itself. */
#include "async/private.h"
#include "loop/private.h"
#include "request.h"
#include "sys/linux/requests.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/stats.h>

enum {
  CROWD = 4,               /* callers in one turn */
  CROWD_TURNS = 3,         /* an open takes two, in which its caller asks for nothing */
  LARGEST_BATCH = 64,      /* each member may keep a descriptor open meanwhile */
  LARGEST_READ = 16 << 10, /* beyond this, copying costs more than entering the kernel */
};

typedef struct crowd {
  uint64_t turn, ends_at_turn;
  const void *callers[CROWD];
  unsigned caller_count, batched; /* in that turn */
} crowd;

static void count_caller(crowd *self, const eddy_op *op) {
  /* A task that gets its results at once would otherwise be a crowd by itself. */
  const void *caller = eddy__runnable_task(&op->runnable) ?: (const void *)op;
  for (unsigned i = 0; i < self->caller_count; i++)
    if (self->callers[i] == caller)
      return;
  self->callers[self->caller_count++] = caller;
  if (self->caller_count == CROWD)
    self->ends_at_turn = self->turn + CROWD_TURNS;
}

static bool gets_place_in_batch(const eddy_op *op) {
  static const eddy_loop_state_type type = {.size = sizeof(crowd)};
  crowd *self = eddy_loop_state(&type);
  if (!self)
    return false;
  if (self->turn != eddy__turn())
    *self = (crowd){.turn = eddy__turn(), .ends_at_turn = self->ends_at_turn};
  if (self->caller_count < CROWD)
    count_caller(self, op);
  return self->turn < self->ends_at_turn && self->batched++ < LARGEST_BATCH;
}

static void start_again(fs_op *self, int64_t (*start)(eddy_op *op)) {
  eddy_site = self->op.runnable.site;
  bool gives_up = self->op.runnable.cancelled && self->call.progress.bytes == 0;
  eddy__fs_started_late(&self->op, gives_up ? -ECANCELED : start(&self->op));
}

static int64_t start_waiting(eddy_op *op) { return eddy__fs_start_waiting((fs_op *)op); }

/* The pool waits for a named pipe's writer. */
static void report_pipe_test(sys_request *io, int64_t result, const void *bytes) {
  fs_op *self = EDDY_CONTAINER(io, fs_op, io);
  if (result < 0) {
    start_again(self, start_waiting);
    return;
  }
  self->call.opened = -1;
  *self->call.result = eddy__fs_descriptor_value(io->os.fd);
  eddy__fs_end(self, 0);
}

static void report_open(sys_request *io, int64_t result, const void *bytes) {
  fs_op *self = EDDY_CONTAINER(io, fs_op, io);
  if (result < 0) {
    start_again(self, self->start_alone);
    return;
  }
  self->call.opened = (int)result;
  *io = (sys_request){report_pipe_test, .os = {REQUEST_REFUSE_PIPE, .fd = (int)result}};
  if ((result = eddy__linux_start(eddy__backend(), io)) != EDDY_PENDING)
    report_pipe_test(io, result, NULL);
}

static void report_read(sys_request *io, int64_t result, const void *bytes) {
  fs_op *self = EDDY_CONTAINER(io, fs_op, io);
  if (result == 0 || result == (int64_t)io->os.size) {
    eddy__fs_end(self, result);
    return;
  }
  if (result > 0)
    self->call.progress = (fs_progress){.within = (size_t)result, .bytes = result};
  start_again(self, self->start_alone);
}

static void report_close(sys_request *io, int64_t result, const void *bytes) {
  fs_op *self = EDDY_CONTAINER(io, fs_op, io);
  self->call.closed = true;
  eddy__fs_end(self, result);
}

static bool is_batchable(const fs_call *call) {
  const eddy_fs_request *request = &call->request;
  if (request->kind == EDDY_FS_OPEN)
    return request->path &&
           (request->flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_NONBLOCK)) == O_RDONLY;
  if (request->kind == EDDY_FS_READ)
    return request->count == 1 && request->offset >= 0 && request->buffers->iov_len > 0 &&
           request->buffers->iov_len <= LARGEST_READ;
  return request->kind == EDDY_FS_CLOSE && call->read_only;
}

static void describe(fs_op *self) {
  const eddy_fs_request *request = &self->call.request;
  if (request->kind == EDDY_FS_OPEN)
    self->io =
        (sys_request){report_open, .os = {REQUEST_OPEN_CACHED, .buffer = (char *)request->path,
                                          .open_flags = request->flags | O_NONBLOCK}};
  else if (request->kind == EDDY_FS_READ)
    eddy__fs_describe_read(self, REQUEST_READ_CACHED, report_read);
  else
    self->io = (sys_request){report_close, .os = {REQUEST_CLOSE, .fd = request->fd}};
}

static bool join_batch(fs_op *self) {
  if (!(eddy__poll_follows_soon() && eddy__linux_serves_files(eddy__backend())) ||
      !is_batchable(&self->call) || !gets_place_in_batch(&self->op) ||
      eddy__fs_keep_arguments(self) < 0)
    return false;
  describe(self);
  return eddy__linux_start(eddy__backend(), &self->io) == EDDY_PENDING;
}

int64_t eddy__fs_start_in_batch(fs_op *self, int64_t (*start_alone)(eddy_op *op)) {
  self->start_alone = start_alone;
  return join_batch(self) ? EDDY_PENDING : start_alone(&self->op);
}
