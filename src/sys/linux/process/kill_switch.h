/* A kill switch has the kernel kill a process group when this process dies, however it dies.
 *
 * It is a pipe that only we hold. Both ends are in O_ASYNC mode, with the group as their owner and
 * SIGKILL as their signal, so whichever end our death closes first makes the other one fire.
 * PR_SET_PDEATHSIG would reach only the child itself, and fire when the starting thread ends. */
#ifndef EDDY_SYS_LINUX_PROCESS_KILL_SWITCH_H
#define EDDY_SYS_LINUX_PROCESS_KILL_SWITCH_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

typedef struct kill_switch {
  int ends[2]; /* -1 if there is none */
} kill_switch;

#define NO_KILL_SWITCH ((kill_switch){{-1, -1}})

/* Makes one with no owner yet. The child sets that, before it executes anything. */
static inline int kill_switch_open(kill_switch *self) {
  if (pipe2(self->ends, O_CLOEXEC) < 0)
    return -errno;
  for (int i = 0; i < 2; i++)
    if (fcntl(self->ends[i], F_SETSIG, SIGKILL) < 0 || fcntl(self->ends[i], F_SETFL, O_ASYNC) < 0)
      return -errno;
  return 0;
}

/* Closes it without firing it. Safe to repeat. */
static inline void kill_switch_close(kill_switch *self) {
  if (self->ends[0] < 0)
    return;
  for (int i = 0; i < 2; i++)
    fcntl(self->ends[i], F_SETOWN, 0);
  for (int i = 0; i < 2; i++)
    close(self->ends[i]);
  *self = NO_KILL_SWITCH;
}

#endif
