/* The seam between the loop and the kernel. Nothing above it knows which backend runs. */
#ifndef EDDY_LOOP_BACKEND_H
#define EDDY_LOOP_BACKEND_H

#include <eddy/io.h>

typedef struct backend backend;

typedef struct backend_type {
  const char *name;
  bool serves_files;
  /* A write to the eventfd `wake_fd`, which the backend never reads, must end a wait. It may be -1
   * for epoll. Fails through eddy_fail(), with a message that can serve as the reason for a
   * fallback. */
  int (*open)(int wake_fd, backend **opened);
  void (*close)(backend *backend);
  /* Submits what is queued, waits for an event for up to `timeout`, and reports completions. With
   * a timeout of 0 and nothing to ask of the kernel, it makes no system call. It may return early.
   * Returns 0, or a failure that ends the run. */
  int (*wait)(backend *backend, eddy_time timeout);
  /* Submits what is queued, before the loop returns to its caller. */
  void (*flush)(backend *backend);
  /* Returns a descriptor that, after a flush, is readable whenever a wait would report something.
   */
  int (*descriptor)(const backend *backend);
  /* Returns as eddy_io_start() does. The request already has its key. */
  int64_t (*start)(backend *backend, eddy_io *io);
  /* Called at most once for each start. */
  void (*cancel)(backend *backend, eddy_io *io);
  /* Returns the outcome that the next wait would report for a send, or EDDY_PENDING. NULL if sends
   * are never left pending. */
  int64_t (*peek)(backend *backend, const eddy_io *io);
  /* Gives back what a burst has used, by the end of the next wait. May be NULL. */
  void (*trim)(backend *backend);
} backend_type;

/* The kernel knows a request only by its key: a slot in the low half and that slot's generation in
 * the high half, so that a late cancellation cannot hit a newer request. Keys are never 0, and
 * leave the top bit to the backend. */
typedef struct request_slot {
  eddy_io *io;
  uint32_t generation;
  uint32_t next_free;
} request_slot;

/* Each backend's own struct begins with this, zeroed but for the type. Its close frees `slots`. */
struct backend {
  const backend_type *type;
  request_slot *slots;
  uint32_t slot_count;
  uint32_t first_free; /* equals slot_count when all are taken */
};

extern const backend_type eddy__uring_backend, eddy__epoll_backend;

/* Returns the backend of this thread's loop, which must exist. */
backend *eddy__backend(void);

/* Returns the active request that `key` names, or NULL. */
static inline eddy_io *eddy__io_find(const backend *backend, uint64_t key) {
  const request_slot *slot = &backend->slots[(uint32_t)key];
  return slot->generation == key >> 32 ? slot->io : NULL;
}

static inline bool eddy__io_repeats(const eddy_io *io) {
  return io->kind == EDDY_IO_ACCEPT || io->kind == EDDY_IO_RECEIVE;
}

/* Makes a request's last report. */
void eddy__io_end(backend *backend, eddy_io *io, int64_t result, const void *bytes);

/* Carries out an EDDY_IO_SEND request with a system call, and returns its result. */
int64_t eddy__io_send_now(const eddy_io *io);

/* Waits for up to `timeout` until `fd` is readable, and may return early. Returns as poll() does.
 */
int eddy__io_wait_readable(int fd, eddy_time timeout);

/* Returns the poll(2) events that a request waits for. Those of epoll have the same values. */
unsigned eddy__io_poll_mask(const eddy_io *io);

/* Returns the result of an EDDY_IO_POLL request for which the kernel gave `mask`. */
unsigned eddy__io_ready_events(const eddy_io *io, unsigned mask);

#endif
