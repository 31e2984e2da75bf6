/* Requests to the OS, and the backend that completes them.
 *
 * A request is one piece of I/O that may have to wait: a receive, a connect, a child's exit. The
 * other headers of this folder have the functions that start one. They all work in the same way:
 *
 *              start returns SYS_PENDING                  last completion
 *     idle ------------------------------> active -----------------------------> idle
 *       |                                    | eddy__sys_cancel()                 ^
 *       | start returns the result,          v                                    |
 *       | and no completion follows       active, cancelled ----------------------+
 *       v
 *     idle
 *
 * - An active request always gets a last completion, exactly one. Until then it must stay in place,
 *   its buffer valid and its handle open, because the OS may be writing to them.
 * - Cancelling only asks. If the OS had already done the work, the completion has its result, so no
 *   bytes are lost. It has -ECANCELED only if nothing happened.
 *   Linux ends a write that waits for room at once, and streams rely on that to take one back at
 *   exit, or before a child gets the handle.
 * - Most requests complete once. One that repeats, such as an accept, completes for each result,
 *   and stays active until it fails or is cancelled.
 * - Completions run inside eddy__sys_backend_wait(). Only that of a cancelled request may come
 *   sooner, inside eddy__sys_cancel().
 *
 * A request does not keep the loop alive. Its owner must have a runnable open for that. */
#ifndef EDDY_SYS_COMPLETIONS_H
#define EDDY_SYS_COMPLETIONS_H

#include "sys.h"

/* What a start returns when the result will come in a completion. It equals EDDY_PENDING. */
#define SYS_PENDING INT64_MIN

typedef struct sys_backend sys_backend;
typedef struct sys_request sys_request;

/* Receives a result or a failure. It runs outside any runnable, and must call no user code. `bytes`
 * is what was received, if the request has no buffer of its own, and is borrowed until this
 * returns. If the request is idle, this is its last completion: it may be started anew or freed. */
typedef void sys_completion(sys_request *request, int64_t result, const void *bytes);

/* Embed it, zeroed, and set `complete` before a start. */
struct sys_request {
  sys_completion *complete;
  sys_backend *backend; /* NULL while it is idle */
  sys_request_state os;
};

static inline bool sys_request_active(const sys_request *request) {
  return request->backend != NULL;
}

/* Asks a request to end. Does nothing if it is idle, or has been asked. */
void eddy__sys_cancel(sys_request *request);

/* Ends an active write of a stream when no wait may follow, as at exit. Makes the request idle, and
 * returns its result in place of a completion: -ECANCELED if it has written nothing. Returns
 * SYS_PENDING if the OS cannot tell yet. */
int64_t eddy__sys_take_result(sys_request *request);

/* Starts a request that gives what eddy_wait_ready() does. It is for that call alone, whose handles
 * belong to other libraries. */
int64_t eddy__sys_wait_ready(sys_backend *backend, sys_request *request, sys_handle handle,
                             unsigned events);

/* --- The backend. One thread at a time, except as noted. --- */

/* Why a backend did not start, in words for the user. */
typedef struct sys_reason {
  char text[120];
} sys_reason;

/* Opens the backend called `name`, or the best one that works if that is NULL. `reason` then says
 * why it is not the first choice, or is empty. After a failure it says what failed: the code is
 * -EINVAL for an unknown name, -ENOTSUP for one that this build lacks, or else the OS's. */
int eddy__sys_backend_open(const char *name, sys_backend **backend, sys_reason *reason);

/* No request may be active. */
void eddy__sys_backend_close(sys_backend *backend);

const char *eddy__sys_backend_name(const sys_backend *backend);

/* Submits what is queued, waits up to `timeout` for a completion or a wake-up, and runs the
 * completions. It may return early. With a timeout of 0 and nothing to ask of the OS, it makes no
 * system call. Returns 0, or a failure after which the backend is of no use. */
int eddy__sys_backend_wait(sys_backend *backend, eddy_time timeout);

/* Ends the present wait, or else the next one. Any thread. */
void eddy__sys_backend_wake(sys_backend *backend);

/* Starts and cancellations may be queued, so that many share one system call. This hands them to
 * the OS now. The handle of a cancelled request may then be closed before its last completion. */
void eddy__sys_backend_submit(sys_backend *backend);

/* While this is on, nothing is queued. It is for times when no wait is about to come. */
void eddy__sys_backend_submit_at_once(sys_backend *backend, bool on);

/* Gives back the memory that a burst has used, by the end of the next wait. */
void eddy__sys_backend_trim(sys_backend *backend);

#endif
