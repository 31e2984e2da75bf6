#ifndef EDDY_SYS_LINUX_REOPEN_H
#define EDDY_SYS_LINUX_REOPEN_H

/* Opens the pipe or terminal at `fd` a second time. Unlike a duplicate, the result has flags of its
 * own. Returns a non-blocking descriptor above 2, or -1. */
int eddy__linux_reopen(int fd);

#endif
