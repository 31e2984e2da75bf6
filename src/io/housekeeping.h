/* A wait that a library makes for its own sake, on behalf of runnables that have their own
 * contexts. */
#ifndef EDDY_IO_HOUSEKEEPING_H
#define EDDY_IO_HOUSEKEEPING_H

#include <eddy/io.h>
#include <eddy/loop.h>
#include <eddy/lowlevel/context.h>

/* Like eddy_wait_ready_cb() for reading, but in `context` and without keeping the loop alive. */
static inline eddy_id eddy__when_readable(eddy_context *context, int fd, eddy_callback *callback,
                                          void *data) {
  eddy_context *previous = eddy_context_enter(context);
  eddy_id id = eddy_wait_ready_cb(fd, EDDY_READABLE, callback, data);
  eddy_context_enter(previous);
  if (id > 0)
    eddy_unref(id);
  return id;
}

#endif
