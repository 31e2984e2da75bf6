/* Waiting for a descriptor that some other library owns, such as a database client's socket. */
#ifndef EDDY_IO_H
#define EDDY_IO_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

enum { EDDY_READABLE = 1, EDDY_WRITABLE = 2 };

/* Waits until `fd` is ready for one of `events`, and returns those that it is ready for. An error
 * or a hang-up counts as all of `events`, so that the next system call can tell which. A regular
 * file is always ready. Any number of waits may share a descriptor, which must stay open until they
 * have ended. Fails with -EBADF, -EINVAL or -ECANCELED. */
int eddy_wait_ready(int fd, unsigned events);
#define eddy_wait_ready(...) EDDY_SITED(eddy_wait_ready, __VA_ARGS__)
eddy_id eddy_wait_ready_cb(int fd, unsigned events, eddy_callback *callback, void *data);
#define eddy_wait_ready_cb(...) EDDY_SITED(eddy_wait_ready_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif
