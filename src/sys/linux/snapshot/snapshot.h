/* What the files of this folder share. */
#ifndef EDDY_SYS_LINUX_SNAPSHOT_SNAPSHOT_H
#define EDDY_SYS_LINUX_SNAPSHOT_SNAPSHOT_H

#include "sys/snapshots.h"

#include <signal.h>
#include <ucontext.h>

#if defined(__x86_64__)
#define PROGRAM_COUNTER(registers) ((registers)->gregs[REG_RIP])
#define STACK_POINTER(registers) ((registers)->gregs[REG_RSP])
#elif defined(__aarch64__)
#define PROGRAM_COUNTER(registers) ((registers)->pc)
#define STACK_POINTER(registers) ((registers)->sp)
#endif

enum { NO_CALL = -1 };

struct sys_position {
  /* Of a blocked thread, the kernel tells only the two above. The rest are 0. */
  const mcontext_t *registers;
  long call; /* the number of the system call in which it is blocked, or NO_CALL */
};

/* copy.c */

/* Returns the base of the calling thread's thread-local variables. */
void *eddy__linux_thread_pointer(void);

/* Copies the process, for a report on the thread that has `thread_pointer`. Returns the copy's pid,
 * or -1. The copy does nothing until the next function is called. */
pid_t eddy__linux_copy_start(void *thread_pointer, const sys_position *position,
                             sys_report *report);

/* Lets the copy make its report if that is `wanted`, or else kills it, and waits for its end. */
sys_snapshot_outcome eddy__linux_copy_finish(pid_t copy, bool wanted);

/* True while some thread is inside eddy__sys_snapshot(). */
bool eddy__linux_handler_awaits_copy(void);

/* symbols.c. Only in a snapshot. */

/* What is known of an address of code. */
typedef struct code_place {
  sys_frame frame;
  uintptr_t segment;  /* where its stretch of executable memory begins, or 0 if it is in none */
  uintptr_t function; /* where its function begins, or 0 */
} code_place;

code_place eddy__linux_locate(uintptr_t address);

#endif
