/* Running a whole program as a task:
 *
 *     int main(void) { return eddy_main(app, NULL); } */
#ifndef EDDY_MAIN_H
#define EDDY_MAIN_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

/* Runs `app` as a task on a new loop until no work remains, and frees the loop. Returns an exit
 * status: what `app` returned if that is not negative, or else 1 after printing the failure.
 * A deadlock is one, as for eddy_loop_finish(). Calls eddy_fill_standard_descriptors() and
 * eddy_report_overflows(). */
int eddy_main(eddy_fn *app, void *data);
#define eddy_main(...) EDDY_SITED(eddy_main, __VA_ARGS__)

/* Like eddy_main(), with options for the loop. */
int eddy_main_with(eddy_fn *app, void *data, const eddy_loop_options *options);
#define eddy_main_with(...) EDDY_SITED(eddy_main_with, __VA_ARGS__)

EDDY_END_DECLS

#endif
