/* Reports on a thread that does not come back to its loop.
 *
 * A signal can stop that thread anywhere: inside malloc(), or halfway through a change to the very
 * lists that are to be read. So its handler copies the process, and the copy writes the report,
 * with any function it likes. Should the copy crash or hang, the signal is sent again a moment
 * later. */
#ifndef EDDY_INSPECT_SNAPSHOT_H
#define EDDY_INSPECT_SNAPSHOT_H

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

typedef struct snapshot {
  timer_t timer; /* sends the signal to the loop's thread */
  int failures;  /* in a row */
} snapshot;

/* Prepares to interrupt the calling thread with `signal`, and installs `handler` for it. `earlier`
 * may be NULL. Returns 0 or a negative errno value. */
int eddy__snapshot_open(snapshot *self, int signal, void (*handler)(int signal),
                        struct sigaction *earlier);
void eddy__snapshot_close(snapshot *self);

/* Sends the signal. Any thread, and any signal handler. */
void eddy__snapshot_request(snapshot *self);

/* For the handler. Writes what `report` prints to standard error, all or nothing. Returns false if
 * it has failed and will be tried again. */
bool eddy__snapshot_take(snapshot *self, void (*report)(FILE *out));

#endif
