/* Threads and locks. */
#ifndef EDDY_SYS_THREADS_H
#define EDDY_SYS_THREADS_H

#include "sys.h"

#include <stdio.h>

/* Starts a thread that takes no signals, so that the program's handlers run on its own threads.
 * `name`, a literal of at most 15 bytes, shows in debuggers. The thread must be joined or detached.
 * Fails with -EAGAIN or -ENOMEM. */
int eddy__sys_thread_start(sys_thread *thread, const char *name, void (*body)(void *data),
                           void *data);
void eddy__sys_thread_join(sys_thread thread);
void eddy__sys_thread_detach(sys_thread thread);
sys_thread eddy__sys_thread_self(void);

/* Returns the number by which a profiler knows this thread. */
int eddy__sys_thread_id(void);

/* Lets another thread have this core, if one wants it. */
void eddy__sys_thread_yield(void);

/* Has `fn` called when this thread ends. The process has one such function: give the same each
 * time. */
void eddy__sys_at_thread_end(void (*fn)(void));

/* Returns as eddy_core_count() does. */
unsigned eddy__sys_core_count(void);

/* Calls `fn` unless some thread has, for a `once` that began as SYS_ONCE_INIT. */
void eddy__sys_once(sys_once *once, void (*fn)(void));

/* A mutex begins as SYS_MUTEX_INIT, and needs no clean-up. It is meant to be held briefly. */
void eddy__sys_lock(sys_mutex *mutex);
void eddy__sys_unlock(sys_mutex *mutex);

/* Keeps other threads' output to `file` from coming between this one's lines. */
void eddy__sys_stdio_lock(FILE *file);
void eddy__sys_stdio_unlock(FILE *file);

/* A condition variable. */
void eddy__sys_condition_init(sys_condition *condition);
void eddy__sys_condition_destroy(sys_condition *condition);
void eddy__sys_condition_signal(sys_condition *condition);

/* Waits until it is signalled, or spuriously. Returns false if eddy__sys_now() has reached
 * `deadline`, which may be EDDY_FOREVER. */
bool eddy__sys_condition_wait(sys_condition *condition, sys_mutex *mutex, eddy_time deadline);

#endif
