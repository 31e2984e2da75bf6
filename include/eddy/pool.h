/* The thread pool. Each loop has its own. Threads start on demand, block all signals, and end
 * after a few idle seconds. Lanes have separate threads, so that one cannot hold up another. */
#ifndef EDDY_POOL_H
#define EDDY_POOL_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

typedef enum eddy_lane {
  EDDY_LANE_CPU,      /* computation: eddy_core_count() threads */
  EDDY_LANE_BLOCKING, /* calls that sleep in the kernel, such as file I/O */
} eddy_lane;

/* Returns how many cores this thread can keep busy, at least 1: those of its affinity, or fewer
 * under a container's CPU quota, which is rounded up. It reads several files. Any thread. */
unsigned eddy_core_count(void);

/* Runs `fn` on a pool thread and returns what it returned, with the details of an eddy_fail().
 * Work starts in order, at the latest when the loop next polls. If it is cancelled before it
 * starts, it never runs, and the result is -ECANCELED. Once started it is waited for, and can ask
 * eddy_cancelled() whether to give up. Also fails with -ENOMEM, or -EAGAIN if no thread starts. */
int eddy_work(eddy_lane lane, eddy_fn *fn, void *data);
#define eddy_work(...) EDDY_SITED(eddy_work, __VA_ARGS__)
eddy_id eddy_work_cb(eddy_lane lane, eddy_fn *fn, void *fn_data, eddy_callback *callback,
                     void *data);
#define eddy_work_cb(...) EDDY_SITED(eddy_work_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif
