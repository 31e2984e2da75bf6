/* Time. Any thread. */
#ifndef EDDY_SYS_CLOCKS_H
#define EDDY_SYS_CLOCKS_H

#include "sys.h"

/* Reads the monotonic clock. A signal handler may call it. */
eddy_time eddy__sys_now(void);

/* Blocks the thread for `duration`, or less if a signal interrupts it. */
void eddy__sys_sleep(eddy_time duration);

#endif
