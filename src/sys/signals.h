/* Signals that are sent to the process. Every subscription to a signal counts each arrival. */
#ifndef EDDY_SYS_SIGNALS_H
#define EDDY_SYS_SIGNALS_H

#include "completions.h"

/* This gives SYS_SIGNAL_LIMIT, which all signals' numbers are below, and the numbers of
 * SYS_SIGNAL_TERMINATE, SYS_SIGNAL_KILL and SYS_SIGNAL_CONTINUE. */
#ifdef __linux__
#include "linux/signal_numbers.h"
#endif

typedef struct sys_subscription sys_subscription;

/* The first subscription of the process to a signal replaces what that does. Fails with -EINVAL for
 * a signal that cannot be caught or that reports a fault, and with -ENOMEM or -EMFILE. */
int eddy__sys_signal_subscribe(int signal, sys_subscription **subscription);

/* Stops counting. After the last one, the signal does again what it did before the first. A wait
 * may still be active. */
void eddy__sys_signal_unsubscribe(sys_subscription *subscription);

/* Frees one that is unsubscribed, and has no active wait. */
void eddy__sys_subscription_free(sys_subscription *subscription);

/* Starts a request that gives the number of arrivals since the last one did, once there are any. */
int64_t eddy__sys_signal_wait(sys_backend *backend, sys_request *request,
                              const sys_subscription *subscription);

#endif
