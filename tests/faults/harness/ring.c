/* Faults in io_uring's requests. One that is to fail gets a bad descriptor, so that the kernel ends
 * it at once and without effect. Its completion then gets the code that was meant. */
#include "inject.h"

#if HAVE_LIBURING
#include <liburing.h>

static _Thread_local struct {
  uint64_t key;
  int code;
} doomed;

static int failure_of(const struct io_uring_sqe *entry) {
  switch (entry->opcode) {
  case IORING_OP_RECV:
    return ECONNRESET;
  case IORING_OP_SEND:
    return ENOBUFS;
  case IORING_OP_READ:
    return EIO;
  default:
    return ENOMEM;
  }
}

/* The kernel may end a request that waits for reasons of its own, and it must then be made anew. */
static int drop_of(const struct io_uring_sqe *entry) {
  if (entry->opcode == IORING_OP_SEND)
    return EAGAIN;
  return entry->flags & IOSQE_BUFFER_SELECT ? ENOBUFS : ECANCELED;
}

static void spoil(struct io_uring_sqe *entry) {
  if (refusal("io_uring operation", &(long){entry->opcode}))
    reject_run("io_uring is given the operation %d, which it lacks", entry->opcode);
  if (entry->opcode == IORING_OP_ASYNC_CANCEL)
    return;
  if (entry->opcode == IORING_OP_RECV && entry->file_index &&
      refusal("io_uring receive limit", &(long){0}))
    entry->addr2 = 1; /* which every kernel refuses with the same code */
  /* A real close that fails has closed all the same. */
  bool fails =
      entry->opcode != IORING_OP_CLOSE && strikes(FAULT_COMPLETION, "a request", failure_of(entry));
  int code = fails                                                   ? failure_of(entry)
             : strikes(FAULT_INTERRUPT, "a request", drop_of(entry)) ? drop_of(entry)
                                                                     : 0;
  bool moves = entry->opcode == IORING_OP_SEND || entry->opcode == IORING_OP_READ;
  if (code) {
    entry->fd = -1; /* for an open, as the folder of its relative path */
    doomed.key = entry->user_data;
    doomed.code = code;
  } else if (moves && entry->len > 1 && strikes(FAULT_SHORT, "a request", 0)) {
    entry->len /= 2;
  }
}

void spoil_requests(struct io_uring *ring) {
  for (unsigned i = ring->sq.sqe_head; i != ring->sq.sqe_tail; i++)
    spoil(&ring->sq.sqes[i & ring->sq.ring_mask]);
}

void spoil_completions(struct io_uring *ring) {
  unsigned tail = io_uring_smp_load_acquire(ring->cq.ktail);
  for (unsigned i = *ring->cq.khead; i != tail && doomed.code; i++) {
    struct io_uring_cqe *done = &ring->cq.cqes[i & ring->cq.ring_mask];
    if (done->user_data == doomed.key && done->res == -EBADF) {
      done->res = -doomed.code;
      doomed.code = 0;
    }
  }
}

void hide_operations(struct io_uring_probe *probe) {
  for (long code = 0; probe && code < probe->ops_len; code++)
    if (refusal("io_uring operation", &code))
      probe->ops[code].flags = 0;
}

void hide_features(struct io_uring *ring) {
  enum { NO_IOWAIT = 1 << 17 };
  if (refusal("io_uring feature", &(long){0}))
    ring->features &= ~NO_IOWAIT;
}

#else
/* Nothing calls the functions of liburing that lead here. */
void spoil_requests(struct io_uring *ring) {}
void spoil_completions(struct io_uring *ring) {}
void hide_operations(struct io_uring_probe *probe) {}
void hide_features(struct io_uring *ring) {}
#endif
