/* Creating a child process. This part knows nothing of the loop. */
#ifndef EDDY_IO_PROCESS_LAUNCH_H
#define EDDY_IO_PROCESS_LAUNCH_H

#include "tether.h"

#include <eddy/process.h>
#include <signal.h>

/* One of the child's descriptors. */
typedef struct stdio_slot {
  int source;    /* ours to copy, or -1 to leave it closed */
  int child_end; /* what we opened for that purpose, or -1 */
  int our_end;   /* of a pipe or socket pair, or -1 */
} stdio_slot;

typedef struct child {
  pid_t pid;
  int pidfd;
  bool has_pidfd; /* or else `pidfd` only tells when the child has ended */
  tether tether;
  stdio_slot *slots;
  size_t slot_count;
} child;

/* Returns once the program has been executed. On failure nothing is left of `started`. */
int eddy__launch(const char *const *argv, const eddy_process_options *options, child *started);

/* Closes and frees what is left of a child, but neither signals nor reaps it. */
void eddy__child_release(child *self);

/* pidfd.c */

bool eddy__has_pidfds(void);

/* Without them, sets `pidfd` to a descriptor that a thread makes readable when the child ends.
 * Call it with all signals blocked. */
int eddy__child_imitate_pidfd(child *self);

int eddy__child_signal(const child *self, int signal);

/* Waits for the child to end. */
int eddy__child_reap(const child *self, siginfo_t *info);

/* exec.c */

/* All that the child needs before exec, worked out beforehand. It lies in shared memory. */
typedef struct exec_plan {
  const eddy_process_options *options;
  const char *const *argv, *const *environment;
  char **candidates; /* paths of the program, to try in order, up to a NULL */
  child *child;
  int first_unneeded; /* unless 0, the child shares our descriptors, and must copy those below */
  const char *failed_step; /* set by a child that gives up; follows "cannot" */
  int error;
} exec_plan;

/* The child's main function. */
int eddy__exec(void *plan);

#endif
