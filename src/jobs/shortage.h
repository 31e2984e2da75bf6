/* Telling the machine's trouble from a job's. */
#ifndef EDDY_JOBS_SHORTAGE_H
#define EDDY_JOBS_SHORTAGE_H

#include <errno.h>
#include <stdbool.h>

/* True for a lack of processes, threads, descriptors or memory, which may well pass. */
static inline bool is_shortage(int code) {
  return code == -EAGAIN || code == -EMFILE || code == -ENFILE || code == -ENOMEM ||
         code == -ENOBUFS;
}

#endif
