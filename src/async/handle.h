/* Handles that their owners forget or misuse. */
#ifndef EDDY_ASYNC_HANDLE_H
#define EDDY_ASYNC_HANDLE_H

#include <eddy/loop.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/runnable.h>

/* Embedded in an object that holds a failure for its owner. */
typedef struct unclaimed {
  eddy_resource resource;
  eddy_link link;
  eddy_error *failure;
} unclaimed;

/* Lists the object. Its owner may ask for `failure`, which is borrowed, at any time. So only the
 * end of the loop shows that it never will, and calls `report`; exit() prints the failure instead.
 * Until then dumps show the object. */
void eddy__unclaimed_open(unclaimed *self, const char *name, const char *site, eddy_error *failure,
                          void (*report)(eddy_resource *resource));

/* Unlists it, once: when the owner has come, or from `report`. */
void eddy__unclaimed_close(unclaimed *self);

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
