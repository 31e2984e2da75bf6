/* Linux's numbers for the signals that the layers above name. Include sys/signals.h instead. */
#ifndef EDDY_SYS_LINUX_SIGNAL_NUMBERS_H
#define EDDY_SYS_LINUX_SIGNAL_NUMBERS_H

#include <signal.h>

enum {
  SYS_SIGNAL_LIMIT = NSIG,
  SYS_SIGNAL_TERMINATE = SIGTERM,
  SYS_SIGNAL_KILL = SIGKILL,
  SYS_SIGNAL_CONTINUE = SIGCONT,
};

#endif
