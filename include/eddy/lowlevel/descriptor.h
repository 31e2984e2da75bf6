/* Plain descriptors, for a host that writes to them by itself, as for a script's standard output.
 */
#ifndef EDDY_LOWLEVEL_DESCRIPTOR_H
#define EDDY_LOWLEVEL_DESCRIPTOR_H

#include <eddy/io.h>

EDDY_BEGIN_DECLS

/* Blocks the thread until all of `bytes` are written, even if someone has made `fd` non-blocking.
 * It is for diagnostics, which cannot wait for the loop. Fails as write() does, SIGPIPE included.
 * Any thread, and any signal handler. */
int eddy_write_blocking(int fd, const void *bytes, size_t size);

/* A pipe or terminal that must not block us, though others may share it and need it to block. Zero
 * it, and set `fd`, which stays the caller's. One thread at a time. */
typedef struct eddy_nowait {
  int fd;
  bool nonblocking; /* may be set if `fd` has O_NONBLOCK, and nobody will clear it */
  /* Private. */
  bool nowait_refused; /* the kernel cannot be asked, for a single call, not to block */
  int reopened_fd;     /* the same pipe or terminal, opened again as non-blocking, or 0 */
} eddy_nowait;

/* Reads or writes once, as `direction` is EDDY_READABLE or EDDY_WRITABLE. Returns the count, or
 * -EAGAIN instead of blocking. Fails as read() and write() do, SIGPIPE included. */
ssize_t eddy_nowait_transfer(eddy_nowait *self, unsigned direction, void *bytes, size_t size);

/* Closes the second descriptor that the transfers need on some kernels. */
void eddy_nowait_release(eddy_nowait *self);

/* Opens /dev/null as each of standard input, output and error that is closed. Otherwise the next
 * file would take that place, and be printed into. Call it before opening any, or starting threads.
 */
void eddy_fill_standard_descriptors(void);

/* Pipes have no MSG_NOSIGNAL. Between these two calls, a write of this thread's to a broken pipe
 * only fails with -EPIPE, whatever the program has set for SIGPIPE. Do not suspend in between. */
typedef struct eddy_sigpipe_guard {
  bool active, was_blocked, was_pending;
} eddy_sigpipe_guard;

/* Blocks SIGPIPE on this thread. */
void eddy_sigpipe_block(eddy_sigpipe_guard *guard);

/* Takes the signal back if a write has `raised` it, and restores the mask. It does nothing
 * with a guard of zeros. */
void eddy_sigpipe_restore(const eddy_sigpipe_guard *guard, bool raised);

EDDY_END_DECLS

#endif
