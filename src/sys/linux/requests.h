/* Starting requests on Linux, for the files of this folder. sys/completions.h has the rules.
 *
 * A few kinds are served by the backends themselves, so that io_uring can batch them. Every other
 * request is a non-blocking system call, which is repeated whenever its descriptor is ready. */
#ifndef EDDY_SYS_LINUX_REQUESTS_H
#define EDDY_SYS_LINUX_REQUESTS_H

#include "sys/completions.h"

#include <eddy/io.h>

typedef enum request_kind {
  /* Gives what eddy_wait_ready() does for `events`, or else the result of `attempt`, if that is
   * set. With `holds_address`, the socket's address is free as soon as the process has ended, which
   * io_uring alone does not ensure. That makes the request dearer. */
  REQUEST_POLL,
  /* Sends what fits of `buffer`, without SIGPIPE, and gives the count. If nothing fits, the start
   * gives -EAGAIN, or else the request goes on as by eddy__linux_attempt_when_ready(). */
  REQUEST_SEND,
  REQUEST_ACCEPT,  /* repeats: gives each new socket, non-blocking and closed on exec */
  REQUEST_RECEIVE, /* repeats: gives each run of bytes from a stream socket, then 0 at its end */
  /* The rest are for files, and fail with -ENOTSUP if the backend cannot serve them. */
  REQUEST_READ,        /* reads into `buffer` at `offset` */
  REQUEST_READ_CACHED, /* the same, but gives a short count or a failure rather than wait */
  REQUEST_OPEN_CACHED, /* opens the path in `buffer` with `open_flags`, or fails rather than wait */
  REQUEST_REFUSE_PIPE, /* fails with -ESPIPE on a pipe; resets any other file's read-ahead */
  REQUEST_CLOSE,
} request_kind;

/* Starts an idle request whose `os` has its kind, its descriptor, and the fields that the kind
 * reads. For a kind that repeats, only a failure can come at once. */
int64_t eddy__linux_start(sys_backend *backend, sys_request *request);

/* Starts an idle request whose `os` has `fd`, `events` and `attempt`, which makes a non-blocking
 * system call and returns its result or a negative errno value. That is called whenever the
 * descriptor is ready, until it gives anything but -EAGAIN, and never once the request is
 * cancelled. The first form also calls it at once, and the second is for when that would be in
 * vain. Both fail with -ENOTSUP if the descriptor gives -EAGAIN but cannot be waited for.
 *
 * `attempts_when_cancelled` is for work that the kernel goes on with by itself. A cancellation then
 * calls `attempt` once more, with `cancelled` set, for the result. */
int64_t eddy__linux_attempt(sys_backend *backend, sys_request *request);
int64_t eddy__linux_attempt_when_ready(sys_backend *backend, sys_request *request);

/* True if the backend serves the kinds for files. */
bool eddy__linux_serves_files(const sys_backend *backend);

/* Turns the return of a system call into a result or a negative errno value. */
static inline int64_t or_errno(int64_t result) { return result < 0 ? -errno : result; }

#endif
