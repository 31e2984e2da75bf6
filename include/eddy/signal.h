/* Signals. Every listener, on every loop of the process, hears each signal.
 *
 * The first listener for a signal installs a handler, and the end of the last one restores what was
 * there before. Signals that come faster than the loop turns may merge, as they do in the kernel.
 * A signal that every thread blocks is not heard.
 *
 * Starts fail with -EINVAL for a signal that cannot be caught, or that reports a fault (SIGSEGV,
 * SIGBUS, SIGFPE, SIGILL). */
#ifndef EDDY_SIGNAL_H
#define EDDY_SIGNAL_H

#include <eddy/base.h>
#include <signal.h>

EDDY_BEGIN_DECLS

/* Calls `fn` in the poll phase after each `signal`, until it is cancelled, by id or with its scope.
 * It keeps the loop alive unless eddy_unref() is called. Also fails with -ENOMEM or -ECANCELED. */
eddy_id eddy_watch_signal(int signal, eddy_fn *fn, void *data);
#define eddy_watch_signal(...) EDDY_SITED(eddy_watch_signal, __VA_ARGS__)

/* Waits for the next `signal`, and returns its number. It listens only while it waits: between two
 * waits the signal has its usual effect, unless there is another listener. */
int eddy_signal_wait(int signal);
#define eddy_signal_wait(...) EDDY_SITED(eddy_signal_wait, __VA_ARGS__)
eddy_id eddy_signal_wait_cb(int signal, eddy_callback *callback, void *data);
#define eddy_signal_wait_cb(...) EDDY_SITED(eddy_signal_wait_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif
