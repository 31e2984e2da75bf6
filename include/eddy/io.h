/* Raw I/O: waiting for a descriptor, and the requests that streams and files are built on. */
#ifndef EDDY_IO_H
#define EDDY_IO_H

#include <eddy/op.h>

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
  bool lacks_flag;
  int twin;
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

/* The rest is for writing primitives (op.h), and needs a loop on the calling thread. */

typedef enum eddy_io_kind {
  EDDY_IO_POLL,    /* gives what eddy_wait_ready() does */
  EDDY_IO_SEND,    /* sends what fits of `buffer`, without SIGPIPE: gives the count or -EAGAIN */
  EDDY_IO_ACCEPT,  /* repeats: gives each new socket, non-blocking and closed on exec */
  EDDY_IO_RECEIVE, /* repeats: gives each run of bytes from a stream socket, then 0 at its end */
  /* The rest are for files, and fail with -ENOTSUP if the backend cannot serve them. */
  EDDY_IO_READ,        /* reads at `offset` */
  EDDY_IO_READ_CACHED, /* the same, but gives a short count or a failure rather than wait */
  EDDY_IO_OPEN_CACHED, /* opens the path in `buffer`, or fails if looking it up would wait */
  EDDY_IO_REFUSE_PIPE, /* fails with -ESPIPE on a pipe; resets any other file's read-ahead */
  EDDY_IO_CLOSE,
} eddy_io_kind;

typedef struct eddy_io eddy_io;

/* Receives a result or a failure. It runs outside any job, and must call no user code. `bytes` is
 * what was received, borrowed until it returns. If the request is no longer active, this is its
 * last report, and it may be started again or freed. */
typedef void eddy_io_report(eddy_io *io, int64_t result, const void *bytes);

/* A request to the kernel. Embed it, zeroed, and set the fields that its kind uses. While it is
 * active, it must stay in place, its buffer valid and its descriptor open. It is not a job, and
 * does not keep the loop alive: its owner must have one open until the last report. */
struct eddy_io {
  eddy_io_kind kind;
  int fd;
  eddy_io_report *report;
  void *buffer;
  size_t size;
  int64_t offset;
  union {
    unsigned events;
    int open_flags; /* O_CLOEXEC is always added */
  };
  /* For a poll: the socket's address must be free as soon as the process has ended, which io_uring
   * alone does not ensure. That makes the poll dearer. An accept always ensures it. */
  bool holds_address;
  /* Private. */
  bool cancelled;
  bool polled;
  bool may_miss_hangup;
  uint64_t key;
  uint64_t batch;
  eddy_link link;
};

/* Starts a request that is not active. Returns EDDY_PENDING, and reports from a later poll; or
 * returns the outcome at once, and reports nothing. A kind that repeats goes on until it fails or
 * is cancelled, and only a failure can come at once. */
int64_t eddy_io_start(eddy_io *io);

/* True if cached file requests may be left for the next poll, to share its system call. They may
 * not if the backend cannot serve them, or if a host or a virtual clock could see the delay. */
bool eddy_io_may_batch(void);

/* True from a start that gave EDDY_PENDING until the last report. */
static inline bool eddy_io_active(const eddy_io *io) { return io->key != 0; }

/* Asks a request to end, and does nothing if it is not active. What the kernel had already done is
 * still reported; otherwise the last report is -ECANCELED. That may come before this returns. */
void eddy_io_cancel(eddy_io *io);

/* Hands started and cancelled requests to the kernel now, rather than at the next poll. The
 * descriptor of a cancelled request may then be closed without waiting for its last report. */
void eddy_io_submit(void);

/* Also takes the reports that are ready, without waiting. What they complete runs later, from the
 * loop. It is for a call that cannot await, and needs a request to have ended. Fails as a poll
 * does. */
int eddy_io_collect(void);

/* For an active send, when no poll may follow: if the kernel has its outcome, ends the request and
 * returns that instead of reporting it. Otherwise returns EDDY_PENDING. */
int64_t eddy_io_reap(eddy_io *io);

/* An operation that is one request. Begin its struct with this, set the request's fields except
 * `report`, and use these two as, or from, its start and cancel functions. */
typedef struct eddy_io_op {
  eddy_op op;
  eddy_io io;
} eddy_io_op;

int64_t eddy_io_op_start(eddy_op *op);
void eddy_io_op_cancel(eddy_op *op);

EDDY_END_DECLS

#endif
