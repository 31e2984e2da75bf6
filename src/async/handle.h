/* Handles that their owners forget or misuse. */
#ifndef EDDY_ASYNC_HANDLE_H
#define EDDY_ASYNC_HANDLE_H

#include <eddy/context.h>
#include <eddy/loop.h>

/* Lists an object that holds a failure for its owner. The owner may ask for it at any time, so only
 * the end of the loop shows that it never will, and calls `report`. Until then dumps show it. */
static inline void eddy__list_unclaimed(eddy_resource *resource, const char *name, const char *site,
                                        void (*report)(eddy_resource *resource)) {
  eddy_resource_open(resource, name, report);
  resource->site = site;
  eddy_value_park(eddy_resource_value(resource));
}

/* Names a mistake in a call that returns nothing. Takes over `error`. */
static inline void eddy__raise_misuse(eddy_error *error) {
  if (eddy_loop_current()) {
    eddy_raise(error);
    return;
  }
  eddy_error_print(error, stderr);
  eddy_error_release(error);
}

#endif
