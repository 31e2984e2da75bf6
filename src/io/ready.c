/* Waiting for any descriptor to be ready. */
#include <eddy/io.h>
#include <eddy/task.h>

static int64_t start_wait(eddy_op *op) {
  unsigned events = ((eddy_io_op *)op)->io.events;
  if (!events || events & ~(unsigned)(EDDY_READABLE | EDDY_WRITABLE))
    return eddy_fail(-EINVAL, "events must be EDDY_READABLE, EDDY_WRITABLE or both");
  return eddy_io_op_start(op);
}

static const eddy_op_type wait_type = {
    .name = "readiness",
    .size = sizeof(eddy_io_op),
    .start = start_wait,
    .cancel = eddy_io_op_cancel,
};

int(eddy_wait_ready)(int fd, unsigned events) {
  eddy_io_op wait = {.io = {.kind = EDDY_IO_POLL, .fd = fd, .events = events}};
  return (int)eddy_op_await(&wait_type, &wait.op);
}

eddy_id(eddy_wait_ready_cb)(int fd, unsigned events, eddy_callback *callback, void *data) {
  eddy_io_op wait = {.io = {.kind = EDDY_IO_POLL, .fd = fd, .events = events}};
  return eddy_op_submit(&wait_type, &wait.op, callback, data);
}
