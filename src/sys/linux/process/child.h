/* A child on Linux, for the files of this folder. */
#ifndef EDDY_SYS_LINUX_PROCESS_CHILD_H
#define EDDY_SYS_LINUX_PROCESS_CHILD_H

#include "kill_switch.h"
#include "sys/processes.h"

/* One of the child's descriptors. */
typedef struct stdio_slot {
  int source;    /* ours to copy, or -1 to leave it closed */
  int child_end; /* what we opened for that purpose, or -1 */
  int our_end;   /* of a pipe or socket pair, or -1 */
} stdio_slot;

struct sys_child {
  pid_t pid;
  int pidfd;      /* readable once the child has ended; -1 once it is reaped */
  bool has_pidfd; /* or else `pidfd` is an eventfd, and good for nothing but waiting */
  kill_switch kill_switch;
  size_t slot_count;
  stdio_slot slots[];
};

static inline void close_if_open(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

/* child.c */

bool eddy__linux_has_pidfds(void);

/* Without them, sets `pidfd` to an eventfd that a thread makes readable when the child ends. */
int eddy__linux_imitate_pidfd(sys_child *child);

/* exec.c */

/* All that the child needs before exec, worked out beforehand. The child reads and writes it in our
 * own memory. */
typedef struct exec_plan {
  const eddy_process_options *options;
  const char *const *argv, *const *environment;
  char **candidates; /* paths of the program, to try in order, up to a NULL */
  sys_child *child;
  int first_unneeded; /* unless 0, the child shares our descriptors, and must copy those below */
  const char *failed_step; /* set by a child that gives up; follows "cannot" */
  int error;
} exec_plan;

/* The child's main function. */
int eddy__linux_exec(void *plan);

#endif
