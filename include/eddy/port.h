/* Posting to a loop from any thread. */
#ifndef EDDY_PORT_H
#define EDDY_PORT_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* A way into one loop. It is reference-counted, and stays safe to use after the loop is gone. */
typedef struct eddy_port eddy_port;

/* Opens a port into this thread's loop and present scope, with one reference for the caller. It
 * keeps the loop alive until the last reference is released and every post has run.
 * Returns an id for eddy_cancel() and eddy_unref(). Fails with -ENOMEM or -ECANCELED. */
eddy_id eddy_port_open(eddy_port **port);
#define eddy_port_open(...) EDDY_SITED(eddy_port_open, __VA_ARGS__)

/* Has the loop call `fn` in its poll phase. Any thread, but not a signal handler. Posts run in the
 * order they were accepted, each exactly once, even if the port is cancelled meanwhile.
 * Fails with -ECANCELED once the port is cancelled or its loop freed. Fails with -ENOMEM only while
 * earlier posts have yet to run, so a wake-up is never lost. */
int eddy_post(eddy_port *port, eddy_fn *fn, void *data);

/* Adds a reference and returns `port`. Any thread. */
eddy_port *eddy_port_retain(eddy_port *port);

/* Drops a reference. Any thread. NULL is allowed. */
void eddy_port_release(eddy_port *port);

EDDY_END_DECLS

#endif
