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

struct eddy_op;

/* For a primitive (op.h) to return: EDDY_PENDING, after which `fn`'s return completes `op`, or a
 * failure. Until then `fn` may use the operation's `value` and the fields that follow the eddy_op.
 * The operation's cancel function must be eddy_work_cancel(). */
int64_t eddy_work_start(struct eddy_op *op, eddy_lane lane, eddy_fn *fn, void *data);

/* Like eddy_work_start(), for a call that may stall and cannot be interrupted, such as a name
 * lookup. It has a lane of its own, and neither cancelling nor freeing the loop waits for it. So
 * `fn` may touch only `data`, which must own its memory and have a drop that works on any thread.
 * Takes over `data`, which becomes the operation's value if `fn` returns 0. */
int64_t eddy_work_start_detached(struct eddy_op *op, eddy_fn *fn, eddy_value data);

/* Cancels an operation that was started by either function above. */
void eddy_work_cancel(struct eddy_op *op);

EDDY_END_DECLS

#endif
