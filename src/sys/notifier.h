/* Telling a host, which does its own waiting, that a backend needs attention.
 *
 * A notifier is signalled while its backend has completions to run, has been woken since the last
 * reset, or its alarm has passed. */
#ifndef EDDY_SYS_NOTIFIER_H
#define EDDY_SYS_NOTIFIER_H

#include "completions.h"

typedef struct sys_notifier sys_notifier;

/* Fails with -ENOMEM or -EMFILE. Close it before its backend. Closing NULL is allowed. */
int eddy__sys_notifier_open(sys_backend *backend, sys_notifier **notifier);
void eddy__sys_notifier_close(sys_notifier *notifier);

/* Returns a handle, borrowed, that the host can wait on. */
sys_handle eddy__sys_notifier_handle(const sys_notifier *notifier);

/* Replaces the alarm by a moment of eddy__sys_now(), or by none if that is EDDY_FOREVER. */
void eddy__sys_notifier_set_alarm(sys_notifier *notifier, eddy_time deadline);

/* Forgets the wake-ups so far. */
void eddy__sys_notifier_reset(sys_notifier *notifier);

/* For a host that cannot wait on a handle: starts a thread that calls `wake` once after each
 * arming, when the notifier is signalled. It begins disarmed, and replaces the last one, which is
 * never called again. `wake` may be NULL. After a failure there is none. */
int eddy__sys_notifier_set_waker(sys_notifier *notifier, void (*wake)(void *data), void *data);

/* Does nothing without a waker. */
void eddy__sys_notifier_arm_waker(sys_notifier *notifier, bool armed);

#endif
