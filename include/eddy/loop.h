/* The event loop. A thread has at most one at a time, and other calls find it by themselves.
 *
 * A turn runs the phases timers, pending, idle, prepare, poll, check and close. After every
 * callback come all ticks, then all microtasks, again until both are empty, and then the reports
 * of unhandled rejections. */
#ifndef EDDY_LOOP_H
#define EDDY_LOOP_H

#include <eddy/error.h>

EDDY_BEGIN_DECLS

typedef struct eddy_loop eddy_loop;

/* The queues in which a callback can wait to run. Those from TIMERS to CLOSE are visited in order,
 * once a turn. What is added to the one being visited waits a turn, except in PENDING, which runs
 * on up to a budget. */
typedef enum eddy_phase {
  EDDY_PHASE_NONE,
  EDDY_PHASE_TIMERS,
  EDDY_PHASE_PENDING, /* tasks and callbacks that were woken from within the loop */
  EDDY_PHASE_IDLE,
  EDDY_PHASE_PREPARE,
  EDDY_PHASE_POLL,
  EDDY_PHASE_CHECK,      /* the check phase's watchers, which let the loop block */
  EDDY_PHASE_IMMEDIATES, /* the rest of the check phase */
  EDDY_PHASE_CLOSE,
  EDDY_PHASE_TICKS, /* these three run after every callback */
  EDDY_PHASE_MICROTASKS,
  EDDY_PHASE_REJECTIONS,
  EDDY_PHASE_COUNT,
} eddy_phase;

typedef enum eddy_backend {
  EDDY_BACKEND_AUTO, /* what EDDY_BACKEND names; else io_uring if it works; else epoll */
  EDDY_BACKEND_URING,
  EDDY_BACKEND_EPOLL,
} eddy_backend;

/* Receives a failure, and borrows `error`. Returning 0 means that it is handled. A negative return
 * passes a failure on: the same error if it is the error's own code. */
typedef int eddy_error_handler(eddy_error *error, void *data);

typedef struct eddy_loop_options {
  eddy_backend backend;
  /* The clock starts at 0, stands still while callbacks or pool work run, and jumps to the next
   * timer once nothing else is ready. It does not wait for sockets or other threads. */
  bool virtual_time;
  unsigned cpu_threads;      /* most threads for CPU work; default: one a core */
  unsigned blocking_threads; /* most threads for blocking calls; default: 64 */
  /* For failures that no scope or domain took. Without a hook, or if it passes the failure on,
   * the error is printed to standard error and the run ends with its code. */
  eddy_error_handler *on_uncaught;
  eddy_error_handler *on_unhandled_rejection;
  void *data; /* for both hooks */
} eddy_loop_options;

/* Makes a loop and binds it to this thread. The caller frees it with eddy_loop_free().
 * Fails with -EBUSY if the thread has a loop, -EINVAL for an unknown EDDY_BACKEND, or the kernel's
 * error if a forced backend cannot start. After fork(), the child has no loop, and may make one.
 * It must not return to the parent's. */
int eddy_loop_new(const eddy_loop_options *options, eddy_loop **loop);

/* Cancels all work, runs the loop until that work has ended, closes what is still open, and frees
 * the loop. Promises, tasks and other objects of the loop must not be used afterwards.
 * Returns 0, or the code of a failure that nothing handled meanwhile. Fails, and frees nothing,
 * with -EBUSY inside a callback and -EPERM on another thread. NULL is allowed. */
int eddy_loop_free(eddy_loop *loop);

/* Returns this thread's loop, or NULL. */
eddy_loop *eddy_loop_current(void);

/* Parts this thread from its loop, so that it can have another, or another thread can take this
 * one. I/O in flight needs the thread that started it to stay alive. Fails with -EBUSY inside a
 * callback. */
int eddy_loop_unbind(eddy_loop *loop);

/* Binds an unbound loop to this thread. Fails with -EBUSY if either is already bound. */
int eddy_loop_bind(eddy_loop *loop);

typedef enum eddy_run_mode {
  EDDY_RUN_UNTIL_DONE, /* until nothing keeps the loop alive */
  EDDY_RUN_ONCE,       /* to the end of one turn, waiting in it if nothing is ready */
  EDDY_RUN_NO_WAIT,    /* to the end of one turn, without waiting */
} eddy_run_mode;

/* Runs callbacks, from exactly where the last run stopped. A turn ends with the timers that have
 * come due in it. Returns 0 if no work remains, 1 if some does, or the code of a failure that
 * nothing handled. Fails with -EBUSY inside a callback and -EPERM on another thread. */
int eddy_loop_run(eddy_loop *loop, eddy_run_mode mode);

/* Makes the run return once the present callback has, even in the middle of a phase or of the
 * ticks and microtasks. Outside a run it does nothing. Fails with -EPERM on another thread. */
int eddy_loop_stop(eddy_loop *loop);

/* True if a run would find work to do or to wait for. */
bool eddy_loop_alive(const eddy_loop *loop);

/* Returns "uring" or "epoll". */
const char *eddy_loop_backend(const eddy_loop *loop);

/* Returns why the loop fell back to epoll, borrowed from the loop, or NULL if it did not. */
const char *eddy_loop_fallback_reason(const eddy_loop *loop);

/* Reads the monotonic clock, or the virtual one if this thread's loop has it. Any thread. */
eddy_time eddy_now(void);

/* Reads the monotonic clock, even on a loop with virtual time. Any thread. */
eddy_time eddy_real_now(void);

/* Returns the moment `delay` from now, at most EDDY_FOREVER. A negative delay counts as 0. */
eddy_time eddy_deadline(eddy_time delay);

/* Moves a virtual clock forward, as if work had taken that long. Fails with -EINVAL on a real
 * clock or for a negative duration. */
int eddy_clock_advance(eddy_time duration);

/* Cancels what `id` names. A timer, watcher, immediate, tick or microtask will not run again. A
 * request still calls back: with -ECANCELED if it did not happen, or else with its result.
 * Fails with -ENOENT if the work has already ended. */
int eddy_cancel(eddy_id id);

/* After eddy_unref(), the work still runs, but neither the loop nor its scope waits for it.
 * eddy_ref() undoes that. Neither counts calls. Both fail with -ENOENT if the work has ended. */
int eddy_ref(eddy_id id);
int eddy_unref(eddy_id id);

/* True if the caller has been asked to stop: its task or scope, or on a pool thread its work. That
 * includes a scope's timeout or failure, but not an operation's own, so ask before a retry. */
bool eddy_cancelled(void);

/* Gives the free memory of this thread's loop, which it must have, and that of malloc() back to the
 * system now. The loop does so by itself within a second or so after a burst of its own work. */
void eddy_trim_memory(void);

/* Sends every loop's buffered output as exit() does, for a program that is about to call _exit() or
 * exec. It waits up to 1 s for another thread's loop to begin. Any thread. */
void eddy_flush_for_exit(void);

EDDY_END_DECLS

#endif
