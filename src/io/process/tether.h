/* A tether has the kernel kill a process group when this process dies, however it dies.
 *
 * It is a pipe that only we hold. Both ends are in O_ASYNC mode, with the group as their owner and
 * SIGKILL as their signal, so whichever end our death closes first makes the other one fire.
 * PR_SET_PDEATHSIG would reach only the child itself, and fire when the starting thread ends. */
#ifndef EDDY_IO_PROCESS_TETHER_H
#define EDDY_IO_PROCESS_TETHER_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

typedef struct tether {
  int ends[2]; /* -1 if there is none */
} tether;

#define NO_TETHER ((tether){{-1, -1}})

/* Makes a tether with no owner yet. The child sets that, before it executes anything. */
static inline int tether_make(tether *self) {
  if (pipe2(self->ends, O_CLOEXEC) < 0)
    return -errno;
  for (int i = 0; i < 2; i++)
    if (fcntl(self->ends[i], F_SETSIG, SIGKILL) < 0 || fcntl(self->ends[i], F_SETFL, O_ASYNC) < 0)
      return -errno;
  return 0;
}

/* Closes the tether without firing it. Safe to repeat. */
static inline void tether_untie(tether *self) {
  if (self->ends[0] < 0)
    return;
  for (int i = 0; i < 2; i++)
    fcntl(self->ends[i], F_SETOWN, 0);
  for (int i = 0; i < 2; i++)
    close(self->ends[i]);
  *self = NO_TETHER;
}

#endif
