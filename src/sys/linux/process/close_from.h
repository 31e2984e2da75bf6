/* Closing the descriptors that a new process has inherited. */
#ifndef EDDY_SYS_LINUX_PROCESS_CLOSE_FROM_H
#define EDDY_SYS_LINUX_PROCESS_CLOSE_FROM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* For code that runs in a child while that shares our memory. exec.c says why. */
#define IN_CHILD __attribute__((no_sanitize("address", "thread")))

/* Closes all from `first` on, but for those in `keep`, which is in ascending order. It makes only
 * raw system calls. Returns false, with errno set, if it cannot. */
bool eddy__linux_close_from(int first, const int *keep, size_t keep_count);

#endif
