/* A request that eddy makes for itself, such as for a child's exit. Users' runnables depend on it,
 * but each has a scope of its own, and decides for itself whether it keeps the loop alive. */
#ifndef EDDY_IO_UNREFERENCED_H
#define EDDY_IO_UNREFERENCED_H

#include "loop/private.h"

#include <eddy/loop.h>
#include <eddy/lowlevel/context.h>

/* Like eddy_op_submit(), but in `context`, and without keeping the loop alive. */
static inline eddy_id submit_unreferenced(eddy_context *context, const eddy_op_type *type,
                                          request_op *op, eddy_callback *callback, void *data) {
  op->request.complete = eddy__request_op_complete;
  eddy_context *previous = eddy_context_enter(context);
  eddy_id id = eddy_op_submit(type, &op->op, callback, data);
  eddy_context_enter(previous);
  if (id > 0)
    eddy_unref(id);
  return id;
}

#endif
