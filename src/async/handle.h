/* Handles that their owners forget or misuse. */
#ifndef EDDY_ASYNC_HANDLE_H
#define EDDY_ASYNC_HANDLE_H

#include <eddy/loop.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/runnable.h>

/* Embedded in a task or scope that has failed, and that its owner has yet to join. */
typedef struct unjoined {
  eddy_resource resource;
  eddy_link link;
  eddy_error *failure;
} unjoined;

/* Lists the object, so that its failure is not lost. The owner may still join it at any time, so
 * only the end of the loop shows that it never will. That calls `report`; exit() prints `failure`,
 * which is borrowed, instead. Until then dumps show the object. */
void eddy__unjoined_open(unjoined *self, const char *name, const char *site, eddy_error *failure,
                         void (*report)(eddy_resource *resource));

/* Unlists it, once: when the owner joins or releases it, or from `report`. */
void eddy__unjoined_close(unjoined *self);

/* Reports a caller's mistake in a call that has no result to fail with. Takes over `error`. */
static inline void eddy__raise_misuse(eddy_error *error) {
  if (eddy_loop_current()) {
    eddy_raise(error);
    return;
  }
  eddy_error_print(error, stderr);
  eddy_error_release(error);
}

#endif
