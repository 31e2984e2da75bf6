#ifndef EDDY_SYS_LINUX_SIGNAL_MASK_H
#define EDDY_SYS_LINUX_SIGNAL_MASK_H

#include <signal.h>

/* Blocks every signal on this thread, and returns the mask that it had. */
static inline sigset_t block_all_signals(void) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

#endif
