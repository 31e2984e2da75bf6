/* Finding the hang-ups that a multishot receive has missed.
 *
 * When a socket's last bytes and its reset arrive together, the kernel may report the bytes, and
 * then wait for a wake-up that has already been. The reader would wait for ever, and its socket
 * stay open. That can only follow a report of bytes, so each receive that had one is marked, and
 * the marked ones are looked at a little later, many with one system call. */
#ifndef EDDY_LOOP_URING_HANGUPS_H
#define EDDY_LOOP_URING_HANGUPS_H

#include "backend.h"

/* Clears `may_miss_hangup` in every request, and calls `found` for those whose peer has hung up.
 * `found` must not start or end a request. */
void eddy__find_hangups(sys_backend *backend,
                        void (*found)(sys_backend *backend, sys_request *request));

#endif
