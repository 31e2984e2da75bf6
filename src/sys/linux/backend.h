/* What the two backends, io_uring and epoll, have in common. */
#ifndef EDDY_SYS_LINUX_BACKEND_H
#define EDDY_SYS_LINUX_BACKEND_H

#include "requests.h"

typedef struct backend_type {
  const char *name;
  bool serves_files;
  /* A write to the eventfd `wake_fd`, which the backend never reads, must end a wait. It may be -1
   * for epoll. A failure is explained in `reason`. */
  int (*open)(int wake_fd, sys_backend **opened, sys_reason *reason);
  void (*close)(sys_backend *backend);
  /* These three are as in sys/completions.h. `trim` may be NULL. */
  int (*wait)(sys_backend *backend, eddy_time timeout);
  void (*submit)(sys_backend *backend);
  void (*trim)(sys_backend *backend);
  /* Returns a descriptor that, after a submit, is readable whenever a wait would complete
   * something. */
  int (*descriptor)(const sys_backend *backend);
  /* Returns a result or SYS_PENDING. The request already has its key. */
  int64_t (*start)(sys_backend *backend, sys_request *request);
  /* Called at most once for each start. It, or a later wait, calls eddy__linux_finish(). */
  void (*cancel)(sys_backend *backend, sys_request *request);
  /* Returns the result that the next wait would give for a send, or SYS_PENDING. NULL if sends are
   * never left pending. */
  int64_t (*peek)(sys_backend *backend, const sys_request *request);
} backend_type;

/* The kernel knows a request only by its key: a slot in the low half and that slot's generation in
 * the high half, so that a late cancellation cannot hit a newer request. Keys leave the top bit to
 * the backend, and no key has generation 0. */
typedef struct request_slot {
  sys_request *request; /* NULL if free */
  uint32_t generation;
  uint32_t next_free;
} request_slot;

/* Each backend's own struct begins with this, zeroed but for the type. */
struct sys_backend {
  const backend_type *type;
  request_slot *slots;
  uint32_t slot_count;
  uint32_t first_free; /* equals slot_count when all are taken */
  int wake_fd;
  bool submits_at_once;
};

extern const backend_type eddy__uring_backend, eddy__epoll_backend;

/* Writes "`what`: " and the text of the failure `code` to `reason`, and returns `code`. */
int eddy__linux_explain(sys_reason *reason, const char *what, int code);

/* Returns the active request that `key` names, or NULL. */
static inline sys_request *find_request(const sys_backend *backend, uint64_t key) {
  const request_slot *slot = &backend->slots[(uint32_t)key];
  return slot->generation == key >> 32 ? slot->request : NULL;
}

static inline bool request_repeats(const sys_request *request) {
  return request->os.kind == REQUEST_ACCEPT || request->os.kind == REQUEST_RECEIVE;
}

/* Makes a request idle, and runs its last completion. The backend must have forgotten it. */
void eddy__linux_finish(sys_request *request, int64_t result, const void *bytes);

/* Carries out a REQUEST_SEND with a system call, and returns its result. */
int64_t eddy__linux_send_now(const sys_request *request);

/* Waits up to `timeout` until `fd` is readable, and may return early. Returns as poll() does. */
int eddy__linux_wait_readable(int fd, eddy_time timeout);

/* Returns the poll(2) events that a request waits for. Those of epoll have the same values. */
unsigned eddy__linux_poll_mask(const sys_request *request);

/* Returns the result of a REQUEST_POLL for which the kernel gave `mask`. */
unsigned eddy__linux_ready_events(const sys_request *request, unsigned mask);

#endif
