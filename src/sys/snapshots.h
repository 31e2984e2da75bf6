/* Reports on a thread that does not come back to its loop.
 *
 * Such a thread may be anywhere: inside malloc(), or halfway through a change to the very lists
 * that are to be read. So the report is made in a snapshot: a short-lived copy of the process that
 * has only that thread. There it may call any function, and if it crashes or hangs, the program
 * comes to no harm and the caller can try again a moment later. */
#ifndef EDDY_SYS_SNAPSHOTS_H
#define EDDY_SYS_SNAPSHOTS_H

#include "sys.h"

#include <stdio.h>

/* Where the thread was when the snapshot was taken. */
typedef struct sys_position sys_position;

/* Runs in the snapshot, with the thread's own thread-local variables, and need free nothing. What
 * it prints goes to standard error in one piece, unless it returns false. `position` is NULL if
 * that is unknown. */
typedef bool sys_report(FILE *out, const sys_position *position);

typedef enum sys_snapshot_outcome {
  SYS_SNAPSHOT_DONE,
  SYS_SNAPSHOT_FAILED,      /* nothing was written, and another try may succeed */
  SYS_SNAPSHOT_TOO_SLOW,    /* the report was given up after 10 s of CPU time */
  SYS_SNAPSHOT_NOT_BLOCKED, /* only from eddy__sys_probe_snapshot() */
} sys_snapshot_outcome;

/* Runs on a thread that has been interrupted, under the rules for a signal handler. */
typedef void sys_interrupt_handler(const sys_position *position);

/* For such a handler: takes a snapshot of its thread, and waits until that has ended. */
sys_snapshot_outcome eddy__sys_snapshot(const sys_position *position, sys_report *report);

/* --- For a report --- */

typedef struct sys_frame {
  const char *function; /* or NULL */
  const char *file;     /* the program or library, without its folder, or NULL */
  uintptr_t address;    /* within that file */
  bool is_guess;        /* it was found by searching the stack, and may be left from earlier */
} sys_frame;

/* Fills `frames` with the C stack, the innermost first, and returns how many there are. */
size_t eddy__sys_backtrace(const sys_position *position, sys_frame *frames, size_t most);

/* Returns the system call in which the thread is blocked, such as "poll()", or NULL if it was
 * interrupted. */
const char *eddy__sys_blocking_call(const sys_position *position);

/* --- The dump signal: the process has one, which a user sends. --- */

typedef struct sys_dump_target sys_dump_target;

/* Adds the calling thread to those that `signal` interrupts, whichever thread it is delivered to.
 * Like any signal, it may end a blocking call early. Give the same `handler` each time. Fails with
 * -EINVAL if the signal cannot be caught, with -EBUSY if other threads have another or this one is
 * a target already, or with -EAGAIN or -ENOMEM. */
int eddy__sys_dump_signal_open(int signal, sys_interrupt_handler *handler,
                               sys_dump_target **target);

/* After the last close, the signal does again what it did before. */
void eddy__sys_dump_signal_close(sys_dump_target *target);

typedef struct sys_dump_place {
  unsigned number, count; /* among the targets, from 1, in the order in which they were opened */
  int thread;             /* as eddy__sys_thread_id() gives it */
} sys_dump_place;

/* For the handler: tells which of the targets it runs on. */
sys_dump_place eddy__sys_dump_signal_place(void);

/* For the handler: has it called again after `delay`, which is less than a second. */
void eddy__sys_dump_signal_repeat(eddy_time delay);

/* --- Probes: one thread looks at another, and never ends a blocking call of that one early. --- */

typedef struct sys_probe sys_probe;

/* Makes a probe for the calling thread. The process has one `handler`: give the same each time.
 * Fails with -ENOMEM or -EAGAIN, and with -EBUSY if the program handles the signal that
 * eddy__sys_probe_signal_name() gives. */
int eddy__sys_probe_open(sys_interrupt_handler *handler, sys_probe **probe);
void eddy__sys_probe_close(sys_probe *probe);
const char *eddy__sys_probe_signal_name(void);

/* Asks for the handler to be called once, within a few milliseconds of the thread's running time,
 * or withdraws that request. A thread that stays blocked is never interrupted. Any thread. */
void eddy__sys_probe_interrupt(sys_probe *probe, bool wanted);

/* What must hold of a thread for a snapshot from outside. */
typedef enum sys_probe_condition {
  SYS_IF_STILL,     /* it is blocked, and does not run at all while the process is copied */
  SYS_IF_SAME_CALL, /* it is blocked in the same place before and after; its stack may be torn */
  SYS_ALWAYS,       /* nothing, and the report gets no position */
} sys_probe_condition;

/* For any thread but the probe's own: takes a snapshot, and waits until that has ended. */
sys_snapshot_outcome eddy__sys_probe_snapshot(sys_probe *probe, sys_probe_condition condition,
                                              sys_report *report);

#endif
