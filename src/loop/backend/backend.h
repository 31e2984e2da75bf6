/* The seam between the loop and the kernel. Nothing above it knows which backend runs. */
#ifndef EDDY_LOOP_BACKEND_H
#define EDDY_LOOP_BACKEND_H

#include <eddy/base.h>

typedef struct backend backend;

typedef struct backend_type {
  const char *name;
  /* A write to the eventfd `wake_fd`, which the loop owns and never reads, must end a wait.
   * Fails through eddy_fail(), with a message that can serve as the reason for a fallback. */
  int (*open)(int wake_fd, backend **opened);
  void (*close)(backend *backend);
  /* Submits what is queued, waits for an event for up to `timeout`, and reports completions. With
   * a timeout of 0 and nothing to ask of the kernel, it makes no system call. It may return early.
   * Returns 0, or a failure that ends the run. */
  int (*wait)(backend *backend, eddy_time timeout);
  /* Submits what is queued, before the loop returns to its caller. */
  void (*flush)(backend *backend);
} backend_type;

/* Each backend's own struct begins with this. */
struct backend {
  const backend_type *type;
};

extern const backend_type eddy__uring_backend, eddy__epoll_backend;

/* Returns the backend of this thread's loop, which must exist. */
backend *eddy__backend(void);

#endif
