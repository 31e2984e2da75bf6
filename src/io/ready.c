/* Waiting for a descriptor of another library's to be ready. */
#include "loop/private.h"

#include <eddy/io.h>

typedef struct ready_op {
  request_op base;
  int fd;
  unsigned events;
} ready_op;

static int64_t start_wait(eddy_op *op) {
  ready_op *self = (ready_op *)op;
  if (!self->events || self->events & ~(unsigned)(EDDY_READABLE | EDDY_WRITABLE))
    return eddy_fail(-EINVAL, "events must be EDDY_READABLE, EDDY_WRITABLE or both");
  self->base.request.complete = eddy__request_op_complete;
  return eddy__sys_wait_ready(eddy__backend(), &self->base.request,
                              sys_handle_of_descriptor(self->fd), self->events);
}

static const eddy_op_type wait_type = {
    .name = "readiness",
    .size = sizeof(ready_op),
    .start = start_wait,
    .cancel = eddy__request_op_cancel,
};

int(eddy_wait_ready)(int fd, unsigned events) {
  ready_op wait = {.fd = fd, .events = events};
  return (int)eddy_op_await(&wait_type, &wait.base.op);
}

eddy_id(eddy_wait_ready_cb)(int fd, unsigned events, eddy_callback *callback, void *data) {
  ready_op wait = {.fd = fd, .events = events};
  return eddy_op_submit(&wait_type, &wait.base.op, callback, data);
}
