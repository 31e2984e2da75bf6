/* The loop's side of requests to the OS. sys/completions.h has their rules. */
#include "loop.h"

// NOLINTNEXTLINE(misc-redundant-expression): that they are equal is the point
_Static_assert(SYS_PENDING == EDDY_PENDING, "a primitive can return what a request's start does");

sys_backend *eddy__backend(void) { return eddy__loop->backend; }

void eddy_io_submit(void) { eddy__sys_backend_submit(eddy__loop->backend); }

bool eddy__poll_follows_soon(void) {
  return eddy__loop->runs_until_done && !eddy__loop->options.virtual_time;
}

int eddy__collect_completions(void) {
  eddy_context *outer = eddy_context_enter(eddy_context_background());
  int result = eddy__sys_backend_wait(eddy__loop->backend, 0);
  eddy_context_enter(outer);
  return result;
}

void eddy__request_op_complete(sys_request *request, int64_t result, const void *bytes) {
  eddy_op_complete(&EDDY_CONTAINER(request, request_op, request)->op, result);
}

void eddy__request_op_cancel(eddy_op *op) { eddy__sys_cancel(&((request_op *)op)->request); }
